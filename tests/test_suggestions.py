"""`suggest` finds a speaker's habits, and offers a ban, a limit or a nudge for each."""

import pytest

from tests.scenes import add_character, open_stage

GESTURE = "tilts her head"
REPLIES = [
    "Rain falls on the glimmering roof. Mira tilts her head.",
    "Nobody came to the glimmering gate today.",
    "Bread is on the table, and Mira tilted her head at it.",
    "A dog barks twice by some glimmering pond.",
    "Supper can wait, so Mira tilts her head and counts coins.",
]


@pytest.fixture
def world_settings():
    return {"message_content_intent": True}


@pytest.fixture
async def talked(world):
    await world.use()
    for reply in REPLIES:
        await world.bot.get_channel(world.channel.id).send(reply)
    return world


async def offered(world):
    return [option.label for option in (await world.bias("suggest")).options]


async def test_a_gesture_in_two_tenses_comes_first_and_then_an_overused_word(talked):
    found = await offered(talked)
    assert found[0] == GESTURE
    assert "glimmering" in found
    assert [each for each in found if "head" in each] == [GESTURE]


async def test_trackers_and_names_that_are_words_are_not_offered(world):
    await world.use()
    for reply in REPLIES:
        text = f"> {reply} Ask Rose!\n\n**Stamina:** 9 | **Location:** Gilded Lantern\nMorale: fine"
        await world.bot.get_channel(world.channel.id).send(text)
    found = " ".join(await offered(world))
    assert "glimmering" in found
    assert [word for word in ("stamina", "location", "lantern", "morale", "rose") if word in found] == []


async def test_a_scenes_names_props_and_grammar_are_not_offered(world):
    stage = await open_stage(world)
    for number, reply in enumerate(REPLIES):
        turn = ("Now", "Soon", "Later", "Today", "Twice")[number]
        world.provider.will(
            f"{reply} For Jamie, {turn.lower()}. The ficus! {turn}, she didn't. {turn} toward the {turn}."
        )
        await stage.say("Mira?")
    found = " ".join(await offered(world))
    assert "glimmering" in found
    assert [word for word in ("jamie", "ficus", "didn't", "toward") if word in found] == []


@pytest.mark.parametrize(
    ("reply", "tic"),
    [
        ("Er ist nicht {} und hat auch eine Gänsehaut.", "gänsehaut"),
        ("{} is the heft of {}.", "the heft of"),
        ("{}, his ministrations.", "ministrations"),
    ],
)
async def test_a_german_noun_a_frame_and_a_cliche_are_offered_in_a_scene(world, reply, tic):
    stage = await open_stage(world)
    for word in ("alt", "hier", "warm", "still", "wild"):
        world.provider.will(reply.replace("{}", word))
        await stage.say("Mira?")
    assert tic in " ".join(await offered(world)).lower()


async def test_a_gesture_that_a_player_wrote_is_no_habit(talked):
    await talked.member.send(talked.channel, "I love it when she tilts her head.")
    assert GESTURE not in await offered(talked)


async def test_a_gesture_that_two_characters_make_once_each_is_no_habit(world):
    stage = await open_stage(world)
    await add_character(world, name="Odile")
    await stage.run("scene join", character="Odile")
    for name, reply in zip(("Mira", "Mira", "Odile", "Odile"), REPLIES, strict=False):
        world.provider.will(reply.replace("Mira", name))
        await stage.say(f"{name}?")
    world.provider.will("Look at that glimmering sea.")
    await stage.say("Mira?")
    assert not [each for each in await offered(world) if "head" in each]


@pytest.mark.parametrize(
    ("menu", "phrase", "value", "limit"),
    [
        ("Ban", GESTURE, -100, None),
        ("Limit", GESTURE, -100, 5),
        ("Nudge", GESTURE, -10, None),
        ("Nudge", "glimmering", -5, None),
    ],
)
async def test_each_menu_adds_its_kind_of_entry(talked, menu, phrase, value, limit):
    await talked.pick(await talked.bias("suggest"), phrase, menu=menu)
    (entry,) = await talked.entries()
    assert (entry["text"], entry["value"], entry.get("limit")) == (phrase, value, limit)


async def test_picks_from_two_menus_are_undone_one_by_one(talked):
    shown = await talked.bias("suggest")
    await talked.pick(shown, GESTURE, menu="Limit")
    await talked.pick(shown, "glimmering", menu="Ban")
    await talked.bias("undo")
    assert await talked.values() == {GESTURE: -100}


async def test_a_limited_phrase_is_not_offered_again(talked):
    await talked.bias("add", terms=GESTURE, limit=3)
    assert GESTURE not in await offered(talked)
