"""Makes a request and reads its answer, streamed or not, as events."""

import asyncio
import math
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, suppress
from typing import ClassVar

import aiohttp

from bot.errors import Cause
from bot.providers.client import MAX_ANSWER_BYTES, Client, Endpoint, HttpRequest, read_whole
from bot.providers.events import Finish, ProviderEvent
from bot.providers.protocols.server_events import ServerEventParser
from bot.text.surrogates import JsonDecoder

_USAGE_SECONDS = 5  # How long after the finish the usage may come.
_DRAIN_SECONDS = 0.25  # For the rest of the stream, which leaves the connection usable.


class AnswerReader(ABC):
    """Turns the JSON documents of one answer into events. No finish reason of a relayed one is a failure."""

    text_at: ClassVar[tuple[str | int, ...]]  # The path in a document under which streamed text stands.

    def __init__(self, endpoint: Endpoint, is_relayed: bool) -> None:
        self.endpoint, self.is_relayed = endpoint, is_relayed
        self.decoder = JsonDecoder(self.text_at)
        self.reason: str | None = None
        self.is_whole = False
        self.is_counted = False  # Usage has come with the finish or after it.

    @abstractmethod
    def read(self, data: bytes) -> Iterator[ProviderEvent]:
        """Yields a document's events. One in the wrong shape raises a ValueError."""

    def last_events(self) -> Iterator[ProviderEvent]:
        yield Finish(self.reason or "stop")


async def events(
    client: Client, request: HttpRequest, reader: AnswerReader
) -> AsyncGenerator[ProviderEvent, None]:
    """Yields the answer's events. The last is a `Finish`."""
    async with (
        client.send(reader.endpoint, request) as response,
        aclosing(_documents(response, reader)) as documents,
    ):
        async for data in documents:
            try:
                found = list(reader.read(data))
            except (ValueError, RecursionError):
                raise reader.endpoint.failure(Cause.GARBLED) from None
            for event in found:
                yield event
    for event in reader.last_events():
        yield event


async def _documents(response: aiohttp.ClientResponse, reader: AnswerReader) -> AsyncGenerator[bytes, None]:
    """Yields the JSON of each chunk."""
    endpoint = reader.endpoint
    if response.content_type != "text/event-stream":
        yield await read_whole(endpoint, response)
        return
    parser, is_done = ServerEventParser(), False
    deadline: float | None = None  # Once the reply is whole.
    while True:
        block = await (response.content.readany() if deadline is None else _drain(response, deadline))
        for name, data in parser.feed(block) if block or deadline is None else ():
            if name == b"error":
                raise endpoint.error_in(200, data)
            if not (is_done := is_done or data == b"[DONE]"):
                yield data
        if is_done or reader.is_whole:
            wait = _DRAIN_SECONDS if is_done or reader.is_counted else _USAGE_SECONDS
            deadline = min(deadline or math.inf, asyncio.get_running_loop().time() + wait)
        if parser.pending > MAX_ANSWER_BYTES:
            raise endpoint.failure(Cause.GARBLED)
        if not block:
            break
    if not (is_done or reader.reason):
        raise endpoint.failure(Cause.CUT)


async def _drain(response: aiohttp.ClientResponse, deadline: float) -> bytes:
    with suppress(TimeoutError, aiohttp.ClientError):
        async with asyncio.timeout_at(deadline):
            return await response.content.readany()
    return b""
