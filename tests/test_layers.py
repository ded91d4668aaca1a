"""Packs, the server's list and the lists of channels, together."""

import json
import re

import pytest

from tests.test_list_commands import SORRY
from tests.world import GUILD, set_up


@pytest.fixture
async def places(world):
    """A category with a channel in it. `world.channel` is outside."""
    await world.use()
    category = world.guild.create_category("stories")
    channel = world.guild.create_text_channel("tavern", category=category)
    await world.env.settle()
    return category, channel


async def says(world, text, channel=None, asked="Hello?", **options):
    world.provider.script.clear()
    world.provider.will(f"Fine. {text}", *["???"] * 5)
    return (await world.reply(asked, channel=channel, **options)).removeprefix("Fine.").strip()


async def test_a_channels_ban_holds_only_in_that_channel(world, places):
    _, tavern = places
    assert f"In <#{tavern.id}>:" in (await world.bias("add", terms="sorry", channel=tavern)).text
    assert await says(world, "Sorry now.") == "Sorry now."
    assert "logit_bias" not in world.provider.last
    world.provider.requests.clear()
    assert "Sorry" not in await says(world, "Sorry now.", tavern)
    assert world.provider.requests[0].body["logit_bias"].keys() == SORRY
    assert await world.entries() == []


async def test_a_categorys_list_holds_in_its_channels_and_threads_and_the_narrowest_wins(world, places):
    category, tavern = places
    thread = await world.thread(tavern)
    await world.bias("add", terms="orbs", **{"with": "eyes"})
    await world.bias("add", terms="orbs", channel=category, **{"with": "gaze"})
    assert [await says(world, "Her orbs.", at) for at in (None, tavern, thread)] == [
        "Her eyes.",
        "Her gaze.",
        "Her gaze.",
    ]
    await world.bias("add", terms="orbs", channel=thread, bias=0)
    assert [await says(world, "Her orbs.", at) for at in (tavern, thread)] == ["Her gaze.", "Her orbs."]


async def test_an_exception_frees_the_word_its_forms_and_its_tokens(world, places):
    _, tavern = places
    await world.bias("add", terms="sorry")
    await world.bias("add", terms="whisper", forms=True)
    assert "is **allowed**" in (await world.bias("add", terms="whisper", bias=0, channel=tavern)).text
    assert await says(world, "She whispered.", tavern) == "She whispered."
    assert world.provider.last["logit_bias"].keys() == SORRY
    assert "whispered" not in await says(world, "She whispered.")


async def test_an_exception_for_a_name_leaves_the_word_banned(world, places):
    _, tavern = places
    await world.bias("add", terms="rose", **{"with": "tulip"})
    await world.bias("add", terms="Rose", bias=0, case=True, channel=tavern)
    assert await says(world, "I gave Rose a rose.", tavern) == "I gave Rose a tulip."


async def test_an_exception_that_matches_no_entry_is_pointed_out(world):
    await world.bias("add", terms="rose")
    assert "**does nothing**: no other entry" in (await world.bias("add", terms="rosemary", bias=0)).text


async def test_list_test_status_and_request_say_where_each_entry_is_from(world, places):
    _, tavern = places
    await world.run("config pack add", pack="ai-names")
    await world.bias("add", terms="sorry, hello")
    await world.bias("add", terms="hello", bias=0, channel=tavern)
    await world.bias("add", terms="ale", channel=tavern)
    listed = (await world.bias("list", at=tavern)).text
    assert f"`ale` **never shows** in my replies · from <#{tavern.id}>" in listed
    assert "`hello` is **overruled** here by a later list · from the server’s list" in listed
    assert "from the pack `ai-names`" in listed
    assert f"Other lists: <#{tavern.id}>" in (await world.bias("list")).text
    tried = (await world.bias("test", text="Hello, Elara. Ale?", at=tavern)).text
    assert "trips 2 entries" in tried
    assert f"catches `Ale` · from <#{tavern.id}>" in tried
    assert f"the server’s list (2), <#{tavern.id}> (2)" in (await world.run("config status", at=tavern)).text
    here, there = [await world.run("config request", at=at) for at in (None, tavern)]
    assert f"<#{tavern.id}> (2)" in there.text
    assert json.loads(await here.file())["logit_bias"] != json.loads(await there.file())["logit_bias"]


async def test_packs_and_channel_lists_stay_through_a_switch_and_get_the_new_ids(world, places):
    _, tavern = places
    await world.switch("nvidia")
    await world.bias("add", terms="sorry", channel=tavern)
    await world.run("config pack add", pack="dashes")
    await world.switch("openrouter")
    assert "—" not in await says(world, "It was late—too late.", tavern)
    assert world.provider.last["logit_bias"].keys() == SORRY


async def test_a_channels_list_is_removed_exported_uploaded_and_undone_by_itself(world, places):
    _, tavern = places
    await world.upload(["ale", "mead"], channel=tavern)
    assert f"comes from <#{tavern.id}>" in (await world.bias("remove", terms="ale")).text
    await world.bias("remove", terms="ale", channel=tavern)
    assert await (await world.bias("export", format="text", channel=tavern)).file() == b'"mead"\n'
    assert f"brought back `ale` in <#{tavern.id}>" in (await world.bias("undo")).text
    assert b"ale" in await (await world.bias("export", channel=tavern)).file()


async def test_a_pack_works_at_once_on_a_provider_that_takes_no_bias(world):
    await world.switch("google")
    assert "`ai-names` is on" in (await world.run("config pack add", pack="ai-names")).text
    assert "Elara" not in await says(world, "I met Elara.")
    assert len(world.provider.requests) == 1
    assert "Elara" not in await world.dump()
    await world.run("config pack remove", pack="ai-names")
    assert await says(world, "I met Elara.") == "I met Elara."


async def test_a_pack_sends_its_bias_also_after_a_restart(start_world):
    async with start_world() as world:
        await world.use()
        await world.run("config pack add", pack="cliches")
        await world.ask()
        sent = world.provider.last["logit_bias"]
    async with start_world() as world:
        await world.ask()
        assert world.provider.last["logit_bias"] == sent != {}


async def test_a_pack_leaves_a_name_that_a_player_or_the_prompt_has(world):
    await world.use()
    await world.run("config pack add", pack="ai-names")
    elara = world.guild.add_member(world.env.create_user("Elara the Bold"))
    assert await says(world, "Hello, Elara.", by=elara) == "Hello, Elara."
    assert await says(world, "Hello, ELARA.", asked="This is my sister Elara.") == "Hello, ELARA."
    assert await says(world, "Hello, Elara.") != "Hello, Elara."
    await world.submit(await world.run("config prompt"), "You are Elara.")
    assert await says(world, "I am Elara.") == "I am Elara."


async def test_a_pack_leaves_a_realm_whose_people_a_player_is_named_for(world):
    await world.use()
    await world.run("config pack add", pack="ai-names")
    guard = world.guild.add_member(world.env.create_user("Eldorian Guard"))
    assert await says(world, "An Eldorian guards Eldoria.", by=guard) == "An Eldorian guards Eldoria."


async def test_allowing_one_form_of_a_packs_name_allows_the_others(world):
    await world.use()
    await world.run("config pack add", pack="ai-names")
    await world.bias("add", terms="Ashworths", bias=0)
    assert await says(world, "The Ashworths left Ashworth Hall.") == "The Ashworths left Ashworth Hall."


@pytest.mark.parametrize("bias", [-100, -5])
async def test_a_pack_still_replaces_a_name_whose_plural_a_list_holds_down(world, bias):
    await world.use()
    await world.run("config pack add", pack="ai-names")
    await world.bias("add", terms="Ashworths", bias=bias)
    assert re.fullmatch(r"Lady (?!Ashworth)\w+ left\.", await says(world, "Lady Ashworth left."))


async def test_the_servers_own_ban_holds_for_a_players_name_too(world):
    await world.use()
    await world.run("config pack add", pack="ai-names")
    await world.bias("add", terms="Elara", **{"with": "friend"})
    elara = world.guild.add_member(world.env.create_user("Elara"))
    assert await says(world, "Hello, Elara.", by=elara) == "Hello, friend."


async def test_a_packs_entry_is_allowed_with_an_exception_and_not_removed(world):
    await world.use()
    await world.run("config pack add", pack="ai-names")
    assert "add it with `bias:0`" in (await world.bias("remove", terms="Elara")).text
    await world.bias("add", terms="elara", bias=0)
    assert await says(world, "I met Elara.") == "I met Elara."


async def test_only_the_first_switch_offers_the_packs(world):
    await world.click(await world.switch("openrouter"), "Add cliches")
    assert "`cliches` is **on**" in (await world.run("config pack list")).text
    assert "Add dashes" not in (await world.switch("nvidia")).buttons


@pytest.mark.parametrize("pack", ["cliches", "ai-names", "dashes", "not-x-but-y", "assistant-speak"])
async def test_a_pack_can_be_read_before_it_is_on(world, pack):
    assert "Page 1 of" in (await world.run("config pack show", pack=pack)).text


async def test_a_pack_shows_each_entrys_edit(world):
    text = (await world.run("config pack show", pack="cliches")).text
    assert "`heart pounded in her chest` **goes with its clause** or **becomes** `heart beat hard`" in text


async def test_servers_share_a_packs_compiled_form(app):
    for guild_id, model in ((GUILD, "openai/gpt-4o"), (GUILD + 1, "openai/gpt-4")):
        await set_up(app, guild_id, model=model)
        await app.services.packs.turn(guild_id, "cliches", on=True)
    one, other = [(await app.planner.get(each)).stack.base[0].rules for each in (GUILD, GUILD + 1)]
    assert one.matcher is other.matcher
    assert one.bias != other.bias


async def test_a_packs_regex_is_shown_by_its_example(world):
    await world.run("config pack add", pack="dashes")
    shown = await world.run("config pack show", pack="dashes"), await world.bias("test", text="So—no.")
    for each in shown:
        assert "the pattern in `It was late—too late.` is **replaced**" in each.text
        assert "$1" not in each.text
