"""Chooses the tokens of a pack's nudges, by weighing each overused word against others that need them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

from bot.bias.entries import Entry
from bot.bias.token_use import Pieces
from bot.concurrency.pacing import paced

LEAST_LETTERS = 3
MOST_HARM = 2e-5  # The share of English that other words may have in a token. So no commoner word is hit.
RAREST_SHARE = 1e-7  # For a word that wordfreq hardly knows.
# A bias aims at this times a word's use in English, since a model takes some of it back.
NATURAL_RATIO = 0.35
_LEAST_GAIN = 5  # Models must write the overused word so many times as often as English has the others.
_COMMON_SHARE = 2e-6  # Such a word keeps its own token: `rum` is not nudged for `rumble`.


def choose(entries: Iterable[Entry], vocabulary: Pieces, shares: Mapping[str, float]) -> dict[str, list[int]]:
    """Returns the first tokens of each entry's forms, by its id, without those that other words need.

    `shares` has each ordinary word's share of English. The nudges are sent only while the talk is English.
    They leave a word alone where it has a capital, and may be a name, and where it has no space before it,
    and may be part of another word.
    """
    use = defaultdict[int, float](float)
    for word, share in paced(shares.items()):
        for token in vocabulary.encode(" " + word):
            use[token] += share

    def tokens_of(entry: Entry) -> list[int]:
        own = defaultdict[int, float](float)
        for word in entry.spellings:
            own[vocabulary.encode(" " + word)[0]] += shares.get(word, RAREST_SHARE)
        overuse = NATURAL_RATIO * math.exp(-entry.value)  # The times that models use it, as its value tells.
        return [
            token
            for token, share in own.items()
            if len(piece := vocabulary.piece(token).strip()) >= LEAST_LETTERS
            and (piece in entry.spellings or shares.get(piece, 0) < _COMMON_SHARE)
            and use[token] - share <= min(MOST_HARM, overuse * share / _LEAST_GAIN)
        ]

    return {entry.id: tokens_of(entry) for entry in paced(entries)}
