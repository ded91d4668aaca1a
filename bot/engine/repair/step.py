"""Defines the one interface of the repair steps: a problem goes in, and a fix or nothing comes out."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from bot.editing.draft import Draft, Edit, Sentence
from bot.engine.context import Context
from bot.matching.hits import Hit
from bot.providers.model import Model
from bot.providers.prompt import Prompt
from bot.providers.target import Target


@dataclass(frozen=True)
class Problem:
    draft: Draft  # To be read only. The loop applies the fix.
    hit: Hit  # The first in the draft.
    prompt: Prompt  # Of the request that wrote it.
    tried: Sequence[str]  # The steps whose fixes this sentence has had already.
    is_editable: bool  # False for the frame of a required format, such as the keys of JSON.
    can_resume: bool  # False in the values of JSON, and after a tool call, which would be made a second time.
    sentence: Callable[[], Awaitable[Sentence]]  # Waits until the hit's sentence is whole.
    upcoming: Callable[[int, int], str]  # From a place on, up to so many characters of what has arrived.
    close_stream: Callable[[], Awaitable[None]]  # After this, the fix has to be a `Resume`.


@dataclass(frozen=True)
class Change:
    """A fix that edits the draft's text."""

    edit: Edit
    hits: Sequence[Hit]

    @classmethod
    def of(cls, draft: Draft, sentence: Sentence, new: str, hits: Sequence[Hit]) -> Self:
        """Returns the change to a whole new sentence. The first words that stay the same are left alone."""
        old, same = draft.text[sentence.start : sentence.end], 0
        for index, (one, other) in enumerate(zip(old, new, strict=False)):
            if one != other:
                break
            same = index + 1 if one == " " else same
        return cls(Edit(sentence.start + same, sentence.end, new[same:]), hits)


@dataclass(frozen=True)
class Resume:
    """A fix that closes the stream, keeps the text before `keep`, and has the model write on from there."""

    keep: int
    opener: str = ""  # Its next words, chosen for it.
    note: str = ""
    temporary_ids: tuple[int, ...] = ()


@dataclass(frozen=True)
class Allow:
    """A fix that lets a preference's hit stand, since it is right as it is."""


Fix = Change | Resume | Allow


class Step(ABC):
    """One way to repair a hit. Each reply gets its own, so it may remember that reply's earlier hits."""

    name: ClassVar[str]

    def __init__(self, context: Context) -> None:
        self.context = context
        self.rules, self.request, self.budget = context.rules, context.request, context.budget

    @property
    def model(self) -> Model:
        """The model that this step asks."""
        return self.context.writer

    @property
    def side_model(self) -> Model:
        """The model for this step's side requests. Only a local rewind has one that is not `model`."""
        return self.model

    @property
    def target(self) -> Target:
        return self.model.target

    def may_request(self, problem: Problem) -> bool:
        """Tells whether the key is free of a rate limit. A preference also leaves scarce requests alone."""
        is_spared = problem.hit.is_preference and (self.target.is_free or self.budget.is_low)
        return not (is_spared or self.model.seconds_limited)

    @abstractmethod
    async def fix(self, problem: Problem) -> Fix | None:
        """Returns a fix, or None to leave the hit to the next step. What a fix writes is checked again."""
