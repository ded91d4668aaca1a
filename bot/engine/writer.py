"""One reply: ask, check, repair and release, as a stream of events."""

import asyncio
from collections.abc import AsyncGenerator, Iterator, Sequence

from bot.bias.draft import Draft
from bot.bias.matcher import Matcher
from bot.bias.text import is_unspaced
from bot.engine.constraints import Constraint
from bot.engine.events import REWIND, Event, Text
from bot.engine.release import Release, Releaser
from bot.engine.repair import STEPS
from bot.engine.repair.budget import Budget
from bot.engine.repair.ladder import Ladder
from bot.engine.repair.step import Context, Resume, Step
from bot.engine.request import Attempt, Request
from bot.engine.rules import Rules
from bot.engine.sender import Sender
from bot.engine.source import Source
from bot.engine.target import Target
from bot.failures import Cause, Failure
from bot.providers.client import Client

FORMAT = "format"  # The step of a request that is made again because the reply had the wrong form.
_STRICTLY = "Keep strictly to the required format."
_NO_RULES = Matcher(())


class Engine:
    """`retry_budget` is how many tries that cost a request one sentence may have."""

    def __init__(self, client: Client, retry_budget: int = 3, steps: Sequence[type[Step]] = STEPS) -> None:
        self._client = client
        self._retry_budget = retry_budget
        self._steps = steps

    async def reply(
        self, rules: Rules, target: Target, request: Request, release: Release = Release.RETRACTABLE
    ) -> AsyncGenerator[Event, None]:
        """Ends with a `Finish`, or raises a `Failure`. Closing or cancelling it ends every request."""
        sender, budget = Sender(self._client, rules, target), Budget(self._retry_budget)
        context = Context(rules, request, sender, budget)
        steps = [step(context) for step in self._steps if not (request.written and step.name == REWIND)]
        writer = _Writer(rules, request, release, sender, budget, steps)
        try:
            while await writer.proceed():
                for event in writer.events():
                    yield event
        except (Exception, asyncio.CancelledError):
            await writer.source.close()
            for event in writer.reports():  # What was spent counts also when the reply fails.
                yield event
            raise
        finally:
            await writer.source.close()
        for event in (*writer.events(), writer.source.finish):
            yield event


class _Writer:
    def __init__(
        self,
        rules: Rules,
        request: Request,
        release: Release,
        sender: Sender,
        budget: Budget,
        steps: Sequence[Step],
    ) -> None:
        self._matcher = rules.matcher
        self._constraint = request.constraint
        self._sender = sender
        self._budget = budget
        begun = "" if self._constraint or request.begun.isspace() else request.begun
        self._releaser = Releaser(release, begun)
        draft = Draft(_NO_RULES if self._constraint else self._matcher)
        draft.fixed = self._releaser.fixed
        if begun and not (sender.target.can_prefill or begun[-1].isspace() or is_unspaced(begun[-1])):
            begun += " "  # A model that is asked to go on begins with a new word.
        self.source = Source(sender, Attempt(request, begun), draft)
        self._ladder = Ladder(steps, budget, self.source)
        self._formatted: list[Text] = []

    def reports(self) -> Iterator[Event]:
        for queue in (self._sender.reports, self._ladder.reports, self.source.passed):
            while queue:
                yield queue.popleft()

    def events(self) -> Iterator[Event]:
        """Those since this was last asked."""
        yield from self.reports()
        if self._constraint:
            yield from self._formatted
        else:
            yield from self._releaser.release(self.source.draft)
            self.source.draft.fixed = self._releaser.fixed

    async def proceed(self) -> bool:
        """Do the next small thing. False once the reply is whole."""
        if await self._check():
            return True
        is_empty = not (
            self.source.draft.text.strip() or self.source.has_tool_calls or self._ladder.has_edited
        )
        if is_empty and self.source.finish.reason == "length":  # Some providers do not show the reasoning.
            raise Failure(Cause.THOUGHT_TOO_LONG)
        if self._constraint:
            return not await self._accept(self._constraint)
        if not (self.source.draft.text.strip() or self.source.has_tool_calls):
            raise Failure(Cause.NOTHING_LEFT if self._ladder.has_edited else Cause.EMPTY_REPLY)
        return False

    async def _check(self, *, is_editable: bool = True) -> bool:
        if hit := self.source.draft.hit:
            await self._ladder.repair(hit, is_editable=is_editable)
            return True
        return await self.source.advance()

    async def _accept(self, constraint: Constraint) -> bool:
        """A constrained reply is released whole or not at all. False if it is being written anew."""
        valid = await asyncio.to_thread(constraint.accept, self.source.draft.text.lstrip())
        if valid is None:
            self._budget.begin_sentence()
            if not self._budget.left(whole_prompt=True):
                raise Failure(Cause.WRONG_FORMAT)
            self._budget.spend(whole_prompt=True)
            attempt = self.source.attempt
            note = f"{attempt.note.removesuffix(_STRICTLY).strip()} {_STRICTLY}".strip()
            await self._ladder.resume(Resume(0, note=note, temporary_ids=attempt.temporary_ids), FORMAT)
            return False
        parts = []
        for part in constraint.prose(valid):
            if (repaired := await self._repaired(part)) is None:
                return False
            parts.append(repaired)
        if (changed := constraint.with_prose(valid, parts)) != valid:
            valid = await asyncio.to_thread(constraint.accept, changed) or valid
        if await self._repaired(constraint.as_read(valid), is_editable=False) is None:
            return False
        self._formatted.append(Text(valid))
        return True

    async def _repaired(self, text: str, *, is_editable: bool = True) -> str | None:
        """One part of a constrained reply, without hits. None if a step has asked for a new reply."""
        source, attempt, draft = self.source, self.source.attempt, Draft(self._matcher)
        draft.add(text)
        draft.has_ended, source.draft = True, draft
        while await self._check(is_editable=is_editable):
            if source.attempt is not attempt:
                source.draft = Draft(_NO_RULES)
                return None
        return draft.text
