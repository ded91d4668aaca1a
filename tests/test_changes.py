"""The record of a reply's changes, and the button Changes in Discord."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot import packs
from bot.bias.entries import text_entry
from bot.engine import Release, Repair, Request, Rules
from bot.engine.changes import passages_of
from bot.text.differences import Part, parts_of
from bot.text.spans import Dialect
from tests.engines import HELLO, REWIND_AND_DROP, pack_rules, replay, reply
from tests.scenes import open_stage
from tests.scripted import fails, obeys, says
from tests.world import GUILD, labels, set_up

CLICHE, CUT = "Sarah flinched, heart hammering.", "Sarah flinched."
SENTENCES = [
    CLICHE,
    "It wasn't fear. It was awe.",
    "He was sorry, and the cacophony grew—it grew fast.",
    "Sorry.",
    "*She nods, sorry for it.*",
    "The words hung in the air.",
    "Rain fell.",
    "\n\nElara came.",
]


def passages(result, prefill=""):
    return passages_of(prefill + result.text, result.of(Repair), Dialect.DISCORD)


def pairs(result):
    return [(each.before.strip(), each.after.strip()) for each in passages(result)]


@pytest.fixture(scope="module")
def mixed_rules():
    entries = [entry for name in packs.NAMES[:4] for entry in packs.load(name).entries]
    return Rules.compile([*entries, text_entry("sorry", -100, "word")])


@given(st.lists(st.sampled_from(SENTENCES), max_size=6), st.integers(1, 40), st.sampled_from(list(Release)))
def test_taking_every_change_back_gives_what_the_model_wrote(mixed_rules, sentences, size, release):
    written = " ".join(["Go.", *sentences])
    chunks = [written[at : at + size] for at in range(0, len(written), size)]
    result = replay(mixed_rules, [chunks], release, retry_budget=0)
    text = result.text
    for each in reversed(passages(result)):
        text = text[: each.start] + each.before + text[each.end :]
    assert text == written


def test_two_repairs_of_one_sentence_are_one_passage(mixed_rules):
    (passage,) = passages(replay(mixed_rules, [["The cacophony made him sorry."]], retry_budget=0))
    assert (passage.before, passage.after) == ("The cacophony made him sorry.", "The din made him ….")
    assert [(hit.words, hit.outcome) for hit in passage.hits] == [
        ("cacophony", "trimmed"),
        ("sorry", "cut out"),
    ]


def test_a_rewind_shows_the_old_sentence_and_the_new():
    result = replay(
        ["smirks"], [["She sits. He smirks. Hail f"], [" He nods. Rain falls."]], steps=REWIND_AND_DROP
    )
    assert pairs(result) == [("He smirks.", "He nods.")]


@pytest.mark.parametrize(
    ("terms", "prefill", "written", "whole"),
    [
        (pack_rules, "Sarah flinched", ", heart hammering. Snow fell.", "Sarah flinched. Snow fell."),
        (lambda: ["sorry"], "I am", " sorry. Snow fell.", "I am … Snow fell."),
    ],
    ids=["a preference", "a ban"],
)
def test_a_cut_right_after_a_prefill_keeps_the_sentences_end(terms, prefill, written, whole):
    request = Request(HELLO.messages, prefill=prefill)
    assert prefill + replay(terms(), [[written]], request=request, retry_budget=0).text == whole


def test_a_change_after_a_prefill_has_its_place():
    request = Request(HELLO.messages, prefill="Rain fell.")
    result = replay(pack_rules("cliches"), [[f" {CLICHE}"]], request=request)
    assert [(each.start, each.after) for each in passages(result, "Rain fell.")] == [(11, CUT)]


def test_a_change_in_what_turned_out_to_be_reasoning_is_not_shown():
    result = replay(
        pack_rules("cliches"), [[f"{CLICHE} Next.", "\n</think>\n", "Rain fell on the old roof."]]
    )
    assert (result.text.strip(), pairs(result)) == ("Rain fell on the old roof.", [])


@pytest.mark.parametrize(
    ("answer", "options", "reason"),
    [
        (fails(429, Retry_After="60"), {}, "rate limit"),
        ("Tom stole 3 apples.", {}, "the editor gave no answer"),
        ("", {"retry_budget": 0}, "no request left"),
    ],
)
async def test_a_hit_that_is_left_says_why(provider, answer, options, reason):
    provider.will("The words hung in the air.", answer)
    (passage,) = passages(await reply(provider, pack_rules("cliches"), **options))
    assert not passage.is_changed
    assert reason in passage.hits[0].reason


@pytest.mark.parametrize(
    ("before", "after", "parts"),
    [
        ("a big red dog", "a small old dog", [("a ", "a "), ("big red", "small old"), (" dog", " dog")]),
        ("彼は笑った", "彼は頷いた", [("彼は", "彼は"), ("笑っ", "頷い"), ("た", "た")]),
        ("Sorry. ", "", [("Sorry. ", "")]),
    ],
)
def test_a_difference_is_the_words_that_changed(before, after, parts):
    assert parts_of(before, after) == [Part(*each) for each in parts]


def test_two_edits_in_a_long_paragraph_are_two_differences():
    middle = " ".join(f"Guard {number} stood at his post." for number in range(99))
    parts = parts_of(f"A din rose. {middle} It grew.", f"A hum rose. {middle} It fell.")
    assert [part for part in parts if not part.is_same] == [("din", "hum"), ("grew", "fell")]


@given(*[st.builds(str.__mul__, st.text("ab ,.語"), st.sampled_from([1, 90]))] * 2)
def test_the_parts_add_up_to_both_texts(before, after):
    parts = parts_of(before, after)
    assert ("".join(each.old for each in parts), "".join(each.new for each in parts)) == (before, after)


@pytest.fixture
def world_settings():
    return {"message_content_intent": True}


@pytest.fixture
async def edited(world):
    await set_up(world.app, terms="smirks")
    await world.app.services.packs.turn(GUILD, "cliches", on=True)
    world.provider.default = obeys("grins")
    return world


async def posted(world, written):
    world.provider.will(written)
    return (await world.ask())[-1]


async def changes(world, written=CLICHE, by=None):
    return await world.click(await posted(world, written), "Changes", by)


async def test_an_unchanged_reply_has_no_button(edited):
    assert "Changes" not in labels(await posted(edited, "Rain fell."))


async def test_changes_shows_each_sentence_with_its_rule_its_pack_and_its_step(edited):
    shown = await changes(edited)
    assert shown.message.ephemeral
    assert "> Before: Sarah flinched**, heart hammering**.\n> After: Sarah flinched.\n" in shown.text
    assert "from the pack `cliches`: trimmed" in shown.text


async def test_an_admin_sees_a_ban_and_its_list(edited):
    text = (await changes(edited, "He smirks.")).text
    assert "He **smirks**.\n> After: He **grins**.\n-# `smirks` from the server’s list: mended" in text


async def test_a_member_sees_the_preferences_and_only_a_count_of_the_bans(edited):
    shown = await changes(edited, f"{CLICHE} He smirks.", edited.member)
    assert ("heart hammering" in shown.text, "smirks" in shown.text, shown.buttons) == (True, False, [])
    assert "1 of them held a banned term" in shown.text


async def test_a_member_does_not_see_a_ban_that_went_with_a_preferences_clause(edited):
    await edited.bias("add", terms="wildly")
    shown = await changes(edited, "Sarah flinched, heart hammering wildly.", edited.member)
    assert "wildly" not in shown.text


async def test_a_member_does_not_see_a_word_that_was_banned_since(edited):
    message = await posted(edited, CLICHE)
    await edited.bias("add", terms="hammering")
    assert "hammering" not in (await edited.click(message, "Changes", edited.member)).text


@pytest.mark.parametrize("how", ["paused", "exact"])
async def test_a_member_does_not_see_a_ban_that_is_not_checked_now(edited, how):
    await edited.bias("add", terms="wildly", match="exact" if how == "exact" else "word")
    message = await posted(edited, "Sarah flinched, heart hammering wildly.")
    await edited.bias("pause" if how == "paused" else "list")
    assert "wildly" not in (await edited.click(message, "Changes", edited.member)).text


async def test_a_spoiler_stays_one(edited):
    assert "> Before: ||" in (await changes(edited, f"||{CLICHE}||")).text


async def test_an_editor_gets_the_buttons(edited):
    role = edited.guild.create_role("Editors")
    editor = edited.guild.add_member(edited.env.create_user("editor"), roles=[role])
    await edited.run("config access set", editor_role=role)
    assert [label.split()[0] for label in (await changes(edited, by=editor)).buttons] == [
        "Allow",
        "Replace",
        "Ban",
    ]


async def press(world, shown, verb):
    return await world.click(shown, next(label for label in shown.buttons if label.startswith(verb)))


async def test_allow_holds_for_the_next_reply_until_it_is_undone(edited):
    await press(edited, await changes(edited), "Allow")
    assert (await posted(edited, CLICHE)).content == CLICHE
    await edited.bias("undo")
    assert (await posted(edited, CLICHE)).content == CUT


async def test_allow_lifts_a_ban_of_the_servers_own(edited):
    await press(edited, await changes(edited, "He smirks."), "Allow")
    assert (await posted(edited, "He smirks.")).content == "He smirks."


async def test_replace_gives_the_term_other_words(edited):
    await edited.submit(await press(edited, await changes(edited, "The cacophony grew."), "Replace"), "noise")
    assert (await posted(edited, "The cacophony grew.")).content == "The noise grew."


async def test_ban_makes_a_packs_phrase_a_ban_with_all_its_forms(edited):
    await press(edited, await changes(edited), "Ban")
    (ban,) = (entry for entry in await edited.entries() if entry["text"] != "smirks")
    assert (ban["value"], "heart hammering" in (ban["text"], *ban["forms"])) == (-100, True)


async def test_banning_a_packs_figure_bans_only_the_words_that_it_caught(edited):
    await edited.app.services.packs.turn(GUILD, "not-x-but-y", on=True)
    await press(edited, await changes(edited, "It ended not with a whimper, but with a roar."), "Ban")
    assert (await edited.values()).keys() == {"smirks", "not with a whimper, but"}


async def test_replacing_a_packs_surname_replaces_its_plural_too(edited):
    await edited.app.services.packs.turn(GUILD, "ai-names", on=True)
    await edited.submit(await press(edited, await changes(edited, "Lady Ashworth left."), "Replace"), "Fox")
    assert (await posted(edited, "The Ashworths left Ashworth Hall.")).content == "The Foxes left Fox Hall."


async def test_a_replacement_for_a_familys_plural_is_used_as_typed(edited):
    await edited.app.services.packs.turn(GUILD, "ai-names", on=True)
    await edited.submit(await press(edited, await changes(edited, "The Ashworths left."), "Replace"), "Foxes")
    assert (await posted(edited, "The Ashworths left.")).content == "The Foxes left."


async def test_no_word_for_a_people_is_made_from_a_typed_replacement(edited):
    await edited.app.services.packs.turn(GUILD, "ai-names", on=True)
    await edited.submit(await press(edited, await changes(edited, "We left Eldoria."), "Replace"), "Spain")
    edited.provider.will(says("The Eldorian army left."), says("The Spanish army left."))
    assert "Spainian" not in (await edited.ask())[-1].content


async def test_a_packs_surname_keeps_one_stand_in_as_a_ban(edited):
    await edited.app.services.packs.turn(GUILD, "ai-names", on=True)
    await press(edited, await changes(edited, "Lady Ashworth left."), "Ban")
    _, family, _, name, _ = (await posted(edited, "The Ashworths left Ashworth Hall.")).content.split()
    assert family == name + "s" != "Ashworths"


async def test_a_correction_goes_to_the_list_that_has_the_rule(edited):
    await edited.bias("add", terms="orbs", channel=edited.channel)
    await press(edited, await changes(edited, "Her orbs shone."), "Allow")
    assert "orbs" not in await edited.values()
    assert (await posted(edited, "Her orbs shone.")).content == "Her orbs shone."


async def test_a_models_text_stays_text(edited):
    text = (await changes(edited, "The cacophony woke @everyone in <#1> and `__all__`.")).text
    assert r"\@everyone in \<\#1\> and \`\_\_all\_\_\`" in text


async def test_a_member_can_page_through_many_changes(edited):
    shown = await changes(
        edited, " ".join(f"Guard {n} flinched, heart hammering." for n in range(40)), edited.member
    )
    texts = [shown.text]
    while shown.buttons:
        shown = await edited.click(shown, "More", edited.member)
        texts.append(shown.text)
    assert sum(text.count("> Before") for text in texts) == 40


async def test_each_version_has_its_own_changes(edited):
    message = await posted(edited, CLICHE)
    edited.provider.will("Rain fell.")
    await edited.click(message, "Regenerate")
    assert "Changes" not in labels(edited.channel.history()[-1])
    await edited.click(edited.channel.history()[-1], "◀")
    assert "heart hammering" in (await edited.click(edited.channel.history()[-1], "Changes")).text


async def test_a_continued_reply_keeps_its_earlier_changes(edited):
    message = await posted(edited, CLICHE)
    edited.provider.will(" The cacophony grew.")
    await edited.click(message, "Continue")
    text = (await edited.click(edited.channel.history()[-1], "Changes")).text
    assert ("heart hammering" in text, "cacophony" in text) == (True, True)


async def test_a_scenes_reply_has_the_button(world):
    stage = await open_stage(world, webhooks=False)  # simcord keeps no buttons on a webhook's message.
    await world.app.services.packs.turn(GUILD, "cliches", on=True)
    world.provider.will(CLICHE)
    await stage.say("Mira?")
    assert "heart hammering" in (await world.click(stage.last, "Changes", stage.ann)).text


async def test_a_dash_is_named_and_replaced_without_the_letters_beside_it(edited):
    await edited.app.services.packs.turn(GUILD, "dashes", on=True)
    shown = await changes(edited, "He ran—she stayed.")
    await edited.submit(await edited.click(shown, "Replace “—”"), '"; "')
    assert (await posted(edited, "He ran—she stayed.")).content == "He ran; she stayed."


async def test_the_record_goes_with_the_message(edited):
    message = await posted(edited, CLICHE)
    assert edited.bot.responder.jobs.kept.shown(message.id)
    await edited.bot.get_channel(edited.channel.id).get_partial_message(message.id).delete()
    await edited.env.settle()
    assert edited.bot.responder.jobs.kept.shown(message.id) is None


async def test_after_a_restart_the_button_says_so(edited):
    message = await posted(edited, CLICHE)
    await edited.env.restart_bot(edited.app.make_bot())
    assert "when the bot restarts" in (await edited.click(message, "Changes")).text


async def test_nothing_of_it_is_stored(edited):
    await changes(edited)
    assert "Sarah" not in await edited.dump()
