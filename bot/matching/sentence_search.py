"""Runs a list's regexes on one sentence."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import NamedTuple

import regex
from msgspec.structs import replace

from bot.matching.matcher import Matcher
from bot.matching.searches import Found
from bot.patterns.regexes import Regex
from bot.text.view import View
from bot.text.words import UNIT, as_spelled, fold, is_folded, readable, readings

_OVERLAP = 200  # Characters. A hit of up to this length is found also where an endless sentence was cut.
_OPENING_MARKS = regex.compile(r"[^\p{L}\p{N}]*+")


def regex_hits(matcher: Matcher, view: View, start: int, end: int) -> list[Found]:
    """Returns the matches in the sentence at `start`. The last words before a cut go with the next part."""
    earliest = start - _OVERLAP * view.is_cut(start)
    latest = end - _OVERLAP * view.is_cut(end)
    found = _search(matcher, view, *view.trimmed(start - 2 * _OVERLAP * view.is_cut(start), end))
    return [each for each in dict.fromkeys(found) if earliest <= each[1] < latest]


def _search(matcher: Matcher, view: View, start: int, end: int) -> Iterator[Found]:
    """Tries each regex on the sentence as written, so that it can name `*` or `”`, and then folded."""
    line, plain = view.written[start:end], view.plain(start, end)
    seen, folded = view.seen[start:end], {True: list[_Folded](), False: list[_Folded]()}
    if not (seen == plain.text and is_folded(seen)):
        units = [list(UNIT.finditer(text)) for text in readings(seen, matcher.known_words)]
        folded[True] = [_Folded.of(each, _without_case) for each in units]
        if any(not each.ignores_case for _, each in matcher.regexes):
            folded[False] = [_Folded.of(each, _with_case) for each in units]
    texts = {plain.text, *(each.text for forms in folded.values() for each in forms)}
    texts |= {text[_opening(text) :] for text in texts}
    for layer, regexes in matcher.sentences:
        for rule, pattern in regexes.candidates(list(texts)):
            places = [plain.place(*span) for span in _spans(pattern, plain.text)]
            taken = {at for first, last in places for at in range(first - start, last - start)}
            for each in folded[pattern.ignores_case]:
                for first, last in (each.place(*span) for span in _spans(pattern, each.text)):
                    if taken.isdisjoint(range(first, last)) and not _joins_cells(line, first, last):
                        places.append((start + first, start + last))
            yield from ((replace(rule, layer=layer), first, last) for first, last in places)


def _spans(pattern: Regex, text: str) -> list[tuple[int, int]]:
    """Returns where the regex matches. For `^`, a sentence also starts after its opening marks."""
    spans = [(first, last) for first, last in pattern.spans(text) if first < last]
    skipped = _opening(text) if pattern.is_anchored else 0
    if skipped and not (spans and spans[0][0] <= skipped):
        spans += [
            (skipped, skipped + end) for first, end in pattern.spans(text[skipped:]) if 0 == first < end
        ]
    return spans


def _opening(text: str) -> int:
    marks = _OPENING_MARKS.match(text)
    return marks.end() if marks else 0


class _Folded(NamedTuple):
    """A sentence without its marks, and the way back to where they were."""

    units: list[regex.Match[str]]
    text: str
    ends: list[int]

    @classmethod
    def of(cls, units: list[regex.Match[str]], form: Callable[[str], str]) -> "_Folded":
        forms = [form(unit[0]) for unit in units]
        return cls(units, "".join(forms), list(accumulate(map(len, forms))))

    def place(self, start: int, end: int) -> tuple[int, int]:
        first, last = bisect_right(self.ends, start), bisect_left(self.ends, end)
        return self.units[first].start(), self.units[last].end()


def _joins_cells(line: str, start: int, end: int) -> bool:
    """Whether a match runs over two cells of a table's row, which it can since folding skips bars."""
    return line[0] == line[-1] == "|" and "|" in line[start:end].replace("||", "")


def _without_case(unit: str) -> str:
    return readable(fold(unit))


def _with_case(unit: str) -> str:
    return " " if unit[0].isspace() else as_spelled(unit)
