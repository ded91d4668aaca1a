"""Compiles a GBNF grammar, and tells whether a text fits it. A worker runs both.

The method is Earley's, with one change. A rule that has begun is known by where it returns to, and not by
where in the text it began. So the many ways to split a text under `([a-z]+)+` are one and the same, and a
step that was taken once is looked up the next time.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple, TypeVar

from llguidance import gbnf_to_lark as syntax

Node = TypeVar("Node")

_ESCAPE = r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)"
_CHARACTER = re.compile(rf"{_ESCAPE}|.", re.DOTALL)
_RANGE = re.compile(rf"({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.DOTALL)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
_REMEMBERED_STEPS = 2048


class _Characters(NamedTuple):
    ranges: list[tuple[str, str]]
    is_negated: bool = False

    def has(self, character: str) -> bool:
        return any(first <= character <= last for first, last in self.ranges) != self.is_negated


class Automaton:
    """A grammar as numbered states. A rule is known by its first state, and the next number is its last."""

    def __init__(self, grammar: str) -> None:
        rules = syntax.GrammarParser().parse(re.sub(_ESCAPE, _without_long_escape, grammar))
        self.skips: list[list[int]] = []  # For each state, those that it leads to without any text.
        self.reads: dict[int, tuple[_Characters, int]] = {}  # What a state reads, and the state after that.
        self.calls: dict[int, tuple[int, int]] = {}  # The rule that a state calls, and the state after that.
        self._rules = {name: (self._new_state(), self._new_state())[0] for name in rules}
        self.ends = {rule + 1 for rule in self._rules.values()}
        self.root = self._rule("root")
        for name, rule in self._rules.items():
            self._add(rules[name].alternatives, rule, rule + 1, rule)
        self._skip_empty_rules()

    def _rule(self, name: str) -> int:
        if name not in self._rules:
            raise ValueError(f"it has no rule '{name}'")
        return self._rules[name]

    def _new_state(self, after: int | None = None) -> int:
        if after is not None:
            self.skips[after].append(len(self.skips))
        self.skips.append([])
        return len(self.skips) - 1

    def _add(self, node: syntax.ASTNode | _Characters, start: int, end: int, rule: int) -> None:
        """Adds the ways from `start` to `end` that read this part of `rule`."""
        match node:
            case _Characters():
                self.reads[self._new_state(after=start)] = node, end
            case syntax.RegexNode(written):
                self._add(_characters(written), start, end, rule)
            case syntax.LiteralNode(written):
                characters = map(_unescaped, _CHARACTER.findall(written))
                self._add_row([_Characters([(each, each)]) for each in characters], start, end, rule)
            case syntax.SequenceNode(nodes):
                self._add_row([*nodes], start, end, rule)
            case syntax.AlternativeNode(alternatives):
                for alternative in alternatives:
                    self._add(alternative, start, end, rule)
            case syntax.RepetitionNode(repeated, least, None):
                first, last = self._new_state(), self._new_state()
                self._add_row([repeated] * (least - 1), start, first, rule)
                self._add(repeated, first, last, rule)
                self.skips[last] += first, end
                if not least:
                    self.skips[start].append(end)
            case syntax.RepetitionNode(repeated, least, int(most)):
                if most < least:
                    raise ValueError(f"the count {{{least},{most}}} ends below its start")
                self._add_row([repeated] * most, start, end, rule, may_end_from=least)
            # A rule that begins or ends with itself is a loop, which is not ambiguous as the calls would be.
            case syntax.RuleRefNode(name) if self._rule(name) == rule == start:
                self.skips[rule + 1].append(end)
            case syntax.RuleRefNode(name) if self._rule(name) == rule == end - 1:
                self.skips[start].append(rule)
            case syntax.RuleRefNode(name):
                self.calls[self._new_state(after=start)] = self._rule(name), end

    def _add_row(
        self,
        nodes: list[syntax.ASTNode | _Characters],
        start: int,
        end: int,
        rule: int,
        may_end_from: int = sys.maxsize,
    ) -> None:
        if not nodes:
            self.skips[start].append(end)
        for done, node in enumerate(nodes):
            if done >= may_end_from:
                self.skips[start].append(end)
            following = end if done == len(nodes) - 1 else self._new_state()
            self._add(node, start, following, rule)
            start = following

    def _skip_empty_rules(self) -> None:
        """Lets each call of a rule that can be empty be passed over."""
        left = set(self._rules.values())
        while empty := {rule for rule in left if rule + 1 in self.reached_from(rule)}:
            left -= empty
            for state, (rule, after) in self.calls.items():
                if rule in empty:
                    self.skips[state].append(after)

    def reached_from(self, state: int) -> set[int]:
        """Returns the state, and all that it leads to without any text."""
        return _reached([state], self.skips.__getitem__)


def _without_long_escape(escape: re.Match[str]) -> str:
    """Rewrites `\\u` and `\\U`, since the parser loses their leading zeros, and so their length."""
    if escape[0][1] not in "uU" or len(escape[0]) == 2:
        return escape[0]
    code = int(escape[0][2:], 16)
    return chr(code) if code > 0xFF else f"\\x{code:02X}"


def _unescaped(written: str) -> str:
    if len(written) == 2:
        return _CONTROLS.get(written[1], written[1])
    return written if len(written) == 1 else chr(int(written[2:], 16))


def _characters(written: str) -> _Characters:
    """Reads `.` or a set in brackets."""
    members = "^" if written == "." else written[1:-1]
    ranges = _RANGE.findall(members.removeprefix("^"))
    return _Characters(
        [(_unescaped(first), _unescaped(last or first)) for first, last in ranges], members.startswith("^")
    )


def _reached(starts: Iterable[Node], following: Callable[[Node], Iterable[Node]]) -> set[Node]:
    found = set(starts)
    waiting = [*found]
    while waiting:
        for node in following(waiting.pop()):
            if node not in found:
                found.add(node)
                waiting.append(node)
    return found


_Item = tuple[int, int]  # A state, and the number of the call that it is in.
_Callers = frozenset[tuple[int, frozenset[_Item]]]  # Rules, each with the items that wait for its end.
_ACCEPTED = (-1, -1)  # It waits for the end of `root`.


class _Reader:
    """Reads texts under one grammar. Its place in a text is the set of the items that can read on."""

    def __init__(self, automaton: Automaton) -> None:
        self._automaton = automaton
        self._calls: list[tuple[int, _Callers]] = []
        self._number = cache(self._add_call)
        self._returns = cache(self._find_returns)
        self._first_states = cache(automaton.reached_from)
        self._first_rules = cache(lambda rule: _reached([rule], lambda each: dict(self._first_calls(each))))
        self._step = lru_cache(_REMEMBERED_STEPS)(self._read)
        self._place = lru_cache(_REMEMBERED_STEPS)(self._find_place)

    def accepts(self, text: str, may_follow: str = "") -> bool:
        root = self._automaton.root
        if not text:
            return root + 1 in self._first_states(root)
        place = frozenset(self._first_items({root: {_ACCEPTED}}))
        place = place.union(*(self._step(place, character) for character in may_follow))
        for character in text:
            place = self._step(place, character)
        return _ACCEPTED in place

    def _read(self, place: frozenset[_Item], character: str) -> frozenset[_Item]:
        reads = self._automaton.reads
        states = {state for state, _ in place} & reads.keys()
        fitting = {state for state in states if reads[state][0].has(character)}
        return self._place(frozenset((reads[state][1], call) for state, call in place if state in fitting))

    def _find_place(self, moved: frozenset[_Item]) -> frozenset[_Item]:
        automaton, callers = self._automaton, defaultdict[int, set[_Item]](set)
        found, waiting = {*moved}, [*moved]
        while waiting:
            state, call = item = waiting.pop()
            if item == _ACCEPTED:
                continue
            new = {(following, call) for following in automaton.skips[state]} - found
            if state in automaton.ends:
                new |= self._returns(call) - found
            elif state in automaton.calls:
                rule, after = automaton.calls[state]
                callers[rule] |= self._returns(call) if self._is_last(after) else {(after, call)}
            found |= new
            waiting += new
        reading = (item for item in found if item[0] in automaton.reads or item == _ACCEPTED)
        return frozenset((*reading, *self._first_items(callers)))

    def _first_items(self, callers: dict[int, set[_Item]]) -> Iterator[_Item]:
        """Yields the items that can read the first character of these rules."""
        frozen = frozenset((rule, frozenset(items)) for rule, items in callers.items())
        for rule in set[int]().union(*map(self._first_rules, callers)):
            if states := self._first_states(rule) & self._automaton.reads.keys():
                call = self._call(rule, frozen)
                yield from ((state, call) for state in states)

    def _call(self, rule: int, callers: _Callers) -> int:
        """Numbers a call of `rule` by those of the callers that lead to it."""
        return self._number(rule, frozenset(each for each in callers if rule in self._first_rules(each[0])))

    def _add_call(self, rule: int, callers: _Callers) -> int:
        self._calls.append((rule, callers))
        return len(self._calls) - 1

    def _first_calls(self, rule: int) -> list[tuple[int, int]]:
        calls = self._automaton.calls
        return [calls[state] for state in self._first_states(rule) if state in calls]

    def _is_last(self, state: int) -> bool:
        return state in self._automaton.ends and not self._automaton.skips[state]

    def _find_returns(self, call: int) -> frozenset[_Item]:
        """Returns the items that go on once this call has ended, past any caller that ends with it."""
        items = _reached(self._waiting_for(call), self._past_end)
        return frozenset(item for item in items if not self._is_last(item[0]))

    def _past_end(self, item: _Item) -> Iterable[_Item]:
        return self._waiting_for(item[1]) if self._is_last(item[0]) else ()

    def _waiting_for(self, call: int) -> Iterator[_Item]:
        rule, callers = self._calls[call]
        yield from dict(callers).get(rule, ())
        for outer in set[int]().union(*(self._first_rules(called) for called, _ in callers)):
            for called, after in self._first_calls(outer):
                if called == rule:
                    yield after, self._call(outer, callers)


def problem_of(grammar: str) -> str:
    """Returns what is wrong with the grammar, or an empty text."""
    try:
        Automaton(grammar)
    except (syntax.GbnfToLarkError, ValueError, IndexError, OverflowError, RecursionError) as error:
        return str(error)
    return ""


def fits(grammar: str, text: str, may_follow: str = "") -> bool:
    """Whether the text fits the grammar, by itself or after one of the characters of `may_follow`."""
    return _Reader(Automaton(grammar)).accepts(text, may_follow)
