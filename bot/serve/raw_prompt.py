"""Reads a text completion's prompt as the turns of a conversation, so that it is treated as a chat is.

Each turn keeps the `markup` that follows it, so the turns and the prefill give the prompt again, unchanged.
Without a template, nothing tells a reply's later lines from a narrator's, so only its `own_length` is edited.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise, takewhile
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
_NAME = r"(?=[^\n:：]{0,40}?\p{L})[^\s:：\"“*<>\[\]][^\n:：*<>\[\]]{0,40}"
_LABEL = (
    r"(?P<who>{})[:：](?![/\d])(?:(?P=who):)?"  # SillyTavern may write it twice when it continues a reply.
)
_NAME_AS_STOP = regex.compile(r"\n([^\n]{1,60})[:：] ?")
_INSERTED = regex.compile(r"(?m)^\[.*\]$")  # Such as an author's note, which follows a reply without a name.
_EXAMPLES = "<START>"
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
    named = {stop: _NAME_AS_STOP.fullmatch(stop) for stop in stops[:_MOST_STOPS] if stop.strip()}
    others = {found[1] for found in named.values() if found and _ROLES.get(found[1].lower()) != "assistant"}
    label = _LABEL.format("|".join([*map(regex.escape, sorted(others)), _NAME]))
    separators = [_EXAMPLES, *(stop for stop, found in named.items() if not found)]
    templated = _by_template(prompt, label, others)
    turns = templated or _by_names(prompt, label, others, separators)
    if not turns:
        found = _LAST_PARAGRAPH.match(prompt) or _LAST_WORDS.match(prompt)
        start = found.start() if found else 0
        turns = [_Turn(0, 0, "user"), _Turn(start, start, "assistant")]
    # A label inside the last turn may be a tracker's, or the real speaker's.
    is_in_doubt = regex.search(f"\n{label}", said := prompt[turns[-1].text_start :])
    messages: list[Message] = []
    for turn, following in zip([_Turn(0, 0, "system"), *turns], turns, strict=False):
        found = _END_OF_TURN.match(prompt, turn.text_start, following.start)
        end = found.start() if found else following.start
        text, markup = prompt[turn.text_start : end], prompt[end : following.text_start]
        message = {"role": turn.role, "content": text, "markup": markup, "name": turn.name or None}
        own = "" if is_in_doubt or tags.opens_a_block(text) else text.partition("\n")[0]
        messages.append(message if templated else message | {"own_length": len(own)})
    prefill = tags.after_reasoning(said)
    messages[-1]["markup"] += said.removesuffix(prefill)
    return RawPrompt(messages, prefill, turns[-1].name)


def _by_template(prompt: str, label: str, others: Collection[str]) -> list[_Turn]:
    headers = next(filter(None, (list(each.finditer(prompt)) for each in _HEADERS)), [])
    pattern, ends = regex.compile(f" ?(?:#### )?{label}"), [*(each.start() for each in headers[1:]), None]
    labels = [pattern.match(prompt, each.end(), end) for each, end in zip(headers, ends, strict=False)]
    roles = [_ROLES.get(each["who"].lower()) for each in headers]
    # A tracker's label opens a reply too, so names count only if the players' turns have them.
    has_names = any(found and role == "user" for found, role in zip(labels, roles, strict=True))
    turns = []
    for header, found, role in zip(headers, labels, roles, strict=True):
        who, rest = header["who"], prompt[found.end() :] if found and header is headers[-1] else "text"
        if role is None:
            is_own = who == headers[-1]["who"] and who not in others
            turns.append(_Turn(header.start(), header.end(), "assistant" if is_own else "user", who))
        elif found and (has_names or not rest.strip() or tags.opens_a_block(rest)):
            turns.append(_Turn(header.start(), found.end(), role, found["who"]))
        else:
            turns.append(_Turn(header.start(), header.end(), role))
    return turns


def _by_names(prompt: str, label: str, others: Collection[str], separators: Iterable[str]) -> list[_Turn]:
    """Finds the turns of a prompt whose lines begin with names. Any other label, as in a tracker, is text."""
    start = max(
        0, *(prompt.rfind(f"{each}\n") for each in separators)
    )  # The card and its examples end there.
    labels = list(regex.compile(f"(?m)^{label}").finditer(prompt, start))
    if not labels or not (
        speaker := _speaker(labels, others, is_new_turn=not prompt[labels[-1].end() :].strip())
    ):
        return []
    turns = [
        _Turn(each.start(), each.end(), "assistant" if who == speaker and who not in others else "user", who)
        for each in labels
        if (who := each["who"]) == speaker or who in others or not others
    ]
    replies = (
        (turn.text_start, following.start) for turn, following in pairwise(turns) if turn.role == "assistant"
    )
    inserted = filter(None, (_INSERTED.search(prompt, *reply) for reply in replies))
    return sorted([*turns, *(_Turn(each.start(), each.start(), "system") for each in inserted)])


def _speaker(labels: Sequence[regex.Match[str]], others: Collection[str], *, is_new_turn: bool) -> str:
    """Returns whose turn the last is: of the labels since another spoke, the one that most often answers."""
    names = [each["who"] for each in labels]
    if not others:
        return names[-1] if is_new_turn or names.count(names[-1]) > 1 else ""
    answers = Counter([names[0], *(name for before, name in pairwise(names) if before in others)])
    since = list(takewhile(lambda name: name not in others, reversed(names))) or names[-1:]
    return max(since if is_new_turn else since[::-1], key=answers.__getitem__)
