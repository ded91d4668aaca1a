"""Joins a reply's changes to the rules that made them, and hides the bans from members."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bot.admin.finding import FoundEntry
from bot.admin.overview import Overview
from bot.concurrency.pacing import paced
from bot.engine.changes import ChangedPassage
from bot.lists.corrections import label_of
from bot.matching.matcher import Matcher, empty_matcher
from bot.matching.scanner import all_hits


@dataclass(frozen=True)
class ReplyChanges:
    passages: Sequence[ChangedPassage]
    rules: Mapping[str, FoundEntry]  # By entry id, for those that are still in a list.
    hidden: int  # Changed passages that would show a ban.
    bans: Matcher  # Empty if they may be shown.


def reply_changes(overview: Overview, passages: Sequence[ChangedPassage], *, with_bans: bool) -> ReplyChanges:
    """Returns the passages that may be shown. A ban that was added since the reply counts too. Blocks."""
    ids = {hit.entry_id for passage in passages for hit in passage.hits}
    rules = {
        entry.id: FoundEntry(entry, scope)
        for scope, entries in overview.lists.items()
        for entry in paced(entries)
        if entry.id in ids
    }
    spelled = (e for e in paced(overview.entries) if e.is_ban and not e.is_checked)
    exact = [text for e in spelled if (text := (e.origin.text if e.origin else e.text).strip())]

    def shows_a_ban(passage: ChangedPassage) -> bool:
        found = ((rules.get(hit.entry_id), hit.words) for hit in passage.hits)
        labels = (label_of(each.entry if each else None, words) for each, words in found)
        texts = passage.before, passage.after, *labels
        has_exact = any(each in passage.before and each not in passage.after for each in exact)
        return (
            passage.has_ban
            or has_exact
            or any(all_hits(overview.plan.matcher, text, bans_only=True) for text in texts)
        )

    if with_bans:
        return ReplyChanges(passages, rules, 0, empty_matcher())
    shown = [each for each in passages if not shows_a_ban(each)]
    hidden = sum(each.is_changed for each in passages) - sum(each.is_changed for each in shown)
    return ReplyChanges(shown, rules, hidden, overview.plan.matcher)
