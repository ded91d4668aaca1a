"""Helpers that run the engine without a database or Discord."""

import asyncio
import selectors
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from types import SimpleNamespace

import aiohttp

from bot import packs
from bot.engine import Engine, Release, Request, Retraction, Rules, Target, Text
from bot.engine.repair.drop import Drop
from bot.engine.repair.rewind import Rewind
from bot.errors import Failure
from bot.model_card import ModelCard
from bot.providers.client import Client
from bot.providers.model import Model
from bot.providers.profiles import PROFILES
from bot.providers.quirks import NO_QUIRKS, Quirks
from bot.text.spans import Dialect
from tests.scripted import event
from tests.test_output_check import matcher

HELLO = Request([{"role": "user", "content": "Hello?"}])
IN_SERVE = replace(HELLO, dialect=Dialect.COMMONMARK)
REWIND_AND_DROP = (Rewind, Drop)
_event = lru_cache(event)


@dataclass
class Result:
    events: list = field(default_factory=list)
    states: list = field(default_factory=lambda: [""])  # What the reader had after each change.
    failure: Failure | None = None
    quirks: Quirks = NO_QUIRKS  # What the client has learned for later replies.

    @property
    def text(self):
        return self.states[-1]

    def of(self, kind):
        return [each for each in self.events if isinstance(each, kind)]


async def collect(events):
    result = Result()
    try:
        async for each in events:
            result.events.append(each)
            if isinstance(each, Text):
                result.states.append(result.text + each.text)
            elif isinstance(each, Retraction):
                result.states.append(result.text[: each.length])
    except Failure as failure:
        result.failure = failure
    return result


def rules_of(terms):
    return terms if isinstance(terms, Rules) else Rules(matcher(*terms))


def target_of(name="deepseek", url="", profile=None, **known):
    """Returns a target on that provider. DeepSeek has prefill, and Google has none."""
    return Target(profile or PROFILES[name], ModelCard("model"), f"{url}/{name}", "sk-0123456789", **known)


@asynccontextmanager
async def open_client():
    async with aiohttp.ClientSession() as http:
        yield Client(http, 5, 10)


async def reply(
    provider, terms, target="deepseek", request=HELLO, release=Release.RETRACTABLE, editor=None, **options
):
    """Gets a reply over real HTTP, from the scripted provider."""
    target = target_of(target, provider.url) if isinstance(target, str) else target
    async with open_client() as client:
        events = Engine(client, **options).reply(rules_of(terms), target, request, release, editor=editor)
        return replace(await collect(events), quirks=Model(client, target).target.quirks)


class Replay(Client):
    """The client without HTTP, so that a property test can cut a stream anywhere, thousands of times."""

    def __init__(self, answers):
        super().__init__(None, 5, 10)
        self._answers = list(answers)

    def chunks_for(self, _body):
        """Returns the answer's texts. One that is an error is raised in its turn."""
        return self._answers.pop(0) if len(self._answers) > 1 else self._answers[0]

    @asynccontextmanager
    async def send(self, _endpoint, request):
        chunks = iter([*self.chunks_for(request.body), None])

        async def readany():
            await asyncio.sleep(0)
            if isinstance(chunk := next(chunks, b""), Exception):
                raise chunk
            return event(finish="stop") if chunk is None else chunk if chunk == b"" else _event(chunk)

        yield SimpleNamespace(content_type="text/event-stream", content=SimpleNamespace(readany=readany))


class _NoSockets(selectors.DefaultSelector):
    def select(self, timeout=None):
        return [] if timeout == 0 else super().select(timeout)  # A replay has none, so it need not ask.


class _OneThreadLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        super().__init__(_NoSockets())

    def run_in_executor(self, _executor, work, *given):
        async def done_here():
            return work(*given)

        return self.create_task(done_here())


def run_in_one_thread(coroutine):
    """Runs a thread's work in the loop's next turn. Handing it over costs more than most of that work."""
    with asyncio.Runner(loop_factory=_OneThreadLoop) as runner:
        return runner.get_loop().run_until_complete(coroutine)  # `run` would make a repr of the result.


def replay(
    terms,
    answers,
    release=Release.RETRACTABLE,
    target="deepseek",
    request=HELLO,
    run=run_in_one_thread,
    **options,
):
    """Runs the engine without HTTP. Each request gets the next list of chunks, and the last repeats."""
    engine = Engine(Replay(answers), **options)
    return run(collect(engine.reply(rules_of(terms), target_of(target), request, release)))


@cache
def pack_rules(*names):
    return Rules.compile([entry for name in names or packs.NAMES for entry in packs.load(name).entries])
