"""Builds the parts of a body that all protocols share, and tells which of them an error is about."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import msgspec

from bot.bias.entries import BAN
from bot.errors import Cause
from bot.providers.failures import ProviderError
from bot.providers.profile import Form, Profile
from bot.providers.prompt import NO_BIAS, Message, Prompt, with_note, without_system_role
from bot.providers.quirks import NO_QUIRKS, Quirks
from bot.providers.target import Target

Body = dict[str, Any]

_GO_ON = "Continue your reply from exactly where it stops, without repeating any of it."
_LIMITS = {"max_tokens", "max_completion_tokens", "max_new_tokens", "max_length", "n_predict", "num_predict"}
_BY_CAUSE = {Cause.NO_SYSTEM_ROLE: Quirks(lacks_system_role=True), Cause.MUST_THINK: Quirks(must_think=True)}
_ABOUT_THE_REQUEST = (Cause.REQUEST, Cause.DOWN, Cause.IN_STREAM, Cause.NO_UPSTREAM)
_CANNOT_THINK = re.compile("does not support thinking|reasoning_effort is not enabled")
_ABOUT_A_PREFILL = re.compile(r"prefi(ll|x)|model turn|(last|final) message|end with a user")


def body_fields(target: Target, prompt: Prompt) -> Body:
    """Returns every field besides the model and the conversation."""
    profile, optional = target.profile, _optional_fields(target, prompt)
    if prompt.forced_id is not None:
        optional["logit_bias"] = {str(prompt.forced_id): 100}
    if prompt.relay is None:
        return {**(profile.strict_routing if optional else {}), "stream": prompt.is_streamed, **optional}
    fields = merged(_within_limit(prompt.fields, prompt), optional, profile.bias_cap)
    # A rewind is streamed in any case, so that the next hit can end it early.
    return fields | {"stream": prompt.is_streamed} | _usage_fields(profile) if prompt.is_repair else fields


def chat_messages(target: Target, prompt: Prompt) -> list[Message]:
    """Returns the messages up to any prefill. A model that takes none is asked in words to go on."""
    messages = prompt.messages
    if prompt.continues_from.strip() and not target.prefill_of(prompt):
        said = {"role": "assistant", "content": prompt.continues_from.rstrip()}
        messages = [*messages, said, {"role": "user", "content": _GO_ON}]
    messages = with_note(messages, prompt.note)
    return without_system_role(messages) if target.quirks.lacks_system_role else list(messages)


def _optional_fields(target: Target, prompt: Prompt) -> Body:
    """Returns the fields that may be left out if the provider refuses them."""
    profile, sampling = target.profile, _within_limit(prompt.sampling, prompt)
    if target.own_stops(prompt):
        del sampling["stop"]
    banned = *target.end_token_bans(prompt.bias, sampling), *prompt.banned_ids
    fields = _bias_fields(target, prompt.bias.tokens, banned) | target.sampler_fields(sampling)
    # TabbyAPI, for one, refuses phrases beside a grammar.
    if (
        (bans := profile.phrase_bans)
        and prompt.bias.phrases
        and target.takes(bans.field)
        and not prompt.forms
    ):
        is_aliased = bans.alias in prompt.fields and bans.field not in prompt.fields
        fields[bans.alias if is_aliased else bans.field] = prompt.bias.phrases
    if (level := target.thinking_level(prompt)) and not target.raw_protocol:
        fields |= target.thinking_fields(level)
    if form := target.form_for(prompt.forms):
        fields |= _form_fields(profile, form, prompt.forms[form])
    if prompt.relay:
        return fields
    others = {**prompt.fields, **(_usage_fields(profile) if prompt.is_streamed else {})}
    if prompt.wants_logprobs:
        count = profile.top_logprobs
        others |= (
            {"logprobs": count} if profile.logprobs_is_count else {"logprobs": True, "top_logprobs": count}
        )
    if prompt.session and profile.session_field:
        others[profile.session_field] = prompt.session
    return fields | {name: others[name] for name in others if name not in target.quirks.unsupported_fields}


def _within_limit(fields: Mapping[str, Any], prompt: Prompt) -> Body:
    """Takes what the prefill has used off the limits of length."""
    fields = dict(fields)
    for name in (*_LIMITS, "min_tokens") if prompt.used_tokens else ():
        if isinstance(limit := fields.get(name), int) and limit > 0:
            fields[name] = max(1, limit - prompt.used_tokens)
    return fields


def _bias_fields(target: Target, tokens: bytes, also_banned: Sequence[int]) -> Body:
    if target.bias_obstacle:
        return {}
    if not (first := {str(token): BAN for token in also_banned}):
        return {} if tokens == NO_BIAS else {"logit_bias": msgspec.Raw(tokens)}
    whole = {**first, **msgspec.json.decode(tokens), **first}
    return {"logit_bias": dict(list(whole.items())[: target.profile.bias_cap])}


def _form_fields(profile: Profile, form: Form, value: Any) -> Body:
    outer, _, inner = profile.constraints[form].partition(".")
    if form == "json-object":
        value = {"type": "json_object"}
    elif outer == "response_format":
        value = {"type": "json_schema", "json_schema": {"name": "reply", "schema": value}}
    return {outer: {inner: value} if inner else value}


def _usage_fields(profile: Profile) -> Body:
    return {"stream_options": {"include_usage": True}} if profile.asks_for_usage else {}


def quirks_behind(error: ProviderError, target: Target, prompt: Prompt) -> Quirks:
    """Tells what a next try should do without."""
    if error.cause in _BY_CAUSE and not prompt.relay:
        return _BY_CAUSE[error.cause]
    if error.cause not in _ABOUT_THE_REQUEST:
        return NO_QUIRKS
    sent, detail = set(_optional_fields(target, prompt)), error.detail.lower()
    if not re.search("unsupported|not supported|unknown", detail):
        sent -= _LIMITS  # The value is at fault, and the admin's cap on spending must stay.
    has_prefill = bool(target.prefill_of(prompt)) and not target.raw_protocol
    if has_prefill and "prefill" in detail:
        return Quirks(lacks_prefill=True)
    if (level := target.thinking_level(prompt)) and _CANNOT_THINK.search(detail):
        return Quirks(frozenset(target.thinking_fields(level)))
    if named := frozenset(filter(error.names, sent)):
        is_off = level == "off" and not target.quirks.must_think
        is_about_thinking = is_off and not named.isdisjoint(target.thinking_fields("off"))
        return Quirks(must_think=True) if is_about_thinking else Quirks(named)
    if error.cause is Cause.NO_UPSTREAM:
        return Quirks(frozenset(sent & {"logit_bias"} or sent & {"reasoning"}))
    may_be_callers_fault = prompt.is_relayed_original and not _ABOUT_A_PREFILL.search(detail)
    return Quirks(lacks_prefill=has_prefill and error.cause is Cause.REQUEST and not may_be_callers_fault)


def merged(own: Mapping[str, Any], added: dict[str, Any], cap: int | None) -> dict[str, Any]:
    """Adds the bias and phrases of `added` to `own`. A value of `own` in an unknown shape is left alone."""
    fields = {**added, **own}
    for name in added.keys() & own.keys():
        if own[name] is None:
            fields[name] = added[name]
        elif name == "logit_bias":
            fields[name] = _bias(own[name], msgspec.json.decode(msgspec.json.encode(added[name])), cap)
        elif isinstance(own[name], list):
            fields[name] = [*own[name], *(phrase for phrase in added[name] if phrase not in own[name])]
    return fields


def _bias(own: Any, added: dict[str, float], cap: int | None) -> Any:
    """Merges two biases. All of the request's own tokens stay, with their values unless they are banned."""
    if isinstance(own, list) and all(isinstance(pair, list) and len(pair) == 2 for pair in own):
        given = {str(token) for token, _ in own}
    elif isinstance(own, dict):
        given = set(own)
    else:
        return own
    bans = {token: BAN for token in given if added.get(token) == BAN}
    room = None if cap is None else max(0, cap - len(own))
    new = dict(islice(((token, value) for token, value in added.items() if token not in given), room))
    if isinstance(own, dict):
        return own | bans | new
    kept = ([token, bans.get(str(token), value)] for token, value in own)
    return [*kept, *([int(token), value] for token, value in new.items())]
