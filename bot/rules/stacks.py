"""Compiles a server's packs, its list and its narrower lists, and gives the rules for each place."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from cachetools import LRUCache

from bot import packs
from bot.bias.bias_map import VocabularyInfo
from bot.bias.entries import Entry
from bot.bias.lexicon import Lexicon
from bot.providers.profile import PhraseBans, Profile
from bot.rules.compiled import Rules
from bot.rules.layers import Layer, Term, compose, terms_of

_COMPILED_PACKS = 200
_SPARE_PLACES = 8


@dataclass(frozen=True)
class CompileOptions:
    """All that a list's compiled form depends on, besides its entries."""

    vocab_info: VocabularyInfo | None = None
    cap: int | None = None
    whole: bool = False
    phrase_bans: PhraseBans | None = None

    @classmethod
    def for_model(cls, profile: Profile, model_id: str, vocab_info: VocabularyInfo | None) -> Self:
        return cls(
            vocab_info, profile.bias_cap, model_id.startswith(profile.whole_bias_for), profile.phrase_bans
        )

    def rules(self, entries: Sequence[Entry]) -> Rules:
        return Rules.compile(
            entries, self.vocab_info, self.cap, whole=self.whole, phrase_bans=self.phrase_bans
        )


@dataclass(frozen=True)
class CompiledPack:
    name: str
    entries: Sequence[Entry]  # With their ids in one vocabulary.
    layer: Layer


class Packs:
    """Caches compiled packs. All servers share a pack's matcher, and those on one vocabulary its bias."""

    def __init__(self) -> None:
        self._first_compiled: dict[str, Rules] = {}
        self._compiled: LRUCache[tuple[str, CompileOptions], CompiledPack] = LRUCache(_COMPILED_PACKS)
        self._lock = threading.Lock()

    def get(self, name: str, options: CompileOptions, lexicon: Lexicon | None = None) -> CompiledPack:
        """Returns a compiled pack. Blocks. Without the lexicon, one new to this vocabulary gets no bias."""
        with self._lock:
            if (name, options) not in self._compiled and lexicon is None:
                options = replace(options, vocab_info=None)
            if (name, options) not in self._compiled:
                entries = packs.load(name).entries
                fresh = lexicon.refresh(entries) if lexicon else entries
                rules = options.rules(fresh)
                rules = replace(rules, matcher=self._first_compiled.setdefault(name, rules).matcher)
                layer = Layer.of(rules, fresh, options.vocab_info).as_pack()
                self._compiled[name, options] = CompiledPack(name, fresh, layer)
            return self._compiled[name, options]

    def has(self, names: Sequence[str], options: CompileOptions) -> bool:
        return all((name, options) in self._compiled for name in names)


class ListStack:
    def __init__(
        self,
        options: CompileOptions,
        compiled_packs: Sequence[CompiledPack],
        entries: Sequence[Entry],
        narrower: Mapping[str, Sequence[Entry]],
    ) -> None:
        """Compiles the server's list and its narrower lists. Blocks."""
        self.packs = compiled_packs
        self._options = options
        others = (*(pack.entries for pack in compiled_packs), *narrower.values())
        contested = {text for each in others for entry in each for text, _ in terms_of(entry)}
        server = Layer.of(options.rules(entries), entries, options.vocab_info, contested)
        self.base = (*(pack.layer for pack in compiled_packs), server)
        plain = replace(options, phrase_bans=None)  # Choosing an engine's own bans reads a whole dictionary.
        self.narrower = {
            scope: Layer.of(plain.rules(each), each, options.vocab_info) for scope, each in narrower.items()
        }
        self._composed: LRUCache[tuple[tuple[str, ...], frozenset[Term]], Rules] = LRUCache(
            len(narrower) + _SPARE_PLACES
        )

    @property
    def own_rules(self) -> list[Rules]:
        """The rules of the server's own lists, without the packs, which are shared."""
        return [layer.rules for layer in (self.base[-1], *self.narrower.values())]

    def rules(self, scopes: Sequence[str] = (), spared: frozenset[Term] = frozenset()) -> Rules:
        """Returns the rules that hold in these `scopes`, which go from the widest to the narrowest."""
        key = tuple(scope for scope in scopes if scope in self.narrower), spared
        if (rules := self._composed.get(key)) is None:
            layers = (*self.base, *(self.narrower[scope] for scope in key[0]))
            rules, bans = compose(layers, self._options.cap, spared), self._options.phrase_bans
            rules = replace(rules, phrases=bans.within_caps(rules.phrases)) if bans else rules
            self._composed[key] = rules
        return rules
