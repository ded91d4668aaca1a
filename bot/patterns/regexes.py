"""Runs an admin's regex on RE2, with word characters and word boundaries that know every script.

RE2's own are ASCII, and it has no look-around to build others from. So for a regex with a boundary, each
boundary of the text gets markers: the boundary takes one, and every other part of the regex skips them.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import re2

from bot.errors import UserError

_MAX_MEMORY = 2 << 20
_MAX_SET_MEMORY = 64 << 20
# Whole blocks without their punctuation: Unicode's exact classes would make each regex 50 times as large.
_SPACED = (
    *((0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A), (0xC0, 0xD6), (0xD8, 0xF6), (0xF8, 0x5FF)),
    *((0x620, 0x6D3), (0x6D5, 0x963), (0x966, 0xDFF), (0x10A0, 0x1360), (0x1E00, 0x1FFF), (0xAC00, 0xD7A3)),
)
_UNSPACED = ((0xE00, 0x109F), (0x1780, 0x17FF), (0x3041, 0x30FA), (0x30FC, 0x30FF), (0x3400, 0x9FFF))
_MARKER = "\ufdd0"  # A noncharacter.
_MARKERS = 3 * _MARKER  # A regex may ask for one boundary several times.
_PART = re.compile(
    r"(?s)(?P<quoted>\\Q.*?(?:\\E|\Z))|(?P<set>\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\])"
    r"|(?P<syntax>\(\?P?<\w+>|\(\?[a-zA-Z-]*[:)]|\{\d+(?:,\d*)?\}|[()|*+?^]|\\[AB])"
    r"|\\[pPxu]\{\w*\}|\\[pP].|\\x..|\\u....|\\[0-7]{1,3}|\\.|."
)
_ESCAPE = re.compile(r"\\u\{(\w+)\}|\\u(\w{4})|\\.")
_ANY_BUT = {".": r"\n", r"\S": r"\s", r"\D": r"\d", r"\W": r"\w"}


def _members(ranges: Sequence[tuple[int, int]]) -> str:
    return "".join(f"{chr(first)}-{chr(last)}" for first, last in ranges)


_WORD = sorted(_SPACED + _UNSPACED)
_GAPS = [(a[1] + 1, b[0] - 1) for a, b in pairwise([(0, -1), *_WORD, (0x110000, 0)]) if a[1] + 1 < b[0]]
_IN_SET = {r"\w": _members(_WORD), r"\W": "".join(rf"\x{{{a:x}}}-\x{{{b:x}}}" for a, b in _GAPS)}
_ONE_WORD = re.compile(f"([{_members(_SPACED)}]+|[{_members(_UNSPACED)}])")


def options(max_memory: int) -> Any:
    chosen = re2.Options()
    chosen.log_errors = False
    chosen.never_capture = True
    chosen.max_mem = max_memory
    return chosen


def compile_regex(source: str, flags: str = "", *, captures: bool = False, room: int = 1) -> Any:
    chosen = options(room * _MAX_MEMORY)
    chosen.never_capture = not captures
    try:
        return re2.compile(flags + source, chosen)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("`", "'").replace(flags, "", 1)
        raise UserError(
            f"That regex is not valid: `{reason[:150]}`. "
            "The syntax is RE2's, which has no look-around and no back-references."
        ) from None


def check_counts(source: str) -> None:
    """Rejects a count of ten digits. RE2 refuses other counts that are too large, but takes that for text."""
    if any(re.search(r"\d{10}", part[0]) for part in _PART.finditer(source) if part[0][0] == "{"):
        raise UserError("That regex repeats a part too often. A count in `{}` may be up to 1000.")


def compile_set(sources: Sequence[str]) -> Any:
    """Compiles regexes into a set, so that one pass over a text tells which of them it holds."""
    compiled = re2.Set.SearchSet(options(_MAX_SET_MEMORY))
    try:
        for source in sources:
            compiled.Add(source)
        compiled.Compile()
    except re2.error:
        raise UserError(
            "Together, the patterns are too large to search for. Remove or shorten some. Nothing was changed."
        ) from None
    return compiled


def _translated(part: str, *, widen: bool) -> str:
    """Rewrites JavaScript's `\\u00e9` for RE2, and with `widen`, makes `\\w` cover every script."""

    def escape(found: re.Match[str]) -> str:
        if code := found[1] or found[2]:
            return rf"\x{{{code}}}"
        members = _IN_SET.get(found[0]) if widen else None
        return found[0] if members is None else members if part[0] == "[" else f"[{members}]"

    return part if part.startswith(r"\Q") else _ESCAPE.sub(escape, part)


def _skipping_markers(found: re.Match[str]) -> str:
    part = found[0]
    if found["syntax"] or part == r"\b":
        return part if found["syntax"] else _MARKER
    if found["quoted"]:
        return "".join(f"(?:{_MARKER}*{re2.escape(c)})" for c in part[2:].removesuffix(r"\E"))
    if part in _ANY_BUT:
        part = f"[^{_ANY_BUT[part]}]"
    if part.startswith("[^"):
        part = f"{part[:-2]}{_MARKER}-]" if re.search(r"(?<!\\)-\]\Z", part) else f"{part[:-1]}{_MARKER}]"
    return f"(?:{_MARKER}*{_translated(part, widen=True)})"


class Regex:
    """An admin's regex, compiled. Raises a UserError if `source` is not valid."""

    def __init__(self, source: str, *, ignores_case: bool = True, captures: bool = False) -> None:
        self.ignores_case = ignores_case and not re.search(r"\(\?\w*-\w*i", source)
        flags, parts = "(?i)" * ignores_case, list(_PART.finditer(source))
        parts = [part for at, part in enumerate(parts) if not (at and part[0] == parts[at - 1][0] == r"\b")]
        plain = "".join(_translated(part[0], widen=False) for part in parts)
        self._compiled = compile_regex(plain, flags, captures=captures)  # Its errors quote the admin's text.
        self._is_marked = any(part[0] == r"\b" for part in parts)
        self.is_anchored = any(part[0] in ("^", r"\A") for part in parts)
        wide = [_translated(part[0], widen=True) for part in parts]
        # It finds all that the regex does, and needs no markers.
        self.loose_source = flags + "".join("(?:)" if part == r"\b" else part for part in wide)
        full = "".join(map(_skipping_markers, parts) if self._is_marked else wide)
        if full != plain:
            self._compiled = compile_regex(full, flags, captures=captures, room=16)
        self.groups: int = self._compiled.groups

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Yields the start and the end of each match, also of empty ones."""
        marked, counted, markers = self._marked(text), 0, 0

        def place(at: int) -> int:
            nonlocal counted, markers
            counted, markers = at, markers + marked.count(_MARKER, counted, at) * self._is_marked
            return at - markers

        for found in self._compiled.finditer(marked):
            yield place(found.start()), place(found.end())

    def first_groups(self, text: str) -> list[str] | None:
        """Returns the first match's whole text and then each of its groups, or None without a match."""
        found = self._compiled.search(self._marked(text))
        return found and [(found[number] or "").replace(_MARKER, "") for number in range(self.groups + 1)]

    def _marked(self, text: str) -> str:
        if not self._is_marked:
            return text
        return _MARKERS.join(_ONE_WORD.split(text.replace(_MARKER, "\ufffd")))
