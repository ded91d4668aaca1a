"""The providers that serve other makers' models."""

from dataclasses import replace

from bot.errors import Cause
from bot.providers.profile import Prefill, Profile, sampler_names
from bot.providers.profiles.common import (
    ALWAYS_THINK,
    BY_EFFORT,
    BY_TEMPLATE,
    CONTINUE_FINAL,
    EFFORT,
    NEW_GLM,
    NO_EFFORT,
    OPEN_MODEL,
    PENALTIES,
    RESPONSE_FORMAT,
)
from bot.providers.thinking import Thinking

_OPEN_SAMPLERS = sampler_names(*OPEN_MODEL, "repetition_penalty")
_OPEN_MODELS = (
    "(?i)deepseek-v[0-9.]+-flash",
    "(?i)deepseek-v[0-9]",
    "(?i)glm-[0-9]",
    "(?i)qwen",
    "(?i)llama",
)

OPENROUTER = Profile(
    "openrouter",
    "OpenRouter",
    "deepseek/deepseek-v4-flash",
    bias="listed",
    whole_bias_for=("openai/",),
    key_check="/key",
    public_catalogue=True,
    routing_suffixes=("nitro", "floor", "exacto", "online"),
    strict_routing={"provider": {"require_parameters": True}},
    prefill=Prefill(known_for=("anthropic/claude-3",)),
    no_prefill_for=("openai/",),
    samplers=_OPEN_SAMPLERS,
    constraints=RESPONSE_FORMAT,
    top_logprobs=20,
    thinking=(
        Thinking(
            off={"reasoning": {"effort": "none"}},
            on={"reasoning": {"enabled": True}},
            effort="reasoning.effort",
        ),
    ),
    asks_for_usage=False,
    preferred_models=(
        r"^deepseek/deepseek-v[0-9.]+-flash$",
        r"^deepseek/deepseek-v[0-9.]+$",
        r"^z-ai/glm-[0-9.]+$",
    ),
    by_status={403: Cause.FORBIDDEN},
    session_field="session_id",
    price_table="openrouter",
)
HOSTS = (
    Profile(
        "nvidia",
        "NVIDIA NIM",
        None,
        bias="always",
        prefill=replace(CONTINUE_FINAL, known_for=()),
        thinking=(
            NEW_GLM,
            *ALWAYS_THINK,
            Thinking("deepseek-v4", NO_EFFORT, effort=EFFORT),
            replace(BY_TEMPLATE, is_certain=False),
        ),
        preferred_models=(
            "deepseek.*flash",
            "glm.*flash",
            "minimax.*flash",
            "kimi",
            "deepseek",
            "glm",
            "qwen",
            "llama.*instruct",
        ),
        lists_unserved=True,
        samplers=sampler_names(*PENALTIES),
        constraints=RESPONSE_FORMAT,
        top_logprobs=20,
    ),
    Profile(
        "groq",
        "Groq",
        "openai/gpt-oss-120b",
        bias="never",
        key_check="/models",
        prefill=Prefill(),
        samplers=sampler_names(max_tokens="max_completion_tokens"),
        constraints=RESPONSE_FORMAT,
        thinking=(*ALWAYS_THINK, Thinking("llama|gemma|allam", off={}), Thinking(off=NO_EFFORT)),
        asks_for_usage=False,
        preferred_models=("^qwen/", "gpt-oss-120b", "llama"),
        by_status={403: Cause.FORBIDDEN},
        default_max_tokens=None,  # It would count in full against the tokens of a minute.
        price_table="groq",
    ),
    Profile(
        "nanogpt",
        "NanoGPT",
        None,
        bias="always",
        doubts_bias=True,
        whole_bias_for=("openai/", "gpt-", "chatgpt-"),
        prefill=Prefill(known_for=()),
        samplers=sampler_names(*OPEN_MODEL, "repetition_penalty", "min_tokens", "ignore_eos"),
        constraints=RESPONSE_FORMAT,
        thinking=(
            Thinking(":thinking", effort=EFFORT),
            *ALWAYS_THINK,
            replace(BY_EFFORT, on={EFFORT: "medium"}),
        ),
        preferred_models=tuple(f"{name}(?!.*thinking)" for name in _OPEN_MODELS),
        by_status={403: Cause.FORBIDDEN},
    ),
    Profile(
        "chutes",
        "Chutes",
        None,
        bias="always",
        prefill=replace(CONTINUE_FINAL, known_for=()),
        samplers=_OPEN_SAMPLERS,
        constraints=RESPONSE_FORMAT,
        top_logprobs=20,
        thinking=(NEW_GLM, *ALWAYS_THINK, replace(BY_TEMPLATE, is_certain=False)),
        preferred_models=("^deepseek-ai/.*Flash", "^(deepseek-ai|zai-org|Qwen)/"),
    ),
    Profile(
        "featherless",
        "Featherless",
        None,
        bias="always",
        doubts_bias=True,
        prefill=Prefill(known_for=()),
        samplers=sampler_names(*OPEN_MODEL, "repetition_penalty", "min_tokens"),
        thinking=(*ALWAYS_THINK, BY_TEMPLATE),
        preferred_models=(
            "^mistralai/Mistral-Nemo-Instruct",
            r"^Qwen/Qwen[0-9.]+-(8|9|14)B$",
        ),  # On every plan.
        by_status={403: Cause.FORBIDDEN},
        one_at_a_time=True,
    ),
    Profile(
        "together",
        "Together",
        None,
        bias="always",
        key_check="/models",
        prefill=Prefill(known_for=()),
        samplers=_OPEN_SAMPLERS,
        constraints=RESPONSE_FORMAT,
        thinking=(
            *ALWAYS_THINK,
            Thinking(off={"reasoning": {"enabled": False}}, on={"reasoning": {"enabled": True}}),
        ),
        asks_for_usage=False,
        preferred_models=_OPEN_MODELS,
        lists_unserved=True,
        by_status={403: Cause.FORBIDDEN},
        price_table="together",
    ),
)
