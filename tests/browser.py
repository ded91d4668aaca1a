"""simcord's preview and the page of `serve` in Chromium."""

import json
import shutil
from contextlib import asynccontextmanager
from dataclasses import dataclass

from playwright.async_api import Page, async_playwright


def chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@dataclass
class Browser:
    page: Page

    async def settled(self):
        await self.page.wait_for_function("() => window.simcordPreview?.ready", timeout=90_000)
        return await self.page.inner_text("#channel-message-list")

    async def say(self, text):
        await self.page.fill("#channel-composer-input", text)
        await self.page.click("#send-message")
        return await self.settled()

    async def command(self, name, **required):
        """Runs a slash command in the preview. An option that is not text is uploaded as a JSON file."""
        await self.page.fill("#channel-composer-input", f"/{name}")
        await self.page.locator(".command-entry", has=self.page.get_by_text(f"/{name}", exact=True)).click()
        for option, value in required.items():
            field = self.page.locator(f"input[data-option={option}]")
            if isinstance(value, str):
                await field.fill(value)
            else:
                file = {
                    "name": "list.json",
                    "mimeType": "application/json",
                    "buffer": json.dumps(value).encode(),
                }
                await field.set_input_files(file)
        await self.page.click("#send-message")
        return await self.settled()


@asynccontextmanager
async def open_tab(width=1100, height=760):
    async with async_playwright() as driver:
        browser = await driver.chromium.launch(executable_path=chromium())
        yield await browser.new_page(viewport={"width": width, "height": height})
        await browser.close()


async def select(tab, first, last):
    """Selects the words of the newest reply from `first` to `last`, as a drag with the mouse does."""
    script = """(text, [first, last]) => {
        const nodes = [...text.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE);
        const [from, to] = [first, last].map((words) => nodes.find((node) => node.data.includes(words)));
        const end = to.data.indexOf(last) + last.length;
        getSelection().setBaseAndExtent(from, from.data.indexOf(first), to, end);
    }"""
    await tab.locator("article .text").first.evaluate(script, [first, last])


@asynccontextmanager
async def open_browser(env, channel, viewer, height=760):
    async with (
        env.preview(channel, viewers=[viewer], layout="channel") as preview,
        open_tab(1100, height) as page,
    ):
        await page.goto(preview.url)
        await Browser(page).settled()
        yield Browser(page)
