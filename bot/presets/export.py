"""Writes a list as a file for another tool, and says what that file could not carry."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from bot.bias import bias_map
from bot.bias.bias_map import VocabularyInfo
from bot.bias.entries import BAN, Entry, Identity
from bot.bias.terms import id_list
from bot.errors import UserError
from bot.presets import reading, stored
from bot.presets.rows import MAX_FILE_BYTES

Format = Literal["hushword", "sillytavern", "openai", "llamacpp", "text"]
Losses = dict[str, int]  # What was lost, and for how many entries.
WrittenFile = tuple[str, bytes, Losses]


@dataclass(frozen=True)
class Export:
    name: str
    content: bytes
    losses: list[str]

    @property
    def is_empty(self) -> bool:
        """Tells whether the format could carry none of the entries."""
        return not self.content.strip(b"[]{}\n ")


def export(entries: Sequence[Entry], form: Format, vocab_info: VocabularyInfo | None) -> Export:
    replaced = 0 if form == "hushword" else sum(entry.replacement is not None for entry in entries)
    if replaced:
        entries = [
            msgspec.structs.replace(entry, replacement=None, form_replacements=()) for entry in entries
        ]
    limited = 0 if form in ("hushword", "sillytavern") else sum(entry.limit > 0 for entry in entries)
    if limited:
        entries = [msgspec.structs.replace(entry, limit=0) for entry in entries]
    name, content, losses = _WRITERS[form](entries, vocab_info)
    losses["replacements, whose terms become plain bans"] = replaced
    losses["limits, so an entry that is in the file holds for every use"] = limited
    if len(content) > MAX_FILE_BYTES:
        raise UserError(f"In that format the list is over {MAX_FILE_BYTES >> 20} MiB. Choose another format.")
    return Export(name, content, [f"{what} ({count:,})" for what, count in losses.items() if count])


def _array(rows: Sequence[Any]) -> bytes:
    return b"[\n" + b",\n".join(map(msgspec.json.encode, rows)) + b"\n]"


def _hushword(entries: Sequence[Entry], _: VocabularyInfo | None) -> WrittenFile:
    rows = [
        {"text": entry.text, "value": entry.value, "kind": entry.kind, "match": entry.match}
        | stored.extras(entry)
        for entry in entries
    ]
    return "hushword-list.json", b'{"format":"hushword","version":1,"entries":' + _array(rows) + b"}\n", {}


def _sillytavern(entries: Sequence[Entry], _: VocabularyInfo | None) -> WrittenFile:
    kept = [entry for entry in entries if entry.match != "pattern"]
    rows = [row for entry in kept for row in _tavern_rows(entry)]
    losses = {
        "patterns": len(entries) - len(kept),
        "other spellings and the output check, since SillyTavern biases the tokens as written": sum(
            entry.match != "exact" for entry in kept
        ),
        "limits, which SillyTavern ignores, though an upload here restores them": sum(
            entry.limit > 0 for entry in kept
        ),
    }
    return "sillytavern-bias.json", _array(rows) + b"\n", losses


def _tavern_rows(entry: Entry) -> list[dict[str, Any]]:
    """Returns an entry's rows. One that would be read back wrong gets our key, which SillyTavern ignores."""
    text = entry.text if entry.kind == "text" else f"[{entry.text}]"
    ours = {name: value for name, value in stored.extras(entry).items() if name != "forms"}
    if entry.is_exception or (entry.kind == "text" and (entry.match != "word" or id_list(text))):
        ours |= {"kind": entry.kind, "match": entry.match}
    rows = [{"id": entry.id, "text": text, "value": entry.value} | ({stored.KEY: ours} if ours else {})]
    return rows + [
        {"id": str(uuid.uuid4()), "text": form, "value": entry.value, stored.KEY: {"form_of": entry.id}}
        for form in entry.forms
    ]


def _ids(entries: Sequence[Entry], vocab_info: VocabularyInfo | None) -> tuple[dict[str, float], Losses]:
    ids = bias_map.build(entries, vocab_info)
    if not ids and vocab_info is None:
        raise UserError("That format holds token ids, and no vocabulary is known. Choose a model first.")
    acting = [entry for entry in entries if not entry.is_exception]
    with_ids = [entry for entry in acting if bias_map.ids_of(entry, vocab_info)[0]]
    valid_for = f"`{vocab_info.key}`" if vocab_info else "one vocabulary"
    return ids, {
        "entries that have no token, such as phrases and patterns": len(acting) - len(with_ids),
        "exceptions": len(entries) - len(acting),
        f"the words themselves and the output check; the ids hold only for {valid_for}": sum(
            entry.kind == "text" for entry in with_ids
        ),
    }


def _openai(entries: Sequence[Entry], vocab_info: VocabularyInfo | None) -> WrittenFile:
    ids, losses = _ids(entries, vocab_info)
    return "openai-logit-bias.json", msgspec.json.format(msgspec.json.encode(ids)) + b"\n", losses


def _llamacpp(entries: Sequence[Entry], vocab_info: VocabularyInfo | None) -> WrittenFile:
    ids, losses = _ids(entries, vocab_info)
    pairs = [[int(token), False if value <= BAN else value] for token, value in ids.items()]
    return "llamacpp-logit-bias.json", _array(pairs) + b"\n", losses


def _text(entries: Sequence[Entry], _: VocabularyInfo | None) -> WrittenFile:
    """Writes a term on each line. Such a file is a list of bans, so what is encouraged stays out of it."""
    negative = [entry for entry in entries if entry.value < 0]
    spelled = [each for entry in negative for each in _written_out(entry)]
    kept = [entry for entry in spelled if _survives_as_a_line(entry)]
    content = "".join(f"{_line(entry)}\n" for entry in kept).encode()
    read_back = _identities(content)
    losses = {
        "entries with no negative bias, exceptions among them": len(entries) - len(negative),
        "terms that a line of text would turn into something else": sum(
            _as_word(entry) not in read_back for entry in spelled
        ),
        "values above -100, which will be read back as bans": sum(not entry.is_ban for entry in kept),
        "`match:exact` and `match:tokens`": sum(
            e.kind == "text" and e.match in ("exact", "tokens") for e in kept
        ),
        "`case`, so those terms will be banned however they are capitalised": sum(e.case for e in kept),
    }
    return "banned-terms.txt", content, losses


def _written_out(entry: Entry) -> list[Entry]:
    return [msgspec.structs.replace(entry, text=text, forms=()) for text in entry.spellings]


def _as_word(entry: Entry) -> Identity:
    return (msgspec.structs.replace(entry, match="word") if entry.is_tokenized else entry).identity


def _survives_as_a_line(entry: Entry) -> bool:
    if entry.match != "pattern" and entry.text.replace(" ", "").isalnum():
        return True
    return entry.text.isprintable() and _identities(_line(entry).encode()) == {_as_word(entry)}


def _identities(content: bytes) -> set[Identity]:
    try:
        return {entry.identity for entry in reading.read(content, reading.ReadOptions()).entries}
    except UserError:
        return set()


def _line(entry: Entry) -> str:
    if entry.kind == "token_id":
        return f"[{entry.text}]"
    return entry.text if entry.match == "pattern" else '"' + entry.text.replace('"', '\\"') + '"'


_WRITERS: dict[Format, Callable[[Sequence[Entry], VocabularyInfo | None], WrittenFile]] = {
    "hushword": _hushword,
    "sillytavern": _sillytavern,
    "openai": _openai,
    "llamacpp": _llamacpp,
    "text": _text,
}
