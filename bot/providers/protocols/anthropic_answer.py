"""Reads an answer in Anthropic's Messages protocol as events."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from bot.errors import Cause
from bot.providers.client import Endpoint
from bot.providers.events import BLOCK_GAP, Block, Extra, ProviderEvent, Reasoning, Text, Usage
from bot.providers.protocols.reading import AnswerReader

Json = dict[str, Any]

_THINKING = ("thinking", "redacted_thinking")
_FINISH = {"max_tokens": "length", "model_context_window_exceeded": "length", "tool_use": "tool_calls"}
_ENDING = ("stop_reason", "stop_sequence", "stop_details")


class _Content(Struct):
    """A block, or a delta of one."""

    type: str = ""
    text: str = ""
    thinking: str = ""
    citations: list[Json] | None = None
    stop_reason: str | None = None


class _Event(Struct):
    type: str
    index: int = 0
    message: Json = {}
    content: list[Json] = []
    content_block: _Content | None = None
    delta: _Content | None = None
    usage: Json | None = None


class _Usage(Struct):
    input_tokens: int
    output_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0


class MessageReader(AnswerReader):
    """Gives the text of all text blocks as one. A relayed answer's other blocks come as `Block` events."""

    text_at = ("delta", "text")

    def __init__(self, endpoint: Endpoint, is_relayed: bool) -> None:
        super().__init__(endpoint, is_relayed)
        self._last = ""  # The last character of the text so far, once that is not blank.
        self._gap = ""  # Goes before the next text, where another block has come between.
        self._kinds: dict[int, str] = {}  # Of each block, by its index.
        self._usage: Json = {}

    def read(self, data: bytes) -> Iterator[ProviderEvent]:
        for event in self._events(self.decoder.decode(data, Json)):
            if self.is_relayed or not isinstance(event, Extra | Block):
                yield event

    def _events(self, sent: Json) -> Iterator[ProviderEvent]:
        if sent.get("error"):
            raise self.endpoint.error_in(200, sent)
        event = msgspec.convert(sent, _Event)
        content = event.content_block or event.delta or _Content()
        match event.type:
            case "message":
                for each in _as_stream(sent, event.content):
                    yield from self._events(each)
            case "message_start":
                yield from self._counted(event.message.get("usage"), is_last=False)
                yield Extra(event.message | {"content": []}, {}, {})
            case "content_block_start" | "content_block_delta" | "content_block_stop":
                kind = self._kinds.setdefault(event.index, content.type.removesuffix("_delta"))
                yield from (
                    self._of_text(content, sent) if kind == "text" else self._of_block(kind, content, sent)
                )
            case "message_delta":
                if content.stop_reason == "refusal" and not self.is_relayed:
                    raise self.endpoint.failure(Cause.FILTERED)
                self.reason = _FINISH.get(content.stop_reason or "", "stop")
                yield from self._counted(event.usage, is_last=True)
                others = {name: sent[name] for name in sent.keys() - {"type", "delta"}}
                yield Extra(others | {"usage": dict(self._usage)}, sent.get("delta") or {}, {})
            case "message_stop":
                self.is_whole = self.is_counted = True
            case _:
                yield Extra({}, {}, sent)

    def _of_text(self, content: _Content, sent: Json) -> Iterator[ProviderEvent]:
        if content.text:
            # The two parts of a word are not checked as one, so a client must not join them either.
            splits_a_word = self._gap and self._last.isalpha() and content.text[0].islower()
            yield Text(self._gap + " " * bool(splits_a_word) + content.text)
            self._last, self._gap = content.text[-1] if self._last or content.text.strip() else "", ""
        deltas = [{"type": "citations_delta", "citation": each} for each in content.citations or ()]
        for delta in [sent["delta"]] if content.type == "citations_delta" else deltas:
            yield Extra({}, {}, {"type": "content_block_delta", "delta": delta})

    def _of_block(self, kind: str, content: _Content, sent: Json) -> Iterator[ProviderEvent]:
        self._gap = BLOCK_GAP * bool(self._last)
        yield Block(sent, is_reasoning=kind in _THINKING)
        if content.thinking:
            yield Reasoning(content.thinking)

    def _counted(self, figures: Any, *, is_last: bool) -> Iterator[Usage]:
        """Yields the usage so far. Figures in an unknown shape are no reason to lose a reply."""
        if isinstance(figures, dict):
            self._usage.update({name: value for name, value in figures.items() if value is not None})
        try:
            usage = msgspec.convert(self._usage, _Usage)
        except msgspec.ValidationError:
            return
        read, written = usage.cache_read_input_tokens, usage.cache_creation_input_tokens
        yield Usage(
            usage.input_tokens + written + read,
            usage.output_tokens * is_last,
            read,
            cache_write_tokens=written,
        )


def _as_stream(message: Json, blocks: list[Json]) -> Iterator[Json]:
    """Yields the events in which a whole message would have been streamed."""
    yield {"type": "message_start", "message": message | {"stop_reason": None}}
    for index, block in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {name: message[name] for name in _ENDING if name in message}}
