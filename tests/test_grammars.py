"""Texts checked against a GBNF grammar."""

import itertools
import json
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.concurrency import workers
from bot.constraints.grammars import Automaton, _Reader, fits, problem_of
from bot.constraints.kinds import Grammar
from bot.constraints.validation import _CHECK_MEGABYTES, CHECK_SECONDS

BRACKETS = 'root ::= part+\npart ::= [a-zA-Z ,.]+ | "(" root ")"'
JSON = r"""
root ::= object
value ::= object | array | string | number | ("true" | "false" | "null") ws
object ::= "{" ws (string ":" ws value ("," ws string ":" ws value)*)? "}" ws
array ::= "[" ws (value ("," ws value)*)? "]" ws
string ::= "\"" ([^"\\\x7F\x00-\x1F] | "\\" (["\\bfnrt] | "u" [0-9a-fA-F]{4}))* "\"" ws
number ::= "-"? ([0-9] | [1-9] [0-9]{0,15}) ("." [0-9]+)? ws
ws ::= ([ \t\n] ws)?
"""
PROSE = "She opened the door, and the rain came in. "
# Each has a text of about 16,000 characters that fits it.
LONG = {
    "brackets": (BRACKETS, (PROSE + "(It was (very) cold.) ") * 246),
    "deep brackets": (BRACKETS, ("(a" * 1000 + ")" * 1000) * 5),
    "json": (JSON, json.dumps({"a": [{"text": PROSE, "n": [n, None]} for n in range(140)]}, indent=1)),
    "a rule for each letter": (
        'root ::= (word | "(" root ")")+\nword ::= letter+\nletter ::= [a-zA-Z ,.]',
        PROSE * 372,
    ),
    "right recursion": ("root ::= word root?\nword ::= [a-zA-Z ,.]+", PROSE * 372),
    "mutual recursion": ('root ::= [a-zA-Z ,.]+ rest\nrest ::= root | ""', PROSE * 372),
    "left recursion": ("root ::= root word | word\nword ::= [a-zA-Z ,.]+", PROSE * 372),
    "two halves": ('root ::= root root | [a-zA-Z ,.] | "(" root ")"', PROSE * 372),
    "sums": ('root ::= root [+*] root | [a-z]+ | "(" root ")"', "a+(b*c)*" * 2000 + "d"),
    "role-play": (
        'root ::= (text | "*" root "*" | "\\"" root "\\"")+\ntext ::= [a-zA-Z ,.]+',
        f'*{PROSE * 4}* "{PROSE * 4}" ' * 45,
    ),
    "brackets that may be plain": ('root ::= ([^0-9]+ | "(" root ")")+', f"{PROSE * 2}({PROSE})" * 122),
    "counted sentences": ('root ::= sentence{1,400}\nsentence ::= ([a-zA-Z,]+ " "?)+ ". "', PROSE * 372),
    "counted words": ('root ::= word{1,300} [a-zA-Z ,.]*\nword ::= [a-zA-Z,.]+ " "?', PROSE * 372),
    "counted characters": ("root ::= [^0-9]{1,16000}", PROSE * 372),
}


@pytest.mark.parametrize("length", [88, 1873, 16_000])
def test_prose_fits_an_ambiguous_recursive_grammar_unless_it_ends_in_digits(length):
    grammar, prose = Grammar(BRACKETS), (PROSE * 400)[:length]
    assert (grammar.accept(prose), grammar.accept(prose[:-3] + "123")) == (prose, None)


@pytest.mark.parametrize("name", LONG)
def test_the_longest_reply_is_checked_within_the_limit(name):
    grammar, text = LONG[name]
    checks = map(partial(fits, grammar, may_follow=" \n"), [text, text + "123"])  # They share one worker.
    assert workers.call(list, checks, seconds=CHECK_SECONDS, megabytes=_CHECK_MEGABYTES) == [True, False]


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (r'"\u00e9a" [\u3041-\u309F] "\U0001F600"', "éaの😀"),
        (". .", "a\n"),
        (r"[a-] [\]\[/] [^\n]", "-[x"),
        (r'"\\u0041"', r"\u0041"),
        ('"a"{2,} "b"{0} "c"{1,2}', "aaac"),
    ],
)
def test_escapes_sets_and_counts_mean_what_they_do_in_gbnf(body, text):
    assert (fits(f"root ::= {body}", text), fits(f"root ::= {body}", text[:-1])) == (True, False)


@pytest.mark.parametrize("grammar", ['item ::= "a"', "root ::= item", 'root ::= "a"{3,2}', 'root ::= "\\'])
def test_a_broken_grammar_has_a_stated_problem(grammar):
    assert problem_of(grammar)


_RULES = ("root", "one", "two")
_LONGEST = 4
_TEXTS = ["".join(each) for size in range(_LONGEST + 1) for each in itertools.product("ab", repeat=size)]
_COUNTS = {"?": (0, 1), "*": (0, 5), "+": (1, 5), "{2,}": (2, 5), "{0,2}": (0, 2), "{1,2}": (1, 2)}
_parts = st.recursive(
    st.sampled_from(['"a"', '"b"', '""', *_RULES]),
    lambda inner: (
        st.tuples(inner, st.sampled_from(" |"), inner) | st.tuples(inner, st.sampled_from([*_COUNTS]))
    ),
    max_leaves=6,
)


def written(part):
    return part if isinstance(part, str) else f"({' '.join(map(written, part))})"


def short_texts(part, known):
    """Returns all texts that the part derives, given that its rules derive the `known` texts."""

    def joined(firsts, seconds):
        return {first + second for first in firsts for second in seconds if len(first + second) <= _LONGEST}

    if isinstance(part, str):
        return known.get(part, {part.strip('"')})
    first = short_texts(part[0], known)
    if part[1] in _COUNTS:
        least, most = _COUNTS[part[1]]
        return set().union(*[*itertools.accumulate([first] * most, joined, initial={""})][least:])
    return (set.union if part[1] == "|" else joined)(first, short_texts(part[2], known))


@given(st.fixed_dictionaries(dict.fromkeys(_RULES, st.tuples(_parts, st.just("|"), _parts))))
def test_a_text_is_accepted_if_and_only_if_the_grammar_derives_it(rules):
    known = {name: set() for name in _RULES}
    while (more := {name: short_texts(part, known) for name, part in rules.items()}) != known:
        known = more
    grammar = "\n".join(f"{name} ::= {written(part)}" for name, part in rules.items())
    assert set(filter(_Reader(Automaton(grammar)).accepts, _TEXTS)) == known["root"]
