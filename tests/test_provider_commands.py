import json

import pytest

from bot.providers.profiles import PROFILES
from tests.scripted import BAD_KEY, event, fails, raw, says
from tests.world import GUILD, HOST_KEY, answer, set_up


@pytest.mark.parametrize("name", PROFILES)
async def test_a_first_switch_is_enough_to_chat_and_the_bias_goes_only_where_it_works(start_world, name):
    async with start_world(trusted_guild_ids=str(GUILD)) as world:
        await world.bias("add", terms="7")
        shown = await world.switch(name)
        assert await world.reply() == "Very well."
        request = world.provider.requests[-1]
        assert (request.provider, request.key) == (
            name,
            None if name == "custom" else f"sk-{name}-0123456789",
        )
        assert ("logit_bias" in request.body) == (
            name not in ("google", "novelai", "anthropic", "mistral", "groq", "custom")
        )
        assert request.body.get("provider") == (
            {"require_parameters": True} if name == "openrouter" else None
        )
        assert ("forbids chat use" in shown.text) == (name == "zai-coding")
        status = (await world.run("config status")).text
        doubted = ("deepseek", "zai", "zai-coding", "xai", "moonshot", "nanogpt", "featherless")
        assert ("probably ignored" in status) == (name in doubted)


@pytest.mark.parametrize("name", ["openrouter", "nvidia", "zai", "featherless"])
async def test_a_refused_key_changes_nothing(world, name):
    assert "refused that key" in (await world.switch(name, BAD_KEY)).text
    assert (await world.app.store.get(GUILD)).credentials == {}


async def test_a_key_is_stored_encrypted_and_asked_for_once(world):
    await world.switch("deepseek", "sk-first-0123456789")
    await world.switch("nvidia")
    assert (await world.run("config provider switch", provider="deepseek")).result.modal is None
    assert "first" not in str(await world.app.store.encrypted_keys())
    await world.switch("deepseek", " sk-second-0123456789 ", new_key=True)
    await world.ask()
    assert world.provider.requests[-1].key == "sk-second-0123456789"


async def test_a_switch_to_the_current_provider_changes_no_entry(world):
    for name in ("openrouter", "deepseek", "openrouter"):
        await world.switch(name)
    await world.bias("add", terms="sorry")
    await world.switch("openrouter")
    assert await world.values() == {"sorry": -100}


async def test_undo_of_switches_restores_the_snapshots_too(world):
    await world.switch("openrouter")
    await world.bias("add", terms="first")
    await world.switch("deepseek")
    await world.switch("openrouter")
    await world.bias("add", terms="second")
    await world.switch("deepseek")
    for _ in range(3):
        await world.bias("undo")
    assert "DeepSeek" in (await world.run("config status")).text
    await world.switch("openrouter")
    assert list(await world.values()) == ["first"]


async def test_forget_asks_before_it_deletes_a_key(world):
    await world.use()
    shown = await world.run("config provider forget", provider="openrouter")
    assert ("cannot bring back the key" in shown.text, await world.reply()) == (True, "Very well.")


async def test_forget_deletes_the_key_for_good_and_keeps_the_active_list(world):
    await world.use()
    await world.bias("add", terms="sorry")
    await world.forget("openrouter")
    assert await world.values() == {"sorry": -100}
    await world.bias("undo")
    assert "no OpenRouter key" in await world.reply()
    assert "Nothing is saved" in (await world.run("config provider forget", provider="zai")).text


async def test_model_autocomplete_shows_which_take_a_bias(world):
    await world.switch("openrouter")
    choices = await world.admin.autocomplete(world.channel, "model text", "model", "")
    assert choices[0]["name"] == "deepseek/deepseek-v4-flash · ✓ takes a bias"
    assert choices[-1]["name"] == "anthropic/claude-x · no bias, output check only"
    assert len(await world.admin.autocomplete(world.channel, "model text", "model", "GPT 4o")) == 1


async def test_an_unknown_model_or_tokenizer_changes_nothing(world):
    await world.use()
    assert "Did you mean `openai/gpt-4o`" in (await world.run("model text", model="openai/gpt4o")).text
    assert "no such tokenizer" in (await world.run("model text", model="acme/mystery", tokenizer="a/b")).text
    await world.ask()
    assert world.provider.last["model"] == "openai/gpt-4o"
    assert world.provider.downloads == []


async def test_a_provider_without_a_model_list_is_asked_for_the_model(world):
    del world.provider.models["zai"]
    await world.switch("zai")
    world.provider.will(fails(400, "unknown", code="1211"))
    assert "does not serve this model" in (await world.run("model text", model="glm-9")).text
    assert "`glm-4.6`" in (await world.run("model text", model="glm-4.6")).text


async def test_a_model_variant_has_its_own_parameters_unless_it_only_picks_a_route(world):
    await world.bias("add", terms="sorry")
    for variant, is_sent in ((":free", False), (":nitro", True)):
        await world.use(f"deepseek/deepseek-v4-flash{variant}")
        await world.ask()
        assert ("logit_bias" in world.provider.last) == is_sent


async def test_under_an_unknown_family_only_ids_go_until_a_tokenizer_is_named(world):
    await world.bias("add", terms="sorry, 7")
    assert "vocabulary is unknown" in await world.details(await world.use("acme/mystery"))
    await world.ask()
    assert world.provider.last["logit_bias"] == {"7": -100}
    await world.run("model text", model="acme/mystery", tokenizer="o200k_base")
    await world.ask()
    assert "23045" in world.provider.last["logit_bias"]


async def test_openai_models_get_integer_biases(world):
    await world.use()
    await world.bias("add", terms="7-3.47, 8-0.2")
    await world.ask()
    assert b'"logit_bias":{"7":-3}' in world.provider.requests[-1].content


@pytest.mark.usefixtures("kept_counts")
async def test_caches_refresh_when_a_missing_vocabulary_arrives(start_world, vocabulary_cache, tmp_path):
    async with start_world(tokenizer_asset_dir=tmp_path / "empty") as world:
        await world.use("openai/gpt-4")
        assert "HTTP 404" in await world.details(await world.bias("add", terms="sorry"))
        await world.ask()
        assert "logit_bias" not in world.provider.last
        family = world.app.vocabularies.families.all["cl100k_base"]
        world.provider.files["cl100k_base.tiktoken"] = vocabulary_cache.path(family).read_bytes()
        world.app.vocabularies._failures.clear()  # As five minutes would.
        await world.app.planner.fetch_missing()
        assert (await world.entries())[0]["tokenizations"][0]["tokenizer_key"] == "cl100k_base"
        await world.ask()
        assert "14931" in world.provider.last["logit_bias"]


@pytest.mark.usefixtures("kept_counts")
async def test_reading_a_plan_writes_nothing_when_its_vocabulary_has_just_arrived(
    start_world, vocabulary_cache, tmp_path
):
    async with start_world(tokenizer_asset_dir=tmp_path / "empty") as world:
        await world.use("openai/gpt-4")
        await world.bias("add", terms="sorry")
        store, before = world.app.vocabularies, await world.entries()
        family = store.families.all["cl100k_base"]
        world.provider.files["cl100k_base.tiktoken"] = vocabulary_cache.path(family).read_bytes()
        await store.fetch(family)
        await world.ask()
        assert "14931" in world.provider.last["logit_bias"]
        await world.click(listed := await world.bias("list"), "Details")
        assert "sent and output-checked" in listed.text
        assert await world.entries() == before


async def test_the_catalogue_is_refreshed_and_its_last_good_copy_kept(start_app, provider):
    async with start_app() as app:
        await set_up(app, terms="sorry")
        provider.models["openrouter"][3]["supported_parameters"] = []
        await app.refresh_catalogues()
    provider.is_down = True
    async with start_app() as app:
        await app.refresh_catalogues()
        provider.is_down = False
        await answer(app)
        assert "logit_bias" not in provider.last


SPECULATIVE = "The min_p and logit_bias sampling parameters are not yet supported with speculative decoding"


@pytest.mark.parametrize(
    "refusal",
    [
        fails(400, SPECULATIVE),
        fails(500, SPECULATIVE),
        raw(b"data: " + json.dumps({"error": {"message": SPECULATIVE}}).encode() + b"\n\n"),
        fails(404, "No endpoints found that can handle the requested parameters"),
    ],
)
async def test_a_refused_bias_is_left_out_remembered_and_shown(world, refusal):
    await world.use()
    await world.bias("add", terms="sorry")
    world.provider.will(refusal)
    assert [await world.reply(), await world.reply()] == ["Very well."] * 2
    assert ["logit_bias" in request.body for request in world.provider.requests] == [True, False, False]
    assert "OpenRouter refused it" in await world.details(await world.run("config status"))


async def test_one_servers_refusal_leaves_anothers_bias_on(app, provider):
    for guild_id in (1, 2):
        await set_up(app, guild_id, terms="sorry")
    provider.will(fails(400, "Invalid key in 'logit_bias'"))
    await answer(app, guild_id=1)
    await answer(app, guild_id=2)
    assert "logit_bias" in provider.last


def forced(o200k, field="text"):
    async def respond(request):
        (token,) = (await request.json())["logit_bias"]
        piece = o200k.lexicon.vocabulary.piece(int(token))
        return await says(*[event(**{field: piece})] * 8)(request)

    return respond


@pytest.mark.parametrize("verdict", ["honoured", "ignored", "rejected", "wrong vocabulary"])
async def test_custom_is_probed_by_itself_and_gets_a_bias_only_if_honoured(start_world, o200k, verdict):
    async with start_world(trusted_guild_ids="*") as world:
        await world.bias("add", terms="sorry")
        responses = {
            "honoured": forced(o200k, "reasoning_content"),
            "ignored": "Red, green and blue.",
            "rejected": fails(400, "logit_bias is not supported"),
            "wrong vocabulary": " zebra" * 8,
        }
        world.provider.will(responses[verdict])
        assert f"**{verdict}**" in (await world.switch("custom")).text.lower()
        await world.ask()
        assert ("logit_bias" in world.provider.last) == (verdict == "honoured")
        await world.switch("custom", send_bias=verdict != "honoured")
        await world.ask()
        assert ("logit_bias" in world.provider.last) == (verdict != "honoured")


async def test_a_paid_probe_is_one_button_and_is_stored_for_its_model(world, o200k):
    shown = await world.use()
    assert world.provider.requests == []
    world.provider.will(forced(o200k))
    assert "**honoured**" in (await world.click(shown, shown.buttons[0])).text
    await world.run("model text", model="openai/gpt-4")
    assert "**honoured**" not in await world.details(await world.run("config status"))
    await world.run("model text", model="openai/gpt-4o")
    assert "**honoured**" in await world.details(await world.run("config status"))


async def test_the_request_is_the_exact_body_without_the_key(world):
    await world.use()
    await world.bias("add", terms="sorry, deep breath")
    await world.run("config sampling set", temperature=0.5)
    world.provider.will(*["A deep breath."] * 3, "A pause.")
    await world.ask("(your message)")
    shown = await world.run("config request")
    assert json.loads(await shown.file()) == world.provider.requests[0].body
    assert "`␣breath`" in shown.text
    assert b"sk-" not in await shown.file()


async def test_the_hosts_key_serves_only_trusted_servers_checked_on_each_request(start_world):
    async with start_world(deepseek_api_key=HOST_KEY, trusted_guild_ids=f"1, {GUILD}") as world:
        assert (await world.run("config provider switch", provider="deepseek")).result.modal is None
        await world.ask()
        assert [request.key for request in world.provider.requests] == [HOST_KEY]
        assert await world.app.store.encrypted_keys() == []
    async with start_world(deepseek_api_key=HOST_KEY, trusted_guild_ids="1") as world:
        assert "no DeepSeek key" in await world.reply()
        for command in ("config provider probe", "config logit-bias preview"):
            options = {"prompt": "Hi"} if "preview" in command else {}
            assert "no DeepSeek key" in (await world.run(command, **options)).text
        assert (await world.run("config provider switch", provider="deepseek")).result.modal
        assert "may not use" in (await world.switch("custom", new_key=True)).text
        assert len(world.provider.requests) == 1


async def test_the_owners_switch_grants_that_provider_alone(start_world):
    async with start_world(deepseek_api_key=HOST_KEY, nvidia_api_key=HOST_KEY) as world:
        world.bot.owner_id = world.admin.id
        await world.switch("deepseek")
        world.bot.owner_id = 1
        await world.ask()
        assert world.provider.requests[-1].key == HOST_KEY
        assert (await world.run("config provider switch", provider="nvidia")).result.modal
