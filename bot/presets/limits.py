"""Takes limits such as `limit:3` out of lines, so that the rest of each is read like any other line."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import regex

from bot.concurrency.pacing import paced
from bot.presets.rows import Row
from bot.text.words import has_letters

WITHOUT_TERM = "a limit must follow each term that it is for, in the list itself, as in `smirk limit:3`"

_WORD = re.compile("limit", re.IGNORECASE)
_NUMBER = r"limit(?:[:=] ?| )(?P<limit>\d{1,9}(?:[./]\d{1,9})?)(?: repl(?:y|ies))?+"
_LIMIT = regex.compile(
    r"""(?i)(?:"[^"]{0,400}"|“[^“”]{0,400}”|(?<!\S)/[^/]{1,400}/|(?<!#)#\s.*)(*SKIP)(*FAIL)"""
    rf"|(?::| [-–—]) \K{_NUMBER}, "  # It begins a remark.
    rf"|(?:[,;:]| [-–—])?(?<! ) ++(?:[*_]?(?:\({_NUMBER}(?:[,;][^()]{{0,200}})?\)|\[{_NUMBER}\])[*_]?"
    rf"|`{_NUMBER}`|\{{ ?{_NUMBER} ?\}}|{_NUMBER}(?:\.\Z|(?![\w.])(?! [^\W\d]{{1,40}}(?![\w:]))))"
    rf"|(?<=[,;\t]){_NUMBER}(?![\w. ])"  # It fills a cell.
)
_COUNTED = re.compile(r"[^\W\d_]:? \d+\s*\Z")


class Mark(NamedTuple):
    limit: str
    term: str  # The text before it, from the last comma on.


def apart(text: str) -> tuple[str, dict[str, list[Mark]]]:
    """Returns the text without its limits, and those by their lines' places.

    In a list of counted terms, `to the limit 12` is a term and its count.
    """
    lines, marks = text.split("\n") if _WORD.search(text) else [], dict[str, list[Mark]]()
    for at, line in paced(enumerate(lines)):
        if _WORD.search(line):
            lines[at], found = _line_apart(line)
            marks |= {f"line {at + 1}": found} if found else {}
    if not marks or 2 * sum(bool(_COUNTED.search(line[-40:])) for line in lines) > sum(map(bool, lines)):
        return text, {}
    return "\n".join(lines), marks


def _line_apart(line: str) -> tuple[str, list[Mark]]:
    parts, marks, end = [], [], 0
    for found in _LIMIT.finditer(line):
        before = line[end : found.start()]
        if has_letters(before[-400:]):
            parts.append(before)
            marks.append(Mark(found["limit"], before.rpartition(",")[2].lower()))
            end = found.end()
    return "".join((*parts, line[end:])), marks


def give(marks: dict[str, list[Mark]], rows: Sequence[Row]) -> list[Row]:
    """Gives the rows their lines' limits. Returns them, with a skipped row for a limit that has no term."""
    by_place = defaultdict[str, list[Row]](list)
    for row in paced(rows if marks else ()):
        by_place[row.place].append(row)
    for place, found in paced(marks.items()):
        # Of several terms on a line, a limit belongs to the one before it.
        by_term = {str(row.term).lower(): row for row in by_place[place]}
        for limit, term in found:
            own = by_term.get(term.rpartition(": ")[2].strip(' "“”*_`-'))
            for row in [own] if own else by_place[place] * (len(found) == 1):
                row.limit = limit
    return [*rows, *(Row(place, None, skip=WITHOUT_TERM) for place in marks if not by_place[place])]


def in_one_line(text: str, read: Callable[[str], list[Row]]) -> list[Row]:
    """Reads one string of a JSON or YAML list, which may have a limit."""
    rest, found = _line_apart(text) if _WORD.search(text) else (text, [])
    rows = read(rest)
    return give({rows[0].place: found}, rows) if found and rows else rows
