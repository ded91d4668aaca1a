"""GBNF, llama.cpp's grammar format: its literals, and a text checked against a grammar."""

from bot import validation
from bot.failures import Cause, Failure


def literal(text: str) -> str:
    return '"' + "".join(_character(ord(character)) for character in text) + '"'


def _character(code: int) -> str:
    character = chr(code)
    return character if character.isalnum() or character == " " or code > 0xFF else f"\\x{code:02X}"


class Recogniser:
    def __init__(self, grammar: str) -> None:
        self._lark, problem = validation.in_worker(
            validation.as_lark, grammar, otherwise=("", validation.TOO_HARD)
        )
        if problem:
            raise Failure(Cause.BAD_GRAMMAR, reason=" ".join(problem.replace("`", "'").split())[:200])

    def accepts(self, *texts: str) -> bool:
        """Any of them."""
        return validation.in_worker(validation.fits_grammar, self._lark, *texts, otherwise=True)
