"""Holds the words of a pack's nudges, so that they can be fitted to one conversation."""

import threading
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
from typing import NamedTuple, Self

import regex
from cachetools import LRUCache, cached

from bot.bias import bias_map
from bot.bias.entries import Entry
from bot.bias.nudged_tokens import LEAST_LETTERS, MOST_HARM
from bot.text import grammar
from bot.text.prohibitions import without_prohibitions
from bot.vocab import english
from bot.vocab.names import lemma_of

_LAST_REPLIES = 10
_LEAST_REPLIES = 3
_LONGEST_PIECE = 20  # Letters.
_LONGEST_READ = 200_000  # Characters of one text.
_KEPT_KEYS = 200_000
_WORD = regex.compile(r"\p{Latin}+")
_AFTER_THE = regex.compile(r"\b[Tt]he ([a-z]++)(?= ([a-z]+)|[.,;:!?'’])")


class OverusedWords(NamedTuple):
    # The tokens whose bias is a nudge, by their word's lemma. Each is also under its own text, after a space.
    tokens_by_key: Mapping[str, AbstractSet[str]]
    keys: frozenset[str]  # The same wherever the pack is used with this vocabulary, so readings are shared.
    text_by_form: Mapping[str, str]  # The text of each form's entry.

    @classmethod
    def of(
        cls, entries: Iterable[Entry], vocab_info: bias_map.VocabularyInfo | None, bias: Mapping[str, float]
    ) -> Self | None:
        """Returns the nudges among the entries, or None if there are none. Blocks."""
        by_key, by_form = defaultdict[str, set[str]](set), dict[str, str]()
        for entry in (entry for entry in entries if entry.is_pack_nudge):
            (ids, _), values = bias_map.ids_of(entry, vocab_info), (entry.value, round(entry.value))
            tokens = {token for token in ids if bias.get(token) in values}
            by_key[lemma_of(entry.text)] |= tokens
            by_form |= dict.fromkeys(entry.spellings, entry.text)
            if vocab_info and (chosen := entry.cached(vocab_info.key)):
                for piece, token in zip(chosen.pieces, chosen.token_ids, strict=True):
                    by_key[" " + piece] |= tokens & {token}
        if not by_form:
            return None
        english.commoner_than(MOST_HARM)  # The first call is slow, and a reply must not wait for it.
        return cls(dict(by_key), frozenset(by_key), by_form)

    def without(self, texts: Container[str], tokens: AbstractSet[str]) -> Self:
        """Returns the words without those that another list names, and without the tokens that it decides."""
        return self._replace(
            tokens_by_key={
                key: own if tokens.isdisjoint(own) else own - tokens
                for key, own in self.tokens_by_key.items()
            },
            text_by_form={form: text for form, text in self.text_by_form.items() if text not in texts},
        )

    def within(self, sent: Container[str]) -> Self:
        """Returns the words with only the tokens that a provider's cap leaves them."""
        return self.without((), {token for token in self.tokens if token not in sent})

    @property
    def has_tokens(self) -> bool:
        return any(self.tokens_by_key.values())

    @property
    def tokens(self) -> set[str]:
        return set[str]().union(*self.tokens_by_key.values())

    def tokens_in(self, given: Iterable[str]) -> set[str]:
        """Returns the tokens of these texts' words in any form, and the pieces that their rare words need."""
        return set[str]().union(*map(self.tokens_by_key.__getitem__, self._used_in(given)))

    def _used_in(self, given: Iterable[str]) -> set[str]:
        return set[str]().union(*(_keys_in(text, self.keys) for text in given))

    def worst(self, replies: Sequence[str], given: Iterable[str]) -> list[str]:
        """Returns the words that several of the last replies have and no given text, the commonest first.

        Each comes in the form that most of those replies have. The scene's things and places are left out.
        """
        last = replies[-_LAST_REPLIES:]
        forms = [self.text_by_form.keys() & _WORD.findall(reply) for reply in last]
        definite = Counter(word for reply in last for word in set(_things_in(reply)))
        things = {word for word, n in definite.items() if 2 * n > sum(word in each for each in forms)}
        forms = [each - things for each in forms]
        counts = Counter(text for each in forms for text in set(map(self.text_by_form.__getitem__, each)))
        used = self._used_in(given)
        said: dict[str, str] = {}
        for form, _ in Counter(form for each in forms for form in sorted(each)).most_common():
            said.setdefault(self.text_by_form[form], form)
        often = (text for text, n in counts.items() if n >= _LEAST_REPLIES and lemma_of(text) not in used)
        return [said[text] for text in sorted(often, key=lambda text: (-counts[text], text))]


@cached(
    LRUCache(_KEPT_KEYS, lambda keys: len(keys) + 10), key=lambda *given: hash(given), lock=threading.Lock()
)
def _keys_in(text: str, keys: frozenset[str]) -> frozenset[str]:
    """Returns those of the keys that the words of a card or a player have."""
    words = set(_WORD.findall(without_prohibitions(text[:_LONGEST_READ], of_wording=True).lower()))
    return keys.intersection([*map(lemma_of, words), *_starts(words - english.commoner_than(MOST_HARM))])


def _things_in(text: str) -> Iterator[str]:
    """Yields the nouns after `the`, as in `the diner`, but not in `the faint light` or `the scent of`."""
    for word, following in _AFTER_THE.findall(text):
        ends = grammar.is_function_word(following) or grammar.is_auxiliary(following)
        if not following or (ends and following != "of") or grammar.is_past(following):
            yield word


def _starts(words: Iterable[str]) -> Iterator[str]:
    """Yields the words' possible first tokens: of `shimmerleaf`, ` shi` and ` shimmer` among others."""
    for word in words:
        yield from (" " + word[:end] for end in range(LEAST_LETTERS, min(len(word), _LONGEST_PIECE) + 1))
