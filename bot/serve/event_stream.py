"""Sends server-sent events to a client, and keeps the connection alive."""

import asyncio
from contextlib import suppress

from aiohttp import web

KEEP_ALIVE_SECONDS = 5.0
_HEADERS = {"Content-Type": "text/event-stream", "Cache-Control": "no-cache", "X-Accel-Buffering": "no"}


class EventStream:
    """Writes events to one client. The headers go with the first, so an earlier error has its own status."""

    def __init__(self, request: web.Request) -> None:
        self._request = request
        self.response = web.StreamResponse(headers=_HEADERS)
        self._keeper: asyncio.Task[None] | None = None

    @property
    def has_begun(self) -> bool:
        return self._keeper is not None

    async def send(self, *events: bytes) -> None:
        if self._keeper is None:
            await self.response.prepare(self._request)
            self._keeper = asyncio.create_task(self._keep_alive())
        await self.response.write(b"".join(events))

    def close(self) -> None:
        if self._keeper:
            self._keeper.cancel()

    async def _keep_alive(self) -> None:
        with suppress(ConnectionError):
            while True:
                await asyncio.sleep(KEEP_ALIVE_SECONDS)
                await self.response.write(b": keep-alive\n\n")
