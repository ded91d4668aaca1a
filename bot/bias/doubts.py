"""Spots entries that are probably mistyped, and would be sought as text that nobody writes."""

import re
from enum import Enum, auto

from bot import patterns
from bot.bias.entries import Entry


class Doubt(Enum):
    PATTERN_AS_TEXT = auto()
    REGEX_WITHOUT_SLASHES = auto()
    PLACEHOLDER = auto()
    SEVERAL_TERMS = auto()
    REMARK = auto()
    LIMIT = auto()
    VALUE = auto()
    REPLACEMENT = auto()
    ACROSS_SENTENCES = auto()


_SIGNS = {
    Doubt.REGEX_WITHOUT_SLASHES: r"\\[bsdwSDW]|\(\?|\w\.[*+?]|\.[*+]\w|\[\w-\w\]"
    r"|\([\w ]*\|[\w |]*\)|\w\(\w+\)|^/.+/\w+$",
    Doubt.PLACEHOLDER: r"\{\{?\w+\}|\w [\[<]\w+[\]>]|[\[<]\w+[\]>] \w|\w (?:_{2,}|\.{3}|…) \w|\w [XY]\b",
    Doubt.REPLACEMENT: r"\w ?(?:[-=]>|→) ?\w|\w = [^\W\d]",
    Doubt.LIMIT: r" limit[:=] ?\d+$",
    Doubt.VALUE: r"\w(?:[:=] ?[-−+]?| [-−+])\d+(?:\.\d+)?$",
    Doubt.REMARK: r"\w \(.+\)$",
    Doubt.SEVERAL_TERMS: r"^(?!and/or|\w+://)[^.]*[^\W\d]{2} ?[|;/] ?[^\W\d]{2}",
}
_MAY_HAVE_ONE = re.compile(r"[^\w '’,!-]|_|[XY]\b|-\d")
_SENTENCE_BREAK = re.compile(
    r"(?<![\[^\\])\\n(?![*?\]])|(?<!\bMr)(?<!Mrs)(?<!\bDr)(?:\\[.?]|!)(?: |\\s\+?)[(\w]"
)


def about(entry: Entry) -> Doubt | None:
    text = entry.text
    if entry.kind != "text" or entry.match == "exact" or not _MAY_HAVE_ONE.search(text):
        return None
    if entry.is_regex:
        return Doubt.ACROSS_SENTENCES if "|" not in text and _SENTENCE_BREAK.search(text) else None
    if entry.match != "pattern" and patterns.is_evident(text):
        return Doubt.PATTERN_AS_TEXT
    return next((doubt for doubt, sign in _SIGNS.items() if re.search(sign, text)), None)
