"""A scripted mode that refuses what one provider refuses."""

import json
from dataclasses import dataclass, field

from tests.scripted import answers, event, obeys, raw

STORY = "Fine. He smirks at the door. End."
COMMON = {"model", "messages", "stream", "temperature", "top_p", "max_tokens", "stop"}
PENALTIES = {"frequency_penalty", "presence_penalty"}
LOGPROBS = {"logprobs", "top_logprobs"}


def openai_error(message, code=None, **more):
    return {"error": {"message": message, "type": "invalid_request_error", "code": code, **more}}


@dataclass
class Mode:
    """One provider's rules. `thinks` reads a request's body, and `errors` has the bot's expected answers."""

    models: list
    fields: set
    thinks: object
    errors: list
    unknown: object = lambda name: (400, openai_error(f"Unsupported parameter: '{name}'", param=name))
    check: object = lambda path, body: (
        None
    )  # Gives a status and an error, for what else the documents forbid.
    continues: object = lambda path, body: False
    usage: str = "asked"  # Or always, never, or in its own events.
    usage_chunk: object = lambda usage: {"choices": [], "usage": usage}
    echoes: bool = False  # A prefill.
    lists_bare: bool = False  # Its list is an array.
    when_busy: tuple | None = None  # The status and the error for a request beside a running one.
    is_busy: bool = False
    rejected: list = field(default_factory=list)
    thought: int = 0

    async def respond(self, request):
        body, path = await request.json(), request.path
        extra = sorted(body.keys() - COMMON - self.fields)
        problem = (self.unknown(extra[0]) if extra else None) or self.check(path, body)
        if problem := problem or (self.is_busy and self.when_busy):
            self.rejected.append(problem)
            return await answers(problem[1], problem[0])(request)
        last = body["messages"][-1]
        is_side_request = any("[[" in message["content"] for message in body["messages"])
        if is_side_request and not self.thinks(body):
            return await obeys("grins")(request)
        text = STORY.replace("Fine. ", "").replace(" End.", "").replace("smirks", "grins")
        if not is_side_request:
            goes_on = last["role"] == "assistant" and self.continues(path, body)
            text = last["content"] * self.echoes + ", Thursday" if goes_on else STORY
        self.thought += bool(self.thinks(body))
        steps = [event(reasoning_content="Hm.")] * bool(self.thinks(body)) + [
            event(text),
            *[0.2] * bool(self.when_busy),
            event(finish="stop"),
        ]
        if self.usage == "always" or (self.usage == "asked" and body.get("stream_options")):
            usage = {
                "prompt_tokens": 100,
                "completion_tokens": 10,
                "prompt_tokens_details": {"cached_tokens": 50},
            }
            steps.append(f"data: {json.dumps(self.usage_chunk(usage))}\n\n".encode())
        self.is_busy = True
        try:
            return await raw(*steps, b"data: [DONE]\n\n")(request)
        finally:
            self.is_busy = False
