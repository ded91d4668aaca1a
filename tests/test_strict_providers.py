"""Switch, chat, repair and each error, through each provider's strict mode."""

import json
from dataclasses import replace

import pytest

from bot.engine import Request
from bot.model_card import ModelCard
from bot.providers import catalogue
from bot.providers.profiles import PROFILES
from tests import strict_more
from tests.engines import HELLO, REWIND_AND_DROP, reply, target_of
from tests.scripted import answers
from tests.serving import starter
from tests.strict import be_strict
from tests.strict_mode import STORY
from tests.world import GUILD

EACH_PROVIDER = pytest.mark.parametrize("name", PROFILES)


@pytest.fixture
def strict_world(start_world, no_backoff):
    return start_world(trusted_guild_ids="*")


@EACH_PROVIDER
async def test_the_first_chat_and_its_repair_are_never_rejected_and_do_not_think(
    strict_world, provider, name
):
    mode = be_strict(provider, name)
    async with strict_world as world:
        assert (await world.switch(name)).text.startswith("Now using")
        mode.rejected.clear()  # Choosing NVIDIA's default meets a retired model.
        mode.thought = 0
        assert await world.reply() == STORY
        await world.bias("add", terms="smirks")
        assert await world.reply() == STORY.replace("smirks", "grins")
        month = (await world.app.services.usage.report(GUILD, world.member.id)).month
    assert (mode.rejected, mode.thought) == ([], 0)
    assert (month.requests, month.cached) == (3, {"never": 0, "in its own events": 150}.get(mode.usage, 100))


@EACH_PROVIDER
async def test_thinking_can_be_turned_on_and_is_shown_but_not_posted(strict_world, provider, name):
    mode = be_strict(provider, name)
    async with strict_world as world:
        await world.switch(name)
        await world.run("config sampling set", thinking="high")
        mode.rejected.clear()
        assert await world.reply() == STORY
        assert world.everything_posted()[0] == "-# 💭 Thinking…"
        assert not any("Hm." in text for text in world.everything_posted())
    assert mode.rejected == []


@EACH_PROVIDER
async def test_each_error_names_its_real_cause(strict_world, provider, name):
    mode = be_strict(provider, name)
    async with strict_world as world:
        await world.switch(name)
        for (status, body), sentence in mode.errors:
            provider.default = answers(body, status)
            said = await world.reply()
            assert sentence in said
            assert ("new-key" in said) == (sentence == "refused the API key")


@pytest.mark.parametrize(
    ("name", "model"),
    [("nvidia", "qwen/qwen3.6-27b"), ("google", "gemini-3.9-flash"), ("deepseek", "deepseek-flash")],
)
async def test_the_default_is_the_most_preferred_model_that_is_served_today(
    strict_world, provider, name, model
):
    be_strict(provider, name)
    async with strict_world as world:
        assert f"`{model}`" in (await world.switch(name)).text


async def test_a_model_that_cannot_stop_thinking_gets_the_lowest_effort_and_room_for_it(
    strict_world, provider
):
    mode = be_strict(provider, "zai")
    async with strict_world as world:
        await world.switch("zai")
        await world.ask()
        plain = provider.last["max_tokens"]
        await world.run("model text", model="glm-5.3")
        assert await world.reply() == STORY
    assert (provider.last["reasoning_effort"], mode.rejected) == ("low", [])
    assert provider.last["max_tokens"] > 2 * plain


def target_on(provider, name, model):
    return replace(target_of(name, provider.url), model=ModelCard(model))


@pytest.mark.parametrize("name", strict_more.modes())
async def test_serve_repairs_a_reply_without_a_rejected_request(provider, tmp_path, name):
    mode = be_strict(provider, name)
    async with starter(provider, tmp_path) as start:
        served = await start(["smirks"], name)
        model = (await served.client.models.list()).data[-1].id
        assert await served.text(model=model) == STORY.replace("smirks", "grins")
    assert mode.rejected == []


@pytest.mark.parametrize("name", strict_more.modes())
async def test_no_sampler_is_sent_that_the_model_is_known_to_refuse(provider, name):
    mode = be_strict(provider, name)
    sampling = dict.fromkeys(("top_p", "min_p", "frequency_penalty", "presence_penalty"), 0.5)
    sampling |= {"temperature": 2, "top_k": 9, "max_tokens": 99, "stop": ["##"], "thinking": "off"}
    target = target_on(provider, name, mode.models[-1]["id"])
    assert (await reply(provider, [], target, Request(HELLO.messages, sampling))).text == STORY
    assert mode.rejected == []


@pytest.mark.parametrize("model", ["claude-haiku-4-5", "claude-opus-4-7", "claude-sonnet-5"])
@pytest.mark.parametrize("level", ["off", "high"])
async def test_each_kind_of_claude_gets_the_thinking_and_the_samplers_that_it_takes(provider, model, level):
    mode = be_strict(provider, "anthropic")
    request = Request(HELLO.messages, {"thinking": level, "temperature": 0.5, "top_k": 9, "max_tokens": 6000})
    assert (await reply(provider, [], target_on(provider, "anthropic", model), request)).text == STORY
    assert (mode.rejected, mode.thought) == ([], level == "high")


async def test_a_sampler_that_thinking_rules_out_is_shown_as_inactive(strict_world):
    async with strict_world as world:
        await world.switch("anthropic")
        said = (await world.run("config sampling set", thinking="high", temperature=0.5)).text
    assert "`temperature` 0.5 · **inactive**: Anthropic does not take it beside `thinking`" in said


@pytest.mark.parametrize("name", ["mistral", "moonshot", "groq"])
async def test_a_prefill_is_sent_in_the_providers_own_way(provider, name):
    mode = be_strict(provider, name)
    request = replace(HELLO, prefill="The days go back from Friday", is_prefill_exact=True)
    result = await reply(provider, [], name, request)
    assert (result.text, result.quirks.names, mode.rejected) == (", Thursday", [], [])


@pytest.mark.parametrize(
    ("name", "model", "effort"),
    [("openai", "gpt-6.1-sol", "low"), ("mistral", "mistral-large-latest", None), ("xai", "grok-4.20", None)],
)
async def test_how_little_a_model_can_think_is_learned_from_its_refusal(provider, name, model, effort):
    be_strict(provider, name)
    request = Request(HELLO.messages, {"thinking": "off"})
    assert (await reply(provider, [], target_on(provider, name, model), request)).text == STORY
    assert provider.last.get("reasoning_effort") == effort


async def test_a_rewind_waits_for_the_stream_where_one_request_runs_at_a_time(provider):
    mode = be_strict(provider, "featherless")
    await reply(provider, ["smirks"], "featherless", steps=REWIND_AND_DROP, retry_budget=1)
    assert (len(provider.requests), mode.rejected) == (2, [])


@pytest.mark.parametrize(("model", "is_sent"), [("gpt-4.1", True), ("gpt-5.4", False), ("o3", False)])
def test_openais_reasoning_models_get_no_bias(provider, model, is_sent):
    assert (target_on(provider, "openai", model).bias_obstacle is None) == is_sent


def test_an_accounts_fine_tunes_stay_out_of_the_list_that_all_servers_share():
    rows = [{"id": "gpt-4.1"}, {"id": "ft:gpt-4.1:acme:secret:1"}]
    assert list(catalogue.parse(json.dumps({"data": rows}).encode())) == ["gpt-4.1"]
