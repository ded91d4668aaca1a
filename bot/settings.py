"""Reads the operator's settings from the environment or `.env`."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from bot.errors import UserError


def _url(value: str) -> str:
    if not value.startswith(("http://", "https://")):
        raise ValueError("it must begin with http:// or https://")
    return value.rstrip("/")


def _commas(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _origin(value: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9+.-]*://[^/*?#]+", origin := value.lower().rstrip("/")):
        raise ValueError("each must be one exact origin with no path, such as https://janitorai.com")
    return origin


def _host(value: str) -> str:
    if not re.fullmatch(r"[\w.-]+", value):
        raise ValueError("each must be one name with no port, such as host.docker.internal")
    return value.lower()


Url = Annotated[str, AfterValidator(_url)]
Folder = Annotated[Path, AfterValidator(Path.expanduser)]
Secret = SecretStr | None


def _about(description: str, default: Any = None, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_file=".env", env_file_encoding="utf-8-sig", env_ignore_empty=True, extra="ignore"
    )

    discord_token: Secret = _about("The bot's token. The only setting that `hushword run` requires.")
    message_content_intent: bool = _about(
        "Ask Discord for the message content intent. Turn it on in the developer portal first.", False
    )
    database_url: Secret = _about("An outside PostgreSQL. Unset: an embedded one in `DATA_DIR`.")
    data_dir: Folder = Field(
        default_factory=lambda: platformdirs.user_data_path("hushword"),
        description="The embedded database, the generated secret key and OpenRouter's catalogue. "
        "Unset: `hushword` in the user's data folder.",
    )
    secret_key: Secret = _about(
        "Encrypts the keys that admins enter. Unset: one is made on first run and kept in `DATA_DIR`."
    )
    old_secret_key: Secret = _about("The previous `SECRET_KEY`, until `hushword rotate-key` has run.")
    trusted_guild_ids: Annotated[list[int | Literal["*"]], NoDecode, BeforeValidator(_commas)] = _about(
        "Servers that may use the operator's keys and `custom` endpoint: ids with commas between, or `*`. "
        "A server may also use a provider that the bot's owner switched it to.",
        [],
    )
    operator_daily_tokens: int | None = _about(
        "How many tokens a day each server may spend on the operator's keys. Unset: no cap.", ge=1
    )
    default_match: Literal["word", "tokens"] = _about("`word`, or `tokens` for the classic rule.", "word")
    retry_budget: int = _about(
        "How many tries that cost a request one sentence gets. A reply makes up to 8 times as many. "
        "With 0, a ban is cut out unless it has a replacement or is a name.",
        3,
        ge=0,
        le=10,
    )
    provider_timeout: float = _about("Seconds that a provider may stay silent.", 90, gt=0)
    reply_timeout: float = _about("Seconds that one request to a provider may take in all.", 300, gt=0)

    tokenizer_asset_dir: Folder = _about("Where vocabularies are kept.", Path("tokenizers"))
    custom_tokenizer: str | None = _about(
        "The vocabulary of the `custom` endpoint's model: a family, a hub repository, "
        "or the path of a `tokenizer.json`."
    )
    custom_caches_prompt: bool = _about(
        "Whether the `custom` endpoint's engine keeps prompts cached, which makes a rewind nearly free. "
        "Turn it off for one that many share or that has no cache, so that hits are mended instead.",
        True,
    )
    hf_token: Secret = _about("A Hugging Face token, for gated files such as Gemma's.")
    hf_endpoint: Url = _about("The model hub, or a mirror of it.", "https://huggingface.co")
    tiktoken_endpoint: Url = _about(
        "Where OpenAI's vocabularies are downloaded from.",
        "https://openaipublic.blob.core.windows.net/encodings",
    )

    shard_count: int = _about("The number of shards, over all processes.", 1, ge=1)
    shard_ids: Annotated[list[int] | None, NoDecode, BeforeValidator(_commas)] = _about(
        "The shards that this process runs, with commas between. Unset: all."
    )
    health_port: int | None = _about("Serve `/health` and `/metrics` here. Unset: off.", ge=1, le=65535)
    health_host: str = _about("The address that the health endpoint listens on.", "127.0.0.1")

    serve_token: Secret = _about(
        "A client of `hushword serve` that gives this as its API key spends the operator's key. "
        "At least 16 characters. Unset: the operator's key is never spent."
    )
    serve_origins: Annotated[
        list[Annotated[str, AfterValidator(_origin)]], NoDecode, BeforeValidator(_commas)
    ] = _about(
        "The web pages that may use `hushword serve`: exact origins, with commas between. Unset: none.", []
    )
    serve_hosts: Annotated[
        list[Annotated[str, AfterValidator(_host)]], NoDecode, BeforeValidator(_commas)
    ] = _about(
        "Names besides loopback that `hushword serve` answers to, such as `host.docker.internal` or a "
        "tunnel's, with commas between. Every client must then give `SERVE_TOKEN`.",
        [],
    )
    serve_max_megabytes: int = _about("The largest request that `hushword serve` takes, in MiB.", 32, ge=1)

    openrouter_api_key: Secret = None
    openrouter_base_url: Url = "https://openrouter.ai/api/v1"
    deepseek_api_key: Secret = None
    deepseek_base_url: Url = "https://api.deepseek.com"
    zai_api_key: Secret = None
    zai_base_url: Url = "https://api.z.ai/api/paas/v4"
    zai_coding_api_key: Secret = None
    zai_coding_base_url: Url = "https://api.z.ai/api/coding/paas/v4"
    nvidia_api_key: Secret = None
    nvidia_base_url: Url = "https://integrate.api.nvidia.com/v1"
    google_api_key: Secret = None
    google_base_url: Url = "https://generativelanguage.googleapis.com/v1beta/openai"
    novelai_api_key: Secret = None
    novelai_base_url: Url = "https://text.novelai.net/oa/v1"
    openai_api_key: Secret = None
    openai_base_url: Url = "https://api.openai.com/v1"
    anthropic_api_key: Secret = None
    anthropic_base_url: Url = "https://api.anthropic.com/v1"
    mistral_api_key: Secret = None
    mistral_base_url: Url = "https://api.mistral.ai/v1"
    xai_api_key: Secret = None
    xai_base_url: Url = "https://api.x.ai/v1"
    moonshot_api_key: Secret = None
    moonshot_base_url: Url = "https://api.moonshot.ai/v1"
    groq_api_key: Secret = None
    groq_base_url: Url = "https://api.groq.com/openai/v1"
    nanogpt_api_key: Secret = None
    nanogpt_base_url: Url = "https://nano-gpt.com/api/v1"
    chutes_api_key: Secret = None
    chutes_base_url: Url = "https://llm.chutes.ai/v1"
    featherless_api_key: Secret = None
    featherless_base_url: Url = "https://api.featherless.ai/v1"
    together_api_key: Secret = None
    together_base_url: Url = "https://api.together.ai/v1"
    custom_api_key: Secret = None
    custom_base_url: Url | None = None

    @model_validator(mode="after")
    def _check_shards(self) -> Self:
        if any(not 0 <= shard < self.shard_count for shard in self.shard_ids or ()):
            raise ValueError("each of SHARD_IDS must be from 0 to SHARD_COUNT minus 1")
        return self

    def api_key(self, provider: str) -> str | None:
        secret: Secret = getattr(self, f"{provider.replace('-', '_')}_api_key")
        return secret.get_secret_value().strip() if secret else None

    def base_url(self, provider: str) -> str | None:
        url: str | None = getattr(self, f"{provider.replace('-', '_')}_base_url")
        return url

    def trusts(self, guild_id: int) -> bool:
        return "*" in self.trusted_guild_ids or guild_id in self.trusted_guild_ids


def load_settings(**overrides: Any) -> Settings:
    try:
        return Settings(**overrides)
    except ValidationError as error:
        problem = error.errors()[0]  # Not the error's own text, which quotes the value.
        name = str(problem["loc"][0]).upper() if problem["loc"] else "A setting"
        reason = problem["msg"].removeprefix("Value error, ")
        raise UserError(f"{name} is not valid: {reason}. Mend it in .env or the environment.") from None
