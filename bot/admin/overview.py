"""Works out what a server's lists really do on its current model."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import takewhile

from bot import packs
from bot.admin.where import EVERYWHERE, CommandPlace
from bot.bias import bias_map, doubts, scopes
from bot.bias.bias_map import BiasStatus
from bot.bias.entries import Entry
from bot.chat.plans import Plan, Planner
from bot.chat.route import Route, Router
from bot.concurrency.pacing import paced
from bot.matching.scanner import all_hits
from bot.rules.layers import term_of
from bot.storage.records import Server
from bot.vocab.cache import LoadedVocabulary
from bot.vocab.store import VocabularyStore

_SHOWN_TOKENS = 6


class EntryEffect(Enum):
    """What an entry does in chat."""

    NEVER = auto()
    REPLACED = auto()
    LIMITED = auto()  # Allowed once in so many replies.
    AVOIDED = auto()  # Checked for, but let through if no repair works.
    BLOCKED = auto()  # A ban that only the bias holds.
    RARER = auto()
    NOTED = auto()  # A pack's nudge where no bias works. A note names it once it is overused.
    LIKELIER = auto()
    DOUBTFUL = auto()  # Only the bias would hold it, on a provider that is thought to ignore that.
    ALLOWED = auto()
    OVERRULED = auto()  # By a later list.
    WAITING = auto()  # No provider is chosen yet.
    PAUSED = auto()
    NOTHING = auto()


@dataclass(frozen=True)
class EntryCounts:
    total: int
    standings: Counter[BiasStatus]
    checked: int
    inactive: int
    effects: Counter[EntryEffect] = field(default_factory=Counter)


@dataclass(frozen=True)
class EntryView:
    entry: Entry
    standing: BiasStatus
    is_checked: bool
    pieces: Sequence[str]  # The text of its first tokens, where the vocabulary is at hand.
    token_count: int
    has_moved: bool  # A token id that was added under another family.
    effect: EntryEffect = EntryEffect.NOTHING
    scope: str = scopes.SERVER  # Where it comes from.
    doubt: doubts.Doubt | None = None
    freed_forms: Sequence[str] = ()  # Forms that only the wider entries that it overrules have.


@dataclass(frozen=True)
class Overview:
    server: Server
    plan: Plan
    route: Route | None
    sent: dict[str, float] | None  # None if no bias goes out.
    vocabulary: LoadedVocabulary | None
    vocabulary_problem: str | None
    where: CommandPlace = EVERYWHERE
    packs: Mapping[str, Sequence[Entry]] = field(default_factory=dict)  # Those that are on, by scope.

    @property
    def lists(self) -> dict[str, Sequence[Entry]]:
        """Returns all the lists that hold at the overview's place, by scope. A later one wins."""
        own = {scope: self.server.list_of(scope) for scope in (scopes.SERVER, *self.where.scopes)}
        return {scope: entries for scope, entries in {**self.packs, **own}.items() if entries}

    def wider_than(self, scope: str) -> list[Entry]:
        """Returns the entries of the lists that this scope's list overrules, the widest first."""
        order, lists = [*self.packs, scopes.SERVER, *self.where.scopes], self.lists
        wider = takewhile(lambda each: each != scope, order)
        return [entry for each in wider for entry in lists.get(each, ())]

    @property
    def entries(self) -> list[Entry]:
        return [entry for entries in self.lists.values() for entry in entries]

    def effect(self, entry: Entry, standing: BiasStatus) -> EntryEffect:
        if self.server.config.paused:
            return EntryEffect.PAUSED
        if entry.id in self.plan.matcher.muted:
            return EntryEffect.OVERRULED
        if entry.is_exception:
            return EntryEffect.ALLOWED
        if entry.limit:
            return EntryEffect.LIMITED
        if entry.replacement is not None:
            return EntryEffect.REPLACED
        if entry.is_checked:
            return EntryEffect.NEVER if entry.is_ban else EntryEffect.AVOIDED
        if self.route is None and entry.match != "pattern":
            return EntryEffect.WAITING
        if entry.is_pack_nudge and self.notes_overused:
            return EntryEffect.NOTED
        if standing is not BiasStatus.SENT or self.plan.verdict == "ignored":
            return EntryEffect.NOTHING
        if self.plan.verdict is None and self.route and self.route.profile.doubts_bias:
            return EntryEffect.DOUBTFUL
        if entry.is_ban:
            return EntryEffect.BLOCKED
        return EntryEffect.RARER if entry.value < 0 else EntryEffect.LIKELIER

    @cached_property
    def notes_overused(self) -> bool:
        """Whether a note names the overused words, because their nudges cannot work on this model."""
        overused = self.plan.rules.overused
        return bool(self.route and overused and not (self.route.target.bias_works and overused.has_tokens))

    def _exempts_something(self, exception: Entry) -> bool:
        strict = self.plan.matcher.without_exceptions()
        return term_of(exception)[0] in self._muted or any(all_hits(strict, t) for t in exception.spellings)

    @cached_property
    def _muted(self) -> dict[str, list[Entry]]:
        """Returns the overruled entries, by their normalised text."""
        muted, found = self.plan.matcher.muted, defaultdict(list)
        for entry in paced(self.entries) if muted else ():
            if entry.id in muted:
                found[term_of(entry)[0]].append(entry)
        return dict(found)

    def _freed_forms(self, entry: Entry) -> list[str]:
        """Returns the forms that go free since this entry overrules their word and no other catches them."""
        overruled = () if entry.id in self.plan.matcher.muted else self._muted.get(term_of(entry)[0], ())
        forms = dict.fromkeys(form for each in overruled for form in each.forms if form not in entry.forms)
        return [form for form in forms if not all_hits(self.plan.matcher, form)]

    def standing(self, entry: Entry) -> BiasStatus:
        return bias_map.standing(
            entry, self.plan.vocab_info, self.sent, whole=self.plan.rounds_bias, freed=self._freed
        )

    @cached_property
    def _freed(self) -> set[str]:
        exceptions = (entry for entry in paced(self.entries) if entry.is_exception)
        return {token for entry in exceptions for token in bias_map.tokens_of(entry, self.plan.vocab_info)}

    def is_checked(self, entry: Entry) -> bool:
        return entry.is_checked and not (self.server.config.paused or entry.id in self.plan.matcher.muted)

    def has_moved(self, entry: Entry) -> bool:
        family = self.plan.family
        return entry.origin is not None and entry.origin.tokenizer_key != (family.key if family else None)

    def count(self, entries: Sequence[Entry]) -> EntryCounts:
        standings, effects, checked, inactive = Counter[BiasStatus](), Counter[EntryEffect](), 0, 0
        for entry in paced(entries):
            standing, is_checked = self.standing(entry), self.is_checked(entry)
            standings[standing] += 1
            effects[self.effect(entry, standing)] += 1
            checked += is_checked
            inactive += not is_checked and standing is not BiasStatus.SENT
        return EntryCounts(len(entries), standings, checked, inactive, effects)

    def view(self, entry: Entry, scope: str = scopes.SERVER) -> EntryView:
        ids, _ = bias_map.ids_of(entry, self.plan.vocab_info)
        vocabulary = self.vocabulary.lexicon.vocabulary if self.vocabulary else None
        pieces = [vocabulary.piece(int(token)) for token in ids[:_SHOWN_TOKENS]] if vocabulary else []
        standing, is_checked, has_moved = self.standing(entry), self.is_checked(entry), self.has_moved(entry)
        effect = self.effect(entry, standing)
        if effect is EntryEffect.ALLOWED and not self._exempts_something(entry):
            effect = EntryEffect.NOTHING
        doubt, freed = doubts.about(entry), self._freed_forms(entry)
        return EntryView(
            entry, standing, is_checked, pieces, len(ids), has_moved, effect, scope, doubt, freed
        )


class Overviews:
    def __init__(self, planner: Planner, router: Router, vocabularies: VocabularyStore) -> None:
        self._planner = planner
        self._router = router
        self._vocabularies = vocabularies

    async def of(self, server: Server, where: CommandPlace = EVERYWHERE) -> Overview:
        plan = (await self._planner.of(server)).within(where.scopes)
        if plan.is_unsaved:
            server = await self._planner.refreshed(server)
        route = self._router.find(plan)
        sent = await asyncio.to_thread(plan.rules.bias_map) if route and not route.bias_obstacle() else None
        loaded = await self._vocabularies.at_hand(plan.family)
        problem = None
        if plan.family and loaded is None:
            problem = (
                self._vocabularies.failure(plan.family)
                or f"The vocabulary `{plan.family.key}` is not here yet."
            )
        compiled = {pack.name: pack.entries for pack in plan.stack.packs} if plan.stack else {}
        on = {  # A paused plan has no packs.
            scopes.of_pack(name): compiled.get(name) or (await asyncio.to_thread(packs.load, name)).entries
            for name in packs.NAMES
            if name in server.config.packs
        }
        return Overview(server, plan, route, sent, loaded, problem, where, on)
