"""Describes a text's parts: the spans that are open, and the regions that are not prose."""

from enum import Enum, auto
from typing import NamedTuple

from msgspec import Struct

from bot.text import json_text

FENCE = "```"
PAIRS = dict(zip("\"'“„‘«»「『([（", "\"'”“’»«」』)]）", strict=True))


class Dialect(Enum):
    """How the reader's program shows a text."""

    DISCORD = auto()
    COMMONMARK = auto()  # With HTML.


# A text may have one of these for each character. The garbage collector would stall on them.
class Span(Struct, frozen=True, gc=False):
    """Emphasis, a spoiler, code, a link, quotation marks or brackets."""

    start: int
    opener: str
    closer: str

    @property
    def is_markdown(self) -> bool:
        return self.opener not in PAIRS or self.is_link

    @property
    def is_link(self) -> bool:
        return self.closer.startswith("](")

    @property
    def is_code(self) -> bool:
        return self.opener[0] == "`" or self.opener.startswith("~~~")


Spans = tuple[Span, ...]


class ParserState(Struct, frozen=True, gc=False):
    """What is open at one place."""

    spans: Spans = ()
    json: json_text.JsonPlace | None = None
    is_in_code_tag: bool = False

    @property
    def is_code(self) -> bool:
        """Whether the place is in code. A key of JSON counts as code."""
        is_key = self.json is not None and self.json.is_key
        return self.is_in_code_tag or is_key or bool(self.spans and self.spans[-1].is_code)


class RegionKind(Enum):
    TAG = auto()  # HTML that is not shown, with the contents of a style, a script or a comment.
    LINK = auto()  # A link's syntax from the end of its label on.
    ESCAPE = auto()  # Several characters that stand for one.
    JSON = auto()  # All of JSON but the contents of its strings.
    CODE = auto()  # Code that no span marks: an indented line, or HTML that Discord shows as it is.


class Region(NamedTuple):
    start: int
    end: int
    kind: RegionKind
