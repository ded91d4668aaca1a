"""How much of a language's running text needs each token of a vocabulary."""

import math
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, groupby
from typing import Protocol

from bot.bias.text import is_unspaced

Band = tuple[float, Sequence[str]]  # A share of running text, and the words (one or more) that each have it.

_BAND_WIDTH = 1.25  # Bands are joined while their shares differ by less than this factor.
_SAMPLED = 5e-6  # Of words below this share, one stands for several of its neighbours.
_COMMON = 1e-4  # Only words above this share are also counted in their unusual shapes.
_UNUSUAL = 0.1  # How often a word comes with no space before it, or in upper case.
_OWN_TOKEN = 0.9  # A word that makes up this much of a token's use in a language has it to itself.


class Pieces(Protocol):
    size: int

    def encode(self, text: str) -> list[int]: ...

    def piece(self, token_id: int) -> str: ...


class TokenUse:
    """By token: its greatest share of text in any language, its main word, and that share without it."""

    def __init__(self, size: int) -> None:
        self._share, self._rest, self._word = (
            array("f", [0]) * size,
            array("f", [0]) * size,
            array("I", [0]) * size,
        )

    def by_others(self, token: int, words: Iterable[str]) -> float:
        """The share of text that needs the token, `words` aside, in the language where that is most."""
        if token >= len(self._share):
            return 0
        return self._rest[token] if self._word[token] in map(_checksum, words) else self._share[token]

    def to_bytes(self) -> bytes:
        return zlib.compress(self._share.tobytes() + self._rest.tobytes() + self._word.tobytes())

    @classmethod
    def from_bytes(cls, packed: bytes) -> "TokenUse":
        """Raises `zlib.error` if they are damaged."""
        use, data = cls(0), zlib.decompress(packed)
        length = len(data) // 3
        use._share.frombytes(data[:length])
        use._rest.frombytes(data[length:-length])
        use._word.frombytes(data[-length:])
        return use

    @classmethod
    def count(cls, vocabulary: Pieces, languages: Iterable[Iterable[Band]]) -> "TokenUse":
        """Each language gives its bands, the commonest first."""
        use = cls(vocabulary.size)
        gaps: dict[int, int] = defaultdict(int)
        for token in range(vocabulary.size):
            piece = vocabulary.piece(token)
            gaps[token] = piece.count(" ") + piece.count("\n")
        for bands in languages:
            use._add_language(bands, vocabulary.encode, gaps)
        return use

    def _add_language(
        self, bands: Iterable[Band], encode: Callable[[str], list[int]], gaps: dict[int, int]
    ) -> None:
        totals: dict[int, float] = {}
        first_users: dict[int, tuple[str, float]] = {}
        for share, words, text in _texts(bands):
            # One call for a whole band is several times quicker. The gaps tell whose each token is.
            tokens = encode(text)
            places = list(accumulate(map(gaps.__getitem__, tokens)))
            place_of = dict(zip(tokens, places, strict=True))
            for token, count in Counter(tokens).items():
                if token in totals:
                    totals[token] += count * share
                else:
                    totals[token] = count * share
                    from_end = min(places[-1] - place_of[token] + 1, len(words))
                    first_users[token] = words[-from_end], share
        for token, total in totals.items():
            if token < len(self._share):
                word, own = first_users[token]
                self._add(token, total, _checksum(word), 0 if own >= _OWN_TOKEN * total else total - own)

    def _add(self, token: int, total: float, word: int, rest: float) -> None:
        if word == self._word[token]:
            self._rest[token] = max(self._rest[token], rest)
        elif total > self._share[token]:
            self._word[token], self._rest[token] = word, max(self._share[token], rest)
        else:
            self._rest[token] = max(self._rest[token], total)
        self._share[token] = max(self._share[token], total)


def _texts(bands: Iterable[Band]) -> Iterator[tuple[float, Sequence[str], str]]:
    """Each band's words in each shape that they take in text, with the share of that shape."""
    for each, band in _joined(bands):
        step = max(1, round(_SAMPLED / each))
        share, words = each * step, band[::step]
        lower = " " + " ".join(words)
        capital = " " + " ".join([word[0].upper() + word[1:] for word in words])
        shapes = dict.fromkeys((lower, capital), share)
        if is_unspaced(words[-1]):
            shapes[lower.replace(" ", "\n")] = share
        elif share >= _COMMON:
            for text in (lower.replace(" ", "\n"), capital.replace(" ", "\n"), lower.upper()):
                shapes.setdefault(text, share * _UNUSUAL)
        for text, weight in shapes.items():
            yield weight, words, text


def _joined(bands: Iterable[Band]) -> Iterator[Band]:
    for _, group in groupby(bands, key=lambda band: math.floor(math.log(band[0], _BAND_WIDTH))):
        near = list(group)
        words = list(chain.from_iterable(band for _, band in near))
        yield sum(share * len(band) for share, band in near) / len(words), words


def _checksum(word: str) -> int:
    return zlib.crc32(word.casefold().encode())
