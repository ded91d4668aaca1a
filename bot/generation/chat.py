"""The service that answers a conversation."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from bot.generation import conversation
from bot.generation.admission import Admission, Asker
from bot.generation.ask import Ask
from bot.generation.constraints import compile_output
from bot.generation.conversation import Turn
from bot.generation.plans import Planner
from bot.generation.route import LastReply, Route, Router
from bot.generation.sender import Sender
from bot.generation.steering import Steering
from bot.generation.writer import Reply, Writer
from bot.providers.failures import ProviderError
from bot.storage.tallies import Tallies
from bot.vocab.library import Library


def history_budget(route: Route) -> int:
    config = route.plan.config
    limit = config.setup.sampling.get("max_tokens")
    context = route.card.context or route.profile.context
    return conversation.history_budget(context, config.prompt, limit if isinstance(limit, int) else None)


async def first_ask(route: Route, turns: Sequence[Turn]) -> Ask:
    config = route.plan.config
    constraint = None
    if config.output:
        constraint = await asyncio.to_thread(compile_output, config.output, route.plan.matcher)
    return Ask(conversation.as_messages(config.prompt, turns), constraint=constraint)


class Chat:
    def __init__(
        self,
        planner: Planner,
        router: Router,
        sender: Sender,
        library: Library,
        tallies: Tallies,
        budget: int,
    ) -> None:
        self._planner = planner
        self._router = router
        self._sender = sender
        self._library = library
        self._tallies = tallies
        self._budget = budget
        self._admission = Admission()

    @asynccontextmanager
    async def admit(self, asker: Asker) -> AsyncIterator[Route]:
        """Holds one of the server's places for a reply, or raises a `RefusedError`."""
        plan = await self._planner.get(asker.guild_id)
        with self._admission.admit(asker, plan.config.access):
            yield self._router.require(plan)

    async def answer(self, route: Route, turns: Sequence[Turn], reply: Reply) -> None:
        """Writes into `reply`, which keeps its text if this fails or is cancelled."""
        guild_id, failure = route.plan.guild_id, ""
        turns, note = conversation.fit(turns, history_budget(route))
        if note:
            reply.notes.append(note)
        writer = Writer(self._sender, route, Steering(route, self._library), self._budget, reply)
        try:
            await writer.write(await first_ask(route, turns))
        except ProviderError as error:
            failure = error.detail or str(error)
            raise
        finally:
            self._router.last_replies[guild_id] = LastReply(reply.temporary_ids, failure)
            totals = {"catches": reply.caught.total(), "retries": reply.retries, "dropped": reply.dropped}
            self._tallies.add(guild_id, {"replies": 1, "failures": bool(failure), **totals}, reply.caught)
