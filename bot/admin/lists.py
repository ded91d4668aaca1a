"""Adds entries to a list, removes them, and reads the list page by page."""

import asyncio
import dataclasses
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from bot.admin import finding
from bot.admin.changes import ListChange, account, bystanders
from bot.admin.finding import FoundEntry
from bot.admin.overview import EntryCounts, EntryView, Overview
from bot.admin.updater import ServerUpdater
from bot.admin.where import EVERYWHERE, CommandPlace
from bot.bias import terms
from bot.bias.entries import (
    BAN,
    Entry,
    Match,
    Merge,
    merge,
    missing_from,
    text_entry,
    with_limit,
    with_replacement,
)
from bot.bias.scopes import SERVER
from bot.errors import UserError
from bot.lists import options
from bot.lists.corrections import Action, corrected, subject
from bot.lists.replacing import added
from bot.lists.screening import is_past_vocabulary
from bot.lists.search import containing
from bot.patterns import replacements
from bot.storage.count_store import CountStore
from bot.storage.records import Server


class EmptyListError(UserError):
    """Says that the list that was named has no entries, although packs and other lists may."""

    def __init__(self, server: Server, scope: str) -> None:
        super().__init__("That list has no entries of its own. Fill it with `/config logit-bias add`.")
        self.server, self.scope = server, scope


@dataclass(frozen=True)
class Removal:
    overview: Overview
    removed: Sequence[Entry]
    not_found: Sequence[str] = ()
    meant: Sequence[FoundEntry] = ()  # The entries, in any list, that stand for what was not found.


@dataclass(frozen=True)
class PackRow:
    scope: str
    counts: EntryCounts
    caught: int


@dataclass(frozen=True)
class ListPage:
    overview: Overview
    counts: EntryCounts  # Of the entries that the search found.
    number: int
    last: int
    rows: Sequence[tuple[EntryView, int]]  # With how often each was caught.
    packs: Sequence[PackRow] = ()  # Only a search gives a pack's entries rows of their own.
    meant: Sequence[FoundEntry] = ()  # The entries that stand for the search's text: here, or else anywhere.


class Lists:
    def __init__(self, updater: ServerUpdater, tallies: CountStore, default_match: Match) -> None:
        self._updater = updater
        self._tallies = tallies
        self._default_match = default_match

    async def add(
        self,
        guild_id: int,
        typed: str,
        value: float,
        match: Match | None = None,
        replacement: str | None = None,
        *,
        forms: bool | None = None,
        case: bool | None = None,
        limit: int | None = None,
        where: CommandPlace = EVERYWHERE,
    ) -> ListChange:
        """Parses the typed terms and `replacement`, and adds the entries to a list."""
        entries = await asyncio.to_thread(terms.parse, typed, value, match, self._default_match)
        if replacement is not None:
            entries = await asyncio.to_thread(_replacing, entries, replacement)
        if limit is not None:
            entries = await asyncio.to_thread(lambda: [with_limit(entry, limit) for entry in entries])
        await self._updater.prepare(guild_id)
        vocab_info = (await self._updater.look(guild_id)).plan.vocab_info
        for entry in entries:
            if vocab_info and is_past_vocabulary(entry, vocab_info):
                raise UserError(
                    f"The id {entry.text} is past the end of `{vocab_info.key}`, "
                    f"whose last id is {vocab_info.size - 1}. "
                    f'To bias the number as text, put it in quotes: `"{entry.text}"`. Nothing was changed.'
                )
        change = await self.add_entries(guild_id, entries, where=where, forms=forms, case=case)
        return change if forms is not None else await self._offering_forms(change)

    async def add_phrases(
        self, guild_id: int, phrases: Sequence[str], action: Action, where: CommandPlace
    ) -> ListChange:
        """Bans, limits or nudges each phrase as one term, even if it holds commas."""
        entries = [corrected(text_entry(phrase, BAN, "word"), action) for phrase in phrases]
        return await self._offering_forms(await self.add_entries(guild_id, entries, where=where))

    async def _offering_forms(self, change: ListChange) -> ListChange:
        if change.counts.total > len(change.shown):
            return change
        entries, language = [view.entry for view in change.shown], change.overview.where.language
        offered = await asyncio.to_thread(
            options.offered_forms, entries, language, change.overview.plan.matcher
        )
        return dataclasses.replace(change, other_forms=offered)

    async def add_entries(
        self,
        guild_id: int,
        entries: Sequence[Entry],
        revision: int | None = None,
        where: CommandPlace = EVERYWHERE,
        *,
        forms: bool | None = None,
        case: bool | None = None,
        label: str = "add",
    ) -> ListChange:
        """Merges entries into a list. A known term keeps its forms and `case`, unless those are given."""
        overview = await self._updater.look(guild_id, where)
        current, wider = overview.server.list_of(where.scope), overview.wider_than(where.scope)
        entries = await asyncio.to_thread(
            options.applied, entries, current, where.language, forms, case, wider
        )
        change = partial(added, entries=entries)
        return await self.apply(guild_id, label, change, revision, where, wants_forms=bool(forms))

    async def add_forms(
        self, guild_id: int, ids: Collection[str], revision: int, where: CommandPlace
    ) -> ListChange:
        current = (await self._updater.store.get(guild_id)).list_of(where.scope)
        chosen = [entry for entry in current if entry.id in ids]
        return await self.add_entries(guild_id, chosen, revision, where, forms=True)

    async def allow(self, guild_id: int, entry: Entry, revision: int, where: CommandPlace) -> ListChange:
        """Overrules an entry of a pack or of a wider list with an exception."""
        return await self.add_entries(guild_id, [corrected(entry, "allow")], revision, where)

    async def ban(
        self, guild_id: int, ids: Collection[str], revision: int, where: CommandPlace
    ) -> ListChange:
        """Turns the entries with these ids into bans."""

        def change(current: Sequence[Entry]) -> Merge:
            chosen = set(ids)
            return merge(current, (replace(entry, value=BAN) for entry in current if entry.id in chosen))

        return await self.apply(guild_id, "ban", change, revision, where)

    async def correct(
        self,
        guild_id: int,
        entry_id: str,
        words: str,
        action: Action,
        where: CommandPlace,
        replacement: str = "",
    ) -> ListChange:
        """Changes the rule behind a hit in its own list. A pack's is overruled from the server's list."""
        lists = (await self._updater.look(guild_id, where)).lists
        found = ((scope, entry) for scope, each in lists.items() for entry in each if entry.id == entry_id)
        scope, rule = await asyncio.to_thread(next, found, (SERVER, None))
        if rule is None and not words:
            raise UserError("That entry is no longer in the list. `/config logit-bias add` has `with` too.")
        entry = await asyncio.to_thread(lambda: corrected(subject(rule, words, action), action, replacement))
        own = where.scopes[: where.scopes.index(scope) + 1] if scope in where.scopes else ()
        label = "replacement" if action == "replace" else action
        return await self.add_entries(guild_id, [entry], where=CommandPlace(own, where.language), label=label)

    async def harm_of_tokens(self, guild_id: int, ids: Collection[str], where: CommandPlace) -> list[str]:
        """Returns the other common words that `match:tokens` would hit for these entries."""
        overview, chosen = await self._updater.look(guild_id, where), set(ids)

        def harm() -> list[str]:
            entries = [
                _rematched(e, "tokens") for e in overview.server.list_of(where.scope) if e.id in chosen
            ]
            loaded = overview.vocabulary
            return bystanders(overview, loaded.lexicon.refresh(entries)) if loaded else []

        return await asyncio.to_thread(harm)

    async def rematch(
        self,
        guild_id: int,
        ids: Collection[str],
        match: Match,
        revision: int,
        where: CommandPlace,
    ) -> ListChange:
        def change(current: Sequence[Entry]) -> Merge:
            chosen = set(ids)
            old = sorted((entry for entry in current if entry.id in chosen), key=lambda entry: -entry.value)
            new = [_rematched(entry, match) for entry in old]
            others = [entry for entry in current if entry.id not in chosen]
            merged = merge(others, options.applied(new, others, where.language, None, None))
            return Merge(merged.entries, [], [*merged.added, *merged.updated], merged.unchanged, 0)

        return await self.apply(guild_id, f"switch to match:{match}", change, revision, where)

    async def merge_previous(self, guild_id: int, revision: int) -> ListChange:
        """Merges back in the entries that were active before the last switch of provider."""
        async with self._updater.edit(guild_id, revision) as edit:
            current, previous = edit.server.entries, await edit.previous_entries()
            merged = await asyncio.to_thread(lambda: merge(current, missing_from(current, previous)))
            await self._updater.save(edit, "merge", entries=merged.entries)
        return await asyncio.to_thread(account, await self._updater.overview(edit.server), merged)

    async def apply(
        self,
        guild_id: int,
        label: str,
        change: Callable[[Sequence[Entry]], Merge],
        revision: int | None = None,
        where: CommandPlace = EVERYWHERE,
        *,
        wants_forms: bool = False,
    ) -> ListChange:
        await self._updater.prepare(guild_id)
        async with self._updater.edit(guild_id, revision) as edit:
            merged = await asyncio.to_thread(change, edit.server.list_of(where.scope))
            await self._updater.save(edit, label, entries=merged.entries, scope=where.scope)
        overview = await self._updater.overview(edit.server, where)
        return await asyncio.to_thread(account, overview, merged, wants_forms=wants_forms)

    async def remove(
        self, guild_id: int, typed: str, revision: int | None = None, where: CommandPlace = EVERYWHERE
    ) -> Removal:
        """Removes the entries that `typed` names by their texts, token ids or entry ids."""
        async with self._updater.edit(guild_id, revision) as edit:
            kept, removed, not_found = await asyncio.to_thread(
                finding.part, edit.server.list_of(where.scope), typed
            )
            if removed:
                await self._updater.save(edit, "remove", entries=kept, scope=where.scope)
        overview = await self._updater.overview(edit.server, where)
        # A phrase with commas in it is one text too.
        meant = await self._meant(edit.server, not_found if removed else [typed.strip(), *not_found])
        if not (removed or meant):
            raise UserError(
                "Nothing in the list has that text. `/config logit-bias list` shows what is there."
            )
        return Removal(overview, removed, not_found, meant)

    async def _meant(self, server: Server, texts: Sequence[str]) -> list[FoundEntry]:
        if not any(texts):
            return []
        every_list = await self._updater.overview(server, CommandPlace(tuple(server.narrower)))
        return await asyncio.to_thread(finding.standing_for, every_list, texts)

    async def clear(self, guild_id: int, revision: int, where: CommandPlace = EVERYWHERE) -> Removal:
        async with self._updater.edit(guild_id, revision) as edit:
            removed = edit.server.list_of(where.scope)
            await self._updater.save(edit, "remove all", entries=[], scope=where.scope)
        return Removal(await self._updater.overview(edit.server, where), removed)

    async def filled(self, guild_id: int, scope: str = SERVER) -> Server:
        server = await self._updater.store.get(guild_id)
        if not server.list_of(scope):
            raise EmptyListError(server, scope)
        return server

    async def search(self, guild_id: int, search: str, scope: str = SERVER) -> Sequence[Entry]:
        return await asyncio.to_thread(
            containing, (await self._updater.store.get(guild_id)).list_of(scope), search
        )

    async def page(
        self, guild_id: int, search: str, number: int, size: int, where: CommandPlace = EVERYWHERE
    ) -> ListPage:
        """Returns one page of the entries that hold at a place, the narrowest list first."""
        overview, caught = await self._updater.look(guild_id, where), await self._tallies.read(guild_id)
        search = search.strip()
        meant = await self._meant(overview.server, [search])

        def page() -> ListPage:
            lists, summed = overview.lists, {} if search else overview.packs
            here = [each for each in meant if each.scope in lists]
            found = [(each.entry, each.scope) for each in here]
            known = {(entry.id, scope) for entry, scope in found}
            for scope in reversed([scope for scope in lists if scope not in summed]):
                found += ((e, scope) for e in containing(lists[scope], search) if (e.id, scope) not in known)
            last = max(0, (len(found) - 1) // size)
            shown = max(0, min(number, last))
            rows = [(overview.view(*row), caught[row[0].id]) for row in found[shown * size :][:size]]
            packs = [
                PackRow(scope, overview.count(entries), sum(caught[entry.id] for entry in entries))
                for scope, entries in summed.items()
            ]
            counts = overview.count([entry for entry, _ in found] if search else overview.entries)
            return ListPage(overview, counts, shown, last, rows, packs, here or meant)

        return await asyncio.to_thread(page)


def _rematched(entry: Entry, match: Match) -> Entry:
    return replace(entry, text=entry.text.strip(), match=match, tokenizations=())


def _replacing(entries: Sequence[Entry], typed: str) -> list[Entry]:
    return [with_replacement(entry, replacements.unquote(typed)) for entry in entries]
