"""Speaks OpenAI's chat completions protocol, as most providers do."""

from collections.abc import Iterator
from typing import Any, ClassVar

import msgspec

from bot.errors import Cause
from bot.providers.client import HttpRequest
from bot.providers.events import Declined, Extra, ProviderEvent, Reasoning, Text, ToolCall
from bot.providers.prompt import Prompt
from bot.providers.protocols import openai_wire as wire
from bot.providers.protocols.fields import body_fields, chat_messages
from bot.providers.protocols.reading import AnswerReader
from bot.providers.target import Target
from bot.text.surrogates import JsonDecoder

_FAILED_FINISH = {
    "error": Cause.IN_STREAM,
    "insufficient_system_resource": Cause.DOWN,
    "network_error": Cause.DOWN,
    "content_filter": Cause.FILTERED,
    "sensitive": Cause.FILTERED,
    "safety": Cause.FILTERED,
    "prohibited_content": Cause.FILTERED,
}


def request(target: Target, prompt: Prompt) -> HttpRequest:
    profile, address, messages = target.profile, target.base_url, chat_messages(target, prompt)
    body: dict[str, Any] = {"model": target.name, "messages": messages}
    if (prefill := target.prefill_of(prompt)) and profile.prefill:
        own = prompt.relay.prefill_message if prompt.relay else {}
        messages.append({"role": "assistant", **profile.prefill.message, **own, "content": prefill})
        body |= profile.prefill.body
        if path := profile.prefill.path:
            address = target.endpoint.root.removesuffix(path) + path
    fields = body_fields(target, prompt)
    body = body | fields | (body if prompt.is_repair else {})
    return HttpRequest(address + "/chat/completions", body, messages)


class ChunkReader(AnswerReader):
    text_at: ClassVar[tuple[str | int, ...]] = ("choices", 0, "delta")
    _extra: Extra | None = None
    _has_answered = False

    def read(self, data: bytes) -> Iterator[ProviderEvent]:
        if self.is_relayed:
            return self.read_chunk(self.decoder.decode(data, dict[str, Any]))
        return self._events(self.decoder.decode(data, wire.Chunk), data)

    def read_chunk(self, sent: dict[str, Any]) -> Iterator[ProviderEvent]:
        return self._events(msgspec.convert(sent, wire.Chunk), sent)

    def _events(self, chunk: wire.Chunk, sent: Any) -> Iterator[ProviderEvent]:
        choice = chunk.choices[0] if chunk.choices else wire.ChunkChoice()
        if chunk.error or choice.error or chunk.object == "error":
            raise self.endpoint.error_in(200, choice.error or sent)
        if self.is_relayed:
            if (extra := wire.extra_of(sent)).message or extra != self._extra:
                self._extra = extra
                yield extra
        elif cause := _FAILED_FINISH.get((choice.finish_reason or "").partition(":")[0].lower()):
            raise self.endpoint.failure(cause)
        figures = chunk.usage or choice.usage or (chunk.x_groq or {}).get("usage")
        if figures and (usage := wire.usage_of(figures)):
            self.is_counted = bool(usage.completion_tokens and (self.is_whole or choice.finish_reason))
            yield usage
        content = choice.delta or choice.message or wire.Content()
        text, reasoning = content.texts()
        if reasoning:
            yield Reasoning(reasoning)
        if choice.logprobs:
            yield from wire.logprobs_of(choice.logprobs)
        if text:
            yield Text(text)
        yield from map(ToolCall, content.tool_calls or ())
        if refusal := content.refusal_text():
            yield Declined(refusal)
        self.reason = choice.finish_reason or self.reason
        self._has_answered = self._has_answered or bool(text or content.tool_calls)
        # Some servers finish the reasoning as if it were the answer, and then send the answer.
        self.is_whole = self.is_whole or (self._has_answered and bool(choice.finish_reason))

    def last_events(self) -> Iterator[ProviderEvent]:
        """Ends the texts whose last character never got its second half, and then the answer."""
        if delta := {place[-1]: "\ufffd" for place in self.decoder.held if place[-2:-1] == ("delta",)}:
            self.decoder = JsonDecoder()
            yield from self.read(msgspec.json.encode({"choices": [{"delta": delta}]}))
        yield from super().last_events()
