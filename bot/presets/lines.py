"""Reads files that are lines of text: llama.cpp flags, and plain lists."""

import re
from collections.abc import Iterator

from bot.bias import terms
from bot.concurrency.pacing import paced
from bot.errors import UserError
from bot.patterns import is_evident, is_regex
from bot.presets import annotations, doubts
from bot.presets.rows import MAX_ROWS, TERM_NAMES, Found, Row, check_count, field_name, holds_no_bans, term_of

_FLAG = re.compile(r"""-(?:-logit[-_]bias|(?<!\S-)l)[=\s]+["']?([0-9]+[+−-][^\s"']+)""", re.IGNORECASE)
_QUOTED = re.compile(r'(?:["“”„](.*)["“”]|[\'‘](.*)[\'’])\s*[,，]?')
_QUOTED_GAP = re.compile(r'(?<=["”\'’])\s*[,，]\s*(?=["“„\'‘])')
_QUOTED_WITH_MORE = re.compile(r'["“][^"“”\\]+["”]\s*(?:[-=]+>|[→⇒/:(–—-])')
_REGEX_SIGN = re.compile(r"\(\?[a-z:]|\\[bsdwSDW]|\[\^|(?<!\.)\.[*+]|\{\d+,\d*\}|\(\w[^()]*\|[^()]*\)")
_REMARKED_REGEX = re.compile(r"`?(/.+?/[a-z]{0,4})`?(?::\s|\s+(?:[(#–—-]|//)).*")
_ONLY_EMPHASIS = re.compile(r"^\*.*\.\*+(?:\s|$)")  # `**Indeed.**` has a dot and a star.
_REMARK = re.compile(r'(?<=["”,])\s{1,40}(?:#|//)\s[^"”]*$')
BULLET = re.compile(r"^(?:[-*•+]|\(?\d{1,5}[.)])\s+(?=\S)")
_DASH_BULLET = re.compile(
    r"^(?:[–—>]|[a-z][.)])\s+(?=\S)|^(?:-|\d{1,5}[.)、])(?=[^\W\d])"
)  # It counts as a bullet only if most lines have one.
_HEADING = re.compile(r"(#+|//)\s|```|[-=*]{2,} .* [-=*]{2,}\Z|[-=]{4,}\Z")
_SET_APART = re.compile(r"\*\*[\w ]{1,40}\*\*|\[[\w ]{1,40}\]")
_WORD_WITH_VALUE = re.compile(r"([^\W\d]{2,50}):([0-9]{1,3}(?:\.[0-9]+)?)")
_COUNTED = re.compile(r"(?P<term>\D+) +(?P<count>[0-9.]+)|(?P<count_first>[0-9]+) +(?P<term_last>\D+)")
_PAIR = re.compile(r"\s*([^:]*[^:\s])\s*:\s*([-−+]?[0-9]{1,3}(?:\.[0-9]+)?)\s*")

_SIGNED_VALUE = re.compile(r"(.*?[^\s,;:=])[\s,;:=]+([-−+][0-9]{1,3}(?:\.[0-9]+)?)")
_ZERO_VALUE = re.compile(r"""(["“].*["”]|[^,]*[^\s,;:=]) *[,;:=\t]\s*(0(?:\.0+)?)""")
_COMMA = re.compile(r"[,，、]\s*\S")
_OTHER_GAP = re.compile(r";|\|\|\$\|\|")  # The second is KoboldAI Lite's.
_MOST = 0.7

OUTSIDE_THE_LIST = "it stands outside the list; if it is a term, make it a row of the list"


def unquoted(line: str) -> str:
    quoted = _QUOTED.fullmatch(line.strip())
    return quoted[quoted.lastindex or 0] if quoted else line.strip()


def looks_like_regex(text: str) -> bool:
    return (is_regex(text) and len(text) > 2) or _REGEX_SIGN.search(text[:400]) is not None


def text_row(place: str, text: str) -> Row:
    """Makes a row of a term from a list that may mix phrases and patterns."""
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
    lines = {
        f"line {place}": line.strip() for place, line in paced(enumerate(text.split("\n"), 1)) if line.strip()
    }
    headings = _headings(lines)
    listed = {
        place: _REMARK.sub("", BULLET.sub("", line))
        for place, line in paced(lines.items())
        if place not in headings
    }
    if sum(bool(_DASH_BULLET.match(line)) for line in paced(listed.values())) > max(1, _MOST * len(listed)):
        listed = {place: _DASH_BULLET.sub("", line) for place, line in listed.items()}
    rows = [Row(place, lines[place], skip=reason) for place, reason in headings.items()]
    if counted := _counted_rows(listed):
        return Found("a list of counted terms", rows + counted, None, may_be_ngrams=True)
    bare = [
        line for line in paced(listed.values()) if not _QUOTED.fullmatch(line) and not looks_like_regex(line)
    ]
    is_mostly_bare = len(bare) > len(listed) / 2
    # A phrase may hold a comma, but most phrases of a list do not.
    by_commas = sum(map(_has_several_terms, paced(bare))) > _MOST * len(bare)
    if by_commas:
        check_count(sum(map(text.count, ",，、;$")))
    if is_mostly_bare or len(bare) > max(4, len(listed) / 5):  # A story's dialogue is in quotes.
        doubts.refuse_prose(bare)
    rows += _rows(listed, by_commas=by_commas, is_bulleted=False)
    kind = "a list with commas between the terms" if by_commas else "a text list"
    found = Found(kind, rows, if_empty="It is empty. Put one term on each line.", has_exceptions=True)
    if is_mostly_bare:
        found.may_be_ngrams = True
        found.doubt = doubts.about_lines([line for line in bare[:500] if not _with_value(line)])
        if by_commas and len(bare) > 2 and {line.count(",") + line.count(";") for line in bare} in ({1}, {2}):
            found.doubt = "It may be a table without a header that I know, and every cell was read as a term."
    return found


def item_rows(items: dict[str, str]) -> list[Row]:
    """Makes rows of the items of a bulleted list, which are given by their places."""
    return _rows({p: _REMARK.sub("", item) for p, item in items.items()}, by_commas=False, is_bulleted=True)


def _rows(listed: dict[str, str], *, by_commas: bool, is_bulleted: bool) -> list[Row]:
    has_remarks = is_bulleted or 2 * sum(map(annotations.has_divider, paced(listed.values()))) > len(listed)
    has_examples = annotations.marks_bad_examples("".join(listed.values()))
    rows = []
    for place, written in paced(listed.items()):
        if written.isalpha():  # Most lines of a long list.
            rows.append(Row(place, written))
            continue
        line = annotations.without_symbols(written)
        if has_examples and annotations.is_good_example(written):
            rows.append(Row(place, line, skip="it is marked as a good example"))
        elif pairs := _pair_rows(place, line):
            rows += pairs
        elif by_commas and _has_several_terms(line) and not _is_annotated(line):
            rows += _comma_rows(place, line)
        else:
            has_bullet = is_bulleted or line != written
            rows += _line_rows(place, line, has_remarks or has_bullet or None, by_commas, has_bullet)
        check_count(len(rows), 2 * MAX_ROWS)
    return rows


def _headings(lines: dict[str, str]) -> dict[str, str]:
    """Returns the places of the lines that hold no term, each with the reason."""
    is_bulleted = sum(bool(BULLET.match(line)) for line in paced(lines.values())) > len(lines) / 2
    headings, is_allowed = {}, False
    texts = list(lines.values())
    for position, (place, line) in paced(enumerate(lines.items())):
        following = texts[position + 1] if position + 1 < len(texts) else ""
        is_title = line.rstrip("*").endswith(":") and (position == 0 or _is_section_name(line))
        is_title = is_title or (bool(_SET_APART.fullmatch(line)) and _is_section_name(line))
        is_title = is_title or (position == 0 and field_name(line) in TERM_NAMES)
        if _HEADING.match(line[:200]) or (following and is_title) or following.startswith("===="):
            headings[place] = "it is a heading or a comment; if it is a term, put it in double quotes"
            is_allowed = holds_no_bans(line)
        elif is_allowed:
            headings[place] = "its heading says that it holds no bans"
        elif is_bulleted and not BULLET.match(line):
            headings[place] = OUTSIDE_THE_LIST
    return headings


def _is_section_name(line: str) -> bool:
    return holds_no_bans(line) or annotations.names_terms(line[:200])


def _counted_rows(listed: dict[str, str]) -> list[Row]:
    """Reads lines such as `delve 523`, as a word counter prints them."""
    rows = []
    for place, line in listed.items():
        if not (found := len(line) < 400 and _COUNTED.fullmatch(line)):
            return []
        term = (found["term"] or found["term_last"]).strip(" :=-–—")
        rows.append(Row(place, unquoted(term), found["count"] or found["count_first"]))
    return rows if len({row.term for row in rows}) > max(2, _MOST * len(rows)) else []


def _pair_rows(place: str, line: str) -> list[Row]:
    """Reads a line such as Open WebUI's `5432:100, 413:-100`, or the same with words."""
    if ":" not in line or "," not in line or not line.rstrip(", ")[-1:].isdecimal():
        return []
    check_count(line.count(","))
    pairs = [_PAIR.fullmatch(part[:400]) for part in line.rstrip(", ").split(",")]
    if not all(pairs):
        return []
    return [
        Row(place, (token.id,) if (token := terms.token_id(pair[1])) else unquoted(pair[1]), pair[2])
        for pair in filter(None, pairs)
    ]


def _with_value(line: str) -> re.Match[str] | None:
    """Matches a term and its value. An unsigned number may belong to the term, unless it is a 0 set apart."""
    if len(line) >= 400 or not line[-1:].isdecimal():
        return None
    return _SIGNED_VALUE.fullmatch(line) or _ZERO_VALUE.fullmatch(line)


def _is_annotated(line: str) -> bool:
    """Tells whether a line has a remark or advice, to which its commas may belong."""
    return len(line) < 400 and bool(
        annotations.has_advice(line) or re.search(r"^[^,\"“]*(?::\s|\s[-–—]\s|->|=>|→)", line)
    )


def _comma_rows(place: str, line: str) -> Iterator[Row]:
    is_literal = '"' in line or "“" in line
    line = line if is_literal else re.sub(r"(?<=\w) \([^()]{1,200}\)", "", line)
    for term in terms.split(_OTHER_GAP.sub(",", line)):
        if not isinstance(term, str):
            yield Row(place, (term.id,), term.value)
        elif is_literal:
            yield Row(place, term)
        else:
            yield from annotations.rows(place, term, has_remarks=None)


def _has_several_terms(line: str) -> bool:
    start = line[:400]
    return bool(_COMMA.search(_OTHER_GAP.sub(",", start))) and not (
        _REGEX_SIGN.search(start) or _with_value(start)
    )


def _line_rows(
    place: str, line: str, has_remarks: bool | None, by_commas: bool, has_bullet: bool
) -> Iterator[Row]:
    if _QUOTED.fullmatch(line) and not _QUOTED_WITH_MORE.match(line):
        parts = _QUOTED_GAP.split(line)
        check_count(len(parts))
        for part in map(unquoted, parts):
            text = (annotations.without_dots(part) if has_bullet else part).replace('\\"', '"')
            yield text_row(place, part) if looks_like_regex(part) else Row(place, text)
    elif (token := terms.token_id(line)) and token.value is not None and abs(token.value) <= 100:
        yield Row(place, (token.id,), token.value)
    elif valued := _with_value(line):
        term = unquoted(valued[1])
        yield Row(place, term_of(term), valued[2], "pattern" if is_evident(term) else None)
    elif valued := _WORD_WITH_VALUE.fullmatch(line):
        yield Row(place, valued[1], valued[2])
    elif "\t" in line:
        yield Row(place, line, skip="it has several columns; head them `term` and `bias`")
    else:
        yield from written_rows(
            place,
            line.removesuffix(",").removesuffix(";" * line[-2:-1].isalpha()) or line,
            has_remarks,
            by_commas or has_bullet,
        )


def written_rows(place: str, text: str, has_remarks: bool | None, has_commas: bool = False) -> list[Row]:
    """Reads a regex, or else a term with what people write around one."""
    code = text[1:-1] if len(text) > 2 and text[0] == text[-1] == "`" else text
    if code.startswith("re:") or looks_like_regex(code):
        remarked = not is_regex(code) and _REMARKED_REGEX.fullmatch(code[:400])
        if remarked:
            return [Row(place, remarked[1], match="pattern", had_remark=True)]
        if not _ONLY_EMPHASIS.search(code[:400]) or is_regex(code):
            return [text_row(place, code)]
    return annotations.rows(place, text, has_remarks=has_remarks, has_commas=has_commas)
