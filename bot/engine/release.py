"""How much of a draft its reader gets, and when."""

from collections.abc import Iterator
from enum import Enum, auto

from bot.bias.draft import Draft
from bot.engine.events import Retraction, Text


class Release(Enum):
    RETRACTABLE = auto()  # All that is safe, at once. A repair may take some of it back.
    APPEND_ONLY = auto()  # Whole sentences, which no repair touches afterwards.


class Releaser:
    def __init__(self, policy: Release) -> None:
        self._policy = policy
        self.length = 0  # Of what the reader has.

    @property
    def fixed(self) -> int:
        """The text before this can no longer be changed."""
        return self.length if self._policy is Release.APPEND_ONLY else 0

    def release(self, draft: Draft) -> Iterator[Retraction | Text]:
        if (changed := draft.take_change()) is not None and changed < self.length:
            self.length = changed
            yield Retraction(changed)
        end = draft.safe
        if (
            self._policy is Release.APPEND_ONLY
            and draft.is_guarded
            and not (draft.is_checked and not draft.hit)
        ):
            # If the next sentence goes, its spans are closed before the white space that leads to it.
            end = self.length + len(draft.text[self.length : draft.view.sentence_start(end)].rstrip())
        if end > self.length:
            text, self.length = draft.text[self.length : end], end
            yield Text(text)
