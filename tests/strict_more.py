"""The strict modes of OpenAI, Anthropic, Mistral, xAI, Moonshot, and of five hosts of open models."""

from tests.strict_mode import LOGPROBS, PENALTIES, Mode, openai_error

_OPEN = {"top_k", "min_p", "repetition_penalty", *PENALTIES}
_EFFORT = "reasoning_effort"


def _by_effort(body):
    return body.get(_EFFORT) != "none"


def _by_template(body):
    return body.get("chat_template_kwargs", {}).get("enable_thinking") is not False


def _ignored(_name):
    return None


def _check_openai(_path, body):
    model, effort = body["model"], body.get(_EFFORT)
    if model.startswith("gpt-4"):
        refused = {_EFFORT}
    else:
        refused = {"max_tokens", "stop", "logit_bias", *PENALTIES, *LOGPROBS}
        refused |= {"temperature", "top_p"} if effort != "none" or model.startswith("gpt-6") else set()
    if name := min(refused & body.keys(), default=None):
        return 400, openai_error(f"Unsupported parameter: '{name}'", "unsupported_parameter", param=name)
    if model == "gpt-6.1-sol" and effort == "none":
        return 400, openai_error("It does not support 'none'.", "unsupported_value", param=_EFFORT)
    return None


def _anthropic(status, message, kind="invalid_request_error"):
    return status, {"type": "error", "error": {"type": kind, "message": message}}


def _check_anthropic(path, body):
    if not path.endswith("/messages"):  # Its route for OpenAI's clients passes over what it does not take.
        return None
    last, thinking = body["messages"][-1], body.get("thinking", {})
    is_old, samplers = "-4-5" in body["model"], {"temperature", "top_p", "top_k"} & body.keys()
    has_prefill, thinks = last["role"] == "assistant", thinking.get("type", "disabled") != "disabled"
    problems = {
        "max_tokens: Field required": "max_tokens" not in body,
        "stop: Extra inputs are not permitted": "stop" in body,
        'Unexpected role "system"': any(each["role"] == "system" for each in body["messages"]),
        "text content blocks must be non-empty": not all(each["content"] for each in body["messages"]),
        "This model does not support assistant message prefill.": has_prefill and (thinks or not is_old),
        "final assistant content cannot end with trailing whitespace": has_prefill
        and last["content"][-1] == " ",
        "`temperature` is deprecated for this model.": samplers and not is_old,
        "`temperature` may only be set to 1 when thinking is enabled": samplers and thinks,
        "`temperature` and `top_p` cannot both be specified": {"temperature", "top_p"} <= samplers,
        "temperature: range: 0..1": body.get("temperature", 0) > 1,
        '"thinking.type" is not supported for this model': thinking.get("type")
        == ("adaptive" if is_old else "enabled"),
        "`max_tokens` must be greater": body.get("max_tokens", 1) <= thinking.get("budget_tokens", 0),
    }
    return next((_anthropic(400, message) for message, is_so in problems.items() if is_so), None)


def _mistral(status, message, kind="invalid_request_error", code=None):
    return status, {"object": "error", "message": message, "type": kind, "param": None, "code": code}


def _mistrals_extra(name):
    detail = {"type": "extra_forbidden", "loc": ["body", name], "msg": "Extra inputs are not permitted"}
    return _mistral(422, {"detail": [detail]})


def _check_mistral(_path, body):
    last = body["messages"][-1]
    if last["role"] == "assistant" and not last.get("prefix"):
        return _mistral(400, "Expected last role User or Tool (or Assistant with prefix True)", code="3230")
    if _EFFORT in body and "large" in body["model"]:
        return _mistral(400, "reasoning_effort is not enabled for this model", code="3051")
    if body.get(_EFFORT, "none") not in ("none", "high"):
        return _mistral(400, "That reasoning_effort is not supported for this model", code="3051")
    return _mistral(422, "temperature must be at most 1.5") if body.get("temperature", 0) > 1.5 else None


def _xai(status, message):
    return status, {"code": "Client specified an invalid argument", "error": message}


def _check_xai(_path, body):
    names = {"presence_penalty": "presencePenalty", "frequency_penalty": "frequencyPenalty", "stop": "stop"}
    if body["model"].startswith("grok-4.20"):
        names[_EFFORT] = "reasoningEffort"
    name = next((names[name] for name in names if name in body), None)
    return name and _xai(400, f"Model {body['model']} does not support parameter {name}.")


def _check_moonshot(_path, body):
    name = min({"temperature", "top_p", *PENALTIES} & body.keys(), default=None)
    return name and (400, openai_error(f"invalid {name}: only 1 is allowed for this model"))


def _check_groq(_path, body):
    is_known = body.get(_EFFORT, "none") in ("none", "default")
    return None if is_known else (400, openai_error("`reasoning_effort` must be one of `none` or `default`"))


def modes():
    refused_key = (401, openai_error("Invalid API Key", "invalid_api_key")), "refused the API key"
    busy = 429, openai_error("Concurrency limit exceeded.", "concurrency_limit_exceeded")
    return {
        "openai": Mode(
            [{"id": name} for name in ("text-embedding-3-small", "gpt-5.4-pro", "gpt-5.4-mini")],
            {"max_completion_tokens", _EFFORT, "response_format", "stream_options", "logit_bias"}
            | PENALTIES
            | LOGPROBS,
            lambda body: body.get(_EFFORT, "none") != "none",
            [
                refused_key,
                ((429, openai_error("You exceeded your quota.", "insufficient_quota")), "no balance"),
                ((403, openai_error("No.", "unsupported_country_region_territory")), "region"),
                ((403, openai_error("No access.", "model_not_found")), "does not serve this model"),
            ],
            check=_check_openai,
        ),
        "anthropic": Mode(
            [{"id": "claude-sonnet-5", "max_input_tokens": 1_000_000}, {"id": "claude-haiku-4-5-20251001"}],
            {"system", "thinking", "output_config", "top_k", "stop_sequences"},
            lambda body: body.get("thinking", {"type": "disabled"}) != {"type": "disabled"},
            [
                (_anthropic(401, "invalid x-api-key", "authentication_error"), "refused the API key"),
                (_anthropic(400, "Your credit balance is too low to access the API."), "no balance"),
                (
                    _anthropic(400, "You have reached your specified API usage limits."),
                    "its own spending limit",
                ),
                (_anthropic(403, "Not allowed to use this resource.", "permission_error"), "the key is good"),
                (_anthropic(404, "model: claude-haiku-4-5", "not_found_error"), "does not serve this model"),
                (_anthropic(529, "Overloaded", "overloaded_error"), "fault on its side"),
            ],
            unknown=lambda name: _anthropic(400, f"{name}: Extra inputs are not permitted"),
            check=_check_anthropic,
            continues=lambda *_: True,
            usage="in its own events",
        ),
        "mistral": Mode(
            [{"id": "mistral-embed"}, {"id": "mistral-small-latest", "max_context_length": 262_144}],
            {_EFFORT, "response_format", *PENALTIES},
            lambda body: body.get(_EFFORT) == "high",
            [
                ((401, {"detail": "Unauthorized"}), "refused the API key"),
                (_mistral(429, "Rate limit exceeded", "rate_limited", "1300"), "rate limiting"),
                (_mistral(400, "Invalid model: x", "invalid_model", "1500"), "does not serve this model"),
                (_mistral(503, "Service unavailable.", "internal_server_error", "1000"), "fault on its side"),
            ],
            unknown=_mistrals_extra,
            check=_check_mistral,
            continues=lambda *_: True,
            echoes=True,
            usage="always",
        ),
        "xai": Mode(
            [{"id": "grok-imagine-image"}, {"id": "grok-4.3"}],
            set(),
            _by_effort,
            [
                (_xai(400, "Incorrect API key provided: xa***yz."), "refused the API key"),
                (_xai(400, "This model's maximum prompt length is 131072."), "too long"),
                (_xai(403, "Your team has no credits yet."), "the key is good"),
            ],
            unknown=_ignored,
            check=_check_xai,
        ),
        "moonshot": Mode(
            [{"id": "kimi-k3"}, {"id": "kimi-k2.6"}],
            set(),
            lambda body: body.get("thinking") != {"type": "disabled"},
            [refused_key, ((429, {"error": {"type": "exceeded_current_quota_error"}}), "no balance")],
            unknown=_ignored,
            check=_check_moonshot,
            continues=lambda _, body: body["messages"][-1].get("partial"),
            usage="always",
            usage_chunk=lambda usage: {"choices": [{"delta": {}, "usage": usage}]},
        ),
        "groq": Mode(
            [{"id": "whisper-large-v3"}, {"id": "qwen/qwen3.8-27b", "context_window": 131_072}],
            {"max_completion_tokens", _EFFORT, "response_format"},
            _by_effort,
            [
                refused_key,
                ((429, openai_error("Limit reached on tokens per day (TPD)")), "quota for this period"),
                ((413, openai_error("Request too large on tokens per minute (TPM)")), "too long"),
                ((400, openai_error("It is gone.", "model_decommissioned")), "has retired"),
            ],
            check=_check_groq,
            continues=lambda *_: True,
            usage="always",
            usage_chunk=lambda usage: {"choices": [{"delta": {}}], "x_groq": {"usage": usage}},
        ),
        "nanogpt": Mode(
            [{"id": "zai-org/glm-5:thinking"}, {"id": "zai-org/glm-5"}],
            {_EFFORT, "response_format", "stream_options", "logit_bias", "min_tokens", "ignore_eos", *_OPEN},
            _by_effort,
            [refused_key, ((402, openai_error("Insufficient balance")), "no balance")],
        ),
        "chutes": Mode(
            [
                {"id": "someone/upload", "owned_by": "vllm"},
                {"id": "zai-org/GLM-5.2-TEE", "owned_by": "sglang"},
            ],
            {"chat_template_kwargs", "response_format", "stream_options", "logit_bias", *_OPEN, *LOGPROBS},
            _by_template,
            [((401, {"detail": "Invalid token."}), "refused the API key"), ((503, {}), "fault on its side")],
        ),
        "featherless": Mode(
            [
                {"id": "meta-llama/Llama-3.3-70B-Instruct"},
                {"id": "Qwen/Qwen3.5-9B", "context_length": 32_768},
            ],
            set(),
            _by_template,
            [
                refused_key,
                (busy, "rate limiting"),
                ((403, openai_error("This model is gated.", "model_gated_needs_oauth")), "the key is good"),
            ],
            unknown=_ignored,
            when_busy=busy,
        ),
        "together": Mode(
            [
                {"id": "deepseek-ai/DeepSeek-V4-Base", "type": "language"},
                {"id": "zai-org/GLM-5", "type": "chat"},
            ],
            {"reasoning", "response_format", "logit_bias", *_OPEN},
            lambda body: body.get("reasoning") != {"enabled": False},
            [
                refused_key,
                ((400, openai_error("It is not serverless.", "model_not_available")), "does not serve"),
                ((422, openai_error("`inputs` tokens + `max_new_tokens` must be <= 8193")), "too long"),
            ],
            usage="always",
            lists_bare=True,
        ),
    }
