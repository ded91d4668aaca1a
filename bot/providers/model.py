"""Gives the one way to ask a model: it says what it can do, and streams the events for a prompt."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import replace

from bot.errors import Cause, Failure
from bot.providers import tags
from bot.providers.client import Client, HttpRequest
from bot.providers.estimates import estimate_usage
from bot.providers.events import (
    Block,
    Declined,
    Finish,
    ProviderEvent,
    Reasoning,
    Text,
    ToolCall,
    Usage,
    WasReasoning,
)
from bot.providers.failures import ProviderError
from bot.providers.prompt import Prompt
from bot.providers.protocols import PROTOCOLS, reading
from bot.providers.protocols.fields import quirks_behind
from bot.providers.quirks import NO_QUIRKS, Quirks
from bot.providers.reasoning import OpeningBlock, ReasoningSplitter
from bot.providers.stops import stopping_at
from bot.providers.target import Target

BACKOFF_SECONDS = (0.5, 1.5)
_LONGEST_WAIT_SECONDS = 10
_TRANSIENT = (Cause.RATE, Cause.DOWN, Cause.UNREACHABLE)
_GATEWAY_TIMEOUT = 504  # Unlike a timeout of our own, it has not used up the time that a reply may take.
_KEEPS_THINKING = Quirks(keeps_thinking=True)

Events = AsyncGenerator[ProviderEvent, None]


class Model:
    """A target that can be asked.

    Without `shares_quirks`, what it learns holds for it alone. Without `waits`, a fault is not waited out.
    """

    def __init__(
        self, client: Client, target: Target, *, shares_quirks: bool = True, waits: bool = True
    ) -> None:
        self._client, self._target = client, target
        self._shares_quirks, self._waits = shares_quirks, waits
        self._protocol = PROTOCOLS[target.protocol]
        self._learned = self._shared

    @property
    def target(self) -> Target:
        """Says what the model can do, as far as is known by now."""
        # What another reply learns meanwhile must not change how a stream that is open is read.
        return self._target.with_quirks(self._learned | (NO_QUIRKS if self._shares_quirks else self._shared))

    @property
    def _shared(self) -> Quirks:
        return self._client.quirks.get(self._target.quirks_key, NO_QUIRKS)

    @property
    def seconds_limited(self) -> float:
        """The time until a rate limit on its key ends, or 0."""
        return self._client.rate_limits.seconds_left(self._target.base_url, self._target.key)

    def apart(self) -> "Model":
        """Returns the same model, for requests whose errors are to teach nobody else."""
        return Model(self._client, self._target, shares_quirks=False)

    def learn(self, quirks: Quirks, prompt: Prompt) -> None:
        """Remembers quirks that showed in the answer to this prompt."""
        self._learned |= quirks
        if prompt.relay:  # One reply that began anew is no reason to reword every client's next.
            quirks = replace(quirks, lacks_prefill=False)
        if self._shares_quirks and quirks != NO_QUIRKS:
            self._client.remember(self._target.quirks_key, quirks)

    async def stream(self, prompt: Prompt, on_usage: Callable[[Usage], None] = lambda _: None) -> Events:
        """Yields the answer, and tries again after a quirk or a passing fault, until text has come.

        `on_usage` is called for each request that is paid for, also if the stream is closed early.
        """
        waits = iter(BACKOFF_SECONDS if self._waits and not prompt.is_relayed_original else ())
        suspected = NO_QUIRKS
        while True:
            target = self.target.with_quirks(suspected)
            request = self._protocol.request(target, prompt)
            usage, said, has_answered, is_paid, is_finished = None, "", False, True, False
            try:
                async with aclosing(self._events(target, prompt, request)) as events:
                    async for event in events:
                        if suspected is not NO_QUIRKS:  # Doing without them helped, so they were the cause.
                            self.learn(suspected, prompt)
                            suspected = NO_QUIRKS
                        if isinstance(event, Usage):
                            usage = event
                            continue
                        if isinstance(event, Text | Reasoning | Declined):
                            said += event.text
                        elif isinstance(event, WasReasoning):
                            self.learn(Quirks(omits_opening_tag=True), prompt)
                        if isinstance(event, Reasoning) and event.text.strip():
                            self._note_thinking(target, prompt)
                        is_finished = isinstance(event, Finish)
                        has_answered = has_answered or isinstance(event, Text | ToolCall | Block)
                        if passed := _refusal_as_text(event, prompt, follows_text=has_answered):
                            yield passed
                return
            except ProviderError as error:
                is_paid = bool(said)
                if has_answered or (prompt.is_relayed_original and said):
                    raise
                blamed = quirks_behind(error, target, prompt)
                if target.quirks | blamed != target.quirks:  # Only new ones count, so the tries end.
                    suspected |= blamed
                    continue
                wait = None if prompt.is_repair and error.cause is Cause.RATE else next(waits, None)
                is_transient = error.cause in _TRANSIENT or error.status == _GATEWAY_TIMEOUT
                if wait is None or not is_transient or (error.retry_after or 0) > _LONGEST_WAIT_SECONDS:
                    raise
                await asyncio.sleep(error.retry_after or wait)
            finally:
                if is_paid:
                    # Some providers send zeros with each chunk, and the real figures only at the end.
                    if not (usage and (is_finished or usage.completion_tokens)):
                        usage = estimate_usage(request.messages, said, usage)
                    on_usage(usage)
                    self._client.on_usage(target.endpoint, target.name, usage)

    def _note_thinking(self, target: Target, prompt: Prompt) -> None:
        """Remembers a model that thinks though it was told not to, so that later requests leave room."""
        if target.thinking_level(prompt) == "off" and not target.may_think("off"):
            self._learned |= _KEEPS_THINKING
            self._client.remember(target.quirks_key, _KEEPS_THINKING)

    def _events(self, target: Target, prompt: Prompt, request: HttpRequest) -> Events:
        reader = self._protocol.reader(target.endpoint, prompt.relay is not None)
        events = _with_reasoning_apart(
            reading.events(self._client, request, reader), _splitter(target, prompt)
        )
        return stopping_at(events, stops) if (stops := target.own_stops(prompt)) else events


def body_for(target: Target, prompt: Prompt) -> object:
    """Returns the body that a model would be sent, for people to read."""
    return PROTOCOLS[target.protocol].request(target, prompt).body


def _splitter(target: Target, prompt: Prompt) -> OpeningBlock | ReasoningSplitter:
    prefill = target.prefill_of(prompt)
    if prompt.relay:
        block = "" if prompt.is_repair else prompt.relay.open_block
        would_be_echo = not block and tags.opens_a_block(prefill)
        return OpeningBlock(is_expected=not would_be_echo, prefill=block)
    if prompt.forms and tags.names_a_block(str(prompt.forms)):  # The format asks for such a block.
        return OpeningBlock(is_expected=False)
    return ReasoningSplitter(begins_with_reasoning=target.begins_with_reasoning and not prefill)


async def _with_reasoning_apart(events: Events, splitter: OpeningBlock | ReasoningSplitter) -> Events:
    """Tells the reasoning in the text from the reply. A refusal comes whole, just before the `Finish`."""
    refusal = ""
    async with aclosing(events):
        async for event in events:
            pieces: list[ProviderEvent] = []
            match event:
                case Text(text):
                    pieces += splitter.feed(text)
                case Reasoning():
                    pieces += event, *splitter.stop_holding()
                case Block(is_reasoning=False):
                    pieces += *splitter.feed("", final=True), event
                case Declined(text):
                    refusal += text
                case Finish():
                    pieces += splitter.feed("", final=True, is_cut=event.is_at_limit)
                    pieces += splitter.stop_holding(was_reasoning=event.is_at_limit)
                    pieces += *[Declined(refusal)] * bool(refusal), event
                case _:
                    pieces.append(event)
            for piece in pieces:
                yield piece


def _refusal_as_text(event: ProviderEvent, prompt: Prompt, *, follows_text: bool) -> ProviderEvent | None:
    """Turns a refusal into the reply, or its last paragraph, unless it is relayed. A repair's is left out."""
    if prompt.relay or not isinstance(event, Declined):
        return event
    if prompt.forms:
        raise Failure(Cause.DECLINED)
    return None if prompt.is_repair else Text("\n\n" * (follows_text or bool(prompt.prefill)) + event.text)
