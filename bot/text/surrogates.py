"""Deals with halves of UTF-16 pairs, which a program writes into JSON when it cuts a text inside an emoji."""

import json
import re
from functools import cache
from typing import Any, TypeVar

import msgspec

Decoded = TypeVar("Decoded")
_Place = tuple[str | int, ...]

_HALF = re.compile("[\ud800-\udfff]")
_decoder_of = cache(msgspec.json.Decoder)  # Making one costs more than decoding a chunk.


def has_half(text: str) -> bool:
    return _HALF.search(text) is not None


def joined(text: str) -> str:
    """Returns the text with each pair as one character, and U+FFFD for each lone half."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


class JsonDecoder:
    """Decodes JSON with whole characters only. It raises a ValueError or a RecursionError for what is none.

    A text under the path `streamed` may end in a first half, which is held for the next document.
    """

    def __init__(self, streamed: _Place = ()) -> None:
        self._streamed = streamed
        self.held: dict[_Place, str] = {}  # By the path at which each stood.

    def decode(self, data: bytes, kind: type[Decoded]) -> Decoded:
        decoder: msgspec.json.Decoder[Decoded] = _decoder_of(kind)  # type: ignore[arg-type]
        try:
            if not self.held:
                return decoder.decode(data)
        except msgspec.DecodeError:
            pass  # msgspec refuses a lone half, and the slower library takes it.
        return decoder.decode(json.dumps(self._whole(json.loads(data), ())))

    def _whole(self, value: Any, place: _Place) -> Any:
        if isinstance(value, dict):
            return {joined(name): self._whole(inner, (*place, name)) for name, inner in value.items()}
        if isinstance(value, list):
            return [self._whole(inner, (*place, index)) for index, inner in enumerate(value)]
        if not (isinstance(value, str) and value):
            return value
        text = self.held.pop(place, "") + value
        is_streamed = self._streamed and place[: len(self._streamed)] == self._streamed
        if is_streamed and "\ud800" <= text[-1] <= "\udbff":
            text, self.held[place] = text[:-1], text[-1]
        return joined(text)
