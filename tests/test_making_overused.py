"""The script that makes the pack `overused`."""

import json
import tomllib

from scripts.make_overused import PACK, pack_text

FILLER = " So we did as we were told, and went on with the day."
PLACES = ["harbor", "desert", "prison", "circus", "farm", "temple", "market", "forest", "castle", "school"]


def made(sentence_of, users=3):
    """Returns the words of a pack from three models. Only one has its prompts, and each has its own order."""

    def row(place, model):
        reply = f"We went to the {place}. {sentence_of(place) * (model < users)}{FILLER}"
        return {"reply": reply} | ({} if model else {"prompt": f"A day at the {place}."})

    models = {at: [row(place, at) for place in PLACES[at:] + PLACES[:at]] for at in range(3)}
    return {word for forms in tomllib.loads(pack_text(models))["nudges"] for word in forms.split("|")}


def test_a_word_that_comes_under_every_prompt_is_taken():
    assert "teapot" in made(lambda _: "I saw a teapot.")


def test_a_storys_subject_is_left_out_wherever_its_rows_stand():
    assert "juggling" not in made(lambda place: "We were juggling." * (place == "circus"))


def test_a_noun_needs_more_prompts_than_a_word_that_describes():
    words = made(lambda place: "I saw an ornate teapot." * (place in PLACES[:3]))
    assert ("ornate" in words, "teapot" in words) == (True, False)


def test_an_everyday_word_needs_as_many_prompts_as_a_noun():
    assert "strange" not in made(lambda place: "It was strange." * (place in PLACES[:3]))


def test_one_models_word_is_left_out():
    assert "ornate" not in made(lambda _: "It was ornate.", users=1)


def test_a_rare_form_does_not_bring_in_an_everyday_one():
    words = made(lambda place: "I ironed it." + " I saw iron." * (place == "farm"))
    assert ("ironed" in words, "iron" in words) == (True, False)


def test_the_pack_is_what_the_script_makes(sample):
    models = json.loads(sample("recorded-replies.json")) | json.loads(sample("recorded-replies-more.json"))
    assert pack_text(models) == PACK.read_text(encoding="utf-8")
