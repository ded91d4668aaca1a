"""Holds what the parts of one reply share."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field

from msgspec.structs import replace

from bot.engine.budget import Budget
from bot.engine.events import REWIND, EditorFailed, Event, Spent
from bot.engine.request import Request
from bot.engine.stand_ins import StandIns
from bot.errors import Cause
from bot.providers.events import Text, Usage
from bot.providers.failures import ProviderError
from bot.providers.model import Events, Model
from bot.providers.prompt import Prompt
from bot.rules.compiled import Rules


@dataclass(frozen=True)
class Context:
    rules: Rules
    request: Request
    writer: Model
    editors: list[Model]  # The editor that was given, if any and until it fails, and then the writing model.
    budget: Budget
    stand_ins: StandIns
    emit: Callable[[Event], None]  # The one way by which an event leaves.
    names: dict[str, str] = field(default_factory=dict)  # A banned name in lower case, and what it became.
    _one_request: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def editor(self) -> Model:
        """The model that answers the side requests."""
        return self.editors[0]

    def stream(
        self, model: Model, prompt: Prompt, step: str | None = None, entry_ids: Sequence[str] = ()
    ) -> Events:
        """Returns the model's answer, and emits what it has cost once it ends."""
        is_editor = model in self.editors[:-1]

        def on_usage(usage: Usage) -> None:
            if usage.is_estimate and step == REWIND and model.target.rewinds_cheaply:
                usage = replace(usage, cached_tokens=usage.prompt_tokens, cache_write_tokens=0)
            is_reply_text = model is self.writer and not prompt.wants_logprobs  # It was due in any case.
            extra = usage.prompt_tokens - usage.cached_tokens + usage.completion_tokens * (not is_reply_text)
            self.emit(
                Spent(usage, model.target.name, step, tuple(entry_ids), extra if step else 0, is_editor)
            )

        events = model.stream(prompt, on_usage)
        if model.target.profile.one_at_a_time:
            events = self._after_the_others(events)
        return self._of_editor(model, events, prompt) if is_editor else events

    async def _after_the_others(self, events: Events) -> Events:
        """Makes a request once this reply's earlier ones have ended. Those are read in the background."""
        async with self._one_request, aclosing(events):
            async for event in events:
                yield event

    def dismiss(self, model: Model, cause: Cause) -> bool:
        """Has the writing model edit the rest of the reply. Returns False if `model` is that already."""
        if is_editor := model in self.editors[:-1]:
            self._note_failure(model, model.target.endpoint.failure(cause))
        return is_editor

    def _note_failure(self, editor: Model, error: ProviderError) -> None:
        self.emit(EditorFailed(error.problem))
        if editor in self.editors and not editor.seconds_limited:  # The steps wait a rate limit out.
            self.editors.remove(editor)

    async def _of_editor(self, editor: Model, events: Events, prompt: Prompt) -> Events:
        """Passes an editor's answer on. An error or an empty answer ends its work on this reply."""
        has_answered = prompt.wants_logprobs or bool(prompt.prefill)  # Those may rightly have no text.
        try:
            async with aclosing(events):
                async for event in events:
                    has_answered |= isinstance(event, Text) and bool(event.text.strip())
                    yield event
            if not has_answered:
                raise editor.target.endpoint.failure(Cause.NO_TEXT)
        except ProviderError as error:
            self._note_failure(editor, error)
            # Its own cause, such as a refused key, would end the writer's repairs too.
            raise editor.target.endpoint.failure(Cause.DOWN) from None
