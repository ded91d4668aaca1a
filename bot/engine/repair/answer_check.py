"""Tells whether an editor's answer still says what its passage said. It passes cuts, and edits near a hit."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import regex

from bot.patterns import SMALL_WORDS
from bot.text.grammar import SUBORDINATORS, has_main_clause, word_set
from bot.text.words import is_unspaced
from bot.vocab import english, names

_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\p{L}\p{M}\p{N}]+")
_ABOUT_THE_TASK = re.compile(
    r"(?i)\b(?P<task>sentences?|passage|synonyms?|rewrit\w+|rephras\w+|reword\w*|edit(?:ed)?|revised|replace[ds]?"
    r"|as an ai|language model|please provide)\b"
    r"|\b(?P<refusal>can(?:no|['’])t|won['’]t|unable to|not able to)"
    r"(?: (?:help|assist|comply|do th|fulfil)|\W*\Z)"
    r"|\A(?P<preamble>sure|certainly|of course|okay|here(?:['’]s| is| you go))\b"
    r"|\A(?P<assent>understood|got it|ok|done|noted|i(?:['’]m| am) sorry)\W*\Z"
    r"|\b(?P<farewell>hope (?:that|this|it) (?:works|helps)|let me know)\b"
)
_PERSONS = {
    word: person
    for person, words in enumerate(("i me my", "he him his", "she her hers", "we us our", "you your"))
    for word in words.split()
}
_SPEAKER = ("i", "me", "my")
_NEGATIONS = frozenset({"not", "never", "no", "cannot", "nobody", "without", "t"})
_GRAMMAR = SMALL_WORDS | {"even", "perhaps", "still", "yet", "like", "though", "because", "never"}
_NUMBERS = word_set("two three four five six seven eight nine ten eleven twelve twenty hundred thousand")
_JOINS = word_set("and but as while when")
_NO_END = frozenset({"the", "a", "an", "and", "but", "or", "my", "your", "their"})
_CLAUSE_ENDS = re.compile(r"""[,;:.!?…—–()"“”，；。！？「」\n]""")
_SPEECH = re.compile(r'"[^"]*"|“[^”]*”|「[^」]*」')
_EVERYDAY_WORDS = 3000  # At a sentence's start, any rarer word with a capital may be a name.
_PLAIN_WORDS = 10_000  # A passage that is said wholly anew has no rarer word.
_NEAR = 3  # Words beside a hit that may be reworded with it.
_MOST_NEW = 4  # New words of content, beside those that take the hit's place.
_LEAST_KEPT = 0.25  # Of the words outside the hits' clauses.
_SAME_STEM = 4  # Letters.
_ENGLISH_SHARE = 0.7  # Of a text's words.


class _Word(NamedTuple):
    text: str  # In lower case.
    clause: int
    is_hit: bool
    is_name: bool
    is_speech: bool


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def is_foreign(words: Sequence[str]) -> bool:
    """Tells whether few of the words are English. The dictionary has many short words of other languages."""
    known = (word in english.ranks() or (word[_SAME_STEM:] and word in names.dictionary()) for word in words)
    return sum(map(bool, known)) < _ENGLISH_SHARE * len(words)


def says_the_same(old: str, places: Sequence[tuple[int, int]], new: str, previous: str) -> bool:
    """`places` are those of the hits in `old`, and `previous` is the sentence before it."""
    before, after = _tagged(old, places), _tagged(new, ())
    texts = [word.text for word in before], [word.text for word in after]
    changes = [
        each for each in SequenceMatcher(None, *texts, autojunk=False).get_opcodes() if each[0] != "equal"
    ]
    gone = {at for _, start, end, _, _ in changes for at in range(start, end)}
    added = [word for _, _, _, start, end in changes for word in after[start:end]]
    is_cut_short = (
        after
        and len(before) - 1 in gone
        and (
            after[-1].text in _NO_END
            or (after[-1].text.isdigit() and after[-2:-1] and after[-2].text in _NO_END)
        )
    )
    if not after or is_cut_short or not _keeps_enough(before, gone, set(texts[1])):
        return False
    if _loses_a_denial(before, set(texts[1])):
        return False
    if not added:
        return not (after[0].text in SUBORDINATORS and has_main_clause(old) and not has_main_clause(new))
    rest = [word.text for word in before if not word.is_hit]
    is_translated = is_foreign([*words_of(previous), *rest]) and english.is_english(new)
    return (
        all(_may_change(before, start, end, after[first:last]) for _, start, end, first, last in changes)
        and _adds_nothing(before, added, after[0])
        and _keeps_order(before, after)
        and _keeps_its_subject(before, after)
        and not is_translated
        and _is_same_script(old, new)
        and not (_holds(texts[1], words_of(previous)) and not _holds(rest, words_of(previous)))
        and not _speaks_of_the_task(
            old,
            new,
            is_in_place=all(before[at].is_hit for at in gone)
            and len(after) <= len(before) + before[0].is_hit,
        )
    )


def _tagged(text: str, places: Sequence[tuple[int, int]]) -> list[_Word]:
    words, clause, end = list[_Word](), 0, 0
    speech = [found.span() for found in _SPEECH.finditer(text)]
    for found in _WORD.finditer(text):
        gap, said = text[end : found.start()], found[0]
        clause, end = clause + bool(_CLAUSE_ENDS.search(gap)), found.end()
        is_first = not words or bool(re.search(r"""[.!?…:"“]""", gap))
        is_everyday = english.ranks().get(said.lower(), _EVERYDAY_WORDS) < _EVERYDAY_WORDS
        is_number = said.isdigit() or said.lower() in _NUMBERS
        is_name = is_number or (said[1:] != "" and said.istitle() and not (is_first and is_everyday))
        is_hit, is_speech = (
            any(start < end and found.start() < stop for start, stop in each) for each in (places, speech)
        )
        words.append(_Word(said.lower(), clause, is_hit, is_name, is_speech))
    return words


def _keeps_enough(before: Sequence[_Word], gone: set[int], left: set[str]) -> bool:
    """Tells whether what is cut leaves the speech, the numbers and the sense of the remaining words."""
    hit_clauses = {word.clause for word in before if word.is_hit}
    others = [word for word in before if word.clause not in hit_clauses]
    if sum(word.text in left for word in others) < _LEAST_KEPT * len(others) - 1:
        return False
    for at in (at for at in gone if not before[at].is_hit and before[at].text not in left):
        word, is_alone = before[at], at + 1 < len(before) and at + 1 not in gone
        is_other_speech = word.is_speech and word.clause not in hit_clauses and word.text not in SMALL_WORDS
        if word.text.isdigit() or is_other_speech or (word.text in (*_NEGATIONS, "the") and is_alone):
            return False
    return not any(word.is_name and not word.is_hit and word.text not in left for word in before[:1])


def _loses_a_denial(before: Sequence[_Word], left: set[str]) -> bool:
    """Tells whether something that was denied now stands as true."""
    if not left.isdisjoint(_NEGATIONS):
        return False
    stems = set(map(_stem, left))
    for at in (at for at, word in enumerate(before) if word.text in _NEGATIONS):
        later = [word for word in before[at + 1 :] if _is_content(word)]
        kept = [word for word in later if _stem(word.text) in stems]
        if before[at].is_hit:  # In `not X, but Y`, X may stay only beside Y.
            if kept and all(word.is_hit for word in kept) and not all(word.is_hit for word in later):
                return True
        elif any(word.clause == before[at].clause for word in kept) or (
            later and later[0].clause == before[at].clause and _has_new_words(left, before)
        ):
            return True
    return False


def _has_new_words(left: set[str], before: Sequence[_Word]) -> bool:
    return bool(left - _GRAMMAR - {word.text for word in before})


def _is_content(word: _Word) -> bool:
    return word.text not in _GRAMMAR and word.text not in _PERSONS and len(word.text) > 1


def _may_change(before: Sequence[_Word], start: int, end: int, new: Sequence[_Word]) -> bool:
    """Tells whether new words may stand for these: near a hit, or as mere grammar further away."""
    if not new:
        return True
    if any(word.is_name and not word.is_hit for word in before[start:end]) and any(
        w.is_name or w.text in _PERSONS for w in new
    ):
        return False
    if any(word.is_hit for word in before[max(0, start - _NEAR) : end + _NEAR]):
        lost = [word for word in before[start:end] if not word.is_hit and word.text not in SMALL_WORDS]
        first = before[start:end][:1]
        # In `the knife as [[the silence stretches]]`, the knife belongs to the words before it.
        is_apart = first == lost[:1] and any(
            word.text in _JOINS and any(later.is_hit for later in before[at:end])
            for at, word in enumerate(before[start:end], start)
        )
        return (
            not lost
            or (not is_apart and any(word.is_hit for word in before[max(0, start - 1) : end + 1]))
            or _are_known(new, before)
        )
    return _are_known(new, before)


def _are_known(words: Sequence[_Word], before: Sequence[_Word]) -> bool:
    return not _new_content(words, before)


def _new_content(words: Sequence[_Word], before: Sequence[_Word]) -> list[_Word]:
    stems = {_stem(word.text) for word in before}
    return [word for word in words if word.text not in _GRAMMAR and _stem(word.text) not in stems]


def _stem(word: str) -> str:
    return names.dictionary().get(word, word)[:_SAME_STEM]


def _is_a_word(word: _Word) -> bool:
    return word.text in names.dictionary() and word.text not in _NUMBERS


def _adds_nothing(before: Sequence[_Word], added: Sequence[_Word], first: _Word) -> bool:
    """Tells whether the new words bring no name, number, person or negation, and little else."""
    known, hits = {word.text for word in before}, [word for word in before if word.is_hit]
    persons = {_PERSONS.get(word.text) for word in before} - {None}
    has_name = any(word.is_name for word in before)
    is_renamed = any(word.is_name for word in hits)
    is_all_new = sum(_is_content(word) and not word.is_hit for word in before) < 2  # `Nobody spoke.`
    return len(_new_content(added, before)) <= len(hits) + _MOST_NEW and not any(
        (word.is_name and not (is_renamed or (word is first and _is_a_word(word))))
        or (word.text in _NEGATIONS and known.isdisjoint(_NEGATIONS) and not (is_all_new and word is first))
        or (
            word.text in _PERSONS
            and _PERSONS[word.text] not in persons
            and (persons or not (has_name or word.text in _SPEAKER))
        )
        for word in added
        if word.text not in known
    )


def _keeps_order(before: Sequence[_Word], after: Sequence[_Word]) -> bool:
    """Tells whether no two names, persons or things have changed places, as in `Tom told Mira`."""
    named = {word.text for word in before if word.is_name}
    for key in (lambda word: word.text if word.text in named else None, lambda word: _PERSONS.get(word.text)):
        old, new = (
            dict.fromkeys(each for each in map(key, words) if each is not None) for words in (before, after)
        )
        if [each for each in old if each in new] != [each for each in new if each in old]:
            return False
    places = {word.text: at for at, word in enumerate(after)}
    own = dict.fromkeys(word.text for word in before if _is_content(word) and not word.is_hit)
    order = [places[text] for text in own if text in places]
    return not any(one > two > three for one, two, three in zip(order, order[1:], order[2:], strict=False))


def _keeps_its_subject(before: Sequence[_Word], after: Sequence[_Word]) -> bool:
    """Tells whether a reworded passage keeps a word of its own. One that had hardly any may be said anew."""
    rest = [word for word in before if not word.is_hit]
    if len(own := {_stem(word.text) for word in rest if _is_content(word)}) > 1:
        return not own.isdisjoint(_stem(word.text) for word in after)
    is_plain = len(after) > 1 and all(english.ranks().get(w.text, _PLAIN_WORDS) < _PLAIN_WORDS for w in after)
    return is_plain or not rest or any(word.text == other.text for word in rest for other in after)


def _speaks_of_the_task(old: str, new: str, *, is_in_place: bool) -> bool:
    """Tells whether the answer talks of its task. `Of course` in the place of `Certainly` does not."""
    kinds = [{found.lastgroup for found in _ABOUT_THE_TASK.finditer(text)} for text in (new, old)]
    return bool(kinds[0] - kinds[1]) and not is_in_place


def _holds(words: Sequence[str], part: Sequence[str]) -> bool:
    return bool(part) and (
        list(words) == list(part) or (len(part) > 2 and f" {' '.join(part)} " in f" {' '.join(words)} ")
    )


def _is_same_script(old: str, new: str) -> bool:
    return is_unspaced(old) == is_unspaced(new) and _is_latin(old) == _is_latin(new)


def _is_latin(text: str) -> bool:
    letters = [character for character in text if character.isalpha()]
    return 2 * sum(ord(letter) < 0x250 for letter in letters) >= len(letters)
