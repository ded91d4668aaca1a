"""Follows JSON wherever it stands in a reply, so that its strings can be edited and its syntax kept."""

import json
import re
from typing import NamedTuple

import regex

from bot.text import surrogates

_DEEPEST = 100
_INSIDE = r'(?:[^"\\\n]|\\.)'
_OBJECT = rf'\{{\s{{0,100}}+"{_INSIDE}{{0,200}}+"\s{{0,100}}+:'
START = regex.compile(
    rf"{_OBJECT}|\[(?:[\[\s0-9.,-]|true|false|null|\],|\{{\}}){{0,60}}+"
    rf'(?:{_OBJECT}|"(?:{_INSIDE}{{300}}|{_INSIDE}{{0,299}}+"\s{{0,100}}+[,\]]))'
)
SYNTAX = regex.compile(r'[\s0-9.+-]|(?<=[0-9])[eE]|[{}\[\],:"]|(?:true|false|null)(?=[\s,\]}])')
ESCAPE = regex.compile(
    r"(?i)\\(?:ud[89ab][0-9a-f]{2}(?:\\ud[c-f][0-9a-f]{2}|(?=[^\\]|\\[^u]))|(?-i:u)(?!d[89ab])[0-9a-f]{4})"
    r'|(?-i:\\["\\/bfnrt])'
)
BARE_QUOTE = re.compile(r'(?<!\\)(?:\\\\)*"')
_TO_ESCAPE = re.compile(r'(?P<escape>\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt]))|["\\\x00-\x1f]')


class JsonPlace(NamedTuple):
    """Where a character stands in JSON."""

    start: int  # Of the whole JSON.
    brackets: str = ""  # Those that are open.
    is_key: bool = False  # Of the string that is open, or of the next.
    string: int | None = None  # Where the open string began.

    def after(self, syntax: str, position: int) -> "JsonPlace | None":
        """Returns the place after a match of `SYNTAX`, or None if the JSON ends with it."""
        brackets = self.brackets
        if syntax in "{[":
            return (
                JsonPlace(self.start, brackets + syntax, syntax == "{") if len(brackets) < _DEEPEST else None
            )
        if syntax in "}]":
            return JsonPlace(self.start, brackets[:-1]) if brackets[1:] else None
        if syntax in ",:":
            return JsonPlace(self.start, brackets, syntax == "," and brackets[-1] == "{")
        return self._replace(string=position) if syntax == '"' else self


def unescaped(escape: str) -> str:
    """Returns the one character that a match of `ESCAPE` stands for."""
    return surrogates.joined(json.loads(f'"{escape}"'))


def escaped(text: str) -> str:
    """Returns the text as it may stand in a JSON string. Escapes that it has already are kept."""
    return _TO_ESCAPE.sub(lambda found: found["escape"] or json.dumps(found[0])[1:-1], text)
