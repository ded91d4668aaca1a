"""Has a real model play recorded scenes with and without `repetition`, and counts the replies that repeat."""

import argparse
import asyncio
import json
from pathlib import Path
from statistics import mean

from benchmarks.prose import real_model, sample, smollm2, write
from benchmarks.repeats import repeats_plainly, runs_in
from benchmarks.slop import set_up
from bot.chat.admission import Asker
from bot.chat.conversation import Turn

ROWS = {"no pack": (), "repetition": ("repetition",)}
SAMPLING = {"temperature": 0.8, "max_tokens": 80}
CONTEXT = 2560


async def play(services, guild_id, scene):
    """Returns the replies to the recorded player's lines, each with its number of requests."""
    turns, replies = [], []
    for line in (each["content"] for each in scene["messages"] if each["role"] == "user"):
        turns.append(Turn(scene["player"], line[:300]))
        async with services.chat.admit(Asker(guild_id, len(turns))) as route:
            text, tally = await write(services.chat, route, turns)
        turns.append(Turn(None, text))
        replies.append((text, len(tally.requests)))
    return replies


def repeating(played, length):
    """Counts the replies that have a run of so many words from two earlier ones."""
    found = [
        repeats_plainly(text, [runs_in(earlier, length) for earlier, _ in replies[:at]], length)
        for replies in played
        for at, (text, _) in enumerate(replies)
        if at > 1
    ]
    return f"{sum(found)} of {len(found)}, {mean(found):.0%}"


async def main(model, first_line, count, keep_in):
    scenes = list({scene["character"]: scene for scene in sample("recorded-scenes.json")}.values())[:count]
    print("| Packs | Replies that repeat six words | Four words | Requests a reply |\n|---|---|---|---|")
    async with real_model(model, count, CONTEXT) as (app, relay):
        relay.first_line = first_line
        for number, (row, names) in enumerate(ROWS.items()):
            guilds = range(1 + number * count, 1 + (number + 1) * count)
            for guild_id, scene in zip(guilds, scenes, strict=True):
                await set_up(app.services, guild_id, names, SAMPLING)
                prompt = f"You play {scene['character']} in a role-play. {scene['card']}"
                await app.services.server_settings.set_prompt(guild_id, prompt)
            relay.seen.clear()  # So each row has the same seeds.
            played = await asyncio.gather(
                *(play(app.services, *each) for each in zip(guilds, scenes, strict=True))
            )
            requests = mean(requests for replies in played for _, requests in replies)
            print(f"| {row} | {repeating(played, 6)} | {repeating(played, 4)} | {requests:.2f} |", flush=True)
            if keep_in:
                (keep_in / f"scenes, {row}.json").write_text(json.dumps(played, indent=1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=["135M", "360M", "1.7B"], default="360M")
    parser.add_argument("--model", type=Path, help="a GGUF file to use instead")
    parser.add_argument("--first-line", default="", help="SmolLM3 needs '/no_think /system_override'")
    parser.add_argument("--scenes", type=int, default=8)
    parser.add_argument("--keep-in", type=Path, help="a folder to write the replies to")
    given = parser.parse_args()
    asyncio.run(main(given.model or smollm2(given.size), given.first_line, given.scenes, given.keep_in))
