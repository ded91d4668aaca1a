"""Puts a scripted chat stream into the shape of the route that was asked."""

import json


def named(kind, **fields):
    """Returns one event of Anthropic's protocol."""
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()


def start(**usage):
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude", "content": []}
    return named(
        "message_start", message=message | {"usage": {"input_tokens": 50, "output_tokens": 1, **usage}}
    )


def block(index, content, *deltas):
    return [
        named("content_block_start", index=index, content_block=content),
        *(named("content_block_delta", index=index, delta=delta) for delta in deltas),
        named("content_block_stop", index=index),
    ]


def text_block(index, *texts):
    return block(
        index, {"type": "text", "text": ""}, *({"type": "text_delta", "text": each} for each in texts)
    )


def end(reason="end_turn", **delta):
    ending = {"stop_reason": reason, "stop_sequence": None, **delta}
    return named("message_delta", delta=ending, usage={"output_tokens": 10}) + named("message_stop")


def _data(document):
    return f"data: {json.dumps(document)}\n\n".encode()


class _Messages:
    kind, index = None, -1

    def __call__(self, delta, finish):
        said = start(cache_read_input_tokens=50) if self.index < 0 else b""
        kind, text = (
            ("thinking", thought)
            if (thought := delta.get("reasoning_content"))
            else ("text", delta["content"])
        )
        if self.kind and (finish or kind != self.kind) and not (finish and text):
            said += named("content_block_stop", index=self.index)
        if text:
            if kind != self.kind:
                self.kind, self.index = kind, self.index + 1
                said += named("content_block_start", index=self.index, content_block={"type": kind, kind: ""})
            said += named(
                "content_block_delta", index=self.index, delta={"type": f"{kind}_delta", kind: text}
            )
        return said + end("max_tokens" if finish == "length" else "end_turn") if finish else said


def _openai_text(delta, finish):
    return _data({"choices": [{"index": 0, "text": delta["content"] or "", "finish_reason": finish}]})


def _llama_text(delta, finish):
    last = {
        "stop_type": "limit" if finish == "length" else "eos",
        "tokens_evaluated": 100,
        "tokens_predicted": 10,
    }
    return _data({"content": delta["content"] or "", "stop": bool(finish), **(last if finish else {})})


def translator(path):
    """Returns a function from a step's bytes to those for this route."""
    route = "" if path.endswith("/chat/completions") else path.rpartition("/")[2]
    shape = {"messages": _Messages(), "completions": _openai_text, "completion": _llama_text}.get(route)

    def translate(step):
        if shape and step.startswith(b'data: {"choices": [{"delta"'):
            choice = json.loads(step[6:])["choices"][0]
            return shape(choice["delta"], choice["finish_reason"])
        return b"" if route in ("messages", "completion") and step == b"data: [DONE]\n\n" else step

    return translate
