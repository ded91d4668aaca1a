"""`hushword serve` on loopback, and the official client to it."""

import json
import ssl
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import openai

from bot.errors import UserError
from bot.serve.server import ServeOptions, open_server
from tests.gateway import until

CLIENT_KEY, OPERATOR_KEY, TOKEN = "sk-client-0123456789", "sk-operator-9876543210", "token-0123456789abcdef"
HELLO = [{"role": "user", "content": "Hello?"}]
PLAIN = "acme-1"  # Its vocabulary is unknown, so it gets no bias.
TLS = ssl.create_default_context()  # Or each client would load the certificates again.


def fixture(name):
    """Returns a request's body in the shape that SillyTavern sends."""
    return json.loads((Path(__file__).parent / "fixtures" / "sillytavern" / f"{name}.json").read_text())


def chunk(delta=None, finish=None, choice=None, **top):
    choices = [{"index": 0, "delta": delta or {}, "finish_reason": finish, **(choice or {})}]
    return f"data: {json.dumps({'choices': choices} | top)}\n\n".encode()


def usage(prompt, completion, **more):
    figures = {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}
    return chunk(choices=[], usage=figures | more)


DONE = b"data: [DONE]\n\n"


@dataclass
class Served:
    url: str
    lines: list
    file: Path
    client: openai.AsyncOpenAI
    http: aiohttp.ClientSession
    page_url: str = ""

    @property
    def root(self):
        return self.url.removesuffix("/v1")

    async def create(self, messages=HELLO, model=PLAIN, **fields):
        return await self.client.chat.completions.create(model=model, messages=messages, **fields)

    async def chunks(self, *arguments, **fields):
        return [each async for each in await self.create(*arguments, stream=True, **fields)]

    async def text(self, *arguments, stream=True, **fields):
        if not stream:
            return (await self.create(*arguments, **fields)).choices[0].message.content
        chunks = await self.chunks(*arguments, **fields)
        return "".join(choice.delta.content or "" for each in chunks for choice in each.choices)

    async def send(
        self, method="POST", path="/chat/completions", key=CLIENT_KEY, headers=None, url=None, **options
    ):
        """Sends a request without the OpenAI client, and returns the response with its body read."""
        if method == "POST" and "data" not in options:
            options.setdefault("json", {"model": PLAIN, "messages": HELLO})
        headers = ({} if key is None else {"Authorization": f"Bearer {key}"}) | (headers or {})
        response = await self.http.request(method, url or self.url + path, headers=headers, **options)
        await response.read()
        return response

    async def page(self, route, data=None, **fields):
        """Calls a route of the page as its script does. A refusal is raised."""
        base, _, secret = self.page_url.partition("?secret=")
        body, headers = data or json.dumps(fields), {"Hushword-Secret": secret}
        async with self.http.post(f"{base}page/{route}", data=body, headers=headers) as response:
            if response.status == 400:
                raise UserError(await response.text())
            return await response.json()

    async def said(self, words):
        return await until(lambda: next((line for line in self.lines if words in line), None), 90)


@asynccontextmanager
async def starter(provider, folder):
    """Gives a function that starts a server with a list file of these terms."""
    async with AsyncExitStack() as stack:

        async def start(terms=("tapestry",), name="deepseek", packs=(), cache=None, port=0, **values):
            file, lines = folder / "bans.json", []
            file.write_text(json.dumps(terms))
            settings = provider.settings(data_dir=folder, tokenizer_asset_dir=folder, **values)
            server = open_server(settings, ServeOptions(name, packs, [file], port=port), lines.append, cache)
            running = await stack.enter_async_context(server)
            url = running.url
            transport = openai.DefaultAsyncHttpxClient(verify=TLS)
            client = openai.AsyncOpenAI(
                base_url=url, api_key=CLIENT_KEY, max_retries=0, http_client=transport
            )
            http = await stack.enter_async_context(aiohttp.ClientSession())
            return Served(url, lines, file, await stack.enter_async_context(client), http, running.page_url)

        yield start
