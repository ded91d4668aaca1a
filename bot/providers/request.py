"""The body of a chat request, in a provider's own field names."""

from collections.abc import Mapping, Sequence
from typing import Any

from bot.providers.client import Body
from bot.providers.profiles import Form, Profile

Message = dict[str, Any]

BYTES_PER_TOKEN = 4
IMAGE_TOKENS = 1000
_MESSAGE_TOKENS = 4


def chat_body(
    profile: Profile,
    model: str,
    messages: Sequence[Message],
    optional: Mapping[str, Any],
    *,
    prefill: str = "",
    stream: bool = True,
) -> Body:
    """`optional` holds the fields that a model may lack: the bias, samplers and constraints."""
    body: Body = {"model": model, "messages": list(messages), "stream": stream, **optional}
    if optional:
        body.update(profile.strict_routing)
    if prefill and profile.prefill:
        body["messages"].append({"role": "assistant", "content": prefill, **profile.prefill.message})
        body.update(profile.prefill.body)
    return body


def constraint_fields(profile: Profile, form: Form, value: Any) -> Body:
    outer, _, inner = profile.constraints[form].partition(".")
    if form == "json-object":
        value = {"type": "json_object"}
    elif outer == "response_format":
        value = {"type": "json_schema", "json_schema": {"name": "reply", "schema": value}}
    return {outer: {inner: value} if inner else value}


def logprob_fields(profile: Profile) -> Body:
    if profile.logprobs_is_count:
        return {"logprobs": profile.top_logprobs}
    return {"logprobs": True, "top_logprobs": profile.top_logprobs}


def with_note(messages: Sequence[Message], note: str) -> Sequence[Message]:
    """The note goes last, so that the provider's cache of all before it stays good."""
    if not note:
        return messages
    content: Any = messages[-1]["content"]
    content = (
        f"{content}\n\n{note}" if isinstance(content, str) else [*content, {"type": "text", "text": note}]
    )
    return [*messages[:-1], {**messages[-1], "content": content}]


def estimate_tokens(text: str) -> int:
    """By size, so that it needs no vocabulary and takes no time."""
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN


def estimate_prompt_tokens(messages: Sequence[Message]) -> int:
    total = _MESSAGE_TOKENS * len(messages)
    for message in messages:
        content = message.get("content") or ""
        for part in [{"text": content}] if isinstance(content, str) else content:
            total += estimate_tokens(part["text"]) if "text" in part else IMAGE_TOKENS
    return total


def text_of(message: Message) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
