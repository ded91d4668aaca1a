"""`/v1/messages`, through Anthropic's own client, and the bot's requests in that protocol."""

import asyncio
import json
from dataclasses import replace
from datetime import UTC, datetime
from importlib import import_module

import pytest

from bot.engine import Request, Spent
from bot.errors import Cause
from bot.model_card import ModelCard
from bot.providers import prices
from tests import engines
from tests.engines import reply, target_of
from tests.gateway import until
from tests.protocols import block, end, named, start, text_block
from tests.scripted import answers, fails, obeys, raw, says
from tests.serving import CLIENT_KEY, HELLO, OPERATOR_KEY, TLS, TOKEN, fixture, starter

OLD, NEW = "claude-haiku-4-5", "claude-sonnet-5"  # Only the first takes a prefill.
THINKING = {"type": "thinking", "thinking": "A tapestry?", "signature": "c2ln"}
TOOL = {"type": "tool_use", "id": "toolu_1", "name": "roll", "input": {"what": "tapestry"}}
BOTH_WAYS = pytest.mark.parametrize("is_streamed", [True, False], ids=["streamed", "whole"])


def thinking(index):
    deltas = (
        {"type": "thinking_delta", "thinking": "A tapestry?"},
        {"type": "signature_delta", "signature": "c2ln"},
    )
    return block(index, THINKING | {"thinking": "", "signature": ""}, *deltas)


def tool(index):
    pieces = ({"type": "input_json_delta", "partial_json": each} for each in ('{"what": "tap', 'estry"}'))
    return block(index, TOOL | {"input": {}}, *pieces)


def error(status, kind, message):
    return answers({"type": "error", "error": {"type": kind, "message": message}}, status)


@pytest.fixture
async def start_server(provider, tmp_path):
    async with starter(provider, tmp_path) as start_one:
        yield start_one


@pytest.fixture
async def served(start_server):
    return await start_server(name="anthropic")


def anthropic():
    """Returns Anthropic's library. Its import takes seconds, which only the process that needs it spends."""
    return import_module("anthropic")


async def ask(served, messages=HELLO, *, is_streamed=True, key=CLIENT_KEY, model=OLD, **fields):
    transport = anthropic().DefaultAsyncHttpxClient(verify=TLS)
    url, fields = (
        served.url.removesuffix("/v1"),
        {"model": model, "max_tokens": 99, "messages": messages, **fields},
    )
    async with anthropic().AsyncAnthropic(
        base_url=url, api_key=key, max_retries=0, http_client=transport
    ) as client:
        if not is_streamed:
            return await client.messages.create(**fields)
        async with client.messages.stream(**fields) as stream:
            return await stream.get_final_message()


def blocks(message):
    return [each.model_dump(exclude_none=True) for each in message.content]


def text(words):
    return {"type": "text", "text": words}


@BOTH_WAYS
async def test_a_hit_is_mended_and_the_usage_is_the_sum(served, provider, is_streamed):
    provider.will("Look. A tapestry hangs here. End.", obeys("rug"))
    message = await ask(served, is_streamed=is_streamed)
    assert (blocks(message), message.stop_reason) == ([text("Look. A rug hangs here. End.")], "end_turn")
    usage = message.usage
    assert (usage.input_tokens, usage.cache_read_input_tokens, usage.output_tokens) == (100, 100, 20)
    assert [each.path for each in provider.requests] == ["messages", "messages"]


async def test_a_request_goes_upstream_as_it_came_with_its_cache_marks_and_blocks(served, provider):
    marked = text("Go on.") | {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": "4"}
    body = fixture("claude") | {"system": [marked]}
    body["messages"] += [
        {"role": "assistant", "content": [THINKING, text("A die."), TOOL]},
        {"role": "user", "content": [result, marked]},
    ]
    await served.send(path="/messages", json=body)
    assert provider.last == body


async def test_the_key_and_the_version_go_upstream_in_anthropics_headers(served, provider):
    await ask(served, extra_headers={"anthropic-beta": "long-1", "anthropic-version": "2030-01-01"})
    sent = provider.requests[0].headers
    assert [
        sent.get(name) for name in ("x-api-key", "anthropic-version", "anthropic-beta", "authorization")
    ] == [*(CLIENT_KEY, "2030-01-01", "long-1", None)]


async def test_a_side_request_names_the_version_that_its_body_is_written_for(served, provider):
    provider.will("A tapestry hangs here.", obeys("rug"))
    await ask(served, extra_headers={"anthropic-version": "2030-01-01"})
    assert provider.requests[1].headers["anthropic-version"] == "2023-06-01"


async def test_the_printed_address_works_in_anthropics_client_as_it_is(served):
    assert blocks(await ask(replace(served, url=f"{served.url}/v1"))) == [text("Very well.")]


async def test_the_token_as_the_key_spends_the_operators(start_server, provider):
    await ask(
        await start_server(name="anthropic", serve_token=TOKEN, anthropic_api_key=OPERATOR_KEY), key=TOKEN
    )
    assert provider.requests[0].key == OPERATOR_KEY


@BOTH_WAYS
async def test_thinking_and_tool_blocks_keep_their_content_and_their_place(served, provider, is_streamed):
    redacted = {"type": "redacted_thinking", "data": "eA=="}
    steps = *thinking(0), *block(1, redacted), *text_block(2, "I see a tap", "estry. Let me roll"), *tool(3)
    provider.will(raw(start(), *steps, *text_block(4, "The tapestry shows four."), end("tool_use")))
    provider.default = obeys("rug")
    message = await ask(served, is_streamed=is_streamed)
    expected = [THINKING, redacted, text("I see a rug. Let me roll"), TOOL, text("The rug shows four.")]
    assert (blocks(message), message.stop_reason) == (expected, "tool_use")


@BOTH_WAYS
async def test_a_whole_message_is_repaired_and_keeps_its_other_fields(served, provider, is_streamed):
    usage = {"input_tokens": 5, "output_tokens": 7}
    whole = {"id": "msg_9", "type": "message", "role": "assistant", "model": OLD, "usage": usage}
    ending = {"stop_reason": "stop_sequence", "stop_sequence": "##"}
    provider.will(
        answers(whole | ending | {"content": [THINKING, text("A tapestry hangs."), TOOL]}), obeys("rug")
    )
    message = await ask(served, is_streamed=is_streamed)
    assert blocks(message) == [THINKING, text("A rug hangs."), TOOL]
    assert (message.id, message.stop_reason, message.stop_sequence) == ("msg_9", "stop_sequence", "##")


async def test_a_ban_across_two_text_blocks_is_caught_and_the_citation_stays(served, provider):
    citation = {"type": "char_location", "cited_text": "x", "document_index": 0}
    cited = block(
        1,
        text(""),
        {"type": "citations_delta", "citation": citation},
        text("estry.") | {"type": "text_delta"},
    )
    provider.will(raw(start(), *text_block(0, "It is a tap"), *cited, end()), obeys("rug"))
    assert blocks(await ask(served)) == [text("It is a rug.") | {"citations": [citation]}]


async def test_a_ban_that_a_block_splits_does_not_join_again(served, provider):
    provider.will(raw(start(), *text_block(0, "It is a tap"), *thinking(1), *text_block(2, "estry."), end()))
    assert "".join(each.get("text", "") for each in blocks(await ask(served))) == "It is a tap estry."


@pytest.mark.parametrize(
    ("said", "fields"),
    [
        ("\n\n", {}),
        ("<plan>I roll", {}),
        ('{"a": 1}', {"output_config": {"format": {"type": "json_schema", "schema": {"type": "object"}}}}),
    ],
)
async def test_text_that_is_held_back_stays_before_a_tool_block(served, provider, said, fields):
    provider.will(raw(start(), *text_block(0, said), *tool(1), end("tool_use")))
    assert blocks(await ask(served, **fields)) == [text(said), TOOL]


async def test_an_unknown_event_is_relayed_under_its_name(served, provider):
    provider.will(raw(start(), named("ping"), named("news", a=1), *text_block(0, "Hi."), end()))
    response = await served.send(path="/messages", json={"model": OLD, "messages": HELLO, "stream": True})
    assert 'event: news\ndata: {"type":"news","a":1}\n\n' in await response.text()
    assert "[DONE]" not in await response.text()


@BOTH_WAYS
@pytest.mark.parametrize(("model", "role"), [(OLD, "assistant"), (NEW, "user")])
async def test_a_rewind_joins_one_message_without_its_own_thinking(
    served, provider, is_streamed, model, role
):
    first = raw(start(), *thinking(0), *text_block(1, "Look there. Tapestry."), end())
    again = raw(start(), *thinking(0), *text_block(1, " It is a rug."), *tool(2), end("tool_use"))

    async def only_a_rewind(request):
        return await (says("Tapestry.") if "[[" in await request.text() else again)(request)

    provider.will(first)
    provider.default = only_a_rewind
    budget = {"type": "enabled", "budget_tokens": 1024}
    message = await ask(served, is_streamed=is_streamed, model=model, thinking=budget)
    assert blocks(message) == [THINKING, text("Look there. It is a rug."), TOOL]
    assert (provider.last["messages"][-1]["role"], provider.last.get("thinking")) == (role, None)


async def test_only_what_follows_a_prefill_comes_back(served, provider):
    provider.will(" old rug.")
    prefill = {"role": "assistant", "content": [text("It is an") | {"cache_control": {"type": "ephemeral"}}]}
    assert blocks(await ask(served, [*HELLO, prefill])) == [text(" old rug.")]
    assert provider.last["messages"][-1] == prefill


async def test_a_model_that_refuses_a_prefill_is_asked_in_words(served, provider):
    refusal = "This model does not support assistant message prefill."
    provider.will(error(400, "invalid_request_error", refusal), "old rug.")
    message = await ask(served, [*HELLO, {"role": "assistant", "content": "It is an"}], model=NEW)
    assert (blocks(message), provider.last["messages"][-1]["role"]) == ([text(" old rug.")], "user")


async def test_a_name_in_the_system_prompt_is_spared(start_server, provider):
    served = await start_server(name="anthropic", packs=["ai-names"])
    provider.will("Elara nods.")
    assert blocks(await ask(served, system="You play Elara.")) == [text("Elara nods.")]


async def test_an_error_keeps_its_status_and_shape(served, provider):
    provider.will(error(529, "overloaded_error", "Overloaded"))
    with pytest.raises(anthropic().OverloadedError) as raised:
        await ask(served)
    assert raised.value.body == {
        "type": "error",
        "error": {"type": "overloaded_error", "message": "Overloaded"},
    }


async def test_an_error_in_the_stream_reaches_the_client_as_one(served, provider):
    failure = named("error", error={"type": "overloaded_error", "message": "Overloaded"})
    provider.will(raw(start(), *text_block(0, "One. Two. ")[:-1], failure))
    with pytest.raises(anthropic().APIStatusError, match="Overloaded"):
        await ask(served)


async def test_a_stream_that_breaks_off_is_an_error(served, provider):
    provider.will(raw(start(), *text_block(0, "One. Two. ")))
    with pytest.raises(anthropic().APIStatusError, match="hushword_error"):
        await ask(served)


async def test_a_client_that_hangs_up_ends_the_request(served, provider):
    provider.will(says("One. Two. Three", asyncio.Event()))
    asking = asyncio.create_task(ask(served))
    await until(lambda: provider.streams)
    asking.cancel()
    await until(lambda: not provider.streams)
    assert "hung up" in await served.said(OLD)


async def test_a_provider_without_the_route_is_named_with_the_next_step(start_server, provider):
    provider.will(fails(404, "Not Found"))
    with pytest.raises(
        anthropic().NotFoundError, match=r"DeepSeek does not serve /v1/messages.*--provider anthropic"
    ):
        await ask(await start_server())


async def test_an_unlisted_endpoint_gets_the_mend_in_the_clients_protocol(start_server, provider):
    provider.will("A tapestry hangs here.", obeys("rug"))
    assert blocks(await ask(await start_server(name="custom"))) == [text("A rug hangs here.")]
    assert {(each.path, "logit_bias" in each.body) for each in provider.requests} == {("messages", False)}


async def test_openais_client_reaches_anthropic_by_its_compatible_route(served, provider):
    provider.will("A tapestry hangs here.", obeys("rug"))
    assert await served.text(model=OLD) == "A rug hangs here."
    sent = {(each.path, each.headers["authorization"]) for each in provider.requests}
    assert sent == {("chat/completions", f"Bearer {CLIENT_KEY}")}


def claude(provider, model=OLD):
    return replace(target_of("anthropic", provider.url), model=ModelCard(model))


async def test_the_bots_prompt_and_pictures_go_in_anthropics_shape(provider):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,eA=="}}
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": [text(""), picture]}]
    await reply(provider, [], claude(provider), Request(messages, {"stop": ["##"]}))
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "eA=="}}
    assert provider.last == {
        "model": OLD,
        "system": "Be brief.",
        "messages": [{"role": "user", "content": [image]}],
        "max_tokens": 2048,
        "stream": True,
        "stop_sequences": ["##"],
    }


@pytest.mark.parametrize(
    ("limit", "thinking"), [(500, {"type": "disabled"}), (2048, {"type": "enabled", "budget_tokens": 1024})]
)
async def test_the_budget_for_thinking_fits_under_the_limit(provider, limit, thinking):
    await reply(provider, [], claude(provider), Request(HELLO, {"thinking": "on", "max_tokens": limit}))
    assert provider.last["thinking"] == thinking


async def test_the_bot_marks_the_start_of_a_conversation_for_the_cache(provider):
    messages = [{"role": role, "content": "Hi."} for role in ("system", "user", "assistant", "user")]
    await reply(provider, [], claude(provider), Request(messages, session="channel"))
    marked = [text("Hi.") | {"cache_control": {"type": "ephemeral"}}]
    assert provider.last["system"] == marked
    assert [each["content"] for each in provider.last["messages"]] == ["Hi.", marked, "Hi."]


async def test_a_stop_of_white_space_is_applied_here(provider):
    provider.will("One.\n\nTwo.")
    result = await reply(provider, [], claude(provider), Request(HELLO, {"stop": ["\n\n"]}))
    assert (result.text, "stop_sequences" in provider.last) == ("One.", False)


async def test_tokens_that_were_written_to_the_cache_or_read_from_it_count(provider):
    first = start(cache_creation_input_tokens=200, cache_read_input_tokens=300)
    provider.will(raw(first, *text_block(0, "Hi."), end()))
    usage = (await reply(provider, [], claude(provider))).of(Spent)[0].usage
    assert (usage.prompt_tokens, usage.cached_tokens, usage.completion_tokens) == (550, 300, 10)


async def test_writing_the_cache_is_priced_a_quarter_higher(provider):
    provider.will(
        *(
            raw(start(**usage), *text_block(0, "Hi."), end())
            for usage in ({"input_tokens": 10**5}, {"cache_creation_input_tokens": 10**5})
        )
    )
    spent = [(await reply(provider, [], claude(provider))).of(Spent)[0] for _ in range(2)]
    plain, written = (prices.dollars(each.usage, "anthropic", OLD, datetime.now(UTC)) for each in spent)
    assert written == pytest.approx(1.25 * plain, rel=0.01)


async def test_a_stream_that_is_closed_early_counts_its_real_prompt_and_its_text(provider):
    provider.will(raw(start(), *text_block(0, "A long and harmless sentence. " * 4)[:-1], asyncio.Event()))
    result = await reply(provider, [], claude(provider), replace(engines.HELLO, max_characters=100))
    usage = result.of(Spent)[0].usage
    assert (usage.prompt_tokens, usage.completion_tokens, usage.is_estimate) == (50, 30, True)


async def test_an_overload_in_the_stream_before_any_text_is_tried_again(provider, no_backoff):
    provider.will(raw(start(), named("error", error={"type": "overloaded_error", "message": "Overloaded"})))
    assert (await reply(provider, [], claude(provider))).text == "Very well."


async def test_a_refusal_is_told_to_a_member_as_the_filter(provider):
    provider.will(raw(start(), end("refusal")))
    assert (await reply(provider, [], claude(provider))).failure.cause is Cause.FILTERED


async def test_a_document_in_the_wrong_shape_is_a_clear_failure(provider):
    provider.will(
        raw(start(), f"data: {json.dumps({'type': 'content_block_delta', 'delta': 3})}\n\n".encode())
    )
    assert (await reply(provider, [], claude(provider))).failure.cause is Cause.GARBLED
