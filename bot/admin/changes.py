"""The account of a change to the list."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.admin.overview import Counts, EntryView, Overview
from bot.admin.replacing import spoiled
from bot.bias import bias_map
from bot.bias.bias_map import Standing
from bot.bias.entries import Entry, Merge
from bot.bias.text import normalise
from bot.vocab import english

SHOWN_ENTRIES = 8


@dataclass(frozen=True)
class Change:
    overview: Overview
    added: int
    updated: int
    unchanged: int
    removed: int
    shown: Sequence[EntryView]
    counts: Counts  # Of the entries that the change names.
    common_bans: Sequence[str]
    bystanders: Sequence[str]  # Other common words that the `tokens` entries hit.
    tokenless_ids: Sequence[str]  # `word` entries that `tokens` would give a bias.
    spoiled: Sequence[tuple[Entry, str]] = ()  # Entries whose replacement holds these banned words.


def bans_common_word(entry: Entry) -> bool:
    return entry.is_checked and entry.is_tokenized and english.is_very_common(normalise(entry.text))


def bystanders(overview: Overview, entries: Sequence[Entry]) -> list[str]:
    ids = {int(token) for entry in entries for token in bias_map.ids_of(entry, overview.plan.facts)[0]}
    return overview.vocabulary.lexicon.bystanders(ids, entries) if ids and overview.vocabulary else []


def account(overview: Overview, merged: Merge) -> Change:
    """Blocks on a long list."""
    named = {entry.id for entry in (*merged.added, *merged.updated, *merged.unchanged)}
    touched = [entry for entry in overview.server.entries if entry.id in named]
    return Change(
        overview,
        len(merged.added),
        len(merged.updated),
        len(merged.unchanged),
        merged.removed,
        [overview.view(entry) for entry in touched[:SHOWN_ENTRIES]],
        overview.count(touched),
        [entry.text for entry in touched if bans_common_word(entry)],
        bystanders(overview, [entry for entry in touched if entry.match == "tokens"]),
        [e.id for e in touched if e.match == "word" and overview.standing(e) is Standing.NO_SAFE_TOKEN],
        list(spoiled(overview.server.entries, overview.plan.matcher)),
    )
