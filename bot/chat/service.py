"""Answers a conversation through the engine, and counts what that took."""

from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from functools import partial
from itertools import chain

from msgspec import structs

from bot.bias.lexicon import Lexicon
from bot.chat import counts
from bot.chat.admission import Admission, Asker, NotAllowedError, check_access
from bot.chat.conversation import Turn
from bot.chat.endpoints import Endpoints
from bot.chat.framing import Framing, plain
from bot.chat.local_engines import LocalEngines
from bot.chat.meter import UsageMeter
from bot.chat.plans import Planner
from bot.chat.reply import ChatEvent, Note
from bot.chat.requests import history_budget, request_for
from bot.chat.route import LastReply, Route, Router
from bot.chat.window import HistoryWindows
from bot.engine import Engine, Event, Request, Rules, Tally, Target, Text
from bot.errors import Cause, UserError, for_discord
from bot.matching.matcher import Matcher
from bot.providers.client import Endpoint
from bot.providers.failures import ProviderError
from bot.providers.prompt import Message
from bot.rules import cast, languages
from bot.storage.count_store import CountStore
from bot.vocab.store import VocabularyStore

_SHORTENINGS = 3  # Each halves the conversation.
_SUMMARISED_TOKENS = 4000
_SUMMARY_SAMPLING = {"temperature": 0.2, "max_tokens": 500, "thinking": "off"}


class Chat:
    def __init__(
        self,
        planner: Planner,
        router: Router,
        endpoints: Endpoints,
        engine: Engine,
        vocabularies: VocabularyStore,
        tallies: CountStore,
        meter: UsageMeter,
    ) -> None:
        self._planner = planner
        self._router = router
        self._endpoints = endpoints
        self._engine = engine
        self._vocabularies = vocabularies
        self._tallies = tallies
        self._meter = meter
        self._admission = Admission()
        self._windows = HistoryWindows()
        self._local = LocalEngines()

    @asynccontextmanager
    async def admit(self, asker: Asker, *, is_free: bool = False) -> AsyncIterator[Route]:
        """Holds one of the server's places for a reply, or raises a `NotAllowedError`.

        No cooldown or cap refuses a text that `is_free`, such as a card's greeting.
        """
        plan = (await self._planner.get(asker.guild_id)).within(asker.scopes)
        with self._admission.admit(
            replace(asker, skips_cooldown=True) if is_free else asker, plan.config.access
        ):
            route = self._router.require(plan, asker.channel_id, asker.user_id)
            try:
                self._check_caps(route, self._endpoints.spends_operators_key(route))
            except NotAllowedError:
                if not is_free:
                    raise
                route = replace(route, may_spend=False)
            yield route

    def _check_caps(self, route: Route, is_operators_key: bool) -> None:
        self._meter.check(route.plan.guild_id, is_operators_key, route.plan.config.access, route.user_id)

    async def route(self, asker: Asker) -> Route:
        """Returns the route that a reply would take, without holding a place or starting a cooldown."""
        plan = (await self._planner.get(asker.guild_id)).within(asker.scopes)
        check_access(asker, plan.config.access)
        return self._router.require(plan, asker.channel_id, asker.user_id)

    async def matcher(self, asker: Asker, text: str) -> Matcher:
        """Returns the matcher for a text that was written earlier. It spares the names in that text."""
        plan = (await self._planner.get(asker.guild_id)).within(asker.scopes)
        return (await plan.sparing((), [cast.StoryText(text, is_reply=True)])).matcher

    def editor(self, route: Route) -> tuple[Target | None, str]:
        """Returns the editing model if it may be asked now, and otherwise the reason, if one is set."""
        try:
            editor = self._endpoints.editor(route)
            if editor and editor.is_operators_key:
                self._meter.check_operators_key(
                    route.plan.guild_id, f"/model editor provider:{editor.profile.key}"
                )
        except UserError as error:
            return None, str(error)
        return editor, ""

    def notices(self, route: Route) -> list[str]:
        """Says why repairs on this route make fewer requests than they could."""
        if editor := self.editor(route)[0]:
            return self._engine.notices.of(editor, is_editor=True)
        try:
            return self._engine.notices.of(self._endpoints.target(route))
        except UserError:  # Without a key there are no requests to speak of.
            return []

    async def request(
        self, route: Route, turns: Sequence[Turn], framing: Framing, *, has_older: bool
    ) -> tuple[Request, list[Turn]]:
        """Returns the first request that `stream` would make, and the turns that fit into it."""
        budget = min(history_budget(route, framing, turns[-1]), self._router.known_room(route))
        fitted, _ = self._windows.fit(route.plan.guild_id, turns, budget, has_older=has_older)
        return await request_for(route, fitted, framing), fitted

    async def sparing(self, route: Route, turns: Sequence[Turn], framing: Framing) -> Route:
        """Returns the route on which no pack touches a name that somebody in the story has."""
        named = chain(
            (framing.speaker, *framing.own_names, *framing.others), (turn.speaker for turn in turns)
        )
        told = framing.prompt, framing.ending, framing.given_text, *framing.card_texts
        conversation = chain(
            (cast.StoryText(text, is_reply=False) for text in told),
            (cast.StoryText(turn.text, is_reply=turn.speaker is None) for turn in turns),
            [cast.StoryText(framing.prefill, is_reply=True)],
        )
        return route.with_plan(await route.plan.sparing(filter(None, named), conversation))

    async def note_languages(self, guild_id: int, locale: str, messages: Mapping[int, str]) -> None:
        """Learns a server's languages from its members' messages, which are given by their ids."""
        await self._planner.languages.note(guild_id, locale, messages)

    async def for_conversation(self, route: Route, turns: Sequence[Turn], framing: Framing) -> Route:
        """Returns the route that `stream` takes: it spares the talk's names and protects its languages."""
        route = await self.sparing(route, turns, framing)
        said = (turn.text for turn in turns[-languages.LAST_MESSAGES :])
        written = await languages.written_in((framing.prompt, framing.ending, framing.prefill, *said))
        return route.with_plan(route.plan.protecting(written))

    async def stream(
        self,
        route: Route,
        turns: Sequence[Turn],
        *,
        has_older: bool = False,
        framing: Framing | None = None,
        tally: Tally | None = None,
    ) -> AsyncGenerator[ChatEvent, None]:
        """Yields the events of a reply to the turns, and records its usage and counts."""
        framing = framing or plain(route, turns)
        route, tally, failure = await self.for_conversation(route, turns, framing), tally or Tally(), ""
        endpoint, guild_id = self._endpoints.of(route), route.plan.guild_id
        editor, _ = self.editor(route)
        try:
            with self._local.for_reply(endpoint.base_url):
                async with aclosing(self._fitted(route, editor, turns, has_older, framing, tally)) as events:
                    async for event in events:
                        yield event
        except ProviderError as error:
            failure = error.detail or for_discord(error)
            if error.cause in (Cause.MODEL, Cause.RETIRED):
                raise error.offering(await self._router.other_models(endpoint, route.model.id)) from None
            raise
        finally:
            self._record(route, tally, endpoint, editor)
            self._router.last_replies[guild_id] = LastReply(
                tally.temporary_ids, failure, tally.editor_problem
            )
            self._tallies.add(
                guild_id, counts.totals(tally) + Counter(failures=bool(failure)), counts.by_entry(tally)
            )

    def _record(self, route: Route, tally: Tally, endpoint: Endpoint, editor: Target | None) -> None:
        for spent in tally.requests:
            repair = spent.extra_tokens if spent.entry_ids else 0
            asked = editor.endpoint if editor and spent.is_editor else endpoint
            is_editor = spent.is_editor
            self._meter.record(
                route.plan.guild_id,
                route.user_id,
                asked,
                spent.model,
                spent.usage,
                repair,
                is_editor=is_editor,
            )

    def room_for_summary(self, route: Route) -> int:
        """Returns the tokens of talk for one summary."""
        target = self.editor(route)[0] or route.target
        return min(_SUMMARISED_TOKENS, (target.model.context or target.profile.context) // 3)

    async def summary(self, route: Route, messages: Sequence[Message]) -> str:
        """Returns the answer of the editing model, or else the writer's, within the caps and the list."""
        editor, tally = self.editor(route)[0], Tally()
        target = editor or self._endpoints.target(route)
        self._check_caps(route, target.is_operators_key)
        request = Request(messages, _SUMMARY_SAMPLING, conversation=route.channel_id)
        try:
            with self._local.for_summary(target):
                async with aclosing(
                    self._engine.reply(Rules(route.plan.matcher), target, request, tally=tally)
                ) as events:
                    async for _ in events:
                        pass
        finally:
            tally.requests = [structs.replace(each, is_editor=editor is not None) for each in tally.requests]
            self._record(route, tally, target.endpoint, editor)
        return tally.text

    async def _fitted(
        self,
        route: Route,
        editor: Target | None,
        turns: Sequence[Turn],
        has_older: bool,
        framing: Framing,
        tally: Tally,
    ) -> AsyncGenerator[ChatEvent, None]:
        """Yields the reply. Sizes are estimates, so it retries with fewer turns if they prove too long."""
        budget = min(history_budget(route, framing, turns[-1]), self._router.known_room(route))
        for tries_left in range(_SHORTENINGS, -1, -1):
            fitted, note = self._windows.fit(route.plan.guild_id, turns, budget, has_older=has_older)
            has_begun = False
            if note:
                yield Note(note)
            try:
                async with aclosing(self._events(route, editor, fitted, framing, tally)) as events:
                    async for event in events:
                        if not has_begun and tries_left < _SHORTENINGS:
                            self._router.remember_room(route, budget)
                        has_begun = True
                        yield event
                return
            except ProviderError as error:
                if error.cause is not Cause.TOO_LONG or has_begun or not tries_left:
                    raise
                budget = sum(turn.tokens for turn in fitted) // 2
                if self._windows.fit(route.plan.guild_id, turns, budget)[0] == fitted:
                    raise

    async def _events(
        self, route: Route, editor: Target | None, turns: Sequence[Turn], framing: Framing, tally: Tally
    ) -> AsyncGenerator[Event, None]:
        request, target = await request_for(route, turns, framing), self._endpoints.target(route)
        rules = replace(route.plan.rules, lexicon=partial(self._lexicon, route))
        async with aclosing(self._engine.reply(rules, target, request, editor=editor, tally=tally)) as events:
            async for event in events:
                if isinstance(event, Text) and request.constraint:
                    event = Text(request.constraint.display(event.text))
                yield event

    async def _lexicon(self, route: Route) -> Lexicon | None:
        loaded = await self._vocabularies.if_room(route.plan.family)
        return loaded.lexicon if loaded else None
