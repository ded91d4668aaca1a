"""Compiles a list's checked entries for the output check, once per revision."""

from collections import ChainMap, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cache
from itertools import count
from operator import attrgetter

from bot import patterns
from bot.bias.entries import Entry, Recipe
from bot.concurrency.pacing import paced
from bot.matching.repeats import Repeats
from bot.matching.searches import CombinedSearch, RegexSearch, Rule, Search, TermSearch, WildcardSearch
from bot.patterns import replacements
from bot.patterns.regexes import Regex
from bot.text import korean
from bot.text.words import SEPARATOR, as_spelled, has_letters, is_markup, key, normalise, readable

_Exceptions = dict[str, list[tuple[int, tuple[str, ...]]]]  # By term: each one's layer and spellings.
_numbers = count()


class Matcher:
    """Holds a list's searches. `known_words` tells emphasis inside a word from emphasis between two.

    `is_english` judges a sentence, given the text before it, for the entries that hold in English alone.
    """

    def __init__(
        self,
        entries: Iterable[Entry],
        known_words: Container[str] = (),
        is_english: Callable[[str, str], bool] | None = None,
    ) -> None:
        self.known_words, self.is_english = known_words, is_english
        self.muted: frozenset[str] = frozenset()  # The ids of entries that a later list has overruled.
        self.regexes: list[tuple[Rule, Regex]] = []
        self._exceptions: _Exceptions = {}
        self.fingerprint: object = next(_numbers)  # The same for the same lists, whichever names are spared.
        self.limits: dict[str, int] = {}  # By entry id.
        self.allowed_once: Container[str] = self.limits  # The ids whose first use in a reply is no hit.
        self.repeat_rule: Rule | None = None
        self.repeats: Repeats | None = None  # Only the matcher of one reply has them.
        replacing: dict[str, Entry] = {}
        recipes: dict[str, Recipe] = {}
        groups: dict[str, dict[str, Rule]] = defaultdict(dict)
        for entry in paced(entries):
            if entry.is_exception and entry.kind == "text":
                for text in entry.spellings:
                    spellings = self._spellings(text) if entry.case else ()
                    self._exceptions.setdefault(normalise(text), []).append((0, spellings))
                    if has_letters(text):
                        groups["exceptions"][_key(text)] = Rule(entry.id, False, spellings, is_exception=True)
            if not entry.is_checked:
                continue
            if entry.replacement is not None:
                replacing[entry.id] = entry
            if entry.recipe:
                recipes[entry.id] = entry.recipe
            if entry.limit:
                self.limits[entry.id] = entry.limit
            if entry.recipe and entry.recipe.is_repeat:
                self.repeat_rule = Rule(entry.id, False)
                continue
            if entry.match == "pattern" and patterns.needs_sentences(entry.text):
                rule = Rule(entry.id, entry.is_ban, is_english=entry.is_english)
                self.regexes.append((rule, patterns.regex_of(entry.text, case=entry.case)))
                continue
            for group, term, spellings in self._terms(entry):
                known = groups[group].get(term)
                if known is None or (entry.is_ban and known.entry_id not in replacing):
                    groups[group][term] = Rule(entry.id, entry.is_ban, spellings, is_english=entry.is_english)
        self.replacing: Mapping[str, Entry] = replacing  # The entries that have a replacement, by id.
        self.recipes: Mapping[str, Recipe] = recipes  # By entry id.
        self.words = _joined(
            [(0, TermSearch(groups[name])) for name in ("words", "spelled", "exceptions") if groups[name]]
        )
        self.markup: Search | None = TermSearch(groups["markup"]) if groups["markup"] else None
        self.wildcards: Search | None = WildcardSearch(groups["wildcards"]) if groups["wildcards"] else None
        self.sentences = [(0, RegexSearch(self.regexes))] if self.regexes else []
        self.pattern_count = len(groups["wildcards"]) + len(self.regexes)
        self.size = sum(map(len, groups.values())) - len(groups["exceptions"]) + len(self.regexes)

    @classmethod
    def layered(cls, layers: Sequence["Matcher"], muted: Iterable[str] = ()) -> "Matcher":
        """Stacks matchers without compiling. An exception holds against its own layer and earlier ones."""
        whole = cls((), next((layer.known_words for layer in layers if layer.known_words), ()))
        whole.is_english = next((layer.is_english for layer in layers if layer.is_english), None)
        whole.muted = frozenset(muted)
        whole.replacing = ChainMap(*(layer.replacing for layer in layers))  # type: ignore[arg-type]
        names = {each for each in whole.muted if each in whole.replacing and whole.replacing[each].case}
        whole.fingerprint = hash((*(layer.fingerprint for layer in layers), whole.muted - names))
        whole.recipes = ChainMap(*(layer.recipes for layer in layers if layer.recipes))  # type: ignore[arg-type]
        whole.words, whole.markup, whole.wildcards = (
            _joined([(number, search) for number, search in enumerate(map(kind, layers)) if search])
            for kind in map(attrgetter, ("words", "markup", "wildcards"))
        )
        for number, layer in enumerate(layers):
            whole.regexes += layer.regexes
            whole.sentences += [(number, regexes) for _, regexes in layer.sentences]
            whole.pattern_count += layer.pattern_count
            whole.size += layer.size
            whole.limits |= layer.limits
            whole.repeat_rule = whole.repeat_rule or layer.repeat_rule
            for term, exceptions in layer._exceptions.items():
                whole._exceptions.setdefault(term, []).extend((number, each) for _, each in exceptions)
        return whole

    def in_conversation(self, repeats: Repeats | None, limits_reached: Container[str]) -> "Matcher":
        """Returns the matcher for one reply, given the speaker's earlier ones."""
        own = copy(self)
        own.repeats, own.size = repeats, self.size + bool(repeats)
        own.allowed_once = {entry_id for entry_id in self.limits if entry_id not in limits_reached}
        return own

    @property
    def reads_replies(self) -> bool:
        """Whether it has anything to find in a speaker's earlier replies."""
        return bool(self.size or self.repeat_rule)

    @property
    def allowed_texts(self) -> list[str]:
        return list(self._exceptions)

    def without_exceptions(self) -> "Matcher":
        """Returns a matcher for what the lists would catch if none overruled another."""
        strict = copy(self)
        strict.muted, strict._exceptions = frozenset(), {}
        return strict

    @property
    def has_exceptions(self) -> bool:
        return bool(self._exceptions)

    def holds(self, rule: Rule, said: str) -> bool:
        """Whether what a search has found counts, as far as its own text tells."""
        if rule.entry_id in self.muted or not _is_spelled(said, rule.spellings):
            return False
        if rule.is_exception:
            return self.has_exceptions
        if (entry := self.replacing.get(rule.entry_id)) and _is_respelling(entry, said):
            return False
        exceptions = self._exceptions.get(normalise(said), ()) if self._exceptions else ()
        return not any(layer >= rule.layer and _is_spelled(said, each) for layer, each in exceptions)

    def phrases(self) -> Iterator[list[str]]:
        """Yields the words of each checked term that has several."""
        for terms in _term_searches(self.words):
            for term, rule in zip(terms.terms, terms.rules, strict=True):
                if " " in term and not rule.is_exception:
                    yield readable(term).split()

    def _terms(self, entry: Entry) -> Iterator[tuple[str, str, tuple[str, ...]]]:
        """Yields each of the entry's terms as the name of its search, the term, and its spellings."""
        if entry.match == "pattern":
            yield "wildcards", entry.text, self._spellings(entry.text.partition("*")[0]) * entry.case
            return
        for text in entry.spellings:
            if is_markup(text) or _may_be_hidden(text):
                yield "markup", text, ()
            if is_markup(text):
                continue
            yield ("spelled", _key(text), self._spellings(text)) if entry.case else ("words", _key(text), ())
            if "ı" in text and not entry.case:  # Its Turkish capital is `I`, which folds to another letter.
                for capital in (text.upper(), text[0].upper() + text[1:]):
                    if key(capital) != key(text):
                        yield "spelled", key(capital), (capital, text.replace("i", "İ").upper())

    def _spellings(self, text: str) -> tuple[str, ...]:
        """Returns the spellings that count. A name may be shouted, but `HOPE` is more likely the word."""
        spelled = as_spelled(text)
        is_name = spelled != spelled.lower() and spelled.lower() not in self.known_words
        return (spelled, spelled.upper()) if is_name else (spelled,)


@cache
def empty_matcher() -> Matcher:
    return Matcher(())


def _is_spelled(said: str, spellings: tuple[str, ...]) -> bool:
    return not spellings or as_spelled(said).startswith(spellings)


def _is_respelling(entry: Entry, said: str) -> bool:
    """Whether `said` is the entry's own replacement, which matching may take for the term: `…` for `...`."""
    return said != entry.text and said in replacements.choices(entry.replacement or "")


def _key(text: str) -> str:
    term = key(text)
    return term.removesuffix(SEPARATOR) if korean.ends_in_hangul(term[:-1]) else term


def _joined(searches: Sequence[tuple[int, Search]]) -> Search | None:
    if len(searches) == 1 and searches[0][0] == 0:
        return searches[0][1]
    return (
        CombinedSearch([(layer, part) for layer, search in searches for part in _members(search)])
        if searches
        else None
    )


def _members(search: Search) -> list[Search]:
    return [part for _, part in search.searches] if isinstance(search, CombinedSearch) else [search]


def _term_searches(search: Search | None) -> list[TermSearch]:
    return [part for part in _members(search) if isinstance(part, TermSearch)] if search else []


def _may_be_hidden(term: str) -> bool:
    """Whether Markdown may hide the term. A ban on `#` is about headings too, where it is not seen."""
    return not has_letters(term) and any(character in "#[]\\" for character in term)
