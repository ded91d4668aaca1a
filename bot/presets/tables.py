"""Reads CSV and TSV, with a header that names its columns or with a number beside most terms."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import get_args

from bot.bias.entries import Match
from bot.concurrency.pacing import paced
from bot.presets import annotations, doubts
from bot.presets.lines import unquoted, written_rows
from bot.presets.rows import NUMBER_NAMES, TERM_NAMES, Found, Numbers, Row, field_name, number, term_of

_ID_NAMES = ("token id", "id")
_AVOID = re.compile(
    r"(?:(?:word|phrase|term)s? (?:to |or |/ ?)?)?(?:avoid|ban|banned|phrase|instead of"
    r"|do(?: not|n['’]t)(?: use| say)?)"
    r"|(?:bad|overused|ai|slop|forbidden|blocked|original)(?: word| phrase| term)?"
    r"|clich[eé]|keyword|find|before|expression|replace|pattern"
)
_INSTEAD = re.compile(
    r"(?:use|say|try|write|do)(?: this)?(?: instead)?|instead|(?:replace )?with|after|prefer(?:red)?"
    r"|better|swap|(?:\w+ )?(?:replacement|alternative|suggestion|substitute)(?:\(s\))?"
)
_LIMIT = re.compile(r"(?:reply |use |usage )?limit(?: ?\(.*)?")
_NO_LIMIT = re.compile(r"(?i)[\W_0]*(?:(?:never|no|none|ban|banned|n/a)[\W_]*)?")  # It leaves a plain ban.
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
    for cells in paced(reader):
        if any(cell.strip(" -:") for cell in cells) and not cells[0].startswith("sep="):
            yield f"line {reader.line_num}", cells


def _with_header(text: str, delimiter: str) -> Found | None:
    records = _records(text, delimiter)
    for position, (_, cells) in enumerate(islice(records, _HEADER_WITHIN)):
        names = _names(cells)
        term, ids, value = _term_column(names), _column(names, _ID_NAMES), _column(names, NUMBER_NAMES)
        if value >= 0 and max(term, ids) >= 0:
            break
        # Without a column of numbers it could be a list that bans `word`, so it takes more to be sure.
        is_worded = len(names) > 1 and all(number(cell) is None for cell in cells)
        if term >= 0 and is_worded and _is_even(text, delimiter, len(names), position):
            break
    else:
        return None
    return _under_header(names, records, ids if term < 0 else term, is_written=delimiter == "|")


def written_table(header: list[str], records: list[tuple[str, list[str]]]) -> Found:
    """Reads a table in a document. Unless the header says otherwise, the first column of words has terms."""
    names = _names(header)
    term = _term_column(names)
    if term < 0 and _column(names, NUMBER_NAMES) >= 0:
        term = _column(names, _ID_NAMES)
    if term >= 0:
        return _under_header(names, records, term, is_written=True)
    first = records[0][1] if records else []
    term = next((column for column, cell in enumerate(first) if number(cell) is None), 0)
    found = _under_header(names, records, term, is_written=True)
    if _instead_column(names) < 0 and not annotations.names_terms(header[term]):
        found.doubt = (
            "No column of its table is headed `term` or `avoid`, so the first one with words was read."
        )
    return found


def _names(cells: list[str]) -> list[str]:
    return [field_name(unquoted(annotations.without_symbols(cell.strip())).strip("*_`: ")) for cell in cells]


def _column(names: list[str], known: Iterable[str]) -> int:
    return next((names.index(name) for name in known if name in names), -1)


def _term_column(names: list[str]) -> int:
    return _column(names, (*TERM_NAMES, *filter(_AVOID.fullmatch, names)))


def _instead_column(names: list[str]) -> int:
    return _column(names, filter(_INSTEAD.fullmatch, names))


def _under_header(
    names: list[str], records: Iterable[tuple[str, list[str]]], term: int, *, is_written: bool
) -> Found:
    value, instead = _column(names, NUMBER_NAMES), _instead_column(names)
    matches, limits = _column(names, ["match"]), _column(names, filter(_LIMIT.fullmatch, names))
    rows = []
    for place, cells in records:
        cell = dict(enumerate(cells))
        text = cell.get(term, "").strip()
        if any(cells[len(names) :]):
            rows.append(Row(place, text, skip="it has more cells than the header; put the term in quotes"))
            continue
        whole = _cell_row(place, text, cell.get(value, ""))
        match = _MATCHES.get(cell.get(matches, "").strip().lower())
        is_literal = match or not isinstance(whole.term, str)
        for row in [whole] if is_literal else written_rows(place, whole.term, False, is_written):
            row.value, row.match = whole.value, match or row.match
            row.limit = None if _NO_LIMIT.fullmatch(limit := cell.get(limits, "").strip()) else limit
            row.offer = annotations.offer(cell[instead]) if instead in cell and instead != term else row.offer
            rows.append(row)
    numbers = NUMBER_NAMES[names[value]] if value >= 0 else "bias"
    found = _table(rows, numbers, may_hold_ids=names[term] in ("token", *_ID_NAMES))
    found.says_ngrams = names[term] == "ngram"
    return found


def _is_even(text: str, delimiter: str, width: int, header: int) -> bool:
    """Tells whether the rows below the header are as wide as it is, and only titles stand above it."""
    records = [cells for _, cells in islice(_records(text, delimiter), 200)]
    widths = [len(cells) for cells in records[header:]]
    has_titles = all(sum(map(bool, cells)) == 1 for cells in records[:header])
    return has_titles and len(widths) > 1 and widths.count(width) >= _MOST * len(widths)


def _without_header(text: str, delimiter: str, column: int) -> Found | None:
    """Reads a table with no header. `column` holds the numbers, and the other of the first two the terms."""

    def fits(cells: list[str]) -> bool:
        return len(cells) >= 2 and number(cells[column]) is not None and cells[0][:1] != "["

    sample = [cells for _, cells in islice(_records(text, delimiter), 200)]
    if not any(map(fits, sample)) or sum(map(fits, sample)) < _MOST * (len(sample) - 1):
        return None
    if len(sample) == 1 and len(sample[0]) > 2:
        return None  # Terms with commas between, one of them a number.
    rows: list[Row] = []
    for place, cells in _records(text, delimiter):
        is_below_title = any(not row.skip for row in rows[:_HEADER_WITHIN])
        if not any(cells[1:]) and number(cells[0]) is None and (is_below_title or _is_no_title(cells[0])):
            rows += written_rows(place, cells[0].strip(), False)
        elif fits(cells) or is_below_title:
            padded = [*cells, "", ""]
            term, value, after = padded[1 - column], padded[column], padded[2]
            has_decimal_comma = column == 1 and delimiter == "," and after.isdecimal()
            rows.append(_cell_row(place, term, f"{value}.{after}" if has_decimal_comma else value))
        else:
            rows.append(Row(place, cells[0], skip="it is a heading"))
    return _table(rows, None, may_hold_ids=all(str(row.term).isdecimal() for row in rows if not row.skip))


def _is_no_title(line: str) -> bool:
    return line[:1].islower() and not annotations.names_terms(line) and field_name(line) not in TERM_NAMES


def _table(rows: list[Row], numbers: Numbers | None, *, may_hold_ids: bool) -> Found:
    if len(rows) > 2 and str(rows[-1].term).lower() in ("total", "sum"):
        *values, last = (number(row.value) or 0 for row in rows)
        if math.isclose(sum(values), last, abs_tol=0.01):
            rows[-1].skip = "it is the sum of the others"
    for row in rows if may_hold_ids else ():
        if isinstance(row.term, str) and row.term.isdecimal() and len(row.term) < 18:
            row.term = (int(row.term),)
    return Found(
        "a table", rows, numbers, doubt=doubts.about_rows(rows), may_be_ngrams=True, has_exceptions=True
    )


def _cell_row(place: str, term: str, value: str) -> Row:
    term = unquoted(term) if term.strip()[:1] in ("“", "„") else term.strip()
    return Row(place, term_of(term), unquoted(value) or None)
