"""A model's earlier turns are sent with their free edits, so that they do not teach it the habit back."""

import pytest

from bot import packs
from bot.engine import Request, Rules
from bot.engine.preparation import prepared
from bot.serve import raw_prompt
from tests.engines import pack_rules, rules_of, target_of
from tests.serving import starter

WRITTEN, EDITED = "Sarah flinched, heart hammering.", "Sarah flinched."


def turns(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


async def sent(messages, rules=None):
    _, request = await prepared(rules or pack_rules("cliches"), target_of(), Request(messages))
    return [each["content"] for each in request.messages]


async def test_a_reply_is_edited_and_a_players_words_are_not():
    assert await sent(turns(WRITTEN, WRITTEN, WRITTEN)) == [WRITTEN, EDITED, WRITTEN]


async def test_a_ban_edits_earlier_replies_too():
    assert await sent(turns("Hi.", WRITTEN, "Go."), rules_of(["heart hammering"])) == ["Hi.", EDITED, "Go."]


async def test_nothing_changes_without_a_list():
    assert (await sent(turns("Hi.", WRITTEN, "Go."), Rules.compile([])))[1] == WRITTEN


async def test_a_greeting_stays_as_its_author_wrote_it():
    assert (await sent([{"role": "assistant", "content": WRITTEN}, *turns("Hi.")]))[0] == WRITTEN


async def test_a_hit_without_a_free_edit_stays():
    assert (await sent(turns("Hi.", "Her heart hammered.", "Go.")))[1] == "Her heart hammered."


async def test_a_longer_conversation_starts_with_the_same_bytes():
    messages = turns(
        "Hi.", f"{WRITTEN} The cacophony — it grew.", "Go.", "It wasn't fear. It was awe.", "And?"
    )
    entries = [entry for name in packs.NAMES for entry in packs.load(name).entries]
    shorter, longer = [await sent(each, Rules.compile(entries)) for each in (messages[:3], messages)]
    assert longer[:2] == shorter[:2] != [each["content"] for each in messages[:2]]


async def test_an_unfinished_end_stays_for_the_model_to_go_on_from():
    assert (await sent(turns("Hi.", "He ran—she hid. It was late—", "Go on."), pack_rules()))[
        1
    ] == "He ran. She hid. It was late—"


async def test_reasoning_in_an_earlier_turn_is_untouched():
    thought = f"<think>{WRITTEN}</think>"
    assert (await sent(turns("Hi.", thought + WRITTEN, "Go.")))[1] == thought + EDITED


async def test_a_text_part_keeps_its_cache_mark():
    part = {"type": "text", "text": WRITTEN, "cache_control": {"type": "ephemeral"}}
    assert (await sent(turns("Hi.", [part], "Go.")))[1] == [part | {"text": EDITED}]


@pytest.mark.parametrize("stream", [True, False])
async def test_serve_sends_the_edited_turns(provider, tmp_path, stream):
    async with starter(provider, tmp_path) as start:
        await (await start(packs=["cliches"])).text(turns(WRITTEN, WRITTEN, "Go."), stream=stream)
    assert [each["content"] for each in provider.last["messages"]] == [WRITTEN, EDITED, "Go."]


async def sent_raw(prompt):
    return "".join(await sent(raw_prompt.split(prompt, ["\nAnn:"]).messages))


async def test_only_the_first_line_of_a_reply_without_a_template_is_edited():
    assert f"{EDITED}\n{WRITTEN}" in await sent_raw(f"Ann: Hi.\nMira: {WRITTEN}\n{WRITTEN}\nAnn: Go.\nMira:")


@pytest.mark.parametrize(
    "lines",
    [
        f"Mira:\n{WRITTEN}",
        f"Mira: <think>{WRITTEN}\nHm.</think>",
        f"Bo: {WRITTEN}\nMira: Sit.\nAnn: Ale?\nBo: Yes.",
    ],
    ids=["a narrator's line", "reasoning", "a player who is not among the stops"],
)
async def test_what_may_not_be_a_reply_is_not_edited_without_a_template(lines):
    assert WRITTEN in await sent_raw(f"Ann: Hi.\n{lines}\nMira: She")
