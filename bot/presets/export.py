"""A list as a file for another tool, with what that file could not carry."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from bot.bias import bias_map
from bot.bias.bias_map import VocabularyFacts
from bot.bias.entries import BAN, Entry
from bot.bias.patterns import is_evident
from bot.errors import UserError
from bot.presets.lines import looks_like_regex
from bot.presets.rows import MAX_FILE_BYTES

Format = Literal["hushword", "sillytavern", "openai", "llamacpp", "text"]
Losses = dict[str, int]  # What was lost, and for how many entries.
Written = tuple[str, bytes, Losses]


@dataclass(frozen=True)
class Export:
    name: str
    content: bytes
    losses: list[str]


def export(entries: Sequence[Entry], form: Format, facts: VocabularyFacts | None) -> Export:
    if not entries:
        raise UserError(
            "The list is empty, so there is nothing to export. Fill it with `/config logit-bias add`."
        )
    replaced = 0 if form == "hushword" else sum(entry.replacement is not None for entry in entries)
    if replaced:
        entries = [msgspec.structs.replace(entry, replacement=None) for entry in entries]
    name, content, losses = _WRITERS[form](entries, facts)
    losses["replacements, whose terms become plain bans"] = replaced
    if len(content) > MAX_FILE_BYTES:
        raise UserError(f"In that format the list is over {MAX_FILE_BYTES >> 20} MiB. Choose another format.")
    return Export(name, content, [f"{what} ({count:,})" for what, count in losses.items() if count])


def _array(rows: Sequence[Any]) -> bytes:
    return b"[\n" + b",\n".join(map(msgspec.json.encode, rows)) + b"\n]"


def _hushword(entries: Sequence[Entry], _: VocabularyFacts | None) -> Written:
    rows = [
        {"text": entry.text, "value": entry.value, "kind": entry.kind, "match": entry.match}
        | ({"origin": entry.origin} if entry.origin else {})
        | ({} if entry.replacement is None else {"replacement": entry.replacement})
        for entry in entries
    ]
    return "hushword-list.json", b'{"format":"hushword","version":1,"entries":' + _array(rows) + b"}\n", {}


def _sillytavern(entries: Sequence[Entry], _: VocabularyFacts | None) -> Written:
    kept = [entry for entry in entries if entry.match != "pattern"]
    rows = [
        {"id": e.id, "text": e.text if e.kind == "text" else f"[{e.text}]", "value": e.value} for e in kept
    ]
    losses = {
        "patterns": len(entries) - len(kept),
        "other spellings and the output check, since SillyTavern biases the tokens as written": sum(
            entry.match != "exact" for entry in kept
        ),
    }
    return "sillytavern-bias.json", _array(rows) + b"\n", losses


def _ids(entries: Sequence[Entry], facts: VocabularyFacts | None) -> tuple[dict[str, float], Losses]:
    ids = bias_map.build(entries, facts)
    if not ids and facts is None:
        raise UserError("That format holds token ids, and no vocabulary is known. Choose a model first.")
    with_ids = [entry for entry in entries if bias_map.ids_of(entry, facts)[0]]
    valid_for = f"`{facts.key}`" if facts else "one vocabulary"
    return ids, {
        "entries that have no token, such as phrases and patterns": len(entries) - len(with_ids),
        f"the words themselves and the output check; the ids hold only for {valid_for}": sum(
            entry.kind == "text" for entry in with_ids
        ),
    }


def _openai(entries: Sequence[Entry], facts: VocabularyFacts | None) -> Written:
    ids, losses = _ids(entries, facts)
    return "openai-logit-bias.json", msgspec.json.format(msgspec.json.encode(ids)) + b"\n", losses


def _llamacpp(entries: Sequence[Entry], facts: VocabularyFacts | None) -> Written:
    ids, losses = _ids(entries, facts)
    pairs = [[int(token), False if value <= BAN else value] for token, value in ids.items()]
    return "llamacpp-logit-bias.json", _array(pairs) + b"\n", losses


def _text(entries: Sequence[Entry], _: VocabularyFacts | None) -> Written:
    """A text list is a list of bans, so what is encouraged must stay out of it."""
    negative = [entry for entry in entries if entry.value < 0]
    kept = [
        entry
        for entry in negative
        if entry.text.isprintable()
        and entry.text.strip()
        and (is_evident(entry.text) if entry.match == "pattern" else not looks_like_regex(entry.text))
    ]
    losses = {
        "entries with no negative bias": len(entries) - len(negative),
        "terms that a line of text would turn into something else": len(negative) - len(kept),
        "values above -100, which will be read back as bans": sum(not entry.is_ban for entry in kept),
        "`match:exact` and `match:tokens`": sum(
            e.kind == "text" and e.match in ("exact", "tokens") for e in kept
        ),
    }
    return "banned-terms.txt", "".join(f"{_line(entry)}\n" for entry in kept).encode(), losses


def _line(entry: Entry) -> str:
    if entry.kind == "token_id":
        return f"[{entry.text}]"
    return entry.text if entry.match == "pattern" else '"' + entry.text.replace('"', '\\"') + '"'


_WRITERS: dict[Format, Callable[[Sequence[Entry], VocabularyFacts | None], Written]] = {
    "hushword": _hushword,
    "sillytavern": _sillytavern,
    "openai": _openai,
    "llamacpp": _llamacpp,
    "text": _text,
}
