"""Keeps a reply in one voice: drops its own name label, and ends it where a line begins as another's."""

import re
from collections.abc import AsyncGenerator, Iterable, Sequence
from contextlib import aclosing
from functools import lru_cache

import regex

from bot.providers.events import Finish, Logprobs, ProviderEvent, Reasoning, Text
from bot.text.grammar import word_set
from bot.text.names import short_forms, words_in_name

_OPENING = re.compile(r"[ \t>#-]*(?P<marks>[*_]*)")
_LABEL_END = re.compile(r"[:：]|(?=[「『])")
_JOINT = re.compile(r"(?i),? (?:and|or) |,? ?& ?|[,/、と] ?| \+ ")
_AND = re.compile(r"(?i),? (?:and|or|\+) |,? ?& ?| ?/ ?")  # No comma alone, as in `Ann, the door: shut it`.
# Somebody who is no speaker of the scene, such as `the old guard` or `Captain Roe`.
_STRANGER = (
    r"(?:(?i:the|an?|his|her|their)(?: [\p{L}'’-]+){1,2}|(?!You\b)\p{Lu}\p{L}+(?: \p{Lu}\p{L}*){0,2})"
    r"[*_]*(?: \([^)]*\))?[*_]*"
)
_IS_STRANGER = regex.compile(_STRANGER)
_BEGINS_AS_STRANGER = regex.compile(rf"{_STRANGER}(?:,? (?:and|or|says|said|[&/+]) )?")
_MANNER = re.compile(r" (?:says|said|\*\w[\w ]*\*) ?\Z")
_INSIDE = re.compile(r"と|(?<=\w )\*\w[\w ]*\*?")  # A joint, or a manner that is still being written.
_HEADING = re.compile(r"\*\*([^*\n]+)\*\*\s*\Z|【([^】\n]+)】")
_NO_LABEL = ('"', "“", "'", "‘", "«", "`", "「", "『")
# A part of a name that is one of these does not count, since a tracker's lines begin so.
_TRACKED = word_set(
    """action choice date day dice health location mood note option place quest result roll scene status story
    summary system time weather"""
)
_MOST_HELD = 120


class _Names:
    """Knows which labels are the speaker's own, and which are another's."""

    def __init__(self, own: Sequence[str], others: Sequence[str]) -> None:
        short = {
            _key(form): is_own
            for is_own, names in ((False, others), (True, own))
            for name in names
            for form in short_forms(name)
            if form[1:] and form.lower() not in _TRACKED
        }
        self._is_own = short | dict.fromkeys(map(_key, others), False) | dict.fromkeys(map(_key, own), True)
        self._words = {
            word.casefold() for name in (*own, *others, "and or says said") for word in words_in_name(name)
        }
        self._words |= self._is_own.keys()
        self._starts = {word[:length] for word in self._words for length in range(len(word) + 1)}

    def is_own(self, label: str) -> bool | None:
        """Returns None if the label names nobody. One that names several is never the speaker's own."""
        label = _MANNER.sub("", label)
        if (whole := self._is_own.get(_key(label))) is not None:
            return whole
        if self._are_known(label):
            return False
        named = [
            part for part in _AND.split(label) if self._are_known(part) or not _IS_STRANGER.fullmatch(part)
        ]
        has_other = any(not self._is_own.get(_key(part)) for part in named)
        return False if has_other and all(map(self._are_known, named)) else None

    def _are_known(self, names: str) -> bool:
        return _key(names) in self._is_own or all(_key(part) in self._is_own for part in _JOINT.split(names))

    def may_begin(self, text: str, *, is_first_line: bool) -> bool:
        """Tells whether more text could make this a label.

        A reply's first words are not held as a stranger's name, since nearly any could be one.
        """
        parts = _AND.split(text.lstrip(" \t>#-*_"))
        return self._may_be_names(text) or all(
            self._may_be_names(part)
            or ((index or not is_first_line) and _BEGINS_AS_STRANGER.fullmatch(part, partial=True))
            for index, part in enumerate(parts)
        )

    def _may_be_names(self, text: str) -> bool:
        words = [word.casefold() for word in words_in_name(f"and {_INSIDE.sub(' ', text)}")]
        return self._words.issuperset(words[:-1]) and self._starts.issuperset(words[-1:])


def _key(name: str) -> str:
    return ("".join(words_in_name(name)) or name.strip("*_ ")).casefold()


_names = lru_cache(maxsize=256)(_Names)


class _Voice:
    def __init__(self, names: _Names) -> None:
        self._names = names
        self._held: str | None = ""  # The start of a line, while it may still become a label.
        self._has_spoken = False
        self._is_skipping = False  # The reply began as another's. Its own lines may still follow.
        self.has_ended = False

    def feed(self, chunk: str, *, final: bool = False) -> str:
        said = ""
        for piece in (*chunk.splitlines(keepends=True), *[""] * final):
            ends_line = not piece or piece.endswith("\n")
            if self._held is not None:
                self._held += piece
                if not ends_line and self._is_undecided(self._held):
                    continue
                piece, self._held = self._without_label(self._held), None
            if self.has_ended:
                break
            if not self._is_skipping:
                said += piece
                self._has_spoken |= bool(piece.strip())
            if ends_line:
                self._held = ""
        return said

    def _label(self, line: str) -> tuple[bool, int, int] | None:
        """Returns whether the line's label is the speaker's own, and where its name starts and it ends."""
        start = len(opening[0]) if (opening := _OPENING.match(line)) else 0
        if (heading := _HEADING.match(line)) and self._names.is_own(heading[1] or heading[2]) is False:
            return False, 0, heading.end()
        ends = () if line.startswith(_NO_LABEL, start) else _LABEL_END.finditer(line, start, _MOST_HELD)
        for found in ends:
            label, following = line[start : found.start()], line[found.end() : found.end() + 1]
            is_in_brackets = sum(map(label.count, "([<")) > sum(map(label.count, ")]>"))
            is_emoji = label.endswith(" ") and (
                following.isalpha() or following in ("(", ")")
            )  # `Ann :wave:`
            if not (is_in_brackets or is_emoji) and (is_own := self._names.is_own(label)) is not None:
                return is_own, start, found.end()
        return None

    def _is_undecided(self, line: str) -> bool:
        if label := self._label(line):
            return not line[label[2] :].strip("*_ ") and len(line) < _MOST_HELD
        is_open = len(line) < _MOST_HELD and not line.startswith(_NO_LABEL)
        return is_open and self._names.may_begin(line, is_first_line=not self._has_spoken)

    def _without_label(self, line: str) -> str:
        if (label := self._label(line)) is None:
            return line
        is_own, start, end = label
        self._is_skipping, self.has_ended = not is_own, not is_own and self._has_spoken
        opener, rest = line[:start].lstrip(" \t>#-"), line[end:]
        still_open = "" if line[start:end].rstrip(":： ").endswith(("*", "_")) else opener
        if rest.startswith(still_open):
            still_open, rest = "", rest.removeprefix(still_open)
        return still_open + rest.lstrip(" ")


async def in_one_voice(
    events: AsyncGenerator[ProviderEvent, None], own_names: Iterable[str], others: Iterable[str]
) -> AsyncGenerator[ProviderEvent, None]:
    voice = _Voice(_names(tuple(own_names), tuple(others)))
    async with aclosing(events):
        async for event in events:
            if not isinstance(event, Reasoning | Logprobs):
                said = voice.feed(event.text) if isinstance(event, Text) else voice.feed("", final=True)
                if said:
                    yield Text(said)
            if voice.has_ended:
                yield Finish()
                return
            if not isinstance(event, Text):
                yield event
