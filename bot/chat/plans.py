"""Compiles a server's settings and lists, so that a reply reads no database and tokenizes no entry."""

import asyncio
import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice

from msgspec.structs import replace

from bot import packs
from bot.bias import bias_map
from bot.bias.entries import Entry
from bot.bias.lexicon import RULE_VERSION, Lexicon
from bot.concurrency.pacing import paced
from bot.engine import Rules
from bot.matching.matcher import Matcher
from bot.providers.profile import Profile
from bot.providers.profiles import profile_for
from bot.rules import cast
from bot.rules.languages import ServerLanguages
from bot.rules.layers import Term, names_in_use
from bot.rules.stacks import CompileOptions, ListStack, Packs
from bot.storage.cache import StampedCache
from bot.storage.records import Config, Credential, EndedScenes, Persona, Scene, Server, Setup
from bot.storage.servers import ServerStore
from bot.vocab import languages
from bot.vocab.families import Families, Family
from bot.vocab.store import VocabularyStore

CACHED_TERMS = 200_000  # About 80 MB of plans.
CACHED_LONG_TERMS = 600_000  # Long lists have a cache of their own, with room for ten at the limit.
_PLAN_WEIGHT = 20  # What a plan with an empty list counts as, in terms.
_PATTERN_WEIGHT = 50  # What a compiled pattern counts as, in terms.
_BYTES_PER_TERM = 400
_QUICK_WEIGHT = 1000  # A plan of this many terms is compiled in milliseconds.
_QUICK_AT_ONCE = 2  # Dozens of threads, as after a restart, would keep the interpreter from the event loop.


@dataclass(frozen=True, slots=True)
class Plan:
    guild_id: int
    stamp: int
    config: Config
    profile: Profile | None
    credential: Credential
    verdict: str | None  # Of the last probe of this provider, model and vocabulary.
    family: Family | None
    vocab_info: bias_map.VocabularyInfo | None
    rules: Rules
    rounds_bias: bool
    unchecked_bans: int  # `exact` ones and token ids, which hold only where the bias does.
    is_stale: bool  # Some entries wait for the family's vocabulary.
    is_unsaved: bool = False  # Its ids were made for it; the stored list lacks them so far.
    prefill_works: bool | None = None  # By the last probe.
    stack: ListStack | None = None  # If the server has packs or narrower lists.
    scopes: tuple[str, ...] = ()  # Whose lists the rules take in.
    spared: frozenset[Term] | None = None  # The names in use, once they have been looked for.
    scenes: Mapping[int, Scene] = dataclasses.field(default_factory=dict)
    personas: Mapping[int, Persona] = dataclasses.field(default_factory=dict)
    ended_scenes: Mapping[int, EndedScenes] = dataclasses.field(default_factory=dict)
    languages: frozenset[str] = frozenset()  # Besides English. The bias protects their words.
    editor_credential: Credential = dataclasses.field(default_factory=Credential)

    @property
    def weight(self) -> int:
        lists = self.stack.own_rules if self.stack else [self.rules]
        terms = sum(each.matcher.size + _PATTERN_WEIGHT * each.matcher.pattern_count for each in lists)
        return min(
            CACHED_TERMS, terms + len(lists) * (_PLAN_WEIGHT + len(self.rules.bias) // _BYTES_PER_TERM)
        )

    def is_of_scene(self, channel_id: int, message_id: int, sent_at: datetime) -> bool:
        """Tells whether a scene runs in a message's channel, or the message lies within its ended ones."""
        ended = self.ended_scenes.get(channel_id)
        return channel_id in self.scenes or bool(
            ended and ended.starts_after < message_id and sent_at < ended.ended_at
        )

    def within(self, scopes: Sequence[str], spared: frozenset[Term] = frozenset()) -> "Plan":
        """Returns the plan for a place. `scopes` go from the widest to the narrowest."""
        if self.stack is None:
            return self
        rules = self.stack.rules(scopes, spared).protecting(self.languages)
        return dataclasses.replace(self, rules=rules, scopes=tuple(scopes))

    def protecting(self, written: frozenset[str]) -> "Plan":
        """Returns the plan with no bias on the tokens that other words of these languages need too."""
        if written <= self.languages:
            return self
        written |= self.languages
        vocab_info = self.vocab_info and replace(self.vocab_info, languages=written)
        return dataclasses.replace(
            self, rules=self.rules.protecting(written), vocab_info=vocab_info, languages=written
        )

    async def sparing(self, speakers: Iterable[str], conversation: Iterable[cast.StoryText]) -> "Plan":
        """Returns the plan in which the packs leave alone the names that the conversation uses."""
        if self.stack is None or self.spared is not None or not any(each.is_pack for each in self.stack.base):
            return self
        spared = await names_in_use(self.stack.base, speakers, conversation)
        return dataclasses.replace(self.within(self.scopes, spared) if spared else self, spared=spared)

    @property
    def matcher(self) -> Matcher:
        return self.rules.matcher


def family_of(setup: Setup, families: Families) -> Family | None:
    if setup.provider is None:
        return None
    if setup.tokenizer:
        return families.all.get(setup.tokenizer)
    return families.for_model(setup.model, is_custom=setup.provider == "custom")


def _compile_options(setup: Setup, family: Family | None) -> CompileOptions:
    vocab_info = (
        setup.vocabulary if family and setup.vocabulary and setup.vocabulary.key == family.key else None
    )
    if setup.provider is None:
        return CompileOptions(vocab_info)
    return CompileOptions.for_model(
        profile_for(setup.provider, setup.model.owner), setup.model.id, vocab_info
    )


def _packs_on(config: Config) -> list[str]:
    return [] if config.paused else [name for name in packs.NAMES if name in config.packs]


def _is_quick(server: Server) -> bool:
    """Tells whether a server's plan compiles fast. Only those take turns, so none waits for a slow one."""
    entries = islice(chain(server.entries, *server.narrower.values()), _QUICK_WEIGHT + 1)
    return sum(_PATTERN_WEIGHT if entry.match == "pattern" else 1 for entry in entries) <= _QUICK_WEIGHT


def compile_plan(
    server: Server, family: Family | None, shared: Packs | None = None, lexicon: Lexicon | None = None
) -> Plan:
    setup, editor = server.config.setup, server.config.editor
    options = _compile_options(server.config.setup, family)
    names = _packs_on(server.config)
    profile = profile_for(setup.provider, setup.model.owner) if setup.provider else None
    vocab_info = options.vocab_info
    active, narrower = ((), {}) if server.config.paused else (server.entries, server.narrower)
    is_fresh = (
        vocab_info
        and vocab_info.version.startswith(f"{RULE_VERSION}:")
        and bias_map.all_cached(chain(active, *narrower.values()), vocab_info)
    )
    stack, shared = None, shared or Packs()
    if names or narrower:
        compiled = [shared.get(name, options, lexicon) for name in names]
        stack = ListStack(options, compiled, active, narrower)
    rules = stack.rules() if stack else options.rules(active)
    prefill = server.probes.get(setup.prefill_probe_key)
    # A probe from before an engine's own vocabulary was read stays true: that one cannot be wrong.
    earlier = server.probes.get((*setup.probe_key[:2], "")) if family and family.format == "engine" else None
    return Plan(
        server.guild_id,
        server.stamp,
        server.config,
        profile,
        server.credentials.get(setup.provider or "", Credential()),
        server.probes.get(setup.probe_key, earlier),
        family,
        vocab_info,
        rules,
        options.whole,
        sum(entry.is_ban and not entry.is_checked for entry in paced(active)),
        is_stale=family is not None and not (is_fresh and shared.has(names, options)),
        prefill_works=None if prefill is None else prefill == "honoured",
        stack=stack,
        scenes=server.scenes,
        personas=server.personas,
        ended_scenes=server.ended_scenes,
        editor_credential=server.credentials.get(editor.provider if editor else "", Credential()),
    ).protecting(languages.written_in(server.config.prompt))


class Planner:
    def __init__(self, store: ServerStore, vocabularies: VocabularyStore) -> None:
        self._store = store
        self._vocabularies = vocabularies
        self._plans: StampedCache[Plan] = StampedCache(
            self._load, CACHED_TERMS, lambda plan: plan.weight, CACHED_LONG_TERMS
        )
        self.languages = ServerLanguages()
        self._packs = Packs()
        self._quick_turns = asyncio.Semaphore(_QUICK_AT_ONCE)
        store.register_cache(self._plans)

    async def get(self, guild_id: int) -> Plan:
        """Returns a server's plan. It stores nothing: `fetch_missing` saves the ids of a new vocabulary."""
        plan = await self._plans.get(guild_id)
        if await self._can_be_fresher(plan):
            self._plans.forget(plan.guild_id, plan)
            plan = await self._plans.get(guild_id)
        return plan.protecting(self.languages.of(guild_id))

    def peek(self, guild_id: int) -> Plan | None:
        return self._plans.peek(guild_id)

    async def of(self, server: Server) -> Plan:
        """Returns the plan of exactly this state, and caches it, so that the next reply need not compile."""
        plan = self._plans.peek(server.guild_id)
        if plan is None or plan.stamp != server.stamp or await self._can_be_fresher(plan):
            plan = await self._compile(server)
            self._plans.put(server.guild_id, plan)
        return plan.protecting(self.languages.of(server.guild_id))

    async def _can_be_fresher(self, plan: Plan) -> bool:
        if not (plan.is_stale or (plan.family and plan.family.can_change)):
            return False
        loaded = await self._vocabularies.at_hand(plan.family)
        if plan.vocab_info and self._may_have_changed(
            plan.family
        ):  # Then the plan's ids may mean other text.
            loaded = await self._vocabularies.get(plan.family, patience=0)
        return loaded is not None and (
            plan.is_stale or not plan.vocab_info or loaded.vocab_info.version != plan.vocab_info.version
        )

    def _may_have_changed(self, family: Family | None) -> bool:
        return family is not None and family.can_change and self._vocabularies.is_preparing(family)

    async def prepare(self, setup: Setup, *, anew: bool = False) -> bool:
        """Loads the setup's vocabulary. Call it before `refresh`, which runs under a row lock.

        Returns whether it is still being downloaded or counted, which nothing but `complete` waits for.
        With `anew`, an engine is asked again, since it may serve another file under the same name by now.
        """
        family = family_of(setup, self._vocabularies.families)
        await self._vocabularies.start(family, anew=anew)
        return self._vocabularies.is_preparing(family)

    async def refresh(self, setup: Setup, entries: Sequence[Entry]) -> tuple[Setup, Sequence[Entry]]:
        """Returns the setup and entries with fresh token caches, if the setup's vocabulary is at hand."""
        family = family_of(setup, self._vocabularies.families)
        loaded = await self._vocabularies.at_hand(family)
        if loaded is None:
            is_same = family and setup.vocabulary and setup.vocabulary.key == family.key
            still_true = is_same and not self._may_have_changed(family)
            return setup if still_true else replace(setup, vocabulary=None), entries
        fresh = await asyncio.to_thread(loaded.lexicon.refresh, entries)
        return replace(setup, vocabulary=loaded.vocab_info), entries if fresh == entries else fresh

    async def refreshed(self, server: Server) -> Server:
        setup, entries = await self.refresh(server.config.setup, server.entries)
        fresh = {scope: (await self.refresh(setup, each))[1] for scope, each in server.narrower.items()}
        is_same = all(fresh[scope] is each for scope, each in server.narrower.items())
        config = replace(server.config, setup=setup)
        return replace(server, config=config, entries=entries, narrower=server.narrower if is_same else fresh)

    async def fetch_missing(self) -> None:
        """Tries again for the vocabularies that active servers are waiting for, and stores the new ids."""
        for guild_id in self._plans.guild_ids():
            plan = self._plans.peek(guild_id)
            if plan and (plan.is_stale or plan.is_unsaved):
                await self.complete(guild_id, plan.family)

    async def complete(self, guild_id: int, family: Family | None, patience: float = 60) -> None:
        """Waits for the vocabulary, and stores the server's new ids. `patience` is for its download."""
        # The server's data may be deleted meanwhile, and must then not be written again.
        if await self._vocabularies.get(family, patience) and (await self.get(guild_id)).is_unsaved:
            async with self._store.edit(guild_id) as edit:
                fresh = await self.refreshed(edit.server)
                await edit.write_narrower(fresh.narrower)
                if fresh.config != edit.server.config or fresh.entries is not edit.server.entries:
                    await edit.write(fresh.config, fresh.entries, revise=False)
            await self.of(edit.server)

    async def _load(self, guild_id: int) -> Plan:
        return await self._compile(await self._store.read(guild_id))

    async def _compile(self, server: Server) -> Plan:
        family = family_of(server.config.setup, self._vocabularies.families)
        plan = await self._compile_as_it_is(server, family)
        if await self._can_be_fresher(plan):
            plan = await self._compile_as_it_is(await self.refreshed(server), family)
            return dataclasses.replace(plan, is_unsaved=True)
        return plan

    async def _compile_as_it_is(self, server: Server, family: Family | None) -> Plan:
        """Compiles with the stored ids. It loads a vocabulary only for a pack that is not tokenized yet."""
        options, lexicon = _compile_options(server.config.setup, family), None
        if options.vocab_info and not self._packs.has(_packs_on(server.config), options):
            loaded = await self._vocabularies.at_hand(family)
            lexicon = loaded.lexicon if loaded and loaded.vocab_info == options.vocab_info else None
        async with self._quick_turns if _is_quick(server) else nullcontext():
            return await asyncio.to_thread(compile_plan, server, family, self._packs, lexicon)
