"""What counts as said out of character, and so is never sent."""

import pytest

from bot.chat.out_of_character import in_character, without_labelled_asides


@pytest.mark.parametrize(
    "text",
    [
        "((brb))",
        "((brb, phone",
        "((sorry :) my number is 5))",
        "((brb :))",
        "((dentist (again)))",
        "（（ちょっと離席））",
        "(OOC: sorry :) my number is 5)",
        "(OOC: sorry :) my number is 5",
        "(OOC: dentist (again) so I am late)",
        "(ooc 1) the dentist 2) my number)",
        "[OOC: the [old] flat]",
        "{OOC: brb}",
        "【OOC】離席",
        "**OOC:** my number is 5",
        "**OOC**: my number is 5",
        "-# OOC: my number is 5",
        "> ooc - my number is 5",
        "ooc my number is 5",
        "/ooc my number is 5",
        "O.O.C. my number is 5",
        "Out of character: my number is 5",
        "[OOC] my number is 5",
        "(OOC): my number is 5",
        "[OOC]my number\nis 5[/OOC]",
        "OOC:\nmy number\nis 5",
        "my number is 5 (ooc)",
        "*(OOC: brb)*",
        "||((brb))||",
        "// my flat https://example.org",
        "-# // brb",
        "*// brb*",
        "OOC: my address is\n12 Elm St",
        "||OOC: hi\nmy number is 5||",
        "my number is 5 (ooc) lol",
        "my number is 5 (ooc).",
        "@Bo ooc my number is 5",
        "🗨️ OOC my number is 5",
        "Out of character - my number is 5",
        "(Quick OOC note: my number is 5)",
        "(OOC: sorry ^^) my number is 5",
        "(// my number is 5)",
        "[[my number is 5]]",
        "（OOCです 電話は555）",
        "ＯＯＣ：電話は555",
    ],
)
def test_nothing_is_left_of_an_aside(text):
    assert in_character(text) == ""


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("I nod. ((brb)) I sit. ((back))", "I nod. I sit."),
        ("I nod. *(OOC: brb)* I sit.", "I nod. I sit."),
        ("((brb)) I smile (a little) :)", "I smile (a little) :)"),
        ("I nod. OOC: brb\nI sit.", "I nod. \nI sit."),
        ("I nod. // brb", "I nod."),
        ("OOC:\nbrb\nIC: I sit.", "I sit."),
        ("OOC: brb\n*I sit.*", "*I sit.*"),
        ("OOC: brb. IC: I sit.", "I sit."),
        ("[OOC] brb [IC] I sit.", "I sit."),
        ("I nod. ooc my number is 5", "I nod."),
        ("I nod. /ooc my number is 5", "I nod."),
        ("I nod. (my number is 5, ooc)", "I nod."),
        ("I nod.// my number is 5", "I nod."),
        ("Mira:(( my number is 5 ))", "Mira:"),
        ("I roll 8((my number is 5))", "I roll 8"),
        ("(OOC: back at 8) I sit.", "I sit."),
        ("((brb)) Mira, 1) run or 2) fight ^_^)", "Mira, 1) run or 2) fight ^_^)"),
        ("Note:((brb)) I sit.", "Note: I sit."),
        ("Oh no :(( I draw. ((brb))", "Oh no :(( I draw."),
    ],
)
def test_the_story_around_an_aside_stays(text, left):
    assert in_character(text) == left


@pytest.mark.parametrize(
    "text",
    [
        "Oh no :(( Mira, I draw my sword",
        "Oh no:(( I run :))",
        "Oh no ;((( I run",
        "так грустно(( иду домой",
        "See https://example.org//a for the map.",
        "That is out of character for you, Mira.",
        "The pooch (a mooch) barks.",
        "*I wave.*",
        '"Oh no:((" I draw my sword',
        "Mira *:((* I run",
        "грустно((, иду домой",
        "I roll [[1d20+3]].",
    ],
)
def test_what_only_looks_like_an_aside_stays(text):
    assert in_character(text) == text


@pytest.mark.parametrize(
    "aside",
    ["(OOC: sorry :) it is 5)", "((ooc it is 5))", "OOC: it is 5", "\n**OOC:** it is 5", "\n[OOC] it is 5"],
)
def test_a_labelled_aside_is_taken_out_outside_a_scene(aside):
    assert without_labelled_asides(f"I nod. {aside}") == "I nod."


@pytest.mark.parametrize(
    "text",
    [
        "Simplify ((a+b))*c",
        "x = 1; // comment",
        "Is [[ -f a ]] portable?",
        "What does OOC mean?",
        "Is out of character (OOC) talk rude?",
        "Explain OOC: what is it?",
        "Why does f(ooc: int) or {ooc: true} fail?",
        "Is `(OOC: hi)` right?\n```yaml\nooc: true\n```",
    ],
)
def test_code_and_questions_stay_whole_outside_a_scene(text):
    assert without_labelled_asides(text) == text
