"""`hushword tokenizers`."""

from collections.abc import Sequence

import aiohttp

from bot.settings import Settings
from bot.vocab.library import Library, VocabularyError
from bot.vocab.shelf import Shelf


async def run(settings: Settings, action: str, keys: Sequence[str]) -> int:
    failures = 0
    async with aiohttp.ClientSession() as http:
        library = Library(settings, http, Shelf(settings.tokenizer_asset_dir, kept=1))
        for family in [library.families.named(key) for key in keys or library.families.all]:
            if action == "list":
                state = "here" if library.has(family) else "missing"
                print(f"{family.key:16} {state:8} {family.format:15} {family.source}")
                continue
            try:
                print(f"{family.key}: ready, {(await library.fetch(family)).facts.size:,} tokens", flush=True)
            except VocabularyError as error:
                print(f"{family.key}: {error}", flush=True)
                failures += 1
    return 1 if failures else 0
