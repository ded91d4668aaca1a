"""Files that are lines of text: llama.cpp flags, and plain lists."""

import re
from collections.abc import Iterator
from statistics import median

from bot.bias import terms
from bot.bias.patterns import is_evident, is_regex
from bot.errors import UserError
from bot.presets.rows import TERM_NAMES, Found, Row, check_count, field_name, term_of

_FLAG = re.compile(r"""(?:--logit[-_]bias|(?<!\S)-l)[=\s]+["']?([0-9]+[+−-][^\s"']+)""", re.IGNORECASE)
_QUOTED = re.compile(r'(?:["“”„](.*)["“”]|[\'‘](.*)[\'’])\s*[,，]?')
_QUOTED_GAP = re.compile(r'(?<=["”\'’])\s*[,，]\s*(?=["“„\'‘])')
_REGEX_SIGN = re.compile(r"\(\?[a-z:]|\\[bsdwSDW]|\[\^|(?<!\.)\.[*+]|\{\d+,\d*\}|\(\w[^()]*\|[^()]*\)")
_REMARK = re.compile(r'(?<=["”,])\s{1,40}(?:#|//)\s[^"”]*$')
_BULLET = re.compile(r"^(?:[-*•]|\d{1,5}[.)])\s+(?=\S)")

_SIGNED_VALUE = re.compile(r"(.*?[^\s,;:=])[\s,;:=]+([-−+][0-9]{1,3}(?:\.[0-9]+)?)")
_COMMA = re.compile(r"[,，、]\s*\S")
_OTHER_GAP = re.compile(r";|\|\|\$\|\|")  # The second is KoboldAI Lite's.
_MOST = 0.7
_PROSE_WORDS = 10


def unquoted(line: str) -> str:
    quoted = _QUOTED.fullmatch(line.strip())
    return quoted[quoted.lastindex or 0] if quoted else line.strip()


def looks_like_regex(text: str) -> bool:
    return (is_regex(text) and len(text) > 2) or _REGEX_SIGN.search(text[:400]) is not None


def text_row(place: str, text: str) -> Row:
    """A term from a list that may mix phrases and patterns."""
    if text.startswith("re:"):
        return Row(place, f"/{text.removeprefix('re:').strip()}/", match="pattern")
    if looks_like_regex(text):
        return Row(place, text if is_regex(text) else f"/{text}/", match="pattern")
    return Row(place, term_of(text), match="pattern" if is_evident(text) else None)


def flags(text: str) -> Found | None:
    found = _FLAG.findall(text)
    check_count(len(found))
    rows = [_id_row(f"flag {place}", flag) for place, flag in enumerate(found, 1)]
    return Found("llama.cpp flags", rows) if rows else None


def _id_row(place: str, written: str) -> Row:
    token = terms.token_id(written)
    return Row(place, (token.id,), token.value) if token else Row(place, None, skip="it is not ID+BIAS")


def plain(text: str) -> Found:
    if re.match(r"\s*<(!doctype|html|\?xml)", text, re.IGNORECASE):
        raise UserError("That is a web page, not a list. Download the raw file and upload that.")
    lines = {f"line {place}": line.strip() for place, line in enumerate(text.split("\n"), 1) if line.strip()}
    headings = _headings(lines)
    listed = {
        place: _REMARK.sub("", _BULLET.sub("", line))
        for place, line in lines.items()
        if place not in headings
    }
    bare = [line for line in listed.values() if not _QUOTED.fullmatch(line)]
    # A phrase may hold a comma, but most phrases of a list do not.
    by_commas = sum(map(_has_several_terms, bare)) > _MOST * len(bare)
    if by_commas:
        check_count(sum(map(text.count, ",，、;$")))
    rows = [Row(place, None, skip="it is a heading or a comment") for place in headings]
    for place, line in listed.items():
        if by_commas and _has_several_terms(line):
            rows.extend(_typed_row(place, term) for term in terms.split(_OTHER_GAP.sub(",", line)))
        else:
            rows.extend(_line_rows(place, line))
    if len(bare) > len(listed) / 2:
        _refuse_prose([row.term for row in rows if isinstance(row.term, str)])
    kind = "a list with commas between the terms" if by_commas else "a text list"
    return Found(kind, rows, if_empty="It is empty. Put one term on each line.")


def _headings(lines: dict[str, str]) -> dict[str, None]:
    is_bulleted = sum(bool(_BULLET.match(line)) for line in lines.values()) > len(lines) / 2
    return {
        place: None
        for position, (place, line) in enumerate(lines.items())
        if re.match(r"(#+|//)\s", line)
        or (is_bulleted and not _BULLET.match(line))
        or (position == 0 and len(lines) > 1 and (line.endswith(":") or field_name(line) in TERM_NAMES))
    }


def _has_several_terms(line: str) -> bool:
    start = line[:400]
    return bool(_COMMA.search(_OTHER_GAP.sub(",", start))) and not (
        _REGEX_SIGN.search(start) or _SIGNED_VALUE.fullmatch(start)
    )


def _line_rows(place: str, line: str) -> Iterator[Row]:
    if _QUOTED.fullmatch(line):
        parts = _QUOTED_GAP.split(line)
        check_count(len(parts))
        for part in map(unquoted, parts):
            yield text_row(place, part) if looks_like_regex(part) else Row(place, part.replace('\\"', '"'))
    elif (token := terms.token_id(line)) and token.value is not None and abs(token.value) <= 100:
        yield Row(place, (token.id,), token.value)
    elif line[-1].isdecimal() and len(line) < 400 and (valued := _SIGNED_VALUE.fullmatch(line)):
        yield Row(place, term_of(unquoted(valued[1])), valued[2])
    elif "\t" in line:
        yield Row(place, None, skip="it has several columns; head them `term` and `bias`")
    else:
        yield text_row(place, line.removesuffix(",") or line)


def _typed_row(place: str, term: str | terms.TokenId) -> Row:
    return Row(place, term) if isinstance(term, str) else Row(place, (term.id,), term.value)


def _refuse_prose(lines: list[str]) -> None:
    if lines and median(len(line.split()) for line in lines) > _PROSE_WORDS:
        raise UserError(
            "That reads like prose, not a list. Put one term on each line; "
            "if these long lines are the terms, put each in double quotes."
        )
