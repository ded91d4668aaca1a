"""Sorts a file's entries by what becomes of them in a list. All of it blocks."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from bot.bias.bias_map import VocabularyInfo
from bot.bias.entries import Entry, Identity
from bot.concurrency.pacing import paced
from bot.errors import UserError
from bot.presets.reading import Reading, SkippedRow
from bot.text.words import normalise
from bot.vocab import english, languages


@dataclass
class ScreenedEntries:
    """A file's entries, sorted by what becomes of them."""

    entries: list[Entry] = field(default_factory=list)
    held_back: list[Entry] = field(default_factory=list)  # Very common words, until the admin confirms.
    skipped: list[SkippedRow] = field(default_factory=list)


def screen(
    found: Reading, vocab_info: VocabularyInfo | None, current: Sequence[Entry] = (), language: str = "en"
) -> ScreenedEntries:
    screened = ScreenedEntries(skipped=list(found.skipped))
    last: dict[Identity, tuple[str, Entry]] = {}
    for place, entry in paced(zip(found.places, found.entries, strict=True)):
        if vocab_info and is_past_vocabulary(entry, vocab_info):
            reason = f"its id is past the end of the vocabulary {vocab_info.key}"
            screened.skipped.append(SkippedRow(place, reason))
            continue
        identity = entry.identity
        if identity in last:
            screened.skipped.append(SkippedRow(last[identity][0], f"{place} has the same term, and wins"))
        last[identity] = place, entry
    if not last:
        raise UserError(
            "That file holds only token ids of another vocabulary, past the end of this model's. "
            "Export the list as words instead. Nothing was changed."
        )
    confirmed = {entry.identity for entry in paced(current) if bans_common_word(entry, language)}
    for identity, (_, entry) in paced(last.items()):
        needs_asking = bans_common_word(entry, language) and identity not in confirmed
        (screened.held_back if needs_asking else screened.entries).append(entry)
    return screened


def keeping_options(entries: Sequence[Entry], current: Sequence[Entry]) -> Sequence[Entry]:
    """Returns the entries, but keeps an admin's replacement or limit where the file merely bans its term.

    The term's forms count as the term, unless they have entries of their own.
    """
    known = {entry.identity: entry for entry in current if entry.may_be_written}
    if not known:
        return entries
    by_form = {replace(entry, text=form).identity: entry for entry in known.values() for form in entry.forms}
    for entry in paced(current):
        by_form.pop(entry.identity, None)
    covered, others = [], []
    for entry in paced(entries):
        is_bare = entry.is_ban and not entry.may_be_written
        if is_bare and entry.identity in by_form:
            covered.append(by_form[entry.identity])
        else:
            others.append(known.get(entry.identity, entry) if is_bare else entry)
    return covered + others  # So the file's own row for the term comes later, and wins.


def is_past_vocabulary(entry: Entry, vocab_info: VocabularyInfo | None) -> bool:
    """Tells whether a typed token id is too large. An id that names its family is being moved, and stays."""
    is_new_id = entry.kind == "token_id" and entry.origin is None
    return is_new_id and vocab_info is not None and int(entry.text) >= vocab_info.size


def is_common_word(entry: Entry, language: str) -> bool:
    word = normalise(entry.text)
    return english.is_very_common(word) or (language != "en" and languages.is_very_common(word, language))


def bans_common_word(entry: Entry, language: str = "en") -> bool:
    return entry.is_checked and entry.is_tokenized and is_common_word(entry, language)
