"""Finds the names that a conversation's characters have, so that no pack renames one of them."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from bot.matching.matcher import Matcher
from bot.matching.scanner import all_hits
from bot.providers import tags
from bot.providers.prompt import Message, text_of
from bot.rules.name_warnings import without_warned_names
from bot.text.spans import Dialect

CAPITALISED = re.compile(r"[A-ZÀ-Þ]\w+")
_WORD = re.compile(r"[A-Za-zÀ-ÖØ-öø-ÿ]+")
_LABEL = re.compile(r"(?m)^([^\W\d][\w .'-]{0,30}): ")


class StoryText(NamedTuple):
    text: str
    is_reply: bool  # The model wrote it. A greeting is no reply.


def turns(messages: Sequence[Message]) -> list[StoryText]:
    """Splits messages into turns. Some clients merge all into one message, with a name before each turn."""
    roles = [message["role"] for message in messages]
    first_player = roles.index("user") if "user" in roles else len(roles)
    found = [
        StoryText(text_of(message), role == "assistant" and number > first_player)
        for number, (role, message) in enumerate(zip(roles, messages, strict=True))
    ]
    return found if "assistant" in roles or not found else found[:-1] + _unmerged(found[-1].text)


def _unmerged(text: str) -> list[StoryText]:
    start, *parts = _LABEL.split(text)
    labels, said = parts[::2], parts[1::2]
    player = next((label for label, words in zip(labels[::-1], said[::-1], strict=True) if words.strip()), "")
    first = labels.index(player) if player else 0
    return [
        StoryText(start, False),
        *(
            StoryText(f"{label}: {words}", number > first and label != player)
            for number, (label, words) in enumerate(zip(labels, said, strict=True))
        ),
    ]


def names_in(
    conversation: Iterable[StoryText], stand_ins: Mapping[str, Collection[str]], pack: Matcher
) -> set[str]:
    """Returns those of a pack's names that somebody in the story has. All are in lower case.

    A name that is only warned against is nobody's. In a reply, a name counts if the pack would have changed
    it. Elsewhere in a reply, as in code, it counts only while no reply has had one of its stand-ins.
    """
    found, in_replies = set[str](), set[str]()
    for text, is_reply in conversation:
        story = tags.after_reasoning(text) if is_reply else text
        words = _words(story)
        in_replies |= words if is_reply else set()
        if named := (words & stand_ins.keys()) - found:
            story = without_warned_names(story, named)
            named &= _words(story)
            replaced = {name for name in named if is_reply and not in_replies.isdisjoint(stand_ins[name])}
            hits = all_hits(pack, story, Dialect.COMMONMARK) if replaced else ()
            found |= named - replaced | named & {story[hit.start : hit.end].lower() for hit in hits}
    return found


def _words(text: str) -> set[str]:
    return set(_WORD.findall(" ".join(set(text.lower().split()))))  # A long text repeats most of its words.
