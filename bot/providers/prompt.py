"""Describes what is asked of a model, in no protocol's terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bot.providers.profile import Form

# A `role`, and a `content` that is a text or a list of parts. In a raw prompt, also the `markup` after it.
Message = dict[str, Any]

NO_BIAS = b"{}"


@dataclass(frozen=True, slots=True)
class Bias:
    """What a provider is told of a list."""

    tokens: bytes = NO_BIAS  # The map from ids to values, as JSON that is ready to send.
    end_ids: tuple[int, ...] = ()  # The tokens that end a reply.
    phrases: tuple[str, ...] = ()  # For an engine that can ban text by itself.


def is_instruction(message: Message) -> bool:
    """Tells a system prompt from what a player or the model says."""
    return message.get("role") in ("system", "developer")


@dataclass(frozen=True, slots=True)
class Relay:
    """Marks a prompt as another program's request, which is passed on as it came.

    Only the bias is added, and none of the program's fields is left out. The request is not tried again after
    a fault. The answer keeps its tags, and its other fields come as `Extra` events.
    """

    prefill_message: Mapping[str, Any] = field(default_factory=dict)  # The one that held the prefill.
    open_block: str = ""  # A prefill that opens a block of reasoning or notes, which the reply follows.

    @property
    def speaker(self) -> str:
        """The name that the program gave to its prefill, if any."""
        return name if isinstance(name := self.prefill_message.get("name"), str) else ""


@dataclass(frozen=True, slots=True)
class Prompt:
    messages: Sequence[Message]
    sampling: Mapping[str, Any] = field(default_factory=dict)  # By the names of `bot.providers.sampling`.
    bias: Bias = Bias()
    forms: Mapping[Form, Any] = field(default_factory=dict)  # Of a required format, the best first.
    fields: Mapping[str, Any] = field(default_factory=dict)  # The protocol's own, sent as they are.
    relay: Relay | None = None
    session: str = ""  # Keeps a conversation on the host that has it cached.
    prefill: str = ""  # The reply so far. A model that takes no prefill is asked in words to go on.
    used_tokens: int = 0  # How much of the length limit the prefill has used.
    note: str = ""  # Follows the last message.
    banned_ids: tuple[int, ...] = ()  # Beside the bias.
    forced_id: int | None = None  # For a probe. It is sent whether or not a bias is known to work.
    wants_logprobs: bool = False
    is_streamed: bool = True
    is_repair: bool = False  # It is not the first request of its reply.

    @property
    def is_relayed_original(self) -> bool:
        """Whether it is a relayed request itself, and no repair of its reply."""
        return self.relay is not None and not self.is_repair

    @property
    def continues_from(self) -> str:
        """The text from which the model is to write on."""
        return self.prefill or (self.relay.open_block if self.relay and not self.is_repair else "")


def with_note(messages: Sequence[Message], note: str) -> Sequence[Message]:
    """Adds the note to the last message, so that the provider's cache of all before it stays good."""
    if not note:
        return messages
    content: Any = messages[-1].get("content") or ""
    content = (
        f"{content}\n\n{note}" if isinstance(content, str) else [*content, {"type": "text", "text": note}]
    )
    return [*messages[:-1], {**messages[-1], "content": content}]


def text_of(message: Message) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def without_system_role(messages: Sequence[Message]) -> list[Message]:
    """Moves the system prompt to the start of the first user turn."""
    prompt = "\n\n".join(text_of(message) for message in messages if message["role"] == "system")
    first, *rest = (message for message in messages if message["role"] != "system")
    content = first["content"]
    if not prompt or first["role"] != "user":
        return [*[{"role": "user", "content": prompt}] * bool(prompt), first, *rest]
    content = (
        f"{prompt}\n\n{content}" if isinstance(content, str) else [{"type": "text", "text": prompt}, *content]
    )
    return [{**first, "content": content}, *rest]
