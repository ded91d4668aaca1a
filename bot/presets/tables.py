"""CSV and TSV: with a header that names its columns, or with a number beside most terms."""

import csv
import io
import math
from collections.abc import Iterator
from itertools import islice
from typing import get_args

from bot.bias.entries import Match
from bot.presets.lines import unquoted
from bot.presets.rows import NUMBER_NAMES, TERM_NAMES, Found, Numbers, Row, field_name, number, term_of

_ID_NAMES = ("token id", "id")
_MATCHES: dict[str, Match] = {match: match for match in get_args(Match)}
_HEADER_WITHIN = 15
_MOST = 0.7


def table(text: str) -> Found | None:
    try:
        for delimiter in "\t;,|":
            if found := _with_header(text, delimiter):
                return found
        tries = (_without_header(text, delimiter, column) for column in (1, 0) for delimiter in "\t;,")
        return next(filter(None, tries), None)
    except csv.Error:
        return None


def _records(text: str, delimiter: str) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        if any(cell.strip(" -:") for cell in cells) and not cells[0].startswith("sep="):
            yield f"line {reader.line_num}", cells


def _with_header(text: str, delimiter: str) -> Found | None:
    records = _records(text, delimiter)
    for position, (_, cells) in enumerate(islice(records, _HEADER_WITHIN)):
        names = [field_name(unquoted(cell)) for cell in cells]
        term, ids, value = (
            next((names.index(name) for name in known if name in names), -1)
            for known in (TERM_NAMES, _ID_NAMES, NUMBER_NAMES)
        )
        if value >= 0 and max(term, ids) >= 0:
            break
        # Without a column of numbers it could be a list that bans `word`, so it takes more to be sure.
        is_worded = len(names) > 1 and all(number(cell) is None for cell in cells)
        if term >= 0 and position == 0 and is_worded and _is_even(text, delimiter, len(names)):
            break
    else:
        return None
    rows = []
    for place, cells in records:
        cell = dict(enumerate(cells))
        if any(cells[len(names) :]):
            rows.append(Row(place, None, skip="it has more cells than the header; put the term in quotes"))
            continue
        row = _cell_row(place, cell.get(ids if term < 0 else term, ""), cell.get(value, ""))
        if "match" in names:
            row.match = _MATCHES.get(cell.get(names.index("match"), "").strip().lower())
        rows.append(row)
    numbers = NUMBER_NAMES[names[value]] if value >= 0 else "bias"
    return _table(rows, numbers, may_hold_ids=term < 0 or names[term] == "token")


def _is_even(text: str, delimiter: str, width: int) -> bool:
    widths = [len(cells) for _, cells in islice(_records(text, delimiter), 200)]
    return len(widths) > 1 and widths.count(width) >= _MOST * len(widths)


def _without_header(text: str, delimiter: str, column: int) -> Found | None:
    """`column` holds the numbers, and the other of the first two the terms."""

    def fits(cells: list[str]) -> bool:
        return len(cells) >= 2 and number(cells[column]) is not None and cells[0][:1] != "["

    sample = [cells for _, cells in islice(_records(text, delimiter), 200)]
    if not any(map(fits, sample)) or sum(map(fits, sample)) < _MOST * (len(sample) - 1):
        return None
    if len(sample) == 1 and len(sample[0]) > 2:
        return None  # Terms with commas between, one of them a number.
    rows: list[Row] = []
    for place, cells in _records(text, delimiter):
        if fits(cells) or any(not row.skip for row in rows[:_HEADER_WITHIN]):
            padded = [*cells, "", ""]
            term, value, after = padded[1 - column], padded[column], padded[2]
            has_decimal_comma = column == 1 and delimiter == "," and after.isdecimal()
            rows.append(_cell_row(place, term, f"{value}.{after}" if has_decimal_comma else value))
        else:
            rows.append(Row(place, None, skip="it is a heading"))
    return _table(rows, None, may_hold_ids=all(str(row.term).isdecimal() for row in rows if not row.skip))


def _table(rows: list[Row], numbers: Numbers | None, *, may_hold_ids: bool) -> Found:
    if len(rows) > 2 and str(rows[-1].term).lower() in ("total", "sum"):
        *values, last = (number(row.value) or 0 for row in rows)
        if math.isclose(sum(values), last, abs_tol=0.01):
            rows[-1].skip = "it is the sum of the others"
    for row in rows if may_hold_ids else ():
        if isinstance(row.term, str) and row.term.isdecimal() and len(row.term) < 18:
            row.term = (int(row.term),)
    return Found("a table", rows, numbers)


def _cell_row(place: str, term: str, value: str) -> Row:
    term = unquoted(term) if term.strip()[:1] in ("“", "„") else term.strip()
    return Row(place, term_of(term), unquoted(value) or None)
