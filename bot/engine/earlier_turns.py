"""Makes the free edits in a model's own earlier turns, so that they do not teach it the habit back.

A turn's edits depend on the lists and on that turn alone, so a provider's prompt cache keeps working.
"""

import threading
from collections.abc import Iterator, Sequence
from typing import Any

from cachetools import LRUCache

from bot import packs
from bot.editing.free_edits import freely_edited
from bot.engine.request import MAX_REPLY_CHARACTERS, Request
from bot.matching.matcher import Matcher
from bot.providers import tags
from bot.providers.prompt import Message
from bot.text.differences import parts_of

_ENDS = tuple('.!?…"”*_)。！？」')
_KNOWN_TURNS = 50_000
_Changes = tuple[tuple[int, int, str], ...]  # Each place with its new text. No other text is kept.

_changes: LRUCache[int, _Changes] = LRUCache(_KNOWN_TURNS)
_lock = threading.Lock()


def with_free_edits(matcher: Matcher, request: Request) -> Sequence[Message]:
    """Returns the messages with the replies edited, from the first player's message on. Blocks."""
    messages = list(request.messages)
    for at, old in _replies(matcher, request):
        if (new := _edited_content(matcher, request, old)) is not old:
            rest = messages[at]["content"][len(old) :]
            messages[at] = {**messages[at], "content": new + rest}
    return messages


def are_edits_known(matcher: Matcher, request: Request) -> bool:
    """Tells whether `with_free_edits` has no new reply to read."""
    return all(
        isinstance(content, str) and _key(matcher, request, content) in _changes
        for _, content in _replies(matcher, request)
    )


def _replies(matcher: Matcher, request: Request) -> Iterator[tuple[int, Any]]:
    """Yields the place of each reply that may be edited, and as much of its content as surely is its own."""
    has_player_spoken = False
    for at, message in enumerate(request.messages if matcher.size and not request.constraint else ()):
        has_player_spoken |= message["role"] == "user"
        if has_player_spoken and message["role"] == "assistant" and (content := message.get("content")):
            yield at, content[:length] if isinstance(length := message.get("own_length"), int) else content


def _key(matcher: Matcher, request: Request, text: str) -> int:
    return hash((matcher.fingerprint, request.dialect, text))


def _edited_content(matcher: Matcher, request: Request, content: Any) -> Any:
    if isinstance(content, list):
        return [
            {**part, "text": _edited(matcher, request, part["text"])} if "text" in part else part
            for part in content
        ]
    return _edited(matcher, request, content)


def _edited(matcher: Matcher, request: Request, text: str) -> str:
    key = _key(matcher, request, text)
    with _lock:
        changes = _changes.get(key)
    if changes is None:
        changes = _find_changes(matcher, request, text)
        with _lock:
            _changes[key] = changes
    for start, end, new in reversed(changes):
        text = text[:start] + new + text[end:]
    return text


def _find_changes(matcher: Matcher, request: Request, text: str) -> _Changes:
    story = tags.after_reasoning(text)
    if len(story) > MAX_REPLY_CHARACTERS:
        return ()
    edited = freely_edited(matcher, story, 0, request.dialect, packs.style_matcher(), was_posted=True)
    if edited == story or not edited.strip():
        return ()
    changes, position = [], len(text) - len(story)
    for part in parts_of(story, edited):
        end = position + len(part.old)
        # A client may continue an unfinished end.
        is_unfinished = not text[end:].strip() and not text.rstrip().endswith(_ENDS)
        if not (part.is_same or is_unfinished):
            changes.append((position, end, part.new))
        position = end
    return tuple(changes)
