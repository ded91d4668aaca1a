"""Gets a model's text for an `Ask`, through refused fields and passing faults."""

import asyncio
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing

from bot.generation.ask import Ask
from bot.generation.endpoints import Endpoints
from bot.generation.opening import Opening
from bot.generation.route import Route, Router
from bot.providers.client import Client, Endpoint
from bot.providers.failures import Cause, ProviderError

BACKOFF_SECONDS = (0.5, 1.5)
LONGEST_WAIT_SECONDS = 10
_PASSING = (Cause.RATE, Cause.DOWN, Cause.UNREACHABLE)
_ABOUT_THE_REQUEST = (Cause.REQUEST, Cause.DOWN, Cause.IN_STREAM, Cause.NO_UPSTREAM)


class Sender:
    def __init__(self, client: Client, endpoints: Endpoints, router: Router) -> None:
        self._client = client
        self._endpoints = endpoints
        self._router = router

    def endpoint(self, route: Route) -> Endpoint:
        return self._endpoints.resolve(route.plan.guild_id, route.profile, route.plan.credential)

    async def text(self, route: Route, ask: Ask) -> AsyncGenerator[str, None]:
        """What follows `ask.kept`, without reasoning. Nothing is asked again once text has come."""
        endpoint = self.endpoint(route)
        waits = iter(BACKOFF_SECONDS)
        known = set(route.refused)
        while True:
            prefill = route.profile.prefill if ask.prefill(route) else None
            opening = Opening(ask.kept)
            stream = self._client.chat(endpoint, ask.body(route), prefill.path if prefill else "")
            try:
                async with aclosing(stream):
                    async for delta in stream:
                        if route.refused != known:  # Leaving them out helped, so they were the cause.
                            known = set(route.refused)
                            self._router.remember_refusals(route)
                        if text := opening.feed(delta.text):
                            yield text
                if text := opening.finish():
                    yield text
                return
            except ProviderError as error:
                if opening.is_over:
                    raise
                if culprits := _culprits(error, route, ask):
                    route.refused |= culprits
                    continue
                wait = next(waits, None)
                if (
                    error.cause not in _PASSING
                    or wait is None
                    or (error.retry_after or 0) > LONGEST_WAIT_SECONDS
                ):
                    raise
                await asyncio.sleep(error.retry_after or wait)


def _culprits(error: ProviderError, route: Route, ask: Ask) -> set[str]:
    """What to leave out of the next try. Each thing is left out once, so the tries come to an end."""
    if error.cause not in _ABOUT_THE_REQUEST:
        return set()
    sent = set(ask.optional_fields(route))
    if not re.search("unsupported|not supported|unknown", error.detail.lower()):
        sent.discard("max_tokens")  # Its value is at fault, and the admin's cap on spending must stay.
    if named := {field for field in sent if error.names(field)}:
        return named
    if error.cause is Cause.NO_UPSTREAM:
        return sent & {"logit_bias"}
    return {"prefill"} if error.cause is Cause.REQUEST and ask.prefill(route) else set()
