"""Runs the steps that every admin command shares: load, change, refresh, save."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager

from msgspec.structs import replace

from bot.admin import differences
from bot.admin.overview import Overview, Overviews
from bot.admin.where import EVERYWHERE, CommandPlace, acting_user
from bot.bias.entries import MAX_PATTERNS, Entry
from bot.bias.scopes import SERVER
from bot.chat.counts import cost_name
from bot.chat.plans import Planner
from bot.concurrency.pacing import paced
from bot.errors import UserError
from bot.matching.matcher import Matcher
from bot.storage.count_store import CountStore
from bot.storage.edit import ServerEdit
from bot.storage.records import Config, Server, Setup
from bot.storage.servers import ServerStore

MAX_NARROWER_LISTS = 200
MAX_NARROWER_ENTRIES = 10_000  # In all those lists together.
_DOWNLOAD_SECONDS = 600


class ServerUpdater:
    def __init__(
        self, store: ServerStore, planner: Planner, overviews: Overviews, tallies: CountStore
    ) -> None:
        self.store = store
        self._planner = planner
        self._overviews = overviews
        self._tallies = tallies

    async def look(self, guild_id: int, where: CommandPlace = EVERYWHERE) -> Overview:
        return await self.overview(await self.store.get(guild_id), where)

    async def overview(self, server: Server, where: CommandPlace = EVERYWHERE) -> Overview:
        return await self._overviews.of(server, where)

    async def prepare(self, guild_id: int, setup: Setup | None = None) -> bool:
        """Loads the vocabulary before a change that tokenizes, so that this is not done under the lock.

        Returns whether it is still being downloaded or counted. The change then does without it.
        """
        return await self._planner.prepare(
            setup or (await self.store.get(guild_id)).config.setup, anew=setup is not None
        )

    async def wait_for_vocabulary(self, guild_id: int) -> None:
        """Waits out the download and count of the server's vocabulary, and stores the list's ids."""
        await self._planner.complete(guild_id, (await self._planner.get(guild_id)).family, _DOWNLOAD_SECONDS)

    @asynccontextmanager
    async def edit(self, guild_id: int, revision: int | None = None) -> AsyncIterator[ServerEdit]:
        """Opens a change to a server. It is logged, and the entries that it removes lose their counts."""
        async with self.store.edit(guild_id, revision) as edit:
            before = edit.server
            yield edit
            if edit.label:
                difference, gone = await asyncio.to_thread(
                    differences.between, edit.label, before, edit.server
                )
                await edit.log(acting_user.get(), difference)
                if gone:
                    names = await asyncio.to_thread(lambda: {*paced(gone), *map(cost_name, paced(gone))})
                    await edit.delete_tallies(names)
                    self._tallies.discard_names(guild_id, names)

    async def save(
        self,
        edit: ServerEdit,
        label: str,
        *,
        config: Config | None = None,
        entries: Sequence[Entry] | None = None,
        scope: str = SERVER,
    ) -> None:
        """Writes the settings or a list, with fresh caches. A real change can be undone, as `label`."""
        before, config = edit.server, config or edit.server.config
        own, narrower = before.entries, before.narrower
        if entries is not None and list(entries) != list(before.list_of(scope)):
            if scope == SERVER:
                own = entries
            else:
                narrower = {name: each for name, each in {**narrower, scope: entries}.items() if each}
                _check_narrower(narrower)
        with_list, with_narrower = own is not before.entries, narrower is not before.narrower
        if is_change := config != before.config or with_list or with_narrower:
            await edit.checkpoint(label, with_list=with_list, with_narrower=with_narrower)
        if with_narrower:
            await asyncio.to_thread(_check_compiles, narrower.get(scope, ()))
        await self.write(edit, config, own, narrower, revise=is_change)

    async def write(
        self,
        edit: ServerEdit,
        config: Config,
        entries: Sequence[Entry],
        narrower: Mapping[str, Sequence[Entry]] | None = None,
        *,
        revise: bool = True,
    ) -> None:
        """Writes like `save`, but makes no undo checkpoint: that is left to the caller."""
        if entries is not edit.server.entries:
            await asyncio.to_thread(_check_compiles, entries)
        narrower = edit.server.narrower if narrower is None else narrower
        fresh = await self._planner.refreshed(
            replace(edit.server, config=config, entries=entries, narrower=narrower)
        )
        await edit.write_narrower(fresh.narrower)
        if revise or fresh.config != edit.server.config or fresh.entries is not edit.server.entries:
            await edit.write(fresh.config, fresh.entries, revise=revise)


def _check_compiles(entries: Sequence[Entry]) -> None:
    """Raises a UserError if the patterns, though each is valid, are too large together."""
    Matcher(entry for entry in paced(entries) if entry.match == "pattern")


def _check_narrower(lists: Mapping[str, Sequence[Entry]]) -> None:
    entries = [entry for each in lists.values() for entry in each]
    for what, count, limit in (
        ("lists", len(lists), MAX_NARROWER_LISTS),
        ("entries", sum(len(entry.spellings) for entry in entries), MAX_NARROWER_ENTRIES),
        ("patterns", sum(entry.match == "pattern" for entry in entries), MAX_PATTERNS),
    ):
        if count > limit:
            raise UserError(
                f"Channels and characters would have {count:,} {what} in all, and may have {limit:,}. "
                "Put what several share in their category or in the server's list. Nothing was changed."
            )
