"""How a text completion's prompt is read as turns."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.serve.raw_prompt import split

# The start of the system prompt, of a player's turn and of a reply, and the end of a turn.
TEMPLATES = {
    "chatml": ("<|im_start|>system\n", "<|im_start|>user\n", "<|im_start|>assistant\n", "<|im_end|>\n"),
    "chatml-names": ("<|im_start|>system\n", "<|im_start|>Ann\n", "<|im_start|>Mira Vale\n", "<|im_end|>\n"),
    "llama-3": (
        *(f"<|start_header_id|>{who}<|end_header_id|>\n\n" for who in ("system", "user", "assistant")),
        "<|eot_id|>",
    ),
    "gemma": ("", "<start_of_turn>user\n", "<start_of_turn>model\n", "<end_of_turn>\n"),
    "gemma-4": ("<|turn>system\n", "<|turn>user\n", "<|turn>model\n", "<turn|>\n"),
    "mistral": ("[SYSTEM_PROMPT]", "[INST]", "[/INST]", "</s>"),
    "deepseek": ("", "<｜User｜>", "<｜Assistant｜>", "<｜end▁of▁sentence｜>"),
    "glm": ("<|system|>\n", "<|user|>\n", "<|assistant|>\n", ""),
    "harmony": (
        "<|start|>system<|message|>",
        "<|start|>user<|message|>",
        "<|start|>assistant<|channel|>final<|message|>",
        "<|end|>",
    ),
    "command-r": (
        *(f"<|START_OF_TURN_TOKEN|><|{who}_TOKEN|>" for who in ("SYSTEM", "USER", "CHATBOT")),
        "<|END_OF_TURN_TOKEN|>",
    ),
    "alpaca": ("", "### Instruction:\n", "### Response:\n", "\n\n"),
    "names": ("", "Ann: ", "Mira: ", "\n"),
}
STOPS = ["\nAnn:", "\n***"]


def read(prompt, stops=STOPS):
    found = split(prompt, stops)
    turns = [(each["role"], each["content"].strip()) for each in found.messages if each["content"]]
    return turns, found.prefill.strip(), found.speaker


@pytest.mark.parametrize("template", TEMPLATES)
@pytest.mark.parametrize("prefill", ["", "She looks up.\nMood: calm"])
def test_each_template_gives_the_same_turns(template, prefill):
    system, user, reply, end = TEMPLATES[template]
    prompt = (
        f"{system}A card.{end}{user}Hi.{end}{reply}Hello.\nMood: wary{end}{user}Ale?{end}{reply}{prefill}"
    )
    turns = [("system", "A card."), ("user", "Hi."), ("assistant", "Hello.\nMood: wary"), ("user", "Ale?")]
    assert read(prompt)[:2] == (turns, prefill)


def test_names_inside_a_template_are_no_part_of_the_text():
    found = split("[INST]Ann: Hi.[/INST]Bo: Yo.</s>[INST]Ann: Ale?[/INST]Mira:", STOPS)
    assert [(each["name"], each["content"]) for each in found.messages[1:3]] == [
        ("Ann", " Hi."),
        ("Bo", " Yo."),
    ]
    assert found[1:] == ("", "Mira")


def test_a_card_and_its_examples_before_the_separator_are_no_turns():
    card = "Mira's personality: dry\n***\nAnn: Well?\nMira: No.\n***"
    assert read(f"{card}\nMira: Sit.\nAnn: Hi.\nMira:") == (
        [("system", card), ("assistant", "Sit."), ("user", "Hi.")],
        "",
        "Mira",
    )


@pytest.mark.parametrize("label", ["Mira:", "Mira：", "Mira:Mira: "])
def test_a_continued_reply_begins_after_its_name_however_that_is_written(label):
    assert read(f"Ann: Hi.\n{label}Well,")[1:] == ("Well,", "Mira")


@pytest.mark.parametrize("name", ["2B", "🌸Tom", "[GM]", 'Tom "Ace" Lee'])
def test_any_name_among_the_stops_is_a_players(name):
    turns, _, _ = read(f"Mira: Yes.\n{name}: Hi.\nMira:", [f"\n{name}:"])
    assert turns == [("assistant", "Yes."), ("user", "Hi.")]


def test_a_speakers_name_may_begin_with_a_digit():
    assert read("Ann: Hi.\n2B:") == ([("user", "Hi.")], "", "2B")


def test_an_authors_note_after_a_reply_is_no_part_of_it():
    turns, _, _ = read("Mira: Sit.\n[Never write orbs.]\nAnn: Hi.\nMira:")
    assert turns == [("assistant", "Sit."), ("system", "[Never write orbs.]"), ("user", "Hi.")]


def test_a_reply_that_is_continued_after_a_trackers_label_is_one_turn():
    assert read("Ann: Hi.\nMira: Sit.\n```\nHP: 3\nMood:")[1:] == ("Sit.\n```\nHP: 3\nMood:", "Mira")


def test_a_label_in_a_players_message_is_not_taken_for_the_speaker():
    assert read("Mira: Sit.\nAnn: Hi.\nNote: I limp.\nMira:")[1:] == ("", "Mira")


def test_the_assistants_label_is_the_models_also_among_the_stops():
    turns, _, _ = read("USER: Hi.\nASSISTANT: Sit.</s>\nUSER: Ale?\nASSISTANT:", ["\nUSER:", "\nASSISTANT:"])
    assert turns[1] == ("assistant", "Sit.")


def test_reasoning_may_be_opened_after_the_only_name():
    assert read("<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\nMira: <think>\n")[1:] == (
        "<think>",
        "Mira",
    )


def test_a_players_turns_stay_theirs_when_the_model_writes_for_them():
    turns, _, _ = read("Ann: Hi.\nMira: Sit.\nAnn:", ["\nMira:", "\nAnn:"])
    assert {role for role, _ in turns} == {"user"}


def test_a_story_without_turns_is_continued_from_its_last_paragraph():
    assert read("It rained.\n\nNote: it was late.\nShe ran to the", []) == (
        [("user", "It rained.\n\nNote: it was late.")],
        "She ran to the",
        "",
    )


def test_only_the_last_sentences_of_a_huge_paragraph_are_the_prefill():
    prefill = split("She ran on. " * 9000 + "And", []).prefill
    assert (prefill[:7], prefill[-5:], len(prefill) <= 4000) == ("She ran", ". And", True)


def test_a_closed_block_of_reasoning_is_no_part_of_the_prefill():
    assert read("<|user|>\nHi<|assistant|>\n<think></think>Well")[1] == "Well"


_PARTS = [part for parts in TEMPLATES.values() for part in parts] + [
    "a",
    " ",
    "\n",
    "***",
    ":",
    "<think>",
    "</think>",
]


@given(st.lists(st.sampled_from(_PARTS), max_size=12), st.sampled_from([STOPS, []]))
def test_the_turns_and_the_prefill_give_the_prompt_again(parts, stops):
    found = split(prompt := "".join(parts), stops)
    assert "".join(each["content"] + each["markup"] for each in found.messages) + found.prefill == prompt
