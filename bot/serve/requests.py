"""Turns a client's body into a request for the engine."""

import asyncio
import json
import sys
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import Struct

from bot.constraints.kinds import AnyJson, Constraint, UnknownFormat
from bot.engine import Request
from bot.providers.profile import RAW_PROTOCOLS, ProtocolName
from bot.providers.prompt import Message, Relay, is_instruction, text_of
from bot.providers.tags import closers_awaited
from bot.rules import cast
from bot.rules.languages import LAST_MESSAGES, written_in
from bot.rules.layers import Layer, Term, names_in_use
from bot.serve import raw_prompt
from bot.serve.errors import RejectedRequestError
from bot.text.spans import Dialect
from bot.text.surrogates import Decoded, JsonDecoder

_NO_LIMIT = sys.maxsize // 2
_QUICK_SIZE = 32 << 10  # Less is read sooner than a thread would get its turn.
_SCHEMAS = (
    "response_format.json_schema.schema",
    "response_format.schema",
    "structured_outputs.json",
    "output_config.format.schema",
    "output_format.schema",
    "json_schema",
    "guided_json",
)
_OTHER_FORMS = (
    "grammar",
    "grammar_string",
    "regex_pattern",
    "structured_outputs",
    "guided_regex",
    "guided_choice",
    "guided_grammar",
)


class _Part(Struct):
    text: str = ""


class _Message(Struct):
    role: str
    content: str | list[_Part] | None = None


class _StreamOptions(Struct):
    include_usage: bool | None = None


class _KnownFields(Struct):
    """The fields of a request that are read here. All else is the provider's to judge."""

    model: str | None = None
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    n: int | None = None
    best_of: int | None = None
    n_cmpl: int | None = None  # llama.cpp's name for `n`.
    echo: bool | None = None
    response_fields: list[str] | None = None
    prompt: Any = None
    modalities: list[str] | None = None


class _Chat(Struct):
    model: str
    messages: list[_Message]
    system: str | list[_Part] | None = None


class _Completion(Struct):
    prompt: str | tuple[str]
    stop: str | list[str] | None = None


@dataclass(frozen=True)
class ClientRequest:
    protocol: ProtocolName
    model: str
    request: Request
    is_streamed: bool
    wants_usage: bool

    async def names_in_use(self, layers: Sequence[Layer]) -> frozenset[Term]:
        """Returns those of the packs' names that somebody in the story has."""
        if not any(layer.is_pack for layer in layers):
            return frozenset()
        speakers = [name for each in self.request.messages if isinstance(name := each.get("name"), str)]
        return await names_in_use(layers, speakers, self._story())

    def _story(self) -> Iterator[cast.StoryText]:
        yield from cast.turns(self.request.messages)
        yield cast.StoryText(self.request.prefill, is_reply=True)

    async def languages(self) -> frozenset[str]:
        """Returns the languages of the prompt and of the last messages, besides English."""
        messages = self.request.messages
        prompt = filter(is_instruction, messages)
        texts = map(text_of, (messages[0], *prompt, *messages[-LAST_MESSAGES:]))
        return await written_in((*texts, self.request.prefill))


async def read(data: bytes, protocol: ProtocolName) -> ClientRequest:
    is_quick = len(data) < _QUICK_SIZE
    return _read(data, protocol) if is_quick else await asyncio.to_thread(_read, data, protocol)


async def parsed(data: bytes) -> dict[str, Any]:
    return await asyncio.to_thread(_parsed, data)


def _read(data: bytes, protocol: ProtocolName) -> ClientRequest:
    body = _parsed(data)
    known = _checked(body, _KnownFields)
    if refusal := next((text for is_refused, text in _refusals(known) if is_refused), None):
        raise RejectedRequestError(400, "unsupported_value", refusal)
    messages, last = _raw_turns(body) if protocol in RAW_PROTOCOLS else _chat_turns(body, protocol)
    model = body.pop("model", None) or ""
    prefill, open_block = ("", text_of(last)) if closers_awaited(text_of(last)) else (text_of(last), "")
    request = Request(
        messages,
        constraint=_format(body),
        fields=body,
        relay=Relay(last, open_block),
        max_characters=_NO_LIMIT,
        dialect=Dialect.COMMONMARK,
        seed=zlib.crc32(next(filter(None, map(text_of, messages)), "").encode()),
        prefill=prefill,
        is_prefill_exact=True,
        may_be_empty=True,
    )
    wants_usage = not known.stream or bool(known.stream_options and known.stream_options.include_usage)
    return ClientRequest(protocol, model, request, bool(known.stream), wants_usage)


def _refusals(known: _KnownFields) -> Iterator[tuple[object, str]]:
    counts = {known.n, known.best_of, known.n_cmpl} - {None, 1}
    yield counts, "Hushword checks one reply for each request. Set `n` (multiple swipes) to 1."
    yield (
        "audio" in (known.modalities or ()),
        "Hushword cannot check a spoken reply. Take `audio` out of `modalities`.",
    )
    yield known.echo, "Hushword would take the echoed prompt for the reply. Turn `echo` off."
    yield known.response_fields, "Hushword needs the whole answer to check it. Leave `response_fields` out."
    texts = known.prompt if isinstance(known.prompt, list) else [known.prompt or ""]
    yield (
        list(map(type, texts)) != [str],
        "Hushword reads a prompt of one text, not token ids or pictures. Send it so.",
    )


def _chat_turns(body: dict[str, Any], protocol: ProtocolName) -> tuple[list[Message], Message]:
    """Takes the messages out of the body. Returns them, and the one that is a prefill, if any."""
    if not _checked(body, _Chat).messages:
        raise RejectedRequestError(400, "invalid_body", "`messages` is empty. Send at least one message.")
    messages = body.pop("messages")
    last = messages.pop() if _ends_with_prefill(messages, body) else {}
    if protocol == "anthropic_messages" and body.get("system"):
        messages.insert(0, {"role": "system", "content": body.pop("system")})
    return messages, last


def _raw_turns(body: dict[str, Any]) -> tuple[list[Message], Message]:
    """Takes the prompt out of the body. Returns its turns, and the last one so far."""
    known = _checked(body, _Completion)
    del body["prompt"]
    stops = [known.stop] if isinstance(known.stop, str) else known.stop or []
    found = raw_prompt.split(known.prompt if isinstance(known.prompt, str) else known.prompt[0], stops)
    return found.messages, {"content": found.prefill, "name": found.speaker or None}


def _parsed(data: bytes) -> dict[str, Any]:
    try:
        return JsonDecoder().decode(data, dict[str, Any])
    except (ValueError, RecursionError):
        raise RejectedRequestError(
            400, "invalid_json", "The body is not valid JSON, or no object. Send the request as one."
        ) from None


def _checked(body: dict[str, Any], kind: type[Decoded]) -> Decoded:
    try:
        return msgspec.convert(body, kind)
    except msgspec.ValidationError as error:  # It names types and places, and quotes no value.
        raise RejectedRequestError(
            400, "invalid_body", f"That is no request for this route: {error}. Mend that field."
        ) from None


def _ends_with_prefill(messages: list[Message], fields: dict[str, Any]) -> bool:
    last = messages[-1]
    is_declined = False in (fields.get("continue_final_message"), last.get("prefix"))
    parts = last["content"] if isinstance(last.get("content"), list) else ()
    is_text = (
        all("text" in part for part in parts) and bool(text_of(last).strip()) and not last.get("tool_calls")
    )
    return last["role"] == "assistant" and is_text and len(messages) > 1 and not is_declined


def _format(fields: dict[str, Any]) -> Constraint | None:
    kind = _at(fields, "response_format.type")
    schema = next(filter(None, (_at(fields, path) for path in _SCHEMAS)), None)
    if schema or kind in ("json_object", "json_schema") or _at(fields, "structured_outputs.json_object"):
        return AnyJson(json.dumps(schema) if isinstance(schema, dict) else str(schema or ""))
    return UnknownFormat() if kind not in (None, "text") or any(map(fields.get, _OTHER_FORMS)) else None


def _at(value: Any, path: str) -> Any:
    for name in path.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value
