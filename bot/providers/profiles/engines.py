"""The `custom` endpoint, and the engines that people run themselves."""

from dataclasses import replace

from bot.providers.profile import PhraseBans, Prefill, Profile, sampler_names
from bot.providers.profiles.common import (
    ALWAYS_THINK,
    BY_EFFORT,
    BY_TEMPLATE,
    CONTINUE_FINAL,
    OPEN_MODEL,
    PENALTIES,
    RESPONSE_FORMAT,
)

_DRY_AND_XTC = ("dry_multiplier", "xtc_probability")
_DRY_WINDOW = {"dry_penalty_last_n": 4096}  # Tokens. Not -1, which newer builds of llama.cpp refuse.

CUSTOM = Profile(
    "custom",
    "Custom endpoint",
    None,
    bias="probed",
    key_check="/models",
    needs_key=False,
    keeps_connections=False,  # llama.cpp offers to, and then closes one after each stream.
    samplers=sampler_names(*PENALTIES),
    constraints=RESPONSE_FORMAT,
    top_logprobs=20,
    context=4096,
    prefill=Prefill(known_for=()),
    thinking=(*ALWAYS_THINK, BY_EFFORT),
    default_max_tokens=None,
    context_from=("/api/ps", "models.context_length"),  # Ollama's.
)

_ENGINE = replace(
    CUSTOM,
    caches_prompt=True,
    echoes_prefill=True,
    thinking=(*ALWAYS_THINK, BY_TEMPLATE),
    context_from=None,
)
_LLAMA_CPP = replace(
    _ENGINE,
    label="llama.cpp",
    bias_cap=None,
    prefill=Prefill(),
    samplers=sampler_names(*OPEN_MODEL, *_DRY_AND_XTC, "ignore_eos", repetition_penalty="repeat_penalty"),
    sent_with={"dry_multiplier": _DRY_WINDOW},
    stop_cap=16,
    constraints={**RESPONSE_FORMAT, "grammar": "grammar"},
    context_from=("/props?model={model}", "default_generation_settings.n_ctx"),
)
# Self-hosted servers, by the `owned_by` of their model list.
ENGINES = {
    "llamacpp": _LLAMA_CPP,
    "ik_llamacpp": replace(
        _LLAMA_CPP,
        label="ik_llama.cpp",
        phrase_bans=PhraseBans("banned_strings"),
        sent_with={"xtc_probability": {"xtc_threshold": 0.1}},
    ),
    "vllm": replace(
        _ENGINE,
        label="vLLM",
        # It takes 128 sequences and 1,024 tokens, and adds to each phrase its form with a leading space.
        phrase_bans=PhraseBans("bad_words", cap=64, byte_cap=1024, ignores_case=False),
        prefill=CONTINUE_FINAL,
        samplers=sampler_names(*OPEN_MODEL, "repetition_penalty", "min_tokens", "ignore_eos"),
        constraints={
            **RESPONSE_FORMAT,
            "regex": "structured_outputs.regex",
            "choice": "structured_outputs.choice",
            "grammar": "structured_outputs.grammar",
        },
    ),
    "koboldcpp": replace(
        _ENGINE,
        label="KoboldCpp",
        phrase_bans=PhraseBans("banned_tokens", alias="banned_strings"),
        bias_cap=512,
        prefill=Prefill(body={"continue_assistant_turn": True}, known_for=()),  # 1.102 does not read it.
        samplers=sampler_names(
            "top_k", "min_p", "presence_penalty", "repetition_penalty", *_DRY_AND_XTC, ignore_eos="bypass_eos"
        ),
        sent_with={"dry_multiplier": _DRY_WINDOW | {"dry_sequence_breakers": ["\n", ":", '"', "*"]}},
        stop_cap=16,
        constraints={"grammar": "grammar"},
        top_logprobs=10,
        default_max_tokens=1024,  # Its own default cuts a reply short.
        context_from=("/api/extra/true_max_context_length", "value"),
    ),
    "tabbyapi": replace(
        _ENGINE,
        label="TabbyAPI",
        context_from=("/v1/model", "parameters.max_seq_len"),
        lists_unloaded=True,
        phrase_bans=PhraseBans("banned_strings"),
        bias_cap=None,
        prefill=CONTINUE_FINAL,
        samplers=sampler_names(
            *OPEN_MODEL, "repetition_penalty", "min_tokens", *_DRY_AND_XTC, ignore_eos="ban_eos_token"
        ),
        sent_with={"dry_multiplier": {"dry_base": 1.75, "dry_allowed_length": 2}},
        stop_cap=16,
        constraints={"json-schema": "json_schema", "regex": "regex_pattern", "grammar": "grammar_string"},
    ),
}
