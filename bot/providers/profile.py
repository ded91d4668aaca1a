"""Describes the ways in which providers differ. `profiles/` fills them in."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Literal

from bot.errors import Cause
from bot.model_card import ModelCard
from bot.providers.thinking import NEVER_THINKS, Thinking

ProtocolName = Literal["openai_chat", "anthropic_messages", "openai_text", "llama_text"]
RAW_PROTOCOLS = ("openai_text", "llama_text")  # They continue a text, which has its chat template already.
Form = Literal["json-schema", "json-object", "regex", "choice", "grammar"]

HOSTED_BIAS_CAP = 1024  # No hosted provider states a cap; OpenAI and vLLM, behind many, have this one.
# About 1,500 words. Without a limit, OpenRouter wants credit for the model's longest reply.
HOSTED_MAX_TOKENS = 2048
ROOM_TO_THINK = 4096  # Added to that where the model thinks.


@dataclass(frozen=True)
class Prefill:
    """How to have a trailing assistant message continued."""

    message: Mapping[str, Any] = field(default_factory=dict)
    body: Mapping[str, Any] = field(default_factory=dict)
    path: str = ""  # Replaces a trailing /v1 of the base URL.
    # Model prefixes. For any other model, a prefill is used once a probe has shown it to work.
    known_for: tuple[str, ...] = ("",)


@dataclass(frozen=True)
class PhraseBans:
    """An engine's own way to keep text out."""

    field: str
    cap: int = 768  # KoboldCpp's. The others state none, but each phrase costs them time at every token.
    byte_cap: int | None = None
    ignores_case: bool = True
    alias: str = ""  # A client's name for the field, which the engine reads only if `field` is absent.

    def within_caps(self, phrases: Sequence[str]) -> tuple[str, ...]:
        if not self.ignores_case:
            phrases = list(dict.fromkeys(form for p in phrases for form in (p, p[0].upper() + p[1:])))
        sizes = accumulate(len(phrase.encode()) for phrase in phrases[: self.cap])
        return tuple(phrases[: sum(size <= (self.byte_cap or size) for size in sizes)])


def sampler_names(*names: str, **renamed: str) -> dict[str, str]:
    """Maps our name of each sampler to the provider's."""
    return {name: name for name in ("temperature", "top_p", "max_tokens", "stop", *names)} | renamed


@dataclass(frozen=True)
class Profile:
    key: str
    label: str
    default_model: str | None  # Used if the provider lists it, or has no list.
    # listed: if the provider's list names it for the model. probed: once a probe has shown that it works.
    bias: Literal["listed", "always", "probed", "never"]
    protocol: ProtocolName = "openai_chat"
    key_headers: tuple[str, ...] = ("Authorization",)
    headers: Mapping[str, str] = field(default_factory=dict)
    models_path: str = "/models"
    bias_cap: int | None = HOSTED_BIAS_CAP
    whole_bias_for: tuple[str, ...] = ()  # Model prefixes whose bias must be integers.
    doubts_bias: bool = False
    key_check: str | None = None  # A path that needs the key. None: a one-token request.
    needs_key: bool = True
    keeps_connections: bool = True
    public_catalogue: bool = False
    routing_suffixes: tuple[str, ...] = ()  # `model:suffix` is the same model, routed another way.
    strict_routing: Mapping[str, Any] = field(default_factory=dict)  # Sent with optional fields.
    prefill: Prefill | None = None
    no_prefill_for: tuple[str, ...] = ()  # Model prefixes that answer afresh instead, without an error.
    samplers: Mapping[str, str] = field(default_factory=sampler_names)
    # By our name of a sampler: the fields that go with it, since the provider's defaults would defeat it.
    sent_with: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    # By a regex for models' ids: the fields that those answer with an error.
    refuses: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # By a sampler: the others, or "thinking", beside which it is refused.
    not_beside: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    stop_cap: int = 4
    takes_blank_stops: bool = True
    constraints: Mapping[Form, str] = field(default_factory=dict)  # To the field, with dots for nesting.
    top_logprobs: int = 0
    logprobs_is_count: bool = False
    thinking_off: Mapping[str, Any] = field(default_factory=dict)  # For a profile without `thinking`.
    takes_images: bool = False
    context: int = 32_768  # Where the model's listing does not say.
    caution: str = ""
    caches_prompt: bool = False  # Asking again with the same prompt then costs next to nothing.
    phrase_bans: PhraseBans | None = None
    thinking: tuple[Thinking, ...] = ()  # The first that is for the model counts.
    default_max_tokens: int | None = HOSTED_MAX_TOKENS
    asks_for_usage: bool = True  # With `stream_options`.
    preferred_models: tuple[str, ...] = ()  # Regexes, for when `default_model` is not listed.
    lists_unserved: bool = False  # Its list has models that an account cannot call.
    list_lags: bool = False  # It serves models that its list lacks.
    by_status: Mapping[int, Cause] = field(default_factory=dict)  # Where it differs from the usual meaning.
    session_field: str | None = None  # Keeps a conversation on the upstream that has it cached.
    # A path at the server's root, which may hold `{model}`, and the field in its answer.
    context_from: tuple[str, str] | None = None
    lists_unloaded: bool = False  # Of its list, it serves only the model whose `id` is in that answer.
    echoes_prefill: bool = False
    free_models: str = r":free\Z|\Aopenrouter/free\Z"  # A regex for the ids on a tier with few requests.
    price_table: str | None = None  # The provider's name in genai-prices.
    one_at_a_time: bool = False  # A request beside a running one may be refused.

    def is_refused(self, name: str, info: ModelCard) -> bool:
        return any(name in names and re.search(models, info.id) for models, names in self.refuses.items())

    def offers_bias(self, info: ModelCard) -> bool:
        """Whether neither the provider's list nor the profile rules a bias out for this model."""
        if self.bias == "listed":
            return "logit_bias" in (info.parameters or ())
        return self.bias != "never" and not self.is_refused("logit_bias", info)

    def thinking_of(self, info: ModelCard) -> Thinking:
        if self.bias == "listed" and "reasoning" not in (info.parameters or ()):
            return Thinking() if info.must_think else NEVER_THINKS
        return next((each for each in self.thinking if each.is_for(info)), Thinking(off=self.thinking_off))
