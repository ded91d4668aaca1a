"""The fixtures and settings that all tests share. `conftest.py` loads them."""

import asyncio
import itertools
import logging
import os
import tempfile
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache
from pathlib import Path

import asyncpg
import pytest
from hypothesis import HealthCheck, settings

from bot import cli
from bot.app import open_app
from bot.concurrency import pacing
from bot.model_card import ModelCard
from bot.providers import model
from bot.serve import lists
from bot.storage import embedded
from bot.vocab import use_tables
from bot.vocab.cache import VocabularyCache
from bot.vocab.families import Families
from bot.vocab.loaders import LOADERS
from tests import scripted, vocabularies
from tests.gateway import Host, open_gateway
from tests.scenes import open_stage
from tests.serving import starter
from tests.world import open_world

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("HYPOTHESIS_EXAMPLES", "150")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
os.environ["OMP_THREAD_LIMIT"] = (
    "1"  # llama.cpp's threads wait for each other by spinning, on busy cores too.
)
pacing._TURN_SECONDS = 0.05  # Its many short rests would add a third to each load of a vocabulary.
lists.WATCH_SECONDS = 0.1
lists.Packs = cache(lists.Packs)  # Or each test of `serve` would compile its packs again.
_numbers = itertools.count()


@pytest.fixture(scope="session")
def vocabulary_cache():
    return vocabularies.cache()


@pytest.fixture(scope="session")
def loaded(vocabulary_cache):
    """Returns a function that loads a family's vocabulary by its key."""

    def load(key):
        family = Families().all[key]
        if not vocabulary_cache.path(family).exists():
            pytest.skip(f"the test vocabulary of {key} comes from npm, which is not installed")
        return vocabulary_cache.load(family)

    return load


@pytest.fixture(scope="session")
def vocabulary_of(loaded, vocabulary_cache):
    """Returns a function that reads a family's file by its key, and spares the time of its indexes."""

    def read(key):
        family = Families().all[key]
        path = vocabulary_cache.path(family)
        return LOADERS[family.format](family, path) if path.exists() else loaded(key)  # That skips the test.

    return read


@pytest.fixture
def read_once(o200k, monkeypatch):
    """Gives every family the vocabulary that is loaded already, for tests of which ones a cache keeps."""
    monkeypatch.setattr(VocabularyCache, "_read", lambda *_: o200k)


@pytest.fixture(scope="session")
def o200k(loaded):
    return loaded("o200k_base")


@pytest.fixture
def kept_counts(vocabulary_cache, monkeypatch):
    """Keeps the counts of token use in the tests' cache, also for a vocabulary in a test's own folder."""
    load = use_tables.load
    monkeypatch.setattr(
        use_tables, "load", lambda *given: load(*given[:3], vocabulary_cache.folder, *given[4:])
    )


@pytest.fixture(scope="session")
def sample():
    def read(name):
        if not (vocabularies.SAMPLES / name).exists():
            pytest.skip("the real sample files are not beside the checkout")
        return (vocabularies.SAMPLES / name).read_bytes()

    return read


@pytest.fixture
def no_backoff(monkeypatch):
    monkeypatch.setattr(model, "BACKOFF_SECONDS", (0, 0))


@pytest.fixture
def scratch():
    """A folder for a database: a short path, outside pytest's folder, which format 1 would open up."""
    with tempfile.TemporaryDirectory(prefix="hushword-") as folder:
        yield Path(folder)


@pytest.fixture(scope="session")
def postgres():
    with tempfile.TemporaryDirectory(prefix="hushword-") as folder:
        server = embedded.start(Path(folder))
        server.psql("ALTER SYSTEM SET fsync = off; SELECT pg_reload_conf();")  # Nothing kills this one.
        yield server
        server.cleanup()


@pytest.fixture
async def new_database(postgres):
    connection, names = await asyncpg.connect(postgres.get_uri()), []

    async def create():
        names.append(f"test_{next(_numbers)}")
        await connection.execute(f"CREATE DATABASE {names[-1]}")
        return postgres.get_uri(names[-1])

    yield create
    for name in names:
        await connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
    await connection.close()


@pytest.fixture
async def database_url(new_database):
    return await new_database()


@pytest.fixture
async def provider():
    async with scripted.open_provider() as running:
        yield running


@pytest.fixture
async def start(provider, tmp_path):
    """Gives a function that starts `serve`."""
    async with starter(provider, tmp_path) as function:
        yield function


@pytest.fixture
def start_app(provider, database_url, vocabulary_cache, tmp_path):
    """Returns a function that starts the services. Every call uses the same database."""

    def start(**values):
        own_folder = "tokenizer_asset_dir" in values
        defaults = {
            "database_url": database_url,
            "data_dir": tmp_path,
            "tokenizer_asset_dir": vocabulary_cache.folder,
        }
        return open_app(provider.settings(**defaults | values), None if own_folder else vocabulary_cache)

    return start


@pytest.fixture
def start_world(start_app, provider):
    @asynccontextmanager
    async def start(settle_timeout=20, **values):
        async with AsyncExitStack() as stack:
            app = await stack.enter_async_context(start_app(**values))
            yield await stack.enter_async_context(open_world(app, provider, settle_timeout))

    return start


@pytest.fixture
async def app(start_app):
    async with start_app() as running:
        yield running


@pytest.fixture
def world_settings(request):
    """The settings of `world`. A module may override this fixture."""
    return {"message_content_intent": True} if request.node.get_closest_marker("message_content") else {}


@pytest.fixture
async def stage(world):
    """A scene with Mira. It needs the mark `message_content`."""
    return await open_stage(world)


@pytest.fixture
async def world(start_world, world_settings, caplog):
    """The bot under simcord. One task enters and leaves it, because simcord needs the same context."""
    ready, done = asyncio.Future(), asyncio.Event()

    async def hold():
        async with start_world(**world_settings) as running:
            ready.set_result(running)
            await done.wait()

    holder = asyncio.create_task(hold())
    await asyncio.wait([ready, holder], return_when=asyncio.FIRST_COMPLETED)
    yield ready.result() if ready.done() else holder.result()
    done.set()
    await holder
    assert not [record for record in caplog.get_records("call") if "Unexpected" in record.getMessage()]


@pytest.fixture(scope="session")
def real_model(vocabulary_cache):
    """Serves SmolLM2 on llama.cpp, and yields its base URL and its tokenizer's path."""
    from bot.demo import convert, llama

    with vocabularies.filling():
        model = convert.demo_model(llama.cache_folder())
    tokenizer = str(model.with_name("tokenizer.json"))
    vocabulary_cache.load(Families(tokenizer).for_model(ModelCard(""), is_custom=True))  # Slow only once.
    with llama.serve(model) as url:
        yield url, tokenizer


@pytest.fixture
def hushword(provider, database_url, vocabulary_cache, scratch, monkeypatch, capsys):
    """Runs the command line in this process, and returns the exit status and the output."""

    async def run(*arguments, **values):
        usual = {
            "database_url": database_url,
            "data_dir": scratch,
            "tokenizer_asset_dir": vocabulary_cache.folder,
        }
        monkeypatch.setattr(cli, "load_settings", lambda: provider.settings(**usual | values))
        status = await asyncio.to_thread(cli.main, list(map(str, arguments)))
        return status, "".join(capsys.readouterr())

    yield run
    for name in ("bot", "discord"):  # Left as the command set them, they would hide records from later tests.
        logging.getLogger(name).setLevel(logging.NOTSET)


@pytest.fixture
async def gateway():
    async with open_gateway() as running:
        yield running


@pytest.fixture
async def host(gateway, provider, database_url, vocabulary_cache, scratch):
    settings = {
        "database_url": database_url,
        "data_dir": scratch / "data",
        "tokenizer_asset_dir": vocabulary_cache.folder,
    }
    running = Host(scratch, gateway, provider.environment() | settings)
    yield running
    await running.close()
