"""Reads wordfreq's lists past its caches, which would keep every language for good. All of it blocks."""

import re
from collections.abc import Iterator
from functools import cache

import wordfreq

_FINAL_SIGMA = re.compile(r"σ\b")  # wordfreq folds case, which also changes Greek's last letter.


@cache
def codes() -> tuple[str, ...]:
    return tuple(sorted(wordfreq.available_languages("small")))


def bands(language: str, size: str = "small") -> Iterator[tuple[float, list[str]]]:
    """Yields each share of running text with its words, commonest first. `small` ends at one in a million."""
    for centibels, words in enumerate(wordfreq.read_cBpack(wordfreq.available_languages(size)[language])):
        if kept := [word for word in words if word[0].isalpha()]:
            spelled = [_FINAL_SIGMA.sub("ς", word) for word in kept] if language == "el" else kept
            yield wordfreq.cB_to_freq(-centibels), spelled


def shares(language: str) -> dict[str, float]:
    """Returns each word's share of running text, the commonest first."""
    return {word: share for share, words in bands(language) for word in words}
