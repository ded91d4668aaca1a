"""A form, a reset or a deletion changes only what it names."""

from tests import cards
from tests.scenes import add_character
from tests.test_characters import exported, fill
from tests.world import GUILD, Shown

SHOWN = {name: cards.FIELDS[name] for name in ("name", "description", "personality", "scenario", "first_mes")}


async def test_a_stale_character_form_is_refused_with_its_text(world):
    await add_character(world)
    older, newer = [await world.run("character edit", character="Mira") for _ in range(2)]
    await fill(world, newer, **SHOWN | {"description": "A smith."})
    shown = await fill(world, older, **SHOWN | {"personality": "An hour's work."})
    assert "changed while this form was open" in shown.text
    assert b"An hour's work." in await shown.file()
    assert await exported(world) == cards.v2(description="A smith.")


async def test_a_new_picture_hands_back_the_card_with_the_old_one(world):
    await world.run("character import", file=("mira.png", cards.as_png(cards.v2())))
    before = await (await world.run("character export", character="Mira")).file()
    form = await world.run("character edit", character="Mira", picture=("a.png", cards.picture(colour="red")))
    assert await (await fill(world, form, **SHOWN)).file() == before


async def test_a_stale_prompt_form_is_refused_with_its_text(world):
    older, newer = [await world.run("config prompt") for _ in range(2)]
    await world.submit(newer, "Keep it PG.")
    assert await (await world.submit(older, "Be a pirate.")).file() == b"Be a pirate."
    assert await world.app.services.server_settings.prompt(GUILD) == "Keep it PG."


async def test_a_change_to_another_setting_leaves_a_form_good(world):
    form = await world.run("config prompt")
    await world.run("config access set", cooldown=5)
    assert "Saved the prompt" in (await world.submit(form, "Be a pirate.")).text


async def test_an_editor_who_lost_the_role_meanwhile_gets_the_text_back(world):
    role = world.guild.create_role("Editors")
    editor = world.guild.add_member(world.env.create_user("editor"), roles=[role])
    await world.run("config access set", editor_role=role)
    form = await world.run("character create", by=editor)
    await world.run("config access set", editor_role=world.guild.default_role)
    shown = Shown(await editor.submit_modal(form.result, {"name": "Tobin", "description": "An hour's work."}))
    assert b"An hour's work." in await shown.file()
    assert "No characters yet" in (await world.run("character list")).text


async def test_a_refused_key_is_not_handed_back(world):
    shown = await world.switch("openrouter", key="sk-ünusual")
    assert ("not an API key" in shown.text, shown.message.attachments) == (True, [])


async def test_resetting_access_empties_only_the_channels_and_roles(world):
    role = world.guild.create_role("Editors")
    limits = {"cooldown": 9, "max_replies": 2, "daily_tokens": 500, "member_daily_tokens": 50}
    await world.run("config access set", editor_role=role, **limits)
    before = (await world.app.store.config(GUILD)).access
    await world.run("config access allow", channel=world.channel, role=role)
    await world.run("config access reset")
    assert (await world.app.store.config(GUILD)).access == before


async def test_the_question_of_delete_data_names_all_that_role_play_stores(world):
    text = (await world.run("config delete-data")).text
    named = ("characters", "lorebooks", "scenes", "notes", "recaps", "personas")
    assert [each for each in named if each not in text] == []


async def test_a_replaced_format_comes_back_with_the_undo_that_the_answer_names(world):
    await world.use()
    await world.run("config output set", kind="choice", value="left, right")
    assert "undo" in (await world.run("config output set", kind="choice", value="up, down")).text
    await world.bias("undo")
    assert "left, right" in (await world.run("config output show")).text


async def test_a_replaced_list_comes_back_with_the_undo_that_the_answer_names(world):
    await world.use()
    await world.bias("add", terms="smirk", forms=True, limit=3)
    before = await world.entries()
    assert "undo" in (await world.upload(b'["tapestry"]', mode="replace")).text
    await world.bias("undo")
    assert await world.entries() == before
