"""Tells whether one sentence is English, for the packs that hold in English alone."""

import math

import regex

from bot.vocab import english, languages

_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{1,2}|[\p{L}\p{M}]+")
_LATIN = regex.compile(r"[\p{Latin}\p{M}]+")
_TELLING_RANK = 4000  # A rarer English word is as likely a loan in another language.
_FOREIGN_WORD = 5.0  # The weight of a word whose letters English lacks.
_MOST_FROM_BEFORE = 8.0  # So that two telling words outweigh what came before.
_DIALOGUE_DASHES = ("—", "―", "–")
_IN_DOUBT = 2.0  # In favour of English.


def is_english(sentence: str, before: str) -> bool:
    """Tells whether a sentence is English. One too short to tell is in the language of the text before it."""
    if sentence.lstrip().startswith(_DIALOGUE_DASHES):  # Many languages mark speech so, and English seldom.
        return _evidence(sentence) >= _MOST_FROM_BEFORE
    earlier = max(-_MOST_FROM_BEFORE, min(_MOST_FROM_BEFORE, _evidence(before)))
    return _evidence(sentence) + earlier + _IN_DOUBT >= 0


def _evidence(text: str) -> float:
    """Returns the log odds of English against the likeliest other language."""
    ranks, telling, possible = english.ranks(), languages.telling_words(), set[str]()
    told = []  # Each word's weights in the languages that know it, and the most that one may count.
    score = -3 * _FOREIGN_WORD * ("¿" in text or "¡" in text)
    for number, word in enumerate(_WORD.findall(text)):
        folded = word.casefold()
        is_latin, rank = word.isascii() or _LATIN.fullmatch(word), ranks.get(folded, _TELLING_RANK)
        is_very_common = rank < english.VERY_COMMON_WORDS
        if number and is_latin and word.istitle() and not is_very_common:
            continue  # A name.
        own = max(0.0, math.log(_TELLING_RANK / (rank + 1)))
        is_foreign = not (word.isascii() or (is_latin and (folded in ranks or word.istitle())))
        score += -_FOREIGN_WORD if is_foreign else own
        if weights := telling.get(folded):
            told.append((weights, own if is_very_common else math.inf))
            if not own:  # `Hi` is Catalan too, so a language needs a word that is rare in English.
                possible.update(weights.keys() - {"en"})
    others = (sum(min(weights.get(each, 0), most) for weights, most in told) for each in possible)
    return score - max(others, default=0.0)
