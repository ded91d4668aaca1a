"""Takes limits such as `limit:3` out of lines, so that the rest of each is read like any other line."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import regex

from bot.concurrency.pacing import paced
from bot.presets.lines import BULLET, written_rows
from bot.presets.rows import Row
from bot.text.words import has_letters

WITHOUT_TERM = "a limit must follow each term that it is for, in the list itself, as in `smirk limit:3`"

_WORD = re.compile("limit", re.IGNORECASE)
_REPLIES = r"(?: repl(?:y|ies))?+"
_FIGURE = rf"(?P<limit>\d{{1,9}}(?:[./]\d{{1,9}})?){_REPLIES}"
_NUMBER = rf"limit(?:[:=] ?| ){_FIGURE}"
_END = r"(?:\.\Z|(?![\w.+]|,\d)(?! [^\W\d]{1,40}(?![\w:])))"
_LIMIT = regex.compile(
    r"""(?i)(?:"[^"]{0,400}"|“[^“”]{0,400}”|(?<!\S)/[^/]{1,400}/|(?<!#)#\s.*)(*SKIP)(*FAIL)"""
    rf"|(?::| [-–—]) \K{_NUMBER}, "  # It begins a remark.
    rf"|(?:[,;:]| [-–—])?(?<! ) ++(?:[*_]?(?:\({_NUMBER}(?:[,;][^()]{{0,200}})?\)|\[{_NUMBER}\])[*_]?"
    rf"|`{_NUMBER}`|\{{ ?{_NUMBER} ?\}})"
    rf"|(?:[,;:]| [-–—]|(?<=[\d)\"”/*])) ++{_NUMBER}{_END}"
    # Straight after a word, `limit` may belong to the term, as in `age limit 18` and `speed limit: 5`.
    rf"|(?<! ) ++limit(?:[:=]{_FIGURE}|(?P<spaced>: )(?P<limit>[1-9]\d?){_REPLIES}){_END}(?!\))"
    rf"|(?<=[,;\t]){_NUMBER}(?![\w. ])"  # It fills a cell.
)
_NUMBERED = re.compile(r"[^#:]{1,200}: +[-−+]?\d[\d.]*%?\s*(?:[(#]|\Z)")
_PAIR = re.compile(r"(?i)(?<=[^\W\d_])(?<!limit): ?[-−+]?\d")
_BETWEEN_ITEMS = re.compile(r"[,;](?![^(]*\))")
_VALUE = re.compile(r": ?[-−+]?[\d.]+\Z")


class Mark(NamedTuple):
    limit: str
    item: str  # The text before it, from the last comma or semicolon on.


def apart(text: str) -> tuple[str, dict[str, list[Mark]]]:
    """Returns the text without its limits, and those by their lines' places.

    Among terms with numbers, `speed limit: 5` is one more of them.
    """
    lines, marks = text.split("\n") if _WORD.search(text) else [], dict[str, list[Mark]]()
    has_numbers = any(_NUMBERED.match(line) and not _WORD.search(line) for line in paced(lines))
    for at, line in paced(enumerate(lines)):
        if _WORD.search(line):
            lines[at], found = _line_apart(line, has_numbers=has_numbers)
            marks |= {f"line {at + 1}": found} if found else {}
    return "\n".join(lines) if marks else text, marks


def _line_apart(line: str, *, has_numbers: bool = False) -> tuple[str, list[Mark]]:
    parts, marks, end = [], [], 0
    has_pairs = len(_PAIR.findall(line)) > 1  # `orbs:-100, limit:5, delve:-20`
    for found in paced(_LIMIT.finditer(line)):
        is_term = (found["spaced"] and (has_numbers or has_pairs)) or (has_pairs and found[0][0] == ",")
        before = line[max(end, found.start() - 400) : found.start()]
        if has_letters(before) and not is_term:
            parts.append(line[end : found.start()])
            item = _BETWEEN_ITEMS.split(before)[-1].lstrip()
            marks.append(Mark(found["limit"], BULLET.sub("", item).lower()))
            end = found.end()
    return "".join((*parts, line[end:])), marks


def give(marks: dict[str, list[Mark]], rows: Sequence[Row]) -> list[Row]:
    """Gives the rows their lines' limits. Returns them, with a skipped row for a limit that has no term."""
    by_place = defaultdict[str, list[Row]](list)
    for row in paced(rows if marks else ()):
        by_place[row.place].append(row)
    for place, found in paced(marks.items()):
        # Of several terms on a line, a limit belongs to the one before it. After a heading it is for all.
        by_term = {str(row.term).lower(): row for row in by_place[place]}
        for limit, item in paced(found):
            last = _VALUE.sub("", item).rpartition(": ")[2].strip(' "“”*_`-')
            terms = (
                [last] if last in by_term else [row.term for row in written_rows(place, item.strip(), True)]
            )
            own = [by_term[term] for term in terms if term in by_term]
            for row in own or by_place[place] * (len(found) == 1):
                row.limit = limit
    return [*rows, *(Row(place, None, skip=WITHOUT_TERM) for place in marks if not by_place[place])]


def in_one_line(text: str, read: Callable[[str], list[Row]]) -> list[Row]:
    """Reads one string of a JSON or YAML list, which may have a limit."""
    rest, found = _line_apart(text) if _WORD.search(text) else (text, [])
    rows = read(rest)
    return give({rows[0].place: found}, rows) if found and rows else rows
