"""Fits the rules and the request to their conversation, for both front ends. It keeps no message's text."""

import asyncio
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from cachetools import LRUCache, cached

from bot.concurrency.threads import in_thread_if_long
from bot.engine.earlier_turns import are_edits_known, with_free_edits
from bot.engine.habit_note import note_on
from bot.engine.history import history_of
from bot.engine.request import Request
from bot.errors import log_unexpected
from bot.matching.matcher import Matcher
from bot.matching.phrasing import Phrasing
from bot.matching.repeats import LAST_REPLIES, Habit, Repeats
from bot.matching.scanner import all_hits
from bot.providers.prompt import is_instruction, text_of, with_note
from bot.providers.target import Target
from bot.rules.compiled import Rules
from bot.text.prohibitions import without_prohibitions
from bot.text.questions import asks_again, questions_in
from bot.text.spans import Dialect
from bot.vocab import languages, names, other_languages

_LONGEST_REPLY = 20_000  # Characters. Of a longer one, both ends are read.
_LONGEST_GIVEN = 80_000  # Likewise of a card or a message. It fits `_KEPT_WORDS` in any script.
_TELLING = 100  # Characters of each of the last messages, which tell the language.
_KEPT_CONVERSATIONS = 2000
_PLAYER = {"role": "user", "content": ""}
_KEPT_WORDS = 100_000


async def prepared(rules: Rules, target: Target, request: Request) -> tuple[Rules, Request]:
    """Returns the rules for this one reply, and the request as it is sent."""
    has_replies = any(each["role"] == "assistant" for each in request.messages) or request.relay is not None
    if request.given_text or not (rules.overused or (has_replies and rules.matcher.reads_replies)):
        return rules, request
    prepare = partial(_prepared, rules, target, request)
    if not rules.looks_for_habits and are_edits_known(rules.matcher, request):
        return prepare()
    is_first = all(each["role"] != "assistant" for each in request.messages)
    if is_first and all(each.cache_info().currsize for each in (names.dictionary, languages.telling_words)):
        return await in_thread_if_long(sum(1 + len(text_of(each)) for each in request.messages), prepare)
    return await asyncio.to_thread(prepare)


def prepare_next(matcher: Matcher, request: Request, reply: str) -> None:
    """Reads a finished reply ahead of the conversation's next request, which then need not wait. Blocks."""
    try:
        edited = with_free_edits(
            matcher, replace(request, messages=[_PLAYER, {"role": "assistant", "content": reply}])
        )
        if matcher.repeat_rule:
            history = history_of(replace(request, messages=with_free_edits(matcher, request)))
            replies = *history.replies, reply if request.history else edited[-1]["content"]
            _repeats_in(matcher, replies, history.given)
    except Exception as error:  # Nobody waits for this.
        log_unexpected(error)


def _repeats_in(
    matcher: Matcher, replies: Sequence[str], given: Sequence[str], asked: str = ""
) -> tuple[Repeats, list[str]]:
    """Returns the finder for the next reply, and the worst habits so far."""
    last = tuple(_shortened(each, _LONGEST_REPLY) for each in replies[-LAST_REPLIES:])
    told = [given_phrasing_of(text) for text in given]
    repeats = Repeats(last, (*told, *map(phrasing_of, matcher.allowed_texts)), phrasing_of, asked)
    habits = _habits(hash((last, matcher.fingerprint, *told[:1])), repeats)
    return repeats, [said for said, _ in repeats.worst(habits)]


@cached(LRUCache(_KEPT_CONVERSATIONS), key=lambda key, _: key, lock=threading.Lock())
def _habits(_key: int, repeats: Repeats) -> list[Habit]:
    return repeats.habits()


def _prepared(rules: Rules, target: Target, request: Request) -> tuple[Rules, Request]:
    matcher, phrases, words = rules.matcher, list[str](), list[str]()
    request = replace(request, messages=with_free_edits(matcher, request))
    if not rules.looks_for_habits:
        return rules, request
    history, repeats = history_of(request), None
    said = next((text_of(each) for each in reversed(request.messages) if each["role"] == "user"), "")
    if matcher.repeat_rule and history.replies[1:] and not (request.constraint or asks_again(said)):
        repeats, phrases = _repeats_in(matcher, history.replies, history.given, questions_in(said))
    if overused := rules.overused:
        is_english = other_languages.is_english(
            " ".join(text_of(m)[-_TELLING:] for m in request.messages[-2:]), ""
        )
        if is_english and not (target.bias_works and overused.has_tokens):
            words = overused.worst(history.replies, history.given)
        if spared := overused.tokens_in(history.given) if is_english else overused.tokens:
            rules = rules.without_bias_on(frozenset(spared))
    note, last = note_on(phrases, words), request.messages[-1]
    if note and not request.constraint and (last["role"] == "user" or is_instruction(last)):
        request = replace(request, messages=with_note(request.messages, note), before_note=request.messages)
    used = _limits_reached(matcher, history.replies, request.dialect)
    return replace(rules, matcher=matcher.in_conversation(repeats, used)), request


def _limits_reached(matcher: Matcher, replies: Sequence[str], dialect: Dialect) -> set[str]:
    """Returns the ids of the limited entries whose terms came too lately to be allowed again."""
    reach, used = max(matcher.limits.values(), default=1), set[str]()
    for age, reply in zip(range(1, reach), reversed(replies), strict=False):
        hits = all_hits(matcher, reply, dialect)
        used.update(hit.entry_id for hit in hits if age < matcher.limits.get(hit.entry_id, 0))
    return used


@cached(LRUCache(_KEPT_WORDS, lambda each: len(each.words) + 10), key=hash, lock=threading.Lock())
def phrasing_of(text: str) -> Phrasing:
    return Phrasing(text, names.dictionary())


@cached(LRUCache(_KEPT_WORDS, lambda each: len(each.words) + 10), key=hash, lock=threading.Lock())
def given_phrasing_of(text: str) -> Phrasing:
    """Reads what a card or a player says."""
    return Phrasing(without_prohibitions(_shortened(text, _LONGEST_GIVEN)), names.dictionary())


def _shortened(text: str, longest: int) -> str:
    half = longest // 2
    return text if len(text) <= longest else f"{text[:half]}\n{text[-half:]}"
