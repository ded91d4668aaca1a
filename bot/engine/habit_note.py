"""Words the note that names a speaker's habits, and keeps a weak model's answer to it out of the reply."""

from collections.abc import Callable, Sequence
from contextlib import aclosing

from bot.providers.events import Block, Extra, Finish, ProviderEvent, Reasoning, Text
from bot.providers.model import Events

_NAMED_PHRASES, _NAMED_WORDS = 5, 6
_LONGEST_NAMED = 80  # Characters.
_PHRASES = "Your replies keep repeating {}. Say it another way this time, or leave it out."
_WORDS = "You overuse the words {}. Do without them."
_OPENINGS = ("[Your replies ", "[You overuse ")
_LONGEST_ECHO = 700


def note_on(phrases: Sequence[str], words: Sequence[str]) -> str:
    """Returns the note for the worst of these, or "" if there are none."""
    short = [phrase for phrase in phrases if len(phrase) <= _LONGEST_NAMED]
    named = ((_PHRASES, short[:_NAMED_PHRASES]), (_WORDS, words[:_NAMED_WORDS]))
    said = " ".join(text.format(", ".join(f'"{each}"' for each in some)) for text, some in named if some)
    return said and f"[{said}]"


async def without_echo(events: Events) -> Events:
    """Leaves out what begins as the note does, up to its closing bracket. A weak model copies the note."""
    held = ""
    async with aclosing(events):
        async for event in events:
            if isinstance(event, Text) and (held or "[" in event.text):
                text, held = _parted(held + event.text)
                if text:
                    yield Text(text)
                continue
            if isinstance(event, Finish) and held and not held.startswith(_OPENINGS):
                yield Text(held)
            yield event


async def unless_empty(events: Events, ask_again: Callable[[], Events]) -> Events:
    """Yields the answer, or else a new one if it ends normally with at most reasoning. A note can cause that.

    Reasoning is passed on as it comes, so a reply that has some already gets none from the new answer.
    """
    held, is_empty, has_reasoned = list[ProviderEvent](), True, False
    async with aclosing(events):
        async for event in events:
            held.append(event)
            if is_empty and _is_blank(event):
                continue
            is_empty, has_reasoned = is_empty and _is_reasoning(event), True
            for each in held:
                yield each
            held.clear()
    if is_empty:
        async with aclosing(ask_again()) as events:
            async for event in events:
                if not (has_reasoned and _is_reasoning(event)):
                    yield event
                elif isinstance(event, Extra):
                    yield Extra(event.answer, event.choice, {})


def _is_reasoning(event: ProviderEvent) -> bool:
    return isinstance(event, Reasoning) or (isinstance(event, Block | Extra) and event.is_reasoning)


def _is_blank(event: ProviderEvent) -> bool:
    if isinstance(event, Text):
        return not event.text.strip()
    return (isinstance(event, Extra) and event.is_blank) or (isinstance(event, Finish) and event.is_normal)


def _parted(text: str) -> tuple[str, str]:
    """Returns the text without its whole echoes, and its end if that may still become one."""
    kept, position = list[str](), 0
    while (start := text.find("[", position)) >= 0:
        kept.append(text[position:start])
        rest = text[start : start + _LONGEST_ECHO]
        is_echo = rest.startswith(_OPENINGS)
        if is_echo and "]" in rest:
            position = start + rest.index("]") + 1
        elif (is_echo and len(rest) < _LONGEST_ECHO) or any(each.startswith(rest) for each in _OPENINGS):
            return "".join(kept), rest
        else:
            kept.append("[")
            position = start + 1
    return "".join(kept) + text[position:], ""
