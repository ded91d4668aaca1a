"""Reads each provider's live list of models. The last good copy is kept, and a public one also on disk."""

import asyncio
import logging
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bot.errors import Cause
from bot.model_card import ModelCard
from bot.providers import checks
from bot.providers.choosing import preferred
from bot.providers.client import Client, Endpoint, HttpRequest
from bot.providers.failures import ProviderError
from bot.providers.profile import Profile
from bot.providers.profiles import PROFILES, profile_for

FRESH_SECONDS = 600
_TRIED_MODELS = 6
# Most lists do not say which models see images.
_SEES_IMAGES = re.compile(
    r"vision|llava|pixtral|[-_]vl\b|glm-[0-9.]+v\b|gemma-(3-(4|12|27)b|4)|llama-4|^claude|^gpt-(4o|4\.1|[5-9])"
)
_OTHER_TYPES = (
    "language",
    "code",
    "image",
    "video",
    "audio",
    "embedding",
    "moderation",
    "rerank",
)  # Together's.
_ACCOUNTS_OWN = "ft:"  # A fine-tune. One copy of a list serves every account, so it must not hold these.

Models = dict[str, ModelCard]
log = logging.getLogger(__name__)


class _Architecture(Struct):
    tokenizer: str | None = None
    input_modalities: list[str] | None = None


class _Meta(Struct):
    n_vocab: int | None = None
    n_ctx: int | None = None


class _Reasoning(Struct):
    mandatory: bool | None = None
    supported_efforts: tuple[str | None, ...] | None = None


class _TopProvider(Struct):
    max_completion_tokens: int | None = None


class _Row(Struct):
    id: str
    hugging_face_id: str | None = None
    root: str | None = None
    owned_by: str | None = None
    supported_parameters: frozenset[str] | None = None
    context_length: int | None = None
    max_model_len: int | None = None
    context_window: int | None = None  # Groq's name.
    max_context_length: int | None = None  # Mistral's.
    max_input_tokens: int | None = None  # Anthropic's.
    max_completion_tokens: int | None = None
    max_tokens: int | None = None
    type: Any = None
    architecture: _Architecture | None = None
    meta: _Meta | None = None
    reasoning: _Reasoning | None = None
    top_provider: _TopProvider | None = None
    expiration_date: str | None = None


class _Listing(Struct):
    data: list[_Row]


def parse(listing: bytes) -> Models:
    """Reads a list of models, which Together sends as a bare array."""
    found = msgspec.json.decode(listing, type=_Listing | list[_Row])
    rows = found if isinstance(found, list) else found.data
    usable = (row for row in rows if row.type not in _OTHER_TYPES and not row.id.startswith(_ACCOUNTS_OWN))
    return {info.id: info for info in map(_listed_model, usable)}


def _listed_model(row: _Row) -> ModelCard:
    architecture, meta = row.architecture or _Architecture(), row.meta or _Meta()
    inputs = architecture.input_modalities
    return ModelCard(
        id=row.id.removeprefix("models/"),
        hub_id=row.hugging_face_id or row.root or None,
        tokenizer_label=architecture.tokenizer,
        parameters=row.supported_parameters,
        context=row.context_length
        or row.max_model_len
        or row.context_window
        or row.max_context_length
        or row.max_input_tokens
        or meta.n_ctx,
        takes_images="image" in inputs if inputs else bool(_SEES_IMAGES.search(row.id.lower())),
        must_think=bool(row.reasoning and row.reasoning.mandatory),
        # ik_llama.cpp calls itself llama.cpp, and differs only by this field.
        owner="ik_llamacpp" if row.owned_by == "llamacpp" and row.max_model_len else row.owned_by,
        vocabulary_size=meta.n_vocab,
        efforts=tuple(filter(None, (row.reasoning or _Reasoning()).supported_efforts or ())),
        longest_reply=(row.top_provider or _TopProvider()).max_completion_tokens
        or row.max_completion_tokens
        or (row.max_input_tokens and row.max_tokens),
        expires=row.expiration_date,
    )


def find(models: Models, profile: Profile, model: str) -> ModelCard | None:
    if model in models:
        return models[model]
    base, _, suffix = model.rpartition(":")
    return replace(models[base], id=model) if suffix in profile.routing_suffixes and base in models else None


def _number(answer: Any, path: str, model: str) -> int | None:
    """Returns the positive number at a dotted `path`. Of a list, the item with the model's name is taken."""
    for key in path.split("."):
        if isinstance(answer, list):
            answer = next(
                (item for item in answer if isinstance(item, dict) and item.get("name") == model), None
            )
        answer = answer.get(key) if isinstance(answer, dict) else None
    return answer if isinstance(answer, int) and answer > 0 else None


class Catalogue:
    def __init__(self, client: Client, folder: Path) -> None:
        self._client = client
        self._folder = folder
        self._models: dict[str, Models] = {}
        self._read_at: dict[str, float] = {}

    def known(self, provider: str) -> Models:
        return self._models.get(provider, {})

    async def models(self, endpoint: Endpoint, max_age: float = FRESH_SECONDS) -> Models:
        """Returns the provider's models, read again after `max_age`. Raises only if there is no copy."""
        provider = endpoint.profile.key
        if provider not in self._read_at or time.monotonic() - self._read_at[provider] >= max_age:
            try:
                await self._refresh(endpoint)
            except ProviderError as error:
                log.warning("The model list of %s could not be read: %s", provider, error.cause.name)
                if provider not in self._models:
                    raise
        return self._models[provider]

    async def default_model(
        self, endpoint: Endpoint, client: Client, max_age: float = FRESH_SECONDS
    ) -> ModelCard:
        """Returns the most preferred model that is served today. `client` makes any trial requests."""
        profile = endpoint.profile
        try:
            infos = await asyncio.to_thread(preferred, await self.models(endpoint, max_age), profile)
        except ProviderError:
            if profile.default_model is None:
                raise
            return ModelCard(profile.default_model)
        for info in infos[:_TRIED_MODELS] if profile.lists_unserved else ():
            try:
                await checks.check_model(client, endpoint, info.id)
            except ProviderError as error:
                if error.cause in (Cause.MODEL, Cause.RETIRED, Cause.TIMEOUT, Cause.DOWN):
                    continue
            return info
        return infos[0]

    async def _refresh(self, endpoint: Endpoint) -> None:
        provider = endpoint.profile.key
        listing = await self._client.get(endpoint, endpoint.profile.models_path)
        try:
            models = await asyncio.to_thread(parse, listing)
        except (msgspec.DecodeError, UnicodeError):
            raise endpoint.failure(Cause.GARBLED) from None
        if not models:
            raise endpoint.failure(Cause.MODEL)
        models = await self._as_loaded(endpoint, models)
        self._models[provider], self._read_at[provider] = models, time.monotonic()
        if endpoint.profile.public_catalogue:
            await asyncio.to_thread(self._save, provider, listing)

    async def _as_loaded(self, endpoint: Endpoint, models: Models) -> Models:
        """Asks a local engine for what its list does not tell: the loaded model, and the context size."""
        profile = profile_for(endpoint.profile.key, next(iter(models.values())).owner)
        is_complete = all(info.context for info in models.values()) and not profile.lists_unloaded
        if profile.context_from is None or is_complete:
            return models
        path, field = profile.context_from
        answer = await self._ask_engine(endpoint, path.format(model=""))
        if profile.lists_unloaded and (loaded := str(answer.get("id"))) in models:
            models = {loaded: models[loaded]}
        return {
            name: replace(info, context=info.context or _number(answer, field, name))
            for name, info in models.items()
        }

    async def with_context(self, endpoint: Endpoint, info: ModelCard) -> ModelCard:
        """Asks an engine that serves several models for a chosen one's context size, which may load it."""
        path, field = profile_for(endpoint.profile.key, info.owner).context_from or ("", "")
        if info.context or "{model}" not in path:
            return info
        answer = await self._ask_engine(endpoint, path.format(model=quote(info.id, safe="")))
        return replace(info, context=_number(answer, field, info.id))

    async def _ask_engine(self, endpoint: Endpoint, path: str) -> dict[str, Any]:
        try:
            return msgspec.json.decode(
                await self._client.fetch(endpoint, HttpRequest(endpoint.root + path)), type=dict[str, Any]
            )
        except (ProviderError, msgspec.DecodeError):
            return {}

    def _save(self, provider: str, listing: bytes) -> None:
        part = self._path(provider).with_suffix(".part")
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            part.write_bytes(listing)
            part.replace(self._path(provider))
        except OSError as error:
            log.warning("The model list of %s could not be saved: %s", provider, error.strerror)

    def read_saved(self) -> None:
        for provider in PROFILES:
            with suppress(OSError, msgspec.DecodeError):
                self._models[provider] = parse(self._path(provider).read_bytes())

    def _path(self, provider: str) -> Path:
        return self._folder / f"{provider}-models.json"
