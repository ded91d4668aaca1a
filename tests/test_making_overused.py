"""The script that makes the pack `overused`."""

import json
import tomllib

from scripts.make_overused import PACK, pack_text

FILLER = " So we did as we were told, and went on with the day."
PLACES = ["harbor", "desert", "prison", "circus", "farm", "temple", "market", "forest", "castle", "school"]


def made(sentence_of):
    """Returns the words of a pack from three models. Only one has its prompts, and each has its own order."""

    def row(place, has_prompt):
        reply = f"We went to the {place}. {sentence_of(place)}{FILLER}"
        return {"reply": reply} | ({"prompt": f"A day at the {place}."} if has_prompt else {})

    models = {at: [row(place, at == 0) for place in PLACES[at:] + PLACES[:at]] for at in range(3)}
    return {word for forms in tomllib.loads(pack_text(models))["nudges"] for word in forms.split("|")}


def test_a_word_that_comes_under_every_prompt_is_taken():
    assert "teapot" in made(lambda _: "I saw a teapot.")


def test_a_storys_subject_is_left_out_wherever_its_rows_stand():
    assert "juggling" not in made(lambda place: "We were juggling." * (place == "circus"))


def test_a_noun_needs_more_prompts_than_a_word_that_describes():
    words = made(lambda place: "I saw an ornate teapot." * (place in PLACES[:3]))
    assert ("ornate" in words, "teapot" in words) == (True, False)


def test_the_pack_is_what_the_script_makes(sample):
    models = json.loads(sample("recorded-replies.json")) | json.loads(sample("recorded-replies-more.json"))
    assert pack_text(models) == PACK.read_text(encoding="utf-8")
