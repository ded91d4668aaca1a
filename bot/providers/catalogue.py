"""Each provider's live list of models. The last good copy is kept, and a public one also on disk."""

import asyncio
import logging
import re
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bot.model_card import ModelCard
from bot.providers.client import Client, Endpoint
from bot.providers.failures import Cause, ProviderError
from bot.providers.profiles import PROFILES, Profile

FRESH_SECONDS = 600
# Most lists do not say which models see images.
_SEES_IMAGES = re.compile(r"vision|llava|pixtral|[-_]vl\b|glm-[0-9.]+v\b|gemma-(3-(4|12|27)b|4)|llama-4")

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


class _Row(Struct):
    id: str
    hugging_face_id: str | None = None
    root: str | None = None
    owned_by: str | None = None
    supported_parameters: frozenset[str] | None = None
    context_length: int | None = None
    max_model_len: int | None = None
    architecture: _Architecture | None = None
    meta: _Meta | None = None
    reasoning: _Reasoning | None = None


class _Listing(Struct):
    data: list[_Row]


def parse(listing: bytes) -> Models:
    cards = map(_card, msgspec.json.decode(listing, type=_Listing).data)
    return {card.id: card for card in cards}


def _card(row: _Row) -> ModelCard:
    architecture, meta = row.architecture or _Architecture(), row.meta or _Meta()
    inputs = architecture.input_modalities
    return ModelCard(
        id=row.id.removeprefix("models/"),
        hub_id=row.hugging_face_id or row.root or None,
        tokenizer_label=architecture.tokenizer,
        parameters=row.supported_parameters,
        context=row.context_length or row.max_model_len or meta.n_ctx,
        takes_images="image" in inputs if inputs else bool(_SEES_IMAGES.search(row.id.lower())),
        must_think=bool(row.reasoning and row.reasoning.mandatory),
        # ik_llama.cpp calls itself llama.cpp, and differs only by this field.
        owner="ik_llamacpp" if row.owned_by == "llamacpp" and row.max_model_len else row.owned_by,
        vocabulary_size=meta.n_vocab,
    )


def find(models: Models, profile: Profile, model: str) -> ModelCard | None:
    if model in models:
        return models[model]
    base, _, suffix = model.rpartition(":")
    return replace(models[base], id=model) if suffix in profile.routing_suffixes and base in models else None


class Catalogue:
    def __init__(self, client: Client, folder: Path) -> None:
        self._client = client
        self._folder = folder
        self._models: dict[str, Models] = {}
        self._read_at: dict[str, float] = {}

    def known(self, provider: str) -> Models:
        return self._models.get(provider, {})

    async def models(self, endpoint: Endpoint, max_age: float = FRESH_SECONDS) -> Models:
        """Raises only when there is no copy at all."""
        provider = endpoint.profile.key
        if provider not in self._read_at or time.monotonic() - self._read_at[provider] >= max_age:
            try:
                await self._refresh(endpoint)
            except ProviderError as error:
                log.warning("The model list of %s could not be read: %s", provider, error.cause.name)
                if provider not in self._models:
                    raise
        return self._models[provider]

    async def _refresh(self, endpoint: Endpoint) -> None:
        provider = endpoint.profile.key
        listing = await self._client.get(endpoint, "/models")
        try:
            models = parse(listing)
        except (msgspec.DecodeError, UnicodeError):
            raise endpoint.failure(Cause.GARBLED) from None
        if not models:
            raise endpoint.failure(Cause.MODEL)
        self._models[provider], self._read_at[provider] = models, time.monotonic()
        if endpoint.profile.public_catalogue:
            await asyncio.to_thread(self._save, provider, listing)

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
