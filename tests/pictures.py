"""Takes the pictures of the docs, with a real model."""

import asyncio
import sys
import tempfile
from pathlib import Path

from bot import packs
from bot.demo import convert, llama, serving, session, tour
from bot.serve.server import ServeOptions, open_server
from tests.browser import open_browser, open_tab
from tests.scripted import open_provider


async def _picture_of_discord(settings, path):
    async with session.open_stage(settings) as stage:
        setup = stage.env.guild.create_text_channel("setup")
        await stage.admin.slash(setup, "config provider switch", provider="custom")
        samplers = {"temperature": 0.0, "max-tokens": 80, "repetition-penalty": 1.0}
        await stage.admin.slash(setup, "config sampling set", **samplers)
        async with open_browser(stage.env, stage.channel, stage.admin, 750) as browser:
            await browser.say(f"<@{stage.bot_id}> {tour.COPY}")
            phrase = tour.phrase_in(stage.channel.history()[-1].content)
            await browser.command("config logit-bias add", terms=phrase)
            await browser.say(f"<@{stage.bot_id}> {tour.COPY}")
            await browser.page.locator("#preview-app").screenshot(path=path)


async def _picture_of_the_page(settings, model, path):
    async with (
        open_server(settings, ServeOptions("custom", packs.NAMES)) as server,
        open_tab(1200, 860) as tab,
    ):
        await serving.send_prompts(server.url, model)
        await tab.goto(server.page_url)
        await tab.locator("#chart span").first.wait_for()
        await tab.locator("#overused-text:not(:empty), #overused li").first.wait_for()
        await tab.screenshot(path=path)


async def _take_pictures(folder):
    model = convert.demo_model(llama.cache_folder())
    with tempfile.TemporaryDirectory() as scratch, llama.serve(model) as url:
        async with open_provider() as provider:
            tokenizer = str(model.with_name("tokenizer.json"))
            settings = session.demo_settings(provider.settings(), Path(scratch), url, tokenizer)
            await _picture_of_discord(settings, folder / "screenshot.png")
            await _picture_of_the_page(settings, model.stem, folder / "page.png")


if __name__ == "__main__":
    asyncio.run(_take_pictures(Path(sys.argv[1])))
