"""Serves the optional `/health` and `/metrics` endpoints."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from bot.chat.meter import UsageMeter
from bot.errors import UserError
from bot.settings import Settings
from bot.storage.count_store import CountStore
from bot.storage.database import Database, DatabaseError

_COUNTERS = {
    "replies": "Replies begun",
    "failures": "Replies that a provider's failure ended",
    "catches": "Hits of the output check",
    "retries": "Further requests, side requests included, after a hit or an invalid format",
    "dropped": "Sentences from which a ban was cut as the last resort",
}
_USAGE = {
    "requests": ("requests", "Requests to models, repairs, probes and previews included"),
    "prompt": ("prompt_tokens", "Tokens sent"),
    "completion": ("completion_tokens", "Tokens received, reasoning included"),
    "cached": ("cached_tokens", "Tokens sent that the provider had cached"),
    "repair": ("repair_tokens", "Tokens that repairs took"),
    "estimated": ("estimated_tokens", "Tokens that were counted by estimate"),
    "dollars": ("cost_dollars", "Money spent, where a price is known"),
}


class _Replies(Collector):
    def __init__(self, tallies: CountStore, in_flight: Callable[[], int]) -> None:
        self._tallies, self._in_flight = tallies, in_flight

    def collect(self) -> Iterator[Metric]:
        for name, meaning in _COUNTERS.items():
            yield CounterMetricFamily(f"hushword_{name}", meaning, self._tallies.since_start[name])
        yield GaugeMetricFamily("hushword_replies_in_flight", "Replies being written", self._in_flight())


class _Usage(Collector):
    def __init__(self, meter: UsageMeter) -> None:
        self._meter = meter

    def collect(self) -> Iterator[Metric]:
        for field, (name, meaning) in _USAGE.items():
            yield CounterMetricFamily(f"hushword_{name}", meaning, getattr(self._meter.since_start, field))


async def _answers(database: Database) -> bool:
    try:
        async with asyncio.timeout(3), database.reading() as connection:
            await connection.execute("SELECT 1")
    except (DatabaseError, TimeoutError):
        return False
    return True


@asynccontextmanager
async def serve_health(
    settings: Settings,
    database: Database,
    tallies: CountStore,
    is_connected: Callable[[], bool],
    in_flight: Callable[[], int],
    meter: UsageMeter,
) -> AsyncIterator[None]:
    if settings.health_port is None:
        yield
        return
    registry = CollectorRegistry()
    registry.register(_Replies(tallies, in_flight))
    registry.register(_Usage(meter))
    ProcessCollector(registry=registry)

    async def health(_: web.Request) -> web.Response:
        checks = {"discord": is_connected(), "database": await _answers(database)}
        return web.json_response(checks, status=200 if all(checks.values()) else 503)

    async def metrics(_: web.Request) -> web.Response:
        return web.Response(body=generate_latest(registry), headers={"Content-Type": CONTENT_TYPE_LATEST})

    site = web.Application()
    site.add_routes([web.get("/health", health), web.get("/metrics", metrics)])
    runner = web.AppRunner(site, access_log=None)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.health_host, settings.health_port).start()
        except OSError as error:
            raise UserError(f"HEALTH_PORT cannot be opened ({error.strerror}). Choose another.") from None
        yield
    finally:
        await runner.cleanup()
