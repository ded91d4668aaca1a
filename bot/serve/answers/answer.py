"""Defines what turns the engine's events into one protocol's stream, or into its whole answer."""

from abc import ABC, abstractmethod
from typing import Any

import msgspec

from bot.engine import Event, Tally
from bot.engine.tally import usage_of
from bot.serve.requests import ClientRequest

Json = dict[str, Any]


class ClientAnswer(ABC):
    end_mark = b""  # Follows the last document of a stream.

    def __init__(self, incoming: ClientRequest, tally: Tally) -> None:
        self.incoming, self.tally = incoming, tally

    @abstractmethod
    def add(self, event: Event) -> list[Json]:
        """Takes an event in, and returns the documents that stream it."""

    @abstractmethod
    def last(self) -> list[Json]:
        """Returns the documents that end the stream."""

    @abstractmethod
    def whole(self) -> Json:
        """Returns the answer to a request that is not streamed."""

    def as_event(self, document: Json) -> bytes:
        return b"data: %b\n\n" % msgspec.json.encode(document)

    def editors_usage(self) -> Json:
        """Returns the field for an editor's tokens. They have another price, so they stand apart."""
        if not (requests := self.tally.to_editor):
            return {}
        total = usage_of(requests)
        prompt, completion = total.prompt_tokens, total.completion_tokens
        usage: Json = {"model": requests[0].model, "prompt_tokens": prompt, "completion_tokens": completion}
        where_known = {"cost": total.cost, "estimated": total.is_estimate}
        usage |= {"total_tokens": prompt + completion} | {k: v for k, v in where_known.items() if v}
        return {"editor": usage}
