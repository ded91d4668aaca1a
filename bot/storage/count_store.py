"""Counts replies, catches, retries and cuts. A reply only adds to the counts in memory."""

from collections import Counter
from collections.abc import Container, Mapping

from bot.storage.database import Database

MAX_PENDING = 100_000  # Past this, while the database is away, new names are not counted.


class CountStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._pending: Counter[tuple[int, str]] = Counter()
        self.since_start: Counter[str] = Counter()

    def add(self, guild_id: int, totals: Mapping[str, int], by_entry: Mapping[str, int]) -> None:
        self.since_start.update(totals)
        for name, count in (*totals.items(), *by_entry.items()):
            if count and (len(self._pending) < MAX_PENDING or (guild_id, name) in self._pending):
                self._pending[guild_id, name] += count

    def discard(self, guild_id: int) -> None:
        self._pending = Counter({key: count for key, count in self._pending.items() if key[0] != guild_id})

    def discard_names(self, guild_id: int, names: Container[str]) -> None:
        for key in [key for key in self._pending if key[0] == guild_id and key[1] in names]:
            del self._pending[key]

    async def read(self, guild_id: int) -> Counter[str]:
        async with self._database.reading() as connection:
            rows = await connection.fetch("SELECT name, count FROM tallies WHERE guild_id = $1", guild_id)
        pending = Counter(
            {name: count for (guild, name), count in self._pending.items() if guild == guild_id}
        )
        return Counter({row["name"]: row["count"] for row in rows}) + pending

    async def flush(self) -> None:
        batch = self._pending.copy()
        if not batch:
            return
        async with self._database.writing() as connection:
            await connection.executemany(
                "INSERT INTO tallies SELECT guild_id, $2, $3 FROM server_chat_configs WHERE guild_id = $1"
                " ON CONFLICT (guild_id, name) DO UPDATE SET count = tallies.count + $3",
                sorted((guild_id, name, count) for (guild_id, name), count in batch.items()),
            )
        self._pending -= batch
