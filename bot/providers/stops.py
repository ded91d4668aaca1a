"""Ends an answer at a stop text. A provider would also find one in a model's reasoning, and end it there."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from bot.providers.events import Finish, Logprobs, ProviderEvent, Reasoning, Text, Usage


async def stopping_at(
    events: AsyncGenerator[ProviderEvent, None], stops: Sequence[str]
) -> AsyncGenerator[ProviderEvent, None]:
    held, longest = "", max(map(len, stops))
    async with aclosing(events):
        async for event in events:
            if isinstance(event, Text):
                held += event.text
                if places := [held.index(stop) for stop in stops if stop in held]:
                    yield Text(held[: min(places)])
                    yield Finish()
                    return
                starts = range(max(0, len(held) - longest), len(held))
                safe = next(
                    (at for at in starts if any(stop.startswith(held[at:]) for stop in stops)), len(held)
                )
                event, held = Text(held[:safe]), held[safe:]
            elif held and not isinstance(event, Reasoning | Logprobs | Usage):
                yield Text(held)
                held = ""
            yield event
