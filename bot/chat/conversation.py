"""Fits a chain of turns into a model's context, and makes its messages of them."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, groupby

from bot.providers.estimates import BYTES_PER_TOKEN, IMAGE_TOKENS, estimate_tokens
from bot.providers.prompt import Message

DEFAULT_PROMPT = "You are a friendly assistant in a Discord chat."
DEFAULT_HISTORY_TOKENS = 8000  # Even where the model has more, since each line pays for all of it again.
_PROMPT_TOKENS = 24_000  # The same for a card, its lore and the newest message.
OLDER_LEFT_OUT = "Older messages were left out, to fit the model's context."
_REPLY_TOKENS = 1024
_TURN_TOKENS = 12
_ESTIMATE_MARGIN = 0.75


@dataclass(frozen=True, slots=True)
class Turn:
    speaker: str | None  # None for the bot.
    text: str
    images: tuple[str, ...] = ()  # As data URLs.
    id: int = field(default=0, compare=False)  # Of its message, in a scene.
    tokens: int = field(init=False, compare=False)

    def __post_init__(self) -> None:
        tokens = _TURN_TOKENS + estimate_tokens(self.text) + IMAGE_TOKENS * len(self.images)
        object.__setattr__(self, "tokens", tokens)


def room(context: int, prompt: str, max_tokens: int | None, history: int) -> int:
    """Returns the tokens that the model has left beside the prompt and its reply."""
    free = context - min(max_tokens or _REPLY_TOKENS, context // 2)
    usable = min(int(free * _ESTIMATE_MARGIN), _PROMPT_TOKENS + history)
    return max(100, usable - estimate_tokens(prompt or DEFAULT_PROMPT))


def fit(turns: Sequence[Turn], budget: int) -> tuple[list[Turn], str | None]:
    """Returns the newest turns that fit the budget, and a note if something was left out."""
    newest = turns[-1]
    if newest.tokens > budget:
        room = max(100, budget - replace(newest, text="").tokens) * BYTES_PER_TOKEN
        text = newest.text.encode(errors="replace")[:room].decode(errors="ignore")
        return [
            replace(newest, text=text)
        ], "The message was too long for this model, so its end was left out."
    count = bisect_right(list(accumulate([turn.tokens for turn in reversed(turns)])), budget)
    return list(turns[-count:]), OLDER_LEFT_OUT if count < len(turns) else None


def as_messages(prompt: str, turns: Sequence[Turn], *, always_named: bool = False) -> list[Message]:
    """Makes messages of the turns. Roles alternate and a user begins, as many chat templates demand."""
    named = always_named or len({turn.speaker for turn in turns} - {None}) > 1
    opening = [] if turns[0].speaker else [Turn("", "(The conversation so far:)")]
    runs = groupby((*opening, *turns), lambda turn: turn.speaker is None)
    return [
        {"role": "system", "content": prompt or DEFAULT_PROMPT},
        *(_message([*run], named) for _, run in runs),
    ]


def _message(run: Sequence[Turn], named: bool) -> Message:
    text = "\n".join(
        [f"{turn.speaker}: {turn.text}" if named and turn.speaker else turn.text for turn in run]
    )
    images = [{"type": "image_url", "image_url": {"url": url}} for turn in run for url in turn.images]
    content = [{"type": "text", "text": text}, *images] if images else text
    return {"role": "assistant" if run[0].speaker is None else "user", "content": content}
