"""Adds a reply's events up to its text and notes."""

from collections.abc import Callable
from dataclasses import dataclass, field

from bot.engine import Event, Finish, Retraction, Tally, Text, Unchecked
from bot.engine.events import TOO_LONG, UNCHECKED_NOTE
from bot.engine.request import MAX_REPLY_CHARACTERS

_CUT = "The reply was cut at its length limit. Press Continue, or an admin can raise `max-tokens`."


@dataclass(frozen=True)
class Note:
    """A remark for the reader, shown under the reply."""

    text: str


ChatEvent = Event | Note


@dataclass
class Reply:
    """The reply so far. Its text is safe to show at any moment, so one that is cut short keeps it."""

    on_change: Callable[[str], None] = lambda _: None
    text: str = ""
    notes: list[str] = field(default_factory=list)
    is_constrained: bool = False
    is_whole: bool = False  # The model ended it by itself.
    prefill: str = ""  # The text that the events go on from.
    tally: Tally = field(default_factory=Tally)
    _written: str = field(default="", repr=False)

    def show(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self.on_change(text)

    def apply(self, event: ChatEvent) -> None:
        match event:
            case Text(text):
                self._written += text
                self.show((self.prefill + self._written).lstrip())
            case Retraction(length):
                self._written = self._written[:length]
                self.show((self.prefill + self._written).lstrip())
            case Finish(reason):
                self.is_whole = not event.is_at_limit and reason != TOO_LONG
                if event.is_at_limit:
                    self.notes.append(_CUT)
                elif reason == TOO_LONG:
                    self.notes.append(f"The reply was cut at {MAX_REPLY_CHARACTERS:,} characters.")
            case Unchecked():
                self.notes.append(UNCHECKED_NOTE)
            case Note(text):
                self.notes.append(text)
