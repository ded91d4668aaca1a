"""Providers' errors, in their many shapes, as one error that names the cause."""

import re
from typing import Any

from bot.failures import Cause as Cause
from bot.failures import Failure

_BY_STATUS = {
    401: Cause.KEY,
    402: Cause.BALANCE,
    403: Cause.KEY,
    404: Cause.MODEL,
    408: Cause.TIMEOUT,
    410: Cause.MODEL,
    413: Cause.TOO_LONG,
    429: Cause.RATE,
    504: Cause.TIMEOUT,
}
# Z.ai answers 429 to much that waiting does not mend; its own code tells which.
_BY_CODE = {
    **dict.fromkeys(("1000", "1001", "1002", "1003", "1004", "1110", "1111", "1112", "1121"), Cause.KEY),
    **dict.fromkeys(("1113", "1304", "1308", "1309", "1310", "1313", "insufficient_quota"), Cause.BALANCE),
    **dict.fromkeys(("1302", "1303", "1305", "1312"), Cause.RATE),
    **dict.fromkeys(("1211", "1311", "model_not_found"), Cause.MODEL),
    **dict.fromkeys(("1261", "context_length_exceeded"), Cause.TOO_LONG),
    "1301": Cause.FILTERED,
}
_BY_WORDS = {
    "constraint_filtered|no endpoints found that": Cause.NO_UPSTREAM,
    "api_key_invalid|valid api key|api key not valid": Cause.KEY,
    "insufficient[ _](balance|credits|quota)": Cause.BALANCE,
    "maximum context length|exceeds the available context": Cause.TOO_LONG,
    "moderation|flagged|guardrail": Cause.FILTERED,
    "model not exist|not a valid model": Cause.MODEL,
}
_KEY_FRAGMENT = 4


class ProviderError(Failure):
    """`detail` holds the provider's own words without the key. They are shown to admins only."""

    def __init__(
        self,
        label: str,
        cause: Cause,
        detail: str = "",
        retry_after: float | None = None,
        status: int | None = None,
    ) -> None:
        super().__init__(cause, label=label, retry_after=retry_after, status=status)
        self.detail = detail
        self.retry_after = retry_after

    def names(self, field: str) -> bool:
        return re.search(rf"(?<![a-z_]){field}(?![a-z_])", self.detail.lower()) is not None


def from_reply(
    label: str, status: int, body: Any, key: str | None, retry_after: float | None = None
) -> ProviderError:
    """`status` is 200 for an error inside a stream or a successful answer."""
    if isinstance(body, list) and body:  # Gemini wraps its error in an array.
        body = body[0]
    error = body.get("error") or body if isinstance(body, dict) else body
    code = str(error.get("code")) if isinstance(error, dict) else ""
    detail = _without_key(" ".join(_words(error))[:2000], key)
    if status == 200 and re.fullmatch("4[0-9][0-9]", code):
        status = int(code)
    fallback = Cause.IN_STREAM if status == 200 else Cause.DOWN if status >= 500 else Cause.REQUEST
    cause = (
        _BY_CODE.get(code)
        or next((cause for words, cause in _BY_WORDS.items() if re.search(words, detail.lower())), None)
        or _BY_STATUS.get(status, fallback)
    )
    return ProviderError(label, cause, detail, retry_after, status)


def _words(error: Any, depth: int = 5) -> list[str]:
    """Every string in the error: OpenRouter, for one, nests the upstream's message in its own."""
    if isinstance(error, dict | list) and depth:
        parts = error.values() if isinstance(error, dict) else error
        return [words for part in parts for words in _words(part, depth - 1)]
    return [error] if isinstance(error, str) else []


def _without_key(text: str, key: str | None) -> str:
    """Providers echo a key whole, or its two ends around a mask."""
    if not key:
        return text
    end = re.escape(key[-_KEY_FRAGMENT:])
    start = re.escape(key[: 2 * _KEY_FRAGMENT])
    return re.sub(rf"\S*({start}|[*.…]{end})\S*", "[key]", text.replace(key, "[key]"))
