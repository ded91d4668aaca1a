"""Decides who may use the server, and whose key pays."""

import hmac
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from aiohttp import web

from bot.errors import UserError
from bot.providers.profile import Profile
from bot.serve.errors import RejectedRequestError
from bot.settings import Settings

FORWARDED = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "CF-Connecting-IP")
_PASSED_HEADERS = (
    *("HTTP-Referer", "X-Title", "OpenAI-Organization", "OpenAI-Project"),
    *("Anthropic-Version", "Anthropic-Beta", "Anthropic-Workspace-Id"),
)
_SHORTEST_TOKEN = 16
_NEW_TOKEN = 'python -c "import secrets; print(secrets.token_urlsafe())"'


@dataclass(frozen=True)
class Caller:
    key: str | None = field(repr=False)  # The API key to send to the provider.
    headers: dict[str, str] = field(default_factory=dict, repr=False)


class Guard:
    def __init__(self, settings: Settings, profile: Profile, host: str) -> None:
        self._profile = profile
        self._origins, self._hosts = settings.serve_origins, {*settings.serve_hosts, host.lower()}
        self._token = settings.serve_token.get_secret_value().strip() if settings.serve_token else ""
        self._operators_key = settings.api_key(profile.key)
        self._is_on_network = not is_loopback(host)
        self.needs_token = self._is_on_network or bool(settings.serve_hosts)
        if self.needs_token and not self._token:
            cause = f"--host {host}" if self._is_on_network else "SERVE_HOSTS"
            raise UserError(
                f"With {cause}, other machines may reach this server. Set SERVE_TOKEN in .env, and give it "
                f"to each client as its API key. This makes one: {_NEW_TOKEN}"
            )
        if self._token and len(self._token) < _SHORTEST_TOKEN:
            raise UserError(f"SERVE_TOKEN needs {_SHORTEST_TOKEN} characters. This makes one: {_NEW_TOKEN}")
        if self._token and profile.needs_key and not self._operators_key:
            name = f"{profile.key.replace('-', '_').upper()}_API_KEY"
            raise UserError(
                f"SERVE_TOKEN stands for your {profile.label} key, but {name} is not set. Set it."
            )

    def check_source(self, request: web.Request) -> None:
        """Rejects a request with an unknown host name, or from a web page that is not allowed.

        A web page can send a request that it may not read, and can point a name of its own at loopback.
        """
        if not self._knows_host(request.headers.get("Host", "")):
            raise RejectedRequestError(
                403,
                "unknown_host",
                "Hushword does not know that host name. Use 127.0.0.1, or add it to SERVE_HOSTS.",
            )
        origin = request.headers.get("Origin")
        is_from_page = origin is not None or request.headers.get("Sec-Fetch-Site", "none") != "none"
        if is_from_page and origin not in self._origins:
            raise RejectedRequestError(
                403,
                "unknown_origin",
                f"A web page ({ascii(origin or 'no origin')[1:-1][:100]}) may not use Hushword. "
                "If you trust it, add its origin to SERVE_ORIGINS.",
            )

    def _knows_host(self, header: str) -> bool:
        name = host_name(header)
        return is_loopback(name) or name in self._hosts or (self._is_on_network and bool(address_of(name)))

    def cors_headers(self, request: web.Request) -> dict[str, str]:
        headers = {"Vary": "Origin"}
        if (origin := request.headers.get("Origin", "")) in self._origins:
            headers["Access-Control-Allow-Origin"] = origin
            headers["Access-Control-Allow-Credentials"] = "true"
            headers["Access-Control-Expose-Headers"] = "Retry-After"
            if request.method == "OPTIONS":
                requested = request.headers.get("Access-Control-Request-Headers")
                headers["Access-Control-Allow-Headers"] = requested or "Authorization, Content-Type"
                headers["Access-Control-Allow-Methods"] = "GET, POST"
                headers["Access-Control-Allow-Private-Network"] = "true"
        return headers

    def caller(self, request: web.Request) -> Caller:
        scheme, _, key = request.headers.get("Authorization", "").partition(" ")
        key = (key.strip() if scheme.lower() == "bearer" else "") or request.headers.get(
            "X-Api-Key", ""
        ).strip()
        if not (key.isascii() and key.isprintable()):
            raise _no_key("The API key has a character that no key has. Paste it again.")
        if self._token and hmac.compare_digest(key.encode(), self._token.encode()):
            return Caller(self._operators_key)
        # A tunnel's requests come from loopback.
        if self.needs_token or any(name in request.headers for name in FORWARDED):
            raise _no_key(
                "Hushword can be reached from other machines, so the API key must be its SERVE_TOKEN."
            )
        if not key and self._profile.needs_key:
            raise _no_key(
                f"There is no API key. Give your {self._profile.label} key, or Hushword's SERVE_TOKEN."
            )
        passed = {name: request.headers.get(name, "") for name in _PASSED_HEADERS}
        return Caller(
            key or None, headers={name: text for name, text in passed.items() if text and text.isprintable()}
        )


def _no_key(message: str) -> RejectedRequestError:
    return RejectedRequestError(401, "invalid_api_key", message)


def host_name(header: str) -> str:
    with suppress(ValueError):
        return urlsplit(f"//{header}").hostname or ""
    return ""


def address_of(host: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        return ip_address(host)
    return None


def is_loopback(host: str) -> bool:
    address = address_of(host)
    return address.is_loopback if address else host.lower() == "localhost"
