"""5,000 servers of 200 entries, and 200 replies streaming at once."""

import asyncio
import gc
import random

from benchmarks.common import fill, megabytes, open_bench, report, terms, watch
from tests import scripted
from tests.gateway import until
from tests.world import answer, set_up

SERVERS, ENTRIES, AT_ONCE = 5000, 200, 200
MODELS = ("openai/gpt-4o", "deepseek/deepseek-v4-flash")
MARKS = 100_000  # A server's own token id is this plus its number, at a bias that no other entry has.


async def one_wave(app, provider, guild_ids):
    """No stream goes on until all are open; then each sends 20 chunks a second."""
    all_open = asyncio.Event()
    provider.default = scripted.says("Well", all_open, *[" well", 0.05] * 50)
    provider.requests.clear()
    replies = asyncio.gather(*(answer(app, str(guild_id), guild_id) for guild_id in guild_ids))
    await until(lambda: provider.streams == AT_ONCE or replies.done())
    all_open.set()
    assert all(len(reply.text.split()) == 51 for reply in await replies)
    for body in (request.body for request in provider.requests):
        marks = [int(token) - MARKS for token, value in body["logit_bias"].items() if value == 1]
        assert marks == [int(body["messages"][-1]["content"])], "a request holds another server's list"


async def main():
    pool, guild_ids = terms(20_000), range(1, SERVERS + 1)
    async with open_bench() as (app, provider):
        for guild_id, model in enumerate(MODELS, SERVERS + 1):
            await set_up(app, guild_id, model=model)
        gc.freeze()  # As the bot does once it has started.
        idle = megabytes()
        async with watch() as whole:
            for guild_id in guild_ids:
                await set_up(app, guild_id, model=MODELS[guild_id % 2])
                chosen = random.Random(guild_id).sample(pool, ENTRIES - 1)
                await fill(app, guild_id, [*chosen, f"{MARKS + guild_id}+1"])
            async with watch() as waves:
                for start in range(0, SERVERS, AT_ONCE):
                    await one_wave(app, provider, guild_ids[start : start + AT_ONCE])
    print(f"  {SERVERS:,} replies in {waves.milliseconds / 1000:.0f} s: no error, and no other server's list")
    report("most memory", idle + whole.extra_megabytes, "MB", ("idle with both vocabularies", idle))
    report("longest stall while replying", waves.stall, "ms")


if __name__ == "__main__":
    asyncio.run(main())
