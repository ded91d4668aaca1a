"""Where `serve` sends its requests."""

import aiohttp
import pytest

from bot import cli
from bot.errors import UserError
from bot.serve.server import ServeOptions, open_server
from bot.serve.upstream import read_upstream
from tests.scripted import obeys
from tests.serving import HELLO, OPERATOR_KEY, PLAIN


async def test_an_address_is_all_that_an_endpoint_needs(provider, tmp_path):
    provider.models["custom"] = [{"id": PLAIN}]
    (file := tmp_path / "bans.txt").write_text("tapestry")
    provider.will("The tapestry is old.", obeys("rug"))
    settings = provider.settings(data_dir=tmp_path, custom_base_url=None)
    options = ServeOptions(lists=[file], base_url=f"{provider.url}/custom")
    async with open_server(settings, options) as server, aiohttp.ClientSession() as http:
        answer = await http.post(f"{server.url}/chat/completions", json={"model": PLAIN, "messages": HELLO})
        assert (await answer.json())["choices"][0]["message"]["content"] == "The rug is old."


@pytest.mark.parametrize(
    ("arguments", "words"),
    [([], "hushword serve --base-url http"), (["--base-url", "localhost:8080"], "no http:// or https://")],
)
def test_the_command_says_what_to_type(provider, monkeypatch, capsys, arguments, words):
    monkeypatch.setattr(cli, "load_settings", lambda: provider.settings(custom_base_url=None))
    monkeypatch.setattr(cli.logging.Logger, "setLevel", lambda *_: None)  # The levels would outlast the test.
    assert cli.main(["serve", *arguments]) == 1
    assert words in capsys.readouterr().err


def test_the_custom_address_of_the_settings_needs_no_option(provider):
    assert read_upstream(provider.settings(), None, None, 0)[1] == "custom"


@pytest.mark.parametrize(
    "path", ["", "/", "/v1/", "/v1/chat/completions", "/v1/messages", "/v1/completions", "/completion"]
)
def test_an_address_is_read_as_people_paste_it(provider, path):
    settings, _ = read_upstream(provider.settings(), None, provider.url + path, 0)
    assert settings.custom_base_url == f"{provider.url}/v1"


def test_with_a_provider_the_address_replaces_that_providers(provider):
    settings, name = read_upstream(provider.settings(), "zai-coding", f"{provider.url}/other", 0)
    assert settings.base_url(name) == f"{provider.url}/other"


@pytest.mark.parametrize(("path", "key"), [("/custom", OPERATOR_KEY), ("/other", None)])
def test_the_custom_key_goes_to_no_other_address(provider, path, key):
    settings, _ = read_upstream(provider.settings(custom_api_key=OPERATOR_KEY), None, provider.url + path, 0)
    assert settings.api_key("custom") == key


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("", "no http"),
        ("http://127.0.0.1:port", "no http"),
        ("http://user:secret@127.0.0.1/v1", "no password"),
        ("http://localhost:8484/v1", "Hushword itself listens"),
    ],
)
def test_a_bad_address_is_refused_with_the_reason(provider, address, words):
    with pytest.raises(UserError, match=words):
        read_upstream(provider.settings(), None, address, 8484)
