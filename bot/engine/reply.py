"""Writes one reply: it asks, checks, repairs and releases, as a stream of events."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncGenerator, Callable, Sequence
from functools import partial

from bot.editing.draft import Draft
from bot.engine.budget import Budget
from bot.engine.context import Context
from bot.engine.events import REWIND, Event, Unchecked
from bot.engine.feeder import DraftFeeder
from bot.engine.format_check import FormatCheck
from bot.engine.notices import Notices
from bot.engine.preparation import prepare_next, prepared
from bot.engine.release import Release, Releaser
from bot.engine.repair import STEPS
from bot.engine.repair.repairer import Repairer
from bot.engine.repair.step import Step
from bot.engine.request import Request
from bot.engine.stand_ins import StandIns
from bot.engine.tally import Tally
from bot.errors import Cause, Failure
from bot.providers.client import Client
from bot.providers.events import Finish
from bot.providers.model import Model
from bot.providers.prompt import text_of
from bot.providers.target import Target
from bot.rules.compiled import Rules

log = logging.getLogger(__name__)

_BEFORE = 300  # Characters of each of the last messages, which tell the language of a short first sentence.


class Engine:
    """Gets checked text out of a model.

    `retry_budget` is how many tries that cost a request one sentence may have. `say` gets a line for the host
    when a rate limit or a free tier holds repairs back.
    """

    def __init__(
        self,
        client: Client,
        retry_budget: int = 3,
        steps: Sequence[type[Step]] = STEPS,
        say: Callable[[str], None] = log.info,
    ) -> None:
        self.notices = Notices(client.rate_limits, say)
        self._client = client
        self._retry_budget = retry_budget
        self._steps = steps
        self._stand_ins = StandIns()

    async def reply(
        self,
        rules: Rules,
        target: Target,
        request: Request,
        release: Release = Release.RETRACTABLE,
        *,
        editor: Target | None = None,
        tally: Tally | None = None,
    ) -> AsyncGenerator[Event, None]:
        """Yields the reply up to a `Finish`, or raises a `Failure`. Closing it ends every request.

        The `editor` answers the side requests, and is the writing model unless it is given or after it fails.
        """
        ahead = partial(prepare_next, rules.matcher, request)
        rules, request = await prepared(rules, target, request)
        events, tally = deque[Event](), tally or Tally()

        def emit(event: Event) -> None:
            tally.add(event)
            events.append(event)

        # An error in a side request may be due to its other fields, so the writer does not learn from it.
        editors = [Model(self._client, target.for_instructions, shares_quirks=False)]
        if editor:
            editors.insert(0, Model(self._client, editor, waits=False))
        budget = Budget(self._retry_budget * request.may_request)
        if (editor or target).is_free:  # A day may allow as few as 50 requests.
            budget.spend_all_but_reserve()
        context = Context(rules, request, Model(self._client, target), editors, budget, self._stand_ins, emit)
        release = Release.WHOLE if request.constraint else release
        draft, formats = _new_draft(rules, request), FormatCheck(context)
        releaser = Releaser(draft, release, request.prefill, emit)
        feeder = DraftFeeder(context, draft, formats, release)
        steps = [step(context) for step in self._steps if not (request.given_text and step.name == REWIND)]
        repairer = Repairer(context, steps, feeder, formats)
        try:
            while await repairer.repair_first_hit() or await feeder.advance():
                releaser.release()
                while events:
                    yield events.popleft()
            if feeder.failure:
                raise feeder.failure
            if not (draft.text.strip() or feeder.has_tool_calls):
                _check_emptiness(request, feeder.finish, was_edited=repairer.has_edited)
            if formats.is_unchecked:
                emit(Unchecked())
            if rules.matcher.reads_replies and sum(each["role"] == "user" for each in request.messages) > 1:
                asyncio.get_running_loop().run_in_executor(None, ahead, draft.text.strip())
            emit(feeder.finish)
        except Exception:
            await feeder.close()
            while events:  # What was spent counts also when the reply fails.
                yield events.popleft()
            raise
        finally:
            tally.text = draft.text[: draft.safe]
            if rules.matcher.size:
                self._stand_ins.remember(draft.text, context.names)
                self.notices.after_reply(editor or target, is_editor=editor is not None)
            await feeder.close()
        while events:
            yield events.popleft()


def _new_draft(rules: Rules, request: Request) -> Draft:
    said = (text_of(each) for each in request.messages[-4:] if each["role"] in ("user", "assistant"))
    is_json = request.constraint is not None and request.constraint.is_json
    return Draft(rules.matcher, request.dialect, " ".join(text[-_BEFORE:] for text in said), is_json=is_json)


def _check_emptiness(request: Request, finish: Finish, *, was_edited: bool) -> None:
    """Raises the failure that explains a reply without text, unless it may be empty."""
    if was_edited:
        raise Failure(Cause.NOTHING_LEFT)
    if not request.may_be_empty:  # Some providers do not show the reasoning that used up the length.
        raise Failure(Cause.THOUGHT_TOO_LONG if finish.is_at_limit else Cause.EMPTY_REPLY)
