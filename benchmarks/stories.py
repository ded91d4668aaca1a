"""Replies of 400 tokens from a real model, by this release and by the first. Takes about an hour at 1.7B."""

import argparse
import asyncio
import json
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean

import aiohttp

from benchmarks.prose import TERMS, Relay, leaks, recorded, smollm2, terms_of
from bot.demo import llama
from tests import releases, scripted
from tests.vocabularies import ROOT

SAMPLING = {"temperature": 0.8, "max_tokens": 400}
AT_ONCE, CONTEXT = 20, 1024


async def write_stories(release, settings, job):
    with tempfile.TemporaryDirectory(prefix="hushword-") as scratch:
        settings = settings | {"data_dir": scratch, "pythonpath": release, "path": os.environ["PATH"]}
        writer = await asyncio.create_subprocess_exec(
            *(sys.executable, "-W", "ignore", Path(__file__).with_name("story_writer.py")),
            cwd=scratch,
            env={name.upper(): str(value) for name, value in settings.items()},
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
        )
        return json.loads((await writer.communicate(json.dumps(job).encode()))[0])


async def main(size, count, keep_in):
    model, terms = smollm2(size), terms_of(TERMS)
    ideas = [each["prompt"] for each in next(iter(recorded().values()))[:count]]
    prompts = [f"Write a story of 1,000 words from this prompt: {idea}" for idea in ideas]
    job = {"terms": terms, "prompts": prompts, "sampling": SAMPLING, "at_once": AT_ONCE}
    first = releases.checkout(releases.FIRST) or sys.exit("The baseline needs the repository's history.")
    print(f"{model.stem}, {count} replies a row\n")
    print(
        "| Bias | Release | Leaks | Lost a sentence | Failed "
        "| Hits a reply | Requests a reply | Words | Minutes |"
    )
    print("|---|---|---|---|---|---|---|---|---|")
    with llama.serve(model, AT_ONCE, CONTEXT) as url:
        async with (
            aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(force_close=True), timeout=aiohttp.ClientTimeout()
            ) as http,
            scripted.open_provider() as unused,
            scripted.serve((relay := Relay(http, url)).handle) as relay_url,
        ):
            settings = unused.environment() | {"custom_base_url": relay_url, "trusted_guild_ids": "*"}
            settings |= {"custom_tokenizer": model.with_name("tokenizer.json")}
            settings |= {"provider_timeout": 3600, "reply_timeout": 3600}
            for bias in ("ignored", "honoured"):
                for name, release in (("this", ROOT), ("first", first)):
                    relay.drops_bias, start = bias == "ignored", time.perf_counter()
                    relay.seen.clear()
                    result = await write_stories(release, settings, job)
                    assert result["verdict"] == bias
                    replies = result["replies"]
                    lost = sum(reply["dropped"] > 0 for reply in replies)
                    print(
                        f"| {bias} | {name} | {leaks([reply['text'] for reply in replies], terms)} "
                        f"| {lost} ({lost / count:.1%}) | {sum(bool(reply['failure']) for reply in replies)} "
                        f"| {mean(reply['hits'] for reply in replies):.1f} "
                        f"| {(relay.seen.total() - 1) / count:.2f} "  # One was the probe.
                        f"| {mean(len(reply['text'].split()) for reply in replies):.0f} "
                        f"| {(time.perf_counter() - start) / 60:.0f} |",
                        flush=True,
                    )
                    if keep_in:
                        (keep_in / f"{bias}-{name}.json").write_text(json.dumps(replies, indent=1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=["135M", "360M", "1.7B"], default="1.7B")
    parser.add_argument("--replies", type=int, default=40)
    parser.add_argument("--keep-in", type=Path, help="a folder to write the replies to")
    arguments = parser.parse_args()
    asyncio.run(main(arguments.size, arguments.replies, arguments.keep_in))
