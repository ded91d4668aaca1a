"""Defines the events that a provider's answer consists of."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

BLOCK_GAP = "\n\n"  # Is put between two texts that had a `Block` between them, so that no words join.


class Text(Struct, frozen=True):
    text: str


class Reasoning(Struct, frozen=True):
    text: str
    is_inline: bool = False  # It stood in a relayed answer's text, and has its tags still.
    is_notes: bool = False  # A whole block, such as `<plan>`, which a client may well show to its reader.


class Extra(Struct, frozen=True):
    """All that a chunk of a relayed answer holds besides text, tool calls and the finish reason."""

    answer: Mapping[str, Any]  # Such as `id` and `usage`.
    choice: Mapping[str, Any]
    message: Mapping[str, Any]  # Such as the reasoning, under the provider's own name for it.

    @property
    def is_blank(self) -> bool:
        """Whether it holds no part of an answer, such as an image, and no refusal."""
        parts = {name: value for name, value in self.message.items() if value}
        return parts in ({}, {"type": "ping"}) and self.choice.get("stop_reason") != "refusal"

    @property
    def is_reasoning(self) -> bool:
        """Whether it holds reasoning, and no other part of an answer."""
        names = [name for name, value in self.message.items() if value]
        return bool(names) and all(name.startswith(("reasoning", "thinking")) for name in names)


class WasReasoning(Struct, frozen=True):
    """All the text so far was reasoning: `tag` closed a block that the prompt had opened."""

    tag: str


class Declined(Struct, frozen=True):
    """The whole of the answer's `refusal` field, in which the model says why it gives no reply."""

    text: str


class ToolCall(Struct, frozen=True):
    """One piece of a call, in OpenAI's shape. The pieces with the same `index` belong together."""

    piece: Mapping[str, Any]


class Block(Struct, frozen=True):
    """One event of a relayed block that is no text, in Anthropic's shape. It keeps its place in the text."""

    event: Mapping[str, Any]
    is_reasoning: bool = False


class TopToken(Struct, frozen=True):
    text: str
    logprob: float
    id: int | None = None  # llama.cpp gives it.


class Logprobs(Struct, frozen=True):
    """The likeliest tokens at one place of the answer, the likeliest first, with their log-probabilities."""

    top: tuple[TopToken, ...]


class Usage(Struct, frozen=True):
    prompt_tokens: int
    completion_tokens: int
    cached_tokens: int = 0  # Of the prompt's.
    cost: float | None = None  # In dollars, where the provider says.
    is_estimate: bool = False
    cache_write_tokens: int = 0  # Of the prompt's, where writing the cache has a price of its own.


class Finish(Struct, frozen=True):
    """Ends an answer. The reason is `stop`, `length` or `tool_calls`, or else the provider's own."""

    reason: str = "stop"

    @property
    def is_normal(self) -> bool:
        """Whether the model had no more to say, or reached a stop string."""
        return self.reason in ("stop", "eos")

    @property
    def is_at_limit(self) -> bool:
        """Whether the limit on its length ended the answer."""
        return self.reason == "length"


ProviderEvent = (
    Text | Reasoning | WasReasoning | Declined | ToolCall | Block | Logprobs | Extra | Usage | Finish
)
