"""What the model reads of messages that were edited or deleted, and of other bots' messages."""

from datetime import timedelta
from types import SimpleNamespace

import discord
import pytest

from bot.storage import edit
from tests.scenes import open_stage
from tests.world import GUILD


@pytest.fixture
def world_settings():
    return {"message_content_intent": True}


@pytest.fixture
async def exchange(world):
    """A member's question, and the bot's answer."""
    await world.use()
    question = await world.member.send(world.channel, f"{world.mention} My number is 555")
    return question, world.channel.last_message


def sent(world):
    return [message["content"] for message in world.provider.last["messages"][1:]]


def drop_from_cache(world, message):
    """Takes a message out of the client's cache, as a thousand newer ones would."""
    world.bot._connection._messages.remove(discord.utils.get(world.bot.cached_messages, id=message.id))


async def test_a_deleted_question_is_not_sent_with_a_reply_to_its_answer(world, exchange):
    question, answer = exchange
    await world.member.delete(question)
    reply = await world.reply("And?", reply_to=answer)
    assert ("555" in str(sent(world)), "was deleted" in reply) == (False, True)


@pytest.mark.parametrize("is_cached", [True, False])
async def test_an_edited_question_is_sent_as_it_reads_now(world, exchange, is_cached):
    question, answer = exchange
    if not is_cached:
        drop_from_cache(world, question)
    await world.member.edit(question, f"{world.mention} No number")
    await world.ask("And?", reply_to=answer)
    assert sent(world) == ["No number", "Very well.", "And?"]


async def test_regenerate_leaves_out_a_message_that_was_deleted_since(world, exchange):
    question, _ = exchange
    (answer,) = await world.ask("True?", reply_to=question)
    await world.member.delete(question)
    await world.click(answer, "Regenerate")
    assert sent(world) == ["True?"]


async def test_a_reply_whose_question_was_deleted_is_not_regenerated(world, exchange):
    question, answer = exchange
    await world.member.delete(question)
    assert "question behind this reply is gone" in (await world.click(answer, "Regenerate")).text


async def test_a_deleted_message_that_a_thread_began_at_is_not_sent(world, exchange):
    question, _ = exchange
    await world.bot.get_channel(world.channel.id).get_partial_message(question.id).create_thread(name="t")
    await world.member.delete(question)
    await world.ask("More", channel=world.channel.threads[0])
    assert sent(world) == ["More"]


async def test_a_deletion_that_was_missed_between_two_connections_counts(world, exchange):
    question, answer = exchange
    del world.env.backend.messages[world.channel.id][question.id]
    world.bot.dispatch("shard_connect", 0)
    await world.env.settle()
    await world.ask("And?", reply_to=answer)
    assert "555" not in str(sent(world))


async def test_a_deleted_forward_is_not_sent(world, exchange):
    forward = await world.admin.forward(exchange[0], world.channel)
    (answer,) = await world.ask("True?", reply_to=forward)
    assert "555" in str(sent(world))
    await world.admin.delete(forward)
    await world.ask("And?", reply_to=answer)
    assert "555" not in str(sent(world))


async def test_deleting_the_answer_to_chat_erases_its_question(world):
    await world.use()
    shown = await world.run("chat", by=world.member, message="My number is 555")
    questions = world.bot.responder._history.questions
    assert len(questions) == 1
    world.env.backend.delete_message(world.channel.id, shown.message.id)
    await world.env.settle()
    assert len(questions) == 0


async def test_another_bots_components_are_read_as_its_text(world):
    await world.use()
    again = {"type": 2, "style": 2, "label": "Again", "custom_id": "again"}
    section = {"type": 9, "components": [{"type": 10, "content": "Result: 17"}], "accessory": again}
    components = [{"type": 10, "content": "1d20"}, {"type": 17, "components": [section]}]
    dice = world.guild.add_member(world.env.create_user("Dice", bot=True))
    world.env.backend.create_message(world.channel.id, dice.id, components=components, flags=1 << 15)
    await world.env.settle()
    await world.ask("A hit?", reply_to=world.channel.last_message)
    assert "Dice: 1d20\nResult: 17" in sent(world)[0]


async def test_a_forward_is_not_sent_once_its_original_is_deleted(world, exchange):
    forward = await world.admin.forward(exchange[0], world.channel)
    await world.member.delete(exchange[0])
    await world.ask("True?", reply_to=forward)
    assert sent(world) == ["True?"]


@pytest.mark.parametrize("way", ["a mention", "/chat"])
async def test_a_labelled_aside_and_its_file_are_not_sent(world, way):
    await world.use()
    text, file = "Is ((a+b)) right? (OOC: my number is 555)", ("id.txt", b"SECRET")
    if way == "/chat":
        await world.run("chat", by=world.member, message=text, file=file)
    else:
        await world.ask(text, attachments=[file])
    assert sent(world) == ["Is ((a+b)) right?"]


@pytest.mark.message_content
@pytest.mark.parametrize("aside", ["((555))", "// it is 555", "[[it is 555]]"])
async def test_an_aside_of_an_ended_scene_is_not_sent_and_later_code_is(world, stage, aside, monkeypatch):
    simulated = SimpleNamespace(now=lambda _: world.env.now() + timedelta(seconds=1))
    monkeypatch.setattr(edit, "datetime", simulated)  # simcord dates its messages by a clock of its own.
    earlier = await world.admin.send(stage.channel, f"I sit. {aside}")
    await stage.run("scene end")
    await world.env.advance_time(5)
    await world.member.send(stage.channel, f"{world.mention} Fix sum((n for n in xs)) // x", reply_to=earlier)
    assert sent(world) == ["admin: I sit.\nmember: Fix sum((n for n in xs)) // x"]


@pytest.mark.message_content
async def test_a_scene_that_ends_with_its_character_is_noted_as_ended(world, stage):
    await world.app.services.characters.remove(GUILD, "mira")
    assert list((await world.app.store.get(GUILD)).ended_scenes) == [stage.channel.id]


@pytest.mark.message_content
async def test_code_from_before_an_ended_scene_stays_whole(world):
    earlier = await world.admin.send(world.channel, "Fix sum((n for n in xs)) // x")
    await (await open_stage(world)).run("scene end")
    await world.ask("Well?", reply_to=earlier)
    assert "Fix sum((n for n in xs)) // x" in "".join(sent(world))


@pytest.mark.message_content
async def test_an_aside_from_before_a_scene_was_started_afresh_is_not_sent_after_its_end(world, stage):
    earlier = await world.admin.send(stage.channel, "I sit. ((555))")
    await stage.run("scene forget")
    await stage.run("scene end")
    await world.member.send(stage.channel, f"{world.mention} Well?", reply_to=earlier)
    assert sent(world) == ["admin: I sit.\nmember: Well?"]


async def test_a_question_that_is_all_aside_makes_no_request(world, exchange):
    assert "out of character" in await world.reply("OOC: brb", reply_to=exchange[1])
    assert len(world.provider.requests) == 1
