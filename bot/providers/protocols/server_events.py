"""Parses a stream of server-sent events whose data is JSON."""

from collections.abc import Iterator
from itertools import zip_longest

import msgspec

from bot.text.surrogates import JsonDecoder


class ServerEventParser:
    """Turns bytes into each event's field name and data. Comments and other fields are passed over.

    The libraries for this are tied to another HTTP client, block, or connect again by themselves, which
    would repeat a paid request. They also lose events that a server does not end with an empty line.
    """

    def __init__(self) -> None:
        self._line: list[bytes] = []
        self._data = b""
        self.pending = 0  # Bytes since the last whole event.

    def feed(self, block: bytes) -> Iterator[tuple[bytes, bytes]]:
        """Yields the events that the block completes. An empty block is the end of the stream."""
        *lines, rest = (block or b"\n\n").split(b"\n")
        if lines:
            lines[0], self._line = b"".join((*self._line, lines[0])), []
            self.pending = len(self._data)
        self._line.append(rest)
        self.pending += len(rest)
        for line, following in zip_longest(lines, lines[1:]):
            name, _, value = line.strip().partition(b":")
            if name == b"error":  # Older llama.cpp.
                yield name, value
            elif name == b"data":
                self._data += value.strip()
            if self._data and (following in (b"", b"\r") or not line.strip() or _is_whole(self._data)):
                data, self._data = self._data, b""
                yield b"data", data


def _is_whole(data: bytes) -> bool:
    try:
        JsonDecoder().decode(data, msgspec.Raw)
    except (ValueError, RecursionError):
        return data == b"[DONE]"
    return True
