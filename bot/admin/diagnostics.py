"""Serves the commands that change nothing: the status, the request, a trial text and overused words."""

import asyncio
import heapq
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import msgspec

from bot import packs
from bot.admin.overview import EntryCounts, Overview
from bot.admin.reply_changes import ReplyChanges, reply_changes
from bot.admin.updater import ServerUpdater
from bot.admin.where import EVERYWHERE, CommandPlace
from bot.bias import bias_map
from bot.bias.entries import Entry
from bot.chat.conversation import Turn
from bot.chat.counts import cost_name
from bot.chat.framing import Framing, plain
from bot.chat.plans import compile_plan
from bot.chat.route import LastReply, Route, Router
from bot.chat.service import Chat
from bot.constraints.kinds import Choice, compile_constraint
from bot.editing.free_edits import freely_edited
from bot.engine.changes import ChangedPassage
from bot.engine.preparation import prepared
from bot.errors import UserError, for_discord
from bot.lists import suggestions
from bot.matching.overuse import Overused
from bot.matching.scanner import all_hits
from bot.providers.model import body_for
from bot.providers.profile import Form
from bot.storage.count_store import CountStore
from bot.storage.log import LoggedChange

COSTLIEST = 3
SAMPLE_TEXT = "(your message)"
# Gives a scene's turns and framing, and whether older talk is left out.
ReadScene = Callable[[Route], Awaitable[tuple[Sequence[Turn], Framing, bool]]]


@dataclass(frozen=True)
class Enforcement:
    form: Form | None = None  # What the provider is sent; None if the model is only instructed.
    problem: str | None = None
    banned_choices: Sequence[str] = ()


@dataclass(frozen=True)
class EditorStatus:
    overview: Overview
    obstacle: str = ""  # Why the editing model that is set may not be asked now.
    notices: Sequence[str] = ()  # Why repairs make fewer requests than they could.


@dataclass(frozen=True)
class Status:
    overview: Overview
    counts: EntryCounts
    moved_ids: int
    tallies: Counter[str]
    last_reply: LastReply
    enforcement: Enforcement
    editing: EditorStatus
    costliest: Sequence[tuple[Entry, int]] = ()  # With the tokens that their repairs have cost.


@dataclass(frozen=True)
class RequestBody:
    overview: Overview
    body: bytes
    temporary: Sequence[tuple[int, str]]
    editing: EditorStatus


@dataclass(frozen=True)
class TextTrial:
    overview: Overview
    caught: Sequence[tuple[Entry, str]]  # Each with the words that it catches.
    biased: Sequence[Entry]  # Entries with a token in the text.
    tokens: Sequence[tuple[int, str, float | None]]  # With the bias that each is sent with.
    replaced: str | None = None  # The text after its replacements, if it has any.
    scopes: Mapping[str, str] = field(default_factory=dict)  # Where each caught entry comes from, by id.
    limited: Sequence[Entry] = ()  # Entries whose limit allows the text's only use of them.


class Diagnostics:
    def __init__(self, updater: ServerUpdater, router: Router, tallies: CountStore, chat: Chat) -> None:
        self._updater = updater
        self._router = router
        self._tallies = tallies
        self._chat = chat

    async def overview(self, guild_id: int) -> Overview:
        return await self._updater.look(guild_id)

    async def history(self, guild_id: int) -> list[LoggedChange]:
        return await self._updater.store.changes(guild_id)

    async def status(self, guild_id: int, where: CommandPlace = EVERYWHERE) -> Status:
        overview = await self._updater.look(guild_id, where)
        entries, tallies = overview.entries, await self._tallies.read(guild_id)
        return Status(
            overview,
            await asyncio.to_thread(overview.count, entries),
            sum(map(overview.has_moved, entries)),
            tallies,
            self._router.last_replies.get(guild_id, LastReply()),
            await self.enforcement(overview),
            self._editing(overview),
            await asyncio.to_thread(_costliest, entries, tallies),
        )

    async def editing(self, guild_id: int) -> EditorStatus:
        return self._editing(await self._updater.look(guild_id))

    def _editing(self, overview: Overview) -> EditorStatus:
        if (route := overview.route) is None:
            return EditorStatus(overview)
        notices = self._chat.notices(route) if overview.plan.matcher.size or route.editor else ()
        return EditorStatus(overview, self._chat.editor(route)[1], notices)

    async def enforcement(self, overview: Overview) -> Enforcement:
        output = overview.server.config.output
        if output is None:
            return Enforcement()
        try:
            constraint = await asyncio.to_thread(
                compile_constraint, output.kind, output.value, overview.plan.matcher
            )
            banned = constraint.banned if isinstance(constraint, Choice) else ()
            form = overview.route.target.form_for(constraint.forms) if overview.route else None
            return Enforcement(form, banned_choices=banned)
        except UserError as error:
            return Enforcement(problem=for_discord(error))

    async def request(
        self,
        guild_id: int,
        channel_id: int = 0,
        where: CommandPlace = EVERYWHERE,
        scene: ReadScene | None = None,
    ) -> RequestBody:
        overview = await self._updater.look(guild_id, where)
        route = replace(self._router.require(overview.plan), channel_id=channel_id)
        turns, framing, has_older = await (scene or _mention)(route)
        route = await self._chat.for_conversation(route, turns, framing)
        request, _ = await self._chat.request(route, turns, framing, has_older=has_older)
        rules, request = await prepared(route.plan.rules, route.target, request)
        overview = await _on(replace(route, plan=replace(route.plan, rules=rules)), overview)
        body = body_for(route.target, request.prompt(rules))
        ids = self._router.last_replies.get(guild_id, LastReply()).temporary_ids
        vocabulary = overview.vocabulary.lexicon.vocabulary if overview.vocabulary else None
        temporary = [(token, vocabulary.piece(token) if vocabulary else "") for token in ids]
        return RequestBody(
            overview, msgspec.json.format(msgspec.json.encode(body)), temporary, self._editing(overview)
        )

    async def test(
        self,
        guild_id: int,
        text: str,
        channel_id: int = 0,
        where: CommandPlace = EVERYWHERE,
        scene: ReadScene | None = None,
    ) -> TextTrial:
        shown = overview = await self._updater.look(guild_id, where)
        if overview.server.config.paused:
            overview = await asyncio.to_thread(_resumed, overview)
        if overview.route:
            route = replace(overview.route, plan=overview.plan, channel_id=channel_id)
            turns, framing, _ = await (scene or _mention)(route)
            overview = await _on(await self._chat.for_conversation(route, turns, framing), overview)
        trial = await asyncio.to_thread(_trial, overview, text, channel_id)
        return replace(trial, overview=shown) if shown.server.config.paused else trial

    async def changes(
        self, guild_id: int, passages: Sequence[ChangedPassage], where: CommandPlace, *, with_bans: bool
    ) -> ReplyChanges:
        overview = await self._updater.look(guild_id, where)
        if overview.server.config.paused:  # Its bans are still not for a member to see.
            overview = await asyncio.to_thread(_resumed, overview)
        return await asyncio.to_thread(reply_changes, overview, passages, with_bans=with_bans)

    async def overused(
        self, guild_id: int, talk: suggestions.Talk, where: CommandPlace = EVERYWHERE
    ) -> list[Overused]:
        """Returns what the replies overuse, except what the lists catch already."""
        matcher = (await self._updater.look(guild_id, where)).plan.matcher
        return await asyncio.to_thread(suggestions.overused, talk, matcher, where.language)


def _costliest(entries: Sequence[Entry], tallies: Counter[str]) -> list[tuple[Entry, int]]:
    """Returns the few entries whose repairs cost most, of those that a replacement could make free."""
    replaceable = (entry for entry in entries if entry.replacement is None and not entry.is_repeat)
    costs = [(entry, tallies[cost_name(entry.id)]) for entry in replaceable]
    return [pair for pair in heapq.nlargest(COSTLIEST, costs, key=lambda pair: pair[1]) if pair[1]]


async def _mention(route: Route) -> tuple[Sequence[Turn], Framing, bool]:
    turns = [Turn("you", SAMPLE_TEXT)]
    return turns, plain(route, turns), False


async def _on(route: Route, overview: Overview) -> Overview:
    """Returns the overview with the plan and the bias of one conversation's route."""
    sent = None if overview.sent is None else await asyncio.to_thread(route.plan.rules.bias_map)
    return replace(overview, plan=route.plan, route=route, sent=sent)


def _resumed(overview: Overview) -> Overview:
    """Returns the overview of a paused list as it would be if the list were on."""
    server = overview.server
    server = msgspec.structs.replace(server, config=msgspec.structs.replace(server.config, paused=False))
    return replace(overview, plan=compile_plan(server, overview.plan.family).within(overview.where.scopes))


def _trial(overview: Overview, text: str, channel_id: int) -> TextTrial:
    entries, vocab_info, matcher = overview.entries, overview.plan.vocab_info, overview.plan.matcher
    by_id = {entry.id: entry for entry in entries}
    caught = {hit.entry_id: text[hit.start : hit.end] for hit in all_hits(matcher, text, is_reply=True)}
    used = dict.fromkeys(hit.entry_id for hit in all_hits(matcher, text) if hit.entry_id in matcher.limits)
    limited = [by_id[entry_id] for entry_id in used if entry_id not in caught]
    tokens = []
    if overview.vocabulary:
        vocabulary, sent = overview.vocabulary.lexicon.vocabulary, overview.sent or {}
        tokens = [(token, vocabulary.piece(token), sent.get(str(token))) for token in vocabulary.encode(text)]
    moved = {str(token) for token, _, value in tokens if value}
    biased = [entry for entry in entries if not moved.isdisjoint(bias_map.ids_of(entry, vocab_info)[0])]
    replaced = freely_edited(matcher, text, channel_id, phrases=packs.style_matcher())
    hits = [(by_id[entry_id], words) for entry_id, words in caught.items()]
    scopes = {e.id: scope for scope, each in overview.lists.items() for e in each if e.id in caught}
    return TextTrial(overview, hits, biased, tokens, None if replaced == text else replaced, scopes, limited)
