"""A scripted provider, and a model hub, on loopback."""

import asyncio
import json
import re
import time
from collections import deque
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web
from pydantic import BaseModel

from bot.providers.profiles import PROFILES
from bot.settings import Settings
from tests.protocols import translator

_SAMPLERS = ["temperature", "top_p", "max_tokens", "stop", "frequency_penalty"]
_FULL = [*_SAMPLERS, "logit_bias", "logprobs", "top_logprobs", "response_format", "structured_outputs"]
PREFILLS = "acme/gpt-oss-20b"  # On OpenRouter, with prefill and the ids of o200k.
MODELS = {
    "openrouter": [
        {"id": "anthropic/claude-x", "supported_parameters": _SAMPLERS, "context_length": 2000},
        {"id": "deepseek/deepseek-v4-flash", "supported_parameters": [*_FULL, "repetition_penalty"]},
        {"id": "deepseek/deepseek-v4-flash:free", "supported_parameters": _SAMPLERS},
        {
            "id": "openai/gpt-4o",
            "supported_parameters": _FULL,
            "architecture": {"input_modalities": ["text", "image"]},
        },
        {"id": "openai/gpt-4", "supported_parameters": _FULL},
        {"id": PREFILLS, "supported_parameters": _FULL},
        {"id": "acme/mystery", "supported_parameters": _FULL},
        {"id": "z-ai/glm-5", "supported_parameters": _FULL},
    ],
    "deepseek": [{"id": "deepseek-flash"}, {"id": "deepseek-v4-pro"}],
    "zai": [{"id": "glm-4.7"}],
    "zai-coding": [{"id": "glm-4.7"}],
    "nvidia": [{"id": "deepseek-ai/deepseek-v4-flash"}, {"id": "openai/gpt-oss-20b"}],
    "google": [{"id": "models/gemini-3.8-flash"}],
    "novelai": [{"id": "glm-4-6"}],
    "openai": [{"id": "gpt-4.1-mini"}],
    "anthropic": [{"id": "claude-haiku-4-5"}],
    "mistral": [{"id": "mistral-small-latest"}],
    "xai": [{"id": "grok-4.3"}],
    "moonshot": [{"id": "moonshot-v1-32k"}],
    **{name: [{"id": "acme/mystery"}] for name in ("groq", "nanogpt", "chutes", "featherless", "together")},
    "custom": [{"id": "gpt-oss-20b", "owned_by": "llamacpp"}],
}
_LARGEST_REQUEST = 32 << 20
_PUBLIC_LISTS = ("openrouter", "nvidia", "novelai", "nanogpt", "chutes", "featherless")
BAD_KEY = "sk-bad-0123456789abcdef"


def event(text=None, finish=None, **delta):
    choice = {"delta": {"content": text, **delta}, "finish_reason": finish}
    return f"data: {json.dumps({'choices': [choice]})}\n\n".encode()


def raw(*steps):
    """Returns a handler that streams these steps: it sends bytes, sleeps a number, and awaits an Event."""

    async def respond(request):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        translate = translator(request.path)
        for step in steps:
            if isinstance(step, bytes):
                await response.write(translate(step))
            else:
                await (step.wait() if isinstance(step, asyncio.Event) else asyncio.sleep(step))
        return response

    return respond


def says(*steps):
    """Returns a handler that streams each string as one chunk, and then finishes."""
    chunks = [event(step) if isinstance(step, str) else step for step in steps]
    return raw(b": keep-alive\n\n", *chunks, event(finish="stop"), b"data: [DONE]\n\n")


def answers(body, status=200, **headers):
    async def respond(_request):
        return web.json_response(
            body, status=status, headers={k.replace("_", "-"): v for k, v in headers.items()}
        )

    return respond


def obeys(new="plain", pause=0):
    """Answers a side request with its passages, in which each marked hit has become `new`."""

    async def respond(request):
        text = re.sub(r"\[\[.*?\]\]", lambda _: new, (await request.json())["messages"][-1]["content"])
        return await says(pause, text)(request)

    return respond


def likeliest(*tokens):
    """Returns a handler that answers with the first token, and with all of them as its top logprobs."""
    top = [{"token": token, "logprob": -number} for number, token in enumerate(tokens)]
    choice = {"message": {"content": tokens[0]}, "logprobs": {"content": [{"top_logprobs": top}]}}
    return answers({"choices": [choice]})


def fails(status, message="", code=None, **headers):
    return answers({"error": {"message": message, "code": code or status}}, status, **headers)


@dataclass
class Request:
    provider: str
    path: str
    key: str | None
    content: bytes
    at: float
    headers: dict

    @property
    def body(self):
        return json.loads(self.content)


@dataclass
class Provider:
    url: str = ""
    models: dict = field(default_factory=lambda: json.loads(json.dumps(MODELS)))
    files: dict = field(default_factory=dict)  # The hub's: a path to bytes, or to a handler.
    pages: dict = field(default_factory=dict)  # A provider's other paths, with the JSON that they give.
    downloads: list = field(default_factory=list)
    requests: list = field(default_factory=list)  # Those for a model's text only.
    script: deque = field(default_factory=deque)
    default: object = field(default_factory=lambda: says("Very ", "well."))
    is_down: bool = False
    streams: int = 0  # That are open now.

    def will(self, *responses):
        """Queues the responses to the next chat requests. A string is streamed in small chunks."""
        for response in responses:
            is_text = isinstance(response, str)
            self.script.append(
                says(*(response[i : i + 7] for i in range(0, len(response), 7))) if is_text else response
            )

    @property
    def last(self):
        return self.requests[-1].body

    def environment(self):
        """Returns the settings that point every address of the bot at this server."""
        urls = {f"{name.replace('-', '_')}_base_url": f"{self.url}/{name}" for name in PROFILES}
        return urls | {"hf_endpoint": f"{self.url}/hub", "tiktoken_endpoint": f"{self.url}/hub"}

    def settings(self, **values):
        """Returns settings that use this server, and ignore the environment and any `.env`."""
        settings = Settings.__new__(Settings)
        BaseModel.__init__(settings, **self.environment() | values)  # It validates, and reads no source.
        return settings

    async def handle(self, request):
        request = request.clone(client_max_size=_LARGEST_REQUEST)
        provider, _, path = request.path[1:].partition("/")
        key = request.headers.get("Authorization", "").removeprefix("Bearer ") or request.headers.get(
            "X-Api-Key"
        )
        if provider == "hub":
            self.downloads.append((path, key))
            found = self.files.get(path)
            return (
                await found(request)
                if callable(found)
                else web.Response(body=found, status=200 if found else 404)
            )
        if self.is_down:
            return await fails(503, "down")(request)
        if key == BAD_KEY and (path != "models" or provider not in _PUBLIC_LISTS):
            return await fails(401, f"Incorrect API key provided: {key}")(request)
        if path in self.pages:
            page, given = self.pages[path], await request.json() if request.body_exists else request.query
            return web.json_response(page(given) if callable(page) else page)
        if request.method == "GET":
            models = self.models.get(provider)
            if path == "models" and models is None:
                raise web.HTTPNotFound
            return web.json_response({"data": models if path == "models" else {}})
        if not path.endswith(("completions", "completion", "messages")):
            raise web.HTTPNotFound
        content = await request.read()
        self.requests.append(Request(provider, path, key, content, time.perf_counter(), request.headers))
        self.streams += 1
        try:
            return await (self.script.popleft() if self.script else self.default)(request)
        finally:
            self.streams -= 1


@asynccontextmanager
async def serve(handler):
    runner = web.ServerRunner(
        web.Server(handler, handler_cancellation=True, access_log=None), shutdown_timeout=0.1
    )
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=512).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


@asynccontextmanager
async def open_provider():
    provider = Provider()
    async with serve(provider.handle) as provider.url:
        yield provider
