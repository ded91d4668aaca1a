"""GBNF, llama.cpp's grammar format: its literals, and a text checked against a grammar."""

import re

from llguidance import LLMatcher, LLTokenizer
from llguidance.gbnf_to_lark import gbnf_to_lark

from bot.failures import Cause, Failure

_LARK_ITEM = re.compile(r"""//.*|/(?:\\.|[^/\\])+/|"(?P<string>(?:\\.|[^"\\])*)"|(?P<name>\b[A-Z_]\w*)""")
_ONE_CHARACTER = re.compile(r"\\x..|\\u....|\\U.{8}|\\.|.")


def literal(text: str) -> str:
    return '"' + "".join(_character(ord(character)) for character in text) + '"'


def _character(code: int) -> str:
    character = chr(code)
    return character if character.isalnum() or character == " " or code > 0xFF else f"\\x{code:02X}"


class Recogniser:
    def __init__(self, grammar: str) -> None:
        self._bytes = LLTokenizer("byte")
        try:
            self._lark = _LARK_ITEM.sub(_without_lexer, gbnf_to_lark(grammar))
            problem = LLMatcher.validate_grammar(self._lark, self._bytes)
        except Exception as error:  # The converter raises bare ones.
            problem = str(error) or "it cannot be parsed"
        if problem:
            reason = " ".join(problem.replace("`", "'").split())[:200]
            raise Failure(Cause.BAD_GRAMMAR, reason=reason)

    def accepts(self, text: str) -> bool:
        matcher = LLMatcher(self._bytes, self._lark, log_level=0)
        return matcher.consume_tokens(list(text.encode())) and matcher.is_accepting()


def _without_lexer(item: re.Match[str]) -> str:
    """GBNF reads character by character. Lark's greedy lexer would refuse some texts that GBNF allows."""
    if item["name"]:
        return item["name"].lower()
    if item["string"]:
        return "(" + " ".join(f'"{character}"' for character in _ONE_CHARACTER.findall(item["string"])) + ")"
    return item[0]
