"""Tells a conversation's messages apart: the speaker's own replies, and what the card and the players say."""

import re
from collections.abc import Sequence

from bot.engine.request import History, Request
from bot.providers import tags
from bot.providers.prompt import is_instruction, text_of
from bot.rules import cast
from bot.vocab.names import dictionary

LAST_GIVEN = 60  # Messages.
_LAST_MESSAGES = 300  # Enough for 20 replies of one speaker in a large group.
_NAME = r"[^\W\d_][\w .'-]{0,30}?"
_LABEL = re.compile(rf"\*{{0,2}}({_NAME})\*{{0,2}}:\*{{0,2}} ")
_ASKED_FOR = re.compile(
    rf"Write ({_NAME})['’]s next reply|Write (?:the next reply only )?as ({_NAME})\.?(?:\]|$)"
)


def history_of(request: Request) -> History:
    """Returns the history that the request brings, or else reads it from a client's messages."""
    if request.history:
        return request.history
    older, last = request.messages[:-_LAST_MESSAGES], request.messages[-_LAST_MESSAGES:]
    # The first message of a player tells the greeting from the replies.
    first = next((each for each in older if each["role"] == "user"), None)
    messages = [*(each for each in older if is_instruction(each) or each is first), *last]
    turns = cast.turns(messages)
    messages = messages if len(turns) == len(messages) else [{}] * len(turns)
    given = [
        turn.text
        for at, (turn, message) in enumerate(zip(turns, messages, strict=True))
        if not turn.is_reply and (len(turns) - at <= LAST_GIVEN or at < 2 or is_instruction(message))
    ]
    told = "\n".join(given)
    replies = (
        (tags.after_reasoning(t.text), m.get("name"))
        for t, m in zip(turns, messages, strict=True)
        if t.is_reply
    )
    said = [_labelled(text, name, told) for text, name in replies]
    labels = [label for label, _ in said if label]
    speaker = _next_speaker(labels, request) if labels else ""
    own = ("", speaker) if set(labels) <= {speaker} else (speaker,)
    return History([text for label, text in said if text.strip() and label in own], given)


def _labelled(text: str, name: object, told: str) -> tuple[str, str]:
    """Returns who speaks in a reply, or "", and its text without that name.

    A tracker's label, as in `Mood: calm`, is no name: the others never write it, or only with its colon.
    """
    label = _LABEL.match(text)
    if label and not label[1].islower() and _is_name(label[1], told):
        return label[1], text[label.end() :]
    return name if isinstance(name, str) else "", text


def _is_name(label: str, told: str) -> bool:
    return told.count(label) > told.count(f"{label}:") or label.lower() not in dictionary()


def _next_speaker(labels: Sequence[str], request: Request) -> str:
    """Returns whose turn it is in a client's group chat."""
    if label := _LABEL.match(f"{request.prefill} "):
        return label[1]
    if request.relay and request.relay.speaker:
        return request.relay.speaker
    ends = (
        text_of(each) for each in (request.messages[-1], request.messages[0]) if each["role"] != "assistant"
    )
    asked = next(filter(None, map(_ASKED_FOR.search, ends)), None)
    return asked[1] or asked[2] if asked else labels[-1]
