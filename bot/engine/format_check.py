"""Holds a reply to its required format: it lets only a valid answer in, and only an edit that keeps it so."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import replace

from bot.constraints.kinds import Constraint
from bot.constraints.validation import UncheckedError
from bot.engine.context import Context
from bot.engine.events import Retry
from bot.errors import Cause, Failure
from bot.providers.events import Block, Finish, Reasoning, Text, WasReasoning
from bot.providers.model import Events
from bot.providers.prompt import Prompt

FORMAT = "format"  # The step of a request that is made again because the reply had the wrong form.
_STRICTLY = "Keep strictly to the required format."


class FormatCheck:
    def __init__(self, context: Context) -> None:
        self._context, self._constraint = context, context.request.constraint
        self.is_unchecked = False  # The check of the present text met its limits or crashed.

    def only_valid(self, events: Events, prompt: Prompt, ask: Callable[[Prompt, str], Events]) -> Events:
        """Returns the events with their text in one valid piece. `ask` is for a new try."""
        return self._until_valid(self._constraint, events, prompt, ask) if self._constraint else events

    async def allows(self, before: str, after: str) -> bool:
        """Tells whether an edit keeps the whole reply valid."""
        if self._constraint is None or self.is_unchecked:
            return True
        try:
            return await asyncio.to_thread(self._constraint.allows_edit, before, after)
        except UncheckedError:
            self.is_unchecked = True
            return True

    async def _until_valid(
        self, constraint: Constraint, events: Events, prompt: Prompt, ask: Callable[[Prompt, str], Events]
    ) -> Events:
        budget = self._context.budget
        while True:
            pieces, later, finish = list[str](), list[Block](), Finish()
            async with aclosing(events):
                async for event in events:
                    match event:
                        case Text(text):
                            pieces.append(text)
                        case WasReasoning():
                            yield Reasoning("".join(pieces))
                            pieces.clear()
                        case Block() if pieces:
                            later.append(event)
                        case Finish():
                            finish = event
                        case _:
                            yield event
            if (valid := await self._accepted(constraint, text := "".join(pieces))) is not None:
                yield Text(valid)
                for block in later:
                    yield block
                yield finish
                return
            if not text.strip() and finish.is_at_limit:
                raise Failure(Cause.THOUGHT_TOO_LONG)
            if not budget.left_in_reply(whole_prompt=True):
                raise Failure(Cause.WRONG_FORMAT)
            budget.spend(whole_prompt=True, is_same_try=True)
            self._context.emit(Retry(prompt.banned_ids))
            events = ask(replace(prompt, note=f"{prompt.note} {_STRICTLY}".strip(), is_repair=True), FORMAT)

    async def _accepted(self, constraint: Constraint, text: str) -> str | None:
        try:
            valid = await asyncio.to_thread(constraint.accept, text)
        except UncheckedError as error:
            self.is_unchecked = True
            return error.reply
        self.is_unchecked &= valid is None
        return valid
