"""Speaks the protocols of text completion: OpenAI's `/completions`, and llama.cpp's own `/completion`.

Their answers are a chat's in another shape, so each chunk is put into that shape and read as one.
"""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from bot.providers.client import HttpRequest
from bot.providers.events import ProviderEvent
from bot.providers.prompt import Prompt, text_of, with_note
from bot.providers.protocols.fields import body_fields
from bot.providers.protocols.openai_chat import ChunkReader
from bot.providers.target import Target

_REASONING = ("reasoning", "reasoning_content", "thinking")
# These have the text again, or a rewind's prompt, whose note may name a ban.
_LLAMA_COPIES = ("completion_probabilities", "probs", "prompt")


def openai_request(target: Target, prompt: Prompt) -> HttpRequest:
    return _request(target, prompt, target.base_url + "/completions", "logprobs")


def llama_request(target: Target, prompt: Prompt) -> HttpRequest:
    return _request(target, prompt, target.endpoint.root + "/completion", "n_probs")


def _request(target: Target, prompt: Prompt, url: str, logprobs_field: str) -> HttpRequest:
    """Joins the messages again, each with the `markup` that followed it in the client's prompt."""
    note = prompt.note and prompt.note + "\n\n" * (not prompt.messages[-1]["markup"].strip(" "))
    turns = (text_of(each) + each["markup"] for each in with_note(prompt.messages, note))
    text = "".join(turns) + (prompt.continues_from.rstrip(" ") if prompt.is_repair else prompt.continues_from)
    body = {
        **({"model": target.alias} if target.alias else {}),
        "prompt": text,
        **body_fields(target, prompt),
    }
    if prompt.wants_logprobs:
        body = {name: value for name, value in body.items() if name not in ("logprobs", "top_logprobs")}
        body[logprobs_field] = target.profile.top_logprobs
    return HttpRequest(url, body, [{"content": text}])


class _Choice(Struct):
    text: str | None = None


class _Completion(Struct):
    choices: list[_Choice] | None = None


class OpenAiReader(ChunkReader):
    text_at = ("choices", 0, "text")

    def read(self, data: bytes) -> Iterator[ProviderEvent]:
        sent = self.decoder.decode(data, dict[str, Any])
        if msgspec.convert(sent, _Completion).choices:
            choice = sent["choices"][0]
            thoughts = {name: choice.pop(name) for name in _REASONING if name in choice}
            choice["delta"] = {"content": choice.pop("text", None), **thoughts}
        return self.read_chunk(sent)


class _Timings(Struct):
    cache_n: int = 0


class _LlamaChunk(Struct):
    content: str = ""
    stop: bool = False
    stop_type: str = ""
    tokens_evaluated: int | None = None
    tokens_predicted: int | None = None
    timings: _Timings | None = None
    completion_probabilities: Any = None


class LlamaReader(ChunkReader):
    text_at = ("content",)

    def read(self, data: bytes) -> Iterator[ProviderEvent]:
        sent = self.decoder.decode(data, dict[str, Any])
        chunk = msgspec.convert(sent, _LlamaChunk)
        choice = {
            "delta": {"content": chunk.content},
            "logprobs": {"content": chunk.completion_probabilities},
        }
        if not (chunk.stop or "error" in sent):
            return self.read_chunk({"choices": [choice]})
        usage = {
            "prompt_tokens": chunk.tokens_evaluated,
            "completion_tokens": chunk.tokens_predicted,
            "cached_tokens": (chunk.timings or _Timings()).cache_n,
        }
        last = choice | {"finish_reason": "length" if chunk.stop_type == "limit" else "stop"}
        others = {name: value for name, value in sent.items() if name not in _LLAMA_COPIES}
        return self.read_chunk(others | {"choices": [last], "usage": usage} if chunk.stop else sent)
