"""Files that are lines of text: llama.cpp flags, tables, and plain lists."""

import csv
import io
import math
import re
from collections.abc import Iterator
from itertools import islice
from statistics import median

from bot.bias import terms
from bot.bias.entries import Match
from bot.bias.patterns import is_regex
from bot.errors import UserError
from bot.presets.rows import Found, Numbers, Row, check_count, number, term_of

_FLAG = re.compile(r"""(?:--logit[-_]bias|(?<!\S)-l)[=\s]+["']?([0-9]+[+−-][^\s"']+)""", re.IGNORECASE)
_QUOTED = re.compile(r'(?:["“”„](.*)["“”]|[\'‘](.*)[\'’])\s*[,，]?')
_QUOTED_GAP = re.compile(r'(?<=["”\'’])\s*[,，]\s*(?=["“„\'‘])')
_REGEX_SIGN = re.compile(r"\(\?[a-z:]|\\[bsdwSDW]|\[\^|\.[*+]|\{\d+,\d*\}|\(\w[^()]*\|[^()]*\)")
_BULLET = re.compile(r"(?:[-*•]|\d{1,5}[.)])\s+(?=\S)")

_TERM_COLUMNS = {"term", "text", "word", "phrase", "string", "token", "banned word", "banned phrase"}
_ID_COLUMNS = {"id", "token id"}
_NUMBER_COLUMNS: dict[str, Numbers | None] = {
    **dict.fromkeys(("bias", "value", "logit bias", "bias value"), "bias"),
    **dict.fromkeys(("count", "frequency", "occurrence"), "counts"),
    **dict.fromkeys(("multiplier", "probability", "adjustment"), "multipliers"),
    **dict.fromkeys(("weight", "score", "strength")),
}
_MATCHES: dict[str, Match] = {"word": "word", "tokens": "tokens", "exact": "exact", "pattern": "pattern"}
_HEADER_WITHIN = 15
_MOST = 0.7
_PROSE_WORDS = 10


def unquoted(line: str) -> str:
    quoted = _QUOTED.fullmatch(line.strip())
    return quoted[quoted.lastindex or 0] if quoted else line.strip()


def text_row(place: str, text: str) -> Row:
    """A term from a list that may mix phrases and regexes."""
    if text.startswith("re:"):
        return Row(place, f"/{text.removeprefix('re:').strip()}/", match="pattern")
    if is_regex(text) and len(text) > 2:
        return Row(place, text, match="pattern")
    if _REGEX_SIGN.search(text[:400]):
        return Row(place, f"/{text}/", match="pattern")
    return Row(place, term_of(text))


def flags(text: str) -> Found | None:
    found = _FLAG.findall(text)
    check_count(len(found))
    rows = [_id_row(f"flag {place}", flag) for place, flag in enumerate(found, 1)]
    return Found("llama.cpp flags", rows) if rows else None


def _id_row(place: str, written: str) -> Row:
    token = terms.token_id(written)
    return Row(place, (token.id,), token.value) if token else Row(place, None, skip="it is not ID+BIAS")


def table(text: str) -> Found | None:
    """CSV or TSV: with a header that names its columns, or with a number beside most terms."""
    try:
        for delimiter in "\t;,|":
            if found := _with_header(text, delimiter):
                return found
        return next(filter(None, (_without_header(text, delimiter) for delimiter in "\t;,")), None)
    except csv.Error:
        return None


def _records(text: str, delimiter: str) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        if any(cell.strip(" -:") for cell in cells) and not cells[0].startswith("sep="):
            yield f"line {reader.line_num}", cells


def _with_header(text: str, delimiter: str) -> Found | None:
    records = _records(text, delimiter)
    for _, cells in islice(records, _HEADER_WITHIN):
        names = [re.sub(r"[\s_-]+", " ", unquoted(cell).lower()).removesuffix("s") for cell in cells]
        names = [name + "s" if name.endswith("bia") else name for name in names]
        term = next((names.index(name) for name in names if name in _TERM_COLUMNS), None)
        ids = next((names.index(name) for name in names if name in _ID_COLUMNS), None)
        value = next((names.index(name) for name in _NUMBER_COLUMNS if name in names), None)
        if value is not None and (term is not None or ids is not None):
            break
    else:
        return None
    rows = []
    for place, cells in records:
        cell = dict(enumerate(cells))
        if cells[: len(names)] != cells and any(cells[len(names) :]):
            rows.append(Row(place, None, skip="it has more cells than the header; put the term in quotes"))
            continue
        row = _cell_row(
            place, cell.get(ids or 0, "") if term is None else cell.get(term, ""), cell.get(value, "")
        )
        if (term is None or names[term] == "token") and str(row.term).isdecimal() and len(row.term) < 18:
            row.term = (int(row.term),)
        if "match" in names:
            row.match = _MATCHES.get(cell.get(names.index("match"), "").strip().lower())
        rows.append(row)
    return _table(rows, _NUMBER_COLUMNS[names[value]])


def _without_header(text: str, delimiter: str) -> Found | None:
    def fits(cells: list[str]) -> bool:
        return len(cells) >= 2 and number(cells[1]) is not None and not any(cells[2:]) and cells[0][:1] != "["

    sample = [cells for _, cells in islice(_records(text, delimiter), 200)]
    if not any(map(fits, sample)) or sum(map(fits, sample)) < _MOST * (len(sample) - 1):
        return None
    rows: list[Row] = []
    for place, cells in _records(text, delimiter):
        if fits(cells) or any(not row.skip for row in rows[:_HEADER_WITHIN]):
            rows.append(_cell_row(place, cells[0], delimiter.join(cells[1:]).rstrip(delimiter)))
        else:
            rows.append(Row(place, None, skip="it is a heading"))
    return _table(rows, None)


def _table(rows: list[Row], numbers: Numbers | None) -> Found:
    if len(rows) > 2 and str(rows[-1].term).lower() in ("total", "sum"):
        *values, last = (number(row.value) or 0 for row in rows)
        if math.isclose(sum(values), last, abs_tol=0.01):
            rows[-1].skip = "it is the sum of the others"
    return Found("a table", rows, numbers)


def _cell_row(place: str, term: str, value: str) -> Row:
    term = unquoted(term) if term.strip()[:1] in ("“", "„") else term.strip()
    return Row(place, term_of(term), unquoted(value) or None)


def plain(text: str) -> Found:
    lines = [
        (f"line {place}", line.strip()) for place, line in enumerate(text.split("\n"), 1) if line.strip()
    ]
    if re.match(r"\s*<(!doctype|html|\?xml)", text, re.IGNORECASE):
        raise UserError("That is a web page, not a list. Download the raw file and upload that.")
    bare = [line for _, line in lines if not _QUOTED.fullmatch(line)]
    if len(lines) == 1 and bare and re.search("[,，、]", bare[0]) and not _REGEX_SIGN.search(bare[0]):
        check_count(sum(map(bare[0].count, ",，、")))
        rows = [_typed_row(f"term {place}", term) for place, term in enumerate(terms.split(bare[0]), 1)]
        _refuse_prose([row.term for row in rows if isinstance(row.term, str)])
        return Found("a list with commas between the terms", rows)
    if len(bare) > len(lines) / 2:
        _refuse_prose(bare)
    is_bulleted = sum(bool(_BULLET.match(line)) for _, line in lines) > len(lines) / 2
    rows = []
    for place, line in lines:
        if re.match(r"(#+|//)\s", line) or (is_bulleted and not _BULLET.match(line)):
            rows.append(Row(place, None, skip="it is a heading or a comment"))
        else:
            rows.extend(_line_rows(place, _BULLET.sub("", line, 1) if is_bulleted else line))
    return Found("a text list", rows, if_empty="It is empty. Put one term on each line.")


def _line_rows(place: str, line: str) -> Iterator[Row]:
    if _QUOTED.fullmatch(line):
        parts = _QUOTED_GAP.split(line)
        check_count(len(parts))
        for part in parts:
            row = text_row(place, unquoted(part))
            yield row if row.match else Row(place, unquoted(part).replace('\\"', '"'))
    elif (token := terms.token_id(line)) and token.value is not None and abs(token.value) <= 100:
        yield Row(place, (token.id,), token.value)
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
