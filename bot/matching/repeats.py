"""Finds the openers, closers, gestures and pet phrases that a speaker's earlier replies share with a text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import regex
from msgspec.structs import replace

from bot.matching.phrasing import Phrasing, Word, is_in_italics, key_of, words_in
from bot.matching.set_texts import LONGEST_LINE, is_set_text
from bot.text import grammar
from bot.text.view import View
from bot.text.words import has_letters, is_unspaced

LAST_REPLIES = 20
_LATELY = 6  # Replies. Two uses within these make a short phrase a habit; further back it takes three.
_NOTED_REPLIES = 4  # The last ones, whose habits `worst` names.
_LONG = 6  # Words. So many in a row are no chance.
_PET_PHRASE = 4
_GESTURE = 3
_LONGEST_RUN = 24  # Words. A longer repeat is several.
_MOST_OF_A_SENTENCE = 0.6
_LEADS_ON = grammar.POSSESSIVES | grammar.CONJUNCTIONS | grammar.word_set("a an the to of")
_EXPRESSIVE = frozenset(map(hash, grammar.word_set("gaze grin smile smirk tone voice")))
_IN_THE_EYES = hash("in"), hash("eye")

_SENTENCE = regex.compile(r"[^.!?…。！？\n]+")
_NOT_PROSE = regex.compile(r"(?s)```.*?```|~~~.*?~~~|`[^`\n]*`|<[^<>]{1,300}>|https?://\S+")
_UNSPACED_BEFORE = regex.compile(r"(?r)[\p{L}ー]{0,8}")
_UNSPACED_AFTER = regex.compile(r"[\p{L}ー]{0,8}")


class Repeat(NamedTuple):
    start: int  # Of the part that an editor may change.
    end: int
    replies: int  # How many earlier ones have it.
    whole: tuple[int, int]  # With its names.


class Habit(NamedTuple):
    """A repeat in one of the last replies. It holds no text, so it may be kept."""

    age: int  # Of its reply. The last one's is 0.
    repeat: Repeat


class Repeats:
    """Knows a speaker's last replies. What the `given` texts say, such as a card, is no habit of theirs.

    Neither, for now, is a phrase about what a player has just `asked`.
    """

    def __init__(
        self,
        replies: Sequence[str],
        given: Sequence[Phrasing],
        read: Callable[[str], Phrasing],
        asked: str = "",
    ) -> None:
        self._texts, self._given = replies[-LAST_REPLIES:], given
        self._replies = [read(text) for text in self._texts]
        self._asked = {word.key for word in read(asked).words if word.is_content and _is_topic(word)}

    @cached_property
    def _given_names(self) -> frozenset[int]:
        return frozenset[int]().union(*(each.names for each in self._given))

    @cached_property
    def _names(self) -> frozenset[int]:
        return self._given_names.union(*(each.names for each in self._replies))

    @cached_property
    def _users(self) -> dict[int, int]:
        """For each run of three words that several replies have, a bit for each. The lowest is the last."""
        seen, shared = set[int](), set[int]()
        for reply in self._replies:
            shared |= seen & reply.runs
            seen |= reply.runs
        users = dict.fromkeys(shared, 0)
        for age, reply in enumerate(reversed(self._replies)):
            for run in reply.runs & shared:
                users[run] |= 1 << age
        return users

    def in_sentence(self, view: View, start: int, end: int, *, is_last: bool) -> Iterator[Repeat]:
        """Yields the repeats in a sentence of the reply that is being written."""
        is_first = start < LONGEST_LINE and not has_letters(view.words(0, start))
        lemmas = self._replies[0].lemmas
        words = words_in(view.seen, start, end, lemmas, is_first=is_first, is_last=is_last)
        for repeat in self._among(view.written, words):
            if not self._answers(word for word in words if repeat.whole[0] <= word.start < repeat.whole[1]):
                yield repeat

    def habits(self, replies: int = _NOTED_REPLIES) -> list[Habit]:
        """Returns the repeats in the last so many replies."""
        last = zip(self._texts[: -replies - 1 : -1], self._replies[::-1], strict=False)
        return [
            Habit(age, repeat)
            for age, (text, reply) in enumerate(last)
            for sentence in _SENTENCE.finditer(_NOT_PROSE.sub(lambda found: "\n" * len(found[0]), text))
            for repeat in self._among(text, reply.between(*sentence.span()))
        ]

    def worst(self, habits: Iterable[Habit]) -> list[tuple[str, int]]:
        """Names the habits, each with the number of replies that have it, the most first.

        They may have been found before the last of the given texts came, so those are looked at again.
        """
        found: list[tuple[int, str, set[int]]] = []
        for age, repeat in habits:
            text, reply = self._texts[-1 - age], self._replies[-1 - age]
            words = reply.between(*repeat.whole)
            content = [word for word in words if word.is_content]
            is_one_word = " " not in text[repeat.start : repeat.end]  # `smiles`, of `Mira smiles`
            said = _said(text, *(repeat.whole if is_one_word else repeat[:2]))
            if said and not (self._is_given(words) or self._answers(words)):
                found.append((repeat.replies, said, {word.key for word in content} or {hash(said.lower())}))
        taken: list[tuple[int, str, set[int]]] = []
        for each in sorted(found, key=lambda each: -each[0]):
            if not any(2 * len(each[2] & keys) > min(len(each[2]), len(keys)) for *_, keys in taken):
                taken.append(each)
        return [(said, count) for count, said, _ in taken]

    def _among(self, text: str, words: Sequence[Word]) -> Iterator[Repeat]:
        users = [self._users.get(word.run, 0) for word in words]
        at, words = 2, [self._as_name(word) for word in words] if any(users) else ()
        while at < len(words):
            shared, best, last, end = users[at], None, at, None
            stop = min(len(words), at + _LONGEST_RUN)
            while shared.bit_count() > 1:  # Of the runs that the same replies have, only the longest counts.
                following = shared & users[last + 1] if last + 1 < stop else 0
                part = words[at - 2 : last + 1] if following != shared else ()
                if part and self._is_habit(part, shared, len(words)):
                    if not self._is_given(part):
                        best, end = (last, shared), last
                    elif not best:  # The last words of a catchphrase are no habit by themselves.
                        end = self._last_given(words, at, last)
                shared, last = following, last + 1
            run = [word for word in words[at - 2 : best[0] + 1] if not word.is_edge] if best else []
            if best and (place := _place(text, run)) and not is_set_text(text, *place, self._is_speaker):
                yield Repeat(*place, best[1].bit_count(), (min(run[0].start, place[0]), _end(run, place[1])))
            at = end + 3 if end else at + (_LONGEST_RUN // 2 if last - at == _LONGEST_RUN else 1)

    def _answers(self, run: Iterable[Word]) -> bool:
        return not self._asked.isdisjoint(word.key for word in run)

    def _is_speaker(self, label: str) -> bool:
        keys = (key_of(word.lower(), self._replies[0].lemmas) for word in label.split())
        return label.istitle() and self._given_names.issuperset(keys)

    def _as_name(self, word: Word) -> Word:
        """Reads a sentence's first word as a name if it is one elsewhere, such as `Rose`."""
        is_name = word.has_capital and word.is_content and word.key in self._names
        return replace(word, is_name=True, is_content=False, acts=False) if is_name else word

    def _is_habit(self, run: Sequence[Word], users: int, sentence: int) -> bool:
        """Judges a run of words from a sentence that has so many."""
        if not (words := [word for word in run if not word.is_edge]):
            return False
        # In a language whose verbs cannot be told, most of a sentence is taken to have one.
        is_most = len(run) >= _MOST_OF_A_SENTENCE * sentence and any(word.is_foreign for word in words)
        acts = is_most or any(word.acts for word in words)
        content = [word for word in words if word.is_content]
        spelled = sum(word.size for word in words if word.is_name and word.is_unspaced)
        size = sum(word.size for word in words) - max(0, spelled - 1)  # A long name is one word too.
        is_frequent = users.bit_count() > 2 or users.bit_count() == (users % (1 << _LATELY)).bit_count()
        if words[0].is_unspaced and len(content) < 2 and size < _LONG:  # An ending of grammar: `だと思います`
            is_habit = run[0].is_edge and size >= _GESTURE and is_frequent
        elif run[0].is_edge:  # `Ah,` or `She smiles` or `With a sigh`
            is_habit = (users % (1 << _NOTED_REPLIES)).bit_count() > 2 or (is_frequent and size > 1)
            is_habit &= bool(content) or size >= _PET_PHRASE
        elif run[-1].is_edge and size >= _GESTURE:  # `What do you do?`
            is_habit = is_frequent and acts
        elif len(content) < 2 and size < _LONG:
            is_habit = False
        elif any(word.is_body for word in words) and size >= _GESTURE:
            is_gesture = acts or words[0].is_foreign or (size > _PET_PHRASE and _is_expression(words))
            is_habit = (is_frequent or size >= _LONG) and is_gesture
            if len(words) == _GESTURE and words[1].is_body:  # Any story has `her voice dropped` twice.
                is_habit &= users.bit_count() > 2
        else:  # Without a verb it names a thing or a place: `the door of the old chapel`.
            is_often = size >= _LONG or (size >= _PET_PHRASE and users.bit_count() > 2)
            is_habit = is_often and bool(content) and acts
        return is_habit

    def _last_given(self, words: Sequence[Word], first: int, last: int) -> int | None:
        """Returns the place of the last of these words that ends a run which a given text has."""
        places = range(last, first - 1, -1)
        return next((at for at in places if any(words[at].run in each.runs for each in self._given)), None)

    def _is_given(self, run: Sequence[Word]) -> bool:
        words = [word for word in run if not word.is_edge]
        if pairs := [
            one.key ^ other.key for one, other in pairwise(each for each in words if each.is_content)
        ]:
            known = sum(any(pair in each.pairs for each in self._given) for pair in pairs)
            return known > 0 and 2 * known >= len(pairs)
        if runs := [word.run for word in words[2:]]:
            return any(each.runs.issuperset(runs) for each in self._given)
        return any(tuple(word.key for word in words) in each.quoted_starts for each in self._given)


def _is_topic(word: Word) -> bool:
    """Tells a word that a question may be about. One character of a script without spaces says too little."""
    return not (word.is_body or word.is_unspaced or word.acts)


def _is_expression(words: Sequence[Word]) -> bool:
    """Tells `a smirk on his face` and `a glint in her eyes` from `the mask on his face`."""
    keys = [word.key for word in words]
    return not _EXPRESSIVE.isdisjoint(keys) or _IN_THE_EYES in zip(keys, keys[2:], strict=False)


def _said(text: str, start: int, end: int) -> str:
    """Returns a habit as it is named. A script without spaces is not cut in the middle of a short phrase."""
    if is_unspaced(text[start:end]):
        before, after = _UNSPACED_BEFORE.match(text, 0, start), _UNSPACED_AFTER.match(text, end)
        start, end = before.start() if before else start, after.end() if after else end
    said = " ".join(regex.sub(r"[*_~|]", "", text[start:end]).split())
    is_opener = not has_letters(text[: min(start, LONGEST_LINE)])
    return said if " " in said or is_opener or is_in_italics(text, start) or is_unspaced(said) else ""


def _end(run: Sequence[Word], changeable_end: int) -> int:
    """Returns where a run's last word of content or last name ends."""
    return max([changeable_end, *(word.end for word in run if word.is_content or word.is_name)])


def _place(text: str, run: Sequence[Word]) -> tuple[int, int] | None:
    """Returns the place of the run's longest part without a name, which an editor must not change."""
    parts = (list(part) for is_left, part in groupby(run, lambda word: word.is_name) if not is_left)
    words = max(parts, key=len, default=[])
    while (
        words and text[words[-1].start : words[-1].end] in _LEADS_ON and text.startswith(" ", words[-1].end)
    ):
        words.pop()
    return (words[0].start, words[-1].end) if words else None
