"""Finds what a model overuses in its last replies."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from bot import packs
from bot.engine.preparation import given_phrasing_of, phrasing_of
from bot.matching import overuse
from bot.matching.matcher import Matcher
from bot.matching.overuse import Overused
from bot.matching.phrasing import KATAKANA, key_of
from bot.matching.repeats import LAST_REPLIES, Repeats
from bot.matching.scanner import all_hits
from bot.matching.set_texts import without_trackers
from bot.text import grammar
from bot.text.words import is_unspaced
from bot.vocab import languages
from bot.vocab.names import dictionary

_MOST = 25  # Discord's bounds on a menu's options, and on the characters of each.
_LONGEST = 100
_GIVEN_MESSAGES = 60
_LONG_PHRASE = 4  # Words. So many in a row are a wording, whatever they are.
_NOUN_SHARE = 1 / 4  # Of a word's uses.
_SMALL = grammar.SUBJECTS | grammar.word_set("me him us them not")
_BEFORE_A_THING = grammar.POSSESSIVES | {"the"}


class Talk(NamedTuple):
    """A conversation's last messages, the oldest first."""

    replies: Sequence[tuple[str, str]]  # The model's, each after its speaker's name.
    others: Sequence[str]


def overused(talk: Talk, matcher: Matcher, language: str) -> list[Overused]:
    """Returns each speaker's habits and then what all replies overuse, unless a list catches it. Blocks.

    It leaves out trackers, a story's names and things, and what is only grammar.
    """

    def is_offered(each: Overused) -> bool:
        return len(each.text) <= _LONGEST and not all_hits(matcher, each.text)

    habits: list[Overused] = []
    for habit in sorted(_habits(talk, matcher), key=lambda each: -each.replies):
        if is_offered(habit) and not _overlaps(habit, habits):
            habits.append(habit)
    texts = [without_trackers(text) for _, text in talk.replies]
    language = languages.detect("\n".join(texts), language)
    frequency = languages.frequency_in(language)
    has_name, things = _name_finder(talk, language), _things(texts)
    found = (
        each
        for each in overuse.find(texts, frequency)
        if not has_name(each.text) and _is_wording(each.text.split(), things)
    )
    rest = (each for each in found if is_offered(each) and not _overlaps(each, habits))
    return [*habits[:_MOST], *islice(rest, max(0, _MOST - len(habits)))]


def _name_finder(talk: Talk, language: str) -> Callable[[str], bool]:
    """Returns a function that tells whether a phrase has a name which is not the model's habit.

    Those are the names that the others use, those of a scene, and names that are also words, such as `Rose`.
    """
    last = talk.replies[-LAST_REPLIES:]
    scene = [text for speaker, text in last if speaker]
    plain = frozenset[int]().union(*(phrasing_of(text).plain_keys for _, text in last))
    given = _names_in(talk.others[-_GIVEN_MESSAGES:])
    if language != "de":  # German gives every noun a capital.
        given |= _names_in(scene) - plain
    own = _names_in(text for _, text in last) - plain

    def has_name(phrase: str) -> bool:
        words = phrase.split()
        return bool(
            (scene and all(map(KATAKANA.match, phrase)))
            or not given.isdisjoint(_keys(words))
            or not own.isdisjoint(_keys(filter(dictionary().__contains__, words)))
        )

    return has_name


def _names_in(texts: Iterable[str]) -> frozenset[int]:
    return frozenset[int]().union(*(phrasing_of(text).names for text in texts))


def _things(texts: Sequence[str]) -> set[str]:
    """Returns the words that often are nouns after `the` or `her`, except the packs' own."""
    words = re.findall(r"\w+|[^\w\s]", "\n".join(texts).lower())
    uses = Counter(words)
    as_nouns = Counter(
        word
        for before, word, after in zip(words, words[1:], words[2:], strict=False)
        if before in _BEFORE_A_THING and (_is_grammar(after) or grammar.is_past(after) or not after.isalpha())
    )
    known = {
        form
        for name in ("overused", "cliches")
        for entry in packs.load(name).entries
        for form in entry.spellings
    }
    return {word for word, count in as_nouns.items() if count >= _NOUN_SHARE * uses[word]} - known


def _is_wording(words: Sequence[str], things: Container[str]) -> bool:
    """Tells `she murmured` from a thing such as `her notepad`, and from grammar such as `let the`."""
    content = [word for word in words if not _is_grammar(word)]
    is_fragment = words[-1] in grammar.DETERMINERS and len(content) < 2
    is_frame = words[-1] == "of" and bool(content)  # `the weight of`
    return (
        len(words) >= _LONG_PHRASE
        or is_frame
        or (not is_fragment and any(word not in things for word in content))
    )


def _is_grammar(word: str) -> bool:
    return word in _SMALL or grammar.is_function_word(word) or grammar.is_auxiliary(word)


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
