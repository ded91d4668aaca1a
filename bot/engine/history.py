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
_NEGATION = r"never|don['’]t|do not"
_COMPLAINT = (
    r"you keep (?:writ|say|us|repeat|describ|mention)ing|(?:sick|tired) of (?:read|hear|see)ing"
    r"|overus(?:e|ed|ing)"
)
# A prohibition ends where more is told or asked for: `Never write for Tom, who is a mage`.
_IN_SCOPE = (
    r"(?:(?!; |, (?:who|whose|just|only|instead)\b| (?:above|without|unless|except|until|because)\b)[^.!?\n])"
)
# One that lists wordings goes on to the end of its sentence.
_LISTS_WORDINGS = r"""["“:]|\b(?:words?|phrases?|clich[eé]s?|terms?|expressions?|such as|that)\b"""
_FORBIDS = re.compile(
    # Two negations ask for it: `can't stop twirling her hair`.
    rf"(?i)(?P<asks>(?:\b(?:{_NEGATION}|not|cannot)|n['’]t) (?:ever )?(?:stop|quit|forget|fail|hesitate))"
    # `I never touch it` is no order, but `I never want to read it` is.
    r"|(?:(?<!\bI )(?<!\bwe )|(?=(?:[\w'’]+ ){1,3}(?:want|wish|like|need|use|say|write|read|hear)\b))"
    rf"\b(?:{_NEGATION}|stop|quit|avoid|no more|refrain|banned|forbidden|{_COMPLAINT})\b"
    rf"(?:[^.!?\n]{{0,200}}:\n(?:.+\n?)*|{_IN_SCOPE}{{0,80}}(?:{_LISTS_WORDINGS})[^.!?\n]*|{_IN_SCOPE}*)"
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


def without_prohibitions(text: str) -> str:
    """Leaves out what a card or a player forbids, since they do not ask for that."""
    return _FORBIDS.sub(lambda found: found["asks"] or ".", text)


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
