"""Reads `--provider` and `--base-url`, which say where requests go."""

import re
from urllib.parse import urlsplit

from bot.errors import UserError
from bot.providers.profiles import PROFILES
from bot.serve.guard import is_loopback
from bot.settings import Settings

_PASTED_ROUTE = re.compile(r"(/chat)?/completions\Z|/messages\Z")
_EXAMPLE = "http://127.0.0.1:8080/v1"


def read_upstream(
    settings: Settings, provider: str | None, base_url: str | None, port: int
) -> tuple[Settings, str]:
    """Returns the settings with the given address in them, and the provider. `port` is the server's own."""
    if not (provider or base_url is not None or settings.custom_base_url):
        hosted = ", ".join(name for name in PROFILES if name != "custom")
        raise UserError(
            "Say where requests go. For a local or unlisted endpoint, type its address:\n"
            f"    hushword serve --base-url {_EXAMPLE}\n"
            "For a hosted provider, type its name:\n"
            "    hushword serve --provider openrouter\n"
            f"The names are {hosted}."
        )
    provider = provider or "custom"
    prefix = provider.replace("-", "_")
    if base_url is not None:
        address = _address(base_url)
        changed: dict[str, str | None] = {f"{prefix}_base_url": address}
        if provider == "custom" and settings.custom_base_url not in (None, address):
            changed["custom_api_key"] = None  # It belongs to the other endpoint.
        settings = settings.model_copy(update=changed)
    parts = urlsplit(getattr(settings, f"{prefix}_base_url", None) or "")
    if is_loopback(parts.hostname or "") and parts.netloc.endswith(f":{port}"):
        raise UserError(
            f"{'--base-url' if base_url else f'{prefix.upper()}_BASE_URL'} has port {port}, on which "
            "Hushword itself listens. Give the model's address, or choose another --port."
        )
    return settings, provider


def _address(given: str) -> str:
    """Returns the base URL. It adds `/v1` to a bare host, and takes off a pasted route."""
    try:
        parts = urlsplit(given.strip())
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise UserError(f"--base-url is no http:// or https:// address. Give one such as {_EXAMPLE}.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise UserError("--base-url takes no password and no query. Put the key into your client instead.")
    path = _PASTED_ROUTE.sub("", parts.path.rstrip("/").removesuffix("/completion") or "/v1")
    return parts._replace(path=path).geturl()
