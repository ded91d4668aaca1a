"""Finds the plain and the short forms of a speaker's name, such as `Jo` for `[GM] Dr. Jo March 🌙`."""

import unicodedata

import regex

from bot.text.grammar import word_set

_BRACKETED = regex.compile(r"[(\[{（【<][^)\]}）】>]*(?:[)\]}）】>]|\Z)")
_SUFFIX = regex.compile(r"\s[|/•·~].*|,.*|\s[:;]\w\Z")  # `Ann | she/her`, `Mira, the keeper`, `Lee :3`
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:['’-][\p{L}\p{N}][\p{L}\p{N}\p{M}]*)*")
_ACCENTS = regex.compile(r"(?<=\p{Latin})\p{Mn}+")
_KOREAN = regex.compile(r"\p{Hangul}{3}")  # A family name, and a given one.
_TITLES = word_set(
    """a an xx the lady lord sir dame miss mr mrs ms dr st doctor captain king queen prince princess old young
    little your and of von van der del de la professor prof master mistress father mother sister brother"""
)


def plain_letters(text: str) -> str:
    """Returns the text without accents, fancy letters and curly apostrophes, as people type a name."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))).replace(
        "’", "'"
    )


def words_in_name(name: str) -> list[str]:
    """Returns a name's words without what stands in brackets, unless nothing else does."""
    name = plain_letters(name)
    return _WORD.findall(_BRACKETED.sub(" ", name)) or _WORD.findall(name)


def own_words(name: str) -> list[str]:
    """Returns the words of the name itself, without tags, titles and remarks."""
    words = words_in_name(_SUFFIX.sub("", name)) or words_in_name(name)
    return [word for word in words if word.lower() not in _TITLES] or words


def short_forms(name: str) -> list[str]:
    """Returns the name without its tags, without its titles, and its first and last word alone."""
    own = own_words(name)
    forms: tuple[str, ...] = (
        " ".join(words_in_name(name)),
        " ".join(own),
        " ".join(own[:2]),
        *own[:1],
        *own[-1:],
    )
    forms += (own[0][1:],) if own and _KOREAN.fullmatch(own[0]) else ()
    return [form for form in dict.fromkeys(forms) if form and not form.isdigit()]


def derived_forms(name: str) -> tuple[str, str, str]:
    """Returns a name's plural, as in `Ashworths`, and the words for a people: `Eldorian`, `Eldorians`."""
    people = name + "n" if name.endswith("a") else name.rstrip("ey") + "ian"
    return name + ("es" if name.endswith(("s", "x", "z", "ch", "sh")) else "s"), people, people + "s"
