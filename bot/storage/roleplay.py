"""Stores a server's characters and lorebooks. Their roster is cached, and their files read on demand."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

import msgspec
from msgspec import Struct

from bot.errors import UserError
from bot.storage.cache import StampedCache
from bot.storage.database import Connection, Database
from bot.storage.records import Scene

_CACHED_ROWS = 100_000
_TIMES = msgspec.json.Decoder(list[datetime])


class CharacterRemovedError(UserError):
    def __init__(self) -> None:
        super().__init__("That character was removed. `/character list` shows who is there.")


class ListedCharacter(Struct, frozen=True):
    key: str
    name: str
    nickname: str
    version: int
    size: int
    former_names: Sequence[str]  # The latest first.
    named_at: Sequence[datetime]  # From when on lines under its name, and each former one, are its own.


class ListedBook(Struct, frozen=True):
    key: str
    name: str
    character: str  # A key, or empty for all.
    entries: int
    version: int
    size: int


class Roster(Struct, frozen=True):
    stamp: int
    scenes: Mapping[int, Scene] = {}
    characters: Mapping[str, ListedCharacter] = {}
    books: Mapping[str, ListedBook] = {}

    @property
    def size(self) -> int:
        """Returns the bytes that the characters and lorebooks take as stored."""
        return sum(each.size for each in self.characters.values()) + sum(b.size for b in self.books.values())


class RoleplayStore:
    def __init__(self, database: Database, register_cache: Callable[[StampedCache[Roster]], None]) -> None:
        self._database = database
        self._rosters: StampedCache[Roster] = StampedCache(
            self._load, _CACHED_ROWS, lambda r: 2 + len(r.scenes) + len(r.characters) + len(r.books)
        )
        register_cache(self._rosters)

    async def roster(self, guild_id: int) -> Roster:
        return await self._rosters.get(guild_id)

    async def _load(self, guild_id: int) -> Roster:
        newest = self._rosters.newest(guild_id)
        async with self._database.reading() as connection:
            return await _roster(connection, guild_id) or Roster(newest)

    async def card(self, guild_id: int, key: str) -> tuple[bytes, bytes | None]:
        """Returns the JSON of a character's card, and its face."""
        async with self._database.reading() as connection:
            return await _card(connection, guild_id, key)

    async def books(self, guild_id: int, keys: Sequence[str]) -> list[bytes]:
        async with self._database.reading() as connection:
            rows = await connection.fetch(
                "SELECT book FROM lorebooks WHERE guild_id = $1 AND key = ANY($2::text[]) ORDER BY key",
                *(guild_id, keys),
            )
        return [row["book"] for row in rows]


class RoleplayEdit:
    """Reads and writes characters and lorebooks within one change to a server."""

    def __init__(self, connection: Connection, guild_id: int) -> None:
        self._connection = connection
        self._guild_id = guild_id

    async def roster(self) -> Roster:
        return await _roster(self._connection, self._guild_id) or Roster(0)

    async def card(self, key: str) -> tuple[bytes, bytes | None]:
        return await _card(self._connection, self._guild_id, key)

    async def put_character(
        self, key: str, name: str, nickname: str, card: bytes, face: bytes | None
    ) -> None:
        """Adds or replaces a character. Without a `face`, it keeps the one that it has."""
        await self._connection.execute(
            """
            INSERT INTO characters AS own VALUES ($1, $2, $3, $4, nextval('stamps'), $5, $6, '{}', ARRAY[
                CASE WHEN EXISTS (SELECT FROM characters WHERE guild_id = $1 AND $3 = ANY(former_names))
                THEN now() ELSE 'epoch' END])
            ON CONFLICT (guild_id, key) DO UPDATE SET name = $3, nickname = $4,
                version = excluded.version, card = $5, face = coalesce($6, own.face),
                former_names = CASE own.name WHEN $3 THEN own.former_names
                               ELSE (own.name || own.former_names)[:10] END,
                named_at = CASE own.name WHEN $3 THEN own.named_at
                           ELSE (excluded.named_at || own.named_at)[:11] END
            """,
            *(self._guild_id, key, name, nickname, card, face),
        )

    async def delete_character(self, key: str) -> None:
        await self._connection.execute(
            "DELETE FROM characters WHERE guild_id = $1 AND key = $2", self._guild_id, key
        )

    async def put_book(self, key: str, name: str, character: str, entries: int, book: bytes) -> None:
        await self._connection.execute(
            "INSERT INTO lorebooks VALUES ($1, $2, $3, $4, $5, nextval('stamps'), $6)",
            *(self._guild_id, key, name, character, entries, book),
        )

    async def take_book(self, key: str) -> bytes | None:
        """Deletes a lorebook, and returns its JSON."""
        book: bytes | None = await self._connection.fetchval(
            "DELETE FROM lorebooks WHERE guild_id = $1 AND key = $2 RETURNING book", self._guild_id, key
        )
        return book


async def _card(connection: Connection, guild_id: int, key: str) -> tuple[bytes, bytes | None]:
    row = await connection.fetchrow(
        "SELECT card, face FROM characters WHERE guild_id = $1 AND key = $2", guild_id, key
    )
    if row is None:
        raise CharacterRemovedError
    return row["card"], row["face"]


async def _roster(connection: Connection, guild_id: int) -> Roster | None:
    row = await connection.fetchrow(
        """
        SELECT stamp, scenes,
            ARRAY(SELECT (key, name, nickname, version, length(card) + coalesce(length(face), 0),
                          former_names, to_json(named_at)::text)
                  FROM characters WHERE guild_id = $1 ORDER BY key) AS characters,
            ARRAY(SELECT (key, name, character_key, entries, version, length(book))
                  FROM lorebooks WHERE guild_id = $1 ORDER BY key) AS books
        FROM server_chat_configs WHERE guild_id = $1
        """,
        guild_id,
    )
    if row is None:
        return None
    return Roster(
        row["stamp"],
        msgspec.json.decode(row["scenes"], type=dict[int, Scene]),
        {
            key: ListedCharacter(key, name, nickname, version, size, former, _TIMES.decode(times))
            for key, name, nickname, version, size, former, times in row["characters"]
        },
        {each[0]: ListedBook(*each) for each in row["books"]},
    )
