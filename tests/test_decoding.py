"""Samplers, constrained output and the preview, against the scripted provider."""

import io
import json
import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bot.constraints import grammars, regex_grammar
from bot.errors import UserError
from bot.storage.records import Output
from tests.scripted import answers, fails, says
from tests.world import GUILD, answer, set_up

SCHEMA = {"type": "object", "properties": {"mood": {"type": "string"}}, "required": ["mood"]}


def optional(body):
    return {
        name: value
        for name, value in body.items()
        if name
        not in (
            "model",
            "messages",
            "stream",
            "provider",
            "session_id",
            "stream_options",
            "chat_template_kwargs",
            "reasoning_effort",
        )
    }


async def test_only_a_length_limit_is_sent_by_default_and_an_unlisted_field_never(world):
    await world.use()
    await world.ask()
    assert optional(world.provider.last) == {"max_tokens": 2048}
    await world.run("config sampling set", temperature=0.5, top_k=40, stop='END, "a,b", \\n\\n')
    await world.ask()
    assert optional(world.provider.last) == {
        "max_tokens": 2048,
        "temperature": 0.5,
        "stop": ["END", "a,b", "\n\n"],
    }
    assert "`top-k` 40 · **inactive**" in (await world.run("config status")).text
    await world.run("config sampling reset", sampler="stop")
    assert "stop" not in (await world.run("config sampling show")).text
    assert "nothing is set" in (await world.run("config sampling reset")).text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"temperature": 2.5}, "from 0 to 2"),
        ({"xtc_probability": 1.5}, "`xtc-probability` must be from 0 to 1"),
        ({"ignore_eos": True}, "needs `max-tokens`"),
        ({"min_tokens": 9, "max_tokens": 5}, "above `max-tokens`"),
        ({}, "at least one"),
    ],
)
async def test_bad_samplers_change_nothing(app, options, cause):
    with pytest.raises(UserError, match=cause):
        await app.services.server_settings.set_sampling(GUILD, options)
    assert (await app.store.config(GUILD)).setup.sampling == {}


async def test_samplers_belong_to_the_providers_snapshot(world):
    await world.switch("zai")
    assert "limited to 0.99" in (await world.run("config sampling set", temperature=1.5)).text
    await world.switch("nvidia")
    await world.ask()
    assert "temperature" not in world.provider.last
    await world.switch("zai")
    await world.ask()
    assert world.provider.last["temperature"] == 0.99


async def test_a_field_that_an_error_names_is_left_out_from_then_on(world):
    await world.switch("nvidia")
    await world.run("config sampling set", presence_penalty=1.0, top_p=0.5)
    world.provider.will(fails(400, "Unsupported parameter: presence_penalty"))
    assert await world.reply() == "Very well."
    assert optional(world.provider.last) == {"max_tokens": 2048, "top_p": 0.5}
    assert "`presence-penalty` 1 · **inactive**" in (await world.run("config status")).text


async def test_ignore_eos_bans_the_end_tokens_where_there_is_no_field(world):
    await world.switch("openrouter")
    shown = await world.run("config sampling set", ignore_eos=True, max_tokens=9)
    await world.ask()
    assert "a ban on the end tokens 1" in shown.text
    assert world.provider.last["logit_bias"] == {"1": -100}


@pytest.mark.parametrize(
    ("engine", "samplers", "constraint"),
    [
        ("llamacpp", {"repeat_penalty", "ignore_eos"}, {"grammar": 'root ::= ("a"){1,}'}),
        ("vllm", {"repetition_penalty", "ignore_eos", "min_tokens"}, {"structured_outputs": {"regex": "a+"}}),
        ("koboldcpp", {"repetition_penalty", "bypass_eos"}, {"grammar": 'root ::= ("a"){1,}'}),
        ("tabbyAPI", {"repetition_penalty", "ban_eos_token", "min_tokens"}, {"regex_pattern": "a+"}),
        ("library", set(), {}),
    ],
)
async def test_each_engine_gets_its_own_field_names(start_app, provider, engine, samplers, constraint):
    provider.models["custom"][0]["owned_by"] = engine
    provider.default = says("aa")
    async with start_app(trusted_guild_ids="*") as app:
        await set_up(app, provider="custom", model=None)
        values = {"repetition_penalty": 1.1, "ignore_eos": True, "min_tokens": 2, "max_tokens": 9}
        await app.services.server_settings.set_sampling(GUILD, values)
        await app.services.server_settings.set_output(GUILD, Output("regex", "a+"))
        assert (await answer(app)).text == "aa"
    assert optional(provider.last).keys() == {"max_tokens", *samplers, *constraint}
    assert provider.last.items() >= constraint.items()


DRY_AND_XTC = {"dry_multiplier": 0.8, "xtc_probability": 0.5}


@pytest.mark.parametrize(
    ("engine", "added"),
    [
        ("llamacpp", {"dry_penalty_last_n": 4096}),
        ("ik_llamacpp", {"xtc_threshold": 0.1}),
        ("koboldcpp", {"dry_penalty_last_n": 4096, "dry_sequence_breakers": ["\n", ":", '"', "*"]}),
        ("tabbyAPI", {"dry_base": 1.75, "dry_allowed_length": 2}),
    ],
)
async def test_dry_and_xtc_go_to_a_local_engine_with_what_they_need(start_app, provider, engine, added):
    provider.models["custom"][0]["owned_by"] = engine
    async with start_app(trusted_guild_ids="*") as app:
        await set_up(app, provider="custom", model=None)
        await app.services.server_settings.set_sampling(GUILD, DRY_AND_XTC | {"max_tokens": 9})
        await answer(app)
    assert optional(provider.last) == DRY_AND_XTC | added | {"max_tokens": 9}


async def test_a_refused_field_that_goes_with_a_sampler_is_left_out(start_app, provider):
    provider.models["custom"][0]["owned_by"] = "ik_llamacpp"
    async with start_app(trusted_guild_ids="*") as app:
        await set_up(app, provider="custom", model=None)
        await app.services.server_settings.set_sampling(GUILD, DRY_AND_XTC)
        provider.will(fails(400, "Unsupported parameter: xtc_threshold"))
        await answer(app)
    assert optional(provider.last) == DRY_AND_XTC


async def test_dry_and_xtc_are_named_as_inactive_on_a_hosted_provider(world):
    await world.use()
    shown = await world.run("config sampling set", **DRY_AND_XTC)
    await world.ask()
    assert "`dry-multiplier` 0.8 · **inactive**" in shown.text
    assert "`xtc-probability` 0.5 · **inactive**" in shown.text
    assert optional(world.provider.last) == {"max_tokens": 2048}


async def test_a_schema_is_sent_and_an_invalid_reply_is_never_posted(world):
    await world.use()
    await world.run(
        "config output set", kind="json-schema", file=("s.json", json.dumps(SCHEMA).encode("utf-8-sig"))
    )
    world.provider.will('{"mood": 1}', "Sure!", '```json\n{"mood": "calm"}\n```')
    await world.ask()
    assert world.everything_posted() == ['```json\n{"mood": "calm"}\n```']
    assert world.provider.last["response_format"]["json_schema"]["schema"] == SCHEMA
    assert "enforces it" in (await world.run("config output show")).text
    await world.run("config output clear")
    assert await world.reply() == "Very well."


async def test_without_a_format_field_the_model_is_instructed_and_retried_within_the_budget(world):
    await world.switch("novelai")
    await world.run("config output set", kind="choice", value="Yes, No")
    world.provider.will("no.")
    assert await world.reply() == "No"
    assert "exactly one of these" in world.provider.last["messages"][-1]["content"]
    before = len(world.provider.requests)
    assert "no reply in the format" in await world.reply()
    assert len(world.provider.requests) == before + 4


async def test_a_choice_in_quotes_keeps_its_comma(world):
    await world.switch("novelai")
    await world.run("config output set", kind="choice", value='yes, no, "maybe, later"')
    world.provider.will("later", "maybe, later")
    assert await world.reply() == "maybe, later"
    assert world.provider.last["messages"][-1]["content"].count(":\nyes\nno\nmaybe, later\n") == 1


async def test_a_ban_holds_inside_json_and_never_breaks_it(app, provider):
    await set_up(app, terms="sorry")
    await app.services.server_settings.set_output(GUILD, Output("json-schema", json.dumps(SCHEMA)))
    provider.will('{"mood": "so\\u0072ry"}', "sad", '{"mood": "x\\nsorry"}', "glad")
    assert '{"mood": "sad"}' in (await answer(app)).text
    assert '{"mood": "x\\nglad"}' in (await answer(app)).text
    provider.default = says('{"mood": "Fine. Sorry."}')
    assert '{"mood": "Fine."}' in (await answer(app)).text


async def test_a_ban_is_not_cut_out_where_that_breaks_the_format(app, provider):
    await set_up(app, terms="sorry")
    await app.services.server_settings.set_output(GUILD, Output("regex", "[A-Za-z ]+"))
    provider.default = says("I am sorry for that")
    with pytest.raises(UserError, match="held a banned word"):
        await answer(app)


@pytest.mark.parametrize(
    ("kind", "value", "cause"),
    [
        ("json-schema", "{", "not a valid JSON Schema"),
        ("json-schema", '{"type": "text"}', "not a valid JSON Schema"),
        ("regex", "(?=a)", "not valid"),
        ("choice", " , ", "no choices"),
        ("grammar", "root ::= missing", "not a valid GBNF"),
        ("grammar", 'root ::= "a"', "cannot enforce a grammar"),
        ("regex", "a" * 40_000, "too long"),
    ],
    ids=range(7),
)
async def test_a_bad_format_is_refused_when_it_is_set(app, kind, value, cause):
    await set_up(app)
    with pytest.raises(UserError, match=cause):
        await app.services.server_settings.set_output(GUILD, Output(kind, value))
    assert (await app.store.config(GUILD)).output is None


async def test_a_schemas_ref_is_never_fetched(app, provider, tmp_path):
    provider.files["schema.json"] = b"{}"
    (tmp_path / "schema.json").write_text("{}")
    for address in (f"{provider.url}/hub/schema.json", (tmp_path / "schema.json").as_uri()):
        with pytest.raises(UserError, match="never fetched"):
            await app.services.server_settings.set_output(
                GUILD, Output("json-schema", json.dumps({"$ref": address}))
            )
    assert provider.downloads == []


_regexes = st.recursive(
    st.sampled_from(["a", "b", ".", "[ab]", "[^a]", r"\d", r"\W", "é", '"', r"\\"]),
    lambda inner: st.builds(
        str.format, st.sampled_from(["{}{}", "({}|{})", "({})*{}", "({}){{1,2}}{}"]), inner, inner
    ),
    max_leaves=5,
)


@given(_regexes, st.data())
def test_a_regex_sent_as_a_grammar_accepts_the_same_texts(pattern, data):
    compiled, alphabet = re.compile(pattern, re.ASCII), 'ab1é"\\ '
    grammar = regex_grammar.from_regex(pattern)
    for texts in (st.text(alphabet, max_size=4), st.from_regex(compiled, fullmatch=True, alphabet=alphabet)):
        text = data.draw(texts)
        assert grammars.fits(grammar, text) == bool(compiled.fullmatch(text))


def logprobs(**shares):
    top = [{"token": token, "logprob": math.log(share)} for token, share in shares.items()]
    return answers(
        {"choices": [{"message": {"content": "x"}, "logprobs": {"content": [{"top_logprobs": top}]}}]}
    )


async def test_the_preview_strikes_bans_out_and_labels_its_estimate(world):
    await world.switch("openrouter")
    await world.bias("add", terms="sorry")
    await world.run("config sampling set", repetition_penalty=1.0)
    world.provider.default = logprobs(Sorry=0.5, Hello=0.25, Well=0.125)
    shown = await world.bias("preview", prompt="Hello")
    assert "logit_bias" not in world.provider.last
    assert "~~`Sorry`~~ 50.0% → **banned**\n- `Hello` 25.0% → 50.0%\n" in shown.text
    assert "only the model's top 3" in await world.details(shown)
    assert Image.open(io.BytesIO(await shown.file())).format == "PNG"
    await world.run("config sampling set", repetition_penalty=2.0)
    assert "`Hello` 25.0% → 20.0% (estimate)" in (await world.bias("preview", prompt="Hello")).text


@pytest.mark.parametrize("name", ["google", "nvidia"])
async def test_the_preview_says_when_there_are_no_logprobs(world, name):
    await world.switch(name)
    assert "no logprobs" in (await world.bias("preview", prompt="Hi")).text


async def test_a_length_cap_that_is_too_large_is_not_dropped(world):
    await world.use()
    await world.run("config sampling set", max_tokens=30_000)
    world.provider.will(fails(400, "'max_tokens' is too large"))
    assert "rejected the request" in await world.reply()
    assert "is too large" in (await world.run("config status")).text
