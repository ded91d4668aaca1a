"""Keeps vocabulary files on disk, and a few of them loaded."""

import hashlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cachetools import LRUCache

from bot.bias.bias_map import VocabularyInfo
from bot.bias.lexicon import Lexicon
from bot.bias.token_use import TokenUse
from bot.vocab import english, names, use_tables
from bot.vocab.families import Family
from bot.vocab.loaders import LOADERS

OPENAI_FILES = "https://openaipublic.blob.core.windows.net/encodings"
KEPT_LOADED = 3  # This many stay loaded, however long they are idle.
MOST_LOADED = 8
IDLE_SECONDS = 600


class DamagedFileError(Exception):
    pass


@dataclass(frozen=True)
class LoadedVocabulary:
    lexicon: Lexicon
    vocab_info: VocabularyInfo


class VocabularyCache:
    def __init__(self, folder: Path, kept: int = MOST_LOADED) -> None:
        self.folder = folder
        self._loaded: LRUCache[str, LoadedVocabulary] = LRUCache(kept)
        self._files: dict[
            str, tuple[int, int]
        ] = {}  # The state of each file that can change, when it was read.
        self._used_at: dict[str, float] = {}
        self._cache_lock = threading.Lock()
        self._load_lock = threading.Lock()

    def path(self, family: Family) -> Path:
        if family.format == "local":
            return Path(family.source)
        if family.format == "tiktoken":  # tiktoken's cache names a file by the hash of its address.
            address = f"{OPENAI_FILES}/{family.source}.tiktoken"
            return self.folder / "tiktoken" / hashlib.sha1(address.encode()).hexdigest()
        return self.folder / family.key.replace("/", "--") / family.format

    def loaded(self, family: Family) -> LoadedVocabulary | None:
        with self._cache_lock:
            if family.can_change and self._files.get(family.key) != (
                self._state(family) or self._files.get(family.key)
            ):
                self._loaded.pop(family.key, None)
            self._used_at[family.key] = time.monotonic()
            return self._loaded.get(family.key)

    @property
    def has_room(self) -> bool:
        return len(self._loaded) < self._loaded.maxsize

    def unload_idle(self, seconds: float = IDLE_SECONDS) -> None:
        with self._cache_lock:
            for key in sorted(self._loaded, key=self._used_at.__getitem__)[:-KEPT_LOADED]:
                if time.monotonic() - self._used_at[key] >= seconds:
                    del self._loaded[key]

    def _state(self, family: Family) -> tuple[int, int] | None:
        try:
            stat = self.path(family).stat()
        except OSError:
            return None
        return stat.st_mtime_ns, stat.st_size

    def load(self, family: Family, on_count: Callable[[], object] = lambda: None) -> LoadedVocabulary:
        """Loads a vocabulary in a second or two, blocking. A first load calls `on_count`, and is slow."""
        if loaded := self.loaded(family):
            return loaded
        path = self.path(family)
        if family.can_change and (state := self._state(family)):
            self._files[family.key] = state
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        if family.sha256 not in (None, digest):
            raise DamagedFileError
        use = use_tables.load(family, path, digest, self.folder, on_count)
        with self._load_lock:  # One at a time, which bounds the memory.
            loaded = self.loaded(family) or self._read(family, digest, use)
            with self._cache_lock:
                self._loaded[family.key] = loaded
            return loaded

    def _read(self, family: Family, digest: str, use: TokenUse | None) -> LoadedVocabulary:
        try:
            vocabulary = LOADERS[family.format](family, self.path(family))
        except Exception as error:  # Each library has errors of its own, some of them bare.
            raise DamagedFileError from error
        version = digest[:8] if use else f"{digest[:8]}-english"
        lexicon = Lexicon(family.key, version, vocabulary, list(english.ranks()), names.ordinary_shares, use)
        end_ids = tuple(vocabulary.named[name] for name in family.end_tokens if name in vocabulary.named)
        return LoadedVocabulary(
            lexicon, VocabularyInfo(family.key, lexicon.version, vocabulary.size, end_ids)
        )
