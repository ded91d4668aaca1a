"""Describes and reads the JSON of an answer's chunks."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from bot.providers.events import Extra, Logprobs, TopToken, Usage

# These repeat an answer's text, or spell it in tokens, where no check could follow.
_COPIES = {"logprobs", "text", "content", "tokens", "token_ids", "audio", "raw_output", "__verbose"}
_READ = {"choices", "object", "index", "delta", "message", "finish_reason", "role", "tool_calls", "refusal"}
_NOT_EXTRA = _COPIES | _READ


class Content(Struct):
    content: str | list[dict[str, Any]] | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[dict[str, Any]] | None = None
    refusal: Any = None

    def refusal_text(self) -> str:
        in_parts = _of_parts(self.content, "refusal") if isinstance(self.content, list) else ""
        return self.refusal if isinstance(self.refusal, str) else in_parts

    def texts(self) -> tuple[str, str]:
        """Returns the answer and the reasoning. Mistral sends both as a list of parts."""
        reasoning = self.reasoning or self.reasoning_content or ""
        if isinstance(self.content, list):
            return _of_parts(self.content, "text"), reasoning + _of_parts(self.content, "thinking")
        return self.content or "", reasoning


def _of_parts(parts: list[Any], kind: str) -> str:
    values = (part.get(kind) for part in parts if isinstance(part, dict) and part.get("type") == kind)
    return "".join(
        _of_parts(value, "text") if isinstance(value, list) else str(value or "") for value in values
    )


class ChunkChoice(Struct):
    delta: Content | None = None
    message: Content | None = None
    finish_reason: str | None = None
    logprobs: Any = None
    usage: Any = None  # Moonshot's place for it.
    error: Any = None


class Chunk(Struct):
    choices: list[ChunkChoice] | None = None
    usage: Any = None
    error: Any = None
    object: str | None = None
    x_groq: dict[str, Any] | None = None  # Groq's place for the usage.


def extra_of(sent: dict[str, Any]) -> Extra:
    """Returns the fields of a chunk that are not read here."""
    choice = sent["choices"][0] if sent.get("choices") else {}
    message = choice.get("delta") or choice.get("message") or {}
    if isinstance(parts := message.get("content"), list) and (thought := _of_parts(parts, "thinking")):
        message = message | {"reasoning_content": thought}
    return Extra(*map(_others, (sent, choice, message)))


def _others(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in _NOT_EXTRA and value is not None}


class _PromptDetails(Struct):
    cached_tokens: int | None = None


class _CostDetails(Struct):
    upstream_inference_cost: float | None = None


class _Usage(Struct):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int | None = None  # Gemini and xAI count the thinking only here.
    prompt_tokens_details: _PromptDetails | None = None
    prompt_cache_hit_tokens: int | None = None  # DeepSeek's name.
    cached_tokens: int | None = None  # Moonshot's and Together's.
    cost: float | None = None
    is_byok: bool | None = None  # With the user's own upstream key, OpenRouter's `cost` is only its fee.
    cost_details: _CostDetails | None = None


class _TopToken(Struct):
    token: str
    logprob: float | None
    id: int | None = None  # llama.cpp gives it.


class _Position(Struct):
    top_logprobs: list[_TopToken]


class _Logprobs(Struct):
    content: list[_Position] | None = None
    top_logprobs: list[dict[str, float]] | None = None  # The shape in a text completion.


def usage_of(sent: Any) -> Usage | None:
    """Reads a chunk's usage. Figures in an unknown shape give None, as they are no reason to lose a reply."""
    try:
        usage = msgspec.convert(sent, _Usage)
    except msgspec.ValidationError:
        return None
    cached = (usage.prompt_tokens_details or _PromptDetails()).cached_tokens or usage.prompt_cache_hit_tokens
    written = max(usage.completion_tokens, (usage.total_tokens or 0) - usage.prompt_tokens)
    upstream = usage.cost_details.upstream_inference_cost if usage.is_byok and usage.cost_details else None
    cost = (usage.cost or 0) + upstream if upstream else usage.cost
    return Usage(usage.prompt_tokens, written, cached or usage.cached_tokens or 0, cost)


def logprobs_of(sent: Any) -> Iterator[Logprobs]:
    """Yields the likeliest tokens at each place of the answer, or nothing if their shape is not known."""
    with suppress(msgspec.ValidationError):
        found = msgspec.convert(sent, _Logprobs)
        places = [each.top_logprobs for each in found.content or ()]
        for place in places or (
            [_TopToken(*pair) for pair in each.items()] for each in found.top_logprobs or ()
        ):
            top = (TopToken(t.token, t.logprob, t.id) for t in place if t.logprob is not None)
            yield Logprobs(tuple(sorted(top, key=lambda token: -token.logprob)))
