"""One HTTP client for every provider, which also remembers their rate limits and quirks."""

from collections.abc import AsyncIterator, Callable, Hashable, Mapping, Sequence
from contextlib import asynccontextmanager
from copy import copy
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, NamedTuple

import aiohttp
import msgspec
from aiohttp.http_exceptions import HttpProcessingError
from cachetools import TTLCache

from bot.errors import Cause
from bot.providers.events import Usage
from bot.providers.failures import ProviderError, from_reply
from bot.providers.profile import Profile
from bot.providers.prompt import Message
from bot.providers.quirks import NO_QUIRKS, Quirks
from bot.providers.rate_limits import RateLimits

MAX_ANSWER_BYTES = 32 << 20
QUIRK_SECONDS = 3600
_LOOKUP_SECONDS = 20
_REMEMBERED_MODELS = 10_000


@dataclass(frozen=True)
class Endpoint:
    """A provider's address, and the key to use there."""

    profile: Profile
    base_url: str
    key: str | None = field(repr=False)
    is_operators_key: bool = False
    headers: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)

    @property
    def root(self) -> str:
        """The address under which a local engine has its own routes."""
        return self.base_url.removesuffix("/v1")

    def failure(self, cause: Cause) -> ProviderError:
        return ProviderError(self.profile.label, cause)

    def error_in(self, status: int, body: Any, headers: Mapping[str, str] | None = None) -> ProviderError:
        """Reads an error's body, which a proxy may have written as a web page."""
        if isinstance(body, bytes):
            try:
                body = msgspec.json.decode(body)
            except (msgspec.DecodeError, UnicodeError):
                body = body.decode(errors="replace")
        return from_reply(self.profile.label, status, body, self.key, headers or {}, self.profile.by_status)


class HttpRequest(NamedTuple):
    url: str
    body: dict[str, Any] | None = None  # Without one, it is a GET.
    messages: Sequence[Message] = ()  # Those that the body holds, for an estimate of its tokens.
    headers: Mapping[str, str] = MappingProxyType({})  # They win over a client's.


UsageReport = Callable[[Endpoint, str, Usage], None]


class Client:
    """Sends requests. A stream may send nothing for `silence` seconds, and a request may take `total`."""

    def __init__(self, http: aiohttp.ClientSession, silence: float, total: float) -> None:
        self._http = http
        self.rate_limits = RateLimits()
        self.quirks: TTLCache[Hashable, Quirks] = TTLCache(_REMEMBERED_MODELS, QUIRK_SECONDS)
        self.on_usage: UsageReport = lambda *_: None
        self._streamed_timeout = aiohttp.ClientTimeout(total=total, sock_connect=10, sock_read=silence)
        self._unstreamed_timeout = aiohttp.ClientTimeout(total=total, sock_connect=10)
        self._lookup_timeout = aiohttp.ClientTimeout(total=min(silence, _LOOKUP_SECONDS))

    def reporting_to(self, report: UsageReport) -> "Client":
        """Returns the same client, which also reports each prompt's endpoint, model and usage."""
        client = copy(self)
        client.on_usage = report
        return client

    def remember(self, place: Hashable, quirks: Quirks) -> None:
        if (known := self.quirks.get(place, NO_QUIRKS)) | quirks != known:
            self.quirks[place] = known | quirks

    def forget(self, place: Hashable) -> None:
        self.quirks.pop(place, None)

    async def get(self, endpoint: Endpoint, path: str) -> bytes:
        return await self.fetch(endpoint, HttpRequest(endpoint.base_url + path))

    async def fetch(self, endpoint: Endpoint, request: HttpRequest) -> bytes:
        async with self.send(endpoint, request) as response:
            return await read_whole(endpoint, response)

    @asynccontextmanager
    async def send(self, endpoint: Endpoint, request: HttpRequest) -> AsyncIterator[aiohttp.ClientResponse]:
        """Sends a request. Every failure, also of the reading, is a `ProviderError`."""
        headers = {**endpoint.profile.headers, **endpoint.headers, **request.headers}
        headers["Content-Type"] = "application/json"
        for name in endpoint.profile.key_headers if endpoint.key else ():
            headers[name] = f"{'Bearer ' * (name == 'Authorization')}{endpoint.key}"
        if not endpoint.profile.keeps_connections:
            headers["Connection"] = "close"
        if request.body is None:
            method, data, timeout = "GET", None, self._lookup_timeout
        else:  # An answer that is not streamed is silent until it is whole.
            method, data = "POST", aiohttp.BytesPayload(msgspec.json.encode(request.body))
            timeout = self._streamed_timeout if request.body.get("stream") else self._unstreamed_timeout
        has_answered = False
        try:
            # No redirect is followed, so only the operator's addresses are ever asked.
            async with self._http.request(
                method, request.url, data=data, headers=headers, timeout=timeout, allow_redirects=False
            ) as response:
                has_answered, data = True, None  # A long prompt need not stay in memory twice.
                if response.status != 200:
                    body = await read_whole(endpoint, response)
                    raise endpoint.error_in(response.status, body, response.headers)
                yield response
        except ProviderError as failure:
            self.rate_limits.note(endpoint.base_url, endpoint.key, failure.cause, failure.retry_after)
            raise
        except TimeoutError:
            raise endpoint.failure(Cause.TIMEOUT) from None
        except HttpProcessingError:
            raise endpoint.failure(Cause.GARBLED) from None
        except aiohttp.ClientError:
            raise endpoint.failure(Cause.CUT if has_answered else Cause.UNREACHABLE) from None


async def read_whole(endpoint: Endpoint, response: aiohttp.ClientResponse) -> bytes:
    content = bytearray()
    async for block in response.content.iter_any():
        content += block
        if len(content) > MAX_ANSWER_BYTES:
            raise endpoint.failure(Cause.GARBLED)
    return bytes(content)


def http_session() -> aiohttp.ClientSession:
    """Returns a session without cookies: what a provider sets for one key must not travel with another."""
    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=90)
    return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())
