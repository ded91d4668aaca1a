"""Wires the server's parts together, and runs it."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web

from bot import packs
from bot.concurrency.threads import share_the_interpreter
from bot.engine import Engine
from bot.errors import UserError
from bot.providers.catalogue import Catalogue
from bot.providers.client import Client, http_session
from bot.providers.profile import Profile
from bot.providers.resolver import Resolver
from bot.serve import terminal
from bot.serve.activity import Activity
from bot.serve.editor import EditorOption, operators_endpoint, read_editor
from bot.serve.guard import Guard
from bot.serve.handlers import Handlers
from bot.serve.list_files import ListFiles
from bot.serve.lists import CompiledLists
from bot.serve.page.guard import PageGuard
from bot.serve.page.routes import Page
from bot.serve.page.service import PageService
from bot.serve.planning import ReplyPlanner
from bot.serve.saved_list import FILE_NAME, SavedList
from bot.serve.upstream import read_upstream
from bot.settings import Settings
from bot.vocab.cache import VocabularyCache
from bot.vocab.store import VocabularyStore

_BACKLOG = 512
_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class ServeOptions:
    provider: str | None = None
    packs: Sequence[str] = ()
    lists: Sequence[Path] = ()
    host: str = "127.0.0.1"
    port: int = 0
    editor: str | None = None  # MODEL, or PROVIDER:MODEL.
    base_url: str | None = None


@dataclass(frozen=True)
class RunningServer:
    url: str  # For the clients.
    page_url: str  # With its secret.
    start_up_text: str


async def run(settings: Settings, options: ServeOptions) -> None:
    share_the_interpreter()
    stop = asyncio.Event()
    with suppress(NotImplementedError):  # Windows has no such signal.
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    async with open_server(settings, options) as server:
        print(server.start_up_text, flush=True)
        await stop.wait()


def _key_for_clients(settings: Settings, profile: Profile, guard: Guard) -> str:
    key = f"your {profile.label} key" if profile.needs_key else "the endpoint's own, if it needs one"
    if settings.serve_token:
        return "SERVE_TOKEN" if guard.needs_token else f"SERVE_TOKEN, or {key}"
    return key


def _rules(lists: CompiledLists, options: ServeOptions) -> list[str]:
    """Says in the start-up text which packs and entries hold, and what the page has changed of that."""
    current = lists.current
    off = [name for name in dict.fromkeys(options.packs) if name not in current.packs]
    own = len(current.saved.entries)
    return [
        f"Packs: {', '.join(current.packs)}." * bool(current.packs),
        f"Turned off on the page, despite --pack: {', '.join(off)}." * bool(off),
        f"The page's list has {own:,} {'entry' if own == 1 else 'entries'}, in {lists.saved_list.path}."
        * bool(own),
        "Nothing is banned. Add --pack or --list, or use the page."
        * (not (current.packs or options.lists or own)),
    ]


def _named(editor: EditorOption | None, label: str) -> str:
    """Says in the start-up text which model edits, and whose key pays."""
    if editor is None:
        return ""
    if (other := editor.endpoint) is None:
        return f"Editor: {terminal.shown(editor.model)} on {label}, with the same key as the reply."
    key = "the key in your settings" if other.key else "no key"
    named = f"Editor: {terminal.shown(editor.model)} on {other.profile.label}, with {key}."
    return f"{named} {other.profile.caution}".rstrip()


@asynccontextmanager
async def open_server(
    settings: Settings,
    options: ServeOptions,
    say: Callable[[str], None] = terminal.say,
    cache: VocabularyCache | None = None,
) -> AsyncIterator[RunningServer]:
    """Runs the server while the block lasts."""
    settings, provider = read_upstream(settings, options.provider, options.base_url, options.port)
    endpoint = operators_endpoint(settings, provider)
    editor = read_editor(settings, provider, options.editor)
    guard = Guard(settings, endpoint.profile, options.host)
    lists, activity = await asyncio.to_thread(_read_lists, settings, options, say), Activity()
    lists.on_change = activity.announce
    service, page_guard = PageService(lists, activity, settings.default_match), PageGuard(options.host)
    page = await asyncio.to_thread(Page, service, page_guard)
    async with AsyncExitStack() as stack:
        http = await stack.enter_async_context(http_session())
        client = Client(http, settings.provider_timeout, settings.reply_timeout)
        vocabularies = VocabularyStore(settings, http, cache)
        catalogue = Catalogue(client, settings.data_dir)
        resolver = Resolver(client, catalogue, engine_caches_prompt=settings.custom_caches_prompt)
        planner = ReplyPlanner(settings, client, resolver, vocabularies, lists, say, editor)
        for part in (vocabularies, resolver, planner):
            stack.push_async_callback(part.close)
        stack.callback(asyncio.create_task(lists.watch()).cancel)
        engine = Engine(client, settings.retry_budget, say=say)
        handlers = Handlers(endpoint, guard, client, engine, planner, activity, page, say)
        runner = web.AppRunner(
            handlers.application(settings.serve_max_megabytes),
            handler_cancellation=True,
            access_log=None,
            logger=_silent_logger(),
            shutdown_timeout=0.5,
        )
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        address, profile = await _listen(runner, options), endpoint.profile
        url, page_url = f"{address}/v1", f"{address}/?secret={page_guard.secret}"
        key = _key_for_clients(settings, profile, guard)
        service.connection = {"url": url, "provider": profile.label, "key": key}
        await planner.warm_up(endpoint)
        lines = [
            *_rules(lists, options),
            profile.caution,
            _named(editor, profile.label),
            f"Requests go to: {profile.label}. Paste this address into your client:",
            f"\n    {url}\n",
            "Open this page to see each change and to edit the rules. It shows the recent replies of "
            "everyone who uses this server, so keep its address to yourself:",
            f"\n    {page_url}\n",
            f"The API key is {key}. Ctrl+C stops the server.",
        ]
        yield RunningServer(url, page_url, "\n".join(filter(None, lines)))


def _read_lists(settings: Settings, options: ServeOptions, say: Callable[[str], None]) -> CompiledLists:
    for name in options.packs:
        packs.load(name)
    own = settings.data_dir / FILE_NAME
    if own.exists() and any(path.exists() and path.samefile(own) for path in options.lists):
        raise UserError(f"{own} is the page's own list, which always holds. Leave it out of --list.")
    files = ListFiles(options.lists, settings.default_match, say)
    return CompiledLists(options.packs, files, SavedList(own, say))


async def _listen(runner: web.AppRunner, options: ServeOptions) -> str:
    try:
        await web.TCPSite(runner, options.host, options.port, backlog=_BACKLOG).start()
    except (OSError, OverflowError) as error:
        reason = getattr(error, "strerror", None) or "a port is from 0 to 65535"
        raise UserError(
            f"Port {options.port} of {options.host} cannot be opened ({reason}). "
            "Choose another --port or --host."
        ) from None
    host = _EVERY_ADDRESS.get(options.host, options.host)
    return f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}"


def _silent_logger() -> logging.Logger:
    """Returns a mute logger: aiohttp logs the line at fault in a bad request, which may hold a key."""
    return logging.Logger("bot.serve.http", logging.CRITICAL)
