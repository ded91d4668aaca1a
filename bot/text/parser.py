"""Reads Markdown, HTML and JSON as they stream, and writes down what a reader sees of them.

What is seen has the same offsets as the text. What is hidden is overwritten with characters that
matching skips, so a hit in what is seen is a place in the text as it was written.
"""

import html
import re

import regex
from msgspec.structs import replace

from bot.text import json_text, tags
from bot.text.spans import FENCE, PAIRS, Dialect, ParserState, Region, RegionKind, Span, Spans
from bot.text.words import is_unspaced

HIDDEN = "\0"
_HIDDEN_MARK = "*"  # A link's syntax or a tag may lie between two words or inside one, as emphasis may.
_BREAK = "\n"  # For what parts two sentences.
_EMOJI = "\ufffc"

_MARK = re.compile(r"""[\\*_~|`<&{"'“”„‘’«»「」『』()\[\]（）\n>#-]""")
# Each of these ends with the character that decides it, so that a stream can wait for that one.
_RUN = regex.compile(r"(?s)(.)\1{0,7}+(?=.)")
_ESCAPE = regex.compile(r"\\[^\p{L}\p{N}\s]")
_ESCAPED_BREAK = regex.compile(r"\\[nrt](?=\p{Lu})")
_PREFIX = regex.compile(r"(?<=(?:\A|\n)(?:> )?)(?:>>>|>|-#|#{1,3}) ")
_CUSTOM_EMOJI = regex.compile(r"<a?:\w{1,32}:[0-9]{1,20}>")
_LABEL = r"\[(?:[^\[\]\n]|\n(?!\n)|\[[^\[\]\n]{0,50}\]){0,300}+"
_TARGET = r"""(?:[^\s()]|\([^\s()]{0,100}\)){1,1000}+(?: "[^"\n]{0,200}")?\)"""
_LINKS = {
    Dialect.DISCORD: regex.compile(rf"{_LABEL}(\]\(<?https?://{_TARGET})"),
    Dialect.COMMONMARK: regex.compile(rf"{_LABEL}(\]\((?:<[^<>\n]{{1,1000}}>\)|{_TARGET}))"),
}
_BLOCK = regex.compile(r"```[\w+#.-]{0,20}\n|(?<=\A|\n)```(?=[\w+#.-]{0,20}+[^`\n])")
_LINE_START = r"(?<=(?:\A|\n)[ >]{0,12})"
_FENCED = regex.compile(rf"{_LINE_START}(`{{3,8}}+|~{{3,8}}+)[^`~\n]{{0,100}}+\n")
_FENCE_END = regex.compile(rf"{_LINE_START}[`~]|[`~]{{3,8}}+\r?\n")
# Speech, emphasis, lists and HTML are indented too, and are no code.
_INDENTED = regex.compile(r"\n(?: {4}|\t)[ \t]{0,40}+(?:[^\s<\"“*0-9-]|-[^ ])")
_BEFORE_JSON = re.compile(r"(?i)\s{0,100}(?:```(?:json)?\s{0,100})?")
_INLINE_CODE = regex.compile(r"(`{1,3}+)(?:[^`\n]|(?!\1)`){1,1000}+\1")


class _UndecidedError(Exception):
    """The meaning of a mark depends on text that has not come yet."""


class Parser:
    """Parses a stream. `seen` lags behind `written` only by a mark whose meaning is still open."""

    def __init__(self, dialect: Dialect = Dialect.DISCORD, *, is_json: bool = False) -> None:
        """Starts with no text. With `is_json`, a first bracket or quotation mark always begins JSON."""
        self.dialect, self._is_json = dialect, is_json
        self.written = ""
        self.seen = ""
        self.abandoned: list[tuple[int, Span]] = []  # Spans that were opened again instead of closed.
        self._known_code: list[range] = []  # Code that was read before, and need not wait for its end again.
        self._regions: list[Region] = []
        self._changes: list[int] = [0]  # From each of these places on,
        self._states: list[ParserState] = [ParserState()]  # this is open.
        self._is_final = False

    def feed(self, chunk: str, *, final: bool = False) -> None:
        self.written += chunk
        self._is_final = final
        text, position, parts = self.written, len(self.seen), []
        try:
            while position < len(text):
                place = self._states[-1].json
                if self._known_code and (end := self._end_of_known_code(position)):
                    parts.append(self._region(position, text[position:end], RegionKind.CODE))
                elif place is not None and place.string is None:
                    parts.append(self._json_syntax(position, place))
                elif (mark := _MARK.search(text, position)) and mark.start() == position:
                    parts.append(self._read(position))
                else:
                    parts.append(text[position : mark.start() if mark else None])
                position += len(parts[-1])
        except _UndecidedError:
            pass
        self.seen += "".join(parts)

    def _end_of_known_code(self, at: int) -> int:
        return next((code.stop for code in self._known_code if at in code), 0)

    @property
    def _spans(self) -> Spans:
        return self._states[-1].spans

    def _match(self, pattern: regex.Pattern[str], at: int) -> regex.Match[str] | None:
        found = pattern.match(self.written, at, partial=not self._is_final)
        if found and found.partial:
            raise _UndecidedError
        return found

    def _markup(self, pattern: regex.Pattern[str], at: int) -> regex.Match[str] | None:
        """Like `_match`, but markup that begins in a string of JSON has to end there."""
        found = self._match(pattern, at)
        return None if found and self._states[-1].json and json_text.BARE_QUOTE.search(found[0]) else found

    def _region(self, at: int, seen: str, kind: RegionKind) -> str:
        self._regions.append(Region(at, at + len(seen), kind))
        return seen

    def _read(self, at: int) -> str:
        """Returns what is seen of the mark at `at`, in as many characters as it has."""
        state, mark = self._states[-1], self.written[at]
        if state.json and (seen := self._in_json_string(at, state.json)):
            return seen
        if mark == "\\" and self._match(_ESCAPED_BREAK, at):
            return self._region(at, 2 * _BREAK, RegionKind.ESCAPE)
        is_code = bool(state.spans) and state.spans[-1].is_code
        if self._is_json and mark in '{["' and _BEFORE_JSON.fullmatch(self.written, 0, at):
            return self._json_syntax(at, json_text.JsonPlace(at))
        if mark == "[" and not is_code and (found := self._markup(_LINKS[self.dialect], at)):
            self._change(at + 1, (*state.spans, Span(at, mark, found[1])))
            return _HIDDEN_MARK
        if mark in "{[" and not state.json and self._match(json_text.START, at):
            return self._json_syntax(at, json_text.JsonPlace(at))
        if is_code:
            return self._code_end(at) if mark == state.spans[-1].closer[0] else mark
        if mark in "`~" and (seen := self._code_start(at)):
            return seen
        return self._html(at) if mark in "<&" else self._markdown(at)

    def _markdown(self, at: int) -> str:
        mark = self.written[at]
        if mark == "\n":
            line = self._indented_code(at) if self.dialect is Dialect.COMMONMARK else ""
            self._change(at + 1, tuple(span for span in self._spans if span.opener not in "'‘"))
            return line or mark
        if mark == "\\":
            return HIDDEN + found[0][1] if (found := self._match(_ESCAPE, at)) else mark
        if mark in ">#-":
            return HIDDEN * len(found[0]) if (found := self._match(_PREFIX, at)) else mark
        for span in self._spans if mark == "]" else ():
            if span.is_link and self.written.startswith(span.closer, at):
                self._close(span, at + len(span.closer))
                return self._region(at, _HIDDEN_MARK * len(span.closer), RegionKind.LINK)
        return self._emphasis(at) if mark in "*_~|" else mark if mark == "{" else self._pair(at)

    def _indented_code(self, at: int) -> str:
        """Returns the line break at `at` with the line after it, if that is code."""
        text, last = self.written, self._regions[-1] if self._regions else None
        follows_code = last is not None and (last.end, last.kind) == (at, RegionKind.CODE)
        if not ((follows_code or text[at - 1 : at] == "\n") and self._match(_INDENTED, at)):
            return ""
        if (end := text.find("\n", at + 1)) < 0 and not self._is_final:
            raise _UndecidedError
        return self._region(at, text[at : end if end > 0 else None], RegionKind.CODE)

    def _json_syntax(self, at: int, place: json_text.JsonPlace) -> str:
        """Reads JSON's syntax, and returns what is seen: nothing if the text is no JSON from here on."""
        found = self._match(json_text.SYNTAX, at)
        syntax = found[0] if found else ""
        after = place.after(syntax, at) if syntax else None
        self._enter(at + len(syntax), replace(self._states[-1], json=after))
        return syntax and self._region(at, _BREAK * len(syntax), RegionKind.JSON)

    def _in_json_string(self, at: int, place: json_text.JsonPlace) -> str:
        """Reads a mark in a JSON string. Returns nothing if it means there what it does elsewhere."""
        mark, state = self.written[at], self._states[-1]
        if mark == "\\":
            found = self._match(json_text.ESCAPE, at)
            return self._escape(at, found[0], json_text.unescaped(found[0])) if found else mark
        if mark not in '"\n':
            return ""
        spans = tuple(span for span in state.spans if span.start < (place.string or 0))
        after = json_text.JsonPlace(place.start, place.brackets) if mark == '"' and place.brackets else None
        self._enter(at + 1, ParserState(spans, after))
        return self._region(at, _BREAK, RegionKind.JSON) if mark == '"' else mark

    def _escape(self, at: int, written: str, meant: str) -> str:
        return self._region(
            at, meant.rjust(len(written), meant if meant.isspace() else HIDDEN), RegionKind.ESCAPE
        )

    def _html(self, at: int) -> str:
        """Reads a tag or an entity. Discord shows HTML, so there all but a bare tag counts as code."""
        text, is_shown = self.written, self.dialect is Dialect.DISCORD
        if text[at] == "&":
            found = None if is_shown else self._match(tags.ENTITY, at)
            meant = html.unescape(found[0]) if found else ""
            return self._escape(at, found[0], meant) if found and len(meant) == 1 else "&"
        if found := self._match(_CUSTOM_EMOJI, at):
            return _EMOJI.ljust(len(found[0]), HIDDEN)
        if (found := self._match(tags.UNREAD_START, at)) and (seen := self._unread(found)):
            return seen
        if not ((found := self._markup(tags.TAG, at)) and tags.is_tag(found)):
            return "<"
        name = found["name"].lower()
        if is_shown and (found["attribute"] or name not in tags.BLOCKS | tags.INLINE):
            return self._region(at, found[0], RegionKind.CODE)
        if name in tags.CODE:
            self._enter(found.end(), replace(self._states[-1], is_in_code_tag=not found["closes"]))
        return self._region(
            at, (_BREAK if name in tags.BLOCKS else _HIDDEN_MARK) * len(found[0]), RegionKind.TAG
        )

    def _unread(self, start: regex.Match[str]) -> str:
        """Reads a style, a script or a comment. One that never ends is code, so that it hides no ban."""
        text, at, name = self.written, start.start(), (start["name"] or "").lower()
        end = tags.UNREAD_ENDS[name].search(text, start.end())
        if self._states[-1].json and json_text.BARE_QUOTE.search(text, at, end.end() if end else len(text)):
            return ""
        if end is None and not self._is_final:
            raise _UndecidedError
        if end is None or self.dialect is Dialect.DISCORD:
            return self._region(at, text[at : end.end() if end else None], RegionKind.CODE)
        return self._region(at, (_BREAK if name else _HIDDEN_MARK) * (end.end() - at), RegionKind.TAG)

    def _run(self, at: int) -> str:
        found = self._match(_RUN, at)
        return found[0] if found else self.written[at:]

    def _code_start(self, at: int) -> str:
        """Reads backticks or tildes that may open code. Returns nothing for tildes that open no block."""
        run, spans = self._run(at), self._spans
        if self.dialect is Dialect.COMMONMARK and len(run) > 2 and (found := self._match(_FENCED, at)):
            self._change(at + len(run), (*spans, Span(at, found[0], run)))
        elif run[0] == "~":
            return ""
        elif found := self._match(_BLOCK, at):
            self._change(at + len(FENCE), (*spans, Span(at, found[0].rstrip() + "\n", FENCE)))
            return FENCE
        elif self._markup(_INLINE_CODE, at):
            self._change(at + len(run), (*spans, Span(at, run, run)))
        return run

    def _code_end(self, at: int) -> str:
        run, span = self._run(at), self._spans[-1]
        needs_own_line = self.dialect is Dialect.COMMONMARK and span.opener.endswith("\n")
        if run.startswith(span.closer) and (not needs_own_line or self._match(_FENCE_END, at)):
            self._close(span, at + len(run))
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
        if at + 1 == len(self.written) and not self._is_final:
            raise _UndecidedError
        before, after = self._neighbours(at, at + 1)
        span = next((span for span in reversed(self._spans) if span.closer == mark), None)
        begins_word = before.isspace() and not after.isspace()
        if span and not (begins_word and mark in PAIRS) and not (mark in "'’" and after.isalnum()):
            self._close(span, at + 1)
        elif mark in PAIRS and (mark in "«「『" or not after.isspace()):
            follows_word = before.isalnum() and not is_unspaced(before)
            is_other_sign = (mark in "\"'»" and follows_word) or (mark == "'" and not after.isupper())
            if not is_other_sign:  # Such as an apostrophe or an inch.
                self._begin(Span(at, mark, PAIRS[mark]), at + 1)
        return mark

    def _neighbours(self, start: int, end: int) -> tuple[str, str]:
        """Returns the characters on both sides. Openers just before count as what is before them."""
        start = self._before_openers(start)
        return self.written[start - 1] if start else "\n", self.written[end : end + 1] or "\n"

    def _before_openers(self, position: int) -> int:
        for span in reversed(self._spans):
            if span.start + len(span.opener) == position:
                position = span.start
        return position

    def _open(self, opener: str) -> Span | None:
        return next((span for span in self._spans if span.opener == opener and not span.is_link), None)

    def _begin(self, span: Span, position: int) -> None:
        """Opens a span. Only brackets nest, and those not deeply, so few spans are ever open."""
        spans = self._spans
        if (old := self._open(span.opener)) and (span.opener not in "([（" or len(spans) > 8):
            self.abandoned.append((self._before_openers(span.start), old))
            spans = tuple(other for other in spans if other is not old)
        self._change(position, (*spans, span))

    def _close(self, span: Span, position: int) -> None:
        self._change(position, tuple(other for other in self._spans if other is not span))

    def _change(self, position: int, spans: Spans) -> None:
        self._enter(position, replace(self._states[-1], spans=spans))

    def _enter(self, position: int, state: ParserState) -> None:
        if state != self._states[-1]:
            self._changes.append(position)
            self._states.append(state)


def _can_open(mark: str, before: str, after: str) -> bool:
    """Whether the mark can open emphasis. A single one in `f*ck`, `2*3`, `snake_case` or `^_^` cannot."""
    if after.isspace():
        return False
    if mark == "_":
        return not before.isalnum() and (after.isalnum() or after in "*~|\"“'‘([.…")
    return mark != "*" or not before.isalnum() or after.isupper() or is_unspaced(before + after)
