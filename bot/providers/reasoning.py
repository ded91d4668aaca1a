"""Takes reasoning out of an answer's text, where a server has left it in."""

import re

from bot.providers.events import Reasoning, Text, WasReasoning

# An answer may begin with such a block.
BLOCKS = {"<think>": "</think>", "<thinking>": "</thinking>", "<thought>": "</thought>"}
# Some chat templates put the opening tag in the prompt, so that only this one comes.
LONE_TAG = "</think>"
# The same tag is only spoken of in code, in quotes, or in the middle of a sentence.
_SPOKEN_OF_AFTER = re.compile(r"(?:`|[\w,:;(] +)\Z")
_SPOKEN_OF_BEFORE = re.compile(r"""[`.,;:)]|["'”’][\s.,;:)]| [a-z]""")
_CONTEXT = 4  # Characters on each side of the tag that tell which it is.

Piece = Text | Reasoning | WasReasoning


class ReasoningSplitter:
    """It decides by the text alone, so the result is the same however the stream is cut."""

    def __init__(self) -> None:
        self._buffer = ""
        self._closer = ""  # Of the block that the stream is in.
        self._is_at_start = True
        self._has_reasoned = False
        self._passed = ""  # The text so far, as long as a lone tag may still come.

    def feed(self, chunk: str, *, final: bool = False) -> list[Piece]:
        self._buffer += chunk
        pieces: list[Piece] = []
        while self._buffer:
            read = self._in_block if self._closer else self._at_start if self._is_at_start else self._in_text
            found = read(final)
            if found is None:
                break
            pieces += [piece for piece in found if isinstance(piece, WasReasoning) or piece.text]
        return pieces

    def _take(self, length: int) -> str:
        taken, self._buffer = self._buffer[:length], self._buffer[length:]
        return taken

    def _at_start(self, final: bool) -> list[Piece] | None:
        start = self._buffer.lstrip()
        if self._has_reasoned:
            self._buffer = start
        for opener, closer in BLOCKS.items():
            if start.startswith(opener):
                self._buffer, self._closer = start.removeprefix(opener), closer
                return []
        if not final and any(opener.startswith(start) for opener in BLOCKS):
            return None
        self._is_at_start = False
        return []

    def _in_block(self, final: bool) -> list[Piece] | None:
        reasoning, closer, rest = self._buffer.partition(self._closer)
        if closer:
            self._buffer, self._closer, self._has_reasoned = rest, "", True
            return [Reasoning(reasoning)]
        length = len(self._buffer) if final else _before_part_of(self._closer, self._buffer)
        return [Reasoning(self._take(length))] if length else None

    def _in_text(self, final: bool) -> list[Piece] | None:
        if self._has_reasoned:
            return [Text(self._take(len(self._buffer)))]
        length = self._buffer.find(LONE_TAG)
        if length < 0:
            length = len(self._buffer) if final else _before_part_of(LONE_TAG, self._buffer)
        elif length == 0 and (final or len(self._buffer) >= len(LONE_TAG) + 2):
            if self._ends_reasoning():
                self._has_reasoned = self._is_at_start = True
                return [WasReasoning(self._take(len(LONE_TAG)))]
            length = len(LONE_TAG)
        self._passed += self._buffer[:length]
        return [Text(self._take(length))] if length else None

    def _ends_reasoning(self) -> bool:
        passed = self._passed
        return not (
            _SPOKEN_OF_AFTER.search(passed[-_CONTEXT:])
            or _SPOKEN_OF_BEFORE.match(self._buffer + " ", len(LONE_TAG))
            or "<think>" in passed
            or passed.count("```") % 2
        )


def _before_part_of(tag: str, text: str) -> int:
    """The length of `text` without an end that could still become `tag`."""
    start = text.rfind(tag[0], max(0, len(text) - len(tag) + 1))
    return start if start >= 0 and tag.startswith(text[start:]) else len(text)
