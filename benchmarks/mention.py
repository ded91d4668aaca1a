"""From a mention under simcord until the provider has the whole request."""

import asyncio
import time
from collections import defaultdict
from statistics import median

import aiohttp
import discord
import simcord

from benchmarks.common import fill, open_bench, report, terms
from tests.world import set_up

SIZES = (1000, 10_000, 50_000)


def bare_listener(http, url):
    client = discord.Client(intents=discord.Intents(guilds=True, messages=True))

    @client.event
    async def on_message(message):
        async with http.post(
            url, json={"messages": [{"role": "user", "content": message.content}]}
        ) as response:
            await response.read()

    return client


async def time_mentions(client, provider, guild_id):
    async with simcord.run(client) as env:
        guild, times = env.create_guild(id=guild_id), []
        member = guild.add_member(env.create_user("member"))
        channels = [guild.create_text_channel(f"c{n}") for n in range(45)]  # Or edits would be paced.
        await env.settle()
        for channel in channels:
            await asyncio.sleep(0.05)  # Or only the bare listener would run back to back, with warm caches.
            count, start = len(provider.requests), time.perf_counter()
            await member.send(channel, f"<@{client.user.id}> Hello?")
            times.append((provider.requests[count].at - start) * 1000)
        return times[5:]


async def main():
    async with open_bench() as (app, provider), aiohttp.ClientSession() as http:
        for size in SIZES:
            await set_up(app, size)
            await fill(app, size, terms(size))
        times = defaultdict(list)
        for _ in range(5):
            bare = bare_listener(http, f"{provider.url}/openrouter/chat/completions")
            times[0] += await time_mentions(bare, provider, 1)
            for size in SIZES:
                times[size] += await time_mentions(app.make_bot(), provider, size)
    for size in SIZES:
        report(f"{size:,} entries", median(times[size]), "ms", ("a bare listener", median(times[0])))


if __name__ == "__main__":
    asyncio.run(main())
