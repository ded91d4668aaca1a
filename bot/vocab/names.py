"""Tells a name from a word in English, and lists names to use instead of a banned one."""

import re
from collections.abc import Mapping
from functools import cache
from itertools import takewhile

from simplemma.strategies.dictionaries import DefaultDictionaryFactory

from bot.bias.nudged_tokens import MOST_HARM, RAREST_SHARE
from bot.concurrency.pacing import paced
from bot.vocab import english, word_lists

# Each serves for any gender, as a first name and as a surname, and passes for a place.
SPARE_NAMES = (
    *("Ainsley", "Arden", "Avery", "Bellamy", "Blair", "Cameron", "Carey", "Cassidy", "Corey", "Dallas"),
    *("Darby", "Darcy", "Delaney", "Devon", "Ellery", "Ellis", "Emery", "Finley", "Greer", "Hadley"),
    *("Harley", "Hollis", "Kelsey", "Kendall", "Kerry", "Lennox", "Lindsay", "Linley", "Marlowe", "Merritt"),
    *("Monroe", "Morgan", "Murphy", "Oakley", "Perry", "Peyton", "Ramsey", "Reese", "Ridley", "Shannon"),
    *("Shelby", "Sidney", "Sloane", "Sutton", "Tatum", "Tierney", "Tracy", "Whitney"),
)
# A dictionary has these in lower case too, but with a capital they are all but always names.
_MOSTLY_NAMES = {
    *("anna", "aria", "astra", "aurora", "ben", "bob", "celeste", "daisy", "eve", "felix", "finn", "hazel"),
    *("henry", "holly", "iris", "ivy", "jack", "jake", "jasper", "joe", "john", "leo", "lily", "luna"),
    *("lyra", "maria", "marina", "martin", "matt", "max", "maya", "mike", "nova", "oliver", "peter", "robin"),
    *("rowan", "ruby", "sally", "stella", "thorne", "tom", "vera", "victoria", "violet", "willow"),
}
_NOT_PEOPLE = re.compile(
    r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|(?:Jan|Febr)uary|March|April|May|June|July|August|October"
    r"|(?:Sept|Nov|Dec)ember|Gods?|Christ(?:mas)?|Jesus|Lord|Lady|Sir|Mom|Dad|Earth|French|German|Latin|\w{3,}(?:ish|ese)"
)
_WORD = re.compile(r"[^\W\d_]+")
_ENGLISH_SHARE = 0.75
_ENDS_AS_A_WORD = re.compile(r"(?:[^imle]ly|...ing|...ed|ness|ers)\Z")
_ACTS = r"(?:['’]s\b| (?:[a-z]+(?:ed|s)|had|did|said|took|felt|sat|stood|came|went|knew|saw|ran|[cw]ould)\b)"
_SHORT = 8  # Letters. A longer unknown word needs a verb after it to count as a name.
_COMMON_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐许"
    "韩冯邓曹彭曾肖田董潘袁蔡蒋杜叶程苏魏吕丁沈姚卢姜崔陆顾秦萧楚"
)
_UNSPACED_NAME = re.compile(rf"[{_COMMON_SURNAMES}]\w{{1,2}}|[ァ-ヶー・]{{2,}}")


@cache
def dictionary() -> Mapping[str, str]:
    """Returns every form of English words, with its lemma. The first call reads a file, and takes 25 MB."""
    return DefaultDictionaryFactory().get_dictionary("en")


@cache
def dictionary_text() -> str:
    """Returns the dictionary's words, each between two line breaks. Searching that is far quicker."""
    return "\n".join(["", *paced(dictionary()), ""])


def lemma_of(word: str) -> str:
    return dictionary().get(word, word).lower()


def ordinary_shares() -> dict[str, float]:
    """Returns the share of English text of each word that is not a name, down to very rare ones. Blocks."""
    bands = takewhile(lambda band: band[0] >= RAREST_SHARE, word_lists.bands("en", "large"))
    everyday, lemmas = english.commoner_than(MOST_HARM), dictionary()
    return {
        word: share
        for share, words in paced(bands)
        for word in words
        if (lemmas[word].islower() if word in lemmas else word in everyday)  # The dictionary lacks `her`.
    }


def is_name(word: str, text: str) -> bool:
    """Tells whether a capitalised `word` of `text` is a name. Only in English: German capitalises nouns."""
    if not _is_english(text, word) or _NOT_PEOPLE.fullmatch(word) or word.lower() in _WORD.findall(text):
        return False
    if word.lower() in _MOSTLY_NAMES:
        return True
    escaped, is_word = re.escape(word), _is_word(word.lower())
    prose = "\n".join(line for line in text.split("\n") if not _is_title(line))
    before = r"\b(?!(?:the|an?)\b)[a-z]+" + ",?" * (not is_word)
    if re.search(rf"(?:{before}|\b(?:Mrs?|Ms|Dr)\.) {escaped}\b", prose):
        return True  # Only a name has a capital in the middle of a sentence.
    if is_word or _ENDS_AS_A_WORD.search(word) or max(map(ord, word)) >= 0x250:
        return False
    is_unknown = (
        len(word) <= _SHORT
        and word.lower() not in english.ranks()
        and not re.search(r"(.)\1\1|(..)\2", word.lower())
    )
    return is_unknown or word in dictionary() or bool(re.search(escaped + _ACTS, text))


def is_other_name(old: str, new: str, text: str) -> bool:
    """Tells whether a model that put `new` for `old` in `text` may have changed one name for another."""
    if _UNSPACED_NAME.fullmatch(old):
        return bool(_UNSPACED_NAME.fullmatch(new))
    words = new.split(" ")
    if not (
        old.istitle() and len(words) == len(old.split()) and all(w.isalpha() and w.istitle() for w in words)
    ):
        return False
    return not _is_english(text, old) or all(
        w.lower() in _MOSTLY_NAMES or not _is_word(w.lower()) for w in words
    )


def _is_english(text: str, name: str) -> bool:
    """Tells whether the text around a name is English, by its lower-case words, or by all if it has none."""
    words = [word for word in _WORD.findall(text) if len(word) > 1 and word.lower() != name.lower()]
    others = [word for word in words if word.islower()] or words
    return sum(_is_word(word.lower()) for word in others) >= _ENGLISH_SHARE * len(others)


def _is_title(line: str) -> bool:
    words = _WORD.findall(line)
    is_open = not line.rstrip('*_"” ').endswith((".", "!", "?", ","))
    return line.startswith("#") or (is_open and all(word[0].isupper() or len(word) <= 3 for word in words))


def _is_word(word: str) -> bool:
    return word in dictionary() or english.is_very_common(word)  # The dictionary lacks `her`, for one.
