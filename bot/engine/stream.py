"""A request's answer, read on in the background, so that it does not wait while a hit is repaired."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from bot.engine.events import TOO_LONG
from bot.providers.events import Finish, ProviderEvent, Text, WasReasoning


class Stream:
    def __init__(self, events: AsyncGenerator[ProviderEvent, None], max_characters: int) -> None:
        self._arrived: asyncio.Queue[ProviderEvent | Exception] = asyncio.Queue()
        self._failure: Exception | None = None
        self._task = asyncio.create_task(self._read(events, max_characters))

    async def _read(self, events: AsyncGenerator[ProviderEvent, None], most: int) -> None:
        length = 0
        try:
            async with aclosing(events):
                async for event in events:
                    if isinstance(event, WasReasoning):
                        length = 0
                    elif isinstance(event, Text) and (length := length + len(event.text)) > most:
                        self._arrived.put_nowait(Text(event.text[: most - length]))
                        self._arrived.put_nowait(Finish(TOO_LONG))
                        return
                    self._arrived.put_nowait(event)
        except Exception as error:
            self._arrived.put_nowait(error)

    async def next(self) -> ProviderEvent:
        """The last one is a `Finish`. A failure is raised in its turn, after all that came before it."""
        event = self._failure or await self._arrived.get()
        if isinstance(event, Exception):
            raise event
        return event

    def next_if_arrived(self) -> ProviderEvent | None:
        event = None if self._failure or self._arrived.empty() else self._arrived.get_nowait()
        if isinstance(event, Exception):
            self._failure, event = event, None
        return event

    async def close(self) -> None:
        if self._task.cancel():
            await asyncio.wait([self._task])
