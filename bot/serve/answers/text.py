"""Answers a text completion, in OpenAI's shape or in llama.cpp's own. Both are made from a chat's."""

from bot.serve.answers.answer import Json
from bot.serve.answers.chat import ChatCompletion


class TextCompletion(ChatCompletion):
    def _framed(self, kind: str, choices: list[Json]) -> Json:
        return super()._framed("text_completion", list(map(_with_text, choices)))


def _with_text(choice: Json) -> Json:
    said = {**choice.pop("delta", {}), **choice.pop("message", {})}
    said.pop("role", None)
    return {"text": said.pop("content", ""), **choice, **said}


class LlamaCompletion(TextCompletion):
    end_mark = b""

    def last(self) -> list[Json]:
        return [self._ended(self._framed("", [self._last_choice(delta={})]))]

    def whole(self) -> Json:
        return self._ended(self._framed("", [self._last_choice(message=self._message)]))

    def _framed(self, kind: str, choices: list[Json]) -> Json:
        return {"index": 0, "content": _with_text(choices[0])["text"], "stop": False}

    def _ended(self, chunk: Json) -> Json:
        usage = self._total_usage()
        counts = {"tokens_evaluated": usage["prompt_tokens"], "tokens_predicted": usage["completion_tokens"]}
        return {**self._head, **self._unsent, **chunk, "stop": True, **counts, **self.editors_usage()}
