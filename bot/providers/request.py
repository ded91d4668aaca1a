"""The body of a chat request, in a provider's own field names."""

from collections.abc import Mapping, Sequence
from typing import Any

from bot.providers.client import Body
from bot.providers.profiles import Form, Profile

Message = dict[str, Any]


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
