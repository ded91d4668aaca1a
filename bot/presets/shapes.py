"""Reads lists of no known tool by their shape: maps, pairs, and arrays of strings."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from bot.bias.entries import MAX_LIMIT
from bot.concurrency.pacing import paced
from bot.patterns import is_evident
from bot.presets import annotations, doubts, limits, numbers
from bot.presets.lines import OUTSIDE_THE_LIST, text_row, written_rows
from bot.presets.rows import (
    NUMBER_NAMES,
    TERM_NAMES,
    Found,
    Numbers,
    Row,
    check_count,
    field_name,
    items,
    number,
    term_of,
)

_ID = re.compile(r"\s*[0-9]{1,18}\s*")
_RISU_ID = re.compile(r"\[\[([0-9]{1,18})\]\]")
_SAMPLER_KEYS = {"temperature", "top_p", "top_k", "rep_pen", "max_tokens", "max_length"}
_NOT_BANS = re.compile(
    r"\b(white|allow|ignore|stop|boost|encourage|prefer|depend)|^(required|enum|tag|keyword)$"
)
_BANS = re.compile(
    r"\b(ban|black|block|avoid|forbid|disallow|deny|bad|exclu|filter|censor|suppress|overuse|profan|swear|curse"
    r"|clich|(word|phrase|term|noun|verb|adjective|adverb|expression|pattern|regex|regexe|filler|refusal)s?\b"
    r"|word ?list|bias|ai\b|llm|claude)|slop|gpt|gram|ism$"
)
_ADVICE_NAMES = ("replacement", "replace", "with", "use instead", "instead", "alternative", "suggestion")
_ABOUT_A_TERM = {*_ADVICE_NAMES, "synonym", "form", "example", "note", "tag"}
_MOST = 0.6


def id_map_rows(mapping: Any) -> list[Row]:
    """Makes rows of a map. A key that is a number is a token id, as on every server that takes such a map."""
    if not isinstance(mapping, dict):
        return []
    check_count(len(mapping))
    return [
        _keyed_row(f"row {place}", (int(key),) if _ID.fullmatch(key) else term_of(key), value)
        for place, (key, value) in enumerate(mapping.items(), 1)
    ]


def _options(value: Any) -> dict[str, Any]:
    """Returns the options that stand under a term, as in `smirk: {limit: 3}`, or none."""
    fields = _fields(value)
    has_option = any(number(fields.get(name)) is not None for name in ("limit", "bias"))
    is_section = any(isinstance(fields[name], list | dict) for name in fields.keys() - _ABOUT_A_TERM)
    return fields if has_option and not is_section else {}


def _fields(value: Any) -> dict[str, Any]:
    return {field_name(name): each for name, each in value.items()} if isinstance(value, dict) else {}


def _keyed_row(place: str, term: Any, value: Any) -> Row:
    if options := _options(value):
        return _with_options(Row(place, term, options.get("bias"), is_bias="bias" in options), options)
    return Row(place, term, value)


def _with_options(row: Row, options: dict[str, Any]) -> Row:
    advice = next((options[name] for name in _ADVICE_NAMES if isinstance(options.get(name), str)), "")
    row.offer, row.limit = annotations.offer(advice), options.get("limit")
    if isinstance(row.term, str) and is_evident(row.term):
        row.match = "pattern"
    return row


def _written_rows(place: str, text: str, has_remarks: bool) -> list[Row]:
    return limits.in_one_line(text, partial(written_rows, place, has_remarks=has_remarks))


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


def string_rows(strings: list[Any], place: str, *, regexes: bool = True) -> list[Row]:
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


def _unnamed(kind: str, rows: list[Row], meaning: Numbers | None = "bias") -> Found:
    return Found(kind, rows, meaning, doubt=doubts.about_rows(rows), may_be_ngrams=True)


def _is_wording(text: str) -> bool:
    return number(text) is None and text not in ("true", "false")


def _suggestions(rows: list[Row]) -> Found:
    for row in rows:
        row.offer, row.value = annotations.offer(row.value) if isinstance(row.value, str) else None, None
    doubt = (
        "It pairs one text with another, and I took the first as the term and the second as its replacement."
    )
    return Found("a list of replacements", rows, doubt=doubt)


def text_map(document: Any, _: str | None) -> Found | None:
    """Reads a map of terms to their replacements, such as `{"utilise": "use"}`."""
    if not isinstance(document, dict) or not document:
        return None
    is_worded = all(isinstance(value, str) and _is_wording(value) for value in document.values())
    return _suggestions(id_map_rows(document)) if is_worded else None


def _is_remarked(row: Any) -> bool:
    """Tells whether a row is a `- term: remark`, which YAML reads as a map."""
    return isinstance(row, dict) and len(row) == 1 and all(isinstance(each, str) for each in row.values())


def _has_options(row: Any) -> bool:
    return isinstance(row, dict) and len(row) == 1 and bool(_options(*row.values()))


def _are_phrases(rows: list[Any]) -> bool:
    check_count(len(rows))
    remarked = [term for row in rows if _is_remarked(row) for term in row]
    are_terms = len(set(remarked)) == len(remarked)  # Records would repeat their key.
    return _mostly(
        [isinstance(row, str) or _has_options(row) or (are_terms and _is_remarked(row)) for row in rows]
    )


def _phrase_rows(phrases: list[Any]) -> list[Row]:
    check_count(len(phrases))
    rows = []
    for position, phrase in paced(enumerate(phrases, 1)):
        place = f"row {position}"
        if isinstance(phrase, str):
            rows += _written_rows(place, phrase, False)
        elif _is_remarked(phrase):
            rows += _written_rows(place, ": ".join(*phrase.items()), True)
        elif _has_options(phrase):
            rows += (_keyed_row(place, term, value) for term, value in phrase.items())
        else:
            rows.append(Row(place, (phrase,) if type(phrase) is int else phrase))
        check_count(len(rows))
    return rows


def pairs(document: Any, _: str | None) -> Found | None:
    """Reads llama.cpp's and RisuAI's `[term, bias]`, and antislop tools' `[term, number]` or `[term]`."""
    if not _mostly([isinstance(row, list) and len(row) in (1, 2) for row in items(document)]):
        return None
    found = _unnamed("a list of pairs", pair_rows(document), None)
    if all(row.value is None for row in found.rows):
        found.kind, found.is_antislop = "an anti-slop list", True
        found.says_ngrams = True
    elif _mostly([isinstance(row.value, str) and _is_wording(row.value) for row in found.rows]):
        return _suggestions(found.rows)
    return found


def _are_options(values: list[Any]) -> bool:
    """Tells whether a map's values are what terms have. A settings file mixes texts with positive numbers."""
    given = [value for value in values if value not in (None, "", {})]
    has_texts = any(isinstance(value, str) and _is_wording(value) for value in given)
    if any(map(items, given)) or (has_texts and any((number(value) or 0) > 0 for value in given)):
        return False
    return _mostly([value is False or number(value) is not None or bool(_options(value)) for value in given])


def number_map(document: Any, _: str | None) -> Found | None:
    if not isinstance(document, dict) or len(_SAMPLER_KEYS & document.keys()) > ("temperature" in document):
        return None
    check_count(len(document))
    values = list(document.values())
    has_options = any(map(_options, values))
    are_numbers = _mostly([value is False or number(value) is not None for value in values])
    if not (are_numbers or (has_options and _are_options(values))):
        return None
    if has_options:
        document = {term: None if value in ("", {}) else value for term, value in document.items()}
    rows = id_map_rows(document)
    meaning: Numbers | None = "bias" if 2 * sum(row.is_bias for row in rows) >= len(rows) else None
    if (meaning or numbers.guess(rows)) != "bias":  # An anti-slop list has no ids, so its `1984` is a word.
        for row, key in zip(rows, document, strict=True):
            row.term = key
    return replace(_unnamed("a bias map", rows, meaning), has_exceptions=True)


def records(document: Any, _: str | None) -> Found | None:
    """Reads an array of objects with a term and perhaps a number, under plain names."""
    check_count(len(items(document)))
    rows = list(map(_fields, items(document)))
    has_options = any(len(row) > 1 for row in rows)  # Then a term without any may stand bare among them.
    bare = {at: item for at, item in enumerate(items(document)) if has_options and isinstance(item, str)}
    others = [row for at, row in enumerate(rows) if at not in bare]
    term = next((name for name in TERM_NAMES if _mostly([name in row for row in others])), None)
    if term is None:
        return None
    numeric = {name: None for row in rows for name, value in row.items() if number(value) is not None}
    value = next(
        (name for name in (*NUMBER_NAMES, *numeric) if name in numeric and name not in (term, "id", "limit")),
        "",
    )
    found = pair_rows([[row.get(term), row.get(value)] for row in rows])
    found = [
        each
        for at, row in enumerate(found)
        for each in (
            _written_rows(row.place, bare[at], False) if at in bare else [_with_options(row, rows[at])]
        )
    ]
    listed = _unnamed("a list of terms", found, NUMBER_NAMES.get(value))
    return replace(listed, says_ngrams=term == "ngram", has_exceptions=True)


def strings(document: Any, _: str | None) -> Found | None:
    """Reads an array of phrases, bare or under one or more headings."""
    if document in ([], {}) or _are_phrases(items(document)):
        return _unnamed("a list of phrases", _phrase_rows(items(document)))
    if not isinstance(document, dict):
        return None
    sections = [isinstance(value, list | dict) or value == "" for value in document.values()]
    if not _mostly(sections) and sections.count(False) > 2:
        return None
    left_out: list[Row] = []
    lists = list(_under_headings(document, left_out))
    bans = [row for _, section in lists for row in section]
    found = (pairs(bans, None) or records(bans, None) or strings(bans, None)) if bans else None
    if found:
        found.rows += left_out
        found.says_ngrams |= all("gram" in headings[-1] for headings, _ in lists)
        if not all(any(map(_BANS.search, headings)) for headings, _ in lists):
            found.doubt = (
                "It is no kind of file that I know, and its headings do not say that these are bans."
            )
    return found


def _under_headings(
    document: dict[str, Any], left_out: list[Row], above: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    """Yields each list that has rows, with the headings that lead to it."""
    for heading, section in document.items():
        name = field_name(heading)
        if section and isinstance(section, list | dict) and (word := _NOT_BANS.search(name)):
            left_out.append(
                Row(f"the `{word[0]}…` section", None, skip="its name says that it holds no bans")
            )
        elif options := _options(section):
            why = limits.WITHOUT_TERM if "limit" in options else OUTSIDE_THE_LIST
            left_out.append(Row("a key", heading, skip=why))
        elif (limit := number(_fields(section).get("limit"))) and 0 < limit <= MAX_LIMIT:
            lists = {key: each for key, each in section.items() if field_name(key) != "limit"}
            for headings, terms in _under_headings(lists, left_out, (*above, name)):
                yield (
                    headings,
                    [f"{each} limit:{limit:g}" if isinstance(each, str) else each for each in terms],
                )
        elif section and name in ("limit", "limited"):
            left_out.append(Row("a key", heading, skip=limits.WITHOUT_TERM))
        elif isinstance(section, dict):
            yield from _under_headings(section, left_out, (*above, name))
        elif items(section):
            yield (*above, name), section
