"""Reads a file's bytes into entries, with an account of every row that did not become one."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bot.bias.entries import (
    BAN,
    MAX_PATTERNS,
    MAX_TERM_LENGTH,
    Entry,
    Match,
    check_value,
    id_entry,
    text_entry,
    with_case,
    with_forms,
    with_limit,
    with_replacement,
)
from bot.concurrency.pacing import paced
from bot.errors import UserError
from bot.patterns import is_regex
from bot.presets import (
    filters,
    limits,
    lines,
    markdown,
    ngrams,
    numbers,
    others,
    regex_scripts,
    shapes,
    sillytavern,
    syntax,
    tables,
    tools,
)
from bot.presets.rows import (
    FOREIGN_IDS,
    MAX_ROWS,
    ZERO_BIAS,
    Found,
    Numbers,
    Row,
    check_count,
    check_size,
    number,
    quoted_for_chat,
)
from bot.providers.sampling import Sampling

# Each takes the parsed file and the `list` option. The first that knows the file reads it.
READERS: Sequence[Callable[[Any, str | None], Found | None]] = (
    tools.hushword,
    tools.tomoribot,
    tools.character_card,
    tools.kobold_save,
    tools.novelai,
    tools.antislop_config,
    others.lorebook,
    regex_scripts.scripts,
    filters.automod,
    filters.vale,
    sillytavern.bias_list,
    sillytavern.settings,
    sillytavern.chat_preset,
    sillytavern.master_export,
    others.sampler_overrides,
    sillytavern.text_preset,
    tools.request_body,
    tools.risu_preset,
    others.sampler_preset,
    others.known_kind,
    filters.match_objects,
    shapes.pairs,
    shapes.number_map,
    shapes.records,
    shapes.strings,
    shapes.text_map,
)
_YAML_KEY = re.compile(
    r"""(?m)^[\w"' .-]{1,80}:[ \t]*(?:\[|&|(?:#.*)?\n(?:[ \t]*(?:#.*)?\n){0,20}+(?:[ \t]*- |[ \t]+\S))"""
)
_YAML_NUMBER = re.compile(r"""(?m)^[^\n:]{1,200}:[ \t]+["']?[-−+]?[0-9.]+["']?[ \t]*(?:#.*)?$""")
_YAML_KIND = re.compile(r"(?m)^(?:extends|first_mes|greeting|char_persona|top_[pk]|min_p): ")
_YAML_RECORD = re.compile(r"(?im)^ *(?:- (?:\{ ?)?term:\s|[- ] limit: \d+\s*$)")  # Also after bare terms.
_YAML_OPTIONS = re.compile(
    r"(?im)^[^\n#{]{1,200}: \{ ?(?:(?:bias: |limit: [^\n,}]{1,9},)[^\n}]{0,400})?\}[ \t]*(?:#.*)?$"
)
_YAML_ITEM = re.compile(r"""(?:\s*(?:#.*|---)\n)*+\s*- (?:["'\[]|\w+: )""")


@dataclass(frozen=True)
class ReadOptions:
    bias: float | None = None
    match: Match | None = None
    default_match: Match = "word"
    list_name: str | None = None
    numbers: Numbers | None = None


class SkippedRow(NamedTuple):
    place: str
    reason: str


@dataclass
class Reading:
    kind: str
    entries: list[Entry] = field(default_factory=list)
    places: list[str] = field(default_factory=list)  # Where each entry stands in the file.
    skipped: list[SkippedRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sampling: Sampling = field(default_factory=dict)
    by_token: bool = False
    offered: list[Entry] = field(default_factory=list)  # Some of `entries`, with suggested replacements.
    doubt: str = ""  # Why the reading is uncertain, if it is.
    numbers: Numbers = "bias"  # What the file's numbers were taken for.
    is_own: bool = False  # Whether the file is in Hushword's own format.


class NothingToImportError(UserError):
    def __init__(self, found: Found, why: str) -> None:
        super().__init__(f"That is {found.kind}, with nothing to import. {why}")
        self.other_lists = found.other_lists
        self.sampling = found.sampling


def read(data: bytes, options: ReadOptions) -> Reading:
    check_size(len(data))
    default = BAN if options.bias is None else check_value(options.bias)
    found = _recognise(syntax.decode(data), options.list_name)
    check_count(len(found.rows))
    meaning = options.numbers or found.numbers or numbers.guess(found.rows)
    if default > 0 and (found.is_antislop or meaning != "bias"):
        raise UserError(
            "That is a list of words to suppress, so `bias` must be negative. Nothing was changed."
        )
    reading = Reading(
        found.kind,
        notes=found.notes,
        sampling=found.sampling,
        doubt=found.doubt,
        numbers=meaning,
        is_own=found.is_own,
    )
    reading.by_token = found.by_token and options.match is None
    clamped = patterns = 0
    has_ngrams = found.may_be_ngrams and ngrams.leave_small_words_out(found.rows, is_likely=found.says_ngrams)
    phrases = []  # The positions of the entries that leave small words out.
    for row in paced(found.rows):
        place = _place(row)
        try:
            if row.skip:
                raise UserError(row.skip)
            value = _value(row, "bias" if row.is_bias else meaning, options.bias)
            if value == 0 and not (found.keeps_zero or (found.has_exceptions and isinstance(row.term, str))):
                raise UserError("it is empty" if row.term == "" else ZERO_BIAS)
            is_pattern = _match(row, options) == "pattern"
            if is_pattern and patterns >= MAX_PATTERNS:
                raise UserError(f"a list holds {MAX_PATTERNS} patterns")
            entries = _entries(row, max(BAN, min(value, -BAN)), options)
        except UserError as error:
            reading.skipped.append(SkippedRow(place, str(error)))
            continue
        patterns += is_pattern
        clamped += abs(value) > -BAN
        if (
            (has_ngrams or row.is_ngram)
            and not (options.match or row.match or row.limit)
            and row.offer is None
        ):
            phrases.append(len(reading.entries))
        reading.entries += entries
        reading.offered += _offered(row, entries)
        reading.places += [place] * len(entries)
        check_count(len(reading.entries))
    if not reading.entries:
        raise NothingToImportError(found, _why_empty(found, reading.skipped))
    _open_gaps(reading, phrases, MAX_PATTERNS - patterns)
    if any(row.had_remark for row in found.rows):
        reading.notes.append(
            "Remarks beside the terms were left out. To keep a whole line, put it in quotes."
        )
    if clamped:
        reading.notes.append(f"Values past -100 or 100 were set to that limit, in {clamped:,} of its rows.")
    was_guessed = found.numbers is None and options.numbers is None
    if was_guessed and (meaning != "bias" or any(entry.value > 0 for entry in reading.entries)):
        replaced = meaning != "bias" and options.bias is not None
        given = "Your `bias` was used in place of its numbers."
        reading.notes.append(given if replaced else numbers.EXPLANATIONS[meaning])
    return reading


def _place(row: Row) -> str:
    text = str(list(row.term[:10])) if isinstance(row.term, tuple) else row.label or row.term
    shown = quoted_for_chat(text) if isinstance(text, str) else ""
    return f"{row.place} ({shown})" if shown else row.place


def _offered(row: Row, entries: list[Entry]) -> list[Entry]:
    """Returns the row's entry with its suggested replacement. An unusable suggestion leaves a plain ban."""
    if row.offer is not None and entries and row.offer.casefold() != entries[0].text.casefold():
        with suppress(UserError):
            return [with_replacement(entries[0], row.offer)]
    return []


def _open_gaps(reading: Reading, phrases: list[int], room: int) -> None:
    """Turns phrases that leave small words out into patterns, as far as a list has `room` for them."""
    gapped = [
        (position, pattern)
        for position in phrases
        if (entry := reading.entries[position]).is_checked
        and (pattern := ngrams.pattern(entry.text))
        and len(pattern) <= MAX_TERM_LENGTH
    ]
    for position, pattern in gapped[:room]:
        reading.entries[position] = text_entry(pattern, reading.entries[position].value, "pattern")
    if gapped and room:
        reading.notes.append(
            "This list leaves small words out, so `~` stands for words such as `a` or `his`."
        )
    if len(gapped) > room:
        reading.notes.append(
            f"A list holds {MAX_PATTERNS} patterns, so the last {len(gapped) - room:,} phrases "
            "are stopped only as written, with no small words between."
        )


def _recognise(text: str, list_name: str | None) -> Found:
    document = syntax.parse_json(text) if syntax.is_json(text) else _read_text(text)
    if isinstance(document, Found):
        return document
    for reader in READERS:
        if found := reader(document, list_name):
            return found
    raise UserError(
        "I found no list of words or biases in that file. Upload a bias list or preset from SillyTavern "
        "or a like tool, or a text file with one term on each line."
    )


def _read_text(text: str) -> Any:
    """Returns what a file of lines holds, or else the document in its YAML or its embedded JSON."""
    if found := lines.flags(text):
        return found
    has_room = text.count("\n") <= 2 * MAX_ROWS
    rest, marks = limits.apart(text) if has_room else (text, {})
    if _is_yaml(text, has_limits=len(marks) > text.count(": {limit: ")) and not markdown.is_evident(text):
        return syntax.parse_yaml(text)
    embedded = syntax.embedded_json(text)
    if embedded and (not marks or syntax.embedded_json(rest)):  # Not `smirk {limit: 3}`.
        return syntax.parse_json(embedded)
    check_count(text.count("\n"), 2 * MAX_ROWS)
    found = markdown.read(rest) or tables.table(rest) or lines.plain(rest)
    found.rows = limits.give(marks, found.rows)
    return found


def _is_yaml(text: str, *, has_limits: bool) -> bool:
    start = text[:20_000]
    filled = sum(bool(line.strip()) and not line.startswith("#") for line in start.split("\n"))
    is_number_map = not has_limits and 2 * len(_YAML_NUMBER.findall(start)) > filled
    return is_number_map or bool(
        any(each.search(start) for each in (_YAML_KEY, _YAML_KIND, _YAML_RECORD, _YAML_OPTIONS))
        or _YAML_ITEM.match(start)
    )


def _value(row: Row, meaning: Numbers, given: float | None) -> float:
    if row.value is None:
        return BAN if given is None else given
    if row.value is False or row.value == "false":
        return BAN
    value = number(row.value)
    if value == -math.inf:
        return BAN
    if meaning == "counts":
        return BAN if given is None else given
    if value is None or not math.isfinite(value):
        raise UserError("its value is not a number")
    if meaning == "bias":
        return value
    if not 0 <= value < 1:
        raise UserError("its multiplier is not below 1" if value > 0 else "its multiplier is negative")
    if given is not None:
        return given
    return round(math.log(value), 4) if value else BAN


def _entries(row: Row, value: float, options: ReadOptions) -> list[Entry]:
    if isinstance(row.term, tuple):
        check_count(len(row.term))
        return [_limited(id_entry(token, value, row.origin), row) for token in row.term]
    if not isinstance(row.term, str):
        raise UserError("it has no text")
    entry = text_entry(row.term, value, _match(row, options))
    if row.replacement is not None:
        entry = with_replacement(entry, row.replacement)
    if row.forms:
        entry = with_forms(entry, row.forms, row.form_replacements)
    return [_limited(with_case(entry) if row.case else entry, row)]


def _limited(entry: Entry, row: Row) -> Entry:
    return with_limit(entry, number(row.limit) or 0) if row.limit not in (None, "") else entry


def _match(row: Row, options: ReadOptions) -> Match:
    """Chooses a row's match. A regex stays one whatever the option says: as a word it would never match."""
    if row.match == "pattern" and isinstance(row.term, str) and is_regex(row.term):
        return "pattern"
    return options.match or row.match or options.default_match


def _why_empty(found: Found, skipped: Sequence[SkippedRow]) -> str:
    if not skipped or any(skip.reason == FOREIGN_IDS for skip in skipped):
        return found.if_empty
    place, reason = skipped[0]
    return f"Every row was skipped, the first, {place}, because: {reason.removesuffix('.')}."
