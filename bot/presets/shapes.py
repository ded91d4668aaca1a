"""Lists that no tool's name is on: maps, pairs, and arrays of strings."""

import re
from typing import Any

from bot.presets.lines import text_row
from bot.presets.rows import Found, Row, at, check_count, items, number, term_of

_ID = re.compile(r"\s*[0-9]{1,18}\s*")
_RISU_ID = re.compile(r"\[\[([0-9]{1,18})\]\]")
_SAMPLER_KEYS = {"temperature", "top_p", "top_k", "rep_pen", "max_tokens", "max_length"}
_NOT_BANS = re.compile("white|allow|ignore|stop|required|enum|depend|tags|keywords", re.IGNORECASE)
_TERM_KEYS = ("term", "word", "phrase", "token", "string")
_MOST = 0.6


def id_map_rows(mapping: Any) -> list[Row]:
    """A key that is a number is a token id, as it is for every server that takes such a map."""
    if not isinstance(mapping, dict):
        return []
    check_count(len(mapping))
    return [
        Row(f"row {place}", (int(key),) if _ID.fullmatch(key) else term_of(key), value)
        for place, (key, value) in enumerate(mapping.items(), 1)
    ]


def pair_rows(pairs: list[Any]) -> list[Row]:
    check_count(len(pairs))
    return [_pair_row(f"row {place}", pair) for place, pair in enumerate(pairs, 1)]


def _pair_row(place: str, pair: Any) -> Row:
    if not isinstance(pair, list) or len(pair) not in (1, 2):
        return Row(place, pair if isinstance(pair, str) else None)
    term, value = pair[0], pair[1] if len(pair) == 2 else None
    if type(term) is int:
        return Row(place, (term,), value)
    if isinstance(term, str) and ("[" in term or "\\" in term):  # RisuAI's ids and escapes.
        token = _RISU_ID.fullmatch(term)
        term = (int(token[1]),) if token else term_of(term.replace("\\n", "\n").replace("\\r", "\r"))
    return Row(place, term, value, "exact" if isinstance(term, str) and term.isspace() else None)


def string_rows(strings: list[Any], place: str = "row", *, regexes: bool = True) -> list[Row]:
    check_count(len(strings))
    rows = []
    for position, text in enumerate(strings, 1):
        if isinstance(text, str) and regexes:
            rows.append(text_row(f"{place} {position}", text))
        else:
            rows.append(Row(f"{place} {position}", (text,) if type(text) is int else text))
    return rows


def _mostly(flags: list[bool]) -> bool:
    return sum(flags) >= _MOST * len(flags) > 0


def _found(kind: str, rows: list[Row]) -> Found:
    """Numbers beside token ids are always a bias: no anti-slop list has ids."""
    return Found(kind, rows, "bias" if any(isinstance(row.term, tuple) for row in rows) else None)


def pairs(document: Any, _: str | None) -> Found | None:
    """llama.cpp's and RisuAI's `[term, bias]`, and the antislop family's `[term, number]` or `[term]`."""
    if not _mostly([isinstance(row, list) and len(row) in (1, 2) for row in items(document)]):
        return None
    found = _found("a list of pairs", pair_rows(document))
    if all(row.value is None for row in found.rows):
        found.kind, found.is_antislop = "an anti-slop list", True
    return found


def number_map(document: Any, _: str | None) -> Found | None:
    if not isinstance(document, dict) or len(_SAMPLER_KEYS & document.keys()) > ("temperature" in document):
        return None
    if not _mostly([value is False or number(value) is not None for value in document.values()]):
        return None
    return _found("a bias map", id_map_rows(document))


def records(document: Any, _: str | None) -> Found | None:
    """An array of objects with a term and a bias under plain names."""
    key = next(
        (key for key in _TERM_KEYS if _mostly([at(r, key) is not None for r in items(document)])), None
    )
    if key is None:
        return None
    check_count(len(document))
    rows = [
        _pair_row(
            f"row {place}", [at(row, key), at(row, "value") if at(row, "bias") is None else row["bias"]]
        )
        for place, row in enumerate(document, 1)
    ]
    return Found("a list of terms", rows)


def strings(document: Any, _: str | None) -> Found | None:
    """An array of phrases, bare or under one or more headings."""
    if document == [] or _mostly([isinstance(row, str) for row in items(document)]):
        return Found("a list of phrases", string_rows(document))
    if not isinstance(document, dict):
        return None
    lists = {key: value for key, value in document.items() if isinstance(value, list) or value == ""}
    if not _mostly([key in lists for key in document]) and len(document) - len(lists) > 2:
        return None
    bans = [row for key, value in lists.items() if not _NOT_BANS.search(key) for row in value]
    return (pairs(bans, None) or records(bans, None) or strings(bans, None)) if bans else None
