"""Tells what is common in English, from wordfreq. The first call of each function reads a file."""

import re
from functools import cache
from itertools import takewhile

import wordfreq

COMMON_WORDS = 20_000
VERY_COMMON_WORDS = 100
_ENGLISH_SHARE = 0.3


@cache
def ranks() -> dict[str, int]:
    """Returns the common words with their ranks, the commonest first."""
    words = wordfreq.top_n_list("en", COMMON_WORDS, wordlist="small")
    return {word: rank for rank, word in enumerate(words)}


@cache
def commoner_than(share: float) -> frozenset[str]:
    return frozenset(takewhile(lambda word: frequency(word) > share, ranks()))


def is_very_common(word: str) -> bool:
    return ranks().get(word.strip().lower(), VERY_COMMON_WORDS) < VERY_COMMON_WORDS


def is_english(text: str) -> bool:
    """Tells English by its very common words: half of all words there, and next to none in other text."""
    words = re.findall(r"\w+", text)
    return sum(map(is_very_common, words)) > _ENGLISH_SHARE * len(words)


def frequency(word: str) -> float:
    """Returns the word's share of running text. A word that is not listed counts as one in a million."""
    return float(wordfreq.word_frequency(word, "en", wordlist="small", minimum=1e-6))
