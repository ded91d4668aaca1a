"""Adding to a list, removing from it, and reading it."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from bot.admin.changes import Change, account
from bot.admin.editor import Editor
from bot.admin.overview import Counts, EntryView, Overview
from bot.admin.replacing import spoiled
from bot.bias import replacements, terms
from bot.bias.bias_map import VocabularyFacts
from bot.bias.entries import BAN, Entry, Match, Merge, merge, missing_from, text_entry, with_replacement
from bot.bias.matcher import Matcher
from bot.bias.text import normalise
from bot.errors import UserError
from bot.storage.records import Server
from bot.storage.tallies import Tallies


@dataclass(frozen=True)
class Removal:
    overview: Overview
    removed: Sequence[Entry]
    not_found: Sequence[str] = ()


@dataclass(frozen=True)
class Page:
    overview: Overview
    counts: Counts  # Of the entries that the search found.
    number: int
    last: int
    rows: Sequence[tuple[EntryView, int]]  # With how often each was caught.


def is_past_vocabulary(entry: Entry, facts: VocabularyFacts | None) -> bool:
    """An id that names its own family is being moved, not typed, and is kept."""
    is_new_id = entry.kind == "token_id" and entry.origin is None
    return is_new_id and facts is not None and int(entry.text) >= facts.size


class Lists:
    def __init__(self, editor: Editor, tallies: Tallies, default_match: Match) -> None:
        self._editor = editor
        self._tallies = tallies
        self._default_match = default_match

    async def add(
        self,
        guild_id: int,
        typed: str,
        value: float,
        match: Match | None = None,
        replacement: str | None = None,
    ) -> Change:
        """`replacement` is as it was typed."""
        entries = await asyncio.to_thread(terms.parse, typed, value, match, self._default_match)
        if replacement is not None:
            entries = await asyncio.to_thread(_replacing, entries, replacement)
        await self._editor.prepare(guild_id)
        facts = (await self._editor.look(guild_id)).plan.facts
        for entry in entries:
            if facts and is_past_vocabulary(entry, facts):
                raise UserError(
                    f"The id {entry.text} is past the end of `{facts.key}`, "
                    f"whose last id is {facts.size - 1}. "
                    f'To bias the number as text, put it in quotes: `"{entry.text}"`. Nothing was changed.'
                )
        return await self.add_entries(guild_id, entries)

    async def ban_phrases(self, guild_id: int, phrases: Sequence[str]) -> Change:
        """Each as one term, commas and all."""
        return await self.add_entries(guild_id, [text_entry(phrase, -100, "word") for phrase in phrases])

    async def add_entries(
        self, guild_id: int, entries: Sequence[Entry], revision: int | None = None
    ) -> Change:
        return await self.apply(guild_id, "add", lambda current: _added(current, entries), revision)

    async def set_replacement(self, guild_id: int, entry_id: str, replacement: str) -> Change:
        """A milder entry becomes a ban."""

        def change(current: Sequence[Entry]) -> Merge:
            chosen = [replace(entry, value=BAN) for entry in current if entry.id == entry_id]
            if not chosen:
                raise UserError(
                    "That entry is no longer in the list. `/config logit-bias add` has `with` too."
                )
            return _added(current, _replacing(chosen, replacement))

        return await self.apply(guild_id, "replacement", change)

    async def rematch(self, guild_id: int, ids: Collection[str], match: Match, revision: int) -> Change:
        def change(current: Sequence[Entry]) -> Merge:
            chosen = set(ids)
            old = sorted((entry for entry in current if entry.id in chosen), key=lambda entry: -entry.value)
            new = [replace(entry, text=entry.text.strip(), match=match, tokenizations=()) for entry in old]
            merged = merge([entry for entry in current if entry.id not in chosen], new)
            return Merge(merged.entries, [], [*merged.added, *merged.updated], merged.unchanged, 0)

        return await self.apply(guild_id, f"switch to match:{match}", change, revision)

    async def merge_previous(self, guild_id: int, revision: int) -> Change:
        """After a switch: bring back what was active before it."""
        async with self._editor.edit(guild_id, revision) as edit:
            current, previous = edit.server.entries, await edit.previous_entries()
            merged = await asyncio.to_thread(lambda: merge(current, missing_from(current, previous)))
            await self._editor.save(edit, "merge", entries=merged.entries)
        return await asyncio.to_thread(account, await self._editor.overview(edit.server), merged)

    async def apply(
        self,
        guild_id: int,
        label: str,
        change: Callable[[Sequence[Entry]], Merge],
        revision: int | None = None,
    ) -> Change:
        await self._editor.prepare(guild_id)
        async with self._editor.edit(guild_id, revision) as edit:
            merged = await asyncio.to_thread(change, edit.server.entries)
            await self._editor.save(edit, label, entries=merged.entries)
        return await asyncio.to_thread(account, await self._editor.overview(edit.server), merged)

    async def remove(self, guild_id: int, typed: str, revision: int | None = None) -> Removal:
        """`typed` holds texts, token ids, or the ids of entries."""
        async with self._editor.edit(guild_id, revision) as edit:
            kept, removed, not_found = await asyncio.to_thread(_part, edit.server.entries, typed)
            if not removed:
                raise UserError(
                    "Nothing in the list has that text. `/config logit-bias list` shows what is there."
                )
            await self._editor.save(edit, "remove", entries=kept)
        return Removal(await self._editor.overview(edit.server), removed, not_found)

    async def clear(self, guild_id: int, revision: int) -> Removal:
        async with self._editor.edit(guild_id, revision) as edit:
            removed = edit.server.entries
            await self._editor.save(edit, "remove all", entries=[])
        return Removal(await self._editor.overview(edit.server), removed)

    async def filled(self, guild_id: int) -> Server:
        server = await self._editor.store.get(guild_id)
        if not server.entries:
            raise UserError("The list is empty. Fill it with `/config logit-bias add` or `upload`.")
        return server

    async def search(self, guild_id: int, search: str) -> Sequence[Entry]:
        return await asyncio.to_thread(_found, (await self._editor.store.get(guild_id)).entries, search)

    async def page(self, guild_id: int, search: str, number: int, size: int) -> Page:
        overview = await self._editor.look(guild_id)
        found = await asyncio.to_thread(_found, overview.server.entries, search)
        last = max(0, (len(found) - 1) // size)
        number = max(0, min(number, last))
        caught = await self._tallies.read(guild_id)
        rows = [
            (overview.view(entry), caught[entry.id]) for entry in found[number * size : (number + 1) * size]
        ]
        return Page(overview, await asyncio.to_thread(overview.count, found), number, last, rows)


def _replacing(entries: Sequence[Entry], typed: str) -> list[Entry]:
    return [with_replacement(entry, replacements.unquote(typed)) for entry in entries]


def _added(current: Sequence[Entry], entries: Sequence[Entry]) -> Merge:
    merged = merge(current, entries)
    if any(entry.replacement for entry in entries):
        for _, words in spoiled(entries, Matcher(merged.entries)):
            shown = " ".join(words.replace("`", "'").split())
            raise UserError(
                f"The replacement holds `{shown}`, which would be banned here. "
                "Choose other words for `with`. Nothing was changed."
            )
    return merged


def _found(entries: Sequence[Entry], search: str) -> Sequence[Entry]:
    """The newest first; in a search, the closest first."""
    wanted = search.strip().casefold().replace("’", "'")
    if not wanted:
        return entries[::-1]
    found = [entry for entry in reversed(entries) if wanted in entry.text.casefold().replace("’", "'")]
    return sorted(found, key=lambda entry: len(entry.text.strip()))


def _part(entries: Sequence[Entry], typed: str) -> tuple[list[Entry], list[Entry], list[str]]:
    """The entries that stay, those that go, and the terms that name none."""
    texts = [
        entry.text if entry.match == "pattern" else normalise(entry.text) or entry.text for entry in entries
    ]
    present = {*texts, *(entry.id for entry in entries)}
    if typed.strip() in present or normalise(typed) in present:
        asked = [typed.strip()]  # One phrase, which may hold commas.
    else:
        asked = [t if isinstance(t, str) else str(t.id) for t in terms.split(typed, regexes=True)]
    as_patterns = {entry.text for entry in entries if entry.match == "pattern" and "*" in entry.text}
    wanted = {*asked, *(normalise(term) for term in asked if term not in as_patterns)}
    kept: list[Entry] = []
    removed: list[Entry] = []
    for entry, text in zip(entries, texts, strict=True):
        (removed if text in wanted or entry.id in wanted else kept).append(entry)
    return kept, removed, [term for term in asked if not {term, normalise(term)} & present]
