"""Another model as the editor: `/model editor` and `serve --editor`."""

import json
from contextlib import AsyncExitStack

import openai
import pytest

from bot.errors import UserError
from bot.serve.server import ServeOptions, open_server
from tests.scripted import BAD_KEY, event, fails, raw, says
from tests.serving import CLIENT_KEY, DONE, OPERATOR_KEY, Served, usage
from tests.world import GUILD, HOST_KEY, answer, set_up

WRITTEN, EDITED = "He smirks.", "He grins."
EDITORS_KEY = "sk-editor-0123456789"
WRITER, EDITOR = ("openrouter", "openai/gpt-4o"), ("deepseek", "deepseek-flash")


def using(prompt, completion, text, **more):
    return raw(event(text, "stop"), usage(prompt, completion, **more), DONE)


def asked(provider):
    return [(each.provider, each.body["model"]) for each in provider.requests]


async def choose(world, editor=EDITOR, key=EDITORS_KEY, **options):
    shown = await world.run("model editor", provider=editor[0], model=editor[1], **options)
    return await world.submit(shown, key) if shown.result.modal else shown


async def prepare(world, editor=EDITOR):
    await set_up(world.app, terms="smirks")
    return await choose(world, editor)


async def who_edits(world):
    world.provider.requests.clear()
    world.provider.will(WRITTEN, EDITED)
    assert await world.reply() == EDITED
    return asked(world.provider)[1]


async def status(world):
    return (await world.run("config status")).text


async def test_the_editor_gets_the_passage_with_its_own_key_and_no_conversation_or_bias(world):
    assert "**DeepSeek**, model `deepseek-flash`" in (await prepare(world)).text
    await world.app.services.server_settings.set_prompt(GUILD, "You are a pirate.")
    world.provider.requests.clear()
    world.provider.will(WRITTEN, EDITED)
    assert await world.reply("My private words.") == EDITED
    edit = world.provider.requests[1]
    assert (asked(world.provider), edit.key) == ([WRITER, EDITOR], EDITORS_KEY)
    assert b"smirks" in edit.content
    assert not any(word in edit.content for word in (b"private words", b"pirate", b"logit_bias"))
    assert EDITORS_KEY not in await world.dump()


async def test_a_model_alone_is_one_of_the_present_provider_and_needs_no_new_key(world):
    await set_up(world.app, terms="smirks")
    await world.run("model editor", model="z-ai/glm-5")
    assert await who_edits(world) == ("openrouter", "z-ai/glm-5")


async def test_a_provider_alone_gives_its_first_model(world):
    await set_up(world.app, terms="smirks")
    await world.submit(await world.run("model editor", provider="deepseek"), EDITORS_KEY)
    assert await who_edits(world) == EDITOR


async def test_a_model_without_any_provider_asks_for_one(world):
    assert "Give `provider`" in (await world.run("model editor", model="x")).text


async def test_autocomplete_searches_the_list_of_the_named_provider_once_it_has_a_key(world):
    async def offered(typed, **options):
        found = await world.admin.autocomplete(world.channel, "model editor", "model", typed, **options)
        return [choice["value"] for choice in found]

    await set_up(world.app)
    assert (await offered("glm"), await offered("", provider="deepseek")) == (["z-ai/glm-5"], [])
    await choose(world)
    assert await offered("PRO", provider="deepseek") == ["deepseek-v4-pro"]


async def test_an_unknown_model_is_refused_and_the_entered_key_is_kept(world):
    assert "Did you mean `deepseek-flash`" in (await prepare(world, ("deepseek", "flash"))).text
    assert await who_edits(world) == WRITER
    assert not (await world.run("model editor", provider="deepseek", model="deepseek-flash")).result.modal


async def test_a_refused_key_changes_nothing(world):
    await set_up(world.app)
    assert "refused that key" in (await choose(world, key=BAD_KEY)).text
    assert "deepseek" not in (await world.app.store.get(GUILD)).credentials
    assert "Editing model" not in await status(world)


async def test_a_new_key_keeps_the_model(world):
    await prepare(world, ("deepseek", "deepseek-v4-pro"))
    await world.submit(await world.run("model editor", new_key=True), "sk-newer-0123456789")
    assert await who_edits(world) == ("deepseek", "deepseek-v4-pro")
    assert world.provider.requests[1].key == "sk-newer-0123456789"


async def test_the_bare_command_shows_the_editor_and_its_button_goes_back_to_the_writer(world):
    await prepare(world)
    shown = await world.run("model editor")
    assert "`deepseek-flash`" in shown.text
    assert "edits its own replies" in (await world.click(shown, "Use the writing model")).text
    assert await who_edits(world) == WRITER


async def test_the_choice_is_in_the_history_and_can_be_undone(world):
    await prepare(world)
    assert "editing model change: set `editing-model`" in (await world.bias("history")).text
    await world.bias("undo")
    assert await who_edits(world) == WRITER


async def test_the_editor_survives_a_switch(world):
    await prepare(world)
    await world.switch("google")
    assert await who_edits(world) == EDITOR


async def test_the_writing_model_as_editor_is_not_counted_apart(world):
    assert "the writing model too" in (await prepare(world, WRITER)).text
    assert await who_edits(world) == WRITER
    assert "editing model" not in (await world.run("usage")).text


async def test_forgetting_its_provider_ends_the_editor(world):
    await prepare(world)
    assert "writing model edits again" in (await world.forget("deepseek")).text
    assert "Editing model" not in await status(world)


async def test_deleting_the_data_ends_the_editor(world):
    await prepare(world)
    await world.click(await world.run("config delete-data"), "Delete everything")
    assert "deepseek" not in await world.dump()


async def test_an_editor_without_its_key_leaves_the_edit_to_the_writer(world):
    await prepare(world)
    await world.forget("deepseek")
    await world.bias("undo")
    assert await who_edits(world) == WRITER
    assert "no DeepSeek key. An admin can enter one with `/model editor" in await status(world)


async def test_an_untrusted_server_gets_neither_the_custom_endpoint_nor_the_hosts_key(start_world):
    async with start_world(deepseek_api_key=HOST_KEY) as world:
        assert "may not use the host's custom" in (await prepare(world, ("custom", "gpt-oss-20b"))).text
        assert (await world.run("model editor", provider="deepseek")).result.modal


async def test_the_owners_choice_grants_the_custom_endpoint(world):
    world.bot.owner_id = world.admin.id
    await prepare(world, ("custom", "gpt-oss-20b"))
    assert await who_edits(world) == ("custom", "gpt-oss-20b")


@pytest.mark.parametrize("editor", [EDITOR, ("custom", "gpt-oss-20b")])
async def test_a_server_that_is_no_longer_trusted_loses_the_hosts_editor(start_world, editor):
    async with start_world(deepseek_api_key=HOST_KEY, trusted_guild_ids=str(GUILD)) as world:
        await prepare(world, editor)
        assert await who_edits(world) == editor
    async with start_world(deepseek_api_key=HOST_KEY) as world:
        assert await who_edits(world) == WRITER


async def test_at_the_hosts_cap_the_writer_edits_on_the_servers_own_key(start_world):
    host = {"deepseek_api_key": HOST_KEY, "trusted_guild_ids": str(GUILD), "operator_daily_tokens": 500}
    async with start_world(**host) as world:
        await prepare(world)
        world.provider.will(using(9000, 10, WRITTEN), using(490, 10, EDITED))
        await world.ask()
        assert world.app.meter.on_operators_key(GUILD) == 500
        assert await who_edits(world) == WRITER
        assert "edits for now. This server has used the 500 tokens" in await status(world)


@pytest.mark.parametrize(
    "failure",
    [fails(401), fails(402), fails(404), fails(500), raw(event("He")), raw(b"data: {\n\n")],
    ids=["key", "balance", "model", "fault", "cut", "garbled"],
)
async def test_after_the_editor_fails_the_writer_edits_and_the_status_says_so(world, failure):
    await prepare(world)
    world.provider.requests.clear()
    world.provider.will(WRITTEN, failure, EDITED)
    assert await world.reply() == EDITED
    assert asked(world.provider) == [WRITER, EDITOR, WRITER]
    assert "The editing model failed in the last reply. DeepSeek" in await status(world)


async def test_after_an_editors_rate_limit_no_repair_makes_a_request_on_its_key(world):
    await prepare(world, ("openrouter", "z-ai/glm-5"))
    world.provider.requests.clear()
    world.provider.will("He smirks.", fails(429, Retry_After="90"), "She smirks.")
    assert [await world.reply(), await world.reply()] == ["He ….", "She …."]
    assert len(world.provider.requests) == 3
    assert asked(world.provider).count(("openrouter", "z-ai/glm-5")) == 1
    assert "rate limit on the editing model's key" in await status(world)


async def test_a_free_editor_shows_in_the_status(world):
    await prepare(world, ("openrouter", "deepseek/deepseek-v4-flash:free"))
    assert "The editing model is on a free tier" in await status(world)


async def test_a_warm_reply_with_an_editor_reads_no_database(world, monkeypatch):
    await prepare(world)
    world.provider.will(WRITTEN, EDITED)
    with monkeypatch.context() as patch:
        patch.setattr(world.app.database, "reading", lambda *_: pytest.fail("the database was read"))
        assert (await answer(world.app)).text == EDITED
    assert asked(world.provider)[-1] == EDITOR


async def test_usage_shows_the_editor_apart_at_its_own_price_though_the_names_are_the_same(world):
    world.provider.models["nvidia"] = [{"id": "glm-4.7"}]
    await set_up(world.app, provider="nvidia", model="glm-4.7", terms="smirks")
    await choose(world, ("zai", "glm-4.7"))
    world.provider.will(using(900, 100, WRITTEN), using(1_000_000, 0, EDITED))
    await world.ask()
    shown = (await world.run("usage", by=world.member)).text
    assert "**Today**: 1,001,000 tokens in 2 requests" in shown
    assert "Of that, the editing model: 1,000,000 tokens in 1 request · about $" in shown
    assert (await world.app.services.usage.report(GUILD, world.member.id)).today.priced == 1_000_000


async def test_the_editors_tokens_count_towards_a_members_cap(world):
    await prepare(world)
    await world.run("config access set", member_daily_tokens=500)
    world.provider.will(using(90, 10, WRITTEN), using(390, 10, EDITED))
    await world.ask()
    assert "You have used your 500 tokens" in await world.reply()


async def test_the_request_shows_the_editor_apart(world):
    await prepare(world)
    shown = await world.run("config request")
    assert "**Editing model**: **DeepSeek**, model `deepseek-flash`\nIts requests are apart" in shown.text
    assert json.loads(await shown.file())["model"] == WRITER[1]


@pytest.fixture
async def start(provider, tmp_path):
    """Starts `serve` on DeepSeek with this `--editor`."""
    async with AsyncExitStack() as stack:

        async def start(editor, **values):
            file, lines = tmp_path / "bans.json", []
            file.write_text('["smirks"]')
            settings = provider.settings(data_dir=tmp_path, tokenizer_asset_dir=tmp_path, **values)
            options = ServeOptions("deepseek", lists=[file], editor=editor)
            url = (await stack.enter_async_context(open_server(settings, options, lines.append))).url
            client = openai.AsyncOpenAI(base_url=url, api_key=CLIENT_KEY, max_retries=0)
            return Served(url, lines, file, await stack.enter_async_context(client), None)

        yield start


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("small", ("deepseek", "small", CLIENT_KEY, "Mine")),
        ("small:free", ("deepseek", "small:free", CLIENT_KEY, "Mine")),
        ("deepseek:small", ("deepseek", "small", CLIENT_KEY, "Mine")),
        ("google:small", ("google", "small", OPERATOR_KEY, None)),
        ("custom:qwen3:4b", ("custom", "qwen3:4b", None, None)),
    ],
)
async def test_serve_gives_the_clients_key_and_headers_to_its_own_provider_alone(
    start, provider, option, expected
):
    titles = []

    async def edits(request):
        titles.append(request.headers.get("X-Title"))
        return await says(EDITED)(request)

    served = await start(option, google_api_key=OPERATOR_KEY, deepseek_api_key=HOST_KEY)
    provider.will(WRITTEN, edits)
    assert await served.text(extra_headers={"X-Title": "Mine"}) == EDITED
    assert (*asked(provider)[1], provider.requests[1].key, *titles) == expected


@pytest.mark.parametrize(
    ("option", "error"),
    [("google:small", "Set GOOGLE_API_KEY"), ("custom:x", "Set CUSTOM_BASE_URL"), ("google:", "no model")],
)
async def test_serve_does_not_start_with_an_editor_that_it_cannot_ask(start, option, error):
    with pytest.raises(UserError, match=error):
        await start(option, custom_base_url=None)


async def test_serve_reports_the_editors_tokens_apart(start, provider):
    served = await start("small")
    provider.will(using(900, 100, WRITTEN, cost=0.5), using(30, 5, EDITED, cost=0.25))
    used = (await served.chunks())[-1].usage
    assert (used.total_tokens, used.cost) == (1000, 0.5)
    counts = {"prompt_tokens": 30, "completion_tokens": 5, "total_tokens": 35}
    assert used.editor == {"model": "small", "cost": 0.25, **counts}
    await served.said("1 hit (1 mended), 35 extra tokens, 35 of them on small.")


async def test_serve_answers_and_tells_the_terminal_when_the_editor_fails(start, provider):
    served = await start("google:small", google_api_key=BAD_KEY)
    provider.will(WRITTEN, EDITED)
    assert await served.text() == EDITED
    assert (await served.said("The editor failed")).endswith("refused the API key.")
    assert BAD_KEY not in str(served.lines)


async def test_the_start_up_text_names_the_editor(provider, tmp_path):
    options = ServeOptions("google", editor="custom:small")
    async with open_server(provider.settings(data_dir=tmp_path), options) as server:
        assert "Editor: small on " in server.start_up_text
