"""`test`, `preview` and `/config request` tell what really holds."""

import json

import pytest

from tests.scenes import add_character, open_stage
from tests.test_decoding import logprobs

pytestmark = pytest.mark.message_content


@pytest.fixture
async def stage(stage, world):
    await world.bias("add", terms="sorry", character="Mira")
    return stage


@pytest.mark.parametrize("model", ["openai/gpt-4o", "acme/mystery"])
async def test_the_preview_marks_a_banned_word_whether_or_not_it_has_a_token(world, model):
    await world.use(model)
    await world.bias("add", terms="Oh, /^Ah\\b/")
    world.provider.default = logprobs(Oh=0.25, Ah=0.25, Well=0.25)
    shown = await world.bias("preview", prompt="Hello")
    for row in ("~~`Oh`~~ 25.0% → **banned**", "~~`Ah`~~ 25.0% → **banned**", "`Well` 25.0% → 50.0%"):
        assert row in shown.text


@pytest.mark.parametrize("cap", ["daily_tokens", "member_daily_tokens"])
async def test_the_preview_obeys_the_daily_caps(world, cap):
    await world.use()
    world.provider.default = logprobs(Oh=0.5)
    await world.bias("preview", prompt="Hello")
    await world.run("config access set", **{cap: 1})
    assert "tokens for today" in (await world.bias("preview", prompt="Hello")).text
    assert len(world.provider.requests) == 1


async def test_the_request_in_a_scene_is_the_one_that_its_character_gets(stage):
    world = stage.world
    await stage.say("The door is open.")
    shown = await stage.run("config request")
    await stage.say(f"{world.mention} (your message)", by=world.admin)
    assert json.loads(await shown.file()) == world.provider.last
    assert "23045" in world.provider.last["logit_bias"]


async def test_the_test_command_in_a_scene_uses_its_characters_list(stage):
    shown = await stage.world.bias("test", text="I am sorry.")
    assert "trips 1 entry" in shown.text
    assert "for the character `mira`" in shown.text


async def test_the_test_command_uses_the_character_of_the_channel_that_it_is_given(stage):
    world, other = stage.world, stage.world.guild.create_text_channel("other")
    assert "passes" in (await world.bias("test", at=other, text="I am sorry.")).text
    assert "trips" in (await world.bias("test", at=other, text="I am sorry.", channel=stage.channel)).text


async def test_the_test_command_in_a_scene_takes_another_character_by_name(stage):
    await add_character(stage.world, name="Odile")
    await stage.run("scene join", character="Odile")
    assert "passes" in (await stage.world.bias("test", text="I am sorry.", character="Odile")).text


async def test_the_test_command_in_a_scene_spares_the_names_in_its_card(world):
    await open_stage(world, description="Her sister is Elara.")
    await world.run("config pack add", pack="ai-names")
    assert "passes" in (await world.bias("test", text="Then Elara came.")).text
    assert "trips" in (await world.bias("test", text="Then Kael came.")).text


async def test_the_status_and_the_list_in_a_scene_have_its_characters_entries(stage):
    assert "1 banned" in (await stage.run("config status")).text
    assert "`sorry`" in (await stage.world.bias("list")).text


async def test_a_term_that_is_added_in_a_scene_goes_to_the_server(stage):
    await stage.world.bias("add", terms="moist")
    assert await stage.world.values() == {"moist": -100}
