"""Regenerate, the arrows and Continue, and that no fault loses a reply."""

import pytest

from bot.ui.chat import live
from tests.scripted import PREFILLS, event, fails, raw, says
from tests.world import labels


def last(world):
    return world.channel.history()[-1]


async def press(world, label):
    await world.env.advance_time(5)
    return await world.click(last(world), label, by=world.member)


@pytest.fixture
async def asked(world):
    await world.use(PREFILLS)
    world.provider.will("The first one.")
    await world.ask()
    return world


async def test_the_arrows_move_between_the_versions(asked):
    asked.provider.will("The second.")
    await press(asked, "Regenerate")
    assert labels(last(asked)) == ["Regenerate", "Continue", "◀", "2/2", "▶"]
    await press(asked, "◀")
    assert last(asked).content == "The first one."
    await press(asked, "▶")
    assert (last(asked).content, len(asked.provider.requests)) == ("The second.", 2)


async def test_a_reply_chain_follows_the_version_that_is_shown(asked):
    await press(asked, "Regenerate")
    await press(asked, "◀")
    await asked.ask("And?", reply_to=last(asked))
    assert asked.provider.last["messages"][-2]["content"] == "The first one."


async def test_an_earlier_version_does_not_bring_back_a_word_that_was_banned_since(asked):
    await press(asked, "Regenerate")
    await asked.bias("add", terms="first")
    await press(asked, "◀")
    assert last(asked).content.split() == ["The", "one."]


async def test_continue_writes_on_in_the_same_message(asked):
    asked.provider.will("Then came more.")
    await press(asked, "Continue")
    assert last(asked).content == "The first one. Then came more."
    assert {"role": "assistant", "content": "The first one."} in asked.provider.last["messages"]


async def test_continue_with_nothing_to_add_says_so(asked):
    asked.provider.will(says())
    assert "nothing to add" in (await press(asked, "Continue")).text


async def test_after_a_restart_the_shown_text_is_kept_as_a_version(asked):
    await asked.env.restart_bot(asked.app.make_bot())
    await press(asked, "Regenerate")
    await press(asked, "◀")
    assert last(asked).content == "The first one."


@pytest.mark.parametrize(
    "failure", [fails(401), raw(event("Another start "), 0.1)], ids=["at once", "midway"]
)
async def test_a_failed_regenerate_leaves_the_old_reply(asked, failure):
    asked.provider.will(failure)
    reply = last(asked)
    assert (await press(asked, "Regenerate")).text.startswith("⚠️")
    (kept,) = [message for message in asked.channel.history() if message.id == reply.id]
    assert (kept.content, labels(kept)) == ("The first one.", ["Regenerate", "Continue"])


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize(
    ("method", "path"), [("POST", "/channels/*/messages"), ("PATCH", "/channels/*/messages/*")]
)
async def test_a_reply_survives_discords_errors(world, monkeypatch, method, path, status):
    monkeypatch.setattr(live, "RETRY_SECONDS", (0.01,) * 6)
    await world.use()
    world.provider.will(says("One. ", 0.05, "Two."))
    world.env.inject_error(method, path, status=status, times=3)
    assert await world.reply() == "One. Two."


async def test_a_failed_request_starts_no_cooldown(world):
    await world.use()
    await world.run("config access set", cooldown=600)
    world.provider.will(fails(401))
    await world.ask()
    assert await world.reply() == "Very well."
    assert "cooldown" in await world.reply()
