"""Estimates token counts, where a provider gives none."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from bot.providers.events import Usage

BYTES_PER_TOKEN = 4
IMAGE_TOKENS = 1000
_MESSAGE_TOKENS = 4


def estimate_tokens(text: str) -> int:
    """Estimates a text's tokens by its size, which needs no vocabulary and takes no time."""
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN


def _prompt_tokens(messages: Sequence[Mapping[str, Any]]) -> int:
    total = _MESSAGE_TOKENS * len(messages)
    for message in messages:
        content = message.get("content") or ""
        for part in [{"text": content}] if isinstance(content, str) else content:
            total += estimate_tokens(part["text"]) if "text" in part else IMAGE_TOKENS
    return total


def estimate_usage(messages: Sequence[Mapping[str, Any]], said: str, known: Usage | None = None) -> Usage:
    """Estimates a request's usage. The prompt's figures may be `known` from the start of its stream."""
    usage = known if known and known.prompt_tokens else Usage(_prompt_tokens(messages), 0)
    return replace(usage, completion_tokens=estimate_tokens(said), cost=None, is_estimate=True)
