"""The engine's events, over real HTTP. None of these tests has a database."""

import asyncio
import copy
import json
import subprocess
import sys
from dataclasses import replace

import pytest

from bot.bias.entries import text_entry
from bot.constraints.kinds import JsonSchema
from bot.editing.draft import Edit
from bot.engine import (
    Engine,
    Finish,
    Reasoning,
    Release,
    Repair,
    Request,
    Retraction,
    Rules,
    Spent,
    Text,
    ToolCall,
    Usage,
)
from bot.engine.repair.drop import Drop
from bot.engine.repair.step import Change, Step
from bot.errors import Cause, Failure, UserError
from bot.model_card import ModelCard
from bot.providers.quirks import NO_QUIRKS, Quirks
from tests.engines import HELLO, REWIND_AND_DROP, collect, open_client, reply, rules_of, target_of
from tests.gateway import until
from tests.scripted import event, fails, obeys, raw, says

DONE = b"data: [DONE]\n\n"
BOTH_POLICIES = pytest.mark.parametrize("release", Release)


def test_importing_the_engine_loads_no_server_side_library():
    program = "import sys, bot.engine; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert "bot.engine.reply" in loaded.stdout.split()
    assert not {"discord", "asyncpg", "pydantic_settings", "cryptography"} & set(loaded.stdout.split())


async def test_every_part_of_an_answer_becomes_an_event(provider):
    call = {"index": 0, "id": "a", "function": {"name": "roll", "arguments": "{}"}}
    usage = {"prompt_tokens": 9, "completion_tokens": 4, "prompt_cache_hit_tokens": 5, "cost": 0.25}
    last = f"data: {json.dumps({'choices': [], 'usage': usage})}\n\n".encode()
    steps = (event(reasoning="Hm."), event("Hi."), event(tool_calls=[call]), event(finish="tool_calls"))
    provider.will(raw(*steps, 0.02, last, DONE))
    assert (await reply(provider, [])).events == [
        Reasoning("Hm."),
        Text("Hi."),
        ToolCall(call),
        Spent(Usage(9, 4, cached_tokens=5, cost=0.25), "model"),
        Finish("tool_calls"),
    ]


async def test_a_reply_of_tool_calls_alone_is_not_empty(provider):
    provider.will(says(event(tool_calls=[{"index": 0}])))
    assert (await reply(provider, ["sorry"])).failure is None


async def test_a_stream_that_was_closed_early_is_counted_by_estimate(provider):
    provider.will(says("Fine. Sorry. ", asyncio.Event()), "Good.")
    spent = {each.step: each for each in (await reply(provider, ["sorry"], steps=REWIND_AND_DROP)).of(Spent)}
    assert spent.keys() == {None, "rewind"}
    first = spent[None]
    assert first.usage.is_estimate
    assert first.usage.completion_tokens == 3


@pytest.mark.parametrize(
    "stream",
    [
        [event("Hi.").replace(b"\n", b"\r\n"), DONE],
        [event("Hi.")[:-1], DONE[:-2]],
        [event("Hi.")[:20], 0.01, event("Hi.")[20:], DONE],
        [b"event: message\nid: 1\n", event("Hi.").replace(b": [", b":\ndata: ["), DONE],
        [event("Hi.", padding="x" * 600_000), DONE],
        [event("Hi.", "stop"), asyncio.Event()],
    ],
    ids=["crlf", "no-empty-lines", "cut", "data-on-two-lines", "large", "never-done"],
)
async def test_each_way_of_framing_events_is_read(provider, stream, monkeypatch):
    monkeypatch.setattr("bot.providers.protocols.reading._USAGE_SECONDS", 0.05)
    provider.will(raw(*stream))
    result = await reply(provider, [])
    assert (result.text, result.failure) == ("Hi.", None)


async def test_a_refused_field_is_remembered_without_changing_the_arguments(provider):
    request = Request(HELLO.messages, {"top_p": 0.5, "max_tokens": 50})
    target, before = target_of(url=provider.url), copy.deepcopy(request)
    provider.will(fails(400, "Unsupported parameter: top_p"), "Fine. Sorry.", "Good.")
    result = await reply(provider, ["sorry"], target, request, steps=REWIND_AND_DROP)
    assert result.quirks == Quirks(frozenset({"top_p"}))
    assert ["top_p" in each.body for each in provider.requests] == [True, False, False]
    assert (request, target.quirks) == (before, NO_QUIRKS)


async def test_a_failure_is_a_cause_with_fields_and_a_user_error(provider):
    provider.will(fails(429, Retry_After="60"))
    failure = (await reply(provider, [])).failure
    assert (failure.cause, failure.fields) == (
        Cause.RATE,
        {"label": "DeepSeek", "retry_after": 60, "status": 429, "other_models": ()},
    )
    assert isinstance(failure, UserError)


@pytest.mark.parametrize("cause", Cause)
def test_every_cause_is_worded_with_a_next_step(cause):
    failure = Failure(cause, label="Acme", reason="why", kib=1)
    assert failure.problem.endswith(".")
    assert failure.advice.endswith(".")


async def test_the_retractable_policy_shows_half_a_sentence_and_takes_it_back(provider):
    provider.will(says("It broke, ", 0.02, "sorry. Bye."))
    result = await reply(provider, ["sorry"], retry_budget=0)
    assert "It broke, " in result.states
    assert result.of(Retraction)
    assert result.text == "It broke. Bye."


async def test_the_append_only_policy_releases_whole_sentences(provider):
    provider.will(says(*'*Fine. Sorry.* "Bye." So.'))
    result = await reply(provider, ["sorry"], release=Release.APPEND_ONLY, retry_budget=0)
    assert [each.text for each in result.of(Text)] == ["*Fine.", "*", ' "Bye."', " So."]


async def test_the_append_only_policy_holds_nothing_back_without_a_list(provider):
    provider.will(says("One ", "two"))
    assert (await reply(provider, [], release=Release.APPEND_ONLY)).states == ["", "One ", "One two"]


async def test_a_ban_that_begins_in_released_text_has_its_remainder_removed(provider):
    provider.will(says(*"A deep\nsorry\nbreath. End."))
    result = await reply(provider, ["sorry", "deep breath"], release=Release.APPEND_ONLY, retry_budget=0)
    assert result.text == "A deep\nEnd."


async def test_a_custom_repair_step_needs_only_its_class(provider):
    class Bleep(Step):
        name = "bleep"

        async def fix(self, problem):
            return Change(Edit(problem.hit.start, problem.hit.end, "bleep"), [problem.hit])

    entry = text_entry("darn", -100, "word")
    provider.will("Oh darn it.")
    result = await reply(provider, Rules.compile([entry]), steps=[Bleep, Drop])
    assert (result.text, [each.step for each in result.of(Repair)]) == ("Oh bleep it.", ["bleep"])


async def test_closing_the_events_ends_the_request(provider):
    provider.will(says("So far ", asyncio.Event()))
    async with open_client() as client:
        events = Engine(client).reply(rules_of([]), target_of(url=provider.url), HELLO)
        assert await anext(events) == Text("So far ")
        await events.aclose()
        await until(lambda: provider.streams == 0)


@BOTH_POLICIES
async def test_a_constrained_reply_is_released_once_and_whole(provider, release):
    request = Request(HELLO.messages, constraint=JsonSchema('{"type": "object"}'))
    provider.will("Sure!", '{"sorry": 1}', '```json\n{"a": "b"}\n```')
    result = await reply(provider, ["sorry"], request=request, release=release)
    assert result.states == ["", '{"a": "b"}']


@BOTH_POLICIES
@pytest.mark.parametrize(
    "text",
    [
        "A reasoning block ends with </think> as a rule.",
        'It ends with "</think>" as a rule.',
        "The tag:\n```\n</think>\n```",
        "Type ``` to open a block.",
        "  Two spaces, a [bracket and a lone * star.\n",
    ],
)
async def test_clean_text_is_not_changed(provider, text, release):
    provider.will(text)
    assert (await reply(provider, ["sorry"], release=release)).text == text


@pytest.mark.parametrize(
    "chunks", [["<think>sorry</think>\nYes."], [*"Hm.\n</think>\n\nYes."], ["hm</think>Yes."]]
)
async def test_reasoning_in_the_text_comes_as_reasoning(provider, chunks):
    provider.will(says(*chunks))
    result = await reply(provider, ["sorry"])
    assert (result.text, len(provider.requests)) == ("Yes.", 1)
    assert "".join(each.text for each in result.of(Reasoning)).strip() in ("sorry", "Hm.", "hm")


async def test_released_reasoning_keeps_its_closing_tag_for_the_reader_to_find(provider):
    provider.will(says("Hm. So. ", 0.02, "Well.</think>Yes."))
    assert (await reply(provider, ["sorry"], release=Release.APPEND_ONLY)).text == "Hm. So. Well.</think>Yes."


TEA = "Tea is hot. It is green. Sorry about that."


@BOTH_POLICIES
@pytest.mark.parametrize("target", ["deepseek", "google"])
@pytest.mark.parametrize(
    ("first", "second", "posted"),
    [
        (TEA, "It is green. Drink up.", "Tea is hot. It is green. Drink up."),
        (TEA, "Tea is hot. It is green. Drink up.", "Tea is hot. It is green. Drink up."),
        (TEA, "Tea helps. Drink up.", "Tea is hot. It is green. Tea helps. Drink up."),
        ("Here it is:\n\nSorry, none.", ".gitignore", "Here it is:\n\n.gitignore"),
        ("*He nods. Sorry, he says.*", "*He smiles.*", "*He nods. He smiles.*"),
        ("*He nods. Sorry, he says.*", "He smiles.", "*He nods. He smiles.*"),
        ("*He nods. Sorry, he says.*", "He smiles.* Hi.", "*He nods. He smiles.* Hi."),
        ('"Go. Sorry," he says.', 'He waits. "Now."', '"Go. He waits." "Now."'),
        ("Fine. Sorry.", "", "Fine."),
    ],
)
async def test_a_rewind_joins_the_kept_and_the_new_text(provider, target, release, first, second, posted):
    provider.will(says(*first), says(*second))
    assert (await reply(provider, ["sorry"], target, release=release, steps=REWIND_AND_DROP)).text == posted


@pytest.mark.parametrize("target", ["deepseek", "google"])
@pytest.mark.parametrize(("release", "word"), [(Release.RETRACTABLE, "warm"), (Release.APPEND_ONLY, "hot")])
async def test_a_model_that_restarts_its_reply_does_not_duplicate_the_text(provider, target, release, word):
    provider.will(says(*TEA), says(*"Tea is warm. It is green. Drink up."))
    result = await reply(provider, ["sorry"], target, release=release, steps=REWIND_AND_DROP)
    assert result.text == f"Tea is {word}. It is green. Drink up."


async def test_a_forced_opening_that_the_model_does_not_continue_is_never_posted(provider):
    provider.will("It is fine. I am sorry.", says())
    result = await reply(provider, ["sorry"], retry_budget=1, steps=REWIND_AND_DROP)
    assert provider.last["messages"][-1]["content"] == "It is fine. It"
    assert result.text == "It is fine. I am …."


async def test_a_rewind_into_a_link_leaves_no_partial_link(provider):
    provider.will("See [this page. Sorry](https://example.com/a) now.", "the manual.")
    assert (await reply(provider, ["sorry"], steps=REWIND_AND_DROP)).text == "See the manual."


async def test_a_repair_carries_its_rule_its_step_both_texts_and_its_place(provider):
    provider.will("Fine. He smirks at her. Go.", obeys("grins"))
    rules = Rules.compile([entry := text_entry("smirks", -100, "word")])
    result = await reply(provider, rules)
    assert result.of(Repair) == [
        Repair("mend", (entry.id,), "He smirks at her. ", "He grins at her. ", 6, ("smirks",), True)
    ]


async def test_an_editor_answers_the_side_requests_and_is_counted_by_its_name(provider):
    provider.will("He smirks.", obeys("grins"))
    editor = replace(target_of("google", provider.url), model=ModelCard("small"))
    result = await reply(provider, ["smirks"], editor=editor)
    assert result.text == "He grins."
    assert [(each.provider, each.body["model"]) for each in provider.requests] == [
        ("deepseek", "model"),
        ("google", "small"),
    ]
    assert {(each.step, each.model) for each in result.of(Spent)} == {(None, "model"), ("mend", "small")}


async def test_an_editor_is_not_sent_the_writers_token_ids(provider):
    provider.will("He smirks.", obeys("grins"))
    editor = replace(target_of("nvidia", provider.url), model=ModelCard("small"))
    rules = replace(rules_of(["smirks"]), bias=b'{"7":-100}')
    await reply(provider, rules, "nvidia", editor=editor)
    assert ["logit_bias" in each.body for each in provider.requests] == [True, False]


async def test_a_later_reply_does_without_a_field_that_was_refused(provider):
    request, target = Request(HELLO.messages, {"top_p": 0.5}), target_of(url=provider.url)
    provider.will(fails(400, "Unsupported parameter: top_p"))
    async with open_client() as client:
        for scope in (1, 1, 2):
            await collect(Engine(client).reply(rules_of([]), replace(target, scope=scope), request))
    assert ["top_p" in each.body for each in provider.requests] == [True, False, False, True]
