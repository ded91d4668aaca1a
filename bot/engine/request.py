"""Defines what a front end asks of the engine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bot.constraints.kinds import Constraint
from bot.providers.prompt import Message, Prompt, Relay, with_note
from bot.rules.compiled import Rules
from bot.text.spans import Dialect

MAX_REPLY_CHARACTERS = 16_000


class History(NamedTuple):
    replies: Sequence[str]  # The speaker's last ones, without their reasoning.
    given: Sequence[str]  # The prompt with the card, and what the players last said.


@dataclass(frozen=True, slots=True)
class Request:
    messages: Sequence[Message]
    sampling: Mapping[str, Any] = field(default_factory=dict)  # By the names of `bot.providers.sampling`.
    constraint: Constraint | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)  # Others, such as `tools`, sent as they are.
    relay: Relay | None = None
    session: str = ""  # Keeps a conversation on the host that has it cached.
    max_characters: int = MAX_REPLY_CHARACTERS
    dialect: Dialect = Dialect.DISCORD
    seed: int = 0  # Among replacements, the same seed always makes the same choice.
    conversation: int = 0  # The same for names. It must not change while a conversation lasts.
    prefill: str = ""  # The reply's start, which the reader has. The events tell only of what follows it.
    is_prefill_exact: bool = False  # What follows it is given as the model wrote it, with no space added.
    given_text: str = ""  # A finished text, such as a greeting, which is only checked and repaired.
    speaker: str = ""  # Who speaks, in a conversation whose lines begin with names.
    own_names: Sequence[str] = ()  # The speaker's other names.
    others: Sequence[str] = ()  # The reply ends where it begins a line as one of these.
    history: History | None = None  # Otherwise it is read from the messages.
    before_note: Sequence[Message] = ()  # The messages as they were, if the note on habits has been added.
    may_request: bool = True  # Otherwise its repairs are only those that cost nothing.
    may_be_empty: bool = False  # Otherwise a reply without text is a failure.

    def prompt(self, rules: Rules) -> Prompt:
        """Returns what the reply's first request asks of the model."""
        forms, instruction = (
            (self.constraint.forms, self.constraint.instruction) if self.constraint else ({}, "")
        )
        messages = with_note(self.messages, instruction)
        return Prompt(
            messages, self.sampling, rules.for_provider, forms, self.fields, self.relay, self.session
        )
