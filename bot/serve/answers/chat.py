"""Turns the engine's events into OpenAI's chunks, or into its whole answer."""

import secrets
import time
from collections.abc import Mapping
from typing import Any

from bot.engine import Declined, Event, Extra, Finish, Reasoning, Tally, Text, ToolCall, Unchecked
from bot.engine.events import UNCHECKED_NOTE
from bot.engine.tally import usage_of
from bot.serve.answers.answer import ClientAnswer, Json
from bot.serve.requests import ClientRequest

_IN_EVERY_CHUNK = ("id", "created", "model", "system_fingerprint")
_NEVER_IN_PIECES = ("index", "id", "type", "format")


class ChatCompletion(ClientAnswer):
    end_mark = b"data: [DONE]\n\n"

    def __init__(self, incoming: ClientRequest, tally: Tally) -> None:
        super().__init__(incoming, tally)
        self._own = {
            "id": f"chatcmpl-{secrets.token_hex(12)}",
            "created": int(time.time()),
            "model": incoming.model,
        }
        self._head: Json = {}  # Of the first request, so that a rewind does not change the id.
        self._unsent: Json = {}
        self._choice: Json = {}
        self._usage: Json = {}  # As the provider sent it.
        self._message: Json = {}
        self._reason: str | None = None
        self._has_begun = False

    def add(self, event: Event) -> list[Json]:
        if (delta := self._delta(event)) and self.incoming.is_streamed:
            return [
                self._framed("chat.completion.chunk", [{"index": 0, "delta": delta, "finish_reason": None}])
            ]
        _join(self._message, delta or {})
        return []

    def _delta(self, event: Event) -> Json | None:
        """Returns what the event adds to the message. The role comes first, at the provider's first chunk."""
        delta: Json = {}
        match event:
            case Text(text) | Reasoning(text, is_inline=True) if text:
                delta = {"content": text}
            case Declined(text):
                delta = {"refusal": text}
            case ToolCall(piece):
                delta = {"tool_calls": [piece]}
            case Extra(answer, choice, message):
                self._head = {name: answer[name] for name in _IN_EVERY_CHUNK if answer.get(name)} | self._head
                self._unsent |= {name: answer[name] for name in answer.keys() - {"usage", *_IN_EVERY_CHUNK}}
                self._choice |= choice
                self._usage = usage if isinstance(usage := answer.get("usage"), dict) else self._usage
                delta = dict(message)
            case Unchecked():
                self._unsent["warning"] = UNCHECKED_NOTE
            case Finish(reason):
                self._reason = reason
            case _:
                return None
        if not self._has_begun:
            self._has_begun, delta = True, {"role": "assistant", "content": ""} | delta
        return delta or None

    def _total_usage(self) -> Json:
        """Returns the provider's own usage after one request, else the sums of all."""
        requests = self.tally.to_writer
        sent, total = self._usage, usage_of(requests)
        if sent and len(requests) == 1:
            return sent
        prompt, cached = total.prompt_tokens, total.cached_tokens
        usage = {**sent, "prompt_tokens": prompt, "completion_tokens": total.completion_tokens}
        usage["total_tokens"] = prompt + total.completion_tokens
        if cached:
            details = known if isinstance(known := usage.get("prompt_tokens_details"), dict) else {}
            usage["prompt_tokens_details"] = details | {"cached_tokens": cached}
        if "prompt_cache_hit_tokens" in usage:
            usage |= {"prompt_cache_hit_tokens": cached, "prompt_cache_miss_tokens": prompt - cached}
        if "cost" in usage:
            usage["cost"] = total.cost
            usage.pop("cost_details", None)  # They are of one request, and the sum has them already.
        return usage | ({"estimated": True} if total.is_estimate else {})

    def last(self) -> list[Json]:
        finish = self._framed("chat.completion.chunk", [self._last_choice(delta={})])
        if not (self._usage or self.incoming.wants_usage):
            return [finish]
        return [finish, self._framed("chat.completion.chunk", []) | self._usage_field()]

    def whole(self) -> Json:
        message = self._message
        if message.get("tool_calls") or message.get("refusal"):
            message["content"] = message["content"] or None
        return self._framed("chat.completion", [self._last_choice(message=message)]) | self._usage_field()

    def _last_choice(self, **said: Json) -> Json:
        return {**self._choice, "index": 0, **said, "finish_reason": self._reason}

    def _usage_field(self) -> Json:
        return {"usage": self._total_usage() | self.editors_usage()}

    def _framed(self, kind: str, choices: list[Json]) -> Json:
        unsent, self._unsent = self._unsent, {}
        return {**self._own, **self._head, "object": kind, **unsent, "choices": choices}


def _join(whole: Json, piece: Mapping[str, Any]) -> None:
    """Merges a delta into the message, as clients do. A rewind streams even if the client does not."""
    for name, value in piece.items():
        known = whole.get(name)
        if isinstance(known, str) and isinstance(value, str) and name not in _NEVER_IN_PIECES:
            whole[name] = known + value
        elif isinstance(known, dict) and isinstance(value, dict):
            _join(known, value)
        elif isinstance(known, list) and isinstance(value, list):
            for item in value:
                if same := next((other for other in known if _is_same(other, item)), None):
                    _join(same, item)
                else:
                    known.append(item)
        elif known is None:
            whole[name] = value


def _is_same(known: Any, piece: Any) -> bool:
    """Tells whether a piece goes on a known item. Some providers index every tool call 0, so ids count."""
    if not (isinstance(known, dict) and isinstance(piece, dict) and "index" in piece):
        return False
    return known.get("index") == piece["index"] and (piece.get("id") or known.get("id")) == known.get("id")
