"""Has a real model write stories with and without packs, and counts their slop words with an outside list."""

import argparse
import asyncio
import json
import random
import re
import time
from pathlib import Path
from statistics import mean, quantiles

from benchmarks.prose import real_model, recorded, sample, smollm2, write
from bot import packs
from bot.admin.switching import SwitchRequest
from bot.chat.admission import Asker
from bot.chat.conversation import Turn

ROWS = {"no pack": (), "overused": ("overused",), "all packs": packs.NAMES}
SAMPLING = {"temperature": 0.8, "max_tokens": 230}
AT_ONCE, CONTEXT, DRAWS = 16, 1024, 2000


def counted(texts):
    """Returns each text's number of slop words, and of all words."""
    slop = {word for (word,) in sample("slop-words.json")}
    each = (re.findall(r"[a-z]+(?:'[a-z]+)?", text.lower().replace("’", "'")) for text in texts)
    return [(sum(word in slop for word in words), len(words)) for words in each]


def rate(counts):
    """Returns the slop words in 1,000."""
    slop, words = map(sum, zip(*counts, strict=True))
    return 1000 * slop / words


def change(before, after):
    """Gives the change, and the middle 90% of the changes when the prompts are drawn again from these."""
    chance, pairs = random.Random(0), list(zip(before, after, strict=True))
    draws = (zip(*chance.choices(pairs, k=len(pairs)), strict=True) for _ in range(DRAWS))
    low, *_, high = quantiles((rate(new) / rate(old) - 1 for old, new in draws), n=20)
    return f"{rate(after) / rate(before) - 1:+.0%} ({low:+.0%} to {high:+.0%})"


async def set_up(services, guild_id, names, sampling):
    switched = await services.switching.switch(SwitchRequest(guild_id, "custom", send_bias=True))
    assert switched.probe.verdict == "honoured"
    await services.server_settings.set_sampling(guild_id, sampling)
    await services.server_settings.set_limits(guild_id, None, AT_ONCE)
    for name in names:
        await services.packs.turn(guild_id, name, on=True)


async def stories(services, guild_id, prompts):
    slots = asyncio.Semaphore(AT_ONCE)

    async def one(number, prompt):
        async with slots, services.chat.admit(Asker(guild_id, number)) as route:
            return await write(services.chat, route, [Turn("you", prompt)])

    return await asyncio.gather(*map(one, range(len(prompts)), prompts))


def ideas_of(kind):
    if kind == "recorded":
        return [each["prompt"] for each in next(iter(recorded().values()))]
    return Path(__file__).with_name("story_prompts.txt").read_text(encoding="utf-8").splitlines()


async def main(model, first_line, ideas, keep_in):
    prompts = [f"Write a story of 1,000 words from this prompt: {idea}" for idea in ideas]
    print("| Packs | Slop words in 1,000 | Change | Requests a story | Words | Minutes |")
    print("|---|---|---|---|---|---|")
    async with real_model(model, AT_ONCE, CONTEXT) as (app, relay):
        counts, relay.first_line = [], first_line
        for guild_id, (row, names) in enumerate(ROWS.items(), 1):
            await set_up(app.services, guild_id, names, SAMPLING)
            relay.seen.clear()  # So each row has the same seeds.
            start = time.perf_counter()
            texts, tallies = zip(*await stories(app.services, guild_id, prompts), strict=True)
            counts.append(counted(texts))
            print(
                f"| {row} | {rate(counts[-1]):.1f} | {change(counts[0], counts[-1])} "
                f"| {mean(len(each.requests) for each in tallies):.2f} "
                f"| {mean(len(text.split()) for text in texts):.0f} "
                f"| {(time.perf_counter() - start) / 60:.1f} |",
                flush=True,
            )
            if keep_in:
                (keep_in / f"{row}.json").write_text(json.dumps(texts, indent=1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=["135M", "360M", "1.7B"], default="360M")
    parser.add_argument("--model", type=Path, help="a GGUF file to use instead")
    parser.add_argument("--first-line", default="", help="SmolLM3 needs '/no_think /system_override'")
    parser.add_argument("--prompts", choices=["held-out", "recorded"], default="held-out")
    parser.add_argument("--replies", type=int, default=32)
    parser.add_argument("--keep-in", type=Path, help="a folder to write the stories to")
    given = parser.parse_args()
    model, chosen = given.model or smollm2(given.size), ideas_of(given.prompts)[: given.replies]
    asyncio.run(main(model, given.first_line, chosen, given.keep_in))
