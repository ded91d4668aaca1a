"""Reads text for matching: as units, each folded to a form in which spelling tricks vanish.

A unit is a word, a run of white space, or one other character. Each character of a script that has
no spaces is a unit of its own, so a term in such a script matches anywhere. Markdown emphasis and
invisible characters belong to no unit, and do not end a word; `readings` tries where they might.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Container, Iterator
from functools import lru_cache
from itertools import accumulate, compress

import regex

from bot.text import korean

SEPARATOR = "\0"

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ーｰ"
_INVISIBLE = r"\p{Default_Ignorable_Code_Point}\x00"
_SKIPPED = rf"*_~|`{_INVISIBLE}"
_LETTER = rf"[[\p{{Alphabetic}}\p{{N}}\p{{M}}]--[{_UNSPACED}{_INVISIBLE}]]"
_MARK = rf"[[\p{{M}}ﾞﾟ]--[{_INVISIBLE}]]"
# One `~` or `|` is no Markdown, so it does end a word.
_INSIDE_WORD = rf"(?:[*_`{_INVISIBLE}]|~~|\|\|)"

_SPACE = r"(?:\n>?|\s)"  # A quote that runs over several lines has a `>` on each.
UNIT = regex.compile(
    rf"(?V1){_LETTER}++(?:{_INSIDE_WORD}++{_LETTER}++)*+"
    rf"|{_SPACE}++(?:[{_SKIPPED}]++{_SPACE}++)*+"
    rf"|[^{_SKIPPED}](?:[{_INVISIBLE}]*+{_MARK})*+"
)
# Marks with letters on both sides.
INNER_MARK = regex.compile(
    rf"(?V1)(?=[*_`~|])(?<={_LETTER}[{_INVISIBLE}]*)(?:[*_`]|~~|\|\|){_INSIDE_WORD}*+(?={_LETTER})"
)
# In plain text each unit is printable ASCII, and has no mark or run of white space inside.
_NOT_PLAIN = re.compile(r"[^ -~\0]|  |[*_~|`\0](?:(?<= .)[*_~|`\0]*+ |(?<=[a-z0-9].)[*_~|`\0]*+[a-z0-9])")
_PLAIN_PART = re.compile(r"[a-z0-9]+|.")
_PLAIN_MARKS = frozenset("*_~|`\0")
_ANY_SKIPPED = regex.compile(f"[{_SKIPPED}]")
_ANY_UNSPACED = regex.compile(f"[{_UNSPACED}]")
_LAST_MARKS = regex.compile(r"(?r)\p{M}+\Z")
_QUOTES = str.maketrans("‘’‚‛ʼ“”„‟‐", "'''''\"\"\"\"-")
_LONGEST_CACHED = 32
_MIXED_MARKS = 3  # For this many marks in a word, every choice of boundaries is tried.


def fold(unit: str) -> str:
    """Returns a unit's form for matching. One that stands for several (`…`) gives them all, separated."""
    if unit.isascii() and unit.isalnum():
        return unit.lower()
    return _fold(unit) if len(unit) <= _LONGEST_CACHED else _fold.__wrapped__(unit)


@lru_cache(maxsize=8192)
def _fold(unit: str) -> str:
    if unit[0].isspace():
        return " "
    plain = unicodedata.normalize("NFKD", _ANY_SKIPPED.sub("", unit))
    plain = unicodedata.normalize("NFKD", plain.casefold()).translate(_QUOTES)
    plain = plain.replace("i\u0307", "i")  # Turkish `İ`.
    return SEPARATOR.join(UNIT.findall(plain)) or plain


def units(text: str) -> tuple[list[str], list[int], list[int]]:
    """Returns each unit's folded form, start and end. This runs for every chunk, and most text is plain."""
    if not text.isascii() or _NOT_PLAIN.search(lower := text.lower()):
        found = list(UNIT.finditer(text))
        return [fold(unit[0]) for unit in found], [u.start() for u in found], [u.end() for u in found]
    parts = _PLAIN_PART.findall(lower)
    ends = list(accumulate(map(len, parts)))
    if _PLAIN_MARKS.isdisjoint(parts):
        return parts, [0, *ends[:-1]], ends
    kept = [part not in _PLAIN_MARKS for part in parts]
    return [*compress(parts, kept)], [*compress([0, *ends], kept)], [*compress(ends, kept)]


def is_folded(text: str) -> bool:
    """Whether folding would change nothing in the text but its capitals."""
    return not _NOT_PLAIN.search(text) and _PLAIN_MARKS.isdisjoint(text)


def readings(text: str, known_words: Container[str]) -> Iterator[str]:
    """Yields the text, and then copies with spaces for the marks that may stand between two words."""
    yield text
    if not INNER_MARK.search(text):
        return
    words = [_boundaries(unit, known_words) for unit in UNIT.finditer(text)]
    for choice in range(1, 1 << min(max(map(len, words)), _MIXED_MARKS)):
        characters = list(text)
        for boundaries in words:
            for number, (start, end) in enumerate(boundaries):
                if choice >> number % _MIXED_MARKS & 1:
                    characters[start:end] = " " * (end - start)
        yield "".join(characters)


def _boundaries(unit: regex.Match[str], known_words: Container[str]) -> list[tuple[int, int]]:
    """Finds the marks that part words: in `*sighs*Sorry`, `so_sorry`, not `t**hi**s`, `**butter**fly`."""
    word, offset = unit[0], unit.start()
    marks = list(INNER_MARK.finditer(word))
    is_one_word = bool(marks) and (
        readable(fold(word)) in known_words
        or (len(marks) == 2 and marks[0][0] == marks[1][0] and marks[1].start() - marks[0].end() <= 2)
    )
    return [
        (offset + mark.start(), offset + mark.end())
        for mark in marks
        if not is_one_word
        or mark[0].strip("\0") == "_"
        or (word[mark.start() - 1].islower() and word[mark.end()].isupper())
    ]


def stem(folded: str) -> str:
    """Returns what more text cannot change of an unfinished unit. A new accent may sort before the others."""
    if folded.isascii() and folded.isalnum():
        return folded
    first = folded.partition(SEPARATOR)[0]
    return first if first.isascii() else korean.certain_start(_LAST_MARKS.sub("", first))


def _is_plain(term: str) -> bool:
    """Whether the term is ASCII words with single spaces between, as most terms are."""
    return term.isascii() and all(map(str.isalnum, term.split(" ")))


def key(term: str) -> str:
    """Returns a term's folded units between separators. A text holds the term if its key holds this one."""
    if _is_plain(term):
        return SEPARATOR + term.lower().replace(" ", f"{SEPARATOR} {SEPARATOR}") + SEPARATOR
    return SEPARATOR + SEPARATOR.join(map(fold, UNIT.findall(term))).strip(SEPARATOR + " ") + SEPARATOR


def readable(folded: str) -> str:
    return unicodedata.normalize("NFC", folded.replace(SEPARATOR, ""))


def normalise(term: str) -> str:
    """Returns the form in which two spellings of one term are equal."""
    if _is_plain(term):
        return term.lower()
    return term.strip() if is_markup(term) else readable(key(term))


def as_spelled(text: str) -> str:
    """Normalises the text as `normalise` does, but keeps its capitals."""
    plain = unicodedata.normalize("NFKC", _ANY_SKIPPED.sub("", text)).translate(_QUOTES)
    return " ".join(plain.replace("\n>", "\n").split())


def has_letters(text: str) -> bool:
    return any(map(str.isalnum, text))


def is_markup(term: str) -> bool:
    """Whether the term is about the very characters that folding skips, such as `*` or `:|`."""
    return not has_letters(term) and any(character in "*_~|`>" for character in term)


def is_unspaced(text: str) -> bool:
    return _ANY_UNSPACED.search(text) is not None


def shared_length(one: str, other: str) -> int:
    """Returns how many characters the two texts begin with alike."""
    return bisect_left(
        range(min(len(one), len(other))), True, key=lambda at: one[: at + 1] != other[: at + 1]
    )
