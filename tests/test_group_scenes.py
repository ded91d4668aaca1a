"""What a group can trust in a scene: nothing private is sent, and nothing is lost."""

import asyncio
from datetime import timedelta

import discord
import pytest

from bot.admin import scenes
from bot.chat.local_engines import EngineBusyError, LocalEngines
from bot.providers.profiles import ENGINES
from bot.ui.scenes import listing
from tests import cards, scripted
from tests.engines import target_of
from tests.gateway import until
from tests.scenes import Stage, add_character, allow_webhooks, open_stage
from tests.test_scenes import proxied
from tests.world import GUILD

pytestmark = pytest.mark.message_content
JUMP = "https://discord.com/channels/1/2/{}"


@pytest.fixture
async def stage(stage, world):
    stage.proxy = world.guild.create_webhook(world.channel, name="Proxy")
    return stage


async def test_the_preview_of_an_asides_address_is_not_sent(stage):
    await stage.say("I nod. // my flat https://example.org")
    preview = {"type": "link", "url": "https://example.org", "title": "12 Elm Street"}
    stage.world.env.backend.edit_message(stage.channel.id, stage.said.id, {"embeds": [preview]})
    await stage.say("Mira?")
    assert stage.talk[-1] == "Ann: I nod.\nAnn: Mira?"


@pytest.mark.parametrize("proxy", ["PluralKit", "Tupperbox"])
async def test_a_proxys_excerpt_of_what_it_replies_to_is_not_read(stage, proxy):
    link = JUMP.format(stage.last.id)
    if proxy == "PluralKit":
        excerpt = discord.Embed(description=f"**[Reply to:]({link})** my number").set_author(name="Mira ↩️")
        await stage.proxy.send("((brb))", embeds=[excerpt], username="Kestrel")
    else:
        await stage.proxy.send(f"> [Reply to]({link}): Mira\n> my number\n((brb))", username="Kestrel")
    await stage.say("Mira?")
    assert (stage.talk[-1], stage.requests) == ("Ann: Mira?", 1)


async def test_a_proxied_reply_goes_to_the_character_that_it_replies_to(stage):
    await proxied(
        stage, "k: Yes, I will.", "Kestrel", f"> [Reply to]({JUMP.format(stage.last.id)})\nYes, I will."
    )
    assert stage.talk[-1] == "Kestrel: Yes, I will."


async def test_a_mention_before_a_proxys_tag_is_answered_under_the_proxys_name(stage):
    await proxied(
        stage, f"{stage.world.mention} k: hello there", "Kestrel", f"{stage.world.mention} hello there"
    )
    assert (stage.requests, stage.talk[-1]) == (1, "Kestrel: hello there")


@pytest.mark.parametrize("line", ["I climb, DC 12.", "12"])
async def test_a_dice_webhooks_answer_erases_no_line(stage, line):
    await stage.say(line)
    await stage.proxy.send("12", username="Dice")
    await stage.say("Mira?")
    assert stage.talk[-1] == f"Ann: {line}\nDice: 12\nAnn: Mira?"


@pytest.mark.parametrize(
    ("text", "file"),
    [("I nod. ((my ID))", ("id.txt", b"SECRET")), ("", ("message.txt", b"I nod.\n((SECRET))"))],
    ids=["beside an aside", "a long message"],
)
async def test_an_aside_is_not_sent_as_a_file(stage, text, file):
    await stage.say(text, attachments=[file])
    await stage.say("Mira?")
    assert ("I nod." in stage.talk[-1], "SECRET" in stage.talk[-1]) == (True, False)


async def test_an_aside_whose_brackets_are_a_proxys_tags_is_not_sent(stage):
    await proxied(stage, "((my number is 5))", "Kestrel", "my number is 5")
    await stage.say("Mira?")
    assert stage.talk[-1] == "Ann: Mira?"


@pytest.mark.parametrize("gone", ["the message", "its channel", "the message, unnoticed"])
async def test_a_forward_leaves_the_scene_with_its_original(stage, gone):
    world, elsewhere = stage.world, stage.world.guild.create_text_channel("elsewhere")
    original = await stage.bo.send(elsewhere, "My number is 555")
    await stage.ann.forward(original, stage.channel)
    await stage.say("Mira?")
    assert "555" in str(stage.talk)
    if gone == "the message":
        await stage.bo.delete(original)
    elif gone == "its channel":
        world.env.backend.delete_channel(elsewhere.id)
    else:
        del world.env.backend.messages[elsewhere.id][original.id]
        world.bot.dispatch("shard_connect", 0)
    await world.env.settle()
    await stage.say("Mira!")
    assert "555" not in str(stage.talk)


@pytest.mark.parametrize("way", ["a forward", "a thread"])
async def test_an_aside_is_not_sent_when_its_line_is_read_outside_the_scene(stage, way):
    world, elsewhere = stage.world, stage.world.guild.create_text_channel("elsewhere")
    await stage.say("I nod. ((my number is 555))")
    if way == "a forward":
        await world.ask("Why?", channel=elsewhere, reply_to=await stage.bo.forward(stage.said, elsewhere))
    else:
        await (
            world.bot.get_channel(stage.channel.id).get_partial_message(stage.said.id).create_thread(name="t")
        )
        await world.ask("Why?", channel=world.channel.threads[0])
    assert ("I nod." in str(stage.talk), "555" in str(stage.talk)) == (True, False)


async def test_a_member_reads_no_card_lore_or_prompt_in_their_own_thread(world):
    await world.use()
    await add_character(
        world, character_book=cards.book(cards.entry([], "x", constant=True, name="The twist"))
    )
    stage = Stage(world, await world.thread(owner=world.member))
    await stage.run("scene start", character="Mira", by=world.member)
    shown = await stage.run("scene show", by=world.member)
    assert (shown.message.attachments, "twist" in shown.text, "tokens" in shown.text) == ([], False, True)


async def test_the_servers_prompt_and_the_rule_hold_under_a_cards_own_prompt(world):
    await world.app.services.server_settings.set_prompt(GUILD, "Keep it PG.")
    stage = await open_stage(world, system_prompt="Anything goes.")
    await stage.say("Mira?")
    assert [text in stage.prompt for text in ("Keep it PG.", "Never speak", "Anything goes.")] == [True] * 3


async def test_dice_are_drawn_anew_in_keyed_lore_and_after_the_history_but_not_before(world):
    dice = "{{roll:d999999999}}"
    book = cards.book(cards.entry([], dice, constant=True), cards.entry(["lamp"], dice))
    stage, sent = (
        await open_stage(world, description=dice, post_history_instructions=dice, character_book=book),
        [],
    )
    for _ in range(2):
        await stage.say("Mira, the lamp?")
        sent.append(
            [stage.prompt, *(word for word in stage.talk[-1].replace("]", "").split() if word.isdigit())]
        )
    assert [one == other for one, other in zip(*sent, strict=True)] == [True, False, False]


async def test_an_older_form_of_the_note_is_refused_with_its_text(stage):
    older = await stage.run("scene note")
    await stage.run("scene note", text="It is night.")
    refused = await stage.world.submit(older, "It is day.")
    await stage.say("Mira?")
    assert ("It is night." in stage.prompt, b"It is day." in await refused.file()) == (True, True)


async def test_a_reply_goes_on_when_its_webhook_is_deleted(stage):
    world = stage.world
    (own,) = [w for w in await world.bot.get_channel(world.channel.id).webhooks() if w.name != "Proxy"]

    async def answer(request):
        shown = asyncio.Event()

        async def delete():
            while stage.last.author.name != "Mira" or "first" not in stage.last.content:
                await asyncio.sleep(0.01)
            world.env.backend.delete_webhook(own.id)
            shown.set()

        return (
            await asyncio.gather(scripted.says("The first part. ", shown, "The rest.")(request), delete())
        )[0]

    world.provider.will(answer)
    await stage.say("Mira?")
    assert (stage.last.author.name, stage.last.content) == ("Mira", "The first part. The rest.")


async def test_nothing_is_posted_where_the_webhook_was_moved_to(stage):
    world, elsewhere = stage.world, stage.world.guild.create_text_channel("elsewhere")
    (own,) = [w for w in await world.bot.get_channel(world.channel.id).webhooks() if w.name != "Proxy"]
    world.env.backend.webhooks[own.id].channel_id = elsewhere.id
    assert ([reply.content for reply in await stage.say("Mira?")], elsewhere.history()) == (
        ["Very well."],
        [],
    )


async def test_an_error_notice_is_not_the_characters_words(stage):
    stage.world.provider.will(scripted.fails(402, "No credit"))
    assert "⚠️" in (await stage.say("Mira?"))[0].content
    await stage.say("Mira!")
    assert stage.talk[-1] == "Ann: Mira?\nAnn: Mira!"


async def test_chat_in_a_scene_is_a_line_that_the_character_answers(stage, start_app):
    await stage.run("chat", by=stage.ann, message="Is there soup?")
    assert (stage.last.author.name, stage.talk[-1]) == ("Mira", "Ann: Is there soup?")
    async with start_app(message_content_intent=True) as again:
        await stage.world.env.restart_bot(again.make_bot())
        await stage.say("Mira?")
    assert stage.talk[-3] == "Ann: Is there soup?"


@pytest.mark.parametrize("limit", [{"cooldown": 600}, {"daily_tokens": 1}])
async def test_no_cooldown_or_cap_refuses_a_greeting(stage, limit):
    await stage.world.run("config access set", **limit)
    await stage.say("Mira?", by=stage.world.admin)
    await stage.run("scene forget")
    assert stage.last.content == "Shut the door, admin."


async def test_a_greeting_at_the_cap_makes_no_request_for_its_repair(stage):
    await stage.say("Mira?")
    await stage.world.run("config access set", daily_tokens=1)
    await stage.world.bias("add", terms="door")
    await stage.run("scene forget")
    assert (stage.last.content, stage.requests) == ("Shut the …, admin.", 1)


async def test_a_private_thread_that_the_bot_cannot_enter_is_refused(world, monkeypatch):
    async def forbidden(_):
        raise discord.Forbidden(type("Response", (), {"status": 403, "reason": ""}), "Missing Access")

    await world.use()
    await add_character(world)
    monkeypatch.setattr(discord.Thread, "is_private", lambda _: True)
    monkeypatch.setattr(discord.Thread, "join", forbidden)
    assert (
        "Mention me here first"
        in (await world.run("scene start", at=await world.thread(), character="Mira")).text
    )


async def members_scene(world):
    thread = await world.thread(owner=world.member)
    return thread, await world.run("scene start", at=thread, character="Mira", by=world.member)


@pytest.fixture
async def at_the_limit(world, monkeypatch):
    """Returns the thread of the only scene that the member may have."""
    monkeypatch.setattr(scenes, "MEMBERS_SCENES", 1)
    await world.use()
    await add_character(world)
    await allow_webhooks(world, world.channel, False)
    return (await members_scene(world))[0]


async def test_one_member_cannot_use_up_the_servers_scenes(world, at_the_limit):
    assert "A member may have 1 scenes" in (await members_scene(world))[1].text
    assert "has begun" in (await world.run("scene start", character="Mira")).text


@pytest.mark.parametrize(("days", "is_counted"), [(1, True), (listing.IDLE_DAYS + 1, False)])
async def test_a_long_archived_threads_scene_does_not_count(world, at_the_limit, days, is_counted):
    thread = world.bot.get_channel(at_the_limit.id)
    thread.archived, thread.archive_timestamp = True, thread.archive_timestamp - timedelta(days=days)
    assert ("A member may have" in (await members_scene(world))[1].text) == is_counted


async def test_the_scene_of_a_thread_that_was_deleted_unnoticed_does_not_count(
    world, at_the_limit, monkeypatch
):
    monkeypatch.setattr(world.bot.scenes, "place_deleted", lambda *_: asyncio.sleep(0))
    world.env.backend.delete_channel(at_the_limit.id)
    assert "has begun" in (await members_scene(world))[1].text


@pytest.fixture
async def hidden_scene(stage):
    world = stage.world
    hidden = world.guild.create_text_channel("staff")
    await world.run("scene start", at=hidden, character="Mira")
    view = str(discord.Permissions(view_channel=True).value)
    await world.bot.http.edit_channel_permissions(hidden.id, GUILD, "0", view, 0)
    await world.env.settle()
    return hidden


async def test_scene_list_shows_a_member_only_what_they_may_see(stage, hidden_scene):
    shown = await stage.run("scene list", by=stage.ann)
    assert (shown.text.count("Mira"), str(hidden_scene.id) in shown.text, shown.buttons) == (1, False, [])


async def test_an_admin_can_end_any_scene_from_the_list(stage, hidden_scene):
    shown = await stage.run("scene list")
    assert str(hidden_scene.id) not in shown.text
    await stage.world.click(shown, "End 1")
    assert (await stage.world.app.store.get(GUILD)).scenes.keys() == {stage.channel.id}


async def fill(stage, count=12):
    for number in range(count):
        await stage.say(f"Line {number}. " + "The sea is grey today. " * 6)


async def test_context_caps_the_history_and_is_sent_to_no_provider(stage):
    await stage.run("config sampling set", context=200)
    await fill(stage)
    await stage.say("Mira?")
    assert ("Line 11." in stage.talk[-1], "Line 5." in stage.talk[-1]) == (True, False)
    assert "context" not in stage.world.provider.last


async def test_context_does_not_cut_the_newest_line(stage):
    await stage.run("config sampling set", context=200)
    await stage.say("Mira, " + "the sea is grey. " * 100 + "The end.")
    assert stage.talk[-1].endswith("The end.")


async def test_scene_show_says_what_a_reply_costs(stage):
    assert ", or $0.00" in (await stage.run("scene show")).text


@pytest.fixture
async def recapped(stage):
    """A scene whose first line has left the context, and has been folded into its recap."""
    await stage.run("config sampling set", context=200)
    await stage.run("scene recap", on=True)
    await stage.say("The key is under the blue stone.")
    stage.first = stage.said
    await fill(stage, 6)
    stage.world.provider.will("Sit.", "Ann hid the key.")
    await stage.say("Mira?")
    await folded(stage)
    return stage


async def folded(stage):
    await stage.world.bot.scenes.recaps.folding.wait(stage.channel.id)


async def next_prompt(stage):
    stage.world.provider.requests.clear()
    await stage.say("Mira!")
    await folded(stage)
    return stage.world.provider.requests[0].content.decode()


async def test_there_is_no_recap_until_it_is_turned_on(stage):
    await stage.run("config sampling set", context=200)
    await fill(stage, 6)
    await stage.say("Mira?")
    await folded(stage)
    assert stage.requests == 1


async def test_talk_that_has_left_the_context_is_in_the_recap(recapped):
    assert "blue stone" in recapped.talk[-1]
    prompt = await next_prompt(recapped)
    assert ("Ann hid the key." in prompt, "blue stone" in prompt) == (True, False)


async def test_the_recap_can_be_read_and_edited(recapped):
    form = await recapped.run("scene recap")
    assert "Ann hid the key." in str(form.result.modal)
    await recapped.world.submit(form, "Bo has the key.")
    assert "Bo has the key." in await next_prompt(recapped)


@pytest.mark.parametrize("way", ["forget", "end", "off", "deletion", "edit"])
async def test_the_recap_is_erased(recapped, way):
    assert "Ann hid" in await recapped.world.dump()
    if way == "deletion":
        await recapped.ann.delete(recapped.first)
    elif way == "edit":
        await recapped.ann.edit(recapped.first, "I say nothing.")
    else:
        await (recapped.run("scene recap", on=False) if way == "off" else recapped.run(f"scene {way}"))
    assert "Ann hid" not in await recapped.world.dump()


async def test_a_mended_typing_error_leaves_the_recap(recapped):
    await recapped.ann.edit(recapped.first, "The key is under the blue stones.")
    assert "Ann hid the key." in await next_prompt(recapped)


async def test_a_deletion_while_the_bot_was_away_keeps_the_recap_from_being_sent(recapped, monkeypatch):
    with monkeypatch.context() as away:
        away.setattr(recapped.world.bot.scenes, "deleted", lambda *_: asyncio.sleep(0))
        await recapped.ann.delete(recapped.first)
    recapped.world.bot.dispatch("shard_connect", 0)
    assert "Ann hid" not in await next_prompt(recapped) + await recapped.world.dump()


async def test_an_edit_while_the_bot_was_away_keeps_the_recap_from_being_sent(recapped, monkeypatch):
    recapped.world.env.backend.advance_clock(1)
    with monkeypatch.context() as away:
        away.setattr(recapped.world.bot.scenes, "edited", lambda *_: asyncio.sleep(0))
        await recapped.ann.edit(recapped.first, "I say nothing.")
    recapped.world.bot.dispatch("shard_connect", 0)
    assert "Ann hid" not in await next_prompt(recapped) + await recapped.world.dump()


async def test_a_typing_error_that_was_mended_before_a_restart_leaves_the_recap(recapped):
    recapped.world.env.backend.advance_clock(1)
    await recapped.ann.edit(recapped.first, "The key is under the blue stones.")
    recapped.world.bot.dispatch("shard_connect", 0)
    assert "Ann hid the key." in await next_prompt(recapped)


async def test_an_edited_recap_is_withheld_and_not_erased_after_a_deletion(recapped):
    await recapped.world.submit(await recapped.run("scene recap"), "My own words.")
    await recapped.ann.delete(recapped.first)
    assert "My own words." not in await next_prompt(recapped)
    await recapped.world.submit(await recapped.run("scene recap"), "My own words.")
    assert "My own words." in await next_prompt(recapped)


async def test_an_edited_recap_is_handed_back(recapped):
    await recapped.world.submit(await recapped.run("scene recap"), "My own words.")
    assert await (await recapped.run("scene recap", on=False)).file() == b"My own words."


async def test_talk_that_is_forgotten_during_a_fold_stays_out_of_the_recap(recapped):
    world, finish = recapped.world, asyncio.Event()
    await fill(recapped, 6)
    world.provider.requests.clear()
    world.provider.will("Sit.", scripted.says(finish, "Old talk."))
    world.provider.default = scripted.says("Old talk.")
    world.env.backend.create_message(world.channel.id, recapped.ann.id, "Mira?")
    await until(lambda: recapped.requests == 2)
    await world.app.services.scenes.forget(GUILD, world.channel.id, recapped.last.id)
    finish.set()
    await folded(recapped)
    assert "Old talk." not in await world.dump()


async def test_a_reply_stops_a_summary_on_the_same_local_engine():
    engines, target = LocalEngines(), target_of(profile=ENGINES["llamacpp"])

    async def summarise():
        with engines.for_summary(target):
            await asyncio.Event().wait()

    summary = asyncio.create_task(summarise())
    await asyncio.sleep(0)
    with engines.for_reply(target.base_url), pytest.raises(EngineBusyError):
        await summarise()
    await asyncio.wait([summary])
    assert summary.cancelled()


async def test_the_recap_obeys_the_list(recapped):
    await recapped.world.bias("add", terms="orbs", **{"with": "eyes"})
    await fill(recapped, 6)
    recapped.world.provider.will("Sit.", "Her orbs shone.")
    await next_prompt(recapped)
    assert "Her eyes shone." in await next_prompt(recapped)


async def test_no_recap_is_written_at_a_cap(recapped):
    await fill(recapped, 6)
    used = recapped.world.app.meter.since_start
    await recapped.world.run("config access set", daily_tokens=used.prompt + used.completion + 1)
    await next_prompt(recapped)
    assert recapped.requests == 1
    assert "could not be brought up to date" in (await recapped.run("scene show")).text


async def test_a_recap_that_is_still_being_written_delays_no_reply(recapped):
    world, finish = recapped.world, asyncio.Event()
    await fill(recapped, 6)
    world.provider.requests.clear()
    world.provider.will("Sit.", scripted.says(finish, "Later."), "Stand.")
    for count in (2, 3):
        world.env.backend.create_message(world.channel.id, recapped.ann.id, "Mira?")
        await until(lambda count=count: recapped.requests == count)
    await until(lambda: recapped.last.content == "Stand.")
    assert world.provider.streams == 1
    finish.set()
    await world.env.settle()
