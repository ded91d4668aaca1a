"""What a server's list really does on its current model."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bot.bias import bias_map
from bot.bias.bias_map import Standing
from bot.bias.entries import Entry
from bot.compat import renamed
from bot.generation.plans import Plan, Planner
from bot.generation.route import Route, Router
from bot.storage.records import Server
from bot.vocab.cache import LoadedVocabulary
from bot.vocab.store import VocabularyStore

_SHOWN_TOKENS = 6


@dataclass(frozen=True)
class Counts:
    total: int
    standings: Counter[Standing]
    checked: int
    inactive: int


@dataclass(frozen=True)
class EntryView:
    entry: Entry
    standing: Standing
    is_checked: bool
    pieces: Sequence[str]  # The text of its first tokens, where the vocabulary is at hand.
    token_count: int
    has_moved: bool  # A token id that was added under another family.


@renamed(volume="vocabulary")
@dataclass(frozen=True)
class Overview:
    server: Server
    plan: Plan
    route: Route | None
    sent: dict[str, float] | None  # None if no bias goes out.
    vocabulary: LoadedVocabulary | None
    vocabulary_problem: str | None

    def standing(self, entry: Entry) -> Standing:
        return bias_map.standing(entry, self.plan.facts, self.sent, whole=self.plan.rounds_bias)

    def is_checked(self, entry: Entry) -> bool:
        return entry.is_checked and not self.server.config.paused

    def has_moved(self, entry: Entry) -> bool:
        family = self.plan.family
        return entry.origin is not None and entry.origin.tokenizer_key != (family.key if family else None)

    def count(self, entries: Sequence[Entry]) -> Counts:
        both = Counter((self.standing(entry), self.is_checked(entry)) for entry in entries)
        standings: Counter[Standing] = Counter()
        for (standing, _), number in both.items():
            standings[standing] += number
        checked = sum(number for (_, is_checked), number in both.items() if is_checked)
        return Counts(len(entries), standings, checked, len(entries) - checked - both[Standing.SENT, False])

    def view(self, entry: Entry) -> EntryView:
        ids, _ = bias_map.ids_of(entry, self.plan.facts)
        vocabulary = self.vocabulary.lexicon.vocabulary if self.vocabulary else None
        pieces = [vocabulary.piece(int(token)) for token in ids[:_SHOWN_TOKENS]] if vocabulary else []
        return EntryView(
            entry, self.standing(entry), self.is_checked(entry), pieces, len(ids), self.has_moved(entry)
        )


class Overviews:
    def __init__(self, planner: Planner, router: Router, vocabularies: VocabularyStore) -> None:
        self._planner = planner
        self._router = router
        self._vocabularies = vocabularies

    async def of(self, server: Server) -> Overview:
        plan = await self._planner.of(server)
        if plan.is_unsaved:
            server = await self._planner.refreshed(server)
        route = self._router.find(plan)
        sent = await asyncio.to_thread(plan.bias_map) if route and not route.bias_obstacle() else None
        loaded = await self._vocabularies.at_hand(plan.family)
        problem = None
        if plan.family and loaded is None:
            problem = (
                self._vocabularies.failure(plan.family)
                or f"The vocabulary `{plan.family.key}` is not here yet."
            )
        return Overview(server, plan, route, sent, loaded, problem)
