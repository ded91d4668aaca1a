"""The output check on a stream: which part is safe to show, and where the hits are."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import NamedTuple

import regex
from msgspec.structs import replace

from bot.bias.markdown import Checkpoint, View
from bot.bias.matcher import Matcher
from bot.bias.searches import Rule, Search
from bot.bias.text import INNER_MARK, SEPARATOR, UNIT, as_spelled, fold, readable, readings, stem
from bot.bias.text import units as text_units

_BEFORE_A_SPACE = f"{SEPARATOR} {SEPARATOR}"
_ANY_MARK = re.compile(r"[*_`~|]")  # Far quicker than `INNER_MARK`, and most text has none.


class Hit(NamedTuple):
    """Ordered by when a stream makes it certain, so the first is the same however it was cut."""

    certain_at: int
    start: int
    end: int
    is_mild: bool
    entry_id: str


class Scanner:
    """Feed it a stream until it gives a hit. `text[:safe]` holds none and cannot begin one."""

    def __init__(self, matcher: Matcher, *, bans_only: bool = False) -> None:
        self._matcher = matcher
        self._bans_only = bans_only
        self.view = View()
        self.safe = 0
        self.mild_from = 0  # A milder entry's hit that begins before this is let through.
        self._unit = 0  # Where the units that may still be part of a hit begin.
        self._symbol = 0  # The same for markup terms, which are matched as written,
        self._sentence = 0  # and for regexes.
        self._history: list[tuple[Checkpoint, int, int, int, int]] = []

    @property
    def text(self) -> str:
        return self.view.written

    def feed(self, chunk: str, *, final: bool = False) -> Hit | None:
        hits = self.feed_for_all(chunk, final=final)
        return min(hits) if hits else None

    def feed_for_all(self, chunk: str, *, final: bool = False) -> list[Hit]:
        view, matcher = self.view, self._matcher
        self._history.append((view.checkpoint(), self.safe, self._unit, self._symbol, self._sentence))
        view.feed(chunk, final=final)
        hits: list[Hit] = []
        safe = end = len(view.seen) if matcher.size else len(view.written)
        if matcher.words or matcher.wildcards:
            safe, end = self._scan_words(hits, final)
        if matcher.markup:
            safe = min(safe, self._scan_markup(matcher.markup, end, hits))
        if matcher.regexes:
            self._scan_sentences(hits, final)
            safe = view.sentence_start(safe)
        if hits:
            hits = [h for h in hits if not (h.is_mild and (self._bans_only or h.start < self.mild_from))]
        if not hits:
            self.safe = len(view.written) if final else max(safe, self.safe)
        return hits

    def rewind(self, position: int) -> None:
        """Take back whole feeds, until `text` is no longer than `position` and is not final."""
        index = max(0, bisect_right(self._history, position, key=lambda state: state[0].written) - 1)
        if self._history:
            checkpoint, self.safe, self._unit, self._symbol, self._sentence = self._history[index]
            self.view.restore(checkpoint)
            del self._history[index:]

    def _hit(self, rule: Rule, certain_at: int, start: int, end: int, said: str) -> list[Hit]:
        """Empty if the list lets it through."""
        holds = self._matcher.holds(rule, said)
        return [Hit(certain_at, start, end, not rule.is_ban, rule.entry_id)] if holds else []

    def _scan_words(self, hits: list[Hit], final: bool) -> tuple[int, int]:
        """Returns how far the text is safe, and how far it was read."""
        base = self._unit
        window = self.view.seen[base:]
        if not (_ANY_MARK.search(window) and INNER_MARK.search(window)):
            held, self._unit = self._scan_units(window, base, hits, final)
            return held, base + len(window)
        starts = [unit.start() for unit in UNIT.finditer(window)]
        if not final and (mark := INNER_MARK.search(window, starts[-1])):
            window = window[: mark.start()]  # Only the whole word tells whether it is one word or two.
        others = readings(window, self._matcher.known_words)
        held, unit = map(
            min, zip(*[self._scan_units(text, base, hits, final) for text in others], strict=True)
        )
        self._unit = base + starts[max(0, bisect_right(starts, unit - base) - 1)]
        return held, base + len(window)

    def _scan_units(self, text: str, base: int, hits: list[Hit], final: bool) -> tuple[int, int]:
        """`text` begins at `base`. Returns how far it is safe, and where the next scan has to begin."""
        words, wildcards, end = self._matcher.words, self._matcher.wildcards, base + len(text)
        folded, starts, ends = text_units(text)
        if not folded:
            return end, base
        count = len(folded)
        # The last unit may still grow, so it completes no hit before the stream ends.
        closed = SEPARATOR.join(("", *(folded if final else folded[:-1]), ""))
        has_word = count > 2 or final or (count == 2 and folded[0] != " ")
        found = words.find(closed) if words and has_word else []
        if wildcards:
            found.extend(wildcards.find(closed))
        if found:
            owner = [index for index, form in enumerate(folded) for _ in range(len(form) + 1)]
            for rule, start, stop in found:
                first, last = owner[start], owner[stop - 2]
                certain_at = base + starts[last + 1] if last + 1 < count else end
                start, stop = starts[first], ends[last]
                hits += self._hit(rule, certain_at + 1, base + start, base + stop, text[start:stop])
        if final:
            return end, end

        held = count - (SEPARATOR in folded[-1])
        if words:
            tail = closed + stem(folded[-1])
            offset = 2 if tail.startswith(_BEFORE_A_SPACE) else 0
            while offset >= 0 and not words.could_begin(tail[offset:]):
                offset = tail.find(SEPARATOR, offset + 1)
                if tail.startswith(_BEFORE_A_SPACE, offset):  # No term begins with one.
                    offset += 2
            if offset >= 0:
                held = 0
                while offset > len(folded[held]):
                    offset -= len(folded[held]) + 1
                    held += 1
        if wildcards:
            near = range(max(0, count - wildcards.longest), count - 1)
            begun = (at for at in near if wildcards.could_begin(folded[at]))
            first = next(
                (at for at in begun if wildcards.could_begin(SEPARATOR.join(folded[at:-1]))), count - 1
            )
            held = min(held, first)
        if held == count:
            return end, base + starts[-1]
        return base + starts[held], base + starts[held]

    def _scan_markup(self, markup: Search, end: int, hits: list[Hit]) -> int:
        text, base = self.view.written, self._symbol
        for rule, start, stop in markup.find(text[base:end]):
            hits += self._hit(rule, base + stop, base + start, base + stop, text[base + start : base + stop])
        starts = range(max(base, end - markup.longest), end)
        self._symbol = next(
            (start for start in starts if markup.could_begin(text[start:end])), max(base, end)
        )
        return self._symbol

    def _scan_sentences(self, hits: list[Hit], final: bool) -> None:
        starts = self.view.sentences()
        ends = starts[bisect_right(starts, self._sentence) :]
        for end in [*ends, len(self.text)] if final else ends:
            for rule, start, stop in dict.fromkeys(self._regex_hits(self._sentence, end)):
                hits += self._hit(rule, end + 1, start, stop, self.view.seen[start:stop])
            self._sentence = end

    def _regex_hits(self, start: int, end: int) -> Iterator[tuple[Rule, int, int]]:
        """A regex is tried on the folded sentence, and as written too, so that it can name `*` or `”`."""
        written = self.text[start:end]
        start, written = end - len(written.lstrip()), written.strip()
        seen = readings(self.view.seen[start : start + len(written)], self._matcher.known_words)
        units = [list(UNIT.finditer(text)) for text in seen]
        views = {True: [_Folded.of(each, _without_case) for each in units]}
        views[False] = views[True]
        if any(not each.ignores_case for _, each in self._matcher.regexes):
            views[False] = [_Folded.of(each, _with_case) for each in units]
        texts = list({written, *(view.text for each in views.values() for view in each)})
        for layer, regexes in self._matcher.sentences:
            for rule, pattern in regexes.candidates(texts):
                places = [(first, last) for first, last in pattern.spans(written) if first < last] or [
                    view.place(first, last)
                    for view in views[pattern.ignores_case]
                    for first, last in pattern.spans(view.text)
                    if first < last and not _joins_cells(written, *view.place(first, last))
                ]
                for first, last in places:
                    yield replace(rule, layer=layer), start + first, start + last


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
        return self.units[bisect_right(self.ends, start)].start(), self.units[
            bisect_left(self.ends, end)
        ].end()


def _joins_cells(line: str, start: int, end: int) -> bool:
    """Folding skips bars, but what stands in two cells of a table's row does not belong together."""
    return line[0] == line[-1] == "|" and "|" in line[start:end].replace("||", "")


def _without_case(unit: str) -> str:
    return readable(fold(unit))


def _with_case(unit: str) -> str:
    return " " if unit[0].isspace() else as_spelled(unit)


def all_hits(matcher: Matcher, text: str, *, bans_only: bool = False) -> list[Hit]:
    """The hits in a finished text, in reading order."""
    hits = Scanner(matcher, bans_only=bans_only).feed_for_all(text, final=True)
    return sorted(dict.fromkeys(hits), key=lambda hit: hit.start)


def scrub(matcher: Matcher, text: str) -> str:
    """The text with every ban cut out, including any that a cut brings together."""
    while hits := all_hits(matcher, text, bans_only=True):
        view, parts, position = View.of(text), [], 0
        for hit in hits:
            if hit.start >= position:
                marks = "".join(view.marks_across(hit.start, hit.end))
                parts += [text[position : hit.start], marks if len(marks) < hit.end - hit.start else ""]
                position = hit.end
        text = "".join(parts) + text[position:]
    return text
