"""The pack `repetition`, which finds a speaker's habits in the conversation itself."""

import json
import re

import pytest

from bot import packs
from bot.bias.entries import text_entry
from bot.engine import Request, Rules, Spent
from bot.engine.preparation import prepared
from bot.errors import Cause
from bot.matching.repeats import Repeats
from bot.matching.scanner import all_hits
from bot.text.spans import Dialect
from tests import cards, protocols
from tests.engines import pack_rules, replay, reply, target_of
from tests.scripted import event, fails, obeys, raw, says
from tests.serving import DONE, PLAIN, chunk, starter
from tests.world import GUILD, set_up

FILLERS = [
    "Rain fell on the roof.",
    "A cart went by outside.",
    "Somewhere a dog barked.",
    "Night came early.",
]
ENDINGS = ["The fire was low.", "Nobody came.", "A bell rang twice.", "Supper was cold."]
TILTS = ["Mira tilts her head and waits.", "Slowly she tilts her head at the map."]


def inside(*sentences):
    """Returns one reply for each sentence, which neither opens nor closes it."""
    return [" ".join(parts) for parts in zip(FILLERS, sentences, ENDINGS, strict=False)]


def conversation(replies, card="A story.", player="Go on."):
    messages = [{"role": "system", "content": card}]
    for text in replies:
        messages += [{"role": "user", "content": player}, {"role": "assistant", "content": text}]
    return [*messages, {"role": "user", "content": player}]


async def fitted(messages, rules=None):
    request = Request(messages, dialect=Dialect.COMMONMARK)
    return await prepared(rules or pack_rules("repetition"), target_of(), request)


async def found(replies, rules=None, **given):
    """Returns the repeats in the last of the replies."""
    rules, _ = await fitted(conversation(replies[:-1], **given), rules)
    hits = all_hits(rules.matcher, replies[-1], Dialect.COMMONMARK, is_reply=True)
    return [replies[-1][hit.start : hit.end] for hit in hits]


@pytest.mark.parametrize(
    ("replies", "repeat"),
    [
        (["With a sigh, she sat.", "With a sigh, he left.", "With a sigh, rain fell."], "With a sigh"),
        (
            ["It rains. What do you do?", "A door opens. What do you do?", "He runs. What do you do?"],
            "What do you do",
        ),
        (inside(*TILTS, "Then Mira tilts her head again."), "tilts her head"),
        (inside(*TILTS, "At last he tilted his head."), "he tilted his head"),
        (
            inside(*["“Well, you never can tell with bees,” says Tom."] * 3),
            "Well, you never can tell with bees,” says",
        ),
        (
            [
                "雨だ。彼女は小さく首を傾げた。夜だ。",
                "朝。ミラは小さく首を傾げて笑う。寒い。",
                "風。また小さく首を傾げる。遠い。",
            ],
            "小さく首を傾げ",
        ),
    ],
    ids=["opener", "closer", "gesture", "another pronoun and tense", "pet phrase", "without spaces"],
)
async def test_what_two_earlier_replies_share_is_found(replies, repeat):
    assert await found(replies) == [repeat]


@pytest.mark.parametrize(
    "gesture",
    [
        "her lips curl into a smirk",
        "a smile tugs at her lips",
        "eyes twinkling with mischief",
        "a mischievous glint in her eyes",
    ],
)
async def test_a_gesture_is_found_in_the_present_tense_and_without_a_verb(gesture):
    assert await found(inside(*(f"{lead}, {gesture}." for lead in ("Then", "Later", "Again")))) == [gesture]


@pytest.mark.parametrize(
    "action", ["smirks", "sigh", "giggles softly", "softly giggles", "she smirks", "tilts head"]
)
@pytest.mark.parametrize("shape", ["{}. *{}*", "{} _{}_", "{}, *{}~*", "{} 😏 *{}...*"])
async def test_a_short_action_in_the_middle_is_found_and_named(action, shape):
    replies = inside(*(shape.format(lead, action) for lead in ("Salt", "Good bread", "Old magic", "Sleep")))
    assert await found(replies) == [action]
    assert action in (await fitted(conversation(replies)))[1].messages[-1]["content"]


@pytest.mark.parametrize(
    "sentence",
    [
        "{} *works*.",
        "{}. *Always.*",
        "{}.\n*Quests*\n",
        "{}. **Waves**",
        "{}: *Yawning Portal*",
        "{}, a *long bow*",
    ],
)
async def test_emphasis_or_a_heading_is_no_action(sentence):
    assert await found(inside(*map(sentence.format, ("Salt", "Good bread", "Old magic", "Sleep")))) == []


async def test_a_players_emphasis_does_not_spare_an_opener():
    replies = [f"Well, {ending.lower()}" for ending in ENDINGS]
    assert await found(replies, player="You did *well* today.") == ["Well"]


async def test_a_short_action_that_the_card_shows_is_spared():
    assert await found(inside(*["*smirks*"] * 4), card="Mira: Hi. *smirks at you* Sit.") == []


async def test_a_part_of_the_body_with_one_verb_takes_three_earlier_replies():
    replies = inside(*(f"{lead} her voice dropped." for lead in ("Then", "Later", "Again", "Soon")))
    assert [await found(replies[:3]), await found(replies)] == [[], ["her voice dropped"]]


@pytest.mark.parametrize(
    "sentence",
    [
        "Ah, Captain Mira Vale of the Night Watch.",
        "Look, the door of the old stone chapel.",
        "Look, the silver ring on your finger.",
        "Look, the brass lantern in her left hand.",
        "Look, her leather eye patch.",
        "Look, the gold wedding ring on her finger.",
        "Look, the iron mask on his face.",
        "Oh, her grey eyes!",
        "Oh, his bandaged arm!",
        "\n\nMood: she is keeping her eyes on the door\n\n",
        "\n\n[She is holding the lamp and watching the door]\n\n",
        "\n\n> Those who enter here will never see the sun again.\n\n",
        "“It reads 'those who enter will never see the sun' here.”",
        "\n\n```\nshe tilts her head and waits for him\n```\n\n",
    ],
    ids=[
        "name",
        "place",
        "worn prop",
        "carried prop",
        "prop named after the body",
        "prop with a verb's ending",
        "prop on the face",
        "feature",
        "injury",
        "tracker",
        "bracketed line",
        "block quotation",
        "quotation",
        "code",
    ],
)
async def test_what_is_meant_to_stay_the_same_is_spared(sentence):
    assert await found(inside(*[sentence] * 3)) == []


@pytest.mark.parametrize(
    "line",
    [
        "* A rope tied to a grappling hook",
        "<div><b>Outfit:</b> wearing a red dress and holding a lamp</div>",
        "👗 Wearing a red dress and holding a lamp",
        "Outfit = wearing a red dress and holding a lamp",
        "**Mira's Thoughts & Feelings:** she is wondering what he wants here",
        "<details>\nShe is wondering what he wants here.\n</details>",
        'The sign says, "No weapons are allowed past this point."',
    ],
)
async def test_a_tracker_of_any_usual_shape_is_spared(line):
    assert [each for each in await found(inside(*[f"\n\n{line}\n\n"] * 3)) if len(each) > 14] == []


@pytest.mark.parametrize(
    "replies",
    [
        [
            "On frappe trois fois à la porte de la vieille chapelle, et puis plus rien du tout.",
            "Le vent du nord secoue la porte de la vieille chapelle pendant toute la nuit.",
            "Elle regarde longtemps la porte de la vieille chapelle avant de partir vers le village.",
        ],
        [
            "彼は王立魔法学園の図書館へ走っていった。",
            "雨の中、王立魔法学園の図書館が遠くに見えてくる。",
            "昨日も王立魔法学園の図書館は閉まっていたらしい。",
        ],
    ],
    ids=["French", "Japanese"],
)
async def test_a_place_in_another_language_is_spared(replies):
    assert await found(replies) == []


async def test_a_korean_gesture_is_found():
    assert await found(
        [f"{start} 그녀는 고개를 살짝 갸웃거렸다. {start}" for start in ("비가 온다.", "밤이다.", "춥다.")]
    )


@pytest.mark.parametrize(
    ("card", "shape"),
    [
        ('End every reply with "What do you do?"', "{} What do you do?"),
        ('Begin every reply with "Ahoy,"', "Ahoy, {}"),
        ('She always starts with "Yes, Master."', "Yes, Master. {}"),
    ],
)
async def test_a_short_formula_that_the_card_asks_for_is_spared(card, shape):
    replies = [shape.format(text.lower()) for text in FILLERS]
    assert (bool(await found(replies)), await found(replies, card=card)) == (True, [])


@pytest.mark.parametrize(
    "told",
    [
        {"card": "Never write that she tilts her head."},
        {"card": "Never use phrases like barely above a whisper, tilts her head, shivers."},
        {"card": "Never write that she smirks; tilts her head; or sighs."},
        {"player": "Stop tilting your head."},
        {"player": "(OOC: you keep writing that she tilts her head, it's annoying)"},
    ],
)
async def test_a_prohibition_spares_nothing(told):
    assert await found(inside(*TILTS, "She tilts her head."), **told) == ["She tilts her head"]


@pytest.mark.parametrize(
    "card",
    [
        "Don't forget that Mira tilts her head.",
        "Mira can't stop tilting her head.",
        "Mira never speaks without tilting her head.",
        "Don't speak, just tilt your head.",
        '"Don\'t move," Mira says, and tilts her head.',
        "Mira comes to a stop and tilts her head.",
        'Never say "As you wish." Mira tilts her head when curious.',
    ],
)
async def test_what_is_asked_for_with_a_negation_is_spared(card):
    assert await found(inside(*TILTS, "She tilts her head."), card=card) == []


async def test_what_the_middle_of_a_long_card_asks_for_is_spared():
    filler = "The town lies by a river. " * 1000
    card = f"{filler}Mira tilts her head when curious. {filler}"
    assert await found(inside(*TILTS, "She tilts her head."), card=card) == []


async def test_the_end_of_a_catchphrase_that_the_card_asks_for_is_spared():
    replies = inside(*['"Winter takes what it is owed," she says.'] * 4)
    assert await found(replies, card='Her motto is "Winter takes what it is owed".') == []


@pytest.mark.parametrize(
    "line",
    [
        "You take {} points of slashing damage.",
        "Roll a die and add {} to it.",
        "Now you must roll for perception, adventurer.",
        "Make a Dexterity saving throw.",
        "I need you to make a Perception check.",
    ],
)
async def test_a_games_figures_are_spared(line):
    assert await found(inside(*map(line.format, (3, 7, 12, 5)))) == []


@pytest.mark.parametrize("line", ["She tilts her head :3", "She tilts her head at Unit 7."])
async def test_a_digit_in_a_smiley_or_a_name_spares_nothing(line):
    assert "tilts her head" in (await found(inside(*[line] * 3)))[0]


async def test_a_roll_that_is_no_games_spares_nothing():
    assert await found(inside(*["She tilts her head at a roll for breakfast."] * 3))


async def test_a_habit_beside_what_the_card_asks_for_is_found():
    replies = inside(*["She adjusts her round glasses and tilts her head."] * 3)
    assert await found(replies, card="Mira often adjusts her round glasses.") == ["and tilts her head"]


async def test_a_long_name_without_spaces_is_no_opener():
    ends = "走った。", "パンを食べる。", "窓を開けた。", "眠い。"
    assert await found([f"アリシア・フォン・ローゼンベルクは{end}" for end in ends]) == []


async def test_a_speakers_label_is_no_trackers():
    replies = [f"**Mira:** {text}" for text in inside(*TILTS, "Then she tilts her head.")]
    assert await found(replies, card="You play Mira.") == ["she tilts her head"]


async def test_replies_without_letters_are_no_habit():
    assert await found(["🙂", "...", "👍", "…"]) == []


async def test_a_loop_costs_work_in_line_with_its_length(monkeypatch):
    judged, judge = [], Repeats._is_habit
    monkeypatch.setattr(
        Repeats, "_is_habit", lambda self, run, *more: judged.append(len(run)) or judge(self, run, *more)
    )
    await found(["きゃ" + "あ" * 2000] * 3)
    assert 0 < sum(judged) < 20 * 2000


async def test_one_earlier_use_is_no_habit():
    assert await found(inside(TILTS[0], "She eats.", "She tilts her head.")) == []


@pytest.mark.parametrize("source", ["card", "player"])
async def test_what_the_card_or_a_player_says_is_spared(source):
    replies = inside(*TILTS, "She tilts her head.")
    assert await found(replies, **{source: "Mira often tilts her head."}) == []


@pytest.mark.parametrize(
    ("player", "is_spared"),
    [
        ("What is the password?", True),
        ('"Sorry. How did it go again?"', True),
        ("Remind me, please.", True),
        ("Say that one more time.", True),
        ("Go on.", False),
        ("Where is the cellar?", False),
        ("I knock again. Is anyone there?", False),
        ("Could you please repeat that?", True),
        ("Could you just repeat that?", True),
        ("Sorry—say that again?", True),
        ("@Mira okay say that again", True),
        ("I ask her to repeat that.", True),
        ("I don't want you to repeat that.", False),
        ("I do not really want you to repeat that.", False),
        ("I really need you to repeat that.", True),
        ("Please don't just repeat the same phrases.", False),
        ("You remind me of my sister. I read the letter again.", False),
        ("What if I knock again?", False),
    ],
)
async def test_what_a_player_asks_for_may_be_said_again(player, is_spared):
    replies = inside(*['"The password is swordfish at midnight," the guard says.'] * 3)
    rules, request = await fitted([*conversation(replies[:-1])[:-1], {"role": "user", "content": player}])
    hits = all_hits(rules.matcher, replies[-1], Dialect.COMMONMARK, is_reply=True)
    assert (not hits, not request.before_note) == (is_spared, is_spared)


async def test_a_question_spares_no_other_habit():
    replies = inside(*TILTS, "She tilts her head.")
    assert await found(replies, player="Does your head hurt?") == ["She tilts her head"]


async def test_an_allowed_phrase_is_spared():
    rules = Rules.compile([*packs.load("repetition").entries, text_entry("tilts her head", 0, "word")])
    assert await found(inside(*TILTS, "She tilts her head."), rules) == []
    assert (await fitted(conversation(inside(*TILTS)), rules))[1].messages[-1]["content"] == "Go on."


async def test_another_speakers_habit_is_not_named_in_a_group_chat():
    said = [*(f"Mira: {text}" for text in inside(*TILTS)), "Tom: Soup.\n\nHe ladles it out."]
    notes = [
        (await fitted([*conversation(said), {"role": "system", "content": f"Write as {name}."}]))[1].messages[
            -1
        ]
        for name in ("Mira", "Tom")
    ]
    assert ["tilts her head" in note["content"] for note in notes] == [True, False]


async def test_the_note_changes_only_the_end_of_the_prompt():
    messages = conversation(inside(*TILTS))
    _, request = await fitted(messages)
    assert request.messages[:-1] == messages[:-1]
    assert request.messages[-1]["content"].startswith("Go on.")
    assert 'repeating "she tilts her head"' in request.messages[-1]["content"]


async def test_there_is_no_note_without_a_habit():
    messages = conversation(inside("She eats.", "She sleeps."))
    assert (await fitted(messages))[1].messages == messages


@pytest.mark.parametrize(
    ("written", "posted"),
    [
        ('[Your replies go on repeating "her head". Say it anew.]\nShe waits.', "\nShe waits."),
        ("She waits.[Your replies keep repeating", "She waits."),
        ("[Your turn] She waits. [Your", "[Your turn] She waits. [Your"),
    ],
    ids=["whole", "cut off", "no echo"],
)
def test_a_models_echo_of_the_note_is_left_out(written, posted):
    request = Request(conversation(inside(*TILTS)))
    for chunks in ([written], list(written)):
        assert replay(pack_rules("repetition"), [chunks], request=request).text == posted


@pytest.mark.parametrize(
    "written", ["", '\n[Your replies keep repeating "her head".]\n', raw(chunk(finish="eos"), DONE)]
)
async def test_a_model_that_has_no_reply_to_the_note_is_asked_without_it(provider, written):
    messages = conversation(inside(*TILTS))
    provider.will(written, "She waits.")
    result = await reply(provider, pack_rules("repetition"), request=Request(messages))
    assert (result.text, result.failure) == ("She waits.", None)
    assert [request.body["messages"] == messages for request in provider.requests] == [False, True]
    assert [bool(spent.extra_tokens) for spent in result.of(Spent)] == [False, True]


@pytest.mark.parametrize(("may_request", "requests"), [(True, 2), (False, 1)])
async def test_an_empty_reply_is_asked_again_at_most_once(provider, may_request, requests):
    provider.will("", "", "She waits.")
    request = Request(conversation(inside(*TILTS)), may_request=may_request)
    result = await reply(provider, pack_rules("repetition"), request=request)
    assert (result.failure.cause, len(provider.requests)) == (Cause.EMPTY_REPLY, requests)


@pytest.mark.parametrize("stream", [True, False])
async def test_serve_gives_no_empty_reply_because_of_the_note(provider, tmp_path, stream):
    provider.will("[Your replies keep repeating.]", "She waits.")
    async with starter(provider, tmp_path) as start:
        served = await start(packs=["repetition"])
        assert await served.text(conversation(inside(*TILTS)), stream=stream) == "She waits."
    assert provider.requests[-1].body["messages"][-1]["content"] == "Go on."


def thinks_in_tags(thought, text):
    return says(f"<think>{thought}</think>", text)


def thinks_in_a_field(thought, text):
    return says(event(reasoning_content=thought), text)


def thinks_in_a_block(thought, text):
    block = protocols.block(0, {"type": "thinking"}, {"type": "thinking_delta", "thinking": thought})
    return raw(protocols.start(), *block, *protocols.text_block(1, text), protocols.end())


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(
    ("name", "route", "thinks"),
    [
        ("deepseek", "/v1/chat/completions", thinks_in_tags),
        ("deepseek", "/v1/chat/completions", thinks_in_a_field),
        ("anthropic", "/v1/messages", thinks_in_a_block),
    ],
)
async def test_a_reply_that_is_asked_again_keeps_its_first_reasoning_alone(
    provider, tmp_path, name, route, thinks, stream
):
    provider.will(thinks("Hm.", "[Your replies keep repeating.]"), thinks("Aha.", "She waits."))
    body = {"model": PLAIN, "max_tokens": 99, "stream": stream, "messages": conversation(inside(*TILTS))[1:]}
    async with starter(provider, tmp_path) as start:
        served = await start(name=name, packs=["repetition"])
        answer = await (await served.send(url=served.root + route, json=body)).text()
    assert re.findall(r"Hm\.|Aha\.|She waits\.", answer) in (["Hm.", "She waits."], ["She waits.", "Hm."])


@pytest.mark.parametrize("thinks", [thinks_in_tags, thinks_in_a_field])
@pytest.mark.parametrize("thought", ["Hm.", "\n\n"])
async def test_a_model_that_reasons_and_then_echoes_the_note_is_asked_again(provider, thinks, thought):
    provider.will(thinks(thought, "[Your replies keep repeating.]"), thinks(thought, "She waits."))
    result = await reply(provider, pack_rules("repetition"), request=Request(conversation(inside(*TILTS))))
    assert (result.text, result.failure) == ("She waits.", None)


async def test_serve_shows_what_asking_again_has_cost(provider, tmp_path):
    provider.will("", "She waits.")
    async with starter(provider, tmp_path) as start:
        served = await start(packs=["repetition"])
        await served.text(conversation(inside(*TILTS)))
    assert re.search(r"no hits, [1-9]\d* extra tokens", served.lines[-1])


@pytest.mark.parametrize(
    ("name", "route", "answer"),
    [
        ("anthropic", "/v1/messages", raw(protocols.start(), protocols.end("refusal"))),
        ("deepseek", "/v1/chat/completions", raw(chunk(finish="content_filter"), DONE)),
        ("deepseek", "/v1/chat/completions", raw(chunk({"images": [{"type": "image_url"}]}, "stop"), DONE)),
    ],
    ids=["refusal", "filter", "image"],
)
async def test_an_answer_that_is_no_text_is_not_asked_again(provider, tmp_path, name, route, answer):
    provider.will(answer, "She waits.")
    body = {"model": PLAIN, "max_tokens": 99, "messages": conversation(inside(*TILTS))[1:]}
    async with starter(provider, tmp_path) as start:
        served = await start(name=name, packs=["repetition"])
        await (await served.send(url=served.root + route, json=body)).read()
    assert [b"Your replies" in request.content for request in provider.requests] == [True]


async def test_a_repeat_stays_when_no_repair_works(provider, no_backoff):
    written = "The clock struck. She tilts her head at him."
    provider.will(written)
    provider.default = fails(500)
    result = await reply(provider, pack_rules("repetition"), request=Request(conversation(inside(*TILTS))))
    assert (result.text, result.failure) == (written, None)
    assert len(provider.requests) > 1
    assert [spent.step for spent in result.of(Spent)].count("rewind") == 0


async def test_serve_names_a_habit_and_repairs_it(provider, tmp_path):
    provider.will("The clock struck. Tom saw that Mira tilts her head at him.", obeys("frowns"))
    async with starter(provider, tmp_path) as start:
        served = await start(packs=["repetition"])
        text = await served.text(conversation(inside(*TILTS)))
    assert text == "The clock struck. Tom saw that Mira frowns at him."
    assert "tilts her head" in provider.requests[0].body["messages"][-1]["content"]


@pytest.fixture
def world_settings():
    return {"message_content_intent": True}


@pytest.fixture
async def scene(world):
    """A scene in which Mira has tilted her head twice."""
    await set_up(world.app)
    await world.app.services.packs.turn(GUILD, "repetition", on=True)
    await world.run("character import", file=("mira.json", json.dumps(cards.v2()).encode()))
    await world.run("scene start", character="Mira")
    for text in inside(*TILTS):
        world.provider.will(text)
        await world.ask("Go on.")
    return world


async def test_a_scene_names_a_habit_and_repairs_it(scene):
    scene.provider.will("The clock struck. Tom saw that Mira tilts her head at him.", obeys("frowns"))
    assert await scene.reply("Go on.") == "The clock struck. Tom saw that Mira frowns at him."
    assert "tilts her head" in scene.provider.requests[-2].body["messages"][-1]["content"]


async def test_a_habit_counts_though_another_character_has_it_too(scene):
    await scene.run("character import", file=("odile.json", cards.as_json(cards.v2(name="Odile"))))
    await scene.run("scene join", character="Odile")
    scene.provider.will("Then she tilts her head at it.")
    await scene.ask("Odile?")
    assert "keep repeating" not in scene.provider.last["messages"][-1]["content"]
    await scene.ask("Mira?")
    assert "keep repeating" in scene.provider.last["messages"][-1]["content"]


async def test_config_request_shows_the_note(scene):
    assert b"keep repeating" in await (await scene.run("config request")).file()


async def test_no_phrase_is_stored(scene):
    assert "tilts" not in await scene.dump()
