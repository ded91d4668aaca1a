"""One OpenAI-compatible HTTP client for every provider."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import aiohttp
import msgspec
from aiohttp.http_exceptions import HttpProcessingError

from bot.providers import wire
from bot.providers.events import Finish, ProviderEvent, Reasoning, ToolCall
from bot.providers.failures import Cause, ProviderError, from_reply
from bot.providers.profiles import Profile
from bot.providers.reasoning import ReasoningSplitter

Body = dict[str, Any]

_MAX_ANSWER_BYTES = 32 << 20
_LOOKUP_SECONDS = 20
_DRAIN_SECONDS = 0.25
_FAILED_FINISH = {
    "error": Cause.IN_STREAM,
    "insufficient_system_resource": Cause.DOWN,
    "network_error": Cause.DOWN,
    "content_filter": Cause.FILTERED,
    "sensitive": Cause.FILTERED,
}


@dataclass(frozen=True)
class Endpoint:
    profile: Profile
    base_url: str
    key: str | None = field(repr=False)

    def failure(self, cause: Cause) -> ProviderError:
        return ProviderError(self.profile.label, cause)


class Delta(NamedTuple):
    """One chunk of an answer, as the provider sent it."""

    text: str
    reasoning: str
    finish: str | None
    logprobs: Any


class Client:
    def __init__(self, http: aiohttp.ClientSession, silence: float, total: float) -> None:
        self._http = http
        self._chat_timeout = aiohttp.ClientTimeout(total=total, sock_connect=10, sock_read=silence)
        self._lookup_timeout = aiohttp.ClientTimeout(total=min(silence, _LOOKUP_SECONDS))

    async def get(self, endpoint: Endpoint, path: str) -> bytes:
        async with self._request(endpoint, endpoint.base_url + path, None) as response:
            return await _read(endpoint, response)

    async def events(
        self, endpoint: Endpoint, body: Body, path: str = ""
    ) -> AsyncGenerator[ProviderEvent, None]:
        """The answer, streamed or not. `Usage` and `Finish` come last. Closing this ends the request."""
        splitter, usage, reason = ReasoningSplitter(), None, "stop"
        async with aclosing(self._chunks(endpoint, body, path)) as chunks:
            async for chunk in chunks:
                delta = _delta(chunk)
                if delta.reasoning:
                    yield Reasoning(delta.reasoning)
                for logprobs in wire.logprobs_of(delta.logprobs) if delta.logprobs else ():
                    yield logprobs
                for piece in splitter.feed(delta.text):
                    yield piece
                for call in _content(chunk).tool_calls or ():
                    yield ToolCall(call)
                usage = (chunk.usage and wire.usage_of(chunk.usage)) or usage
                reason = delta.finish or reason
        for piece in splitter.feed("", final=True):
            yield piece
        if usage:
            yield usage
        yield Finish(reason)

    async def chat(self, endpoint: Endpoint, body: Body, path: str = "") -> AsyncGenerator[Delta, None]:
        """The same answer, uninterpreted."""
        async with aclosing(self._chunks(endpoint, body, path)) as chunks:
            async for chunk in chunks:
                yield _delta(chunk)

    async def _chunks(self, endpoint: Endpoint, body: Body, path: str) -> AsyncGenerator[wire.Chunk, None]:
        base = endpoint.base_url.removesuffix("/v1").removesuffix(path) + path if path else endpoint.base_url
        async with self._request(endpoint, base + "/chat/completions", body) as response:
            if response.content_type != "text/event-stream":
                yield _chunk(endpoint, await _read(endpoint, response))
                return
            stream, is_done = wire.EventStream(), False
            deadline = None  # Once the reply is whole: for its usage, and to leave the connection usable.
            while True:
                block = await (response.content.readany() if deadline is None else _drain(response, deadline))
                for name, data in stream.feed(block) if block or deadline is None else ():
                    if name == b"error":
                        raise from_reply(endpoint.profile.label, 200, _loosely(data), endpoint.key)
                    is_done |= data == b"[DONE]"
                    chunk = None if is_done else _chunk(endpoint, data)
                    if chunk:
                        yield chunk
                    if deadline is None and (chunk is None or _choice(chunk).finish_reason):
                        deadline = asyncio.get_running_loop().time() + _DRAIN_SECONDS
                if stream.pending > _MAX_ANSWER_BYTES:
                    raise endpoint.failure(Cause.GARBLED)
                if not block:
                    break
            if deadline is None:
                raise endpoint.failure(Cause.CUT)

    @asynccontextmanager
    async def _request(
        self, endpoint: Endpoint, url: str, body: Body | None
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        headers = {"Content-Type": "application/json"}
        if endpoint.key:
            headers["Authorization"] = f"Bearer {endpoint.key}"
        if not endpoint.profile.keeps_connections:
            headers["Connection"] = "close"
        answered = False
        try:
            async with self._http.request(
                "GET" if body is None else "POST",
                url,
                data=None if body is None else aiohttp.BytesPayload(msgspec.json.encode(body)),
                headers=headers,
                timeout=self._lookup_timeout if body is None else self._chat_timeout,
                allow_redirects=False,  # Only the operator's addresses are ever asked.
            ) as response:
                answered = True
                if response.status != 200:
                    wait = response.headers.get("Retry-After", "")
                    raise from_reply(
                        endpoint.profile.label,
                        response.status,
                        _loosely(await _read(endpoint, response)),
                        endpoint.key,
                        float(wait) if wait.replace(".", "", 1).isdecimal() else None,
                    )
                yield response
        except TimeoutError:
            raise endpoint.failure(Cause.TIMEOUT) from None
        except HttpProcessingError:
            raise endpoint.failure(Cause.GARBLED) from None
        except aiohttp.ClientError:
            raise endpoint.failure(Cause.CUT if answered else Cause.UNREACHABLE) from None


async def _read(endpoint: Endpoint, response: aiohttp.ClientResponse) -> bytes:
    content = bytearray()
    async for block in response.content.iter_any():
        content += block
        if len(content) > _MAX_ANSWER_BYTES:
            raise endpoint.failure(Cause.GARBLED)
    return bytes(content)


def _loosely(data: bytes) -> Any:
    """An error's body, which a proxy may have written as a web page."""
    try:
        return msgspec.json.decode(data)
    except (msgspec.DecodeError, UnicodeError):
        return data.decode(errors="replace")


async def _drain(response: aiohttp.ClientResponse, deadline: float) -> bytes:
    with suppress(TimeoutError, aiohttp.ClientError):
        async with asyncio.timeout_at(deadline):
            return await response.content.readany()
    return b""


def _chunk(endpoint: Endpoint, data: bytes) -> wire.Chunk:
    try:
        chunk = msgspec.json.decode(data, type=wire.Chunk)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise endpoint.failure(Cause.GARBLED) from None
    choice = _choice(chunk)
    if chunk.error or choice.error or chunk.object == "error":
        raise from_reply(endpoint.profile.label, 200, choice.error or _loosely(data), endpoint.key)
    if choice.finish_reason in _FAILED_FINISH:
        raise endpoint.failure(_FAILED_FINISH[choice.finish_reason])
    return chunk


def _choice(chunk: wire.Chunk) -> wire.Choice:
    return chunk.choices[0] if chunk.choices else wire.Choice()


def _content(chunk: wire.Chunk) -> wire.Content:
    choice = _choice(chunk)
    return choice.delta or choice.message or wire.Content()


def _delta(chunk: wire.Chunk) -> Delta:
    choice, said = _choice(chunk), _content(chunk)
    reasoning = said.reasoning or said.reasoning_content or ""
    return Delta(said.content or "", reasoning, choice.finish_reason, choice.logprobs)
