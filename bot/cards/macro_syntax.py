"""Splits a text into plain parts and macros, and a macro's text into its arguments."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

MAX_MACROS = 5_000  # In one text.
_LONGEST_KEPT = 8000
_MAX_OPEN = 32  # Macros that wait for their closing one.


def _body(depth: int) -> str:
    """Returns a regex for what stands between a macro's braces, with inner braces in pairs."""
    return rf"(?:[^{{}}]++|\{{{_body(depth - 1)}\}})*+" if depth else r"[^{}]*+"


_ODD_COMMENT = r"\s*+//(?:[^{}]++|(?!\{\{|\}\})[{}])*+"  # Its braces need not be in pairs.
_BRACED = rf"\{{\{{(?!\{{)({_body(4)}|{_ODD_COMMENT})\}}\}}"
_TAG_NAMES = "(?ai:bot|char|user|group|charifnotgroup)"
_MACRO = re.compile(rf"{_BRACED}|<({_TAG_NAMES})>")
_TAG = re.compile(rf"<(/?)({_TAG_NAMES})>")
_CLOSER = re.compile(r"(?ai)\{\{\s*+/(//|comment|trim|reverse|if|(?:set|add)(?:global)?var)\s*+\}\}")
_NAMED = re.compile(r"(?s)\s*(///(?=\s*\Z)|//|[#/.$?:!~>]?\w*)\s*(.*)")
_SEPARATOR = re.compile(rf"{_BRACED}|\\,|::|,")


class Macro(NamedTuple):
    name: str  # In lower case.
    rest: str  # What follows the name, as it is written.
    written: str
    start: int
    inside: "list[str | Macro] | None" = None  # What stands between it and its closing macro.
    closer: str = ""


def find(text: str) -> Iterator[Macro]:
    """Yields the outermost macros. A `<user>` that a `</user>` closes is a tag, and no macro."""
    tags = _paired_tags(text) if "</" in text else ()
    for found in _MACRO.finditer(text):
        if found[1] in ("char", "user"):
            yield Macro(found[1], "", found[0], found.start())
        elif found[2]:
            if found.start() not in tags:
                yield Macro(found[2].lower().replace("bot", "char"), "", found[0], found.start())
        elif named := _NAMED.match(found[1]):
            yield Macro(named[1].lower(), named[2], found[0], found.start())


def _paired_tags(text: str) -> set[int]:
    """Returns where tags open. A closing tag prefers its own spelling, as in `<user><USER></user>`."""
    waiting: dict[str, dict[str, list[int]]] = {}
    paired = set()
    for found in islice(_TAG.finditer(text), 2 * MAX_MACROS):
        spellings = waiting.setdefault(found[2].lower(), {})
        if not found[1]:
            spellings.setdefault(found[2], []).append(found.start())
        elif spellings:
            spelling = found[2] if found[2] in spellings else next(reversed(spellings))
            paired.add(spellings[spelling].pop())
            if not spellings[spelling]:
                del spellings[spelling]
    return paired


def parse(text: str) -> Sequence[str | Macro]:
    """Returns the text's parts. What stands between `{{name}}` and `{{/name}}` is inside that macro."""
    return (_parse if len(text) <= _LONGEST_KEPT else _parse.__wrapped__)(text)


@lru_cache(maxsize=256)  # Each reply reads the same card again.
def _parse(text: str) -> Sequence[str | Macro]:
    closed = {name.lower() for name in _CLOSER.findall(text)}
    parts: list[str | Macro] = []
    waiting: deque[tuple[int, Macro]] = deque(maxlen=_MAX_OPEN)
    end = 0
    for macro in islice(find(text), MAX_MACROS):
        parts.append(text[end : macro.start])
        end = macro.start + len(macro.written)
        if macro.name[:1] == "/" and any(opener.name == macro.name[1:] for _, opener in waiting):
            at, opener = waiting.pop()
            while opener.name != macro.name[1:]:
                at, opener = waiting.pop()
            parts[at:] = [opener._replace(inside=parts[at + 1 :], closer=macro.written)]
            continue
        if macro.name in closed and _can_open(macro):
            waiting.append((len(parts), macro))
        parts.append(macro)
    return [*parts, text[end:]]


def _can_open(macro: Macro) -> bool:
    """Whether the macro still lacks its last argument, which may then stand between it and its closer."""
    return len(arguments(macro.rest)) == (macro.name == "if" or macro.name.endswith("var"))


def arguments(rest: str) -> list[str]:
    """Splits `::a::b`, `:a::b` or ` a::b` into its arguments. An inner macro is not split."""
    return _split(rest.removeprefix(":").removeprefix(":"), "::") if rest else []


def options(rest: str) -> list[str]:
    """Returns the arguments, or the parts between the commas of a single one. There `\\,` is a comma."""
    found = arguments(rest)
    return [option.replace("\\,", ",") for option in _split(found[0], ",")] if len(found) == 1 else found


def _split(text: str, separator: str) -> list[str]:
    parts, start = [], 0
    for found in islice(_SEPARATOR.finditer(text), MAX_MACROS):
        if found[0] == separator:
            parts.append(text[start : found.start()].strip())
            start = found.end()
    return [*parts, text[start:].strip()]
