"""GBNF, llama.cpp's grammar format: written from a regex, and checked against a text."""

import re
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from llguidance import LLMatcher, LLTokenizer
from llguidance.gbnf_to_lark import gbnf_to_lark

from bot.failures import Cause, Failure

_CATEGORIES = {"CATEGORY_DIGIT": "0-9", "CATEGORY_WORD": "0-9A-Za-z_", "CATEGORY_SPACE": r" \t\n\r"}
_LARK_ITEM = re.compile(r"""//.*|/(?:\\.|[^/\\])+/|"(?P<string>(?:\\.|[^"\\])*)"|(?P<name>\b[A-Z_]\w*)""")
_ONE_CHARACTER = re.compile(r"\\x..|\\u....|\\U.{8}|\\.|.")


class _NoEquivalentError(Exception):
    pass


def literal(text: str) -> str:
    return '"' + "".join(_character(ord(character)) for character in text) + '"'


def _character(code: int) -> str:
    character = chr(code)
    return character if character.isalnum() or character == " " or code > 0xFF else f"\\x{code:02X}"


def from_regex(pattern: str) -> str | None:
    """None for what GBNF cannot say, such as `\\b` or `(?i)`, or what only RE2 can parse."""
    if "[:" in pattern:
        return None
    try:
        tree = _parser.parse(pattern)
        return None if tree.state.flags & ~re.UNICODE else f"root ::= {_sequence(tree)}"
    except (re.error, RecursionError, _NoEquivalentError):
        return None


def _sequence(items: Any) -> str:
    return " ".join(filter(None, (_item(str(operator), value) for operator, value in items))) or '""'


def _item(operator: str, value: Any) -> str:
    match operator:
        case "LITERAL":
            return literal(chr(value))
        case "NOT_LITERAL":
            return f"[^{_character(value)}]"
        case "ANY":
            return r"[^\n]"
        case "IN":
            return f"[{''.join(_member(str(kind), member, len(value)) for kind, member in value)}]"
        case "BRANCH":
            return f"({' | '.join(map(_sequence, value[1]))})"
        case "SUBPATTERN" if not value[1]:
            return f"({_sequence(value[3])})"
        case "MAX_REPEAT" | "MIN_REPEAT":
            least, most, repeated = value
            return f"({_sequence(repeated)}){{{least},{'' if most == _parser.MAXREPEAT else most}}}"
        case "AT" if "BOUNDARY" not in str(value):
            return ""  # The whole reply has to match in any case.
    raise _NoEquivalentError


def _member(kind: str, member: Any, of: int) -> str:
    match kind:
        case "NEGATE":
            return "^"
        case "LITERAL":
            return _character(member)
        case "RANGE":
            return "-".join(map(_character, member))
        case "CATEGORY" if str(member) in _CATEGORIES:
            return _CATEGORIES[str(member)]
        case "CATEGORY" if of == 1:
            return "^" + _CATEGORIES[str(member).replace("_NOT", "")]
    raise _NoEquivalentError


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
