"""Works out what a change to a list did, and what the admin should be warned of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot.admin.agreement import needing_agreement
from bot.admin.overruling import Allowance, allowances
from bot.admin.overview import EntryCounts, EntryView, Overview
from bot.bias import bias_map, doubts
from bot.bias.bias_map import BiasStatus
from bot.bias.entries import BAN, Entry, Merge
from bot.concurrency.pacing import paced
from bot.lists.replacing import spoiled
from bot.lists.screening import bans_common_word, is_common_word

SHOWN_ENTRIES = 8


@dataclass(frozen=True)
class ListChange:
    overview: Overview
    added: int
    updated: int
    unchanged: int
    removed: int
    shown: Sequence[EntryView]
    counts: EntryCounts  # Of the entries that the change names.
    common_bans: Sequence[str]
    bystanders: Sequence[str]  # Other common words that the `tokens` entries hit.
    tokenless_ids: Sequence[str]  # `word` entries that `tokens` would give a bias.
    spoiled: Sequence[tuple[Entry, str]] = ()  # Entries whose replacement holds these banned words.
    discouraged: Sequence[Entry] = ()  # Entries that only discourage, and that could be bans.
    doubtful: Sequence[tuple[Entry, doubts.Doubt]] = ()
    allowances: Mapping[str, Sequence[Allowance]] = field(default_factory=dict)  # By entry id.
    needing_agreement: Sequence[Entry] = ()  # Replacements that the words around them may not agree with.
    other_forms: Mapping[str, Sequence[str]] = field(default_factory=dict)  # The forms to offer, by entry id.
    formless: Sequence[Entry] = ()  # Entries for which forms were asked, and none is known.


def bystanders(overview: Overview, entries: Sequence[Entry]) -> list[str]:
    ids = {int(token) for entry in entries for token in bias_map.ids_of(entry, overview.plan.vocab_info)[0]}
    return overview.vocabulary.lexicon.bystanders(ids, entries) if ids and overview.vocabulary else []


def account(overview: Overview, merged: Merge, *, wants_forms: bool = False) -> ListChange:
    """Describes a merge into a list, with its warnings and offers. Blocks on a long list."""
    named = {entry.id for entry in (*merged.added, *merged.updated, *merged.unchanged)}
    scope, language = overview.where.scope, overview.where.language
    touched = [entry for entry in overview.server.list_of(scope) if entry.id in named]
    discouraged = (e for e in paced(touched) if BAN < e.value < 0 and e.match != "exact" and not e.limit)
    return ListChange(
        overview,
        len(merged.added),
        len(merged.updated),
        len(merged.unchanged),
        merged.removed,
        [overview.view(entry, scope) for entry in touched[:SHOWN_ENTRIES]],
        overview.count(touched),
        [entry.text for entry in paced(touched) if bans_common_word(entry, language)],
        bystanders(overview, [entry for entry in paced(touched) if entry.match == "tokens"]),
        [
            e.id
            for e in paced(touched)
            if e.match == "word" and overview.standing(e) is BiasStatus.NO_SAFE_TOKEN
        ],
        list(spoiled(overview.server.list_of(scope), overview.plan.matcher)),
        [entry for entry in discouraged if not is_common_word(entry, language)],
        [(entry, doubt) for entry in paced(touched) if (doubt := doubts.about(entry))],
        allowances(overview, touched),
        needing_agreement(paced(touched), language),
        formless=[entry for entry in paced(touched) if wants_forms and not entry.forms],
    )
