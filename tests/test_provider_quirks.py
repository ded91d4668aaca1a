"""What is learned of a model from a refusal, an answer or a probe."""

import pytest

from bot.engine import Request
from bot.errors import Cause, Failure
from bot.model_card import ModelCard
from bot.providers.catalogue import Catalogue
from bot.providers.client import Endpoint
from bot.providers.profiles import ENGINES, PROFILES
from tests.engines import HELLO, open_client, reply, target_of
from tests.scripted import answers, event, fails, obeys, says
from tests.world import GUILD, set_up

SAID = "The tapestry is old."


async def test_an_unsupported_value_for_the_first_role_means_no_system_role(provider):
    provider.will(
        answers({"error": {"message": "No.", "param": "messages[0].role", "code": "unsupported_value"}}, 400)
    )
    await reply(provider, [], request=Request([{"role": "system", "content": "Be brief."}, *HELLO.messages]))
    assert provider.last["messages"] == [{"role": "user", "content": "Be brief.\n\nHello?"}]


async def test_a_model_that_does_not_support_thinking_is_asked_again_without_it(provider):
    provider.will(fails(400, '"llama3" does not support thinking'))
    result = await reply(provider, [], "custom", Request(HELLO.messages, {"thinking": "high"}))
    assert (result.text, "reasoning_effort" in provider.last) == ("Very well.", False)


@pytest.mark.parametrize(
    ("fields", "is_repeated"),
    [
        ({"thinking": {"type": "disabled"}}, True),
        ({"chat_template_kwargs": {"enable_thinking": False}}, True),
        ({"enable_thinking": False}, True),
        ({"thinking": {"type": "enabled"}}, False),
    ],
)
async def test_a_side_request_turns_thinking_off_as_the_client_did(start, provider, fields, is_repeated):
    provider.models["custom"] = [{"id": "acme-1"}]
    provider.will(SAID, obeys("rug"))
    assert await (await start(name="custom")).text(extra_body=fields) == "The rug is old."
    assert (fields.items() <= provider.last.items()) == is_repeated


async def test_a_model_that_thinks_though_told_not_to_gets_room_in_its_side_requests(provider):
    async def limit(*first):
        provider.will(says(*first, SAID), obeys("rug"))
        target = target_of("custom", provider.url, ENGINES["koboldcpp"])
        await reply(provider, ["tapestry"], target, Request(HELLO.messages, {"thinking": "off"}))
        return provider.last["max_tokens"]

    assert await limit() < 1000 < await limit(event(reasoning_content="Hm."))


@pytest.mark.parametrize("works", [None, False, True])
def test_koboldcpp_gets_a_prefill_only_after_a_good_probe(works):
    assert target_of("custom", profile=ENGINES["koboldcpp"], prefill_works=works).can_prefill == bool(works)


async def test_serve_probes_a_prefill_that_is_not_known_to_work(start, provider, vocabulary_cache):
    async def respond(request):
        is_prefilled = (await request.json())["messages"][-1]["role"] == "assistant"
        return await says(", Thursday" if is_prefilled else "Fine.")(request)

    provider.models["custom"][0]["owned_by"], provider.default = "koboldcpp", respond
    served = await start(name="custom", cache=vocabulary_cache)
    await served.text()
    await served.said("gets no bias")
    before = len(provider.requests)
    provider.will(SAID)
    await served.text()
    assert provider.requests[before + 1].body["continue_assistant_turn"]


async def test_llama_cpps_router_is_asked_for_the_chosen_models_context_alone(start_app, provider):
    asked = []

    def props(query):
        asked.append(query.get("model"))
        return {"default_generation_settings": {"n_ctx": 12_288 if query.get("model") else 0}}

    provider.models["custom"] = [{"id": name, "owned_by": "llamacpp"} for name in ("a/b:Q4+", "other")]
    provider.pages["props"] = props
    async with start_app(trusted_guild_ids="*") as app:
        await set_up(app, provider="custom", model=None)
        overview = await app.services.switching.set_model(GUILD, "a/b:Q4+")
    assert (overview.overview.route.model.context, set(filter(None, asked))) == (12_288, {"a/b:Q4+"})


async def test_of_tabbyapis_list_only_the_loaded_model_counts(provider, tmp_path):
    provider.models["custom"] = [{"id": name, "owned_by": "tabbyAPI"} for name in ("on-disk", "loaded")]
    provider.pages["v1/model"] = {"id": "loaded", "parameters": {"max_seq_len": 8192}}
    async with open_client() as client:
        endpoint = Endpoint(PROFILES["custom"], f"{provider.url}/custom", None)
        models = await Catalogue(client, tmp_path).models(endpoint)
    assert models == {"loaded": ModelCard("loaded", context=8192, owner="tabbyAPI")}


def test_a_failure_of_the_engine_advises_nothing_of_discords():
    said = (str(Failure(cause, label="Acme", reason="odd", kib=1)) for cause in Cause)
    assert [text for text in said if "`/" in text or "admin" in text or "mention" in text] == []
