"""Feeds a model's text into a draft, from the first request and from each rewind."""

import asyncio
import re
import sys
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace

from msgspec import structs

from bot.concurrency.time_slices import TimeSlices
from bot.editing.draft import SLICE, Draft
from bot.editing.dropping import without_any_ban
from bot.engine.buffered_stream import BufferedStream
from bot.engine.context import Context
from bot.engine.continuation import Continuation, before_a_word
from bot.engine.events import TOO_LONG
from bot.engine.format_check import FormatCheck
from bot.engine.habit_note import unless_empty, without_echo
from bot.engine.release import Release
from bot.engine.speakers import in_one_voice
from bot.errors import Cause, Failure
from bot.providers.estimates import estimate_tokens
from bot.providers.events import (
    Block,
    Declined,
    Extra,
    Finish,
    ProviderEvent,
    Reasoning,
    Text,
    ToolCall,
    WasReasoning,
)
from bot.providers.model import Events
from bot.providers.prompt import Prompt
from bot.providers.quirks import Quirks
from bot.text.words import shared_length

_MAY_END_A_SENTENCE = re.compile(r"[^\w ,'’]")
_WITHOUT_NOTE = "without note"  # The step of a request that is made again because the reply was empty.


class DraftFeeder:
    def __init__(self, context: Context, draft: Draft, formats: FormatCheck, release: Release) -> None:
        self._context, self._writer, self._formats = context, context.writer, formats
        request, target = context.request, context.writer.target
        # A rewind that is nearly free comes at the hit itself. Any other repair waits for the sentence's end,
        # so text that cannot be released before then is checked in fewer, longer pieces.
        self._by_sentence = release is Release.APPEND_ONLY and not target.rewinds_cheaply and draft.is_guarded
        self._kept = request.prefill if target.can_prefill else before_a_word(request.prefill)
        self._continuation: Continuation | None = None
        self._slices = TimeSlices()
        self.draft = draft
        self._prompt = replace(request.prompt(context.rules), prefill=self._kept)
        self._thought: list[str] = [request.relay.open_block] if request.relay else []  # With its tags.
        self.finish = Finish()
        self.has_tool_calls = False  # Or any block after text. A rewind would make it a second time.
        self.failure: Failure | None = None  # Of a rewind that cut the reply short. It comes after the text.
        self.rewind_failure: Failure | None = None  # Of the last rewind, if its request failed.
        self._fallback: tuple[str, Finish] | None = None
        self._block: Block | None = None  # It waits until the text before it has been released.
        self._stream = self._open(self._prompt)
        if self._kept:
            self._begin()

    @property
    def prompt(self) -> Prompt:
        """The present request's prompt. A raw one goes on after the reasoning, as the engine's cache does."""
        if self._prompt.is_repair or not self._writer.target.raw_protocol:
            return self._prompt
        *earlier, last = self._prompt.messages
        last = last | {"markup": last["markup"] + "".join(self._thought)}
        return replace(self._prompt, messages=[*earlier, last])

    async def advance(self) -> bool:
        """Checks a little more, or waits for more. Returns False once all is checked."""
        if self.draft.is_slow and self.draft.is_due:
            await asyncio.to_thread(self.draft.advance)
        elif self.draft.advance():
            await self._slices.give_way(is_behind=self.draft.has_unchecked)
        elif self._block:
            self._context.emit(self._block)
            self._block = None
            self.draft.cut(len(self.draft.text))  # More text may follow.
        elif self.draft.is_checked:
            return False
        elif self._by_sentence and self._continuation is None:
            await self._take_sentence()
        else:
            self._take(await self._next())
        return True

    def take_arrived(self) -> None:
        while not self._block and (event := self._stream.next_if_arrived()):
            self._take(event)

    async def resume(self, prompt: Prompt, keep: int, step: str, entry_ids: Sequence[str]) -> bool:
        """Has the model write on from the prefill: the draft up to `keep`, and any words chosen for it.

        The old text is given up only once the model writes new text. Returns False if it writes none.
        """
        if self._writer.target.rewinds_cheaply:
            await self.close()  # A local engine may serve only one request at a time.
        added = prompt.prefill[len(self._context.request.prefill) :].strip()
        prompt = replace(prompt, used_tokens=estimate_tokens(added), is_repair=True)
        new = self._open(prompt, step, entry_ids)
        self.rewind_failure = None
        try:
            if await new.has_text() and self._keep_fallback():
                self._stream, new = new, self._stream
                self._prompt, self._kept, self.failure = prompt, prompt.prefill[:keep], None
                self._begin()
                return True
        except Failure as error:
            self.rewind_failure = error
        finally:
            await new.close()
        if self._stream.end_if_cut_off():
            self.failure = self.rewind_failure or self._writer.target.endpoint.failure(Cause.CUT)
        return False

    def _keep_fallback(self) -> bool:
        """Keeps the old text if it has arrived whole. Returns False if a tool call forbids giving it up."""
        self.take_arrived()
        if self.draft.has_ended and not self.failure:
            self._fallback = self.draft.upcoming(0, sys.maxsize), self.finish
        return not self.has_tool_calls

    async def _next(self) -> ProviderEvent:
        """Returns the next event. If a rewind fails on its way, the old text comes back where it can."""
        try:
            return await self._stream.next()
        except Failure:
            if not (self._fallback and self._fallback[0].startswith(self.draft.text[: self.draft.fixed])):
                raise
        (text, finish), self._fallback, self._continuation = self._fallback, None, None
        self._context.budget.spend_all()
        self._go_back_to(text)
        return finish

    async def close(self) -> None:
        await self._stream.close()

    def _open(self, prompt: Prompt, step: str | None = None, entry_ids: Sequence[str] = ()) -> BufferedStream:
        if text := self._context.request.given_text:
            return BufferedStream(self._limited(_as_events(text), prompt))
        events = self._ask(prompt, step, entry_ids)
        is_noted = self._context.request.before_note and not (prompt.is_repair or prompt.prefill.strip())
        if is_noted and self._context.budget.left_in_reply(whole_prompt=True):
            events = unless_empty(events, self._again_without_note)
        return BufferedStream(self._formats.only_valid(events, prompt, self._ask))

    def _again_without_note(self) -> Events:
        self._context.budget.spend(whole_prompt=True, is_same_try=True)
        self._prompt = replace(self._prompt, messages=self._context.request.before_note)
        return self._ask(self._prompt, _WITHOUT_NOTE)

    def _ask(self, prompt: Prompt, step: str | None, entry_ids: Sequence[str] = ()) -> Events:
        request, events = self._context.request, self._context.stream(self._writer, prompt, step, entry_ids)
        if request.speaker and not request.constraint:
            events = in_one_voice(events, (request.speaker, *request.own_names), request.others)
        return self._limited(without_echo(events) if request.before_note else events, prompt)

    async def _limited(self, events: Events, prompt: Prompt) -> Events:
        """Ends the text at the reply's limit, and cuts the bans out of a refusal and of notes.

        A client may show those two, but they are not worth a request for their repair.
        """
        request, length, slices = self._context.request, 0, TimeSlices()
        most = request.max_characters - max(0, len(prompt.prefill) - len(request.prefill)) * prompt.is_repair
        async with aclosing(events):
            async for event in events:
                if isinstance(event, Text) and (length := length + len(event.text)) > most:
                    yield Text(event.text[: most - length])
                    yield Finish(TOO_LONG)
                    return
                if isinstance(event, WasReasoning):
                    length = 0
                elif isinstance(event, Declined) or (isinstance(event, Reasoning) and event.is_notes):
                    given = self._context.rules.matcher, event.text, request.dialect
                    event = structs.replace(event, text=await asyncio.to_thread(without_any_ban, *given))
                yield event
                await slices.give_way()

    def _begin(self) -> None:
        """Sets the draft back to what stood when the present request began."""
        self._go_back_to(self._kept)
        self._continuation = None
        if not self._prompt.prefill or (self._writer.target.raw_protocol and not self._prompt.is_repair):
            return  # A raw prompt is simply continued, so nothing needs joining.
        request, is_prefilled = self._context.request, self._writer.target.can_prefill
        is_exact = is_prefilled and request.is_prefill_exact and self._prompt.prefill == request.prefill
        opener = self._prompt.prefill[len(self._kept) :]
        self._continuation = Continuation(self._kept, opener, is_prefilled=is_prefilled, is_exact=is_exact)

    def _go_back_to(self, text: str) -> None:
        shared = shared_length(self.draft.text, text)
        self.draft.cut(shared)
        self.draft.add(text[shared:])

    async def _take_sentence(self) -> None:
        is_due, length = _MAY_END_A_SENTENCE.search(self.draft.text[self.draft.fixed :].lstrip()), 0
        while isinstance(event := await self._next(), Text):
            self.draft.add(event.text)
            if (
                is_due
                or (length := length + len(event.text)) >= SLICE
                or _MAY_END_A_SENTENCE.search(event.text)
            ):
                return
        self._take(event)

    def _take(self, event: ProviderEvent) -> None:
        emit = self._context.emit
        match event:
            case Text(text):
                self._add(text)
            case Finish():
                self._add("", final=True)
                self.finish = event
                self.draft.end()
            case WasReasoning(tag) if self.draft.fixed > len(self._kept):
                self._add(tag)  # The reader has the reasoning already, and may know what the tag means.
            case WasReasoning():
                emit(Reasoning(self.draft.upcoming(len(self._kept), self._context.request.max_characters)))
                self._begin()
            case Reasoning() | Block(is_reasoning=True) if self._prompt.is_repair:
                pass  # The reader has the reply's reasoning, and may have text after it.
            case Extra(answer, choice) if self._prompt.is_repair:
                emit(Extra(answer, choice, {}))
            case Block() if self._has_unreleased_text:
                self._add("", final=True)
                self._block, self.has_tool_calls = event, True
                self.draft.end()
            case ToolCall() | Block(is_reasoning=False):
                self.has_tool_calls = True
                emit(event)
            case Reasoning(text, is_inline=True):
                self._thought.append(text)
                emit(event)
            case Reasoning() | Block() | Extra() | Declined():
                emit(event)

    @property
    def _has_unreleased_text(self) -> bool:
        is_held = self._continuation is not None and self._continuation.has_text
        return is_held or bool(self.draft.upcoming(max(self.draft.fixed, len(self._kept)), 1))

    def _add(self, text: str, *, final: bool = False) -> None:
        is_first_prefill = (
            self._continuation and self._continuation.is_prefilled and not self._prompt.is_repair
        )
        if is_first_prefill and not self._writer.target.can_prefill:  # The provider rejected it.
            self._kept = before_a_word(self._kept)
            self._begin()
        if (joint := self._continuation) is None:
            self.draft.add(text)
        elif edit := joint.feed(text, final=final, can_retract=not self.draft.fixed):
            target = self._writer.target  # llama.cpp echoes a prefill, and goes on from it all the same.
            has_failed = joint.has_begun_again or (joint.has_echoed and not target.profile.echoes_prefill)
            if has_failed and target.can_prefill:
                self._writer.learn(Quirks(lacks_prefill=True), self._prompt)
            self._continuation = None
            self._go_back_to(self._kept[: edit.start])
            self.draft.add(edit.text)


async def _as_events(text: str) -> Events:
    yield Text(text)
    yield Finish()
