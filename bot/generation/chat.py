"""The service that answers a conversation."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from functools import partial

from bot.bias.lexicon import Lexicon
from bot.engine import Engine, Refusal, Repair, Request, Retry, Spent, Text
from bot.generation import conversation
from bot.generation.admission import Admission, Asker
from bot.generation.constraints import compile_output
from bot.generation.conversation import Turn
from bot.generation.counts import ReplyCounts
from bot.generation.endpoints import Endpoints
from bot.generation.plans import Planner
from bot.generation.reply import ChatEvent, Note, Reply
from bot.generation.route import LastReply, Route, Router
from bot.providers.failures import ProviderError
from bot.storage.tallies import Tallies
from bot.vocab.store import VocabularyStore


def history_budget(route: Route) -> int:
    config = route.plan.config
    limit = config.setup.sampling.get("max_tokens")
    context = route.card.context or route.profile.context
    return conversation.history_budget(context, config.prompt, limit if isinstance(limit, int) else None)


async def request_for(route: Route, turns: Sequence[Turn]) -> Request:
    config = route.plan.config
    constraint = None
    if config.output:
        constraint = await asyncio.to_thread(compile_output, config.output, route.plan.matcher)
    return Request(
        conversation.as_messages(config.prompt, turns),
        config.setup.sampling,
        constraint,
        seed=route.channel_id,
    )


class Chat:
    def __init__(
        self,
        planner: Planner,
        router: Router,
        endpoints: Endpoints,
        engine: Engine,
        vocabularies: VocabularyStore,
        tallies: Tallies,
    ) -> None:
        self._planner = planner
        self._router = router
        self._endpoints = endpoints
        self._engine = engine
        self._vocabularies = vocabularies
        self._tallies = tallies
        self._admission = Admission()

    @asynccontextmanager
    async def admit(self, asker: Asker) -> AsyncIterator[Route]:
        """Holds one of the server's places for a reply, or raises a `RefusedError`."""
        plan = await self._planner.get(asker.guild_id)
        with self._admission.admit(asker, plan.config.access):
            yield replace(self._router.require(plan), channel_id=asker.channel_id)

    async def stream(self, route: Route, turns: Sequence[Turn]) -> AsyncGenerator[ChatEvent, None]:
        """The engine's events for this server, which are counted and remembered on the way."""
        turns, note = conversation.fit(turns, history_budget(route))
        if note:
            yield Note(note)
        last, counts = LastReply(), ReplyCounts()
        try:
            request, endpoint = await request_for(route, turns), self._endpoints.of(route)
            rules = replace(route.plan.rules, lexicon=partial(self._lexicon, route))
            target = replace(
                route.target, profile=endpoint.profile, base_url=endpoint.base_url, key=endpoint.key
            )
            async with aclosing(self._engine.reply(rules, target, request)) as events:
                async for event in events:
                    match event:
                        case Text(text) if request.constraint:
                            event = Text(request.constraint.display(text))
                        case Refusal(fields):
                            self._router.remember_refusals(route, fields)
                        case Retry(temporary_ids):
                            last.temporary_ids = temporary_ids
                        case Repair() | Spent():
                            counts.add(event)
                    yield event
        except ProviderError as error:
            last.failure, counts.totals["failures"] = error.detail or str(error), 1
            raise
        finally:
            self._router.last_replies[route.plan.guild_id] = last
            self._tallies.add(route.plan.guild_id, counts.totals, counts.by_entry)

    async def answer(self, route: Route, turns: Sequence[Turn], reply: Reply) -> None:
        """The first release's form of `stream`: it applies each event to `reply`."""
        reply.is_constrained = route.plan.config.output is not None
        async with aclosing(self.stream(route, turns)) as events:
            async for event in events:
                reply.apply(event)

    async def _lexicon(self, route: Route) -> Lexicon | None:
        loaded = await self._vocabularies.at_hand(route.plan.family)
        return loaded.lexicon if loaded else None
