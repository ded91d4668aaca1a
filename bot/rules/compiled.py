"""Compiles a list for one vocabulary."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import msgspec

from bot.bias import bias_map
from bot.bias.entries import Entry
from bot.bias.lexicon import Lexicon
from bot.bias.phrase_bans import harmless
from bot.bias.shared_tokens import SharedTokens
from bot.matching.matcher import Matcher
from bot.providers.profile import PhraseBans
from bot.providers.prompt import NO_BIAS, Bias
from bot.rules.overused import OverusedWords
from bot.vocab import english, languages, names, other_languages


async def _no_lexicon() -> None:
    return None


@lru_cache(maxsize=64)  # A conversation spares the same tokens until a player uses another of the words.
def _without(bias: bytes, tokens: frozenset[str]) -> bytes:
    values = msgspec.json.decode(bias, type=dict[str, msgspec.Raw])
    for token in tokens:
        values.pop(token, None)
    return msgspec.json.encode(values)


@dataclass(frozen=True, slots=True)
class Rules:
    matcher: Matcher
    bias: bytes = NO_BIAS  # The map as JSON, ready to send.
    end_ids: tuple[int, ...] = ()  # The tokens that end a reply.
    phrases: tuple[str, ...] = ()  # For an engine that can ban text by itself.
    # Gives the vocabulary, if it is at hand. It is asked for only after a hit.
    lexicon: Callable[[], Awaitable[Lexicon | None]] = _no_lexicon
    shared: SharedTokens | None = None  # Those of `bias` that other languages need, if there are any.
    overused: OverusedWords | None = None

    @classmethod
    def compile(
        cls,
        entries: Sequence[Entry],
        vocab_info: bias_map.VocabularyInfo | None = None,
        cap: int | None = None,
        *,
        whole: bool = False,
        phrase_bans: PhraseBans | None = None,
    ) -> "Rules":
        """Compiles entries. Each is checked, but biased only with cached ids for `vocab_info`. Blocks."""
        bias = bias_map.build(entries, vocab_info, cap, whole=whole)
        tokens = SharedTokens.of(entries, vocab_info, bias, whole=whole)
        phrases = (
            phrase_bans.within_caps(harmless(entries, english.ranks(), names.dictionary_text()))
            if phrase_bans
            else ()
        )
        if any(entry.is_english for entry in entries):
            languages.telling_words()  # The first call reads files, which a reply must not wait for.
        matcher = Matcher(entries, english.ranks(), other_languages.is_english)
        end_ids = vocab_info.end_ids if vocab_info else ()
        shared, overused = tokens if tokens.shares else None, OverusedWords.of(entries, vocab_info, bias)
        return cls(matcher, tokens.bias_for(), end_ids, phrases, shared=shared, overused=overused)

    @property
    def looks_for_habits(self) -> bool:
        """Whether a reply's rules depend on what its speaker has said before."""
        return bool(self.matcher.limits or self.matcher.repeat_rule or self.overused)

    @property
    def for_provider(self) -> Bias:
        return Bias(self.bias, self.end_ids, self.phrases)

    def protecting(self, codes: frozenset[str]) -> "Rules":
        """Returns the rules with no bias on the tokens that other words of these languages need."""
        return replace(self, bias=self.shared.bias_for(codes)) if self.shared else self

    def without_bias_on(self, tokens: frozenset[str]) -> "Rules":
        return replace(self, bias=_without(self.bias, tokens))

    def bias_map(self) -> dict[str, float]:
        return msgspec.json.decode(self.bias, type=dict[str, float | int])
