"""Reads and changes a server's stored state, and keeps every cache of it up to date."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from weakref import WeakValueDictionary

import msgspec
from msgspec.structs import replace

from bot.storage import log
from bot.storage.cache import StampedCache
from bot.storage.database import Connection, Database
from bot.storage.edit import ServerEdit
from bot.storage.entry_json import decode_entries, decode_lists
from bot.storage.records import Config, Credential, EndedScenes, Persona, Scene, Server, Setup

CHANNEL = "hushword_writes"
CACHED_ENTRIES = 61_000  # Whole lists are for admins' commands. Replies need only the smaller plans.
_SERVER_WEIGHT = 20  # What a server's settings count as, in entries.


class ServerStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._servers: StampedCache[Server] = StampedCache(
            self.read, CACHED_ENTRIES, lambda server: sum(map(len, server.lists.values())) + _SERVER_WEIGHT
        )
        self._caches: list[StampedCache[Any]] = [self._servers]
        self._turns: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    def register_cache(self, cache: StampedCache[Any]) -> None:
        self._caches.append(cache)

    def written(self, guild_id: int, stamp: int) -> None:
        for cache in self._caches:
            cache.written(guild_id, stamp)

    async def get(self, guild_id: int) -> Server:
        return await self._servers.get(guild_id)

    async def read(self, guild_id: int) -> Server:
        """Returns a server like `get`, but does not put it in the cache."""
        if server := self._servers.peek(guild_id):
            return server
        newest = max(cache.newest(guild_id) for cache in self._caches)
        async with self._database.reading() as connection:
            return await _read(connection, guild_id) or Server(guild_id, stamp=newest)

    async def config(self, guild_id: int) -> Config:
        """Returns a server's settings without its list, which can take a while to read."""
        async with self._database.reading() as connection:
            stored = await connection.fetchval(
                "SELECT config FROM server_chat_configs WHERE guild_id = $1", guild_id
            )
        return msgspec.json.decode(stored or b"{}", type=Config)

    async def changes(self, guild_id: int) -> list[log.LoggedChange]:
        async with self._database.reading() as connection:
            return await log.read(connection, guild_id)

    async def credential(self, guild_id: int, provider: str) -> Credential:
        async with self._database.reading() as connection:
            row = await connection.fetchrow(
                "SELECT encrypted_key, owner_granted FROM provider_credentials"
                " WHERE guild_id = $1 AND provider = $2",
                *(guild_id, provider),
            )
        return Credential(*row or ())

    async def saved_setup(self, guild_id: int, provider: str) -> Setup | None:
        async with self._database.reading() as connection:
            stored = await connection.fetchval(
                "SELECT setup FROM saved_provider_configs WHERE guild_id = $1 AND provider = $2",
                *(guild_id, provider),
            )
        return None if stored is None else msgspec.json.decode(stored, type=Setup)

    async def encrypted_keys(self) -> list[tuple[int, str, str]]:
        """Returns every stored key of every server, as the server's id, the provider and the key."""
        async with self._database.reading("read the database") as connection:
            rows = await connection.fetch(
                "SELECT * FROM provider_credentials WHERE encrypted_key IS NOT NULL"
            )
        return [(row["guild_id"], row["provider"], row["encrypted_key"]) for row in rows]

    async def setups(self) -> list[Setup]:
        """Returns every different setup that some server uses."""
        async with self._database.reading("read the database") as connection:
            rows = await connection.fetch(
                "SELECT DISTINCT config -> 'setup' AS setup FROM server_chat_configs WHERE config ? 'setup'"
            )
        return [msgspec.json.decode(row["setup"], type=Setup) for row in rows]

    @asynccontextmanager
    async def edit(self, guild_id: int, revision: int | None = None) -> AsyncIterator[ServerEdit]:
        """Opens a transaction under the server's row lock. With `revision`, only if nothing changed since."""
        # A server's edits queue here, so that they do not fill the pool while they wait for the row.
        async with self._turns.setdefault(guild_id, asyncio.Lock()):
            async with self._database.writing() as connection:
                edit = ServerEdit(connection, await self._lock(connection, guild_id))
                edit.server.check_revision(revision)
                yield edit
                if edit.is_written:
                    edit.server = replace(edit.server, stamp=await announce(connection, guild_id))
            self.written(guild_id, edit.server.stamp)
            self._servers.put(guild_id, edit.server)

    async def _lock(self, connection: Connection, guild_id: int) -> Server:
        stamp = await connection.fetchval(
            "INSERT INTO server_chat_configs (guild_id, stamp) VALUES ($1, nextval('stamps'))"
            " ON CONFLICT (guild_id) DO UPDATE SET stamp = server_chat_configs.stamp RETURNING stamp",
            guild_id,
        )
        cached = self._servers.peek(guild_id)
        server = cached if cached and cached.stamp == stamp else await _read(connection, guild_id)
        assert server is not None
        return server

    async def catch_up(self) -> None:
        """Drops from the caches whatever was written or deleted during a time without notifications."""
        guild_ids = list(set().union(*(cache.guild_ids() for cache in self._caches)))
        async with self._database.reading() as connection:
            rows = await connection.fetch(
                "SELECT guild_id, coalesce(stamp, nextval('stamps')) AS stamp"
                " FROM unnest($1::bigint[]) AS guild_id LEFT JOIN server_chat_configs USING (guild_id)",
                guild_ids,
            )
        for row in rows:
            self.written(row["guild_id"], row["stamp"])


async def announce(connection: Connection, guild_id: int) -> int:
    """Gives the server a new stamp, and tells every process of it on commit."""
    stamp: int = await connection.fetchval("SELECT nextval('stamps')")
    await connection.execute(
        "WITH stamped AS (UPDATE server_chat_configs SET stamp = $2 WHERE guild_id = $1)"
        " SELECT pg_notify($3, $4)",
        *(guild_id, stamp, CHANNEL, f"{guild_id} {stamp}"),
    )
    return stamp


async def _read(connection: Connection, guild_id: int) -> Server | None:
    row = await connection.fetchrow(
        """
        SELECT *,
            ARRAY(SELECT (provider, encrypted_key, owner_granted)
                  FROM provider_credentials WHERE guild_id = $1) AS credentials,
            ARRAY(SELECT (provider, model, tokenizer_key, verdict)
                  FROM probe_results WHERE guild_id = $1) AS probes
        FROM server_chat_configs WHERE guild_id = $1
        """,
        guild_id,
    )
    if row is None:
        return None
    return Server(
        guild_id,
        row["revision"],
        row["stamp"],
        msgspec.json.decode(row["config"], type=Config),
        await decode_entries(row["llm_logit_biases"]),
        {provider: Credential(key, granted) for provider, key, granted in row["credentials"]},
        {(provider, model, family): verdict for provider, model, family, verdict in row["probes"]},
        await decode_lists(row["narrower_lists"]),
        msgspec.json.decode(row["scenes"], type=dict[int, Scene]),
        msgspec.json.decode(row["personas"], type=dict[int, Persona]),
        msgspec.json.decode(row["ended_scenes"], type=dict[int, EndedScenes]),
    )
