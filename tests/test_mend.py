"""Side requests, the budget, and what local engines do instead."""

import asyncio
import json
from dataclasses import replace

import pytest

from bot.bias.entries import text_entry
from bot.bias.phrase_bans import harmless
from bot.engine import Engine, Release, Repair, Request, Rules, Spent
from bot.providers.profiles import ENGINES
from bot.providers.quirks import NO_QUIRKS, Quirks
from bot.vocab import english, names
from tests.engines import HELLO, collect, open_client, reply, rules_of, target_of
from tests.gateway import until
from tests.scripted import fails, likeliest, obeys, says

STORY = Request([{"role": "system", "content": "You are Mira."}, {"role": "user", "content": "A secret."}])
SENTENCE = "Then Mira smirks at Tom from the doorway of the 2 old barns."


def steps(result):
    return [repair.step for repair in result.of(Repair)]


def side_requests(provider):
    return [each.body for each in provider.requests if each.body["messages"][0] != HELLO.messages[0]]


@pytest.mark.parametrize("release", Release)
async def test_only_the_sentence_is_sent_and_only_it_changes(provider, release):
    provider.will('> *She leans back. She smirks at you.* "Well?"', obeys("grins"))
    result = await reply(provider, ["smirks"], request=STORY, release=release)
    assert result.text == '> *She leans back. She grins at you.* "Well?"'
    system, *_, user = provider.last["messages"]
    assert user == {"role": "user", "content": "She [[smirks]] at you."}
    assert "Mira" not in system["content"]
    assert provider.last["thinking"] == {"type": "disabled"}


async def test_the_main_stream_runs_on_and_hits_that_arrive_meanwhile_share_one_request(provider):
    asked, written = asyncio.Event(), asyncio.Event()

    async def first_mend(request):
        asked.set()
        await written.wait()
        await asyncio.sleep(0.05)
        assert len(provider.requests) == 2, "a second side request was in flight"
        return await obeys("grins")(request)

    async def story(request):
        response = await says("Ann smirks. ", "So. ", asked, "He smirks. Fine. ", "*She smirks too.*")(
            request
        )
        written.set()
        return response

    provider.will(story, first_mend, obeys("grins"))
    result = await reply(provider, ["smirks"])
    assert result.text == "Ann grins. So. He grins. Fine. *She grins too.*"
    assert provider.last["messages"][-1]["content"] == "1. He [[smirks]].\n2. She [[smirks]] too."
    assert len(provider.requests) == 3


async def test_one_bad_line_of_a_shared_answer_costs_only_its_own_sentence_a_try(provider):
    provider.will(says("He smirks. She smirks too. End."), "1. He grins.\n2. She smirks too.", obeys("beams"))
    assert (await reply(provider, ["smirks"], "google")).text == "He grins. She beams too. End."


@pytest.mark.parametrize(
    "bad",
    [
        SENTENCE,
        "Then Mira sneers at Tom from the doorway of the 2 old barns.",
        "Then Mira grins at Bob from the doorway of the 2 old barns.",
        "Then Mira grins at Tom from the doorway of the 3 old barns.",
        "Then Mira *grins at Tom from the doorway of the 2 old barns.",
        "Then Mira grins at Tom from the doorway of the 2",
        "Sure! Then Mira grins at Tom from the doorway of the 2 old barns.",
        "Edited: Then Mira grins at Tom from the doorway of the 2 old barns.",
        "Then Mira grins at Tom from the doorway of the 2 old barns. He ran.",
        "Then Mira grins at Tom from the doorway of the 2 old barns, " + "and on, " * 9 + "end.",
        "Luego Mira sonríe a Tom desde la puerta de los 2 graneros.",
        "Then Mira grins at Tom from the 2.",
        "Answer: Then Mira grins at Tom from the doorway of the 2 old barns.",
        "1. Then Mira grins at Tom from the doorway of the 2 old barns.",
        "Then Mira s-m-i-r-k-s at Tom from the doorway of the 2 old barns.",
        "I can't help with that.",
        "It was a cold night.",
        "",
    ],
)
async def test_a_bad_answer_is_not_used_and_another_prompt_is_tried(provider, bad):
    provider.will(f"It was a cold night. {SENTENCE}", says(bad), obeys("grins"))
    result = await reply(provider, ["smirks", "sneers"], "google")
    assert result.text == f"It was a cold night. {SENTENCE.replace('smirks', 'grins')}"
    first, second = side_requests(provider)
    assert first["messages"][0] != second["messages"][0]


@pytest.mark.parametrize(
    ("written", "bad"),
    [
        ("Fine. Sorry.", "I cannot help with that."),
        ("Fine. Sorry.", "Fine."),
        ("She is sorry.", "Elle regrette."),
        ("Tom is sorry for the old man.", "Bob is sad for the old man."),
        ("It was never a sorry sight to see.", "It was a sad sight to see."),
        ("Fine. Sorry.", "You edit one sentence."),
        ("Ella mira la puerta. Sorry, no puedo.", "My bad, I am not able."),
        ("她走了。她说sorry。", "She apologised."),
    ],
)
async def test_a_bad_answer_for_a_short_sentence_is_not_used(provider, written, bad):
    provider.will(written, bad)
    assert steps(await reply(provider, ["sorry"], "google", retry_budget=1)) == ["drop"]


@pytest.mark.parametrize(
    ("written", "answer", "posted"),
    [
        ("Sorry about that.", "My apologies.", "My apologies."),
        ("I am sorry.", '"I regret it."', "I regret it."),
        ("“I’m sorry,” she says.", '"I\'m sad," she says.', "“I’m sad,” she says."),
        ('"Go. I am sorry," she says.', 'I am sad," she says.', '"Go. I am sad," she says.'),
        ("*She nods* and is **sorry**.", "*She nods* and is **sad**.", "*She nods* and is **sad**."),
        ("- so sorry\n- next", "so sad.", "- so sad\n- next"),
        ("Ella dice sorry y se va.", "Ella dice perdón y se va.", "Ella dice perdón y se va."),
        ("Sorry, my lord.", "Of course, my lord.", "Of course, my lord."),
        ('She is sorry, "Go home. Now."', 'She is sad, "Go home."', 'She is sad, "Go home. Now."'),
        ("She saw Tom—and ran out.", "She saw Tom, and ran out.", "She saw Tom, and ran out."),
        ("I am sorry.", "<think>hm</think>I am sad.", "I am sad."),
    ],
)
async def test_a_good_answer_is_written_in_the_sentences_own_style(provider, written, answer, posted):
    provider.will(written, answer)
    assert (await reply(provider, ["sorry", "—"], "google", retry_budget=1)).text == posted


@pytest.mark.parametrize(
    ("written", "bad"),
    [
        ("She took a deep __breath__ now.", "She took a plain__ now."),
        ("Tom took the key, and a deep breath.", "Tom took key, and a plain sigh."),
        ("She took a deep <i>breath</i> now.", "She took a plain sigh now."),
        ("A deep breath at example.org/a.png now.", "A plain sigh at example.org/b.png now."),
        ("A deep breath, then `go`.", "A plain sigh, then `Go`."),
    ],
)
async def test_an_answer_that_harms_what_lies_around_the_hit_is_not_used(provider, written, bad):
    provider.will(written, bad)
    assert steps(await reply(provider, ["deep breath"], "google", retry_budget=1)) == ["drop"]


async def test_an_answer_may_lose_the_emphasis_that_lay_inside_the_hit(provider):
    provider.will("She took a deep __breath__ now.", "She took a sigh now.")
    assert (await reply(provider, ["deep breath"], "google")).text == "She took a sigh now."


async def test_lines_whose_numbers_were_swapped_are_not_used(provider):
    provider.default = obeys("beams")
    provider.will(says("It smirks at night. It smirks by day."), "1. It grins by day.\n2. It grins at night.")
    assert (await reply(provider, ["smirks"], "google")).text == "It beams at night. It beams by day."


async def test_a_model_that_copies_is_asked_for_synonyms(provider):
    text = "It was a manifest lie, and it flickered out."
    provider.will(text, text, 'tangible", "evident", "plain"', 'flickering", "flicker", "wavered"')
    result = await reply(provider, ["manifest", "tangible", "flickered out"])
    assert result.text == "It was an evident lie, and it wavered out."


async def test_a_phrase_is_avoided_with_the_likeliest_other_word(provider):
    text = "It was not only red."
    provider.will(text, text, likeliest(" only", " on", " just", ",", " merely"), " red.")
    assert (await reply(provider, ["not only", "not just"])).text == "It was not merely red."
    assert provider.last["messages"][-1]["content"] == "It was not merely"


async def test_after_two_failed_mends_comes_a_rewind_and_then_the_term_is_cut(provider):
    provider.will("Fine. He smirks. End.", *["He smirks."] * 2, "He smirks. Bye.")
    result = await reply(provider, ["smirks"], "google")
    assert (result.text, steps(result)) == ("Fine. He …. Bye.", ["rewind", "drop"])
    assert [spent.step for spent in result.of(Spent)].count("mend") == 2


async def test_an_early_hit_does_not_cost_a_later_sentence_its_tries(provider):
    provider.will("He smirks. ", *["He smirks."] * 2, "He smirks. Fine. She smirks.", "no", obeys("grins"))
    assert (await reply(provider, ["smirks"], "google")).text == "He …. Fine. She grins."


async def test_a_reply_has_a_limit_on_side_requests(provider):
    provider.default = says(" ".join(f"He smirks {number} times." for number in range(200)) + " End.")
    assert (await reply(provider, ["smirks"], "google", retry_budget=2)).text.endswith("He … 199 times. End.")
    assert len(provider.requests) == 1 + 2 * 8


async def test_with_no_budget_there_is_no_further_request(provider):
    provider.will("Fine. He smirks. End.")
    assert (await reply(provider, ["smirks"], retry_budget=0)).text == "Fine. He …. End."
    assert len(provider.requests) == 1


async def test_a_side_request_that_meets_a_spent_quota_does_not_end_the_reply(provider):
    provider.will("Fine. He smirks. End.", fails(429, Retry_After="600"))
    result = await reply(provider, ["smirks"])
    assert (result.text, result.failure, len(provider.requests)) == ("Fine. He …. End.", None, 2)


async def test_a_field_refused_in_a_side_request_is_still_sent_in_replies(provider):
    provider.will("He smirks.", fails(400, "Unsupported parameter: temperature"), obeys("grins"))
    result = await reply(provider, ["smirks"])
    assert (result.text, result.quirks) == ("He grins.", NO_QUIRKS)


async def test_cancelling_ends_the_side_request_and_the_main_stream(provider):
    provider.will(says("He smirks. So", asyncio.Event()), says(asyncio.Event()))
    async with open_client() as client:
        events = Engine(client).reply(rules_of(["smirks"]), target_of(url=provider.url), HELLO)
        writing = asyncio.create_task(collect(events))
        await until(lambda: provider.streams == 2)
        writing.cancel()
        await until(lambda: provider.streams == 0 and writing.cancelled())


def local(provider, engine="llamacpp", **known):
    return target_of("custom", provider.url, ENGINES[engine], **known)


async def test_a_local_engine_goes_back_to_a_phrase_and_takes_the_likeliest_other_word(provider):
    async def look(request):
        await until(lambda: provider.streams == 1)  # The first stream has been closed.
        return await likeliest(" breath", " breathe", " ton", " si")(request)

    provider.will(says("Fine. She took a deep breath", ". ", asyncio.Event()), look, "ic.")
    result = await reply(provider, ["a deep breath"], local(provider, verdict="honoured"))
    assert result.text == "Fine. She took a deep tonic."
    _, asked, resumed = (each.body for each in provider.requests)
    assert (asked["max_tokens"], asked["messages"][-1]["content"]) == (1, "Fine. She took a deep")
    assert "logit_bias" not in resumed
    assert sum(spent.extra_tokens for spent in result.of(Spent)) < 5


async def test_a_local_engine_without_logprobs_or_a_bias_falls_back_to_a_mend(provider):
    provider.will("He smirks.", obeys("grins"))
    assert steps(
        await reply(provider, ["smirks"], local(provider, quirks=Quirks(frozenset({"logprobs"}))))
    ) == ["mend"]


async def test_a_local_engine_whose_bias_works_bans_the_word_for_that_reply(provider, o200k):
    async def lexicon():
        return o200k.lexicon

    provider.will("Fine. He smirks.", " grins.")
    rules = replace(rules_of(["smirks"]), lexicon=lexicon)
    assert (await reply(provider, rules, local(provider, verdict="honoured"))).text == "Fine. He grins."
    assert provider.last["messages"][-1]["content"] == "Fine. He"
    assert provider.last["logit_bias"]


@pytest.mark.parametrize(
    ("term", "is_sent"),
    [
        *((term, True) for term in ("barely above a whisper", "a testament to", "kaleidoscope", "一丝")),
        *(
            (term, False)
            for term in (
                "hi",
                "ache",
                "whisper",
                "rasped",
                "ministrations",
                "he said",
                "deep breath",
                "—",
                "丝",
            )
        ),
    ],
)
def test_an_engine_is_given_only_terms_that_harm_no_other_words(term, is_sent):
    assert (
        harmless([text_entry(term, -100, "word")], english.ranks(), names.dictionary_text())
        == [term] * is_sent
    )


@pytest.mark.parametrize(("engine", "cap"), [("koboldcpp", 768), ("vllm", 64)])
def test_an_engines_cap_is_kept_and_phrases_come_first(engine, cap):
    texts = ["kaleidoscope", *(f"q{n} z{n}" for n in range(1000))]
    entries = [text_entry(text, -100, "word") for text in texts]
    phrases = Rules.compile(entries, phrase_bans=ENGINES[engine].phrase_bans).phrases
    assert len(phrases) == cap
    assert "kaleidoscope" not in json.dumps(phrases)


@pytest.mark.parametrize("written", ["Her orbs shone.", "Sarah flinched. She has orbs."])
async def test_a_short_sentence_with_a_rare_word_is_not_taken_for_another_language(provider, written):
    provider.will(written, obeys("eyes"))
    assert (await reply(provider, ["orbs"])).text == written.replace("orbs", "eyes")
