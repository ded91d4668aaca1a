"""A list's checked entries, compiled once per revision for the output check."""

from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator
from typing import Any

import re2
from ahocorasick_rs import AhoCorasick, Implementation
from msgspec import Struct

from bot.bias import patterns
from bot.bias.entries import Entry
from bot.bias.text import has_letters, is_markup, key, readable

_WILDCARD_MEMORY = 64 << 20


class Rule(Struct, frozen=True, gc=False):
    """What the check keeps of an entry."""

    entry_id: str
    is_ban: bool


Found = tuple[Rule, int, int]


class Terms:
    """Fixed strings, all sought in one pass."""

    def __init__(self, rules: dict[str, Rule]) -> None:
        self.terms = sorted(rules)
        self._rules = [rules[term] for term in self.terms]
        self._automaton = AhoCorasick(
            self.terms, store_patterns=False, implementation=Implementation.ContiguousNFA
        )
        self.longest = max(map(len, self.terms))

    def find(self, text: str) -> list[Found]:
        found = self._automaton.find_matches_as_indexes(text, overlapping=True)
        return [(self._rules[index], start, end) for index, start, end in found] if found else []

    def could_begin(self, tail: str) -> bool:
        index = bisect_left(self.terms, tail)
        return index < len(self.terms) and self.terms[index].startswith(tail)


class Wildcards:
    """Wildcard patterns over a text's key. One pass tells which of them are worth a search."""

    def __init__(self, rules: dict[str, Rule]) -> None:
        sources = {pattern: patterns.key_regex(pattern) for pattern in rules}
        self.longest = max(units for _, units in sources.values())
        self._each = [(rules[p], patterns.compile_regex(source)) for p, (source, _) in sources.items()]
        self._all = re2.Set.SearchSet(patterns.options(_WILDCARD_MEMORY))
        for source, _ in sources.values():
            self._all.Add(source)
        self._all.Compile()

    def find(self, text: str) -> Iterator[Found]:
        for index in self._all.Match(text) or ():
            rule, compiled = self._each[index]
            position = 0
            while found := compiled.search(text, position):
                yield rule, *found.span()
                position = found.end() - 1  # Two hits in a row share a separator.


class Matcher:
    """`known_words` tells emphasis inside a word from emphasis between two."""

    def __init__(self, entries: Iterable[Entry], known_words: Container[str] = ()) -> None:
        self.known_words = known_words
        self.replacing: dict[str, Entry] = {}  # The entries that have a replacement, by id.
        words: dict[str, Rule] = {}
        markup: dict[str, Rule] = {}
        wildcards: dict[str, Rule] = {}
        self.regexes: list[tuple[Rule, Any]] = []
        for entry in entries:
            if not entry.is_checked:
                continue
            rule = Rule(entry.id, entry.is_ban)
            if entry.replacement is not None:
                self.replacing[entry.id] = entry
            if entry.match != "pattern":
                group, term = (markup, entry.text) if is_markup(entry.text) else (words, key(entry.text))
            elif patterns.needs_sentences(entry.text):
                self.regexes.append((rule, patterns.sentence_regex(entry.text)))
                continue
            else:
                group, term = wildcards, entry.text
            if term not in group or (rule.is_ban and group[term].entry_id not in self.replacing):
                group[term] = rule
            if group is words and _may_be_hidden(entry.text):
                markup[entry.text] = group[term]
        self.words = Terms(words) if words else None
        self.markup = Terms(markup) if markup else None
        self.wildcards = Wildcards(wildcards) if wildcards else None
        self.pattern_count = len(wildcards) + len(self.regexes)
        self.size = len(words) + len(markup) + self.pattern_count

    def phrases(self) -> Iterator[list[str]]:
        """The words of each checked term that has several."""
        for term in self.words.terms if self.words else ():
            if " " in term:
                yield readable(term).split()


def _may_be_hidden(term: str) -> bool:
    """A ban on `#` is about headings too, although the reader does not see that sign there."""
    return not has_letters(term) and any(character in "#[]\\" for character in term)
