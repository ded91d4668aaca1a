"""A sentence as a model gets it to mend, and whether an answer may take its place."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import regex

from bot.bias.draft import Sentence
from bot.bias.markdown import View
from bot.bias.matcher import Matcher
from bot.bias.scanner import all_hits
from bot.bias.text import is_unspaced
from bot.vocab import english

LONGEST = 1000
_EDGE_MARKS = '*_~|"“”„«»「」『』'
_QUOTES = re.compile('["“”]')
_MARKS = re.compile(r"""[*_~|`"“”„«»「」『』()\[\]\n]""")
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\p{L}\p{M}\p{N}]+")
# Names in the middle of a sentence, numbers, addresses and mentions.
_TO_KEEP = regex.compile(r"(?<=[\p{L},] |\b(?:Mrs?|Ms|Dr)\. )\p{Lu}\p{Ll}+|\d+|https?://[^\s)]+|<[@#:a]\S+>")
_ABOUT_THE_TASK = re.compile(
    r"(?i)\b(?:sentences?|synonyms?|rewrit\w+|rephras\w+|reword\w*|edit(?:ed)?|revised|replace[ds]?"
    r"|as an ai|language model"
    r"|(?:can(?:no|['’])t|won['’]t|unable to|not able to) (?:help|assist|comply|do th|fulfil|provide)\w*)\b"
    r"|\A(?:sure|certainly|of course|okay|here(?:['’]s| is| you go))\b"
)
_ENDS = re.compile(r"[.!?…。！？]\W*\Z")
_SLACK = 20  # Characters that a short sentence may grow or shrink by.
_JUDGED_FROM = 5  # Other words. A shorter sentence may be reworded whole.
_LEAST_KEPT = 0.4
_MOST_LOST = 3  # Words beside the hits. A model that loses more has left out a clause.
_ENGLISH_SHARE = 0.7  # Of a text's words, among the common English ones.


@dataclass(frozen=True)
class Passage:
    """`text` lacks the marks around the sentence, which belong to its line or to longer spans."""

    lead: str
    text: str
    trail: str
    places: tuple[tuple[int, int], ...]  # Of the hits in `text`, without overlaps.
    entry_ids: tuple[str, ...]
    previous: str  # The sentence before.

    @classmethod
    def of(cls, view: View, sentence: Sentence) -> Self | None:
        """None if it cannot be mended: it is too long, or a hit lies in the marks around it."""
        text, (start, end, hits) = view.written, sentence
        first = start + len(view.line_prefix(start))
        first, last = (
            end - len(text[first:end].lstrip(_EDGE_MARKS)),
            start + len(text[start:end].rstrip().rstrip(_EDGE_MARKS)),
        )
        if not 0 < last - first <= LONGEST:
            return None
        while last < end and any(
            s.start >= first and s not in view.spans_at(end) for s in view.spans_at(last)
        ):
            last += 1
        first = min(
            [
                first,
                *(s.start for s in view.spans_at(first) if s.start >= start and s not in view.spans_at(last)),
            ]
        )
        places: list[tuple[int, int]] = []
        for hit in hits:
            if not first <= hit.start < hit.end <= last:
                return None
            if not places or hit.start - first >= places[-1][1]:
                places.append((hit.start - first, hit.end - first))
        previous = text[view.sentence_start(max(0, start - 1)) : start].strip()
        ids = tuple(hit.entry_id for hit in hits)
        return cls(text[start:first], text[first:last], text[last:end], tuple(places), ids, previous)

    @property
    def terms(self) -> list[str]:
        """The banned words as the sentence has them."""
        return list(
            dict.fromkeys(
                re.sub(r"[*~|`]", "", self.text[start:end]) or self.text[start:end]
                for start, end in self.places
            )
        )

    @property
    def may_be_english(self) -> bool:
        return not _is_foreign([*_words(self.previous), *_words(self._rest())])

    def accepted(self, answer: str, matcher: Matcher) -> str | None:
        """The answer as it is to be written, or None if it is not this sentence without its hits."""
        new = self._in_own_style(answer.strip())
        is_good = (
            new and self._has_same_shape(new) and self._says_the_same(new) and not all_hits(matcher, new)
        )
        return new if is_good else None

    def _in_own_style(self, new: str) -> str:
        """Models put their answer in quotation marks, and straighten curly ones."""
        quotes = _QUOTES.findall(self.text)
        if len(_QUOTES.findall(new)) == len(quotes) + 2 and _QUOTES.match(new) and _QUOTES.match(new[-1]):
            new = new[1:-1]
        if len(_QUOTES.findall(new)) == len(quotes):
            new = _QUOTES.sub(lambda _: quotes.pop(0), new)
        if not _ENDS.search(self.text):
            new = new.removesuffix(".")
        return new.replace("'", "’") if "’" in self.text and "'" not in self.text else new

    def _has_same_shape(self, new: str) -> bool:
        old, hit_length = self.text, sum(end - start for start, end in self.places)
        return (
            (len(old) - hit_length) * 0.6 - _SLACK <= len(new) <= len(old) * 1.4 + _SLACK
            and _MARKS.findall(new) in (_MARKS.findall(old), _MARKS.findall(self._rest()))
            and [span.opener for span in View.of(new).spans_at(len(new))]
            == [span.opener for span in View.of(old).spans_at(len(old))]
            and (bool(_ENDS.search(new)) or not _ENDS.search(old))
            and len(View.of(new).sentences())
            <= len(View.of(old).sentences()) + any(not self.text[start].isalnum() for start, _ in self.places)
        )

    def _says_the_same(self, new: str) -> bool:
        rest = self._rest()
        words, kept = _words(rest), Counter(_words(rest)) & Counter(_words(new))
        first = next(iter(_WORD.findall(self.text[: self.places[0][0]])), "")
        names = [
            *_TO_KEEP.findall(rest),
            *[first]
            * (
                first.istitle()
                and first.isascii()
                and first.lower() not in english.ranks()
                and english.is_english(rest)
            ),
        ]
        # A model that is instructed in English is apt to answer in it.
        is_translated = not self.may_be_english and english.is_english(new)
        may_be_reworded = len(words) < _JUDGED_FROM and not is_translated
        remarks = {found.lower() for found in _ABOUT_THE_TASK.findall(new)}
        return (
            all(name in new for name in names)
            and (may_be_reworded or kept.total() >= _LEAST_KEPT * len(words))
            and len(words) - len(_words(new)) <= max(_MOST_LOST, len(words) // 8)
            and _is_same_script(self.text, new)
            and not remarks - {found.lower() for found in _ABOUT_THE_TASK.findall(self.text)}
            and not (
                self.previous
                and _holds(_words(new), _words(self.previous))
                and not _holds(words, _words(self.previous))
            )
        )

    def _rest(self) -> str:
        """The sentence without its hits."""
        bounds = [0, *(bound for place in self.places for bound in place), len(self.text)]
        return "x".join(self.text[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True))


def _words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text.lower()) if word != "x"]


def _holds(words: Sequence[str], part: Sequence[str]) -> bool:
    return bool(part) and (
        list(words) == list(part) or (len(part) > 2 and f" {' '.join(part)} " in f" {' '.join(words)} ")
    )


def _is_same_script(old: str, new: str) -> bool:
    return is_unspaced(old) == is_unspaced(new) and _is_latin(old) == _is_latin(new)


def _is_latin(text: str) -> bool:
    letters = [character for character in text if character.isalpha()]
    return 2 * sum(ord(letter) < 0x250 for letter in letters) >= len(letters)


def _is_foreign(words: Sequence[str]) -> bool:
    return sum(word in english.ranks() for word in words) < _ENGLISH_SHARE * len(words)
