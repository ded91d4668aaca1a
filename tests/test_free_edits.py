"""A pack's entry carries its own edit, which costs no request. An unsure rule hands on."""

from itertools import pairwise

import pytest

from bot import packs
from bot.bias.entries import text_entry
from bot.editing.free_edits import freely_edited
from bot.engine import Release, Repair, Rules, Spent
from bot.matching.scanner import all_hits
from tests.engines import IN_SERVE, pack_rules, replay, reply
from tests.pack_hits import said
from tests.scripted import obeys, says

STYLE = ("cliches", "not-x-but-y")

EDITS = [
    # The word.
    ("It was an impossibly blue sky.", "It was a blue sky."),
    ("Little did they know, their game was up.", "Their game was up."),
    ("She gave a small, knowing smile.", "She gave a small smile."),
    ("He had an unwavering, fierce gaze.", "He had a fierce gaze."),
    ("It gave off a strange, otherworldly light.", "It gave off a strange light."),
    ("It was *impossibly* old.", "It was old."),
    ("Fog lay on the town like a shroud.", "Fog lay on the town."),
    ("A wave of dread filled her.", "Dread filled her."),
    ("An involuntary shudder ran through her.", "A shudder ran through her."),
    ("It landed with a wet, sickening crunch.", "It landed with a wet crunch."),
    ("He saw a pale, ghostly apparition.", "He saw a pale apparition."),
    ("With a fierce determination, she climbed.", "With determination, she climbed."),
    ("He spoke with a quiet, steely resolve.", "He spoke with resolve."),
    ("Her eyes shone with a fierce determination.", "Her eyes shone with determination."),
    ("He stood in an ethereal light, as if blessed.", "He stood in light, as if blessed."),
    ("He had a quiet confidence that I liked.", "He had a confidence that I liked."),
    ("She clung desperately to the rope.", "She clung to the rope."),
    # Its clause.
    ("Sarah flinched, heart hammering.", "Sarah flinched."),
    ('"Go," she says, her voice barely above a whisper.', '"Go," she says.'),
    ("*She nods, her eyes glinting as she leans in.*", "*She nods as she leans in.*"),
    ("Heart pounding, she ran.", "She ran."),
    ("The lamp burned, casting long shadows on the wall.", "The lamp burned."),
    ("The wall stood, a testament to greed.", "The wall stood."),
    ('"Stay," he said, his voice hoarse with emotion.', '"Stay," he said.'),
    # Plain words.
    ("The cacophony woke him.", "The din woke him."),
    ("He met it—an unyielding one.", "He met it—a firm one."),
    ("He met it...an unyielding one.", "He met it...a firm one."),
    ("It was led by the unwavering Dr. Lee.", "It was led by the steady Dr. Lee."),
    ("Hunger was an unyielding master.", "Hunger was a firm master."),
    ("At the door, a wave of dread hit him.", "At the door, dread hit him."),
    ("It was a mass of tentacles, unyielding claws.", "It was a mass of tentacles, firm claws."),
    ("It was a mass of fur, unyielding claws and eyes.", "It was a mass of fur, firm claws and eyes."),
    ("She gave a small, knowing smile and left.", "She gave a small smile and left."),
    ("There was a palpable tension.", "There was a tension."),
    ("Despite the pain, unwavering pride drove her.", "Despite the pain, steady pride drove her."),
    ("In the dark, labyrinthine tunnels ran for miles.", "In the dark, winding tunnels ran for miles."),
    ("He stood in the dark, unwavering eyes on her.", "He stood in the dark, steady eyes on her."),
    ("The ever-present hum fills the room.", "The hum fills the room."),
    ("Her gaze was unwavering.", "Her gaze was steady."),
    ("For the first time in years, he slept.", "For once, he slept."),
    ("She couldn’t help but laugh.", "She laughed."),
    ("The air is thick with the scent of rain.", "The air smells of rain."),
    ("He moved it with a practiced ease.", "He moved it with ease."),
    ("He had the faintest ghost of a smile.", "He had a slight smile."),
    ("He let out a shaky breath.", "He breathed out."),
    ("He gave an almost imperceptible nod.", "He gave a slight nod."),
    ("The reef was teeming with life.", "The reef was full of life."),
    # The second half.
    ("It wasn't fear. It was awe.", "It was awe."),
    ("It ended not with a whimper, but with a roar.", "It ended with a roar."),
    ("The map isn't a guide; it's a trap.", "The map is a trap."),
    ("They weren’t guests—they were guards.", "They were guards."),
    ("It's not a plea, it's an order.", "It's an order."),
    ("She stayed, not because she had to, but because she could.", "She stayed because she could."),
    ("She didn't just sing; she soared.", "She soared."),
    ("She shook. Not fear. Something colder.", "She shook. Something colder."),
    ("There was no fear, only awe.", "There was only awe."),
    ("There was no answer. Only silence.", "There was only silence."),
    ("She didn't speak. She just stood there.", "She just stood there."),
    ("It was not only safe but cheap.", "It was safe and cheap."),
    ("He fell—not by choice, but by chance.", "He fell—by chance."),
    ("Not just as a fan, but as a friend.", "As a fan and as a friend."),
    ("He fought not only for gold but for pride.", "He fought for gold and for pride."),
    ("\"It isn't a gift. It's a loan,\" he said.", '"It is a loan," he said.'),
]


@pytest.mark.parametrize(("written", "posted"), EDITS)
def test_an_entrys_own_edit_needs_no_request(written, posted):
    for release, chunks in ((Release.RETRACTABLE, list(written)), (Release.APPEND_ONLY, [written])):
        result = replay(pack_rules(*STYLE), [chunks], release)
        assert (result.text, len(result.of(Spent))) == (posted, 1)


@pytest.mark.parametrize(
    "written",
    [
        "Her heart hammered.",
        "When he came, her heart hammering, she ran.",
        "She ran, her heart hammering with the news that Tom was dead.",
        "She waited, heart hammering, Tom beside her.",
        "It felt like a shroud.",
        "It was so impossibly.",
        "It was a wave of dread.",
        "She saw his face, a mix of sadness and fear, and left.",
        "It showed sadness, a sense of loss that she kept hidden.",
        "It was a bittersweet victory.",
        "She met the ever-present Tom.",
        "She packed a rope, bittersweet chocolate for the road, and a knife.",
        "She was an ever-present figure in his life.",
        "Only the ever-present survive here.",
        "Her not-so-unwavering loyalty cracked.",
        "Did it have a bittersweet ending or a happy one?",
        "It was a life of rain, cold dread and hunger.",
        "It was not a kiss of love, but one of pity.",
        "It wasn't the wall that Tom built. It was a ruin.",
        "It was made not of stone but light.",
        "I'm not a ghost. I'm… The Narrator.",
        "The room is not large, but clean.",
        "He didn't just take the gold. He burned the village.",
        "The closet has no windows. No second exit. Just a sink.",
        "He left me a note, a reminder that rent is due tomorrow.",
        "She turned and saw it, a sea of torches marching on the gate.",
        "She stood, her knuckles white around the stolen key.",
        "I want to live in this moment.",
        "I couldn't help but smile and shake my head.",
        "The room is dimly lit by a single candle.",
        "There isn't a glimmer of hope left.",
        "His voice sent shivers down her spine and into her toes.",
        "She saw her brother for the first time in years.",
        "He stopped — his voice dropped to a whisper.",
        '"Go," he said, his voice low and oddly familiar.',
        "It had a face of wax, no eyes, no mouth, just a smooth skin.",
        "Her hand was steady and unwavering.",
        "The gate was even more unyielding.",
        "The smell had slowly wafted from the cellar.",
        "I still couldn't shake the feeling that it was late.",
        "Relief had washed over her.",
        "She thought, Maybe, just maybe, it is late.",
        "It was not entirely unremarkable.",
        "She could feel her heart thumping.",
        "The body wasn't entirely motionless.",
        "Her heart gave a twinge of fear.",
        "He felt quite a jolt of panic.",
        "The cup teetered on the edge, then fell.",
        "He mumbled softly but clearly.",
        "He chuckled softly enough that only she heard.",
        "It was a wild, heart pounding ride.",
        "It was a cold, stomach knotting fear.",
        "A cry came from the well, a child's voice trembling with cold.",
        "A mix of fear and excitement was on her face.",
        "A mixture of awe and fear fills her.",
        "He saw the frustration etched into her face.",
        "I couldn't shake the feeling of being trapped.",
        "The once towering spires lay in dust.",
        "The still unspoken longing hurt.",
        "He fell in love with an ethereal beauty.",
    ],
)
def test_an_unsure_rule_leaves_the_hit_to_the_editor(written):
    matcher = pack_rules(*STYLE).matcher
    assert all_hits(matcher, written)
    assert replay(pack_rules(*STYLE), [list(written)], retry_budget=0).text == written


@pytest.mark.parametrize(
    "written",
    [
        "I do not know, but I will ask.",
        "It was not big, but the roof held.",
        "She is not tall, but she is strong.",
        "He wasn't home. It was late.",
        "I wasn't sure. I was tired of it all.",
        "She didn't answer. She looked at the door.",
        "It was not heavy, but opened slowly.",
        '"Not yet. Soon."',
        "If he's not here, he's dead.",
        "The shop wasn't open. It was Sunday.",
        "The guards weren't asleep. It was a trap.",
        "Mira wasn't alone. He was there.",
        "I didn't kill him. I just found the body.",
        "I'm not hungry, but thank you.",
        "I would rather not go, but duty calls.",
        "There's no rush, just take your time.",
        "They don't speak. They don't gesture. They just watch.",
        "It wasn't cloudy. It wasn't black. It was a void.",
        '"It isn\'t far." It was a lie.',
        "It wasn't fear.\n\nIt was late when they left.",
    ],
)
def test_a_plain_concession_or_denial_is_no_figure(written):
    assert said(pack_rules("not-x-but-y").matcher, written) == []


@pytest.mark.parametrize(
    ("ban", "written", "posted"),
    [
        ("impossibly", "It was an impossibly blue sky.", "It was a blue sky."),
        ("hammering", "Sarah flinched, heart hammering.", "Sarah flinched."),
        ("quavering", '"Go," she said, her voice quavering.', '"Go," she said.'),
        ("cacophony", "The cacophony woke him.", "The din woke him."),
    ],
)
def test_a_typed_ban_gains_from_the_same_edits(ban, written, posted):
    result = replay([ban], [[written]])
    assert (result.text, len(result.of(Spent))) == (posted, 1)


@pytest.mark.parametrize(
    ("ban", "written", "posted"),
    [
        ("voice", "It supports text, voice and video.", "It supports text, … and video."),
        ("eyes", "The corpse lay there, his eyes gouged out.", "The corpse lay there, his … gouged out."),
        ("ribs", "She held the knife against his ribs.", "She held the knife against his …."),
    ],
)
def test_a_typed_ban_takes_no_other_words_with_it(ban, written, posted):
    assert replay([ban], [[written]], retry_budget=0).text == posted


def test_a_free_edit_that_would_make_a_ban_is_not_made():
    rules = Rules.compile([*packs.load("cliches").entries, text_entry("she smiled", -100, "word")])
    written = "She couldn't help but smile. Then he left."
    assert replay(rules, [[written]], retry_budget=0).text == written


def test_both_dashes_of_an_aside_change_together_while_a_denial_between_them_is_undecided():
    written = "The man turned—pressed suit, not ordering, eyes down—and left. You stay. It rains."
    posted = "The man turned (pressed suit, not ordering, eyes down) and left. You stay. It rains."
    assert replay(pack_rules(), [list(written)]).text == posted


@pytest.mark.parametrize("text", ["Welcome aboard the Solace.", "Solace Bay is near.", "Kit: rope, Solace"])
def test_a_name_is_no_cliche(text):
    assert said(pack_rules(*STYLE).matcher, text) == []


@pytest.mark.parametrize(
    "text",
    [
        "The tea had an acrid taste.",
        "He clung tightly enough to bruise.",
        "It was only slightly ajar.",
        "He gave her the locket, a relic of her mother.",
        "They reached the abbey, a sanctuary for lepers.",
    ],
)
def test_a_stock_word_that_tells_something_is_no_cliche(text):
    assert said(pack_rules(*STYLE).matcher, text) == []


@pytest.mark.parametrize("denial", ["She was not tired.", "She didn't answer.", "There was no door."])
def test_a_plain_denial_holds_back_no_more_than_the_next_sentence(denial):
    following = " The birds sang in the old tree."
    states = replay(pack_rules(*STYLE), [list(denial + following * 30)]).states
    assert max(len(new) - len(old) for old, new in pairwise(states)) <= len(denial + following) + 1


@pytest.mark.parametrize(
    "written",
    [
        "The bell rings—the guards wake.",
        "I pull the lever—the gate opens.",
        "She nods—her eyes stay cold.",
        "The door creaks—someone's inside.",
        "I tried—nothing works.",
        "Wait here—in a minute he will come.",
        "I have his legs—climb!",
        "There is a trail—looks safe.",
        "Leave it alone—people who have a key don't knock.",
    ],
)
def test_a_dash_before_a_clause_in_the_present_never_becomes_a_comma(written):
    assert "," not in replay(pack_rules("dashes"), [[written]]).text


@pytest.mark.parametrize(
    ("written", "posted"),
    [
        ("She smiled—not widely, but truly.", "She smiled, not widely, but truly."),
        (
            "The stares of the guards—men he had led—were cold.",
            "The stares of the guards (men he had led) were cold.",
        ),
        ("We, the crew—Ann, Bo and I—had won.", "We, the crew (Ann, Bo and I), had won."),
    ],
)
def test_a_dash_gets_the_mark_that_its_phrase_needs(written, posted):
    assert replay(pack_rules("dashes"), [[written]]).text == posted


@pytest.mark.parametrize(
    ("written", "posted"),
    [
        ("**HP:** 10 — **MP:** 3", "**HP:** 10, **MP:** 3"),
        ("He ran—<i>she hid</i>.", "He ran. <i>She hid</i>."),
    ],
)
def test_a_dash_before_markup_leaves_the_right_space_and_capital(written, posted):
    assert replay(pack_rules("dashes"), [[written]]).text == posted


@pytest.mark.parametrize(
    ("written", "answer", "is_taken"),
    [
        ("Her heart hammered.", "She was scared.", True),
        ("The words hung in the air.", "Nobody spoke.", True),
        ("The words hung in the air.", "Silence fell.", True),
        ("The words hung in the air.", "Understood.", False),
        ("Time stood still.", "Tom waited.", False),
        ("Her heart hammered.", "Ann was afraid.", False),
        ("She didn't feel a sense of belonging.", "She felt at home.", False),
        ("She didn't trust him, and time stood still.", "She trusted him.", False),
        ("I hand you the knife as the silence stretches.", "I hand you the knife.", True),
        ("I hand you the knife as the silence stretches.", "You hand me the knife.", False),
        ("I hand you the knife as the silence stretches.", "I hand you the gun.", False),
        ("The guard killed the king, and time stood still.", "The king killed the guard.", False),
        ("She had three unspoken wishes.", "She had five wishes.", False),
        ("Mira took the key, and the words hung in the air.", "Mira took the key. Hope that works!", False),
        ("It is not the wall that I hate, but its gate.", "It is the wall that I hate.", False),
    ],
)
def test_an_answer_is_taken_only_if_it_says_the_same(written, answer, is_taken):
    result = replay(pack_rules(*STYLE), [[written], [answer]])
    assert (result.text, len(result.of(Spent))) == (answer if is_taken else written, 2)


def test_a_batch_whose_answers_share_no_word_with_it_is_taken():
    answers = [["Her heart hammered. His mind raced. End."], ["1. She was scared.\n2. He thought fast."]]
    assert replay(pack_rules(*STYLE), answers).text == "She was scared. He thought fast. End."


def test_an_assistants_opening_is_cut():
    assert freely_edited(pack_rules("assistant-speak").matcher, "As an AI language model, I bow.") == "I bow."


def test_plain_words_that_are_banned_are_not_used():
    assert (
        replay(["cacophony", "din"], [["The cacophony woke him."]], retry_budget=0).text == "The … woke him."
    )


def test_a_cut_keeps_the_tags_inside_it():
    written = "<p>Sarah flinched, <i>heart hammering</i>.</p>"
    text = replay(pack_rules(*STYLE), [[written]], request=IN_SERVE, retry_budget=0).text
    assert (text.count("<i>"), text.count("</i>")) == (1, 1)


def test_no_plain_words_are_a_hit_themselves():
    matcher = pack_rules().matcher
    words = {words for recipe in matcher.recipes.values() for _, words in recipe.plain}
    assert [each for each in words if all_hits(matcher, each)] == []


async def test_the_editor_is_told_the_problem_and_the_sentence_before(provider):
    provider.will("Tom spoke. The words hung in the air.", "The words lingered.")
    result = await reply(provider, pack_rules(*STYLE))
    system, *_, passage = (message["content"] for message in provider.last["messages"])
    assert (result.text, passage) == ("Tom spoke. The words lingered.", "The words [[hung in the air]].")
    assert all(part in system for part in ("stock scenery", "Cutting", "Tom spoke."))


async def test_a_passage_may_be_two_sentences(provider):
    provider.will("It wasn't the wall that Tom built. It was a ruin.", "The wall that Tom built was a ruin.")
    assert (await reply(provider, pack_rules(*STYLE))).text == "The wall that Tom built was a ruin."


async def test_a_preference_costs_one_request_at_most(provider):
    provider.will("The words hung in the air.")
    provider.default = obeys("hung in the air")
    result = await reply(provider, pack_rules(*STYLE))
    assert ([each.step for each in result.of(Repair)], len(provider.requests)) == (["keep"], 2)


async def test_later_sentences_share_the_request_as_their_free_edits_leave_them(provider):
    provider.will(says("The words hung in the air. The impossibly old air crackled. End."), obeys("stayed"))
    await reply(provider, pack_rules(*STYLE))
    assert (
        provider.last["messages"][-1]["content"]
        == "1. The words [[hung in the air]].\n2. The old [[air crackled]]."
    )
    assert len(provider.requests) == 2


PASSAGE = (
    '"Take the third stair," Mira told Tom, and the words hung in the air while the rain fell on the barn.'
)


@pytest.mark.parametrize(
    "answer",
    [
        '"Take the third stair," Mira told Tom.',
        '"Take the third stair," Mira told Tom while the rain fell on the barn.',
        '"Take the third stair," Mira told Tom. The rain fell on the barn.',
        '"Take the third stair," Mira told Tom, and both waited while the rain fell on the barn.',
    ],
)
async def test_the_checks_pass_cuts_and_plain_rewordings(provider, answer):
    provider.will(PASSAGE, answer)
    assert (await reply(provider, pack_rules(*STYLE))).text == answer


@pytest.mark.parametrize(
    "answer",
    [
        '"Take the fourth stair," Mira told Tom.',
        '"Take the stair," Mira told Tom.',
        '"Take the third stair," Mira told Bob.',
        '"Take the third stair," Tom told Mira.',
        '"Take the third stair," Mira told Tom while the snow fell on the barn.',
        '"Do not take the third stair," Mira told Tom.',
        '"Toma la tercera escalera," dijo Mira a Tom.',
        'Here is the edit: "Take the third stair," Mira told Tom.',
        "Mira told Tom.",
    ],
)
async def test_the_checks_refuse_a_changed_fact_name_speaker_or_language_and_a_preamble(provider, answer):
    provider.will(PASSAGE, answer)
    assert (await reply(provider, pack_rules(*STYLE))).text == PASSAGE


async def test_the_checks_refuse_a_cut_of_the_main_clause(provider):
    written = "As I sat up in the boat, the words hung in the air."
    provider.will(written, "As I sat up in the boat.")
    assert (await reply(provider, pack_rules(*STYLE))).text == written
