"""Reads the manifest of tokenizer families, and finds the one that a model uses."""

import hashlib
import re
from functools import cache
from typing import Literal

import msgspec

from bot.errors import UserError
from bot.model_card import ModelCard
from bot.resources import resource

Format = Literal["tiktoken", "tokenizer.json", "tekken.json", "tiktoken.model", "local", "engine"]

_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class Family(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A tokenizer that several models share. The fields are described in `tokenizers/manifest.toml`."""

    format: Format
    source: str
    key: str = ""
    sha256: str | None = None
    names: tuple[str, ...] = ()
    unless: str | None = None
    label: str | None = None
    pattern: str = ""
    reserved: int = 0
    special_tokens: tuple[str, ...] = ()
    end_tokens: tuple[str, ...] = ()
    size: int | None = None  # The size of an engine's vocabulary, if the engine says.
    model: str = ""  # The model to ask an engine about, since it may serve several.

    @property
    def can_change(self) -> bool:
        """Tells whether other ids may come under the same key, when the host changes the model."""
        return self.format in ("local", "engine")

    def names_model(self, name: str) -> bool:
        ruled_out = self.unless and re.search(self.unless, name)
        return not ruled_out and any(re.search(rule, name) for rule in self.names)


class TokenizerApi(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How to ask a local engine to encode and decode. `tokenizers/manifest.toml` describes the fields."""

    encode: str
    decode: str
    text: str
    ids: str
    ids_out: str
    text_out: str
    plainly: dict[str, bool]


class _Manifest(msgspec.Struct):
    end_tokens: tuple[str, ...]
    families: dict[str, Family]
    own_repositories: tuple[str, ...]
    engines: dict[str, TokenizerApi]


@cache
def _manifest() -> _Manifest:
    return msgspec.toml.decode(resource("tokenizers/manifest.toml").read_bytes(), type=_Manifest)


class Families:
    """Holds the manifest's families and the operator's own: the only ones that are ever downloaded."""

    def __init__(self, custom: str | None = None) -> None:
        manifest = _manifest()
        self.all = {key: msgspec.structs.replace(item, key=key) for key, item in manifest.families.items()}
        for repository in manifest.own_repositories:
            key = repository.partition("/")[2].lower()
            names = (rf"(^|/){re.escape(key)}(:|$)",)
            self.all[key] = Family(
                "tokenizer.json", repository, key, names=names, end_tokens=manifest.end_tokens
            )
        self.engines, self._end_tokens = manifest.engines, manifest.end_tokens
        self.custom = custom
        if custom and custom not in self.all:
            is_file = custom.endswith(".json")
            if not (is_file or _REPOSITORY.fullmatch(custom)):
                raise UserError(
                    f"CUSTOM_TOKENIZER={custom} is not a family (see `hushword tokenizers list`), "
                    "a hub repository such as owner/name, or the path of a tokenizer.json."
                )
            self.custom = "custom" if is_file else custom
            self.all[self.custom] = Family(
                "local" if is_file else "tokenizer.json", custom, self.custom, end_tokens=manifest.end_tokens
            )

    def named(self, key: str) -> Family:
        if key not in self.all:
            raise UserError(f"There is no such tokenizer family. Choose one of: {', '.join(self.all)}.")
        return self.all[key]

    def for_model(self, listing: ModelCard, *, is_custom: bool = False) -> Family | None:
        if is_custom and self.custom:
            return self.all[self.custom]
        label = listing.tokenizer_label
        for name in filter(None, (listing.hub_id, listing.id)):
            for family in self.all.values():
                if family.names_model(name.lower()):
                    return family
        if is_custom and (engine := (listing.owner or "").lower()) in self.engines:
            key = f"{engine}-{hashlib.sha256(listing.id.encode()).hexdigest()[:8]}"
            size = listing.vocabulary_size
            return Family("engine", engine, key, end_tokens=self._end_tokens, size=size, model=listing.id)
        return next((family for family in self.all.values() if label and family.label == label), None)
