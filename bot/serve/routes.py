"""Lists the routes that clients may call. No other is passed on, so that no text goes unchecked."""

from bot.providers.profile import ProtocolName

# People leave `/v1` out of the address, and Anthropic's clients add it to the one that is printed.
REPLIES: dict[ProtocolName, tuple[str, ...]] = {
    "openai_chat": ("/v1/chat/completions", "/chat/completions"),
    "anthropic_messages": ("/v1/messages", "/messages", "/v1/v1/messages"),
    "openai_text": ("/v1/completions", "/completions"),
    "llama_text": ("/completion",),
}
_READING = ("/v1/models", "/v1/model", "/v1/model/list", "/v1/internal/model/info", "/props")
_POSTING = (
    *("/tokenize", "/v1/tokenize", "/v1/token/encode", "/v1/internal/encode", "/api/extra/tokencount"),
    *("/v1/messages/count_tokens", "/api/extra/abort"),
)
# By method and path: the provider's path. They tell a status or count tokens, or stop KoboldCpp.
RELAYED = {
    **{("GET", path): path for path in _READING},
    **{("POST", path): path for path in _POSTING},
    ("GET", "/models"): "/v1/models",
    ("GET", "/v1/v1/models"): "/v1/models",
    ("POST", "/v1/v1/messages/count_tokens"): "/v1/messages/count_tokens",
}
ADVICE = (
    "In SillyTavern, the Chat Completion source Custom (OpenAI-compatible) works with every provider. "
    "Claude needs `--provider anthropic`, and Text Completion needs your engine's API type, or Generic."
)
