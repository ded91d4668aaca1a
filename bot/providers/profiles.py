"""What each provider accepts. Everything here is data; `docs/providers.md` gives the reasons."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, Literal

Form = Literal["json-schema", "json-object", "regex", "choice", "grammar"]

HOSTED_BIAS_CAP = 1024  # No hosted provider states a cap; OpenAI and vLLM, behind many, have this one.


@dataclass(frozen=True)
class Prefill:
    """How to have a trailing assistant message continued."""

    message: Mapping[str, Any] = field(default_factory=dict)
    body: Mapping[str, Any] = field(default_factory=dict)
    path: str = ""  # Replaces a trailing /v1 of the base URL.


@dataclass(frozen=True)
class PhraseBans:
    """An engine's own way to keep text out."""

    field: str
    cap: int = 768  # KoboldCpp's. The others state none, but each phrase costs them time at every token.
    byte_cap: int | None = None
    ignores_case: bool = True

    def within_caps(self, phrases: Sequence[str]) -> tuple[str, ...]:
        if not self.ignores_case:
            phrases = list(dict.fromkeys(form for p in phrases for form in (p, p[0].upper() + p[1:])))
        sizes = accumulate(len(phrase.encode()) for phrase in phrases[: self.cap])
        return tuple(phrases[: sum(size <= (self.byte_cap or size) for size in sizes)])


def _samplers(*names: str, **renamed: str) -> dict[str, str]:
    """Our name of each sampler to the provider's."""
    return {name: name for name in ("temperature", "top_p", "max_tokens", "stop", *names)} | renamed


_PENALTIES = ("frequency_penalty", "presence_penalty")
_OPEN_MODEL = ("top_k", "min_p", *_PENALTIES)
_RESPONSE_FORMAT: dict[Form, str] = {"json-schema": "response_format", "json-object": "response_format"}
_JSON_OBJECT: dict[Form, str] = {"json-object": "response_format"}
_THINKING_OFF = {"thinking": {"type": "disabled"}}
_TEMPLATE_THINKING_OFF = {"chat_template_kwargs": {"enable_thinking": False}}
_CONTINUE_FINAL = Prefill(body={"continue_final_message": True, "add_generation_prompt": False})


@dataclass(frozen=True)
class Profile:
    key: str
    label: str
    default_model: str | None  # None: the first that the endpoint lists.
    # listed: if the model's card lists it. probed: once a probe has shown that it works.
    bias: Literal["listed", "always", "probed", "never"]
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
    samplers: Mapping[str, str] = field(default_factory=_samplers)
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    stop_cap: int = 4
    constraints: Mapping[Form, str] = field(default_factory=dict)  # To the field, with dots for nesting.
    top_logprobs: int = 0
    logprobs_is_count: bool = False
    thinking_off: Mapping[str, Any] = field(default_factory=dict)  # For probes, previews and side requests.
    takes_images: bool = False
    context: int = 32_768  # Where the model's card does not say.
    caution: str = ""
    caches_prompt: bool = False  # Asking again with the same prompt then costs next to nothing.
    phrase_bans: PhraseBans | None = None


_ZAI = Profile(
    "zai",
    "Z.ai",
    "glm-4.7",
    bias="always",
    doubts_bias=True,
    key_check="/models",
    ranges={"temperature": (0.01, 0.99), "top_p": (0.01, 0.99)},
    stop_cap=1,
    constraints=_JSON_OBJECT,
    thinking_off=_THINKING_OFF,
)
_CUSTOM = Profile(
    "custom",
    "Custom endpoint",
    None,
    bias="probed",
    key_check="/models",
    needs_key=False,
    keeps_connections=False,  # llama.cpp offers to, and then closes one after each stream.
    samplers=_samplers(*_PENALTIES),
    constraints=_RESPONSE_FORMAT,
    top_logprobs=20,
    context=4096,
)

PROFILES = {
    profile.key: profile
    for profile in (
        Profile(
            "openrouter",
            "OpenRouter",
            "deepseek/deepseek-v4-flash",
            bias="listed",
            whole_bias_for=("openai/",),
            key_check="/key",
            public_catalogue=True,
            routing_suffixes=("nitro", "floor", "exacto", "online"),
            strict_routing={"provider": {"require_parameters": True}},
            prefill=Prefill(),
            no_prefill_for=("openai/",),
            samplers=_samplers(*_OPEN_MODEL, "repetition_penalty"),
            constraints=_RESPONSE_FORMAT,
            top_logprobs=20,
            thinking_off={"reasoning": {"effort": "none"}},
        ),
        Profile(
            "deepseek",
            "DeepSeek",
            "deepseek-flash",
            bias="always",
            doubts_bias=True,
            key_check="/user/balance",
            prefill=Prefill(message={"prefix": True}, path="/beta"),
            stop_cap=16,
            constraints=_JSON_OBJECT,
            top_logprobs=20,
            thinking_off=_THINKING_OFF,
        ),
        _ZAI,
        replace(
            _ZAI,
            key="zai-coding",
            label="Z.ai Coding plan",
            caution="Z.ai's Coding plan forbids chat use, and Z.ai may throttle or ban the account for it.",
        ),
        Profile(
            "nvidia",
            "NVIDIA NIM",
            "deepseek-ai/deepseek-v4-flash",
            bias="always",
            samplers=_samplers(*_PENALTIES),
            constraints=_RESPONSE_FORMAT,
            top_logprobs=20,
        ),
        Profile(
            "google",
            "Google Gemini",
            "gemini-3.8-flash",
            bias="never",
            key_check="/models",
            constraints=_RESPONSE_FORMAT,
            takes_images=True,
        ),
        Profile(
            "novelai",
            "NovelAI",
            "glm-4-6",
            bias="never",
            samplers=_samplers(*_OPEN_MODEL),
            top_logprobs=20,
            logprobs_is_count=True,
            thinking_off={"enable_thinking": False},
            context=8192,
        ),
        _CUSTOM,
    )
}

_ENGINE = replace(_CUSTOM, caches_prompt=True)
_LLAMA_CPP = replace(
    _ENGINE,
    label="llama.cpp",
    bias_cap=None,
    prefill=Prefill(),
    samplers=_samplers(*_OPEN_MODEL, "ignore_eos", repetition_penalty="repeat_penalty"),
    stop_cap=16,
    constraints={**_RESPONSE_FORMAT, "grammar": "grammar"},
    thinking_off=_TEMPLATE_THINKING_OFF,
)
# Self-hosted servers, by the `owned_by` of their model list.
ENGINES = {
    "llamacpp": _LLAMA_CPP,
    "ik_llamacpp": replace(_LLAMA_CPP, label="ik_llama.cpp", phrase_bans=PhraseBans("banned_strings")),
    "vllm": replace(
        _ENGINE,
        label="vLLM",
        # It takes 128 sequences and 1,024 tokens, and adds to each phrase its form with a leading space.
        phrase_bans=PhraseBans("bad_words", cap=64, byte_cap=1024, ignores_case=False),
        prefill=_CONTINUE_FINAL,
        samplers=_samplers(*_OPEN_MODEL, "repetition_penalty", "min_tokens", "ignore_eos"),
        constraints={
            **_RESPONSE_FORMAT,
            "regex": "structured_outputs.regex",
            "choice": "structured_outputs.choice",
            "grammar": "structured_outputs.grammar",
        },
        thinking_off=_TEMPLATE_THINKING_OFF,
    ),
    "koboldcpp": replace(
        _ENGINE,
        label="KoboldCpp",
        phrase_bans=PhraseBans("banned_tokens"),
        bias_cap=512,
        prefill=Prefill(body={"continue_assistant_turn": True}),
        samplers=_samplers(
            "top_k", "min_p", "presence_penalty", "repetition_penalty", ignore_eos="bypass_eos"
        ),
        stop_cap=16,
        constraints={"grammar": "grammar"},
        top_logprobs=10,
    ),
    "tabbyapi": replace(
        _ENGINE,
        label="TabbyAPI",
        phrase_bans=PhraseBans("banned_strings"),
        bias_cap=None,
        prefill=_CONTINUE_FINAL,
        samplers=_samplers(*_OPEN_MODEL, "repetition_penalty", "min_tokens", ignore_eos="ban_eos_token"),
        stop_cap=16,
        constraints={"json-schema": "json_schema", "regex": "regex_pattern", "grammar": "grammar_string"},
    ),
}


def profile_for(provider: str, owner: str | None = None) -> Profile:
    profile = PROFILES[provider]
    return ENGINES.get((owner or "").lower(), profile) if profile is _CUSTOM else profile
