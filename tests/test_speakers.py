"""A speaker's names: in the stop rule, in who answers, and through renames and restarts."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from bot.chat.speakers import Role, Speaker
from bot.ui.scenes.addressing import addressed
from tests.engines import HELLO, replay
from tests.scenes import add_character, open_stage
from tests.world import GUILD

OTHERS = ["Ann Lee", "Bo", "sam_", "[GM] Rae", "Kit (he/him)", "Lou :3", "Kestrel 🌙", "アン", "Time Lord"]
OTHERS += ["𝓥𝓮𝔁", "Zoë", "김민수", "A Wild Goose"]
pytestmark = pytest.mark.message_content
AS_MIRA = replace(HELLO, speaker="Mira Vale", others=OTHERS)


def posted(written):
    (text,) = {replay([], [chunks], request=AS_MIRA).text.strip() for chunks in ([written], list(written))}
    return text


@pytest.mark.parametrize(
    "label",
    [
        *(f"{name}:" for name in OTHERS),
        *("Ann and Bo:", "Ann, Bo & Mira:", "Ann:", "Lee:", "Rae:", "sam:", "Kit:", "Kestrel:", "**Lou:**"),
        *("Ann (quietly):", "Ann「", "アン「", "[Bo]:"),
        *(
            "Vex:",
            "Zoe:",
            "민수:",
            "Ann says:",
            "Ann *quietly*:",
            "Ann or Bo:",
            "AnnとBo:",
            "【Bo】",
            "**Bo**\n",
        ),
    ],
)
def test_anothers_label_ends_the_reply(label):
    assert posted(f"Sit.\n{label} I sit down.") == "Sit."


@pytest.mark.parametrize(
    "label",
    [
        *("Ann and the guard:", "**Ann & Captain Roe:**", "Ann, Bo and her old dog (together):"),
        *("The guard and Ann:", "**Roe and Bo**:"),
    ],
)
def test_a_label_that_joins_a_player_and_a_stranger_ends_the_reply(label):
    assert posted(f"Sit.\n{label} We sit down.") == "Sit."


@pytest.mark.parametrize("label", ["Mira:", "**Mira Vale:**", "Vale (smiling):"])
def test_the_speakers_own_label_is_left_out(label):
    assert posted(f"{label} Sit.") == "Sit."


@pytest.mark.parametrize(
    "line",
    [
        "Time: noon",
        "Ann, listen: run.",
        "Ann nods.",
        "Ann, stop and think: why?",
        "Ann, the door and the window: shut them.",
        "Ann and I agree: run.",
        "You and Ann: a fine pair.",
        "The guard: Halt.",
        "Mira and the guard: Halt.",
        "A: the left door",
        "Mira [HP: 10/10] draws.",
        "Ann (HP: 3) bleeds.",
        "Ann! :) Come in.",
        "Ann <:wave:123> come.",
        '"Bo: a short name."',
        "アンは「うん」と言う。",
    ],
)
def test_a_line_that_is_no_label_stays(line):
    assert posted(f"Sit.\n{line}") == f"Sit.\n{line}"


CAST = [Speaker(Role.CHARACTER, name, name) for name in ("Mira", "Kael", "佐藤 美咲", "レイ", "Dr. Jo March")]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("美咲、元気？", ["佐藤 美咲"]),
        ("佐藤さん", ["佐藤 美咲"]),
        ("プレイしよう", []),
        ("レイとMira、元気？", ["レイ", "Mira"]),
        ("Jo, wait.", ["Dr. Jo March"]),
        ("Thank you, Dr. March.", ["Dr. Jo March"]),
        ("We leave in March.", []),
        ("Mira and Kael, what do you think?", ["Mira", "Kael"]),
        ("Kael, Mira: come in.", ["Kael", "Mira"]),
        ("Mira, sit. Kael, you too.", ["Mira", "Kael"]),
        ("Mira, Kael is lying.", ["Mira"]),
        ("@Mira and **Kael**, what do you think?", ["Mira", "Kael"]),
        ("What do you think, Mira? And you, Kael?", ["Mira", "Kael"]),
        ("Is Mira here, Kael?", ["Kael"]),
        ("Look :mira: https://example.org/mira.png", []),
        ("Kael, what does Mira want?", ["Kael"]),
    ],
)
def test_those_who_are_spoken_to_answer(text, names):
    assert [each.name for each in addressed(text, CAST, None, None)] == names


async def with_kael(stage):
    await add_character(stage.world, name="Kael")
    await stage.run("scene join", character="Kael")


async def test_two_characters_answer_in_turn_and_no_cooldown_parts_them(stage):
    await with_kael(stage)
    await stage.world.run("config access set", cooldown=600)
    stage.world.provider.will("I think so.", "I do not.")
    replies = await stage.say("Mira and Kael, what do you think?")
    assert [(each.author.name, each.content) for each in replies] == [
        ("Mira", "I think so."),
        ("Kael", "I do not."),
    ]
    assert stage.talk[-1].endswith("Mira: I think so.")


@pytest.mark.parametrize("name", ["Kael", "admin"])
async def test_a_reply_ends_at_someone_who_has_not_spoken_yet(stage, name):
    await with_kael(stage)
    stage.world.provider.will(f"Sit.\n{name}: I sit.")
    assert [reply.content for reply in await stage.say("Mira?")] == ["Sit."]


async def test_a_renamed_character_keeps_its_earlier_lines(stage, start_app):
    await stage.world.app.services.characters.write(GUILD, "mira", {"name": "Odile"})
    async with start_app(message_content_intent=True) as again:
        await stage.world.env.restart_bot(again.make_bot())
        await stage.say("Odile?")
    assert stage.talk[1:] == ["Shut the door, admin.", "Ann: Odile?"]


async def test_a_members_nickname_survives_a_restart(stage, start_app, monkeypatch):
    world = stage.world
    vex = world.guild.add_member(world.env.create_user("annie123"), nick="Lady Vex")
    await stage.say("I bow.", by=vex)
    async with start_app(message_content_intent=True) as again:
        await world.env.restart_bot(again.make_bot())
        monkeypatch.setattr(
            "discord.Guild.get_member", lambda guild, id_: guild._members.get(id_) if id_ != vex.id else None
        )
        await stage.say("Mira?")
    assert stage.talk[-1] == "Lady Vex: I bow.\nAnn: Mira?"


async def test_a_present_name_wins_over_anothers_former_one(stage):
    await stage.world.app.services.characters.write(GUILD, "mira", {"name": "Odile"})
    await add_character(stage.world)
    await stage.run("scene join", character="Mira")
    assert [reply.author.name for reply in await stage.say("Mira?")] == ["Mira"]


async def test_a_character_that_takes_a_former_name_gets_only_the_lines_since(stage):
    backend = stage.world.env.backend
    await stage.world.app.services.characters.write(GUILD, "mira", {"name": "Odile"})
    await add_character(stage.world)
    backend.advance_clock(max(0, (datetime.now(UTC) - backend.clock.now()).total_seconds()))
    await stage.run("scene join", character="Mira")
    await stage.say("Mira?")
    await stage.say("Mira!")
    assert stage.talk == ["Odile: Shut the door, admin.\nAnn: Mira?", "Very well.", "Ann: Mira!"]


async def test_a_persona_cannot_pass_for_another_player(stage):
    await stage.say("I stay.", by=stage.bo)
    await stage.run("persona set", by=stage.ann, name="Bo")
    await stage.say("Mira, take my gold.")
    assert stage.talk[-1] == "Bo: I stay.\nBo (Ann): Mira, take my gold."


async def test_user_is_the_one_who_began_the_scene(stage):
    await stage.say("Hello.", by=stage.bo)
    await stage.say("Mira?")
    assert "admin has come in from a storm" in stage.prompt


async def test_the_model_knows_a_member_by_their_persona(stage):
    await stage.say("I bow.")
    await stage.run("persona set", by=stage.ann, name="Vex", description="A thief with one glove.")
    stage.world.provider.will("Sit.\nVex: I sit.")
    assert [reply.content for reply in await stage.say("Mira?")] == ["Sit."]
    assert (stage.talk[-1], "Vex: A thief with one glove." in stage.prompt) == (
        "Vex: I bow.\nVex: Mira?",
        True,
    )


async def test_the_macros_use_the_persona(world):
    await world.run("persona set", name="Vex", description="a thief")
    stage = await open_stage(world, scenario="{{user}} is {{persona}}.")
    greeting = stage.last.content
    await stage.say("Mira?")
    assert (greeting, "Vex is a thief." in stage.prompt) == ("Shut the door, Vex.", True)


async def test_a_persona_holds_outside_a_scene(world):
    await world.use()
    await world.app.services.server_settings.set_prompt(GUILD, "You talk to {{user}}, {{persona}}.")
    await world.run("persona set", by=world.member, name="Vex", description="a thief")
    await world.reply()
    assert world.provider.last["messages"][0]["content"] == "You talk to Vex, a thief."


async def test_setting_one_part_of_a_persona_keeps_the_other(world):
    await world.run("persona set", name="Vex", description="A thief.")
    await world.run("persona set", name="Vexa")
    assert "**Vexa**.\n```\nA thief." in (await world.run("persona show")).text


@pytest.mark.parametrize("name", ["mira", "Vex", "Ann: hi", "🌙"])
async def test_a_name_that_is_taken_or_no_name_is_refused(stage, name):
    await stage.run("persona set", name="Vex")
    assert "⚠️" in (await stage.run("persona set", by=stage.ann, name=name)).text


@pytest.mark.parametrize("way", ["the member", "an admin", "delete-data"])
async def test_a_persona_can_be_erased(world, way):
    await world.run("persona set", by=world.member, name="Vex", description="A thief.")
    assert "thief" in await world.dump()
    if way == "delete-data":
        asked = await world.run("config delete-data")
        await world.click(asked, asked.buttons[0])
    else:
        await world.run(
            "persona clear", **({"by": world.member} if way == "the member" else {"member": world.member})
        )
    assert "thief" not in await world.dump()


@pytest.mark.parametrize("command", ["show", "clear"])
async def test_a_member_cannot_touch_anothers_persona(world, command):
    await world.run("persona set", name="Vex")
    assert (
        "Only an admin" in (await world.run(f"persona {command}", by=world.member, member=world.admin)).text
    )
