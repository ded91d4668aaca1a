"""Holds the words of a pack's nudges, so that they can be fitted to one conversation."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from typing import NamedTuple, Self

from bot.bias import bias_map
from bot.bias.entries import Entry
from bot.matching.phrasing import Phrasing, key_of
from bot.vocab import names

_LAST_REPLIES = 10
_LEAST_REPLIES = 3


class OverusedWord(NamedTuple):
    text: str
    tokens: Sequence[str]  # Those whose bias is this word's nudge.


class OverusedWords(NamedTuple):
    words: Mapping[int, OverusedWord]  # By their keys in a `Phrasing`.
    pieces: Mapping[int, str]  # Their tokens, by the hash of each one's text.
    keys: frozenset[int]  # Of both. Two sets meet far quicker than a set and a mapping.

    @classmethod
    def of(
        cls, entries: Iterable[Entry], vocab_info: bias_map.VocabularyInfo | None, bias: Mapping[str, float]
    ) -> Self | None:
        """Returns the nudges among the entries, or None if there are none. Blocks."""
        words, pieces = {}, {}
        for entry in (entry for entry in entries if entry.is_pack_nudge):
            (ids, _), values = bias_map.ids_of(entry, vocab_info), (entry.value, round(entry.value))
            tokens = [token for token in ids if bias.get(token) in values]
            words[key_of(entry.text, names.dictionary())] = OverusedWord(entry.text, tokens)
            if vocab_info and (cached := entry.cached(vocab_info.key)):
                texts = zip(cached.pieces, cached.token_ids, strict=True)
                pieces.update({hash(text): token for text, token in texts if token in tokens})
        return cls(words, pieces, frozenset((*words, *pieces))) if words else None

    def without(self, texts: Container[str], tokens: AbstractSet[str]) -> Self:
        """Returns the words without those that another list names, and without the tokens that it decides."""
        words = {key: word for key, word in self.words.items() if word.text not in texts}
        for key, word in (each for each in words.items() if not tokens.isdisjoint(each[1].tokens)):
            words[key] = word._replace(tokens=[token for token in word.tokens if token not in tokens])
        pieces = {start: token for start, token in self.pieces.items() if token not in tokens}
        return self._replace(words=words, pieces=pieces)

    def within(self, sent: Container[str]) -> Self:
        """Returns the words with only the tokens that a provider's cap leaves them."""
        return self.without((), {token for token in self.tokens if token not in sent})

    @property
    def has_tokens(self) -> bool:
        return any(word.tokens for word in self.words.values())

    @property
    def tokens(self) -> set[str]:
        return {token for word in self.words.values() for token in word.tokens}

    def tokens_in(self, given: Sequence[Phrasing]) -> set[str]:
        """Returns the tokens of these texts' words in any form, and the pieces that their rare words need."""
        keys = {key for each in given for key in self.keys & each.keys}
        starts = {key for each in given for key in self.keys & each.rare_starts}
        pieces = {self.pieces[start] for start in self.pieces.keys() & starts}
        return pieces.union(*(self.words[key].tokens for key in self.words.keys() & keys))

    def worst(self, replies: Sequence[Phrasing], given: Sequence[Phrasing]) -> list[str]:
        """Returns the words that several of the last replies have and no given text, the commonest first."""
        counts = Counter(
            key for reply in replies[-_LAST_REPLIES:] for key in self.words.keys() & reply.plain_keys
        )
        often = (key for key, count in counts.items() if count >= _LEAST_REPLIES)
        own = (key for key in often if not any(key in each.keys for each in given))
        return [self.words[key].text for key in sorted(own, key=lambda k: (-counts[k], self.words[k].text))]
