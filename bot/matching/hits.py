"""Defines a hit, and decides whether what a search has found counts as one where it stands."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bot.matching import contrasts
from bot.matching.matcher import Matcher
from bot.matching.searches import Rule
from bot.text import addresses
from bot.text.spans import RegionKind
from bot.text.view import View

_CONTEXT = 300  # Characters before a sentence that help to tell its language.
_NAME = re.compile(r"(?<=[^\W\d_] )[A-Z][a-z]")  # A capital in mid-sentence: `aboard the Solace`.
# A capital after a comma, or before another capital: `rope, Solace` and `Solace Bay`.
_ONE_WORD_NAME = re.compile(r"(?<=[^\W\d_], )[A-Z][a-z]|[A-Z][a-z]+ [A-Z][a-z]")


class Hit(NamedTuple):
    """A rule's match. Hits sort by when they become certain, so any cut of a stream gives the same first."""

    certain_at: int
    start: int
    end: int
    is_preference: bool  # It is a preference's, and no ban's.
    entry_id: str


class Candidate(NamedTuple):
    hit: Hit
    rule: Rule


def _is_name(text: str, hit: Hit) -> bool:
    is_one_word = " " not in text[hit.start : hit.end]
    return bool(_NAME.match(text, hit.start) or (is_one_word and _ONE_WORD_NAME.match(text, hit.start)))


class HitFilter:
    """Lets only prose be hit, code by bans alone, and other languages not by the English packs."""

    def __init__(self, matcher: Matcher, view: View, before: str) -> None:
        self._matcher, self._view, self.before = matcher, view, before
        self._judged: tuple[int, str, bool] = -1, "", True  # The last sentence, and whether it is English.

    def hits(self, found: Candidate, excepted: Sequence[Candidate], *, final: bool) -> list[Hit] | None:
        """Returns the hit grown over its ends' escapes, `[]` if it is none, or None until more text tells."""
        view, (hit, rule) = self._view, found
        if (recipe := self._matcher.recipes.get(rule.entry_id)) and recipe.figure:
            if not (end := self._end_of_figure(recipe.figure, hit.start, final=final)):
                return None if end is None else []
            hit = hit._replace(end=end)
        elif recipe and not recipe.is_repeat and _is_name(view.written, hit):
            return []
        if any(e.layer >= rule.layer and at.start <= hit.start and hit.end <= at.end for at, e in excepted):
            return []
        start, end = view.whole(hit.start, hit.end)
        for first, last, kind in view.regions(start, end):
            is_hidden = kind in (RegionKind.TAG, RegionKind.LINK) and not start < first < last < end
            if kind is RegionKind.JSON or is_hidden:
                return []
        if hit.is_preference and view.has_code(start, end):
            return []
        if (window := addresses.window(view.written, start, end, is_whole=final)) is None:
            return None
        if addresses.is_in_a_long_address(view.written, start) or (
            hit.is_preference and addresses.is_in_a_name(view.written, start, end)
        ):
            return []
        for first, last in view.addresses(*window):
            if first < end and start < last and not start < first < last < end:
                # A ban on `@everyone` or `discord.gg` is about the address itself.
                if hit.is_preference or not addresses.find(view.written[hit.start : hit.end]):
                    return []
                start, end = min(start, first), max(end, last)
        is_english = self._is_english(hit, final) if rule.is_english else True
        return None if is_english is None else [hit._replace(start=start, end=end)] * is_english

    def _end_of_figure(self, figure: str, start: int, *, final: bool) -> int | None:
        """Returns where the figure from `start` on ends, 0 if there is none, or None to wait for more."""
        text = self._view.written
        if (found := contrasts.find(figure, text, start)) is None:
            return None if not final and contrasts.may_follow(figure, self._view, start) else 0
        if not final and self._view.sentence_end(found.start("y")) is None:
            return None
        if not contrasts.is_figure(figure, found):
            return 0
        return found.end() if figure in ("fragment", "no-only") else len(text[: found.start("y")].rstrip())

    def _is_english(self, hit: Hit, final: bool) -> bool | None:
        view, judge = self._view, self._matcher.is_english
        start, end = view.sentence_start(hit.start), view.sentence_end(hit.end - 1)
        if judge is None or (end is None and not final):
            return None if judge else True
        end = end or len(view.written)
        if self._judged[:2] != (start, sentence := view.written[start:end]):
            before = self.before + " " + view.words(max(0, start - _CONTEXT), start)
            self._judged = start, sentence, judge(view.words(start, end), before[-_CONTEXT:])
        return self._judged[2]
