"""Chooses the mark for a dash that is to become a comma, since in some places a comma would be wrong."""

import re
from bisect import bisect_left
from itertools import pairwise

import regex

from bot.editing import joints
from bot.text.spans import Span
from bot.text.view import View
from bot.text.words import is_unspaced

ELLIPSIS = "..."
_LONGEST_SENTENCE = 600
_STAMMERED = 5  # Letters. A longer word is said again for effect: `stories—stories of war`.
_LOOK = 80  # Characters on each side of the dash.
_DASH = re.compile(r" *([—―–]+|--) *")
_PARTING = re.compile(r" *[—―]+ *| +(?:–|--) +|(?<=[^\W\d])--(?=[^\W\d])")
_BREAKS_OFF = re.compile(r"""[*_~|]*[”»」』)!?]|["'’*_~|]+(?:[\s.,;:!?)<]|\Z)| *(?:\n|\Z)""")
_HAS_MARK_BEFORE = re.compile(r"""(?:[.!?…,;:]["”’'*_]*|[，。！？]) *\Z""")
_NO_WORD_BEFORE = re.compile(r"""(?:(?:\A|\n)\W*|:[*_ ]*|\s["“*(\[]+)\Z""")
_NO_WORD_AFTER = re.compile(r"""[ *_]*(?:[\n|,;/”)\]]|["*](?!\w)|\Z)""")
_FOREIGN_BEFORE = regex.compile(r"[\p{L}--\p{Latin}]\W*\Z", regex.V1)
_FOREIGN_AFTER = regex.compile(r"\W*[\p{L}--\p{Latin}]", regex.V1)
_LABEL = re.compile(r"(?:\A|\n)(?:#{1,3} [^\n:—–]+|(?:[-*] |\d+\. )?\*\*[^\n*]+\*\* )\Z")
_LAST_WORD = re.compile(r"(?<![\w'’])[^\W\d_][\w'’]*(?= *\Z)")
_FIRST_WORD = re.compile(r" *([^\W\d_]+(?:['’]\w+)?)")
_UNFINISHED = re.compile(r"[b-hj-z]|[cstw]h|[bcdfgpt]r|[bcfgps]l|s[cmnptw]|wha|tha|yo|ple")
_DATE = re.compile(
    r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|January|February|March|April|May|June|July|August"
    r"|(?:Septem|Octo|Novem|Decem)ber"
)
_DAY_BEFORE = re.compile(rf"(?:{_DATE.pattern}) \d\d?(?:st|nd|rd|th)? *\Z")  # As in `May 3 – June 5`.
# A command line, in which `--` ends the options.
_COMMAND = re.compile(
    r"(?:\b(?:git|npm|npx|yarn|cargo|kubectl|docker|sudo|rm|grep)|\s--?[a-z][\w-]*)(?: [^\s,]+){0,3} \Z"
)


def turned_into_comma(said: str, new: str) -> tuple[int, int] | None:
    """Returns where the dash is in `said`, if making it a comma is all that `new` changes."""
    dash = _DASH.search(said)
    return dash.span(1) if dash and new == f"{said[: dash.start()]}, {said[dash.end() :]}" else None


def _around(view: View, start: int, end: int) -> tuple[str, str]:
    before, after = view.plain(max(0, start - _LOOK), start).text, view.plain(end, end + _LOOK).text
    return before.rstrip("—―"), after.lstrip("—―")


def mark_for(view: View, start: int, end: int, *, is_first: bool, may_stay: bool) -> str | None:
    """Returns the mark for the dash from `start` to `end`, or None if it is better left.

    `is_first` says that it begins a sentence or speech.
    """
    before, after = _around(view, start, end)
    is_a_value = _NO_WORD_BEFORE.search(before) and _NO_WORD_AFTER.match(after)
    is_foreign = _FOREIGN_BEFORE.search(before) and _FOREIGN_AFTER.match(after)
    is_no_mark = (_DAY_BEFORE.search(before) and _DATE.match(after.lstrip())) or (
        view.written[start:end] == "--" and _COMMAND.search(before)
    )
    if may_stay and (is_a_value or is_foreign or is_no_mark or not before.rpartition("\n")[2].strip(" >")):
        return None
    if is_first:
        return ELLIPSIS if after[:1].islower() and before.endswith(('"', "“", "*")) else ", "
    if is_unspaced(before[-1:]):
        return "……" if _BREAKS_OFF.match(after) else "，"
    if after.startswith((".", ",", ";", ":", "…")):
        return ""
    if _HAS_MARK_BEFORE.search(before):
        if may_stay and before.rstrip().endswith(('"', "”")) and not _BREAKS_OFF.match(after):
            return None  # It may close an aside: `The question—"Why?"—hung there.`
        return "" if _BREAKS_OFF.match(after) else " "
    if _BREAKS_OFF.match(after) or view.written.startswith("</q>", end):
        return ELLIPSIS
    if _LABEL.search(before):
        return ": "
    return (
        _between_words(before, after) or _in_sentence(view, start) or (None if may_stay else _unsure(after))
    )


def _in_sentence(view: View, start: int) -> str | None:
    """Returns the mark by what stands on both sides of the dash, and of a second one in the same sentence."""
    first, last = view.sentence_start(start), view.sentence_end(start) or len(view.written)
    if last - first > _LONGEST_SENTENCE:
        return None
    if quotes := _quotes_at(view, start):  # Speech stands by itself.
        closer = view.written.find(quotes[-1].closer, start, last)
        first, last = max(first, quotes[-1].start + 1), last if closer < 0 else closer
    plain = view.plain(first, last)
    text, at = plain.text, bisect_left(plain.offsets, start)
    found = [dash for dash in _PARTING.finditer(text) if not _BREAKS_OFF.match(text, dash.end())]
    bounds = [0, *(bound for dash in found for bound in dash.span()), len(text)]
    parts = [text[one:other] for one, other in zip(bounds[::2], bounds[1::2], strict=True)]
    # Each of the dashes has to come here, or a bracket would be left without its partner.
    if any(
        _between_words(*pair) or _HAS_MARK_BEFORE.search(pair[0]) or _is_range(*pair)
        for pair in pairwise(parts)
    ):
        return None
    if len({tuple(_quotes_at(view, plain.offsets[dash.start()])) for dash in found}) > 1:
        return None
    if (marks := joints.marks_between(parts)) is None:
        return None
    return next((mark for dash, mark in zip(found, marks, strict=True) if at < dash.end()), None)


def _quotes_at(view: View, position: int) -> list[Span]:
    return [span for span in view.spans_at(position) if not span.is_markdown]


def _is_range(before: str, after: str) -> bool:
    return (
        not after[:1].isalpha()
        and not after.startswith(("*", "_", '"', "“"))
        and not (before[3:] and before[-3:].isalpha())
    )


def _unsure(after: str) -> str:
    """Returns a mark that is no comma splice, for a banned dash that must go in any case."""
    return "; " if joints.may_be_a_clause(after) else ", "


def _between_words(before: str, after: str) -> str | None:
    """Returns the mark for a dash in a stammer or in a range of days, or else None."""
    last, first = _LAST_WORD.search(before), _FIRST_WORD.match(after)
    if not (last and first):
        return None
    left, right = last[0].lower(), first[1].lower()
    if _UNFINISHED.fullmatch(left) and right.startswith(left) and before[-1] != " ":
        return "-"
    if (left == right and len(left) <= _STAMMERED) or (left == "i" and right.startswith(("i'", "i’"))):
        return f"{ELLIPSIS} "
    return " to " if _DATE.fullmatch(last[0]) and _DATE.fullmatch(first[1]) else None
