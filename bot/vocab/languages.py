"""Tells a text's language, as a code of wordfreq's, and what is common in it. All of it blocks."""

import gzip
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import islice

import msgspec
import regex
import wordfreq
from wordfreq.preprocess import preprocess_text

from bot.vocab import english, word_lists

_LOCALES = {"no": "nb", "hr": "sh", "sr": "sh", "bs": "sh", "tl": "fil"}
_UNLISTED = 1e-6  # The share of a word that the list lacks.
_TELLING_WORDS = 400  # The commonest of each language, by which it is told.
_BACKGROUND = 2e-5  # The share that is assumed for any other word.
_LEAST_WORDS = 4
_MOST_CHARACTERS = 20_000
_NEAR_TIE = 0.9  # The default stays if it scores this much of the best: some languages are much alike.
_ALIKE = 0.75  # A language that scores this much of the best may be the one that is written.
_PLAIN_ENGLISH = 5000  # English's commonest words are no sign of another language.
_KANA_SHARE = 0.1

_NOT_PROSE = regex.compile(r"(?s)```.*?```|https?://\S+|<[@#:a][^ >]*>")
_WORD, _ASCII_WORD = regex.compile(r"[\p{L}\p{M}]+"), re.compile("[a-z]+")
_CAPITALISED = re.compile(r"[A-Z][a-z]+")
_HAN, _KANA, _HANGUL = map(regex.compile, (r"\p{Han}", r"[\p{Hiragana}\p{Katakana}]", r"\p{Hangul}"))
_SCRIPTS = {"zh": _HAN, "ja": _KANA, "ko": _HANGUL}
_NAMED = dict(
    pair.split(":")
    for pair in """Arabic:ar Bengali:bn Bosnian:sh Bulgarian:bg Catalan:ca Chinese:zh Croatian:sh Czech:cs
    Danish:da Dutch:nl Farsi:fa Filipino:fil Finnish:fi French:fr German:de Greek:el Hebrew:he Hindi:hi
    Hungarian:hu Icelandic:is Indonesian:id Italian:it Japanese:ja Korean:ko Latvian:lv Lithuanian:lt
    Macedonian:mk Malay:ms Mandarin:zh Norwegian:nb Persian:fa Polish:pl Portuguese:pt Romanian:ro Russian:ru
    Serbian:sh Slovak:sk Slovene:sl Slovenian:sl Spanish:es Swedish:sv Tagalog:fil Tamil:ta Turkish:tr
    Ukrainian:uk Urdu:ur Vietnamese:vi""".split()  # noqa: SIM905
)
_ASKING = "[Ii]n|[Ii]nto|to|[Ss]peaks?|[Ww]rites?|[Uu]ses?|only|[Ll]anguage:?"
_ASKED_FOR = re.compile(rf"\b(?:{_ASKING}) (?:[A-Z]\w+ )?({'|'.join(_NAMED)})\b")


def from_locale(locale: str) -> str:
    """Returns the language of a locale such as `pt-BR`, or English if there is no word list for it."""
    code = locale.partition("-")[0].lower()
    code = _LOCALES.get(code, code)
    return code if code in word_lists.codes() else "en"


def detect(text: str, default: str = "en") -> str:
    """Returns the text's language, or `default` if it is too short. The first call reads every word list."""
    text = _NOT_PROSE.sub(" ", text[-_MOST_CHARACTERS:])
    words = _words(text)
    han, kana, hangul = (len(script.findall(text)) for script in (_HAN, _KANA, _HANGUL))
    if han + kana + hangul >= max(len(words), 2 * _LEAST_WORDS):
        return "ko" if hangul > han + kana else "ja" if kana > _KANA_SHARE * han else "zh"
    scores, known = _scores(words)
    best = max(scores, key=scores.__getitem__, default=default)
    return default if known[best] < _LEAST_WORDS or scores[default] >= _NEAR_TIE * scores[best] else best


def written_in(text: str) -> frozenset[str]:
    """Returns the languages besides English that a line of the text may be in, or that it asks for.

    Where languages are too alike to tell, it gives them all.
    """
    if len(text) > _MOST_CHARACTERS:
        text = f"{text[: _MOST_CHARACTERS // 2]}\n{text[-_MOST_CHARACTERS // 2 :]}"
    text = _NOT_PROSE.sub(" ", text)
    is_named = not _NAMED.keys().isdisjoint(_CAPITALISED.findall(text))  # Far quicker than `_ASKED_FOR`.
    found = {_NAMED[name] for name in _ASKED_FOR.findall(text)} if is_named else set()
    if not text.isascii():
        found.update(code for code, script in _SCRIPTS.items() if script.search(text))
    if not _signs().keys().isdisjoint(whole := _words(text)):
        lines = text.splitlines()
        found.update(*map(_likely, (whole, *(map(_words, lines) if lines[1:] else ()))))
    return frozenset(found)


def _likely(words: Sequence[str]) -> list[str]:
    """Returns the words' likely languages."""
    ranks, signs = english.ranks(), _signs()
    candidates = {language for word in signs.keys() & words for language in signs[word]}
    if not candidates:
        return []
    scores, known = _scores(words)
    best, least = max(scores.values()), 2 if any(word in ranks for word in words) else 1
    if scores["en"] >= _NEAR_TIE * best:
        return []
    return [each for each in candidates if scores[each] >= _ALIKE * best and known[each] >= least]


def _words(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return _WORD.findall(text.replace("İ", "i").casefold())


def _scores(words: Sequence[str]) -> tuple[dict[str, float], Counter[str]]:
    """Returns, by language, how well the words fit it and how many of them it knows."""
    scores: dict[str, float] = defaultdict(float)
    known: Counter[str] = Counter()
    for word, count in Counter(words).items():
        for language, weight in telling_words().get(word, {}).items():
            scores[language] += weight * math.sqrt(count)  # One repeated name must not decide.
            known[language] += 1
    return scores, known


@cache
def telling_words() -> dict[str, dict[str, float]]:
    """Returns each language's commonest words, with their weights. The first call reads every word list."""
    found = defaultdict[str, dict[str, float]](dict)
    for language in sorted(set(word_lists.codes()) - {"ja", "ko", "zh"}):  # Their scripts tell those.
        for word, share in _commonest(language, _TELLING_WORDS):
            found[word].setdefault(language, math.log(share / _BACKGROUND))
    return dict(found)


@cache
def _signs() -> dict[str, dict[str, float]]:
    """Returns the telling words that are rare in English. A language needs one: `Ah, hi` is Catalan too."""
    ranks, words = english.ranks(), telling_words().items()
    return {word: found for word, found in words if ranks.get(word, _PLAIN_ENGLISH) >= _PLAIN_ENGLISH}


def _commonest(language: str, count: int) -> list[tuple[str, float]]:
    words = ((word.casefold(), share) for share, band in word_lists.bands(language) for word in band)
    return list(islice(words, count))


def is_very_common(word: str, language: str) -> bool:
    """Tells whether the word is among the language's 100 commonest."""
    if language == "en":
        return english.is_very_common(word)
    return _as_listed(word.strip(), language) in _very_common(language)


@cache
def _very_common(language: str) -> frozenset[str]:
    return frozenset(word for word, _ in _commonest(language, english.VERY_COMMON_WORDS))


def _as_listed(word: str, language: str) -> str:
    listed: str = preprocess_text(word, language)  # type: ignore[arg-type]  # It takes a code too.
    return listed.translate(_simplified()) if language == "zh" else listed


@cache
def _simplified() -> dict[int, str]:
    """Maps Chinese to simplified characters, as wordfreq lists it. Its own converter would import jieba."""
    packed = gzip.decompress((wordfreq.DATA_PATH / "_chinese_mapping.msgpack.gz").read_bytes())
    return msgspec.msgpack.decode(packed, type=dict[int, str])


@lru_cache(maxsize=2)
def frequency_in(language: str) -> Callable[[str], float]:
    """Returns a function for a word's share of running text. An unlisted word counts as one in a million."""
    if language == "en":
        return english.frequency
    shares = {word.casefold(): share for word, share in word_lists.shares(language).items()}

    def listed(word: str) -> float:
        # Korean is listed without its particles and endings.
        lengths = range(len(word), 0, -1) if language == "ko" else [len(word)]
        return next((shares[word[:length]] for length in lengths if word[:length] in shares), _UNLISTED)

    def frequency(word: str) -> float:
        word = _as_listed(word, language)
        return shares.get(word) or min(map(listed, regex.split("['-]", word)))  # `l'eau` is listed as two.

    return frequency
