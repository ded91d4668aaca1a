"""Holds all that one change to one server can do inside its transaction, under its row lock."""

import asyncio
from collections.abc import Container, Mapping, Sequence
from datetime import UTC, datetime
from heapq import nlargest

import msgspec
from msgspec.structs import replace

from bot.bias.entries import Entry
from bot.errors import UserError
from bot.storage import log
from bot.storage.database import Connection
from bot.storage.entry_json import decode_entries, decode_lists, encode_entries
from bot.storage.records import (
    Config,
    Credential,
    Difference,
    EndedScenes,
    Persona,
    Scene,
    Server,
    Setup,
    Snapshot,
)
from bot.storage.roleplay import RoleplayEdit

UNDO_DEPTH = 10
_ENDED_SCENES = 1000


class ServerEdit:
    def __init__(self, connection: Connection, server: Server) -> None:
        self._connection = connection
        self._guild_id = server.guild_id
        self.server = server
        self.is_written = False
        self.label: str | None = None  # The change's name, once something is known to change.

    async def checkpoint(
        self, label: str, *, with_list: bool, snapshot_of: str | None = None, with_narrower: bool = False
    ) -> None:
        """Keeps the present state for undo. Call it before the writes, and name all that they touch."""
        self.label = label
        await self._connection.execute(
            """
            INSERT INTO change_history
            SELECT active.guild_id, nextval('stamps'), $2, active.config,
                   CASE WHEN $3 THEN active.llm_logit_biases END, $4, saved.setup, saved.llm_logit_biases,
                   CASE WHEN $5 THEN active.narrower_lists END
            FROM server_chat_configs active
            LEFT JOIN saved_provider_configs saved ON saved.guild_id = $1 AND saved.provider = $4
            WHERE active.guild_id = $1
            """,
            *(self._guild_id, label, with_list, snapshot_of, with_narrower),
        )
        await self._connection.execute(
            "DELETE FROM change_history WHERE guild_id = $1 AND position NOT IN"
            " (SELECT position FROM change_history WHERE guild_id = $1 ORDER BY position DESC LIMIT $2)",
            *(self._guild_id, UNDO_DEPTH),
        )

    async def write(self, config: Config, entries: Sequence[Entry], *, revise: bool = True) -> None:
        """Writes the settings and the list. `revise=False` is for caches alone: shown buttons stay good."""
        is_same = entries is self.server.entries
        revision = await self._connection.fetchval(
            """
            UPDATE server_chat_configs
            SET config = $2, llm_logit_biases = coalesce($3, llm_logit_biases),
                revision = CASE WHEN $4 THEN nextval('stamps') ELSE revision END
            WHERE guild_id = $1 RETURNING revision
            """,
            self._guild_id,
            msgspec.json.encode(config),
            None if is_same else await encode_entries(entries),
            revise,
        )
        self._now(config=config, entries=entries, revision=revision)

    async def write_narrower(self, narrower: Mapping[str, Sequence[Entry]]) -> None:
        """Writes the lists of channels and characters. Call it beside a `write`, which sets the revision."""
        if narrower is not self.server.narrower:
            await self._connection.execute(
                "UPDATE server_chat_configs SET narrower_lists = $2 WHERE guild_id = $1",
                *(self._guild_id, await asyncio.to_thread(msgspec.json.encode, narrower)),
            )
            self._now(narrower=narrower)

    async def write_scenes(self, scenes: Mapping[int, Scene]) -> None:
        """Writes the running scenes, and notes the span of each that has ended or was started afresh."""
        ended = dict(self.server.ended_scenes)
        for channel_id, old in self.server.scenes.items():
            if channel_id not in scenes or scenes[channel_id].starts_after != old.starts_after:
                ended[channel_id] = EndedScenes(ended.get(channel_id, old).starts_after, datetime.now(UTC))
        ended = dict(nlargest(_ENDED_SCENES, ended.items(), lambda each: each[1].ended_at))
        await self._connection.execute(
            "UPDATE server_chat_configs SET scenes = $2, ended_scenes = $3 WHERE guild_id = $1",
            *(self._guild_id, msgspec.json.encode(scenes), msgspec.json.encode(ended)),
        )
        self._now(scenes=scenes, ended_scenes=ended)

    async def write_personas(self, personas: Mapping[int, Persona]) -> None:
        await self._connection.execute(
            "UPDATE server_chat_configs SET personas = $2 WHERE guild_id = $1",
            *(self._guild_id, msgspec.json.encode(personas)),
        )
        self._now(personas=personas)

    def roleplay(self) -> RoleplayEdit:
        self._now()
        return RoleplayEdit(self._connection, self._guild_id)

    async def log(self, user_id: int, difference: Difference) -> None:
        await log.add(self._connection, self._guild_id, user_id, difference)

    async def delete_tallies(self, names: Container[str]) -> None:
        """Deletes the named counts. Few entries have any, and sending all names would stall the loop."""
        rows = await self._connection.fetch("SELECT name FROM tallies WHERE guild_id = $1", self._guild_id)
        await self._connection.execute(
            "DELETE FROM tallies WHERE guild_id = $1 AND name = ANY($2::text[])",
            *(self._guild_id, [name for (name,) in rows if name in names]),
        )

    async def take_back(self) -> tuple[str, Config, Sequence[Entry]]:
        """Pops the last checkpoint, restores its snapshot and narrower lists, and returns the rest of it."""
        row = await self._connection.fetchrow(
            "DELETE FROM change_history WHERE guild_id = $1 AND position ="
            " (SELECT max(position) FROM change_history WHERE guild_id = $1) RETURNING *",
            self._guild_id,
        )
        if row is None:
            raise UserError(f"There is nothing to undo. The last {UNDO_DEPTH} changes are kept.")
        if row["snapshot_provider"]:
            await self.delete_snapshot(row["snapshot_provider"])
        if row["snapshot_setup"]:
            await self._connection.execute(
                "INSERT INTO saved_provider_configs VALUES ($1, $2, $3, $4)",
                self._guild_id,
                *(row["snapshot_provider"], row["snapshot_setup"], row["snapshot_logit_biases"]),
            )
        if row["narrower_lists"] is not None:
            await self.write_narrower(await decode_lists(row["narrower_lists"]))
        stored, self.label = row["llm_logit_biases"], f"undo of {row['label']}"
        entries = self.server.entries if stored is None else await decode_entries(stored)
        return row["label"], msgspec.json.decode(row["config"], type=Config), entries

    async def previous_entries(self) -> Sequence[Entry]:
        """Returns the list as it was before the last change."""
        stored = await self._connection.fetchval(
            "SELECT llm_logit_biases FROM change_history WHERE guild_id = $1 ORDER BY position DESC LIMIT 1",
            self._guild_id,
        )
        return self.server.entries if stored is None else await decode_entries(stored)

    async def snapshot(self, provider: str) -> Snapshot | None:
        row = await self._connection.fetchrow(
            "SELECT * FROM saved_provider_configs WHERE guild_id = $1 AND provider = $2",
            *(self._guild_id, provider),
        )
        if row is None:
            return None
        setup = msgspec.json.decode(row["setup"], type=Setup)
        return Snapshot(setup, await decode_entries(row["llm_logit_biases"]))

    async def save_snapshot(self, provider: str) -> None:
        await self.delete_snapshot(provider)
        await self._connection.execute(
            "INSERT INTO saved_provider_configs SELECT guild_id, $2, config -> 'setup', llm_logit_biases"
            " FROM server_chat_configs WHERE guild_id = $1",
            *(self._guild_id, provider),
        )

    async def delete_snapshot(self, provider: str) -> None:
        await self._connection.execute(
            "DELETE FROM saved_provider_configs WHERE guild_id = $1 AND provider = $2",
            *(self._guild_id, provider),
        )

    async def set_credential(self, provider: str, credential: Credential) -> None:
        await self._connection.execute(
            "INSERT INTO provider_credentials VALUES ($1, $2, $3, $4)"
            " ON CONFLICT (guild_id, provider) DO UPDATE SET encrypted_key = $3, owner_granted = $4",
            *(self._guild_id, provider, credential.encrypted_key, credential.owner_granted),
        )
        self._now(credentials={**self.server.credentials, provider: credential})

    async def set_probe(self, key: tuple[str, str, str], verdict: str) -> None:
        await self._connection.execute(
            "INSERT INTO probe_results VALUES ($1, $2, $3, $4, $5)"
            " ON CONFLICT (guild_id, provider, model, tokenizer_key) DO UPDATE SET verdict = $5",
            *(self._guild_id, *key, verdict),
        )
        self._now(probes={**self.server.probes, key: verdict})

    async def forget_access(self, provider: str) -> None:
        """Deletes the provider's key, the owner's grant and the probe results."""
        await self._connection.execute(
            "WITH probes AS (DELETE FROM probe_results WHERE guild_id = $1 AND provider = $2)"
            " DELETE FROM provider_credentials WHERE guild_id = $1 AND provider = $2",
            *(self._guild_id, provider),
        )
        self._now(
            credentials={name: item for name, item in self.server.credentials.items() if name != provider},
            probes={key: verdict for key, verdict in self.server.probes.items() if key[0] != provider},
        )

    async def delete_everything(self) -> None:
        await self._connection.execute("DELETE FROM server_chat_configs WHERE guild_id = $1", self._guild_id)
        self.server, self.is_written = Server(self._guild_id), True

    def _now(self, **changes: object) -> None:
        self.server, self.is_written = replace(self.server, **changes), True
