"""The steps that every admin command shares: load, change, refresh, save."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager

from msgspec.structs import replace

from bot.admin.overview import Overview, Overviews
from bot.bias.entries import Entry
from bot.generation.plans import Planner
from bot.storage.edit import Edit
from bot.storage.records import Config, Server, Setup
from bot.storage.servers import ServerStore


class Editor:
    def __init__(self, store: ServerStore, planner: Planner, overviews: Overviews) -> None:
        self.store = store
        self._planner = planner
        self._overviews = overviews

    async def look(self, guild_id: int) -> Overview:
        return await self.overview(await self.store.get(guild_id))

    async def overview(self, server: Server) -> Overview:
        return await self._overviews.of(server)

    async def prepare(self, guild_id: int, setup: Setup | None = None) -> None:
        """Before a change that tokenizes: get the vocabulary, so that no download runs under the lock."""
        await self._planner.prepare(
            setup or (await self.store.get(guild_id)).config.setup, anew=setup is not None
        )

    def edit(self, guild_id: int, revision: int | None = None) -> AbstractAsyncContextManager[Edit]:
        return self.store.edit(guild_id, revision)

    async def save(
        self, edit: Edit, label: str, *, config: Config | None = None, entries: Sequence[Entry] | None = None
    ) -> None:
        """Write with fresh caches. A real change can be undone, under the name `label`."""
        before = edit.server
        config = config or before.config
        if entries is None or entries == before.entries:
            entries = before.entries
        is_change = config != before.config or entries is not before.entries
        if is_change:
            await edit.checkpoint(label, with_list=entries is not before.entries)
        await self.write(edit, config, entries, revise=is_change)

    async def write(
        self, edit: Edit, config: Config, entries: Sequence[Entry], *, revise: bool = True
    ) -> None:
        """For a caller that keeps the history itself."""
        setup, entries = await self._planner.refresh(config.setup, entries)
        config = replace(config, setup=setup)
        if revise or config != edit.server.config or entries is not edit.server.entries:
            await edit.write(config, entries, revise=revise)
