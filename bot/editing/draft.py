"""Holds a reply while it is checked and changed. After a change, only the text near it is checked again."""

from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from bot.matching.hits import Hit
from bot.matching.matcher import Matcher, empty_matcher
from bot.matching.scanner import Scanner
from bot.text import json_text
from bot.text.spans import Dialect, Span
from bot.text.view import View

SLICE = 128  # A provider may send a whole reply as one chunk; the check takes it in parts.
# A long run of marks is read again with each chunk. Waiting until it has grown by this share keeps the
# whole work in line with its length.
_GROWTH = 1 / 8
_LONG = 1000  # Characters that take a while to read again.


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Sentence(NamedTuple):
    """A sentence and the white space after it. Where a hit runs over a sentence's end, it is both."""

    start: int
    end: int
    hits: list[Hit]  # In reading order, and the longer of two first.


class Draft:
    def __init__(
        self, matcher: Matcher, dialect: Dialect = Dialect.DISCORD, before: str = "", *, is_json: bool = False
    ) -> None:
        """Starts empty. `before` is the conversation's end, and `is_json` says that JSON was asked for."""
        self._scanner = Scanner(matcher, dialect, before, is_json=is_json, is_reply=True)
        self._unchecked: deque[str] = deque()
        self._waiting = 0  # Characters in `_unchecked`.
        self._least = 0  # Characters that the next check needs.
        self.hits: list[Hit] = []  # All that are known, in reading order.
        self._inherited: set[Span] = set()  # Spans that one request opened and another has to close.
        self._changed_from: int | None = None
        self.is_guarded = bool(matcher.size)  # Whether there can be a hit at all.
        self.hit: Hit | None = None  # The first.
        self.safe = 0  # The text before this holds no hit, and cannot begin one.
        self.fixed = 0  # The text before this may not be changed any more.
        self.edited_until = 0  # The text after this is as the model wrote it.
        self.has_ended = False  # No more text will be added.
        self.is_checked = False  # The text has ended, and all of it has been checked.

    @property
    def view(self) -> View:
        return self._scanner.view

    @property
    def text(self) -> str:
        """The text, as far as it has been checked."""
        return self._scanner.text

    @property
    def has_unchecked(self) -> bool:
        return bool(self._unchecked)

    @property
    def is_due(self) -> bool:
        """Whether `advance` has something to check."""
        return not self.is_checked and (self._waiting > self._least or self.has_ended)

    @property
    def is_slow(self) -> bool:
        """Whether the next check reads much of the text again."""
        return self._least > _LONG * _GROWTH

    def changeable(self, position: int) -> int:
        """Returns `position`, or the start of the first word after the fixed text if that comes later."""
        if position >= self.fixed:
            return position
        return len(self.text) - len(self.text[self.fixed :].lstrip())

    def upcoming(self, start: int, most: int) -> str:
        """Returns up to `most` characters from `start` on, checked or not."""
        text = self.text[start : start + most]
        for chunk in self._unchecked:
            if len(text) >= most:
                break
            text += chunk
        return text[:most]

    def looked_ahead(self, most: int) -> "Draft":
        """Returns a copy in which up to `most` further characters have been checked."""
        ahead = Draft(empty_matcher())
        ahead._read_on_from(self, most)
        return ahead

    def _read_on_from(self, other: "Draft", most: int) -> None:
        self._scanner, self.is_checked = other._scanner.copy(), other.is_checked
        self.hits = [hit for hit in other.hits if hit.start < other.hits[0].end + most]
        self.add(other.upcoming(len(other.text), most))
        self.has_ended = other.has_ended and other._waiting <= most
        while self.advance():
            pass

    def add(self, chunk: str) -> None:
        if self._unchecked and len(self._unchecked[-1]) + len(chunk) <= SLICE:
            self._unchecked[-1] += chunk  # What waits is checked in one go, which costs much less.
        else:
            self._unchecked.extend((chunk,) if 0 < len(chunk) <= SLICE else _slices(chunk))
        self._waiting += len(chunk)

    def end(self) -> None:
        self.has_ended = True

    def fix_before(self, position: int) -> None:
        self.fixed = position

    def advance(self) -> bool:
        """Checks a little more. Returns False if that takes more text, or if there is no more."""
        if not self.is_due:
            return False
        self.is_checked, chunk = not self._unchecked, ""
        while self._unchecked and len(chunk) <= self._least:
            chunk += self._unchecked.popleft()
        self._waiting -= len(chunk)
        self._check(chunk)
        if self._inherited:
            self._close_inherited()
        return True

    def _put_back(self, text: str) -> None:
        self._unchecked.extendleft(reversed(_slices(text)))
        self._waiting += len(text)

    def _check(self, chunk: str) -> None:
        hits = self._scanner.feed_for_all(chunk, final=self.is_checked)
        backlog = self._scanner.backlog
        self._least = int(backlog * _GROWTH) if backlog > SLICE else 0
        if hits := [hit for hit in hits if hit.end > self.fixed]:
            self.hits = sorted({*self.hits, *hits}, key=lambda hit: (hit.start, -hit.end, hit))
            self.hit = self.hit or min(hits)
        elif self.hit is None:
            self.safe = len(self.text) if self.is_checked else self._scanner.safe

    def sentence(self, hit: Hit) -> Sentence | None:
        """Returns the hit's sentence, or None until all of its hits are known."""
        end = self.view.sentence_end(hit.end - 1)
        if not self.is_checked and (end is None or self._scanner.has_undecided(end)):
            return None
        text, seen, end = self.text, self.view.seen, end or len(self.text)
        start = self.changeable(self.view.sentence_start(hit.start))
        last = max(hit.end, self.view.trimmed(start, end)[1])
        end = next((at for at in range(last, end) if text[at] != seen[at]), end)  # At a tag, or at JSON.
        near = (
            bisect_left(self.hits, at, key=attrgetter("start")) for at in (min(start, hit.start), end + 1)
        )
        hits = [
            each for each in self.hits[slice(*near)] if each == hit or start <= each.start < each.end <= end
        ]
        return Sentence(start, end, hits)

    def escaped(self, edit: Edit) -> Edit:
        """Returns the edit with the escapes that its text needs inside JSON."""
        is_in_json = self.view.state_at(edit.start).json
        return edit._replace(text=json_text.escaped(edit.text)) if is_in_json else edit

    def edit(self, edit: Edit) -> None:
        edit = self.escaped(edit)
        shift = len(edit.text) - (edit.end - edit.start)
        self._inherited = {span for span in self._inherited if span.start < edit.start}
        if self._scanner.preferences_from > edit.start:
            self._scanner.allow_before(max(edit.start, self._scanner.preferences_from + shift))
        rest = edit.text + self.text[edit.end :]
        self._go_back(edit.start, self.view.keep_code(edit.start, edit.end, len(edit.text)))
        self._put_back(rest)
        self.edited_until = edit.start + len(edit.text)

    def cut(self, position: int) -> None:
        """Forgets all that follows `position`, so that another request can write on from there."""
        self._inherited = {s for s in (*self._inherited, *self.view.spans_at(position)) if s.start < position}
        self._scanner.allow_before(min(self._scanner.preferences_from, position))
        self._go_back(position, self.view.keep_code(position, len(self.text), 0))
        self._unchecked.clear()
        self._waiting = 0
        self.edited_until, self.has_ended = position, False

    def preferences_beside(self, hit: Hit) -> list[Hit]:
        """Returns a preference's hit, with the others that are known in its sentence."""
        end = self.view.sentence_end(hit.start) or len(self.text)
        return [other for other in self.hits if other.is_preference and other.start < end]

    def allow(self, hits: Sequence[Hit]) -> None:
        """Lets these hits of preferences through. They are the draft's first, in reading order."""
        self._scanner.allow_before(hits[-1].start + 1)
        rest = self.text[hits[0].end :]
        self._go_back(hits[0].end, hits[0].end, is_change=False)
        self._put_back(rest)

    def take_change(self) -> int | None:
        """Returns the first place that has changed since the last call, if any."""
        position, self._changed_from = self._changed_from, None
        return position

    def _go_back(self, position: int, again: int, *, is_change: bool = True) -> None:
        """Leaves the text before `position` checked, from `again` on anew, with none of the hits after it."""
        text = self.text
        self._scanner.rewind(min(again, self.hit.start) if self.hit else again)
        self.hit, self.is_checked, self.safe = None, False, self._scanner.safe
        self.hits = []
        if is_change:
            self._changed_from = position if self._changed_from is None else min(position, self._changed_from)
        self._check(text[len(self.text) : position])

    def _close_inherited(self) -> None:
        """Closes the spans from before a cut, which a model that writes on may forget or open again."""
        position = next((at for at, span in self.view.abandoned[-8:] if span in self._inherited), None)
        if position is None and not self.is_checked:
            return
        position = len(self.text[:position].rstrip())
        spans = [span for span in self.view.spans_at(position) if span in self._inherited]
        self._inherited.clear()
        if spans and position >= self.fixed:
            edited_until = self.edited_until
            # CommonMark closes a fence only on a line of its own.
            is_in_fence = (
                self.view.dialect is Dialect.COMMONMARK and spans[-1].is_code and spans[-1].closer[2:]
            )
            closers = "".join(span.closer for span in reversed(spans))
            self.edit(Edit(position, position, "\n" * bool(is_in_fence) + closers))
            self.edited_until = edited_until


def _slices(text: str) -> list[str]:
    return [text[start : start + SLICE] for start in range(0, len(text), SLICE)]
