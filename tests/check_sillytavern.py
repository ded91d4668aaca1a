"""Drives the real SillyTavern in Chromium, through `serve`, to a real model on llama.cpp."""

import re

import pytest

from tests import sillytavern
from tests.browser import open_tab
from tests.gateway import until
from tests.serving import starter

# So common that each run meets some. A phrase has no token, so the bias cannot keep it out.
BANS = [
    "story",
    "sea",
    "it is",
    "it was",
    "of a",
    *(f"{word} the" for word in ("of", "in", "on", "to", "and")),
]
_BANNED = re.compile(rf"(?i)\b({'|'.join(BANS)})\b")
ASKED = "Tell me a long tale about the harbour."
_TRIES = 6  # The model may end a reply before it can be stopped, or add nothing to it.


def chat(source, *steps):
    return [
        ("#main_api", "openai"),
        ("#chat_completion_source", source),
        *steps,
        ("#api_button_openai", None),
    ]


def text(kind):
    steps = ("#main_api", "textgenerationwebui"), ("#textgen_type", kind), (f"#{kind}_api_url_text", "{root}")
    return [*steps, ("#api_button_textgenerationwebui", None)]


# The provider of `serve`, the steps of docs/serve.md, the boxes to tick, and any slash command.
SET_UPS = {
    "custom": ("custom", chat("custom", ("#custom_api_url_text", "{root}/v1")), [], ""),
    "claude": (
        "anthropic",
        chat(
            "claude",
            ("b[data-i18n='Reverse Proxy']", None),
            ("#openai_reverse_proxy", "{root}/v1"),
            ("#openai_proxy_access_key", "sk-ant-0123456789"),
        ),
        ["#continue_prefill"],
        "/model claude-haiku-4-5",
    ),
    "llamacpp": ("custom", text("llamacpp"), ["#streaming_textgenerationwebui"], ""),
    "generic": ("custom", text("generic"), ["#streaming_textgenerationwebui"], "/instruct ChatML"),
}


@pytest.fixture(scope="module")
def tavern_server(tmp_path_factory):
    with sillytavern.running(data := tmp_path_factory.mktemp("sillytavern")) as url:
        yield url, data


def words(said):
    """SillyTavern trims a reply, and takes the speaker's name off it."""
    return "".join(said.replace("Mira:", "").split())


@pytest.mark.parametrize("set_up", SET_UPS)
async def test_send_swipe_continue_and_stop_show_no_ban_and_lose_nothing(
    tavern_server, real_model, provider, tmp_path, kept_counts, set_up
):
    (url, data), (name, steps, boxes, command) = tavern_server, SET_UPS[set_up]
    sillytavern.reset_settings(data)
    async with starter(provider, tmp_path) as start, open_tab(1400, 1000) as page:
        served = await start(BANS, name, ["cliches", "repetition"], **{f"{name}_base_url": real_model[0]})
        tavern = sillytavern.Tavern(page)
        await tavern.open(url)
        await tavern.connect((field, value and value.format(root=served.root)) for field, value in steps)
        for box in boxes:
            await tavern.tick(box)
        await tavern.command(command or "/pass")

        async def after(*actions):
            """Returns the reply in SillyTavern, the reply on the page, and the terminal's line."""
            count = len(served.lines)
            for action in actions:
                await action
            said = await tavern.reply()
            line = await until(lambda: next((each for each in served.lines[count:] if " hit" in each), None))
            newest = (await served.page("state"))["replies"][-1]
            recorded = "".join(part["text"] for part in newest["parts"])
            print(f"{line}\n    {said!r}")
            return said, recorded, line

        said, recorded, _ = await after(tavern.send(ASKED))
        assert words(said) == words(recorded) != ""
        for _ in range(_TRIES):
            swiped, recorded, _ = await after(tavern.swipe())
            assert words(said) != words(swiped) == words(recorded)
            said, recorded, _ = await after(tavern.go_on())
            if said != swiped:
                break
        assert words(said).startswith(words(swiped))
        assert words(said) in (words(recorded), words(swiped + recorded))
        assert said != swiped
        for _ in range(_TRIES):
            said, recorded, line = await after(tavern.send(ASKED), tavern.stop_at_first_text())
            if "hung up" in line:
                break
        assert "hung up" in line
        assert words(recorded).startswith(words(said))
        said, recorded, _ = await after(tavern.send("And then?"))
        assert words(said) == words(recorded)
        assert not list(filter(_BANNED.search, await tavern.ever_shown()))
        assert any("extra tokens" in line for line in served.lines)
        assert (await tavern.errors(), [line for line in served.lines if "Answered" in line]) == ([], [])
