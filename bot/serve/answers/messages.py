"""Turns the engine's events into the events of Anthropic's Messages protocol, or into its whole message."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import msgspec

from bot.engine import Block, Event, Extra, Reasoning, Tally, Text, Unchecked
from bot.engine.events import UNCHECKED_NOTE
from bot.engine.tally import usage_of
from bot.providers.events import BLOCK_GAP
from bot.serve.answers.answer import ClientAnswer, Json
from bot.serve.requests import ClientRequest

_START, _DELTA, _STOP = "content_block_start", "content_block_delta", "content_block_stop"


class Message(ClientAnswer):
    """Joins all of a reply's requests into one message, and numbers its blocks anew."""

    def __init__(self, incoming: ClientRequest, tally: Tally) -> None:
        super().__init__(incoming, tally)
        self._head: Json = {}  # Of the first request.
        self._blocks: list[Json] = []  # Their deltas are joined in only if the answer is not streamed.
        self._is_in_text = False
        self._gap = ""  # What the reader has put before the next text.
        self._ending: Json = {"stop_reason": "end_turn", "stop_sequence": None}
        self._others: Json = {}
        self._usage: Json = {}  # As the provider last sent it.

    def add(self, event: Event) -> list[Json]:
        if isinstance(event, Extra):
            if event.answer.get("type") == "message":
                self._usage = _object(event.answer.get("usage"))
                return self._start(event.answer)
            self._others |= event.answer
            self._usage = self._others.pop("usage", self._usage)
            self._ending |= event.choice
        documents = list(self._documents(event))
        return self._start({}) + documents if documents else []

    def _start(self, head: Mapping[str, Any]) -> list[Json]:
        if self._head:
            return []
        own = {"id": f"msg_{secrets.token_hex(12)}", "type": "message", "role": "assistant", "content": []}
        usage = {"input_tokens": 0, "output_tokens": 0} | self._usage
        self._head = {**own, "model": self.incoming.model, **head, "usage": usage}
        return [{"type": "message_start", "message": self._head}]

    def _documents(self, event: Event) -> Iterator[Json]:
        match event:
            case Text(text) | Reasoning(text, is_inline=True):
                skipped = min(len(self._gap), len(text) - len(text.lstrip("\n")))
                self._gap = self._gap[len(text) :]
                if text := text[skipped:]:
                    yield from self._in_text({"type": "text_delta", "text": text})
            case Block(sent):
                yield from self._text_ended()
                yield self._numbered(sent)
            case Extra(message={"type": "content_block_delta", "delta": citation}):
                yield from self._in_text(citation)
            case Extra(message=unknown) if unknown:
                yield dict(unknown)
            case Unchecked():
                self._others["warning"] = UNCHECKED_NOTE

    def _in_text(self, delta: Json) -> Iterator[Json]:
        if not self._is_in_text:
            self._is_in_text = True
            yield self._numbered({"type": _START, "content_block": {"type": "text", "text": ""}})
        yield self._numbered({"type": _DELTA, "delta": delta})

    def _text_ended(self) -> Iterator[Json]:
        if self._is_in_text:
            self._is_in_text, self._gap = False, BLOCK_GAP
            yield self._numbered({"type": _STOP})

    def _numbered(self, event: Mapping[str, Any]) -> Json:
        if event["type"] == _START:
            self._blocks.append(dict(_object(event.get("content_block"))))
        elif self._blocks and not self.incoming.is_streamed:
            _join(self._blocks[-1], _object(event.get("delta")))
        return {**event, "index": len(self._blocks) - 1}

    def last(self) -> list[Json]:
        ending = {
            **self._others,
            "type": "message_delta",
            "delta": self._ending,
            "usage": self._total_usage(),
        }
        return [*self._start({}), *self._text_ended(), ending, {"type": "message_stop"}]

    def whole(self) -> Json:
        self._start({})
        return (
            self._head | self._others | self._ending | {"content": self._blocks, "usage": self._total_usage()}
        )

    def _total_usage(self) -> Json:
        """Returns the provider's own usage after one request, else the sums of all."""
        requests, usage = self.tally.to_writer, dict(self._usage)
        if (total := usage_of(requests)).is_estimate or requests[1:]:
            usage.pop("cache_creation", None)  # It is of one request.
            usage |= {
                "input_tokens": total.prompt_tokens - total.cached_tokens - total.cache_write_tokens,
                "cache_creation_input_tokens": total.cache_write_tokens,
                "cache_read_input_tokens": total.cached_tokens,
                "output_tokens": total.completion_tokens,
            } | ({"estimated": True} if total.is_estimate else {})
        return usage | self.editors_usage()

    def as_event(self, document: Json) -> bytes:
        name = "".join(str(document["type"]).split())  # Anthropic's clients go by this line.
        return b"event: %b\n%b" % (name.encode(), super().as_event(document))


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _join(block: Json, delta: Json) -> None:
    """Merges a delta into its block. A rewind streams even if the client does not."""
    for name, value in delta.items():
        if name == "citation":
            block["citations"] = [*(block.get("citations") or ()), value]
        elif name != "type" and isinstance(value, str):
            block[name] = (block.get(name) or "") + value
    if not delta and "partial_json" in block:
        with suppress(msgspec.DecodeError):  # It is empty for a tool without arguments.
            block["input"] = msgspec.json.decode(block.pop("partial_json"))
