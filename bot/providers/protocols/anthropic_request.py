"""Builds the body of a request in Anthropic's Messages protocol."""

import re
from typing import Any

from bot.providers.client import HttpRequest
from bot.providers.profile import HOSTED_MAX_TOKENS
from bot.providers.prompt import Message, Prompt, text_of
from bot.providers.protocols.fields import body_fields, chat_messages
from bot.providers.target import Target

_DATA_URL = re.compile(r"data:([^;,]+);base64,")
_LEAST_BUDGET = 1024  # Tokens for thinking.


def request(target: Target, prompt: Prompt) -> HttpRequest:
    messages, fields = chat_messages(target, prompt), body_fields(target, prompt)
    if prompt.session and prompt.relay is None:
        messages = _with_cache_marks(messages)
    if prefill := target.prefill_of(prompt):
        own = dict(prompt.relay.prefill_message) if prompt.relay else {}  # It may have a cache mark.
        messages.append(own if text_of(own) == prefill else {"role": "assistant", "content": prefill})
    if prompt.relay is None:
        messages, fields = list(map(_with_blocks, messages)), _with_limits(fields)
    elif prompt.is_repair and (prefill or "budget_tokens" in str(fields.get("thinking"))):
        # Thinking allows no prefill, and its budget may be over the length that is left.
        fields.pop("thinking", None)
    has_system = messages[0]["role"] == "system"
    system = {"system": messages[0]["content"]} if has_system else {}
    body = {"model": target.name, **system, "messages": messages[has_system:], **fields}
    version = {} if prompt.relay else target.profile.headers  # The one that our own bodies are written for.
    return HttpRequest(target.base_url + "/messages", body, messages, version)


def _with_cache_marks(messages: list[Message]) -> list[Message]:
    """Marks the system prompt and the last reply of a conversation. Anthropic caches nothing unasked."""
    replies = [at for at, each in enumerate(messages) if each["role"] == "assistant"]
    for at in (0, replies[-1]) if replies else ():
        if isinstance(text := messages[at]["content"], str) and text.strip():
            block = {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}
            messages[at] = {**messages[at], "content": [block]}
    return messages


def _with_limits(fields: dict[str, Any]) -> dict[str, Any]:
    """Adds the required limit of length, and fits the budget for thinking under it."""
    fields = {"max_tokens": HOSTED_MAX_TOKENS} | fields
    if budget := fields.get("thinking", {}).get("budget_tokens"):
        budget = min(budget, fields["max_tokens"] // 2)
        thinking = {**fields["thinking"], "budget_tokens": budget}
        fields["thinking"] = thinking if budget >= _LEAST_BUDGET else {"type": "disabled"}
    return fields


def _with_blocks(message: Message) -> Message:
    """Turns a message's parts into blocks. No text may be empty."""
    if isinstance(parts := message["content"], str):
        return message if parts.strip() else {**message, "content": "…"}
    blocks = (_image(part["image_url"]["url"]) if "image_url" in part else part for part in parts)
    return {**message, "content": [each for each in blocks if each.get("text", "image").strip()]}


def _image(url: str) -> dict[str, Any]:
    if found := _DATA_URL.match(url):
        return {
            "type": "image",
            "source": {"type": "base64", "media_type": found[1], "data": url[found.end() :]},
        }
    return {"type": "image", "source": {"type": "url", "url": url}}
