"""Wires the bot's parts together, which no other module does, and runs it."""

import asyncio
import gc
import logging
import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass

import aiohttp
import discord

from bot.admin.characters import Characters
from bot.admin.diagnostics import Diagnostics
from bot.admin.files import Files
from bot.admin.lists import Lists
from bot.admin.lorebooks import Lorebooks
from bot.admin.models import ModelSearch
from bot.admin.overview import Overviews
from bot.admin.packs import PackChoices
from bot.admin.personas import Personas
from bot.admin.preview import Previews
from bot.admin.probing import Probing
from bot.admin.scenes import Scenes
from bot.admin.server_settings import ServerSettings
from bot.admin.services import Services
from bot.admin.switching import Switching
from bot.admin.updater import ServerUpdater
from bot.admin.upload_queue import UploadQueue
from bot.admin.usage import UsageReports
from bot.chat.characters import CharacterCache
from bot.chat.endpoints import Endpoints
from bot.chat.meter import UsageMeter
from bot.chat.plans import Planner
from bot.chat.route import Router
from bot.chat.service import Chat
from bot.concurrency.threads import share_the_interpreter
from bot.engine import Engine
from bot.errors import UserError, log_unexpected
from bot.health import serve_health
from bot.providers.catalogue import FRESH_SECONDS, Catalogue
from bot.providers.client import Client, Endpoint, http_session
from bot.providers.profiles import PROFILES
from bot.providers.resolver import Resolver
from bot.settings import Settings
from bot.storage.count_store import CountStore
from bot.storage.database import Database, open_database
from bot.storage.embedded import database_url
from bot.storage.listener import listen
from bot.storage.migrations import migrate
from bot.storage.retention import Retention
from bot.storage.roleplay import RoleplayStore
from bot.storage.servers import ServerStore
from bot.storage.usage import UsageStore
from bot.storage.vault import Vault, open_vault
from bot.ui.client import Hushword, invite_link
from bot.vocab import english, languages
from bot.vocab.cache import VocabularyCache
from bot.vocab.store import VocabularyStore

DRAIN_SECONDS = 5  # With the last edits, within the ten seconds that Docker gives a container.
_FLUSH_SECONDS = 10
_VOCABULARY_SECONDS = 30
_SWEEP_SECONDS = 3600

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class App:
    settings: Settings
    services: Services
    database: Database
    store: ServerStore
    planner: Planner
    vocabularies: VocabularyStore
    catalogue: Catalogue
    client: Client
    tallies: CountStore
    vault: Vault
    meter: UsageMeter

    def make_bot(self) -> Hushword:
        return Hushword(self.settings, self.services)

    async def refresh_catalogues(self) -> None:
        for profile in PROFILES.values():
            if profile.public_catalogue and (url := self.settings.base_url(profile.key)):
                await self.catalogue.models(Endpoint(profile, url, None), max_age=0)


@asynccontextmanager
async def open_app(settings: Settings, cache: VocabularyCache | None = None) -> AsyncIterator[App]:
    """Opens every part of the bot but Discord, on a migrated database."""
    share_the_interpreter()
    async with AsyncExitStack() as stack:
        http = await stack.enter_async_context(http_session())
        vocabularies = VocabularyStore(settings, http, cache)
        stack.push_async_callback(vocabularies.close)
        vault = await asyncio.to_thread(open_vault, settings)
        url = await stack.enter_async_context(database_url(settings))
        database = await stack.enter_async_context(open_database(url))
        async with database.writing() as connection:
            await migrate(connection)
        app = _wire(settings, database, http, vocabularies, vault)
        await asyncio.to_thread(app.catalogue.read_saved)
        await asyncio.to_thread(english.ranks)
        await asyncio.to_thread(languages.telling_words)
        await app.meter.load()
        for flush in (app.tallies.flush, app.meter.flush):
            stack.push_async_callback(_attempt, flush)
        await stack.enter_async_context(
            _in_background(
                listen(url, app.store),
                _every(_FLUSH_SECONDS, app.tallies.flush),
                _every(_FLUSH_SECONDS, app.meter.flush),
                _every(_SWEEP_SECONDS, app.meter.expire),
                _every(_VOCABULARY_SECONDS, app.planner.fetch_missing),
                _every(_VOCABULARY_SECONDS, vocabularies.unload_idle),
            )
        )
        yield app


def _wire(
    settings: Settings,
    database: Database,
    http: aiohttp.ClientSession,
    vocabularies: VocabularyStore,
    vault: Vault,
) -> App:
    store, tallies = ServerStore(database), CountStore(database)
    meter = UsageMeter(UsageStore(database), settings.operator_daily_tokens)
    client = Client(http, settings.provider_timeout, settings.reply_timeout)
    catalogue = Catalogue(client, settings.data_dir)
    router = Router(
        Resolver(client, catalogue, engine_caches_prompt=settings.custom_caches_prompt), catalogue
    )
    planner, endpoints = Planner(store, vocabularies), Endpoints(settings, vault)
    updater = ServerUpdater(store, planner, Overviews(planner, router, vocabularies), tallies)
    lists = Lists(updater, tallies, settings.default_match)
    models = ModelSearch(planner, endpoints, catalogue, vocabularies.families)
    probing = Probing(updater, router, endpoints, client, meter)
    roleplay, uploads = RoleplayStore(database, store.register_cache), UploadQueue()
    chat = Chat(
        planner, router, endpoints, Engine(client, settings.retry_budget), vocabularies, tallies, meter
    )
    services = Services(
        chat=chat,
        lists=lists,
        files=Files(updater, lists, settings.default_match, uploads),
        switching=Switching(updater, planner, router, models, probing, endpoints, client, vault, meter),
        models=models,
        probing=probing,
        server_settings=ServerSettings(updater, router, tallies, meter),
        diagnostics=Diagnostics(updater, router, tallies, chat),
        previews=Previews(updater, router, endpoints, client, meter),
        retention=Retention(database, settings.shard_count, settings.shard_ids),
        usage=UsageReports(planner, router, endpoints, meter),
        packs=PackChoices(updater),
        characters=Characters(updater, roleplay, uploads),
        lorebooks=Lorebooks(updater, uploads),
        scenes=Scenes(updater),
        personas=Personas(updater),
        scene_characters=CharacterCache(roleplay, planner),
    )
    return App(
        settings, services, database, store, planner, vocabularies, catalogue, client, tallies, vault, meter
    )


async def _attempt(job: Callable[[], Awaitable[None]]) -> None:
    try:
        await job()
    except UserError:
        pass  # It was logged where it arose, and the next round tries again.
    except Exception as error:
        log_unexpected(error)


async def _every(seconds: float, job: Callable[[], Awaitable[None]]) -> None:
    while True:
        await _attempt(job)
        await asyncio.sleep(seconds)


@asynccontextmanager
async def _in_background(*jobs: Awaitable[None]) -> AsyncIterator[None]:
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


@asynccontextmanager
async def stop_signal() -> AsyncIterator[asyncio.Event]:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    numbers = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set)) for number in numbers]
    try:
        yield stop
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


async def run(settings: Settings) -> None:
    """Runs the bot on the real Discord, until SIGTERM or Ctrl-C."""
    if settings.discord_token is None:
        raise UserError(
            "DISCORD_TOKEN is missing: copy your bot's token from "
            "https://discord.com/developers/applications into .env (see .env.example)."
        )
    async with stop_signal() as stop, open_app(settings) as app, app.make_bot() as bot:
        gc.freeze()  # What is loaded by now stays, and need not be walked in every collection.
        async with (
            _in_background(_every(FRESH_SECONDS, app.refresh_catalogues), _every(_SWEEP_SECONDS, bot.sweep)),
            serve_health(
                settings, app.database, app.tallies, bot.is_ready, lambda: bot.responder.in_flight, app.meter
            ),
        ):
            session = asyncio.create_task(_connect(bot, settings.discord_token.get_secret_value().strip()))
            stopping = asyncio.create_task(stop.wait())
            await asyncio.wait([session, stopping], return_when=asyncio.FIRST_COMPLETED)
            await bot.responder.drain(DRAIN_SECONDS)
            stopping.cancel()
            session.cancel()
            with suppress(asyncio.CancelledError):
                await session


async def _connect(bot: Hushword, token: str) -> None:
    try:
        await bot.login(token)
        print(f"Invite the bot to a server: {invite_link(bot.application_id or 0)}", flush=True)
        flags = bot.application_flags
        may_read = flags.gateway_message_content or flags.gateway_message_content_limited
        # Discord resets a token after 1,000 identifies in a day, which a supervisor's restarts would reach.
        if bot.intents.message_content and not may_read:
            raise discord.PrivilegedIntentsRequired(None)
        await bot.connect()
    except discord.LoginFailure:
        raise UserError(
            "Discord refused DISCORD_TOKEN: reset the token on the Bot page of the developer portal, "
            "and put the new one in .env."
        ) from None
    except discord.PrivilegedIntentsRequired:
        raise UserError(
            "Discord refused the message content intent: turn it on on the Bot page of the developer "
            "portal, or unset MESSAGE_CONTENT_INTENT."
        ) from None
    except (aiohttp.ClientError, OSError, discord.HTTPException, discord.ConnectionClosed) as error:
        raise UserError(
            f"Discord could not be reached or closed the connection ({type(error).__name__}): "
            "check the network and SHARD_COUNT, and start again."
        ) from None
