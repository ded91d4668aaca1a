"""Chooses the tokens of a pack's nudge, by weighing the overused word against others that need them."""

import math
from array import array
from collections.abc import Mapping

from bot.bias.entries import Entry
from bot.bias.token_use import Pieces
from bot.concurrency.pacing import paced

LEAST_LETTERS = 3
MOST_HARM = 2e-5  # The share of English text that other words may have in a nudged token.
_LEAST_GAIN = 5  # Times as often as English needs the token for other words, models write it for this one.
_NATURAL_RATIO = 0.35  # A value v stands for a word that models use this times e^-v as often as English does.
_COMMON_SHARE = 2e-6  # Such a word keeps its own token: `rum` is not nudged for `rummaged`.
RAREST_SHARE = 1e-7


class NudgedTokens:
    def __init__(self, vocabulary: Pieces, shares: Mapping[str, float]) -> None:
        """Counts each token's use from `shares`, each ordinary word's share of English text. Blocks."""
        self._vocabulary, self._shares = vocabulary, shares
        self._use = array("f", [0]) * vocabulary.size
        for word, share in paced(shares.items()):
            for token in vocabulary.encode(" " + word):
                self._use[token] += share

    def of(self, entry: Entry) -> list[int]:
        """Returns the first tokens of the entry's forms, without those that other words need.

        A pack's nudges are sent only while the talk is English. They leave the word alone where it has a
        capital, and may be a name, and where it has no space before it, and may be part of another word.
        """
        own: dict[int, float] = {}
        for word in entry.spellings:
            first = self._vocabulary.encode(" " + word)[0]
            own[first] = own.get(first, 0) + self._shares.get(word, RAREST_SHARE)
        gain = _NATURAL_RATIO * math.exp(-entry.value) / _LEAST_GAIN
        return [
            token
            for token, share in own.items()
            if len(piece := self._vocabulary.piece(token).strip()) >= LEAST_LETTERS
            and (piece in entry.spellings or self._shares.get(piece, 0) < _COMMON_SHARE)
            and self._use[token] - share <= min(MOST_HARM, gain * share)
        ]
