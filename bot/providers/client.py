"""One OpenAI-compatible HTTP client for every provider."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import aiohttp
import msgspec
from aiohttp.http_exceptions import HttpProcessingError

from bot.providers.failures import Cause, ProviderError, from_reply
from bot.providers.profiles import Profile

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
    text: str
    reasoning: str
    finish: str | None
    logprobs: Any


class _Content(msgspec.Struct):
    content: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None


class _Choice(msgspec.Struct):
    delta: _Content | None = None
    message: _Content | None = None
    finish_reason: str | None = None
    logprobs: Any = None
    error: Any = None


class _Event(msgspec.Struct):
    choices: list[_Choice] | None = None
    error: Any = None
    object: str | None = None


class Client:
    def __init__(self, http: aiohttp.ClientSession, silence: float, total: float) -> None:
        self._http = http
        self._chat_timeout = aiohttp.ClientTimeout(total=total, sock_connect=10, sock_read=silence)
        self._lookup_timeout = aiohttp.ClientTimeout(total=min(silence, _LOOKUP_SECONDS))

    async def get(self, endpoint: Endpoint, path: str) -> bytes:
        async with self._request(endpoint, endpoint.base_url + path, None) as response:
            return await _read(endpoint, response)

    async def chat(self, endpoint: Endpoint, body: Body, path: str = "") -> AsyncGenerator[Delta, None]:
        """The answer piece by piece, or as one piece if it is not streamed. Closing this ends the request."""
        base = endpoint.base_url.removesuffix("/v1").removesuffix(path) + path if path else endpoint.base_url
        async with self._request(endpoint, base + "/chat/completions", body) as response:
            if response.content_type != "text/event-stream":
                yield _delta(endpoint, await _read(endpoint, response))
                return
            async for line in response.content:
                name, _, data = line.partition(b":")
                data = data.strip()
                if name == b"error":  # Older llama.cpp.
                    raise from_reply(endpoint.profile.label, 200, _loosely(data), endpoint.key)
                if name != b"data" or not data:
                    continue
                if data == b"[DONE]":
                    break
                delta = _delta(endpoint, data)
                yield delta
                if delta.finish:
                    break
            else:
                raise endpoint.failure(Cause.CUT)
            # Read to the end, so that the connection can be used again; but the reply is complete.
            with suppress(TimeoutError, aiohttp.ClientError):
                async with asyncio.timeout(_DRAIN_SECONDS):
                    while await response.content.readany():
                        pass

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


def _delta(endpoint: Endpoint, data: bytes) -> Delta:
    try:
        event = msgspec.json.decode(data, type=_Event)
    except (msgspec.DecodeError, UnicodeError):
        raise endpoint.failure(Cause.GARBLED) from None
    choice = event.choices[0] if event.choices else _Choice()
    if event.error or choice.error or event.object == "error":
        raise from_reply(endpoint.profile.label, 200, choice.error or _loosely(data), endpoint.key)
    if choice.finish_reason in _FAILED_FINISH:
        raise endpoint.failure(_FAILED_FINISH[choice.finish_reason])
    said = choice.delta or choice.message or _Content()
    reasoning = said.reasoning or said.reasoning_content or ""
    return Delta(said.content or "", reasoning, choice.finish_reason, choice.logprobs)
