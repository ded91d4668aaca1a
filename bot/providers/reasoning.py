"""Tells reasoning from the reply in an answer's text, where a server has left it in.

Both readers decide by the text alone, so the result is the same however the stream is cut.
"""

import re
from collections.abc import Iterable
from functools import cache

from bot.providers import tags
from bot.providers.events import Reasoning, Text, WasReasoning

# A tag is only spoken of in code, in quotes, or in the middle of a sentence.
_SPOKEN_OF_AFTER = re.compile(r"(?:`|[\w,:;(] +)\Z")
_SPOKEN_OF_BEFORE = re.compile(r"""[`.,;:)]|["'”’][\s.,;:)]| [a-z]""")
_CONTEXT = 4  # Characters before the tag that tell which it is.
_SLICE = 256  # A long chunk is read in parts, so that the buffer stays short.
_FENCE = "```"
_JOINED_TO_ITS_LABEL = re.compile(rf"\s*(?:{'|'.join(tags.BARE_REASONING)})[A-Z]")
_UNSURE = tags.NOTES | tags.BARE_REASONING
_BLOCKS = tags.REASONING | _UNSURE

Piece = Text | Reasoning | WasReasoning


class _Tags:
    def __init__(self, texts: Iterable[str]) -> None:
        longest_first = sorted(texts, key=len, reverse=True)
        self.longest = len(longest_first[0])
        self.pattern = re.compile("|".join(map(re.escape, longest_first)))
        self.starts = {tag[:length] for tag in longest_first for length in range(len(tag))}

    def plain_length(self, text: str) -> int:
        """Returns how much of the text comes before a tag, or before an end that may become one."""
        if self.starts.isdisjoint(text):  # It has no tag's first character, as most chunks.
            return len(text)
        end = found.start() if (found := self.pattern.search(text)) else len(text)
        return next(
            (at for at in range(max(0, len(text) - self.longest), end) if text[at:] in self.starts), end
        )

    def opening(self, text: str) -> str:
        """Returns the longest tag that the text begins with, if any."""
        return found[0] if (found := self.pattern.match(text)) else ""


_tags = cache(_Tags)
_AT_START = _Tags([*tags.REASONING, *_UNSURE, *tags.WRAPPERS])
_SURE_AT_START = _Tags([*tags.REASONING, *tags.WRAPPERS])  # For text that was held once already.
_END_MARKS = [mark for marks in tags.WRAPPERS.values() for mark in marks]
_IN_TEXT = _Tags([*tags.REASONING, *tags.TOOL_CALLS, *tags.LONE_CLOSERS, *_END_MARKS])


class _Reader:
    """Reads the blocks that open an answer. Each of its steps returns None when it needs more text."""

    def __init__(self) -> None:
        self._buffer = ""
        self._closers: tuple[str, ...] = ()  # Of the block that the stream is in.
        self._end_marks: tuple[str, ...] = ()  # Of the wrapper that it is in.
        self._is_at_start = True  # Of the answer, or of what follows a block.
        self._has_reasoned = False
        self._held: list[str] = []  # White space, and blocks that may still turn out to be the reply.
        self._is_unsure = False  # Of a block that is held.
        self._is_in_unsure_block = False
        self._openers = _AT_START

    def feed(self, chunk: str, *, final: bool = False, is_cut: bool = False) -> list[Piece]:
        """Returns the pieces that are now certain. `is_cut` says that a length limit ended the answer."""
        pieces: list[Piece] = []
        for start in range(0, len(chunk), _SLICE):
            self._buffer += chunk[start : start + _SLICE]
            pieces += self._read(final=False)
        if final:
            pieces += self._read(final=True)
            held = self._take_held()
            self._closers, self._is_at_start, self._openers = (), False, _SURE_AT_START
            if is_cut and _JOINED_TO_ITS_LABEL.match(held):
                pieces += self._reasoning(held)
            elif held:
                pieces += self.feed(held, final=True)
        return [piece for piece in pieces if isinstance(piece, WasReasoning) or piece.text]

    def stop_holding(self, *, was_reasoning: bool = False) -> list[Piece]:
        """Returns the text that was held back for a closing tag which will not come."""
        return []

    def _reasoning(self, text: str) -> list[Piece]:
        raise NotImplementedError

    def _markup(self, text: str) -> list[Piece]:
        raise NotImplementedError

    def _in_text(self, final: bool) -> list[Piece] | None:
        raise NotImplementedError

    def _read(self, *, final: bool) -> list[Piece]:
        pieces: list[Piece] = []
        while self._buffer:
            read = self._in_block if self._closers else self._at_start if self._is_at_start else self._in_text
            if (found := read(final)) is None:
                break
            pieces += found
        return pieces

    def _take(self, length: int) -> str:
        taken, self._buffer = self._buffer[:length], self._buffer[length:]
        return taken

    def _take_held(self) -> str:
        held, self._held, self._is_unsure = "".join(self._held), [], False
        return held

    def _settle(self) -> list[Piece]:
        """Gives out what was held, now that it is known not to be the reply."""
        return (self._reasoning if self._is_unsure else self._markup)(self._take_held())

    def _at_start(self, final: bool) -> list[Piece] | None:
        if space := self._take(len(self._buffer) - len(self._buffer.lstrip())):
            self._held.append(space)
            return self._settle() if self._has_reasoned and not self._is_unsure else []
        if not final and self._buffer in self._openers.starts:
            return None
        if not (opener := self._take(len(self._openers.opening(self._buffer)))):
            self._is_at_start = False
            return self._settle() if self._is_unsure else self._reply_begins(self._take_held())
        self._closers = _BLOCKS.get(opener, ())
        self._end_marks = tags.WRAPPERS.get(opener, self._end_marks)
        self._is_in_unsure_block = opener in _UNSURE
        if self._is_in_unsure_block:
            self._held.append(opener)
            self._is_unsure = True
            return []
        self._has_reasoned = True
        return [*self.stop_holding(), *self._settle(), *self._markup(opener)]

    def _reply_begins(self, space: str) -> list[Piece]:
        return [Text(space)]

    def _in_block(self, final: bool) -> list[Piece] | None:
        closers, closer = _tags(self._closers), ""
        if found := closers.pattern.search(self._buffer):
            inside, self._closers = self._take(found.start()), ()
            closer = "" if found[0] in tags.WRAPPERS else self._take(len(found[0]))
        elif not (inside := self._take(max(0, len(self._buffer) - (0 if final else closers.longest - 1)))):
            return None
        if self._is_in_unsure_block:
            self._held += inside, closer
            return []
        return [*self._reasoning(inside), *self._markup(closer)]


class OpeningBlock(_Reader):
    """Tells the reasoning and notes at an answer's start from the rest, and leaves every character in.

    `prefill` is a text that has opened such a block. Text that never closes it counts as the reply.
    """

    def __init__(self, *, is_expected: bool = True, prefill: str = "") -> None:
        super().__init__()
        self._is_at_start = is_expected
        self._prefill = self._opening = prefill
        if prefill:
            self._closers, self._is_in_unsure_block = tags.closers_awaited(prefill), True

    def stop_holding(self, *, was_reasoning: bool = False) -> list[Piece]:
        if not self._prefill:
            return []
        held, self._closers = self._take_held() + self._take(len(self._buffer)), ()
        return self.feed(held)

    def _in_block(self, final: bool) -> list[Piece] | None:
        pieces = super()._in_block(final)
        if self._prefill and not self._closers:
            self._has_reasoned = True
            return self._settle()
        return pieces

    def _take_held(self) -> str:
        """Leaves out what the client has: an echo of its prefill, and the white space that ends it."""
        prefill, self._prefill, held = self._prefill, "", super()._take_held()
        if prefill and held.lstrip().startswith(prefill.strip()):
            held = held.lstrip().removeprefix(prefill.strip())
        return held.removeprefix(prefill[len(prefill.rstrip()) :])

    def _reasoning(self, text: str) -> list[Piece]:
        opening, self._opening = self._opening or text, ""
        return [Reasoning(text, is_inline=True, is_notes=opening.lstrip().startswith(tuple(tags.NOTES)))]

    _markup = _reasoning

    def _in_text(self, final: bool) -> list[Piece]:
        return [Text(self._take(len(self._buffer)))]


class ReasoningSplitter(_Reader):
    """Takes reasoning, notes and tool markup out of an answer.

    If the answer `begins_with_reasoning` that has no opening tag, no text is given out before its end.
    """

    def __init__(self, *, begins_with_reasoning: bool = False) -> None:
        super().__init__()
        self._withheld: list[str] | None = [] if begins_with_reasoning else None
        self._tail = ""  # Of the text so far.
        self._backticks = ""  # Those that end it, and are not yet a fence.
        self._is_in_fence = False
        self._spoken_of: set[str] = set()  # Closing tags whose opening tags were text.

    def stop_holding(self, *, was_reasoning: bool = False) -> list[Piece]:
        held, self._withheld = "".join(self._withheld or ()), None
        return [Reasoning(held) if was_reasoning else Text(held)] if held else []

    def _reasoning(self, text: str) -> list[Piece]:
        return [Reasoning(text)]

    def _markup(self, text: str) -> list[Piece]:
        return []

    def _reply_begins(self, space: str) -> list[Piece]:
        return self._text(space)

    def _text(self, text: str) -> list[Piece]:
        self._tail = (self._tail + text)[-_CONTEXT:]
        *fenced, rest = (self._backticks + text).split(_FENCE)
        self._is_in_fence ^= len(fenced) % 2 == 1
        self._backticks = rest[len(rest.rstrip("`")) :]
        if self._withheld is None:
            return [Text(text)]
        self._withheld.append(text)
        return []

    def _in_text(self, final: bool) -> list[Piece] | None:
        if length := _IN_TEXT.plain_length(self._buffer):
            return self._text(self._take(length))
        tag = _IN_TEXT.opening(self._buffer)
        if not final and (self._buffer in _IN_TEXT.starts or (tag and len(self._buffer) < len(tag) + 2)):
            return None  # The tag, and the two characters after it, are still to come.
        if not self._counts(tag):
            self._spoken_of.update(tags.REASONING.get(tag, ()))
            return self._text(self._take(1))
        if tag in tags.REASONING:
            self._has_reasoned = self._is_at_start = True
            return []
        self._take(len(tag))
        if tag not in tags.LONE_CLOSERS:
            self._closers, self._is_in_unsure_block = tags.TOOL_CALLS.get(tag, ()), False
            return []
        self._has_reasoned = self._is_at_start = True
        self._tail = ""
        return [*self.stop_holding(was_reasoning=True), WasReasoning(tag)]

    def _counts(self, tag: str) -> bool:
        """Whether the tag that opens the buffer is markup where it stands."""
        if not tag or self._is_in_fence:
            return False
        if tag in tags.TOOL_CALLS:
            return not self._tail.endswith("`")
        if tag in _END_MARKS:
            return tag in self._end_marks
        is_in_place = self._tail.endswith("\n") if tag in tags.REASONING else not self._has_reasoned
        return is_in_place and not (
            _SPOKEN_OF_AFTER.search(self._tail)
            or _SPOKEN_OF_BEFORE.match(self._buffer + " ", len(tag))
            or tag in self._spoken_of
        )
