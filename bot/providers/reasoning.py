"""Takes reasoning out of an answer's text, where a server has left it in."""

import re

from bot.providers.events import Reasoning, Text, WasReasoning

# A line may begin with such a block.
BLOCKS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<mm:think>": "</mm:think>",  # MiniMax.
    "[THINK]": "[/THINK]",  # Mistral.
    "<|channel>thought": "<channel|>",  # Gemma 4.
    "<|channel|>analysis<|message|>": "<|end|>",  # gpt-oss.
}
# These may stand around the answer, and are not part of it.
WRAPPERS = {"<final>": "</final>", "<|start|>assistant": "", "<|channel|>final<|message|>": "<|return|>"}
# Some chat templates put the opening tag in the prompt, so that only one of these comes.
LONE_TAGS = ("</think>", "</mm:think>", "[/THINK]", "<channel|>")
# The same tag is only spoken of in code, in quotes, or in the middle of a sentence.
_SPOKEN_OF_AFTER = re.compile(r"(?:`|[\w,:;(] +)\Z")
_SPOKEN_OF_BEFORE = re.compile(r"""[`.,;:)]|["'”’][\s.,;:)]| [a-z]""")
_CONTEXT = 4  # Characters before the tag that tell which it is.
_TAG_START = re.compile(r"[<\[]")

Piece = Text | Reasoning | WasReasoning


class OpeningBlock:
    """Tells a block of reasoning at an answer's start from the rest, and leaves every character in."""

    def __init__(self, *, is_expected: bool = True) -> None:
        self._buffer = ""
        self._closer = ""
        self._has_reasoned = False
        self._is_past = not is_expected

    def feed(self, chunk: str, *, final: bool = False) -> list[Text | Reasoning]:
        self._buffer += chunk
        reasoning = text = ""
        if not (self._is_past or self._has_reasoned):
            start = self._buffer.lstrip()
            self._closer = next((end for opener, end in BLOCKS.items() if start.startswith(opener)), "")
            self._has_reasoned = bool(self._closer)
            self._is_past = not self._closer and not any(opener.startswith(start) for opener in BLOCKS)
        if self._closer:
            before, closer, _ = self._buffer.partition(self._closer)
            reasoning = self._take(len(before + closer) - (0 if closer or final else len(self._closer) - 1))
            self._closer = "" if closer else self._closer
        if self._has_reasoned and not (self._closer or self._is_past):
            reasoning += self._take(len(self._buffer) - len(self._buffer.lstrip()))
            self._is_past = bool(self._buffer)
        if self._is_past or final:
            text = self._take(len(self._buffer))
        pieces: tuple[Text | Reasoning, ...] = Reasoning(reasoning, is_inline=True), Text(text)
        return [piece for piece in pieces if piece.text]

    def _take(self, length: int) -> str:
        taken, self._buffer = self._buffer[: max(0, length)], self._buffer[max(0, length) :]
        return taken


class ReasoningSplitter:
    """It decides by the text alone, so the result is the same however the stream is cut.

    If the answer `begins_with_reasoning` that has no opening tag, no text is given out before its end.
    """

    def __init__(self, *, begins_with_reasoning: bool = False) -> None:
        self._buffer = ""
        self._closer = ""  # Of the block that the stream is in.
        self._end_mark = ""  # Of the wrapper that it is in.
        self._is_at_start = True  # Of the answer, or of what follows a block.
        self._has_reasoned = False
        self._passed = ""  # The text so far.
        self._is_holding = begins_with_reasoning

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

    def stop_holding(self, *, was_reasoning: bool = False) -> list[Piece]:
        """When the answer has ended without a tag, or its reasoning comes in a field of its own."""
        held, self._is_holding = self._passed * self._is_holding, False
        return [Reasoning(held) if was_reasoning else Text(held)] if held else []

    def _take(self, length: int) -> str:
        taken, self._buffer = self._buffer[:length], self._buffer[length:]
        return taken

    def _text(self, length: int) -> list[Piece]:
        text = self._take(length)
        self._passed += text
        return [] if self._is_holding else [Text(text)]

    def _at_start(self, final: bool) -> list[Piece] | None:
        start = self._buffer.lstrip()
        if self._has_reasoned:
            self._buffer = start
        for opener in (*BLOCKS, *WRAPPERS):
            if start.startswith(opener):
                self._buffer, self._has_reasoned = start.removeprefix(opener), True
                self._closer, self._end_mark = BLOCKS.get(opener, ""), WRAPPERS.get(opener, self._end_mark)
                return self.stop_holding()
        if not final and any(opener.startswith(start) for opener in (*BLOCKS, *WRAPPERS)):
            return None
        self._is_at_start = False
        return []

    def _in_block(self, final: bool) -> list[Piece] | None:
        reasoning, closer, rest = self._buffer.partition(self._closer)
        if closer:
            self._buffer, self._closer = rest, ""
            return [Reasoning(reasoning)]
        length = len(self._buffer) - (0 if final else len(self._closer) - 1)
        return [Reasoning(self._take(length))] if length > 0 else None

    def _in_text(self, final: bool) -> list[Piece] | None:
        start = _TAG_START.search(self._buffer)
        if start is None or start.start():
            return self._text(start.start() if start else len(self._buffer))
        tags = [*BLOCKS] * self._passed.endswith("\n") + [*LONE_TAGS] * (not self._has_reasoned)
        tags += filter(None, [self._end_mark])
        tag = next((tag for tag in tags if self._buffer.startswith(tag)), "")
        if not final and (
            any(tag.startswith(self._buffer) for tag in tags) or tag == self._buffer[:-1] != ""
        ):
            return None  # The tag, and the two characters after it, are still to come.
        if not tag or self._passed.count("```") % 2:
            return self._text(1)
        if tag == self._end_mark:
            self._take(len(tag))
            return []
        if self._is_spoken_of(tag):
            return self._text(1)
        self._has_reasoned = self._is_at_start = True
        if tag in BLOCKS:
            return []
        self._take(len(tag))
        pieces = [*self.stop_holding(was_reasoning=True), WasReasoning(tag)]
        self._passed = ""
        return pieces

    def _is_spoken_of(self, tag: str) -> bool:
        return bool(
            _SPOKEN_OF_AFTER.search(self._passed[-_CONTEXT:])
            or _SPOKEN_OF_BEFORE.match(self._buffer + " ", len(tag))
            or any(closer == tag and opener in self._passed for opener, closer in BLOCKS.items())
        )
