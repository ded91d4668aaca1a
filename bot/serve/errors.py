"""Turns errors into the shape that OpenAI's clients read: a status, and `error` with a message."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
from aiohttp import web

from bot.errors import Cause, Failure, UserError, log_unexpected
from bot.providers.failures import ProviderError, without_key

_ADVICE = {
    Cause.KEY: "Check the API key in the client.",
    Cause.RATE: "Wait a moment, and try again.",
    Cause.MODEL: "Choose another model in the client.",
    Cause.UNREACHABLE: "Check that it is running, and its base URL in Hushword's settings.",
    Cause.TIMEOUT: "Try again, or raise PROVIDER_TIMEOUT and REPLY_TIMEOUT in Hushword's settings.",
    Cause.NOTHING_LEFT: "Try asking another way.",
    Cause.BAN_IN_FORMAT: "Try asking another way, or take the word out of the format or the list.",
}
_UNCHECKED = "failed_generation"  # Groq puts the reply there.


class RejectedRequestError(UserError):
    """Rejects a request before it goes to the provider. Its text quotes no key and no message."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code


@dataclass(frozen=True)
class ErrorAnswer:
    status: int
    body: dict[str, Any]
    summary: str  # For the terminal, so without the provider's words, which may quote a message.
    headers: dict[str, str] = field(default_factory=dict)
    explanation: str = ""  # What happened and what to do, also without the provider's words.

    @property
    def for_page(self) -> str:
        return self.explanation or self.summary

    def as_anthropics(self) -> "ErrorAnswer":
        return replace(self, body=self.body | {"type": "error"})

    def response(self) -> web.Response:
        return web.json_response(
            body=msgspec.json.encode(self.body), status=self.status, headers=self.headers
        )


def answer_to(error: Exception, hidden_key: str | None) -> ErrorAnswer:
    if isinstance(error, RejectedRequestError):
        return ErrorAnswer(error.status, _body(str(error), "invalid_request_error", error.code), str(error))
    if isinstance(error, ProviderError) and error.status is not None:
        return _providers(error, error.status, hidden_key)
    if isinstance(error, Failure):
        message = f"{error.problem} {_ADVICE.get(error.cause, 'Try again.')}"
        # A 5xx would have clients pay for the same reply again, unasked.
        status = 504 if error.cause is Cause.TIMEOUT else 502 if isinstance(error, ProviderError) else 422
        return ErrorAnswer(
            status, _body(message, "hushword_error", error.cause.name.lower()), error.problem, {}, message
        )
    message = f"Hushword had a fault of its own. Its log has the reference {log_unexpected(error)}."
    return ErrorAnswer(500, _body(message, "hushword_error", "unexpected"), message)


def _providers(error: ProviderError, status: int, hidden_key: str | None) -> ErrorAnswer:
    """Answers with the provider's own error body, with `error.message` added if it lacks that."""
    sent = _cleaned(error.body, hidden_key)
    body = sent if isinstance(sent, dict) else {}
    if not isinstance(body.get("error"), dict):
        said = body.get("error") if isinstance(body.get("error"), str) else error.detail
        body = body | _body(said or error.problem, "provider_error", error.cause.name.lower())
    headers = {} if error.retry_after is None else {"Retry-After": str(math.ceil(error.retry_after))}
    told = status if status >= 400 else "in its answer"
    summary = f"{error.fields['label']} answered with an error ({told}, {error.cause.name.lower()})."
    explanation = f"{error.problem} {_ADVICE.get(error.cause, 'The client got its own words.')}"
    return ErrorAnswer(status if status >= 400 else 502, body, summary, headers, explanation)


def _body(message: str, kind: str, code: str) -> dict[str, Any]:
    return {"error": {"message": message, "type": kind, "code": code}}


def _cleaned(value: Any, key: str | None) -> Any:
    if isinstance(value, dict):
        return {name: _cleaned(inner, key) for name, inner in value.items() if name != _UNCHECKED}
    if isinstance(value, list):
        return [_cleaned(inner, key) for inner in value]
    return without_key(value, key) if isinstance(value, str) else value
