"""Telling a name from a word in English, and names to use instead of a banned one."""

import re
from collections.abc import Mapping
from functools import cache

from simplemma.strategies.dictionaries import DefaultDictionaryFactory

from bot.vocab import english

# Each serves for any gender, as a first name and as a surname, and passes for a place.
SPARE_NAMES = (
    *("Ainsley", "Arden", "Avery", "Bellamy", "Blair", "Cameron", "Carey", "Cassidy", "Corey", "Dallas"),
    *("Darby", "Darcy", "Delaney", "Devon", "Ellery", "Ellis", "Emery", "Finley", "Greer", "Hadley"),
    *("Harley", "Hollis", "Kelsey", "Kendall", "Kerry", "Lennox", "Lindsay", "Linley", "Marlowe", "Merritt"),
    *("Monroe", "Morgan", "Murphy", "Oakley", "Perry", "Peyton", "Ramsey", "Reese", "Ridley", "Shannon"),
    *("Shelby", "Sidney", "Sloane", "Sutton", "Tatum", "Tierney", "Tracy", "Whitney"),
)
_WORD = re.compile(r"[^\W\d_]+")
_ENGLISH_SHARE = 0.75
_ENDS_AS_A_WORD = re.compile(r"(?:[^imle]ly|...ing|...ed|ness|ers)\Z")


@cache
def dictionary() -> Mapping[str, str]:
    """English words in all their forms. The first call reads a file, and takes 25 MB."""
    return DefaultDictionaryFactory().get_dictionary("en")


def is_name(word: str, text: str) -> bool:
    """Whether a capitalised `word` of `text` is a name. Only in English: German capitalises nouns."""
    others = [other for other in _WORD.findall(text) if other.islower() and len(other) > 1]
    if sum(map(_is_word, others)) < _ENGLISH_SHARE * len(others) or word.lower() in others:
        return False
    escaped = re.escape(word)
    if re.search(rf"(?:\b(?!(?:the|an?)\b)[a-z]+,?|\b(?:Mrs?|Ms|Dr)\.) {escaped}\b", text):
        return True  # Only a name has a capital in the middle of a sentence.
    is_word = _is_word(word.lower()) or _ENDS_AS_A_WORD.search(word) or re.search(rf"{escaped} to\b", text)
    return not is_word and all(ord(letter) < 0x250 for letter in word) and bool(others or len(text) < 40)


def _is_word(word: str) -> bool:
    return word in dictionary() or english.is_very_common(word)  # The dictionary lacks `her`, for one.
