"""One request for text, and its body on a given route."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.generation.constraints import Constraint
from bot.generation.conversation import estimate_tokens, with_note
from bot.generation.route import Route
from bot.providers.client import Body
from bot.providers.request import Message, chat_body, constraint_fields

_GO_ON = "Continue your reply from exactly where it stops, without repeating any of it."


@dataclass(frozen=True)
class Ask:
    messages: Sequence[Message]
    kept: str = ""  # The part of the reply that stands; the model is to write on from it.
    note: str = ""  # For the model, after the last message.
    temporary_ids: Sequence[int] = ()
    constraint: Constraint | None = None

    def prefill(self, route: Route) -> str:
        # A trailing space is a token that no model was trained to continue.
        return self.kept.rstrip() if route.can_prefill else ""

    def optional_fields(self, route: Route) -> Body:
        sampling = dict(route.plan.config.setup.sampling)
        for name in ("max_tokens", "min_tokens") if self.kept else ():
            if isinstance(limit := sampling.get(name), int):
                sampling[name] = max(1, limit - estimate_tokens(self.kept))
        fields = route.bias_fields(self.temporary_ids) | route.sampler_fields(sampling)
        if self.constraint and (form := self.constraint.form_on(route)):
            fields |= constraint_fields(route.profile, form, self.constraint.forms[form])
        return fields

    def body(self, route: Route) -> Body:
        messages, prefill = self.messages, self.prefill(route)
        if self.kept.strip() and not prefill:
            said = {"role": "assistant", "content": self.kept.rstrip()}
            messages = [*messages, said, {"role": "user", "content": _GO_ON}]
        for note in (self.constraint.instruction if self.constraint else "", self.note):
            messages = with_note(messages, note)
        return chat_body(route.profile, route.card.id, messages, self.optional_fields(route), prefill=prefill)
