"""Finds what a model overuses in its last replies."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from bot.engine.preparation import given_phrasing_of, phrasing_of
from bot.matching import overuse
from bot.matching.matcher import Matcher
from bot.matching.overuse import Overused
from bot.matching.phrasing import key_of
from bot.matching.repeats import LAST_REPLIES, Repeats
from bot.matching.scanner import all_hits
from bot.matching.set_texts import without_trackers
from bot.text.words import is_unspaced
from bot.vocab import languages
from bot.vocab.names import dictionary

_MOST = 25  # Discord's bounds on a menu's options, and on the characters of each.
_LONGEST = 100
_GIVEN_MESSAGES = 60


class Talk(NamedTuple):
    """A conversation's last messages, the oldest first."""

    replies: Sequence[tuple[str, str]]  # The model's, each after its speaker's name.
    others: Sequence[str]


def overused(talk: Talk, matcher: Matcher, language: str) -> list[Overused]:
    """Returns each speaker's habits and then what all replies overuse, unless a list catches it. Blocks.

    It leaves out trackers, the names that the others use, and names that are also words, such as `Rose`.
    """

    def is_offered(each: Overused) -> bool:
        return len(each.text) <= _LONGEST and not all_hits(matcher, each.text)

    habits: list[Overused] = []
    for habit in sorted(_habits(talk, matcher), key=lambda each: -each.replies):
        if is_offered(habit) and not _overlaps(habit, habits):
            habits.append(habit)
    texts = [without_trackers(text) for _, text in talk.replies]
    frequency = languages.frequency_in(languages.detect("\n".join(texts), language))
    names = frozenset[int]().union(*(phrasing_of(text).names for text in talk.others[-_GIVEN_MESSAGES:]))
    read = [phrasing_of(text) for _, text in talk.replies[-LAST_REPLIES:]]
    own_names = (
        frozenset[int]().union(*(each.names for each in read)).difference(*(each.plain_keys for each in read))
    )
    found = (
        each
        for each in overuse.find(texts, frequency)
        if names.isdisjoint(_keys(each.text.split()))
        and own_names.isdisjoint(_keys(filter(dictionary().__contains__, each.text.split())))
    )
    rest = (each for each in found if is_offered(each) and not _overlaps(each, habits))
    return [*habits[:_MOST], *islice(rest, max(0, _MOST - len(habits)))]


def _habits(talk: Talk, matcher: Matcher) -> Iterator[Overused]:
    by_speaker: dict[str, list[str]] = defaultdict(list)
    for speaker, text in talk.replies:
        by_speaker[speaker].append(text)
    given = (
        *map(given_phrasing_of, talk.others[-_GIVEN_MESSAGES:]),
        *map(phrasing_of, matcher.allowed_texts),
    )
    for replies in by_speaker.values():
        repeats = Repeats(replies, given, phrasing_of)
        yield from (Overused(*each) for each in repeats.worst(repeats.habits(LAST_REPLIES)))


def _overlaps(new: Overused, known: Sequence[Overused]) -> bool:
    """Tells whether the words of `new` lie within those of a known phrase, or hold them."""
    edge = "" if is_unspaced(new.text) else " "
    own, *others = (edge + each.text.lower().replace("’", "'") + edge for each in (new, *known))
    return any(own in other or other in own for other in others)


def _keys(words: Iterable[str]) -> Iterator[int]:
    return (key_of(word.partition("'")[0], dictionary()) for word in words)
