"""Side requests leave a key's scarce requests to the user's own messages."""

import logging
import time
from email.utils import formatdate

import pytest

from bot.errors import Cause
from bot.providers.rate_limits import RateLimits, seconds_to_wait
from tests.scripted import fails, obeys, says
from tests.serving import HELLO

CLICHE = "A shiver ran down her spine when Tom confessed."
FREE = "deepseek/deepseek-v4-flash:free"


@pytest.fixture
async def limited(start, provider):
    """`serve`, after a side request has met a rate limit."""
    served = await start(["sorry"], packs=["cliches"])
    provider.will(CLICHE, fails(429, retry_after="600"))
    assert await served.text() == CLICHE
    assert len(provider.requests) == 2
    return served


async def test_after_a_rate_limit_later_replies_make_no_side_request(limited, provider):
    provider.will(f"{CLICHE} I am sorry that he did.")
    assert await limited.text() == f"{CLICHE} I am … that he did."
    assert len(provider.requests) == 3


async def test_under_a_rate_limit_a_single_sentence_with_a_ban_is_still_delivered(limited, provider):
    provider.will("I am sorry that Tom took the key.")
    assert await limited.text(stream=False) == "I am … that Tom took the key."


async def test_another_key_is_not_held_back(limited, provider):
    provider.will("I am sorry that he did.", obeys("sad"))
    answer = await limited.send(key="sk-another-0123456789", json={"model": "m", "messages": HELLO})
    assert (await answer.json())["choices"][0]["message"]["content"] == "I am sad that he did."


async def test_the_terminal_names_a_rate_limit_once(limited, provider):
    provider.will(CLICHE, CLICHE)
    await limited.text()
    await limited.text()
    assert sum("rate limit" in line and "10 minutes" in line for line in limited.lines) == 1


def test_a_limit_ends_at_its_reset():
    now = [0.0]
    limits = RateLimits(lambda: now[0])
    limits.note("url", "key", Cause.RATE, 30)
    now[0] = 29
    assert limits.seconds_left("url", "key") == 1
    now[0] = 31
    assert limits.seconds_left("url", "key") == 0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("retry-after", lambda: "90"),
        ("retry-after", lambda: formatdate(time.time() + 90, usegmt=True)),
        ("x-ratelimit-reset", lambda: int((time.time() + 90) * 1000)),
        ("x-ratelimit-reset-requests", lambda: "1m30s"),
        ("retrydelay", lambda: "90s"),
    ],
)
def test_a_reset_is_read_in_each_providers_form(name, value):
    assert seconds_to_wait({name: value()}, Cause.RATE) == pytest.approx(90, abs=10)


async def test_a_free_tier_spends_no_request_on_a_preference(start, provider):
    served = await start(name="openrouter", packs=["cliches"])
    provider.will(CLICHE)
    assert await served.text(model=FREE) == CLICHE
    assert len(provider.requests) == 1


async def test_a_free_tier_still_mends_a_ban(start, provider):
    served = await start(["sorry"], "openrouter")
    provider.will("I am sorry that he did.", obeys("sad"))
    assert await served.text(model=FREE) == "I am sad that he did."


async def test_the_terminal_names_a_free_tier_once(start):
    served = await start(name="openrouter", packs=["cliches"])
    await served.text(model=FREE)
    await served.text(model=FREE)
    assert sum("free tier" in line for line in served.lines) == 1


async def test_the_status_and_the_log_name_a_rate_limit(world, caplog):
    caplog.set_level(logging.INFO, "bot")
    await world.use()
    await world.run("config pack add", pack="cliches")
    assert "rate limit" not in (await world.run("config status")).text
    world.provider.will(CLICHE, fails(429, retry_after="600"), CLICHE)
    assert [await world.reply(), await world.reply()] == [CLICHE, CLICHE]
    status = (await world.run("config status")).text
    assert "repairs make no request for 10 minutes" in status
    assert "left as written" in status
    assert caplog.text.count("has set a rate limit") == 1


async def test_the_status_names_a_free_tier(world):
    await world.use(FREE)
    await world.run("config pack add", pack="cliches")
    assert "on a free tier" in (await world.run("config status")).text


async def test_a_reply_on_a_free_tier_makes_at_most_six_more_requests(start, provider):
    served = await start(["sorry"], "openrouter")
    provider.default = says(" ".join(f"I am sorry that he took {number} keys." for number in range(12)))
    assert "sorry" not in await served.text(model=FREE)
    assert len(provider.requests) == 7
