"""`hushword serve`: its lists, its bias, and the command itself."""

import asyncio
import json
import re
import sys

import openai
import pytest

from bot.errors import UserError
from bot.providers.protocols.fields import merged
from bot.serve.server import ServeOptions, open_server
from tests.scripted import fails, obeys, says
from tests.serving import CLIENT_KEY, HELLO
from tests.vocabularies import ROOT

GPT = "openai/gpt-4o"
SORRY = "23045"  # ` sorry` in o200k.


@pytest.fixture
async def biased(start, vocabulary_cache):
    served = await start(["sorry"], "openrouter", cache=vocabulary_cache)
    await served.text(model=GPT)
    await served.said("The bias is ready")
    return served


async def test_only_the_bias_is_added_to_a_request(biased, provider):
    await biased.create(model=GPT)
    assert provider.last.keys() == {"model", "messages", "logit_bias"}
    assert provider.last["logit_bias"][SORRY] == -100


async def test_a_model_that_takes_no_bias_gets_none(biased, provider):
    await biased.create(model="deepseek/deepseek-v4-flash:free")
    assert "logit_bias" not in provider.last


async def test_the_clients_bias_is_merged_in_and_cannot_lift_a_ban(biased, provider):
    await biased.create(model=GPT, logit_bias={"7": 5, SORRY: 100})
    bias = provider.last["logit_bias"]
    assert (bias["7"], bias[SORRY], len(bias) > 2) == (5, -100, True)


@pytest.mark.parametrize(
    ("own", "sent"),
    [
        ({"7": 1, "2": 3}, {"7": 1, "2": 3, "1": -100}),
        ([["Hi", False], [1, 5]], [["Hi", False], [1, -100], [2, -5]]),
        (None, {"1": -100, "2": -5, "3": -5}),
        ("odd", "odd"),
    ],
    ids=["object", "pairs", "null", "unknown"],
)
def test_a_merged_bias_keeps_its_shape_and_the_cap(own, sent):
    assert merged({"logit_bias": own}, {"logit_bias": {"1": -100, "2": -5, "3": -5}}, 3) == {
        "logit_bias": sent
    }


def test_an_engines_phrase_bans_are_added_to_the_clients():
    assert merged({"bad_words": ["a", "b"]}, {"bad_words": ("b", "c")}, None) == {
        "bad_words": ["a", "b", "c"]
    }


async def test_a_refused_bias_is_left_out_from_then_on_but_the_clients_stays(biased, provider):
    provider.will(fails(400, "logit_bias is too long"))
    for _ in range(2):
        await biased.create(model=GPT, logit_bias={"7": 5})
    assert [request.body["logit_bias"] for request in provider.requests[-2:]] == [{"7": 5}] * 2


async def test_editing_a_list_file_changes_the_bias_of_the_next_reply(biased, provider):
    biased.file.write_text('["banana"]')
    await biased.create(model=GPT)
    assert SORRY not in provider.last["logit_bias"]


async def test_a_downloading_vocabulary_holds_up_no_reply(start, provider):
    provider.files["o200k_base.tiktoken"] = says(asyncio.Event())
    provider.will("The tapestry is old.", obeys("rug"))
    assert await (await start(name="openrouter")).text(model=GPT) == "The rug is old."
    assert [path for path, _ in provider.downloads] == ["o200k_base.tiktoken"]


async def test_an_edited_list_file_holds_from_the_next_reply_on(start, provider):
    served = await start(retry_budget=0)
    provider.default = says("Fine. A tapestry. A rug.")
    served.file.write_text('["rug"]')
    assert await served.text() == "Fine. A tapestry. A …."


@pytest.mark.parametrize("edit", ['["rug", "cur', "", None], ids=["broken", "empty", "deleted"])
async def test_a_broken_list_file_keeps_the_last_good_list_and_is_reported_once(start, provider, edit):
    served = await start(retry_budget=0)
    provider.default = says("Fine. A tapestry. A rug.")
    served.file.unlink() if edit is None else served.file.write_text(edit)
    await served.said("last good list stays")
    assert await served.text() == "Fine. A …. A rug."
    assert sum("last good list" in line for line in served.lines) == 1


async def test_a_text_file_gives_an_exception_a_replacement_and_a_ban(start, provider):
    served = await start(packs=["cliches"])
    served.file.write_text("a testament to, 0\noptics -> eyes\nglimmer\n")
    provider.will("Her optics glimmer.", obeys("shine"))
    assert await served.text() == "Her eyes shine."
    assert "Replaced (1): optics\n  Allowed (1): a testament to" in await served.said("Replaced")


async def test_a_later_file_wins(provider, tmp_path):
    files, lines = [tmp_path / "a.json", tmp_path / "b.json"], []
    for file, value in zip(files, (-100, -1), strict=True):
        file.write_text(json.dumps({"very well": value}))
    async with (
        open_server(
            provider.settings(data_dir=tmp_path), ServeOptions("google", lists=files), lines.append
        ) as server,
        openai.AsyncOpenAI(base_url=server.url, api_key=CLIENT_KEY) as client,
    ):
        await client.chat.completions.create(model="m", messages=HELLO)
    assert lines[-1] == "m: no hits."


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (
            ServeOptions("google", lists=[ROOT / "missing.json"]),
            "missing.json cannot be used.*Check the path",
        ),
        (ServeOptions("google", packs=["odd"]), "no such pack.*cliches"),
        (ServeOptions("google", port=70_000), "from 0 to 65535"),
        (ServeOptions("custom"), "Set CUSTOM_BASE_URL"),
    ],
)
async def test_a_bad_option_is_named_at_the_start(provider, options, words):
    with pytest.raises(UserError, match=words):
        await open_server(provider.settings(custom_base_url=None), options).__aenter__()


async def test_the_command_serves_without_loading_discord_or_a_database(provider, tmp_path):
    program = (
        "import sys; from bot.cli import main; status = main(sys.argv[1:]); "
        "print(status, {'discord', 'asyncpg', 'bot.storage'} & sys.modules.keys())"
    )
    arguments = ["serve", "--provider", "google", "--pack", "ai-names", "--editor", "small", "--port", "0"]
    settings = {name.upper(): url for name, url in provider.environment().items()} | {"PYTHONPATH": str(ROOT)}
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", program, *arguments, cwd=tmp_path, env=settings, stdout=asyncio.subprocess.PIPE
    )
    try:
        start_up_text = (await process.stdout.readuntil(b"/v1")).decode()
        assert "Editor: small on " in start_up_text
        url = re.search(r"http://127.0.0.1:\d+/v1", start_up_text)[0]
        provider.will("Then Elara came in.")
        async with openai.AsyncOpenAI(base_url=url, api_key=CLIENT_KEY) as client:
            await client.chat.completions.create(model="m", messages=HELLO)
    finally:
        process.terminate()
    printed = (await process.communicate())[0].decode()
    assert printed.endswith("m: 1 hit (1 replaced), 0 extra tokens.\n0 set()\n")


@pytest.fixture
async def local(start, real_model, vocabulary_cache):
    url, tokenizer = real_model
    return await start(
        ["sorry"], "custom", cache=vocabulary_cache, custom_base_url=url, custom_tokenizer=tokenizer
    )


async def test_on_llama_cpp_a_ban_holds_by_the_check_and_then_by_the_bias(local):
    apology = [{"role": "user", "content": "You stepped on my foot! Apologize to me."}]
    first = await local.text(apology, temperature=0, max_tokens=20)
    assert "no hits" not in await local.said("acme-1:")
    await local.said("The bias is ready")
    second = await local.text(apology, temperature=0, max_tokens=20, stream=False)
    assert local.lines[-1] == "acme-1: no hits."
    assert [text for text in (first, second) if not text or "sorry" in text.lower()] == []


async def test_on_llama_cpp_a_prefill_is_continued_and_not_repeated(local):
    messages = [
        {"role": "user", "content": "Name the days of the week, with commas between."},
        {"role": "assistant", "content": "Monday, Tuesday, Wednesday"},
    ]
    assert (await local.text(messages, temperature=0, max_tokens=6)).startswith(", Thursday")
