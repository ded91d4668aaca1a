"""Whoever is in the story keeps their name, and a stand-in is one person's for a whole conversation."""

import re

import pytest

from bot.rules import cast
from tests.engines import pack_rules
from tests.scenes import open_stage
from tests.serving import HELLO, starter

INN = "Your sister Lyra and her husband Kael run the inn."
STAND_INS = ("Judith", "Marian", "Corinne")


@pytest.fixture
def world_settings():
    return {"message_content_intent": True}


@pytest.fixture
async def start(provider, tmp_path):
    async with starter(provider, tmp_path) as function:
        yield lambda: function(packs=["ai-names"])


@pytest.fixture
async def posted(start, provider):
    """Gives a function that tells what `serve` makes of a reply in a conversation."""
    served = await start()

    async def function(written, *turns, by=served):
        provider.will(written)
        return await by.text([{"role": role, "content": text} for role, text in turns])

    return function


async def test_the_greetings_names_stay(posted):
    assert await posted("Lyra calls Kael.", ("assistant", INN), ("user", "I go in.")) == "Lyra calls Kael."


async def test_an_earlier_replys_names_stay(posted):
    turns = ("user", "Hi."), ("assistant", INN), ("user", "I go in.")
    assert await posted("Lyra calls Kael.", *turns) == "Lyra calls Kael."


@pytest.mark.parametrize(
    ("told", "written"),
    [
        ("You serve the Ashworths.", "Lady Ashworth rang the bell."),
        ("She is a Valorian knight.", "She rode home to Valoria."),
        ("You serve Lord Voss of Eldoria.", "The Vosses hate all Eldorians."),
    ],
)
async def test_a_family_or_realm_keeps_its_name_in_every_form(posted, told, written):
    assert await posted(written, ("system", told), ("user", "Hi.")) == written


@pytest.mark.parametrize(
    ("written", "shape"),
    [
        ("The Ashworths live at Ashworth Hall.", r"The (\w+)s live at \1 Hall\."),
        ("The Valorian army left Valoria.", r"The (\w+)ian army left \1(?:ia)?\."),
    ],
)
async def test_a_family_or_realm_gets_one_stand_in_for_all_its_forms(posted, written, shape):
    new = await posted(written, ("user", "Hi."))
    assert new != written
    assert re.fullmatch(shape, new)


async def test_a_family_does_not_take_the_name_of_another(posted):
    new = await posted("The Ashworths hate the Tilleys, the Bancrofts and the Henshaws.", ("user", "Hi."))
    assert len(set(re.findall(r"[A-Z]\w+s\b", new)) - {"Ashworths"}) == 4


async def test_a_familys_stand_in_holds_for_one_of_them_in_a_later_reply(posted):
    first = await posted("The Ashworths rule here.", ("user", "Hi."))
    name = first.split()[1].removesuffix("s")
    turns = ("user", "Hi."), ("assistant", first), ("user", f"I greet {name}.")
    assert await posted("Lady Ashworth bowed.", *turns) == f"Lady {name} bowed."


async def test_a_name_in_the_prefill_stays(posted):
    assert "Lyra" in await posted(" Then Lyra left.", ("user", "Hi."), ("assistant", "Lyra came in."))


@pytest.mark.parametrize(
    "earlier",
    [
        "<think>Call her Elara?</think>She waves.",
        "Judith waves.\n```\nPresent: Elara\n```",
        'Judith waves.\n{"Elara": {"trust": 5}}',
        'Judith waves. "Hola, me llamo Elara y soy la dueña de esta casa."',
    ],
)
async def test_a_name_that_an_earlier_reply_had_only_outside_its_story_is_replaced(posted, earlier):
    turns = ("user", "Hi."), ("assistant", earlier), ("user", "Go on.")
    assert "Elara" not in await posted("Then Elara left.", *turns)


async def test_a_stand_in_holds_after_a_later_reply_had_the_name_in_code_alone(posted):
    first = await posted("Elara waves.", ("user", "Hi."))
    turns = (
        ("user", "Hi."),
        ("assistant", first),
        ("user", "Who?"),
        ("assistant", "`Elara`"),
        ("user", "And?"),
    )
    assert await posted("Elara waves.", *turns) == first


async def test_a_stammered_name_is_replaced_with_its_stammer(posted):
    assert await posted('"E-Elara?"', ("user", "Hi.")) in {f'"{name[0]}-{name}?"' for name in STAND_INS}


async def test_names_that_the_prompt_warns_against_are_replaced(posted):
    text = await posted(
        "Elara greets Voss.", ("system", "Never use the names Elara or Voss."), ("user", "Hi.")
    )
    assert not re.search("Elara|Voss", text)


@pytest.mark.parametrize(
    "prompt",
    [
        "Do not use names like Kael, Elara, or Lyra.",
        'Don\'t use the name "Elara".',
        "Avoid cliché names (e.g. Elara, Kael).",
        "Avoid overused fantasy names such as Elara and Lyra when you add characters.",
        "Banned names: Lyra, Elara, Kael",
        "<banned_names>\nLyra\nElara\n</banned_names>",
        "Names to avoid:\n- Lyra\n- Elara\n- Kael\n\nWrite well.",
        "NEVER name a character Elara.",
        "The names Elara and Kael are forbidden.",
        "Use fresh names. No Elara, no Kael.",
        "Give NPCs original names, not Elara or Kael.",
        "Pick unusual names instead of Elara or Lyra.",
        "Banned words: ozone, ministrations, Elara, Kael",
        "Forbidden names:\n- First names: Lyra, Elara\n- Surnames: Voss",
        "BANNED NAMES (do not use):\nFemale: Lyra, Elara",
        "## Banned Names\nThe following names are overused and must never appear:\n\n- Elara",
        "Names to avoid:\n- Lyra (overused)\n- Elara (overused)",
        "Names to avoid: Sarah Chen, Dr. Aris Thorne, Elara Voss",
        "Stay away from names like Elara.",
        "Exclude the following names: Elara, Kael",
        "Blacklist: elara, lyra, kael",
        "Do NOT, under any circumstances, use the name Elara.",
        '{"avoid_names": ["Lyra", "Elara"]}',
        "No uses los nombres Elara o Kael.",
        "Kael and Elara are banned names.",
        "Never use Elara or Kael.",
    ],
)
def test_a_name_that_is_only_warned_against_is_not_a_characters_name(prompt):
    assert not cast.names_in(
        [cast.StoryText(prompt, is_reply=False)], {"elara": ()}, pack_rules("ai-names").matcher
    )


@pytest.mark.parametrize(
    "prompt",
    [
        "Never speak for Elara.",
        "Do not introduce Elara until chapter 2.",
        "Do not include Elara in combat scenes.",
        "Never use Elara as a plot device; she has her own goals.",
        "Avoid Elara when she is drunk.",
        "Avoid flowery words\nElara is blunt.",
        "Don't use pet names, Elara hates them.",
        "Do not use pet names when you address Elara.",
        "avoid Elara and sneak upstairs",
        '"Avoid Elara," she whispers.',
        "i walk up to elara and say hi",
        "_Elara_ runs the inn.",
        "Elara_Voss is the innkeeper",
        "彼女の名前はElaraです。",
        "Banned names:\n- Kael\n\nElara\nShe keeps the inn.",
        "Banned names: Kael\nParty: Tom, Elara",
        "Never use the name Kael. You travel with Tom and Elara.",
        "Her true name is not Elara, but all call her that.",
        "Elara never uses her real name.",
        "Do not use Elara's magic lightly.",
        "Her name is Elara. Never use the name Kael.",
        "Never use the name Kael. Elara is the innkeeper.",
        "Avoid repetition. Elara is curt.",
        "The guards avoid Elara.",
        "Never use emoji\nElara: a thief",
        "You are Elara. Don't call other characters Elara.",
        "No one knows the name Elara goes by.",
        "He has no other name for Elara.",
    ],
)
def test_a_name_near_a_warning_can_still_be_a_characters_name(prompt):
    assert cast.names_in(
        [cast.StoryText(prompt, is_reply=False)], {"elara": ()}, pack_rules("ai-names").matcher
    )


async def test_a_stand_in_holds_although_the_first_message_changes(posted):
    texts = {
        await posted("Elara waves.", ("system", f"The die shows {n}."), ("user", "Hi.")) for n in range(8)
    }
    assert len(texts) == 1


async def test_a_stand_in_holds_when_all_messages_are_merged(posted):
    story, names = "Ann: Hello?", set()
    for _ in range(5):
        text = await posted("Elara waves.", ("user", story))
        names.add(text.split()[0])
        story += f"\n\nNarrator: {text}\n\nAnn: Go on."
    assert len(names) == 1


async def test_a_stand_in_is_not_another_characters_name(posted):
    card = ("system", "Judith, Marian and Corinne are sisters.")
    text = await posted("Elara glares at Judith, Marian and Corinne.", card, ("user", "Hi."))
    assert text.split()[0] not in (*STAND_INS, "Elara")


async def test_a_stand_in_is_not_a_name_that_the_same_reply_introduces(posted):
    text = await posted("Elara glares at Judith, Marian and Corinne.", ("user", "Hi."))
    assert text.split()[0] not in (*STAND_INS, "Elara")


async def test_a_stand_in_is_not_a_name_that_the_model_used_earlier(posted):
    taken = (await posted("Elara waves.", ("user", "Hi."))).split()[0]
    first = await posted(f"The cook, {taken}, stirs a pot.", ("user", "Who cooks?"))
    text = await posted("Elara comes in.", ("user", "Who cooks?"), ("assistant", first), ("user", "Go on."))
    assert text.split()[0] not in (taken, "Elara")


@pytest.mark.parametrize("card", ["A tavern.", "Judith, Marian and Corinne are sisters."])
async def test_a_stand_in_holds_after_a_player_has_used_it(posted, card):
    turns = [("system", card), ("user", "Hi.")]
    first = await posted("Elara waves.", *turns)
    turns += [("assistant", first), ("user", f"I greet {first.split()[0]}.")]
    assert await posted("Elara waves.", *turns) == first


async def test_a_stand_in_holds_after_a_restart(posted, start):
    first = await posted("Elara waves.", ("user", "Hi."))
    turns = ("user", "Hi."), ("assistant", first), ("user", f"I greet {first.split()[0]}.")
    assert await posted("Elara waves.", *turns, by=await start()) == first


async def test_a_name_in_a_tools_answer_stays(start, provider):
    provider.will("Elara is in.")
    messages = [*HELLO, {"role": "tool", "tool_call_id": "1", "content": "Found: Elara"}]
    assert await (await start()).text(messages) == "Elara is in."


async def test_a_scenes_greeting_is_posted_with_its_names(world):
    await world.run("config pack add", pack="ai-names")
    assert (await open_stage(world, first_mes=INN)).last.content == INN


async def test_the_names_of_a_cards_other_greetings_stay_in_a_scene(world):
    await world.run("config pack add", pack="ai-names")
    stage = await open_stage(world, alternate_greetings=[INN])
    world.provider.will("Lyra calls Elara.")
    text = (await stage.say("Mira, who is there?"))[-1].content
    assert re.fullmatch(rf"Lyra calls ({'|'.join(STAND_INS)})\.", text)


async def test_a_name_that_the_bot_used_before_the_pack_was_on_stays(world):
    stage = await open_stage(world)
    world.provider.will("Lyra waves.", "Lyra leaves.")
    await stage.say("Mira, who is there?")
    await world.run("config pack add", pack="ai-names")
    assert (await stage.say("Mira, and now?"))[-1].content == "Lyra leaves."
