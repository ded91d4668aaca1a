"""Everything in the database as one zip file, which any PostgreSQL can take back."""

import asyncio
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from asyncpg import exceptions

from bot.errors import UserError
from bot.storage import migrations
from bot.storage.database import Connection, Database
from bot.storage.servers import announce

# Parents first. A backup holds each as COPY text, beside the number of its last migration.
TABLES = (
    "server_chat_configs",
    "saved_provider_configs",
    "provider_credentials",
    "probe_results",
    "change_history",
    "tallies",
    "usage",
    "operator_key_usage",
    "change_log",
)
_VERSION = "migration"


async def back_up(database: Database, path: Path) -> int:
    """Safe while the bot runs. Returns the number of servers."""
    async with (
        database.reading("read the database") as connection,
        connection.transaction(isolation="repeatable_read", readonly=True),
    ):
        version = await connection.fetchval("SELECT max(version) FROM schema_migrations")
        try:
            with zipfile.ZipFile(path, "x", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(_VERSION, str(version))
                for table in TABLES:
                    with archive.open(table, "w", force_zip64=True) as member:
                        await connection.copy_from_table(table, output=member)  # type: ignore[arg-type]
        except OSError as error:
            if not isinstance(error, FileExistsError):
                with suppress(OSError):
                    await asyncio.to_thread(path.unlink)  # Half a backup must not pass for one.
            raise UserError(
                f"The backup could not be written ({error.strerror}). Try another path."
            ) from None
        return len(await _guild_ids(connection))


async def restore(database: Database, path: Path, *, replace: bool) -> int:
    """All or nothing. The tables are made as the backup knew them, filled, and then migrated."""
    try:
        with zipfile.ZipFile(path) as archive:
            version = int(archive.read(_VERSION))
            if version not in migrations.available():
                raise UserError("That backup is from a newer Hushword. Upgrade this one first.")
            async with database.writing() as connection:
                return await _restore(connection, archive, version, replace)
    except (OSError, KeyError, ValueError, EOFError, zipfile.BadZipFile, zlib.error, exceptions.DataError):
        raise UserError(
            f"{path} is missing, damaged or not made by `hushword backup`. Nothing was changed."
        ) from None


async def _restore(connection: Connection, archive: zipfile.ZipFile, version: int, replace: bool) -> int:
    before = await _guild_ids(connection)
    if before and not replace:
        raise UserError(f"The database holds {len(before)} servers already. Add --replace to overwrite them.")
    last_stamp = await connection.fetchval("SELECT nextval('stamps')")
    await connection.execute(f"DROP TABLE schema_migrations, {', '.join(TABLES)}; DROP SEQUENCE stamps")
    await migrations.migrate(connection, up_to=version)
    for table in TABLES:
        if table in archive.namelist():
            with archive.open(table) as member:
                await connection.copy_to_table(table, source=member)  # type: ignore[arg-type]
    await connection.execute(
        "SELECT setval('stamps', greatest($1, (SELECT max(stamp) FROM server_chat_configs)))", last_stamp
    )
    await migrations.migrate(connection)
    after = await _guild_ids(connection)
    for guild_id in before | after:
        await announce(connection, guild_id)
    return len(after)


async def _guild_ids(connection: Connection) -> set[int]:
    return {row["guild_id"] for row in await connection.fetch("SELECT guild_id FROM server_chat_configs")}
