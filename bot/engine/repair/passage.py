"""Prepares a sentence for a model to mend, and judges whether an answer may take its place."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Self

from bot.editing.draft import Sentence
from bot.engine.repair.answer_check import is_foreign, says_the_same, words_of
from bot.matching.matcher import Matcher
from bot.matching.scanner import all_hits
from bot.text.json_text import unescaped
from bot.text.spans import Dialect, RegionKind
from bot.text.view import View

LONGEST = 1000
EXAMPLES = (  # For the editor. A weak model may give one of these answers as its own.
    ("Tom waited, [[his heart in his throat]].", "Tom waited."),
    ("[[A wave of dread washed over]] Ann.", "Ann was afraid."),
)
_EDGE_MARKS = '*_~|"“”„«»「」『』'
_QUOTES = re.compile('["“”]')
_MARKS = re.compile(r"""\*\*|__|~~|\|\||[*_~|`"“”„«»「」『』()\[\]\n]""")
_SPEECH_MARKS = re.compile(r'["“”„«»「」『』\n]')
_ENDS = re.compile(r"[.!?…。！？]\W*\Z")
_SLACK = 20  # Characters that a short sentence may grow by.


@dataclass(frozen=True)
class Passage:
    """A sentence to mend. `text` lacks the marks around it, which belong to its line or to longer spans."""

    lead: str
    text: str
    trail: str
    places: tuple[tuple[int, int], ...]  # Of the hits in `text`, without overlaps.
    entry_ids: tuple[str, ...]
    previous: str  # The sentence before.
    dialect: Dialect

    @classmethod
    def of(cls, view: View, sentence: Sentence) -> Self | None:
        """Returns the sentence's passage, or None if it is too long or a hit lies in the marks around it."""
        text, (start, end, hits) = view.written, sentence
        first = end - len(text[start + len(view.line_prefix(start)) : end].lstrip())
        inside = _without_edges(view.seen, first, end)
        has_inner_markup = any(kind is not RegionKind.ESCAPE for _, _, kind in view.regions(*inside))
        has_link = any(kind is RegionKind.LINK for _, _, kind in view.regions(first, end))
        first, last = view.whole(
            *(_without_edges(text, first, end) if has_inner_markup or has_link else inside)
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
            if places and hit.start - first < places[-1][1]:
                places[-1] = places[-1][0], max(hit.end - first, places[-1][1])
            else:
                places.append((hit.start - first, hit.end - first))
        own = text[first:last]
        for at, until, kind in reversed(view.regions(first, last)) if view.state_at(first).json else ():
            # The editor reads `é`, not its escape. That of a backslash or a line break has to stay.
            if kind is RegionKind.ESCAPE and (said := unescaped(text[at:until])) >= " " and said != "\\":
                own, less = own[: at - first] + said + own[until - first :], until - at - 1
                places = [(a - less * (a > at - first), b - less * (b > at - first)) for a, b in places]
        previous = view.plain(view.sentence_start(max(0, start - 1)), start).text.strip()
        ids = tuple(hit.entry_id for hit in hits)
        return cls(text[start:first], own, text[last:end], tuple(places), ids, previous, view.dialect)

    @property
    def terms(self) -> list[str]:
        """The banned words as the sentence has them."""
        return list(
            dict.fromkeys(
                re.sub(r"[*~|`]|</?\w+>", "", self.text[start:end]) or self.text[start:end]
                for start, end in self.places
            )
        )

    @property
    def marked(self) -> str:
        """The text with its hits in `[[ ]]`."""
        text = self.text
        for start, end in reversed(self.places):
            text = f"{text[:start]}[[{text[start:end]}]]{text[end:]}"
        return text

    @property
    def may_be_english(self) -> bool:
        return not is_foreign([*words_of(self.previous), *words_of(self._without_hits())])

    def accepted(self, answer: str, matcher: Matcher) -> str | None:
        """Returns the answer as it is to be written, or None if it is not this sentence without its hits."""
        answer = answer if "[[" in self.text else answer.replace("[[", "").replace("]]", "")
        new = self._in_own_style(answer.strip())
        is_good = (
            new
            and not any(words_of(new) == words_of(example) for _, example in EXAMPLES)
            and self._has_same_shape(new)
            and says_the_same(self.text, self.places, new, self.previous)
            and self._has_fewer_hits(new, matcher)
            and not any(
                re.search(r"[-.*_ ]".join(map(re.escape, term)), new, re.I) for term in self.terms if term[2:]
            )
        )
        return new if is_good else None

    def likeness(self, answer: str) -> float:
        """Returns the share of words that the answer and this sentence without its hits have in common."""
        own, other = Counter(words_of(self._without_hits())), Counter(words_of(answer))
        return (own & other).total() / ((own | other).total() or 1)

    def _has_fewer_hits(self, new: str, matcher: Matcher) -> bool:
        """Whether `new` has no ban and no new hit, and fewer hits than before."""
        old, left = (all_hits(matcher, text, self.dialect) for text in (self.text, new))
        old_preferences = {hit.entry_id for hit in old if hit.is_preference or hit.entry_id in matcher.limits}
        return not left or (len(left) < len(old) and old_preferences.issuperset(hit.entry_id for hit in left))

    def _in_own_style(self, new: str) -> str:
        """Undoes a model's habits: quoting its answer, closing an open quote, straightening curly ones."""
        quotes = _QUOTES.findall(self.text)
        if new[:1] == new[-1:] == "'" and not self.text.startswith("'"):
            new = new[1:-1]
        extra = len(_QUOTES.findall(new)) - len(quotes)
        has_first = bool(_QUOTES.match(new)) and (extra == 2 or not _QUOTES.match(self.text))
        has_last = bool(_QUOTES.match(new[-1:])) and (extra == 2 or not _QUOTES.match(self.text[-1]))
        if extra == has_first + has_last:
            new = new[has_first : len(new) - has_last]
        if len(_QUOTES.findall(new)) == len(quotes):
            new = _QUOTES.sub(lambda _: quotes.pop(0), new)
        if not _ENDS.search(self.text):
            new = new.removesuffix(".")
        return new.replace("'", "’") if "’" in self.text and "'" not in self.text else new

    def _has_same_shape(self, new: str) -> bool:
        old, before, after = self.text, View.of(self.text, self.dialect), View.of(new, self.dialect)
        marks, remaining = _MARKS.findall(new), iter(old_marks := _MARKS.findall(old))
        return (
            len(new) <= len(old) * 1.4 + _SLACK
            and all(mark in remaining for mark in marks)  # A cut may take emphasis or brackets along.
            and _SPEECH_MARKS.findall(new) == _SPEECH_MARKS.findall(old)
            and all(
                count % 2 == 0
                for mark, count in (Counter(old_marks) - Counter(marks)).items()
                if mark[0] in "*_~|`"
            )
            and self._keeps_what_is_not_prose(before, after)
            and [s.opener for s in after.spans_at(len(new))] == [s.opener for s in before.spans_at(len(old))]
            and (bool(_ENDS.search(new)) or not _ENDS.search(old))
            and len(after.sentences()) <= len(before.sentences()) + 1
            and new.count(":") <= old.count(":")  # A label, such as "Answer:".
            and new.count("@") <= old.count("@")
            and not after.line_prefix(0)
        )

    def _keeps_what_is_not_prose(self, before: View, after: View) -> bool:
        """Whether the tags, addresses and code are unchanged. Code may change where it holds a hit."""
        old, new = (view.not_prose(0, len(view.written)) for view in (before, after))
        return len(old) == len(new) and all(
            before.written[first:last] == after.written[slice(*other)]
            or any(first <= start and end <= last for start, end in self.places)
            for (first, last), other in zip(old, new, strict=True)
        )

    def _without_hits(self) -> str:
        """Returns the sentence without its hits."""
        bounds = [0, *(bound for place in self.places for bound in place), len(self.text)]
        return " ".join(self.text[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True))


def _without_edges(text: str, start: int, end: int) -> tuple[int, int]:
    part = text[start:end]
    return end - len(part.lstrip(_EDGE_MARKS)), start + len(part.rstrip().rstrip(_EDGE_MARKS))
