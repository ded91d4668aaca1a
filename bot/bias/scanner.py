"""The output check on a stream: which part is safe to show, and where the first hit is."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from bot.bias.matcher import Matcher, Rule, Terms
from bot.bias.text import SENTENCE_END, SEPARATOR, UNIT, fold, readable, stem


class Hit(NamedTuple):
    """Ordered by when a stream makes it certain, so the first is the same however it was cut."""

    certain_at: int
    start: int
    end: int
    is_mild: bool
    entry_id: str


def _hit(rule: Rule, certain_at: int, start: int, end: int) -> Hit:
    return Hit(certain_at, start, end, not rule.is_ban, rule.entry_id)


class Scanner:
    """Feed it a stream until it gives a hit. `text[:safe]` holds none and cannot begin one."""

    def __init__(self, matcher: Matcher, *, bans_only: bool = False) -> None:
        self._matcher = matcher
        self._bans_only = bans_only
        self.text = ""
        self.safe = 0
        self._unit = 0  # Where the units that may still be part of a hit begin.
        self._symbol = 0  # The same for markup terms, which are matched as written.
        self._sentences = [0]

    def feed(self, chunk: str, *, final: bool = False) -> Hit | None:
        hits = self.feed_for_all(chunk, final=final)
        return min(hits) if hits else None

    def feed_for_all(self, chunk: str, *, final: bool = False) -> list[Hit]:
        self.text += chunk
        matcher = self._matcher
        hits: list[Hit] = []
        safe = len(self.text)
        if matcher.words or matcher.wildcards:
            safe = self._scan_units(hits, final)
        if matcher.markup:
            safe = min(safe, self._scan_markup(matcher.markup, hits))
        if matcher.regexes:
            self._scan_sentences(hits, final)
            safe = next(start for start in reversed(self._sentences) if start <= safe)
        if hits and self._bans_only:
            hits = [hit for hit in hits if not hit.is_mild]
        if not hits:
            self.safe = len(self.text) if final else safe
        return hits

    def _scan_units(self, hits: list[Hit], final: bool) -> int:
        text, words, wildcards = self.text, self._matcher.words, self._matcher.wildcards
        units = list(UNIT.finditer(text, self._unit))
        if not units:
            return len(text)
        folded = [fold(unit[0]) for unit in units]
        # The last unit may still grow, so it completes no hit before the stream ends.
        closed = SEPARATOR.join(("", *(folded if final else folded[:-1]), ""))
        found = words.find(closed) if words else []
        if wildcards:
            found.extend(wildcards.find(closed))
        if found:
            owner = [index for index, form in enumerate(folded) for _ in range(len(form) + 1)]
            for rule, start, end in found:
                last = owner[end - 2]
                certain_at = units[last + 1].start() if last + 1 < len(units) else len(text)
                hits.append(_hit(rule, certain_at + 1, units[owner[start]].start(), units[last].end()))
        if final:
            return len(text)

        held = len(units) - (SEPARATOR in folded[-1])
        if words:
            tail, offset = closed + stem(folded[-1]), 0
            while offset >= 0 and not words.could_begin(tail[offset:]):
                offset = tail.find(SEPARATOR, offset + 1)
            if offset >= 0:
                held = 0
                while offset > len(folded[held]):
                    offset -= len(folded[held]) + 1
                    held += 1
        if wildcards:
            held = max(0, min(held, len(units) - wildcards.longest))
        if held == len(units):
            self._unit = units[-1].start()
            return len(text)
        self._unit = units[held].start()
        return self._unit

    def _scan_markup(self, markup: Terms, hits: list[Hit]) -> int:
        text, base = self.text, self._symbol
        for rule, start, end in markup.find(text[base:]):
            hits.append(_hit(rule, base + end, base + start, base + end))
        starts = range(max(base, len(text) - markup.longest), len(text))
        self._symbol = next((start for start in starts if markup.could_begin(text[start:])), len(text))
        return self._symbol

    def _scan_sentences(self, hits: list[Hit], final: bool) -> None:
        ends = [end.end() for end in SENTENCE_END.finditer(self.text, self._sentences[-1])]
        for end in [*ends, len(self.text)] if final else ends:
            start = self._sentences[-1]
            for rule, first, last in self._regex_hits(self.text[start:end]):
                hits.append(_hit(rule, end + 1, start + first, start + last))
            self._sentences.append(end)

    def _regex_hits(self, sentence: str) -> Iterator[tuple[Rule, int, int]]:
        """A regex is tried on the folded sentence, and as written too, so that it can name `*` or `”`."""
        margin = len(sentence) - len(sentence.lstrip())
        written = sentence.strip()
        units = list(UNIT.finditer(written))
        forms = [readable(fold(unit[0])) for unit in units]
        folded = "".join(forms)
        for rule, compiled in self._matcher.regexes:
            if (found := compiled.search(written)) and found.end() > found.start():
                yield rule, margin + found.start(), margin + found.end()
            elif (found := compiled.search(folded)) and found.end() > found.start():
                ends = list(accumulate(map(len, forms)))
                first = sum(end <= found.start() for end in ends)
                last = sum(end < found.end() for end in ends)
                yield rule, margin + units[first].start(), margin + units[last].end()


def all_hits(matcher: Matcher, text: str, *, bans_only: bool = False) -> list[Hit]:
    """The hits in a finished text, in reading order. A pattern counts at least once."""
    hits = Scanner(matcher, bans_only=bans_only).feed_for_all(text, final=True)
    return sorted(hits, key=lambda hit: hit.start)


def scrub(matcher: Matcher, text: str) -> str:
    """The text with every ban cut out, including any that a cut brings together."""
    while hits := all_hits(matcher, text, bans_only=True):
        text = text[: hits[0].start] + text[hits[0].end :]
    return text
