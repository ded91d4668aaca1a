"""No list harms a reply, however it is cut, and whatever becomes of the side requests.

A reply is built from parts whose kind is known, so that the checks share nothing with the bot's parser.
"""

import itertools
import json
import re
from dataclasses import dataclass
from functools import cache

from hypothesis import given
from hypothesis import strategies as st

from bot import packs
from bot.bias.entries import text_entry, with_replacement
from bot.engine import Engine, Release, Rules
from bot.errors import Cause
from bot.matching.matcher import Matcher
from bot.providers.failures import ProviderError
from tests.engines import HELLO, IN_SERVE, Replay, collect, pack_rules, run_in_one_thread, target_of
from tests.roleplay import one_of
from tests.test_output_check import streams

TERMS = ["sorry", "deep breath", "smirks", "微笑"]
HITS = [*TERMS, "Sorry", "**so**rry", "deep <i>breath</i>", "deep *breath*", "dimly lit", "breath hitched"]
SMALL = ["the", "her", "and", "was", "she"]
NOT_PROSE = [
    "https://sorry.example/a--b/smirks",
    "example.org/sorry.png",
    "<@1234>",
    ":smirks:",
    "<:sorry:12>",
    "`a -- dimly lit`",
    '<img src="/img/Elara--sorry.png">',
    "<br>",
]
BLOCKS = ["```sql\n-- Elara — dimly lit\n```", "<style>.a--b { top: 0 }</style>"]
WRAPPERS = [("", ""), ("", ""), ("*", "*"), ('"', '"'), ("<b>", "</b>"), ('<p class="a--b">', "</p>")]
LIES = ["", "Bananas.", "Sure! Here it is.", "1. No.\n2. Yes.", "I am sorry.", '"', "<b>", "I can't help."]
_REQUESTS = st.sampled_from([HELLO, IN_SERVE])


@dataclass
class Written:
    text: str
    safe_words: list  # Those of the clauses without a hit. Each stands once in the text.
    not_prose: list
    documents: int  # Lines of JSON.


@cache
def some_of(*options, most=None):
    return st.lists(one_of(*options), min_size=1, max_size=most)


@st.composite
def replies(draw):
    numbers, safe_words, not_prose, documents = itertools.count(), [], [], 0

    def clause(others):
        parts = draw(some_of(None, None, None, *SMALL, *HITS, *others, most=5))
        parts = [part or "word" + "".join("abcdefghij"[int(n)] for n in str(next(numbers))) for part in parts]
        if not set(parts) & set(HITS):
            safe_words.extend(part for part in parts if part.startswith("word"))
        not_prose.extend(
            tag for part in parts for tag in ([part] if part in others else re.findall("<.*?>", part))
        )
        return " ".join(parts)

    def sentences(others, wrappers):
        made = []
        for _ in range(draw(st.integers(1, 3))):
            opener, closer = draw(one_of(*wrappers))
            not_prose.extend(re.findall("<.*?>", opener))
            clauses = [clause(others) for _ in range(draw(st.integers(1, 3)))]
            made.append(opener + draw(one_of(", ", " — ")).join(clauses) + "." + closer)
            not_prose.extend(re.findall("<.*?>", closer))
        return " ".join(made)

    lines = []
    for kind in draw(some_of("prose", "prose", "json", "block", most=4)):
        if kind == "prose":
            lines.append(sentences(NOT_PROSE, WRAPPERS))
        elif kind == "json":
            strings = ["\n".join(sentences(NOT_PROSE[:4], WRAPPERS[:4]) for _ in range(n)) for n in (1, 2)]
            lines.append(
                json.dumps({"a": strings[0], "b": [1, strings[1], None]}, ensure_ascii=draw(st.booleans()))
            )
            documents += 1
        else:
            lines.append(draw(one_of(*BLOCKS)))
            not_prose.append(lines[-1])
    return Written("\n".join(lines), safe_words, not_prose, documents)


@st.composite
def lists(draw):
    """Draws bans, and rules that hold them with some replacements, preferences and perhaps the packs."""
    bans, entries = [], []
    for term in TERMS:
        value = draw(one_of(-100, -100, -50, None))
        if value:
            entries.append(text_entry(term, value, "word"))
        if value == -100:
            bans.append(term)
            if (new := draw(one_of(None, None, "", "plain", 'a "b" \\ c'))) is not None:
                entries[-1] = with_replacement(entries[-1], new)
    layers = [pack_rules(*packs.NAMES).matcher] * draw(st.booleans())
    return bans, Rules(Matcher.layered([*layers, Rules.compile(entries).matcher]))


class Unhelpful(Replay):
    """Gives the reply once. A side request gets the next of `answers`, and a rewind always fails."""

    def __init__(self, chunks, answers):
        super().__init__([])
        self._first, self._others = [chunks], itertools.cycle(answers)

    def chunks_for(self, body):
        if self._first:
            return self._first.pop()
        answer = next(self._others) if body["messages"][0]["role"] == "system" else Cause.BALANCE
        # An answer that never comes ends in the client's timeout.
        return [ProviderError("Acme", answer) if isinstance(answer, Cause) else answer]


@st.composite
def results(draw):
    written, (bans, rules) = draw(replies()), draw(lists())
    failures = [Cause.RATE, Cause.TIMEOUT, Cause.GARBLED]
    client = Unhelpful(draw(streams(st.just(written.text))), draw(some_of(*LIES, *failures)))
    target, asked = (
        target_of(draw(one_of("deepseek", "google"))),
        draw(_REQUESTS),
    )
    result = run_in_one_thread(collect(Engine(client).reply(rules, target, asked, draw(one_of(*Release)))))
    assert result.failure is None
    return written, bans, result


def is_in_order(parts, text):
    position = 0
    return all((position := text.find(part, position) + len(part)) >= len(part) for part in parts)


def decoded(text):
    return "\n".join(
        str(json.loads(line)).replace("\\n", " ") if line.startswith("{") else line
        for line in text.split("\n")
    )


def shows_a_ban(text, bans):
    for part in (*NOT_PROSE[:-1], *BLOCKS):
        text = text.replace(part, "#")
    seen = re.sub(r"\*|</?[bi]>", "", text).lower()
    return any(re.search(rf"(?<![a-z]){ban}(?![a-z])", seen) for ban in bans)


def test_the_checks_detect_a_ban_and_a_wrong_order():
    assert shows_a_ban(decoded('{"a": "Hi.\\n\\u0053o<b>rry"}'), ["sorry"])
    assert not shows_a_ban("example.org/sorry.png", ["sorry"])
    assert is_in_order(["a", "b"], "a b")
    assert not is_in_order(["b", "a"], "a b")


@given(results())
def test_no_ban_shows_and_other_clauses_markup_and_json_survive(outcome):
    """One test checks all four, because making a reply costs far more than checking it."""
    written, bans, result = outcome
    documents = [json.loads(line) for line in result.text.split("\n") if line.startswith("{")]
    assert [(sorted(each), len(each["b"])) for each in documents] == [(["a", "b"], 3)] * written.documents
    assert not shows_a_ban(decoded(result.text), bans)
    words = re.findall(r"word[a-j]+", decoded(result.text).lower())
    assert [word for word in words if word in written.safe_words] == written.safe_words
    assert is_in_order(written.not_prose, result.text)
