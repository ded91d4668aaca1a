"""What the packs hold, what they stop, and what they leave alone."""

import json
import re
from collections import Counter
from functools import cache
from importlib.resources import files

import pytest

from bot import packs
from bot.bias.entries import check_size
from bot.editing.free_edits import freely_edited
from bot.engine import Release, Rules
from bot.errors import UserError
from bot.matching.scanner import all_hits
from bot.packs import source
from bot.patterns import replacements
from bot.text.words import normalise
from tests.engines import replay
from tests.pack_hits import MADE_FROM, rate, said

OF_PHRASES = [name for name in packs.NAMES if name not in ("overused", "repetition")]


def entries(*names):
    return [entry for name in names or OF_PHRASES for entry in packs.load(name).entries]


@cache
def matcher(*names):
    return Rules.compile(entries(*names)).matcher


def held_out(sample):
    recorded = json.loads(sample("recorded-replies.json"))
    return {model: [row["reply"] for row in rows[MADE_FROM:]] for model, rows in recorded.items()}


def test_an_unknown_pack_is_refused_with_the_names():
    with pytest.raises(UserError, match=".*".join(packs.NAMES)):
        packs.load("../cliches")


def test_every_file_is_a_pack():
    found = {file.name for file in files(packs).iterdir() if file.name.endswith(".toml")}
    assert found == {f"{name}.toml" for name in packs.NAMES}


@pytest.mark.parametrize("name", packs.NAMES)
def test_a_pack_has_a_short_summary_and_preferences_with_ids_of_its_own(name):
    pack = packs.load(name)
    assert pack.name == name
    assert 0 < len(pack.summary) <= 80
    assert [e.id for e in pack.entries if not re.fullmatch(rf"{name}:[a-z0-9-]{{1,80}}", e.id)] == []
    assert all(entry.is_checked == (name != "overused") and not entry.is_ban for entry in pack.entries)


@pytest.mark.parametrize("name", OF_PHRASES)
def test_every_entry_hits_an_example_of_itself(name):
    regexes = source.read(files(packs).joinpath(f"{name}.toml").read_bytes()).regexes

    def examples(entry):
        if entry.is_regex:
            return [regexes[entry.id.partition(":")[2]].example]
        texts = (re.sub(r"(?<!\w)\*", "thing", text).replace("*", "s") for text in entry.spellings)
        return [f"So {text.replace('~', 'of her')} then." for text in texts]

    assert [
        (entry.id, text)
        for entry in entries(name)
        for text in examples(entry)
        if entry.id not in {hit.entry_id for hit in all_hits(matcher(name), text)}
    ] == []


def test_no_id_or_spelling_comes_twice():
    counts = Counter(entry.id for entry in entries())
    counts.update(entry.identity for entry in entries() if entry.match == "pattern")
    counts.update(normalise(text) for entry in entries() if entry.match == "word" for text in entry.spellings)
    assert [item for item, count in counts.items() if count > 1] == []


def test_the_packs_leave_room_for_a_servers_patterns():
    check_size(entries())
    assert matcher().pattern_count <= 150


@pytest.mark.parametrize("name", ["cliches", "ai-names", "assistant-speak"])
def test_a_pack_of_phrases_does_not_hold_back_whole_sentences(name):
    assert matcher(name).regexes == []


def test_no_replacement_holds_a_ban_of_any_pack():
    replacing = [entry for entry in entries() if entry.replacement]
    texts = [text for e in replacing for text in replacements.fixed_texts(e.replacement, is_regex=e.is_regex)]
    assert texts
    assert [text for text in texts if all_hits(matcher(), text)] == []


def test_two_names_never_become_one():
    counts = Counter(name for e in entries("ai-names") for name in replacements.choices(e.replacement))
    assert max(counts.values()) == 1


def test_a_name_becomes_the_same_name_throughout():
    text = freely_edited(matcher("ai-names"), 'Elara\'s cup fell. "ELARA!" cried *Elara*.')
    name = text.partition("'")[0]
    assert name in ("Judith", "Marian", "Corinne")
    assert text == f'{name}\'s cup fell. "{name.upper()}!" cried *{name}*.'


@pytest.mark.parametrize(
    ("name", "text", "hit"),
    [
        ("cliches", "A shiver ran down her spine.", "A shiver ran down her spine"),
        ("cliches", "*Her breath hitches.*", "breath hitches"),
        ("cliches", "He spoke, barely above a whisper.", "barely above a whisper"),
        ("cliches", "She couldn’t help but laugh.", "couldn’t help but laugh"),
        ("cliches", "It stood, a testament to greed.", "a testament to"),
        ("ai-names", "They rode to Eldoria.", "Eldoria"),
        ("not-x-but-y", "It was not a plea, but a threat.", "not a plea, but"),
        ("not-x-but-y", "War is not just a job; it’s a calling.", "is not just a job; it’s"),
        ("not-x-but-y", "It wasn't fear. It was awe.", "wasn't fear. It was"),
        ("not-x-but-y", "It wasn’t the cold wind. It was him.", "wasn’t the cold wind. It was"),
        ("not-x-but-y", "This isn't mercy—it's *math*.", "isn't mercy—it's"),
        ("not-x-but-y", "She wept, not from *pain* but from joy.", "not from *pain* but"),
        ("assistant-speak", "As an AI, I have no sword.", "As an AI"),
        ("assistant-speak", "I can’t assist with that.", "can’t assist with that"),
        ("assistant-speak", "It's important to note that orcs bite.", "It's important to note"),
    ],
)
def test_a_pack_hits_typical_examples(name, text, hit):
    assert said(matcher(name), text) == [hit]


@pytest.mark.parametrize(
    "text",
    [
        "He read the last will and testament, took a breath and mended the tapestry.",
        "The book's spine had cracked in the chill.",
        "A raven sat on a thorn, by the sage. Sarah fed it.",
        "I did not see the butler.",
        "I do not know, but I will ask.",
        "It was not late, but I left.",
        "I'm not in the mood, but for you I will.",
        "He is not the king, but the people love him.",
        "He wasn't home. It was late.",
        "I couldn't just leave, it was raining.",
        '"I\'m sorry, I can\'t help you," said the guard. "Let me know if he comes back."',
        '"How can I help you?" asked the innkeeper. "As an aide, I hear things."',
        "Pages 10–20, 1990—1995, 3 – 5 days, 10--20, $5 – $10, 9 am – 5 pm, 9 am—5 pm.",
        "One.\n\n---\n\nTwo.\n\n———\n\nThree.",
        "| a | b | c |\n| --- | -- | --- |\n| x | — | y |\n| — | – | 3 |\n| -- | z | — |",
        "Run `git push --force` or ls --all -l, then npm test -- --watch.",
        "A well-known London–Paris train.\n- one\n- two",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert said(matcher(), text) == []


@pytest.mark.parametrize(
    ("written", "posted"),
    [
        ("Late—too late — far too late.", "Late, too late, far too late."),
        ("Late – too late -- far--too late.", "Late – too late -- far--too late."),
        ("He——a fool—I—no.", "He——a fool—I—no."),
        ("The rest—Ann, Bo and Cy—stayed.", "The rest (Ann, Bo and Cy) stayed."),
        ("The rest — cold, wet — stayed.", "The rest (cold, wet) stayed."),
        ("One number was left—42.", "One number was left, 42."),
        ("The dice – 9, 1 – were left.", "The dice (9, 1) were left."),
        ('"I—"', '"I..."'),
        ('"Wait—" she said.', '"Wait..." she said.'),
        ("“But I–” He left.", "“But I...” He left."),
        ('"No--" he said.', '"No..." he said.'),
        ('"What the—?!"', '"What the...?!"'),
        ('"—and then he fell."', '"...and then he fell."'),
        ('"Stop!"—she turned—"Now."', '"Stop!"—she turned—"Now."'),
        ("*She reaches for the—*", "*She reaches for the...*"),
        ("*She stops*—*he does not.*", "*She stops*. *He does not.*"),
        ("And then—\nNothing.", "And then...\nNothing."),
        ("I—I—", "I... I..."),
        ('"I—I don\'t know. W—what? Th—the door."', '"I... I don\'t know. W-what? Th-the door."'),
        ("It was plan B—the worst.", "It was plan B, the worst."),
        ("— Who is it?\n— Me.", "— Who is it?\n— Me."),
        ("> Be brief.\n> — The Abbot", "> Be brief.\n> — The Abbot"),
        ("Be brief.\n– The Abbot", "Be brief.\n– The Abbot"),
        ("## Part One — Rain\n- **Rope** — ten feet", "## Part One: Rain\n- **Rope**: ten feet"),
        ("She ran—he followed.", "She ran. He followed."),
        ("Not regret — I can bear it — but shame.", "Not regret (I can bear it), but shame."),
        ("Her job was done—time to go.", "Her job was done—time to go."),
        ("I'll go ahead—look for a camp.", "I'll go ahead—look for a camp."),
        ('A voice—your handler, faint: "—copy?"', 'A voice—your handler, faint: "...copy?"'),
        ("Listen—come here.", "Listen. Come here."),
        ("He left—the door was open.", "He left. The door was open."),
        ("He left—and she stayed.", "He left, and she stayed."),
        ("She took three things—rope, bread, a knife.", "She took three things: rope, bread, a knife."),
        ("The man—he was tall—stayed.", "The man (he was tall) stayed."),
        ("He waits—the door opens slowly.", "He waits—the door opens slowly."),
        ("He waited—the door opened slowly.", "He waited—the door opened slowly."),
        ("He came—late again—she left.", "He came—late again—she left."),
        ("The answer was—nothing.", "The answer was—nothing."),
        ("It costs 5—10, maybe more—in gold.", "It costs 5—10, maybe more—in gold."),
        ("Open Monday – Friday.", "Open Monday to Friday."),
        ("We sail May 3 – June 5 this year.", "We sail May 3 – June 5 this year."),
        ("Run git checkout -- file to undo it.", "Run git checkout -- file to undo it."),
    ],
)
def test_a_dash_becomes_the_punctuation_that_fits_its_place(written, posted):
    assert freely_edited(matcher("dashes"), written) == posted
    for release in Release:
        for chunks in ([written], [*written]):
            assert replay(Rules(matcher("dashes")), [chunks, ["(a second request)"]], release).text == posted


def test_dashes_lose_no_word_of_real_replies_and_leave_no_bracket_open(sample):
    for reply in (reply for replies in held_out(sample).values() for reply in replies):
        new = freely_edited(matcher("dashes"), reply)
        assert not Counter(re.findall(r"\w+", reply.lower())) - Counter(re.findall(r"\w+", new.lower()))
        assert new.count("(") - new.count(")") == reply.count("(") - reply.count(")")


def test_cliches_hit_replies_that_they_were_not_made_from(sample):
    replies = [reply for replies in held_out(sample).values() for reply in replies]
    assert rate(matcher("cliches"), replies) >= 3


def test_cliches_seldom_hit_human_prose(sample):
    assert rate(matcher("cliches"), [sample("human-prose.txt").decode()]) <= 0.5
