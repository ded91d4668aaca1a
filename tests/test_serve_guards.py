"""`hushword serve`: who may ask, and whose key pays. Other hosts are only named, in headers."""

import asyncio
import logging

import pytest
from aiohttp.test_utils import make_mocked_request
from yarl import URL

from bot.errors import UserError
from bot.providers.profiles import PROFILES
from bot.serve.errors import RejectedRequestError
from bot.serve.guard import Guard
from bot.settings import load_settings
from tests.scripted import fails, obeys
from tests.serving import CLIENT_KEY, HELLO, OPERATOR_KEY, PLAIN, TOKEN

PAGE = "https://chat.example"
HOLDING = {"deepseek_api_key": OPERATOR_KEY, "serve_token": TOKEN}


@pytest.mark.parametrize(("given", "sent"), [(CLIENT_KEY, CLIENT_KEY), (TOKEN, OPERATOR_KEY), ("x", "x")])
async def test_only_the_token_spends_the_operators_key(start, provider, given, sent):
    provider.will("The tapestry is old.", obeys())
    await (await start(**HOLDING)).send(key=given)
    assert [request.key for request in provider.requests] == [sent, sent]


@pytest.mark.parametrize("key", [None, "", "ключ"])
@pytest.mark.parametrize("values", [HOLDING, {"deepseek_api_key": OPERATOR_KEY}])
async def test_a_client_without_a_key_does_not_get_the_operators(start, provider, key, values):
    assert ((await (await start(**values)).send(key=key)).status, provider.requests) == (401, [])


async def test_a_local_model_needs_no_key_and_does_not_get_the_operators(start, provider):
    provider.models["custom"] = [{"id": PLAIN}]
    await (await start(name="custom", custom_api_key=OPERATOR_KEY)).send(key="")
    assert [request.key for request in provider.requests] == [None]


async def test_an_error_that_quotes_the_operators_key_does_not_give_it_away(start, provider):
    provider.will(fails(401, f"Incorrect API key provided: {OPERATOR_KEY}"))
    response = await (await start(**HOLDING)).send(key=TOKEN)
    assert (await response.json())["error"]["message"] == "Incorrect API key provided: [key]"


@pytest.mark.parametrize(("key", "title"), [(CLIENT_KEY, "Tavern"), (TOKEN, None)])
async def test_a_clients_known_headers_go_only_with_its_own_key(start, provider, key, title):
    seen = []

    async def respond(request):
        seen.append((request.headers.get("X-Title"), request.headers.get("Cookie")))
        return await provider.default(request)

    provider.will(respond)
    await (await start(**HOLDING)).send(key=key, headers={"X-Title": "Tavern", "Cookie": "a=b"})
    assert seen == [(title, None)]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": f"{PAGE}.other.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example:80"},
        {"Host": "[broken"},
    ],
    ids=str,
)
async def test_an_origin_or_host_that_is_not_allowed_is_refused(start, provider, headers):
    response = await (await start(serve_origins=PAGE)).send(headers=headers)
    assert (response.status, provider.requests) == (403, [])
    assert "Access-Control-Allow-Origin" not in response.headers


async def test_a_content_type_that_needs_no_preflight_is_refused(start):
    assert (await (await start()).send(data="{}", headers={"Content-Type": "text/plain"})).status == 415


async def test_an_allowed_origin_passes_its_preflight_without_a_key(start):
    asked = {"Origin": PAGE, "Access-Control-Request-Headers": "authorization, x-proxy-risu"}
    response = await (await start(serve_origins=f"{PAGE}/")).send("OPTIONS", key=None, headers=asked)
    assert (response.status, response.headers["Vary"]) == (204, "Origin")
    assert response.headers["Access-Control-Allow-Headers"] == "authorization, x-proxy-risu"
    assert response.headers["Access-Control-Allow-Private-Network"] == "true"


@pytest.mark.parametrize(("fields", "status"), [({}, 200), ({"stream": True}, 200), ({"n": 3}, 400)])
async def test_an_allowed_origin_may_read_answers_streams_and_errors(start, fields, status):
    served, body = await start(serve_origins=PAGE), {"model": PLAIN, "messages": HELLO} | fields
    response = await served.send(headers={"Origin": PAGE}, json=body)
    assert (response.status, response.headers["Access-Control-Allow-Origin"]) == (status, PAGE)


@pytest.mark.parametrize(("key", "status"), [(CLIENT_KEY, 401), (TOKEN, 200)])
@pytest.mark.parametrize("host", ["host.docker.internal:8484", "localhost"])
async def test_once_another_host_is_allowed_every_client_needs_the_token(start, host, key, status):
    served = await start(serve_hosts="host.docker.internal", **HOLDING)
    assert (await served.send(key=key, headers={"Host": host})).status == status


async def test_a_request_through_a_tunnel_needs_the_token(start):
    assert (await (await start()).send(headers={"X-Forwarded-For": "192.0.2.1"})).status == 401


def test_on_a_network_an_address_is_a_known_host_and_the_token_is_needed(provider):
    guard = Guard(provider.settings(**HOLDING), PROFILES["deepseek"], "0.0.0.0")
    request = make_mocked_request("GET", "/", {"Host": "192.0.2.1:8484", "Authorization": "Bearer other"})
    guard.check_source(request)
    with pytest.raises(RejectedRequestError, match="SERVE_TOKEN"):
        guard.caller(request)


@pytest.mark.parametrize(
    ("host", "values", "words"),
    [
        ("0.0.0.0", {}, "Set SERVE_TOKEN"),
        ("", {}, "Set SERVE_TOKEN"),
        ("127.0.0.1", {"serve_hosts": "tunnel.example"}, "Set SERVE_TOKEN"),
        ("127.0.0.1", HOLDING | {"serve_token": "short"}, "16 characters"),
        ("127.0.0.1", {"serve_token": TOKEN}, "DEEPSEEK_API_KEY is not set"),
    ],
)
def test_an_unsafe_or_incomplete_set_up_does_not_start(provider, host, values, words):
    with pytest.raises(UserError, match=words):
        Guard(provider.settings(**values), PROFILES["deepseek"], host)


@pytest.mark.parametrize("origin", ["*", "null", "https://*.example", f"{PAGE}/path", "chat.example"])
def test_an_origin_must_be_exact(origin):
    with pytest.raises(UserError, match="SERVE_ORIGINS is not valid"):
        load_settings(_env_file=None, serve_origins=origin)


async def test_a_body_past_the_limit_is_refused_with_the_limit(start):
    response = await (await start(serve_max_megabytes=1)).send(json={"model": "m" * (1 << 20)})
    assert (response.status, "1 MiB" in await response.text()) == (413, True)


@pytest.mark.parametrize("data", [b"{", b"\xff", b"[]", b"[" * 100_000], ids=range(4))
async def test_a_body_that_is_no_json_object_is_refused(start, data):
    assert (await (await start()).send(data=data, headers={"Content-Type": "application/json"})).status == 400


async def test_no_key_and_no_text_is_logged_or_stored(start, provider, caplog, tmp_path):
    caplog.set_level(logging.INFO)
    served, secret = await start(name="openrouter"), [{"role": "user", "content": "My secret."}]
    provider.will("The secret tapestry is old.", obeys(), fails(400, f"Bad: My secret. {CLIENT_KEY}"))
    for _ in range(2):
        await served.send(json={"model": PLAIN, "messages": secret})
    reader, writer = await asyncio.open_connection("127.0.0.1", URL(served.url).port)
    writer.write(f"GET /v1/models HTTP/1.1\r\nAuthorization Bearer {CLIENT_KEY}\r\n\r\n".encode())
    await reader.read()
    writer.close()
    kept = [caplog.text, *served.lines[1:], *(path.read_text() for path in tmp_path.glob("*.json"))]
    assert [text for text in kept if "secret" in text or CLIENT_KEY in text] == []


async def test_control_characters_in_a_models_name_do_not_reach_the_terminal(start):
    served = await start()
    await served.text(model="a\x1b[2J\nb")
    assert served.lines[-1] == "a?[2J?b: no hits."
