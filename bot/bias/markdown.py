"""The one view of a text: what a reader sees of Discord's Markdown, and which spans are open where.

The view has the same offsets as the text. What Discord hides is overwritten with characters that
matching skips, so a hit in the view is a place in the text as it was written.
"""

import re
from bisect import bisect_right
from typing import NamedTuple

import regex
from msgspec import Struct

from bot.bias.text import SENTENCE_END, is_unspaced

FENCE = "```"
_HIDDEN = "\0"
_HIDDEN_MARK = "*"  # A link's syntax may lie between two words or inside one, as emphasis may.
_EMOJI = "\ufffc"

_PAIRS = dict(zip("\"'“„‘«»「『([（", "\"'”“’»«」』)]）", strict=True))
_MARK = re.compile(r"""[\\*_~|`<"'“”„‘’«»「」『』()\[\]（）\n>#-]""")
# Each of these ends with the character that decides it, so that a stream can wait for that one.
_RUN = regex.compile(r"(?s)(.)\1{0,7}+(?=.)")
_ESCAPE = regex.compile(r"\\[^\p{L}\p{N}\s]")
_PREFIX = regex.compile(r"(?<=(?:\A|\n)(?:> )?)(?:>>>|>|-#|#{1,3}) ")
_CUSTOM_EMOJI = regex.compile(r"<a?:\w{1,32}:[0-9]{1,20}>")
_LINK = regex.compile(
    r"\[(?:[^\[\]]|\[[^\[\]]{0,50}\]){1,300}+"
    r"""(\]\(<?https?://(?:[^\s()]|\([^\s()]{0,100}\)){1,1000}+(?: "[^"\n]{0,200}")?\))"""
)
_BLOCK = regex.compile(r"```[\w+#.-]{0,20}\n|(?<=\A|\n)```(?=[\w+#.-]{0,20}+[^`\n])")
_INLINE_CODE = regex.compile(r"(`{1,3}+)[^`\n]{1,300}+\1")
_LINE_START = regex.compile(r"(?:>>> |> )?(?:-# |#{1,3} |[ \t]*(?:[-*]|[0-9]{1,3}\.) )?")
_LAST_LETTER = regex.compile(r"(?r)[\p{L}\p{N}]")


class Span(NamedTuple):
    """Emphasis, a spoiler, code, a link, quotation marks or brackets."""

    start: int
    opener: str
    closer: str

    @property
    def is_markdown(self) -> bool:
        return self.opener not in _PAIRS or self.is_link

    @property
    def is_link(self) -> bool:
        return self.closer.startswith("](")

    @property
    def is_code(self) -> bool:
        return self.opener[0] == "`"


Spans = tuple[Span, ...]


class Checkpoint(Struct, frozen=True, gc=False):
    written: int
    seen: int
    changes: int
    abandoned: int


class _UndecidedError(Exception):
    """The meaning of a mark depends on text that has not come yet."""


class View:
    """Feed it a stream. `seen` lags behind `written` only by a mark whose meaning is still open."""

    def __init__(self) -> None:
        self.written = ""
        self.seen = ""
        self.abandoned: list[tuple[int, Span]] = []  # Spans that were opened again instead of closed.
        self._changes: list[int] = [0]  # From each of these places on,
        self._spans: list[Spans] = [()]  # these spans are open.
        self._sentences = [0]
        self._searched = 0
        self._is_final = False

    @classmethod
    def of(cls, text: str) -> "View":
        view = cls()
        view.feed(text, final=True)
        return view

    def feed(self, chunk: str, *, final: bool = False) -> None:
        self.written += chunk
        self._is_final = final
        text, position, parts = self.written, len(self.seen), []
        while mark := _MARK.search(text, position):
            parts.append(text[position : mark.start()])
            try:
                parts.append(self._read(mark.start()))
            except _UndecidedError:
                break
            position = mark.start() + len(parts[-1])
        else:
            parts.append(text[position:])
        self.seen += "".join(parts)

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(len(self.written), len(self.seen), len(self._changes), len(self.abandoned))

    def restore(self, checkpoint: Checkpoint) -> None:
        """Forget all that was fed since."""
        self.written, self.seen = self.written[: checkpoint.written], self.seen[: checkpoint.seen]
        del self._changes[checkpoint.changes :], self._spans[checkpoint.changes :]
        del self.abandoned[checkpoint.abandoned :]
        del self._sentences[max(1, bisect_right(self._sentences, checkpoint.seen - 1)) :]
        self._searched = min(self._searched, self._after_last_letter(self._sentences[-1]))

    def spans_at(self, position: int) -> Spans:
        """Those that are open just before `position`, the outermost first."""
        return self._spans[bisect_right(self._changes, position) - 1]

    def marks_across(self, start: int, end: int) -> tuple[str, str]:
        """The closers and the openers that must stay if the text from `start` to `end` goes."""
        before, after = self.spans_at(start), self.spans_at(end)
        return (
            "".join(span.closer for span in reversed(before) if span not in after),
            "".join(span.opener for span in after if span not in before),
        )

    def sentences(self) -> list[int]:
        """Where each sentence begins. A sentence keeps the white space after it."""
        self._sentences += [end.end() for end in SENTENCE_END.finditer(self.seen, self._searched)]
        self._searched = self._after_last_letter(max(self._searched, self._sentences[-1]))
        return self._sentences

    def sentence_start(self, position: int) -> int:
        starts = self.sentences()
        return starts[bisect_right(starts, position) - 1]

    def sentence_end(self, position: int) -> int | None:
        """Of the sentence that holds `position`. None if it is the last so far."""
        starts = self.sentences()
        index = bisect_right(starts, position)
        return starts[index] if index < len(starts) else None

    def line_prefix(self, position: int) -> str:
        """The quote, heading or list mark at `position`, if a line begins there."""
        is_line_start = position == 0 or self.written[position - 1] == "\n"
        found = _LINE_START.match(self.written, position)
        return found[0] if found and is_line_start else ""

    def _after_last_letter(self, since: int) -> int:
        letter = _LAST_LETTER.search(self.seen, since)
        return letter.end() if letter else since

    def _match(self, pattern: regex.Pattern[str], at: int) -> regex.Match[str] | None:
        found = pattern.match(self.written, at, partial=not self._is_final)
        if found and found.partial:
            raise _UndecidedError
        return found

    def _read(self, at: int) -> str:
        """What is seen of the mark at `at`, in as many characters as it has."""
        text, spans = self.written, self._spans[-1]
        mark = text[at]
        if spans and spans[-1].is_code:
            return self._code(at) if mark == "`" else mark
        if mark == "\n":
            self._change(at + 1, tuple(span for span in spans if span.opener not in "'‘"))
            return mark
        if mark == "\\":
            return _HIDDEN + found[0][1] if (found := self._match(_ESCAPE, at)) else mark
        if mark in ">#-":
            return _HIDDEN * len(found[0]) if (found := self._match(_PREFIX, at)) else mark
        if mark == "<":
            found = self._match(_CUSTOM_EMOJI, at)
            return _EMOJI.ljust(len(found[0]), _HIDDEN) if found else mark
        if mark == "`":
            return self._code(at)
        if mark == "[" and (found := self._match(_LINK, at)):
            self._change(at + 1, (*spans, Span(at, mark, found[1])))
            return _HIDDEN_MARK
        if mark == "]":
            for span in spans:
                if span.is_link and text.startswith(span.closer, at):
                    self._close(span, at + len(span.closer))
                    return _HIDDEN_MARK * len(span.closer)
        return self._emphasis(at) if mark in "*_~|" else self._pair(at)

    def _run(self, at: int) -> str:
        found = self._match(_RUN, at)
        return found[0] if found else self.written[at:]

    def _code(self, at: int) -> str:
        run, spans = self._run(at), self._spans[-1]
        if spans and spans[-1].is_code:
            if run.startswith(spans[-1].closer):
                self._close(spans[-1], at + len(run))
        elif found := self._match(_BLOCK, at):
            self._change(at + len(FENCE), (*spans, Span(at, found[0].rstrip() + "\n", FENCE)))
            return FENCE
        elif self._match(_INLINE_CODE, at):
            self._change(at + len(run), (*spans, Span(at, run, run)))
        return run

    def _emphasis(self, at: int) -> str:
        run = self._run(at)
        sign, end = run[0], at + len(run)
        before, after = self._neighbours(at, end)
        is_alone = before.isspace() and after.isspace()
        if len(run) > 4 or (is_alone and before == "\n" and len(run) != 2):
            return run  # A rule across the page, or a bullet.
        marks = [sign * 2] * (len(run) // 2) + [sign] * (len(run) % 2 * (sign in "*_"))
        for mark in sorted(marks, key=lambda mark: self._open(mark) is None):
            span = self._open(mark)
            if span and not (before.isspace() and not after.isspace()):
                if not (mark == "_" and after.isalnum()):
                    self._close(span, end)
            elif (len(run) == 2 and is_alone) or _can_open(mark, before, after):
                self._begin(Span(at, mark, mark), end)
        return run

    def _pair(self, at: int) -> str:
        mark = self.written[at]
        self._run(at)  # Waits for the next character.
        before, after = self._neighbours(at, at + 1)
        span = next((span for span in reversed(self._spans[-1]) if span.closer == mark), None)
        begins_word = before.isspace() and not after.isspace()
        if span and not (begins_word and mark in _PAIRS) and not (mark in "'’" and after.isalnum()):
            self._close(span, at + 1)
        elif mark in _PAIRS and (mark in "«「『" or not after.isspace()):
            follows_word = before.isalnum() and not is_unspaced(before)
            is_other_sign = (mark in "\"'»" and follows_word) or (mark == "'" and not after.isupper())
            if not is_other_sign:  # Such as an apostrophe or an inch.
                self._begin(Span(at, mark, _PAIRS[mark]), at + 1)
        return mark

    def _neighbours(self, start: int, end: int) -> tuple[str, str]:
        """The characters on both sides. Openers just before count as what is before them."""
        start = self._before_openers(start)
        return self.written[start - 1] if start else "\n", self.written[end : end + 1] or "\n"

    def _before_openers(self, position: int) -> int:
        for span in reversed(self._spans[-1]):
            if span.start + len(span.opener) == position:
                position = span.start
        return position

    def _open(self, opener: str) -> Span | None:
        return next((span for span in self._spans[-1] if span.opener == opener and not span.is_link), None)

    def _begin(self, span: Span, position: int) -> None:
        """Only brackets nest, and those not deeply, so few spans are ever open."""
        spans = self._spans[-1]
        if (old := self._open(span.opener)) and (span.opener not in "([（" or len(spans) > 8):
            self.abandoned.append((self._before_openers(span.start), old))
            spans = tuple(other for other in spans if other is not old)
        self._change(position, (*spans, span))

    def _close(self, span: Span, position: int) -> None:
        self._change(position, tuple(other for other in self._spans[-1] if other is not span))

    def _change(self, position: int, spans: Spans) -> None:
        if spans != self._spans[-1]:
            self._changes.append(position)
            self._spans.append(spans)


def _can_open(mark: str, before: str, after: str) -> bool:
    """A single mark in `f*ck`, `2*3`, `snake_case` or `^_^` opens nothing."""
    if after.isspace():
        return False
    if mark == "_":
        return not before.isalnum() and (after.isalnum() or after in "*~|\"“'‘([.…")
    return mark != "*" or not before.isalnum() or after.isupper() or is_unspaced(before + after)
