"""Reads a text completion's prompt as the turns of a conversation, so that it is treated as a chat is.

Each turn keeps the `markup` that follows it, so the turns and the prefill give the prompt again, unchanged.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import regex

from bot.providers import tags
from bot.providers.prompt import Message

# What begins a turn in each family of chat templates. `who` is a role or a name.
_HEADERS = tuple(
    regex.compile(source + r"\n*", regex.MULTILINE)
    for source in (
        r"(?:<\|(?:im_(?:start|system|user|assistant)|start|start_header_id|header_start|start_of_role)\|>"
        r"|<\|turn>|<start_of_turn>)(?P<who>[^\n<]{1,40})"
        r"(?:<\|(?:end_header_id|header_end|im_middle|im_sep|end_of_role|message)\|>"
        r"|<\|channel\|>final<\|message\|>|(?=\n|<\||\Z))",
        r"(?i)<[|｜](?P<who>system|user|assistant|model|response|chatbot)(?:prompt|_token)?[|｜]>",
        r"\[(?P<who>/?INST|SYSTEM_PROMPT)\]",
        r"\{\{\[(?P<who>SYSTEM|INPUT|OUTPUT)\]\}\}",
        r"^### (?P<who>Instruction|Human|Response|Assistant)(?: \([^\n)]{1,80}\))?:",
    )
)
_ROLES = {
    **dict.fromkeys(("system", "developer", "system_prompt"), "system"),
    **dict.fromkeys(("user", "human", "instruction", "inst", "input"), "user"),
    **dict.fromkeys(("assistant", "model", "response", "chatbot", "/inst", "output"), "assistant"),
}
_END_OF_TURN = regex.compile(
    r"(?r)(?:\s|<[|｜][^<>\s]{1,40}>|<[^<>\s|]{1,40}\|>|</s>|<end_of_turn>|\[/SYSTEM_PROMPT\])*+"
)
# SillyTavern may write the name twice when it continues a reply.
_NAME = r"(?P<who>[^\W\d_][^\n:：\"“*<>\[\]]{0,40})[:：](?![/\d])(?:(?P=who):)?"
_LABEL = regex.compile(f"^{_NAME}", regex.MULTILINE)
_NAME_AFTER_HEADER = regex.compile(f" ?(?:#### )?{_NAME}", regex.MULTILINE)
_LAST_PARAGRAPH = regex.compile(r"(?r)(?<=\n|\A)[^\n]{0,4000}\S\s*+")
_LAST_WORDS = regex.compile(r"(?rs)(?:(?<=[.!?] |。).{1,4000}|.{0,4000})")  # Of a longer paragraph.
_MOST_STOPS = 100


class RawPrompt(NamedTuple):
    messages: list[Message]
    prefill: str  # What the last turn has so far.
    speaker: str  # Its name, or "".


class _Turn(NamedTuple):
    start: int  # Of its header.
    text_start: int
    role: str
    name: str = ""


def split(prompt: str, stops: Sequence[str]) -> RawPrompt:
    """Splits a prompt by its chat template, else by its names, else before its last paragraph.

    A name that is among the `stops` is one for whom the model does not write, so its words are never edited.
    """
    stops = stops[:_MOST_STOPS]
    others = {found["who"] for stop in stops if (found := _LABEL.search(stop))}
    turns = _by_template(prompt, others) or _by_names(prompt, stops, others)
    if not turns:
        found = _LAST_PARAGRAPH.match(prompt) or _LAST_WORDS.match(prompt)
        start = found.start() if found else 0
        turns = [_Turn(0, 0, "user"), _Turn(start, start, "assistant")]
    messages: list[Message] = []
    for turn, following in zip([_Turn(0, 0, "system"), *turns], turns, strict=False):
        found = _END_OF_TURN.match(prompt, turn.text_start, following.start)
        end = found.start() if found else following.start
        text, markup = prompt[turn.text_start : end], prompt[end : following.text_start]
        messages.append({"role": turn.role, "content": text, "markup": markup, "name": turn.name or None})
    said = prompt[turns[-1].text_start :]
    prefill = tags.after_reasoning(said)
    messages[-1]["markup"] += said.removesuffix(prefill)
    return RawPrompt(messages, prefill, turns[-1].name)


def _by_template(prompt: str, others: Collection[str]) -> list[_Turn]:
    headers = next(filter(None, (list(each.finditer(prompt)) for each in _HEADERS)), [])
    named = [_NAME_AFTER_HEADER.match(prompt, each.end()) for each in headers]
    # A tracker's label opens a reply too, so names count only if the players' turns have them.
    has_names = any(
        name and _ROLES.get(each["who"].lower()) == "user" for each, name in zip(headers, named, strict=True)
    )
    turns = []
    for header, label, following in zip(headers, named, [*headers[1:], None], strict=False):
        who = header["who"]
        if not (has_names and label and (following is None or label.end() <= following.start())):
            label = None
        if role := _ROLES.get(who.lower()):
            turns.append(_Turn(header.start(), (label or header).end(), role, label["who"] if label else ""))
        else:
            is_own = who == headers[-1]["who"] and who not in others
            turns.append(_Turn(header.start(), header.end(), "assistant" if is_own else "user", who))
    return turns


def _by_names(prompt: str, stops: Collection[str], others: Collection[str]) -> list[_Turn]:
    """Finds the turns of a prompt whose lines begin with names. Any other label, as in a tracker, is text."""
    # Before a separator that is a stop, such as `***`, stand the card and its examples.
    separators = (f"{stop}\n" for stop in stops if stop.strip() and not _LABEL.search(stop))
    labels = list(_LABEL.finditer(prompt, max((0, *map(prompt.rfind, separators)))))
    if not labels:
        return []
    is_new_turn = not prompt[labels[-1].end() :].strip()
    last_other = max((at for at, each in enumerate(labels) if each["who"] in others), default=-1)
    speaker = labels[-1 if is_new_turn or not others else min(last_other + 1, len(labels) - 1)]["who"]
    if not (is_new_turn or others or sum(each["who"] == speaker for each in labels) > 1):
        return []
    return [
        _Turn(each.start(), each.end(), "assistant" if who == speaker and who not in others else "user", who)
        for each in labels
        if (who := each["who"]) == speaker or who in others or not others
    ]
