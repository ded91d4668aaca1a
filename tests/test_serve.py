"""`hushword serve`: bans hold, and all else passes through."""

import asyncio
import json

import openai
import pytest

from bot.serve import event_stream
from tests.gateway import until
from tests.scripted import answers, event, fails, obeys, raw, says, serve
from tests.serving import DONE, HELLO, PLAIN, chunk, usage

both_ways = pytest.mark.parametrize("stream", [True, False], ids=["streamed", "whole"])
CALL = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": '{"at": "tapestry"}'}}
JSON_MODE = {"type": "json_object"}


@pytest.fixture
async def served(start):
    return await start()


def prefilled(text, **fields):
    return [*HELLO, {"role": "assistant", "content": text, **fields}]


@both_ways
async def test_a_ban_is_mended(served, provider, stream):
    provider.will("Come in. The tapestry is old. Sit down.", obeys("rug"))
    assert await served.text(stream=stream) == "Come in. The rug is old. Sit down."


async def test_a_sentence_is_sent_before_the_reply_has_ended(served, provider):
    provider.will(says("Come in. ", "Sit down now", asyncio.Event()))
    async with await served.create(stream=True) as chunks:
        assert (
            await anext(text async for each in chunks if (text := each.choices[0].delta.content))
            == "Come in."
        )


async def test_the_model_list_passes_through(served, provider):
    assert await (await served.send("GET", "/models")).json() == {"data": provider.models["deepseek"]}


@pytest.mark.parametrize("name", ["openrouter", "deepseek", "zai", "nvidia", "google", "novelai", "custom"])
@pytest.mark.parametrize("stream", [{}, {"stream": False}, {"stream": True}])
async def test_the_request_goes_upstream_as_it_came(start, provider, name, stream):
    provider.models["custom"] = [{"id": PLAIN}]
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    body = {
        "model": PLAIN,
        "messages": [{"role": "user", "name": "Ann", "content": [{"type": "text", "text": "See?"}, picture]}],
        "temperature": 1.7,
        "stop": list("abcdefgh"),
        "tools": [{"type": "function", "function": {"name": "look"}}],
        "never_heard_of": {"it": [1, None]},
        **stream,
    }
    await (await start(name=name)).send(json=body)
    assert [request.body for request in provider.requests] == [body]


async def test_a_request_of_several_megabytes_goes_upstream(start):
    async def counts(request):
        return await says(str(len(await request.content.read()) >> 20))(request)

    async with serve(counts) as url:
        served = await start(deepseek_base_url=url)
        assert await served.text([{"role": "user", "content": "a" * (5 << 20)}]) == "5"


async def test_a_whole_answer_keeps_all_its_fields(served, provider):
    message = {"role": "assistant", "content": None, "reasoning": "A tapestry?", "tool_calls": [CALL, CALL]}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls", "native_finish_reason": "T"}
    figures = {"prompt_tokens": 3, "completion_tokens": 4, "total_tokens": 9, "queue_time": 0.5}
    answer = {
        "id": "a1",
        "object": "chat.completion",
        "created": 7,
        "model": "acme-1-0612",
        "provider": "Acme",
    }
    provider.will(answers(answer := answer | {"choices": [choice], "usage": figures}))
    assert await (await served.send()).json() == answer


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
async def test_reasoning_streams_unchecked_under_its_own_name(served, provider, field):
    provider.will(says(chunk({field: "A tapestry"}), chunk({field: "?"}), "No."))
    deltas = [each.choices[0].delta.to_dict() for each in await served.chunks()]
    assert [delta[field] for delta in deltas if field in delta] == ["A tapestry", "?"]


@both_ways
async def test_inline_reasoning_stays_in_the_text_with_its_tags(served, provider, stream):
    provider.will("<think>\nA tapestry?\n</think>\n\nThe tapestry is old.", obeys("rug"))
    assert await served.text(stream=stream) == "<think>\nA tapestry?\n</think>\n\nThe rug is old."


async def test_a_tag_in_the_middle_of_a_reply_hides_no_ban(served, provider):
    provider.will("Fine.\n<think>\nThe tapestry is old.\n</think>", obeys("rug"))
    assert await served.text() == "Fine.\n<think>\nThe rug is old.\n</think>"


async def test_the_pieces_of_a_tool_call_are_joined_for_a_client_that_does_not_stream(served, provider):
    first = CALL | {"index": 0, "function": {"name": "look", "arguments": '{"at": '}}
    second = {"index": 0, "function": {"arguments": '"tapestry"}'}}
    provider.will(raw(chunk({"tool_calls": [first]}), chunk({"tool_calls": [second]}, "tool_calls"), DONE))
    (call,) = (await served.create()).choices[0].message.tool_calls
    assert call.to_dict() == CALL | {"index": 0}


async def test_a_repair_never_has_a_tool_call_made_twice(served, provider):
    provider.default = says("Fine. The tapestry", chunk({"tool_calls": [CALL | {"index": 0}]}))
    deltas = [each.choices[0].delta for each in await served.chunks()]
    assert len([call for delta in deltas for call in delta.tool_calls or ()]) == 1


@both_ways
@pytest.mark.parametrize("text", ["", " Half a"])
@pytest.mark.parametrize("reason", ["length", "content_filter", "stop"])
async def test_the_finish_reason_passes_through_even_with_no_text(served, provider, reason, text, stream):
    provider.default = raw(event(text), event(finish=reason), DONE)
    last = (await served.chunks())[-1] if stream else await served.create()
    assert (last.choices[0].finish_reason, await served.text(stream=stream)) == (reason, text)


async def test_a_reply_of_600_kilobytes_in_one_event_is_not_cut(served, provider):
    provider.will(
        says(text := "Unquestionably, thunderstorms overwhelmed everything indiscriminately. " * 8_600)
    )
    assert await served.text() == text


async def test_a_stream_ends_with_held_text_then_the_reason_then_usage_then_done(served, provider):
    provider.will(raw(chunk({"content": "Held"}, "stop", id="a1"), usage(5, 1), DONE))
    response = await served.send(json={"model": PLAIN, "messages": HELLO, "stream": True})
    *events, done, rest = (await response.text()).split("\n\n")
    text, finish, last = (json.loads(each.removeprefix("data: ")) for each in events[-3:])
    assert text["choices"] == [{"index": 0, "delta": {"content": "Held"}, "finish_reason": None}]
    assert finish["choices"] == [{"index": 0, "delta": {}, "finish_reason": "stop"}]
    assert (last["id"], last["choices"], last["usage"]["total_tokens"]) == ("a1", [], 6)
    assert (response.content_type, done, rest) == ("text/event-stream", "data: [DONE]", "")


async def test_comments_keep_the_connection_alive_while_text_is_held(served, provider, monkeypatch):
    monkeypatch.setattr(event_stream, "KEEP_ALIVE_SECONDS", 0.01)
    provider.will(says("Held", asyncio.Event()))
    async with await served.create(stream=True) as chunks:
        assert await anext(line async for line in chunks.response.aiter_lines() if line[:1] == ":")


@both_ways
async def test_usage_includes_the_repairs(served, provider, stream):
    provider.will(
        raw(event("The tapestry is old.", "stop"), usage(100, 10, cost=0.5), DONE),
        raw(event("The rug is old.", "stop"), usage(30, 5, cost=0.25), DONE),
    )
    last = (
        (await served.chunks(stream_options={"include_usage": True}))[-1] if stream else await served.create()
    )
    assert last.usage.to_dict() == {
        "prompt_tokens": 130,
        "completion_tokens": 15,
        "total_tokens": 145,
        "cost": 0.75,
    }
    assert served.lines[-1] == "acme-1: 1 hit (1 mended), 35 extra tokens."


async def test_usage_that_the_provider_does_not_give_is_marked_as_an_estimate(served):
    assert (await served.create()).usage.estimated


@both_ways
@pytest.mark.parametrize("status", [400, 401, 402, 429, 500, 503])
async def test_a_providers_error_comes_back_as_it_is_and_is_not_tried_again(served, provider, status, stream):
    error = {"message": "Unsupported parameter: 'top_k'", "param": "top_k", "code": "odd"}
    provider.will(answers({"error": error}, status, Retry_After="1"))
    with pytest.raises(openai.APIStatusError) as caught:
        await served.text(stream=stream, extra_body={"top_k": 4})
    response = caught.value.response
    assert (response.status_code, response.json(), response.headers["Retry-After"]) == (
        status,
        {"error": error},
        "1",
    )


@pytest.mark.parametrize(
    "body", [[{"error": {"message": "No."}}], {"error": "No."}, {"detail": "No."}, "No."]
)
async def test_an_error_of_any_shape_has_a_message(served, provider, body):
    provider.will(answers(body, 403))
    assert (await (await served.send()).json())["error"]["message"] == "No."


@pytest.mark.parametrize(
    ("last", "words"), [(chunk(error={"message": "Overloaded"}), "Overloaded"), (b"", "cut")]
)
async def test_a_failure_in_mid_stream_is_an_error_event(served, provider, last, words):
    provider.will(raw(event("So far. So"), last))
    with pytest.raises(openai.APIError, match=words):
        await served.text()


async def test_a_redirect_is_not_followed(served, provider):
    provider.will(answers({}, 307, Location=f"{provider.url}/zai/chat/completions"))
    assert ((await served.send()).status, len(provider.requests)) == (502, 1)


async def test_a_reply_that_is_only_a_banned_word_is_still_answered(start, provider):
    provider.default = says("Tapestry.")
    assert await (await start(retry_budget=0)).text() == "…"


async def test_a_ban_in_a_plan_that_the_prefill_opened_is_cut_out(served, provider):
    provider.will("The tapestry is old.</plan>\nShe left.")
    assert await served.text(prefilled("<plan>")) == "The … is old.</plan>\nShe left."


@both_ways
async def test_no_other_field_carries_the_unchecked_text(served, provider, stream):
    copies = {"logprobs": {"content": [{"token": "tapestry"}]}, "text": "tapestry", "token_ids": [4242]}
    said = chunk({"content": "The tapestry is old."}, choice=copies, __verbose={"content": "tapestry"})
    provider.will(says(said), obeys("rug"))
    body = {"model": PLAIN, "messages": HELLO, "stream": stream, "logprobs": True}
    answer = await (await served.send(json=body)).text()
    assert ("rug" in answer, "tapestry" in answer, "[4242]" in answer) == (True, False, False)


@pytest.mark.parametrize(
    ("path", "fields", "status", "words"),
    [
        ("/completions", {}, 400, "`prompt`"),
        ("/messages", {"system": 3}, 400, "system"),
        ("/v1beta/models/gemini-3-flash:generateContent", {}, 404, "source Custom"),
        ("/responses", {}, 404, "only by POST"),
        ("/chat/completions", {"n": 2}, 400, "Set `n`"),
        ("/chat/completions", {"modalities": ["text", "audio"]}, 400, "spoken"),
        ("/chat/completions", {"messages": []}, 400, "is empty"),
        ("/chat/completions", {"messages": [{"role": "user", "content": 4}]}, 400, "messages[0].content"),
        ("/chat/completions", {"model": None}, 400, "$.model"),
    ],
)
async def test_what_cannot_be_checked_or_read_is_refused_clearly(
    served, provider, path, fields, status, words
):
    response = await served.send(path=path, json={"model": PLAIN, "messages": HELLO} | fields)
    assert (response.status, provider.requests) == (status, [])
    assert words in (await response.json())["error"]["message"]


async def test_half_an_emoji_in_a_request_becomes_the_replacement_character(served, provider):
    await served.send(json={"model": PLAIN, "messages": [{"role": "user", "content": "Hi \ud83d"}]})
    assert provider.last["messages"][0]["content"] == "Hi \ufffd"


@both_ways
@pytest.mark.parametrize(
    ("name", "start_of_reply", "said", "added"),
    [
        ("deepseek", "She opened the", " door.", " door."),
        ("deepseek", "She opened the ", " door.", "door."),
        ("deepseek", "She paused", " ...and left.", " ...and left."),
        ("deepseek", "I saw a tapestry.", "\n\nIt was old.", "\n\nIt was old."),
        ("openrouter", "She ope", "ned the door.", "ned the door."),
        ("custom", "She opened the", "She opened the door.", " door."),
        ("custom", "<think>\n</think>\nShe", "<think>\n</think>\nShe left.", " left."),
        ("google", "She left.", "He stayed there.", " He stayed there."),
    ],
)
async def test_a_prefilled_answer_holds_only_what_follows_the_prefill(
    start, provider, name, start_of_reply, said, added, stream
):
    provider.models["custom"] = [{"id": PLAIN}]
    provider.will(said)
    assert await (await start(name=name)).text(prefilled(start_of_reply), stream=stream) == added


async def test_a_prefill_is_sent_with_the_providers_own_fields(served, provider):
    await served.text(messages := prefilled("She", name="Mira"))
    assert provider.requests[0].path == "beta/chat/completions"
    assert provider.last["messages"] == [*HELLO, messages[-1] | {"prefix": True}]


async def test_a_prefill_that_the_model_refuses_becomes_an_instruction(start, provider):
    provider.will(fails(400, "This model does not support assistant message prefill."), "left at once.")
    assert await (await start(name="openrouter")).text(prefilled("She")) == " left at once."


@pytest.fixture
async def rewound(start, provider):
    """Returns the text of a reply whose side requests fail, and the body of its rewind."""
    provider.will("It rained all day and all night. The tapestry is old.", fails(400), fails(400))
    provider.will("<think>Hm.</think>The rug is old.")
    text = await (await start(name="google")).text(max_completion_tokens=50, extra_body={"x": 1})
    return text, provider.last


async def test_a_rewind_keeps_the_clients_fields_and_lowers_the_limit_by_the_kept_text(rewound):
    assert (rewound[1]["x"], rewound[1]["max_completion_tokens"]) == (1, 42)


async def test_a_rewinds_reasoning_does_not_land_in_the_middle_of_the_text(rewound):
    assert rewound[0] == "It rained all day and all night. The rug is old."


async def test_a_side_request_keeps_to_the_hosts_that_the_client_chose(start, provider):
    provider.will("The tapestry is old.", obeys("rug"))
    await (await start(name="openrouter")).text(extra_body={"provider": {"zdr": True}})
    assert [request.body["provider"] for request in provider.requests] == [{"zdr": True}] * 2


@both_ways
@pytest.mark.parametrize("fields", [{"response_format": JSON_MODE}, {}], ids=["json mode", "asked in words"])
async def test_a_string_in_json_is_mended_and_the_rest_stays(served, provider, fields, stream):
    provider.will('\n{"a": ["One.\\nThe t\\u0061pestry is old.", 2],\n "b": "\\u00e9"}', obeys("rug"))
    assert (
        await served.text(stream=stream, **fields)
        == '\n{"a": ["One.\\nThe rug is old.", 2],\n "b": "\\u00e9"}'
    )


@pytest.mark.parametrize(
    ("said", "left"),
    [
        ('{"a": "Fine. Tapestry.", "b": "A tapestry."}', '{"a": "Fine.", "b": "A …."}'),
        ('```json\n["Tapestry."]\n```\nDone. Tapestry.', '```json\n["…"]\n```\nDone.'),
        ('{"a": "Fine.\\ntapestry is', '{"a": "Fine.\\n… is'),
    ],
    ids=["plain", "fenced", "cut short"],
)
async def test_a_ban_that_is_cut_out_takes_none_of_the_json_with_it(start, provider, said, left):
    provider.will(said)
    assert await (await start(retry_budget=0)).text() == left


async def test_a_replacement_with_quotation_marks_is_escaped_in_json(start, provider):
    provider.will('{"a": "The tapestry is old."}')
    served = await start(
        [{"findRegex": "/tapestry/gi", "replaceString": '"rug"', "scriptName": "a", "placement": [2]}]
    )
    assert json.loads(await served.text()) == {"a": 'The "rug" is old.'}


async def test_json_that_a_prefill_began_stays_valid(start, provider):
    provider.will('", "b": "Fine. The tapestry is old."}')
    assert (
        await (await start(retry_budget=0)).text(prefilled('{"a": "tapestry'))
        == '", "b": "Fine. The … is old."}'
    )


async def test_a_repair_that_would_break_the_schema_is_not_used(served, provider):
    schema = {"type": "object", "properties": {"a": {"enum": ["The tapestry is old.", "None."]}}}
    provider.will('{"a": "The tapestry is old."}', obeys("rug"), obeys("mat"), '{"a": "None."}')
    form = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
    assert await served.text(response_format=form) == '{"a": "None."}'


@pytest.mark.parametrize(
    "said", ['"Old\\ntapestry"', f'[{"1, " * 50}"Old\\ntapestry"]'], ids=["string", "array"]
)
async def test_required_json_is_read_as_json_however_it_begins(start, provider, said):
    provider.will(said)
    text = await (await start(retry_budget=0)).text(response_format=JSON_MODE)
    assert text == said.replace("tapestry", "")


async def test_a_rate_limit_that_leaves_a_ban_in_a_format_is_named(served, provider):
    provider.will('{"tapestry": 1}', fails(429, retry_after="30"))
    with pytest.raises(openai.RateLimitError) as raised:
        await served.create(response_format=JSON_MODE)
    assert raised.value.response.headers["Retry-After"] == "30"


async def test_a_ban_in_a_key_of_required_json_is_an_error(served, provider):
    provider.default = says('{"tapestry": 1}')
    with pytest.raises(openai.UnprocessableEntityError, match="held a banned word"):
        await served.create(response_format=JSON_MODE)


async def test_a_reply_under_a_grammar_is_written_anew_and_never_edited(served, provider):
    provider.will("tapestry", "curtain")
    assert await served.text(extra_body={"grammar": 'root ::= "tapestry" | "curtain"'}) == "curtain"


@both_ways
async def test_a_client_that_hangs_up_ends_the_reply_and_its_repair(served, provider, stream):
    provider.will(says("The tapestry is old. And then", asyncio.Event()), says(asyncio.Event()))
    asking = asyncio.create_task(served.text(stream=stream))
    await until(lambda: provider.streams == 2)
    asking.cancel()
    await until(lambda: provider.streams == 0)
    await served.said("The client hung up.")
