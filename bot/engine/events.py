"""Defines the events that the engine yields. Its caller shows the text, and stores what else it wants."""

from msgspec import Struct

from bot.providers.events import Block, Declined, Extra, Finish, Reasoning, Text, ToolCall, Usage

TOO_LONG = "max_characters"  # The reason of a `Finish`, beside the provider's own.
UNCHECKED_NOTE = "The format of this reply could not be checked, so it may not be the required one."
REWIND = "rewind"  # The step whose requests begin with the reply's own prompt.
KEPT = "keep"  # No step had a fix for a preference, so its words stay.
GAVE_UP = "gave up"


class Retraction(Struct, frozen=True):
    """Takes text back: only the first `length` characters of the text so far stand."""

    length: int


class Repair(Struct, frozen=True):
    """A step has dealt with hits in one sentence.

    The step is `keep` where a preference stays, and `gave up` where a ban ends the reply. After a rewind,
    `after` is what stands of the sentence, and the model's new words follow as `Text`.
    """

    step: str
    entry_ids: tuple[str, ...]  # The rule of each hit.
    before: str
    after: str
    start: int  # Where both begin in the reply, with its prefill and its earlier repairs.
    words: tuple[str, ...]  # What each hit caught.
    has_ban: bool
    reason: str = ""  # Why a preference stays.


class Retry(Struct, frozen=True):
    """The whole conversation is sent again, with these tokens banned for this reply alone."""

    temporary_ids: tuple[int, ...] = ()


class Spent(Struct, frozen=True):
    """One request has ended. `step` is None for the first, which would have been made without any list."""

    usage: Usage
    model: str
    step: str | None = None
    entry_ids: tuple[str, ...] = ()  # Whose hits it was made for.
    extra_tokens: int = 0  # What the reply would not have cost without them. Cached tokens do not count.
    is_editor: bool = False  # It went to an editor that is not the writing model.


class EditorFailed(Struct, frozen=True):
    """A request to an editor that is not the writing model has failed. The reply goes on without it."""

    problem: str  # It quotes nothing that the provider said.


class Unchecked(Struct, frozen=True):
    """The check of the reply's grammar or schema met its limits or crashed. Its bans have been checked."""


Event = (
    Text
    | Retraction
    | Reasoning
    | Declined
    | ToolCall
    | Block
    | Extra
    | Repair
    | Retry
    | Spent
    | EditorFailed
    | Unchecked
    | Finish
)
