"""Turns providers' errors, in their many shapes, into one error that names the cause."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bot.errors import Cause, Failure
from bot.providers.rate_limits import seconds_to_wait

_BY_STATUS = {
    401: Cause.KEY,
    402: Cause.BALANCE,
    403: Cause.KEY,
    404: Cause.MODEL,
    408: Cause.TIMEOUT,
    410: Cause.RETIRED,
    413: Cause.TOO_LONG,
    429: Cause.RATE,
    504: Cause.TIMEOUT,
}
# The numbers are Z.ai's, which answers 429 to much that waiting does not mend.
_CODES = {
    Cause.KEY: "1000 1001 1002 1003 1004 authentication invalid_api_key api_key_invalid",
    Cause.ACCOUNT: "1110 1111 1112 1121 1313",
    Cause.BALANCE: "1113 1309 insufficient_quota exceeded_current_quota_error billing_error",
    Cause.QUOTA: "1304 1308 1310",
    Cause.KEY_LIMIT: "token_limit_exceeded",
    Cause.RATE: "1302 1303 1305 1312 openrouter_in_flight_budget",
    Cause.DOWN: "overloaded_error",
    Cause.MODEL: "1211 model_not_found model_not_available invalid_model",
    Cause.RETIRED: "model_decommissioned",
    Cause.PLAN: "1311",
    Cause.REGION: "region_restricted unsupported_country_region_territory",
    Cause.DATA_POLICY: "privacy_restricted",
    Cause.NO_UPSTREAM: "constraint_filtered",
    Cause.TOO_LONG: "1261 context_length_exceeded exceed_context_size_error",
    Cause.FILTERED: "1301 content_policy_violation content_filter refusal",
}
_BY_CODE = {code: cause for cause, codes in _CODES.items() for code in codes.split()}
_CODE_FIELDS = ("code", "type", "error_type", "limit_source", "reason")
_BY_WORDS = {
    "data policy": Cause.DATA_POLICY,
    "no endpoints found that": Cause.NO_UPSTREAM,
    "(valid|incorrect) api key|api key not valid": Cause.KEY,
    "key limit exceeded|budget (is )?exceeded|specified (workspace )?api usage limits": Cause.KEY_LIMIT,
    "fewer max_tokens|can only afford": Cause.LIMIT_TOO_HIGH,
    "insufficient[ _](balance|credits|quota)|credit balance is too low": Cause.BALANCE,
    "free-models-per-day|per ?day": Cause.QUOTA,
    "in your region|location is not supported": Cause.REGION,
    "maximum (context|prompt) length|exceeds the available context|input token count": Cause.TOO_LONG,
    "exceeded model token limit|prompt is too long|max_new_tokens` must be <=": Cause.TOO_LONG,
    "moderation|flagged|guardrail|content exists risk|request blocked": Cause.FILTERED,
    "end of life|no longer available|has been (deprecated|retired)": Cause.RETIRED,
    "model not exist|not a valid model": Cause.MODEL,
    "system role not supported|developer instruction is not enabled": Cause.NO_SYSTEM_ROLE,
    r"unsupported.value.*messages\[0\]\.role|messages\[0\]\.role.*unsupported_value": Cause.NO_SYSTEM_ROLE,
    "(reasoning|thinking)( is mandatory|.{0,30} cannot be (disabled|turned off))": Cause.MUST_THINK,
}
# A field whose name is also an English word counts as named only where it stands as a field does.
_AS_A_FIELD = (
    r"""['"`]{0}['"`.]|(?:param(?:eter)?|field|argument|property|option|key)s?(?:\(s\))?:? (?:\w+, )*{0}\b"""
    r"""|\b{0}(?: param| field| sequences"""
    r"""| is (?:not |un)(?:yet )?(?:supported|allowed|permitted)| must | should )"""
    r"""|(?:\A|body )\b{0}(?::| extra inputs)|(?:unsupported|invalid|not support) {0}\b"""
)
_KEY_FRAGMENT = 4


class ProviderError(Failure):
    """A provider's failure. `detail` holds its own words without the key, and is shown to admins only."""

    body: Any = None  # As the provider sent it, so it may quote the key.

    def __init__(
        self,
        label: str,
        cause: Cause,
        detail: str = "",
        retry_after: float | None = None,
        status: int | None = None,
        parameter: str | None = None,
        other_models: Sequence[str] = (),
    ) -> None:
        super().__init__(
            cause, label=label, retry_after=retry_after, status=status, other_models=other_models
        )
        self.detail = detail
        self.retry_after = retry_after
        self.status = status
        self._parameter = parameter

    def offering(self, models: Sequence[str]) -> "ProviderError":
        """Returns the same error, with other models to choose from."""
        return ProviderError(
            self.fields["label"], self.cause, self.detail, status=self.status, other_models=models
        )

    def names(self, field: str) -> bool:
        """Whether the error is about that field."""
        if self._parameter:
            return self._parameter.partition(".")[0] == field
        spelt = field.replace("_", "_?")  # xAI writes `topP`.
        source = _AS_A_FIELD.format(field) if field.isalpha() else rf"(?<![a-z_]){spelt}(?![a-z_])"
        return re.search(source, self.detail.lower()) is not None


def from_reply(
    label: str,
    status: int,
    body: Any,
    key: str | None,
    headers: Mapping[str, str],
    by_status: Mapping[int, Cause] = _BY_STATUS,
) -> ProviderError:
    """Reads an error, by its code before its words. `status` is 200 in a stream or a successful answer."""
    if isinstance(body, list) and body:  # Gemini wraps its error in an array.
        body = body[0]
    error = body.get("error") or body if isinstance(body, dict) else body
    fields = list(_fields(error))
    codes = [str(value).lower() for name, value in fields if name in _CODE_FIELDS]
    # What was flagged is the member's own text, and says nothing about the cause.
    texts = (
        value for name, value in fields if isinstance(value, str) and name not in ("flagged_input", "input")
    )
    detail = without_key(" ".join(texts)[:2000], key)
    if status == 200:
        status = next((int(code) for code in codes if re.fullmatch("[45][0-9][0-9]", code)), status)
    if status >= 500:  # Mistral's code for a fault is Z.ai's for a refused key.
        codes = [code for code in codes if not code.isdigit()]
    fallback = Cause.IN_STREAM if status == 200 else Cause.DOWN if status >= 500 else Cause.REQUEST
    cause = (
        next((_BY_CODE[code] for code in codes if code in _BY_CODE), None)
        or (Cause.FILTERED if any(name == "flagged_input" for name, _ in fields) else None)
        or next((cause for words, cause in _BY_WORDS.items() if re.search(words, detail.lower())), None)
        or by_status.get(status)
        or _BY_STATUS.get(status, fallback)
    )
    parameter = next((value for name, value in fields if name == "param" and isinstance(value, str)), None)
    stated = {name.lower(): value for name, value in (*fields, *headers.items())}
    failure = ProviderError(label, cause, detail, seconds_to_wait(stated, cause), status, parameter)
    failure.body = body
    return failure


def _fields(error: Any, name: str = "", depth: int = 6) -> Iterator[tuple[str, Any]]:
    """Yields every value in the error with its name. OpenRouter, for one, nests the upstream's error."""
    if not isinstance(error, dict | list):
        yield name, error
    elif depth and name != "input":
        for inner, value in error.items() if isinstance(error, dict) else ((name, item) for item in error):
            yield from _fields(value, inner, depth - 1)


def without_key(text: str, key: str | None) -> str:
    """Hides the key in a text. Providers echo a key whole, or its two ends around a mask."""
    if not key:
        return text
    end = re.escape(key[-_KEY_FRAGMENT:])
    start = re.escape(key[: 2 * _KEY_FRAGMENT])
    return re.sub(rf"\S*({start}|[*.…]{end})\S*", "[key]", text.replace(key, "[key]"))
