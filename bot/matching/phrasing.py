"""Reads a text as words that compare equal also with a pronoun or a tense changed. It keeps only hashes."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from operator import attrgetter

import regex
from msgspec import Struct
from msgspec.structs import replace

from bot.text import grammar
from bot.text.grammar import word_set

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_LETTERS = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+"
_WORD = regex.compile(rf"(?V1)(?P<unspaced>[{_UNSPACED}])|{_LETTERS}(?:['’-]{_LETTERS})*")
KATAKANA = regex.compile(r"[\p{Katakana}ー]")
_HIRAGANA = regex.compile(r"\p{Hiragana}")
# A personal pronoun, or a part of a name with its honorific.
_UNSPACED_PERSON = regex.compile(r"[私僕俺我你他她]|\p{Han}{1,4}(?:さん|さま|くん|ちゃん|先生|先輩|[様殿君])")
_HANGUL = regex.compile(r"\p{Hangul}")
_JOINS_NOUNS = "のとやにでへ"
_ACTIONS = word_set(
    """beam blink blush bounce bow cackle chuckle cough cuddle flinch frown gasp giggle glare grimace grin
    groan growl gulp hiss huff hug hum laugh lean meow murmur mutter nod nuzzle pat poke pout purr roll scoff
    shiver shrug sigh sip smile smirk sneer snicker sniff snort squeak squeal squint stare stretch tap tilt
    tremble twirl wag wave whisper wink yawn"""
)
_SHORT_ITALICS = regex.compile(
    r"(?<=(?<![*\w]|\b(?:an?|the|her|his|my|your|their) )[*_])([A-Za-z]+)(?: ([a-z]+))?[.!~…]*[*_](?![*_])"
)
_TITLES = word_set("dr mr mrs ms st")
_BEGINS = regex.compile(r"""[.!?…:\n"“*_(—]""")
_PRONOUNS = (
    grammar.SUBJECTS | grammar.POSSESSIVES | word_set("me him us them herself himself myself yourself")
)
_BEFORE_AN_ADJECTIVE = grammar.POSSESSIVES | word_set("a an the")
_SMALL = word_set("be have do not there here then now just very too also more all one")
_BODY = word_set(
    """arm breath brow cheek chest chin ear eye eyebrow face finger foot gaze grin hair hand head heart hip
    jaw laugh lip mouth neck nose shoulder sigh smile smirk tail teeth throat thumb tone tongue voice"""
) | frozenset("首頭头目眼眉唇口嘴頬顔脸手指肩髪息笑耳腕")
_LONGEST_SMALL = 3  # Letters, in a language that is not English.
_PERSON, _START, _END = map(hash, (" person", " start", " end"))
_KEPT_WORDS = 10_000

_english_words: dict[
    tuple[str, int], tuple[str, str, bool, bool, bool]
] = {}  # Those of the dictionary alone.


class Word(Struct, frozen=True, gc=False):
    start: int
    end: int
    key: int
    run: int  # Of this word and the two before it.
    is_edge: bool = False  # It stands for the reply's start or end.
    is_name: bool = False
    has_capital: bool = False
    is_content: bool = False
    is_body: bool = False
    is_unspaced: bool = False
    size: float = 0  # In words. A character of a script without spaces is less than one.
    acts: bool = False  # It may be a verb or its subject, as far as can be told.
    is_foreign: bool = False


def words_in(
    text: str, start: int, end: int, lemmas: Mapping[str, str], *, is_first: bool = True, is_last: bool = True
) -> list[Word]:
    """Returns the words from `start` to `end`, with the edges of a reply's first and last sentence."""
    words, keys = [Word(start, start, _START, 0, is_edge=True)] * 2 * is_first, [_START * is_first] * 2
    position, previous, name_end = start, "", 0
    for found in _WORD.finditer(text, start, end):
        said, size = found[0], 1.0
        if found["unspaced"]:
            if found.start() >= name_end and (person := _UNSPACED_PERSON.match(text, found.start())):
                name_end = person.end()
            is_name, lemma = found.start() < name_end or bool(KATAKANA.match(said)), said
            acts, is_english = bool(_HIRAGANA.match(said)) and said not in _JOINS_NOUNS, False
            is_content = not (is_name or _HIRAGANA.match(said))
            size = 0.25 if is_name else 0.75 if is_content else 0.6
        else:
            own, lemma, is_english, is_small, is_verb = _grammar_of(said.lower(), lemmas)
            is_name = said[0].isupper() and own not in _PRONOUNS
            if is_name and is_english and own not in _TITLES:
                is_name = position > start and not _BEGINS.search(text, position, found.start())
            if is_name and words and words[-1].is_name and text[position : found.start()] in (" ", ". "):
                words[-1], position = replace(words[-1], end=found.end()), found.end()  # `Dr. Ann Lee`
                continue
            is_person = is_name or own in _PRONOUNS
            is_content = not (is_person or is_small) and (is_english or len(own) > _LONGEST_SMALL)
            is_verb &= not (is_name or previous in _BEFORE_AN_ADJECTIVE)  # `her wounded arm`
            acts = is_verb or (own in grammar.SUBJECTS and own != "it")
            if _HANGUL.match(said):  # A word holds its particle or its ending.
                is_content, size = len(said) > 1, 1.5
            acts |= is_content and (
                previous in grammar.SUBJECTS
                or (text[position : found.start()] == " " and _may_be_its_verb(previous, own, lemmas))
                or (_has_object(text, found.end()) and lemma not in _BODY and grammar.may_be_present(own))
            )
            lemma, previous = "" if is_person else lemma, own
            if keys[-1] != _START and _is_short_action(text, found.start(), lemmas):
                # With the edge of a reply's start before it, it is judged as an opener is.
                words += [Word(found.start(), found.start(), _START, 0, is_edge=True)] * 2
                keys += _START, _START
        keys.append(hash(lemma) if lemma else _PERSON)
        is_unspaced = found["unspaced"] is not None
        traits = (
            is_name,
            said[0].isupper(),
            is_content,
            lemma in _BODY,
            is_unspaced,
            size,
            acts,
            not (is_english or is_name),
        )
        words.append(Word(found.start(), found.end(), keys[-1], hash(tuple(keys[-3:])), False, *traits))
        position = found.end()
    return words + [Word(position, position, _END, hash((*keys[-2:], _END)), is_edge=True)] * is_last


def _is_short_action(text: str, start: int, lemmas: Mapping[str, str]) -> bool:
    """Tells whether an action such as `*smirks*` or `*softly giggles*` begins at `start`."""
    found = is_in_italics(text, start) and _SHORT_ITALICS.match(text, start)
    return bool(found and any(_is_action(word, lemmas) for word in found.groups("")))


def _is_action(word: str, lemmas: Mapping[str, str]) -> bool:
    return lemmas.get(word.lower(), word.lower()) in _ACTIONS


def is_in_italics(text: str, start: int) -> bool:
    return text[start - 1 : start] in ("*", "_")


def _grammar_of(lower: str, lemmas: Mapping[str, str]) -> tuple[str, str, bool, bool, bool]:
    """Returns a word without its apostrophe's part, its lemma, and whether it is English, small or a verb."""
    if (known := _english_words.get(key := (lower, id(lemmas)))) is None:
        lower = lower.replace("’", "'")
        own, is_auxiliary = lower.partition("'")[0], grammar.is_auxiliary(lower)
        lemma = lemmas.get(own, own).lower()
        is_english = own in lemmas or own in _PRONOUNS or is_auxiliary  # The dictionary lacks `her`.
        is_small = lemma in _SMALL or grammar.is_function_word(own) or is_auxiliary
        is_participle = own.endswith("ing") and not (is_english and lemma == own)  # Not `ring` or `wedding`.
        known = own, lemma, is_english, is_small, is_auxiliary or grammar.is_past(own) or is_participle
        if is_english and len(_english_words) < _KEPT_WORDS:
            _english_words[key] = known
    return known


def key_of(word: str, lemmas: Mapping[str, str]) -> int:
    return hash(lemmas.get(word, word).lower())


def _may_be_its_verb(before: str, word: str, lemmas: Mapping[str, str]) -> bool:
    """Tells `eyes narrow`, `breath hitches` and `heart beating` from `eye patch` and `nose ring`."""
    may_act = before.endswith("s") or grammar.may_be_present(word) or word[2:].endswith("ing")
    return may_act and lemmas.get(before) in _BODY


def _has_object(text: str, position: int) -> bool:
    return text.startswith((" her ", " his ", " my ", " your ", " their ", " a ", " an ", " the "), position)


class Phrasing:
    """A whole text's words, its runs of three, and its pairs of near words of content."""

    def __init__(self, text: str, lemmas: Mapping[str, str]) -> None:
        first = _WORD.search(text)
        self.lemmas = lemmas
        self.words = words_in(text, first.start() if first else 0, len(text), lemmas)
        self.runs = frozenset(word.run for word in self.words if word.run)
        keys = [word.key for word in self.words if word.is_content]
        named = (
            name
            for word in self.words
            if word.is_name
            for name in grammar.words_of(text[word.start : word.end])
        )
        self.names = frozenset(key_of(name.partition("'")[0], lemmas) for name in named)
        self.plain_keys = frozenset(
            word.key for word in self.words if word.is_content and not word.has_capital
        )
        self.quoted_starts = frozenset(  # The first one and two words of the text, a quotation or an action.
            tuple(word.key for word in self.words[at : at + length])
            for at, first in enumerate(self.words)
            if not first.is_edge
            and (
                self.words[at - 1].is_edge
                or text[first.start - 1] in "\"“'‘「«"
                or (is_in_italics(text, first.start) and _is_action(text[first.start : first.end], lemmas))
            )
            for length in (1, 2)
        )
        self.pairs = frozenset(
            one ^ other for gap in (1, 2, 3) for one, other in zip(keys, keys[gap:], strict=False)
        )

    def between(self, start: int, end: int) -> Sequence[Word]:
        first, last = (bisect_left(self.words, at, key=attrgetter("start")) for at in (start, end + 1))
        return self.words[first:last]
