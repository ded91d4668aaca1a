"""Reads an answer in the background, so that it does not wait while a hit is repaired."""

import asyncio
from contextlib import aclosing

from bot.providers.events import Finish, ProviderEvent, Text
from bot.providers.model import Events


class BufferedStream:
    def __init__(self, events: Events) -> None:
        self._arrived: asyncio.Queue[ProviderEvent | Exception] = asyncio.Queue()
        self._failure: Exception | None = None
        self._is_whole = False  # Its last event has arrived.
        self._start: asyncio.Future[Exception | bool] = asyncio.get_running_loop().create_future()
        self._task = asyncio.create_task(self._read(events))

    async def _read(self, events: Events) -> None:
        try:
            async with aclosing(events):
                async for event in events:
                    self._put(event)
        except Exception as error:
            self._put(error)

    def _put(self, event: ProviderEvent | Exception) -> None:
        self._arrived.put_nowait(event)
        self._is_whole |= isinstance(event, Finish | Exception)
        has_text = isinstance(event, Text) and bool(event.text.strip())
        if (has_text or self._is_whole) and not self._start.done():
            self._start.set_result(event if isinstance(event, Exception) else has_text)

    async def has_text(self) -> bool:
        """Waits for the first words or the end. Raises a failure that comes before both."""
        if isinstance(start := await self._start, Exception):
            raise start
        return start

    def end_if_cut_off(self) -> bool:
        """Lets a stream that was closed early end after what had arrived. Returns whether it was one."""
        if is_cut_off := self._task.done() and not self._is_whole:
            self._put(Finish())
        return is_cut_off

    async def next(self) -> ProviderEvent:
        """Returns the next event, up to a `Finish`. A failure is raised after all that came before it."""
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
