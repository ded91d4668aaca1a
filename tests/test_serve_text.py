"""Text completion in `serve`, and the routes that it relays for a local engine."""

import asyncio
import json

import pytest

from tests.gateway import until
from tests.scripted import answers, fails, obeys, says
from tests.serving import PLAIN, fixture, starter

ROUTES = {"llamacpp": "/completion", "koboldcpp": "/v1/completions", "generic": "/v1/completions"}
EACH_TYPE = pytest.mark.parametrize("kind", ROUTES)
TOP = [{"token": " tapestry", "logprob": -1}, {"token": " rug", "logprob": -2}]


@pytest.fixture
async def start(provider, tmp_path):
    async with starter(provider, tmp_path) as start_one:

        async def start_as(kind, terms=("tapestry",), **values):
            provider.models["custom"] = [{"id": PLAIN, "owned_by": kind}]
            return await start_one(terms, "custom", **values)

        yield start_as


async def complete(served, kind, **fields):
    """Returns the text as SillyTavern reads it, and the answer's documents."""
    body = fixture(kind) | fields
    response = await served.send(url=served.root + ROUTES[kind], json=body, key=None)
    assert response.status == 200, await response.text()
    lines = (await response.text()).splitlines()
    documents = [json.loads(line.removeprefix("data: ")) for line in lines if "{" in line]
    texts = (
        each["content"] if kind == "llamacpp" else each["choices"][0]["text"]
        for each in documents
        if each.get("choices", 1)
    )
    return "".join(texts), documents


def completions(provider):
    return [each.body for each in provider.requests if "prompt" in each.body]


@EACH_TYPE
@pytest.mark.parametrize("stream", [True, False])
async def test_a_clean_reply_and_its_request_pass_unchanged(start, provider, kind, stream):
    provider.will(" The door opens.\n\nNobody is there. ")
    said, _ = await complete(await start(kind, ["rug"]), kind, stream=stream)
    assert said == " The door opens.\n\nNobody is there. "
    assert completions(provider) == [fixture(kind) | {"stream": stream}]


@pytest.mark.parametrize("stream", [True, False])
async def test_a_hit_is_mended_in_a_chat_where_the_prompt_is_not_known_to_be_cached(start, provider, stream):
    provider.will(" Tapestry hangs here. End.", obeys("Cloth"))
    said, _ = await complete(await start("generic"), "generic", stream=stream, model=PLAIN)
    assert said == " Cloth hangs here. End."
    assert [each.path for each in provider.requests] == ["completions", "chat/completions"]


@pytest.mark.parametrize(
    ("kind", "likeliest"),
    [
        ("llamacpp", {"content": " rug", "stop": True, "completion_probabilities": [{"top_logprobs": TOP}]}),
        (
            "koboldcpp",
            {"choices": [{"text": "", "logprobs": {"top_logprobs": [{" tapestry": -1, " rug": -2}]}}]},
        ),
    ],
)
async def test_an_engine_is_rewound_to_the_hit_with_every_limit_lowered(start, provider, kind, likeliest):
    provider.will(
        says(" Come in. On the wall is a tapestry of", asyncio.Event()), answers(likeliest), " of wool."
    )
    said, _ = await complete(await start(kind), kind)
    assert said == " Come in. On the wall is a rug of wool."
    asked, (_, choice, rewind) = fixture(kind), completions(provider)
    assert choice["prompt"] == asked["prompt"] + " Come in. On the wall is a"
    assert rewind["prompt"] == asked["prompt"] + " Come in. On the wall is a rug"
    assert {rewind[name] for name in ("max_tokens", "max_new_tokens", "n_predict", "num_predict")} == {293}


async def test_an_endpoint_without_a_chat_route_writes_the_sentence_again(start, provider):
    async def by_route(request):
        return await (fails(404) if "chat" in request.path else says(" A rug hangs here."))(request)

    provider.will(" Come in. A tapestry hangs here.")
    provider.default = by_route
    assert (await complete(await start("generic"), "generic"))[0] == " Come in. A rug hangs here."
    assert provider.last["prompt"].endswith('Do not use these words: "tapestry".\nKeeper: Come in.')


@EACH_TYPE
async def test_a_continued_reply_gets_only_its_rest(start, provider, kind):
    provider.will("ing on the wall.")
    prompt = fixture(kind)["prompt"] + " The tapestry is hang"
    assert (await complete(await start(kind), kind, prompt=prompt))[0] == "ing on the wall."
    assert completions(provider)[0]["prompt"] == prompt


async def test_reasoning_that_the_prompt_opens_passes_unchecked(start, provider):
    provider.will("A tapestry?</think>Come in.")
    prompt = "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n<think>\n"
    assert (await complete(await start("generic"), "generic", prompt=prompt))[
        0
    ] == "A tapestry?</think>Come in."


@pytest.mark.parametrize(
    ("opening", "thought"),
    [
        ("<think>\n", "Hm.</think>\n\n"),
        ("", "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>"),
    ],
)
async def test_a_rewind_goes_on_after_the_reasoning(start, provider, opening, thought):
    provider.will(
        f"{thought}On the wall is a tapestry.",
        answers({"choices": [{"logprobs": {"content": [{"top_logprobs": TOP}]}}]}),
        ".",
    )
    prompt = f"<|user|>\nHi<|assistant|>\n{opening}"
    assert (await complete(await start("koboldcpp"), "koboldcpp", prompt=prompt))[
        0
    ] == f"{thought}On the wall is a rug."
    assert [each["prompt"] for each in completions(provider)[1:]] == [
        f"{prompt}{thought}On the wall is a{word}" for word in ("", " rug")
    ]


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        (" She left.\n", "\nHe stayed."),
        (" Knock.", " Knock. Who is there?"),
        (" *", "*Bold** words"),
        (" ", "\n\nHello."),
    ],
)
async def test_what_follows_a_raw_prompt_is_never_taken_for_an_echo(start, provider, ending, said):
    provider.will(said)
    assert (await complete(await start("generic"), "generic", prompt=fixture("generic")["prompt"] + ending))[
        0
    ] == said


async def test_a_rewinds_note_stands_apart_from_a_story_of_one_paragraph(start, provider):
    provider.will(" Tapestry and more.")
    provider.default = lambda request: (fails(404) if "chat" in request.path else says(" It was late."))(
        request
    )
    await complete(await start("generic"), "generic", prompt="She came.")
    assert provider.last["prompt"].endswith('"Tapestry".\n\nShe came.')


async def test_a_fence_that_a_rewind_leaves_open_is_closed_on_its_own_line(start, provider):
    choice = answers({"choices": [{"logprobs": {"content": [{"top_logprobs": TOP}]}}]})
    provider.will("\n```\nHP: 3\nSeen: a tapestry\n```", choice, "\nXP: 4")
    assert (await complete(await start("koboldcpp"), "koboldcpp"))[
        0
    ] == "\n```\nHP: 3\nSeen: a rug\nXP: 4\n```"


@EACH_TYPE
async def test_a_reply_that_ends_in_half_an_emoji_keeps_its_text(start, provider, kind):
    provider.will(says(" Come in.", "\ud83d"))
    assert (await complete(await start(kind), kind))[0] == " Come in."


async def test_the_clients_banned_strings_stay_beside_the_lists_on_koboldcpp(start, provider):
    await complete(await start("koboldcpp", ["a testament to"]), "koboldcpp", banned_strings=["purrs"])
    sent = completions(provider)[0]
    assert (sent["banned_strings"], "banned_tokens" in sent) == (["purrs", "a testament to"], False)


async def test_llama_cpps_last_chunk_has_its_fields_and_no_copy_of_the_text(start, provider):
    copies = {"tokens": [1], "prompt": "x", "completion_probabilities": [{"token": "tapestry"}]}
    last = {"content": "Hi.", "stop": True, "stop_type": "word", "tokens_evaluated": 9, "tokens_predicted": 2}
    provider.will(answers(last | copies))
    assert (await complete(await start("llamacpp"), "llamacpp", stream=False))[1] == [last | {"index": 0}]


async def test_a_name_of_the_story_is_spared_and_a_new_one_is_changed(start, provider):
    provider.will(" Lyra waves to Elara.")
    said, _ = await complete(await start("generic", packs=["ai-names"]), "generic")
    assert said.startswith(" Lyra waves to ")
    assert "Elara" not in said


async def test_repetition_reads_the_speakers_turns_and_names_the_habit_before_the_last_label(start, provider):
    story = fixture("generic")["prompt"].removesuffix("\nKeeper:")
    for thing in ("ale", "bread", "stew"):
        story += f"\nKeeper: She tilts her head to one side. We have {thing}.\nAnn: Thanks for the {thing}."
    await complete(await start("generic", packs=["repetition"]), "generic", prompt=f"{story}\nKeeper:")
    added = completions(provider)[0]["prompt"].removeprefix(story)
    assert added.startswith("\n\n[Your replies keep repeating")
    assert "tilts her head" in added
    assert added.endswith("]\nKeeper:")


async def test_the_page_shows_a_completions_repair(start, provider):
    provider.will(" A tapestry hangs here.", obeys("rug"))
    served = await start("generic")
    await complete(served, "generic")
    assert "rug" in json.dumps((await served.page("state"))["replies"])


@pytest.mark.parametrize(
    "fields",
    [
        {"n": 2},
        {"n_cmpl": 2},
        {"echo": True},
        {"response_fields": ["content"]},
        {"prompt": {"prompt_string": "Hi"}},
        {"prompt": [1, 2]},
        {"prompt": ["a", "b"]},
    ],
)
async def test_what_cannot_be_checked_is_refused(start, provider, fields):
    served = await start("llamacpp")
    response = await served.send(url=f"{served.root}/completion", json={"prompt": "Hi"} | fields)
    assert (response.status, provider.requests) == (400, [])


async def test_a_client_that_hangs_up_ends_the_completion(start, provider):
    provider.will(says("One. Two. Three", asyncio.Event()))
    asking = asyncio.create_task(complete(await start("llamacpp"), "llamacpp"))
    await until(lambda: provider.streams)
    asking.cancel()
    await until(lambda: not provider.streams)


@pytest.mark.parametrize("path", ["props", "model", "model/list"])
async def test_a_status_route_is_relayed_with_its_query(start, provider, path):
    provider.pages[path] = dict
    served = await start("llamacpp")
    response = await served.send("GET", url=f"{served.root}{'/v1' * (path != 'props')}/{path}?model=a%26b")
    assert await response.json() == {"model": "a&b"}


@pytest.mark.parametrize("path", ["/tokenize", "/api/extra/tokencount", "/v1/token/encode"])
async def test_a_count_of_tokens_is_relayed(start, provider, path):
    provider.pages[path[1:].removeprefix("v1/")] = lambda body: {"tokens": [len(body["content"])]}
    served = await start("llamacpp")
    assert await (await served.send(url=served.root + path, json={"content": "abc"})).json() == {
        "tokens": [3]
    }


async def test_koboldcpps_abort_is_relayed_without_a_body(start, provider):
    provider.pages["api/extra/abort"] = {"success": "true"}
    served = await start("koboldcpp")
    assert await (await served.send(url=f"{served.root}/api/extra/abort", data=b"")).json() == {
        "success": "true"
    }


@pytest.mark.parametrize(
    ("method", "path"), [("GET", "/slots"), ("POST", "/props"), ("POST", "/api/v1/generate")]
)
async def test_any_other_route_is_not_relayed(start, provider, method, path):
    provider.pages[path[1:]] = {}
    served = await start("llamacpp")
    assert (await served.send(method, url=served.root + path)).status == 404


@pytest.mark.parametrize(
    "path", ["/v1/messages", "/v1/completions", "/completion", "/tokenize", "/api/extra/abort"]
)
@pytest.mark.parametrize(
    ("headers", "status"),
    [({"Origin": "https://a.example"}, 403), ({"Host": "a.example"}, 403), ({"X-Real-IP": "1"}, 401)],
)
async def test_every_route_has_the_same_guards(start, provider, path, headers, status):
    served = await start("llamacpp")
    assert (await served.send(url=served.root + path, headers=headers)).status == status
    assert provider.requests == []
