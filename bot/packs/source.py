"""Reads a pack's file into entries, each with its own edit. docs/packs.md describes the format."""

import re
from collections.abc import Iterator
from itertools import product

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bot import patterns
from bot.bias.entries import BAN, PREFERENCE, Entry, Method, Recipe, text_entry, with_case, with_replacement
from bot.text.names import derived_forms
from bot.text.words import normalise

_ALTERNATIVES = re.compile(r"\(([^()]*)\)")
_IN_PLAIN_WORDS = re.compile(r"\$([1-9])|\(([^()]*)\)")
_POSSESSIVES = "her|his|my|your|their"
_NO_PLAIN_WORDS = "?"
_METHODS: tuple[Method, ...] = "clause", "cut", "plain", "ask"


class PackRegex(Struct, frozen=True, forbid_unknown_fields=True):
    regex: str
    example: str
    replacement: str | None = None
    figure: str = ""


class TermFamily(Struct, frozen=True, forbid_unknown_fields=True):
    """Terms with the same fault, by the edit that is tried first."""

    problem: str
    clause: tuple[str, ...] = ()
    cut: tuple[str, ...] = ()
    plain: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()


class PackFile(Struct, frozen=True, forbid_unknown_fields=True):
    summary: str
    problem: str = ""  # Of its regexes.
    families: tuple[TermFamily, ...] = ()
    names: dict[str, str] = {}  # Each with its replacement.
    surnames: dict[str, str] = {}  # These have a plural too,
    realms: dict[str, str] = {}  # and these the words for their people.
    regexes: dict[str, PackRegex] = {}  # By id.
    nudges: dict[str, float] = {}  # A word's forms, parted by `|`, and their bias.
    repeats: str = ""  # What the entry for a speaker's repeated phrases is called.


def read(data: bytes) -> PackFile:
    return msgspec.toml.decode(data, type=PackFile)


def entries_of(pack: str, source: PackFile) -> Iterator[Entry]:
    def named(entry: Entry, label: str, recipe: Recipe | None = None) -> Entry:
        words = re.findall("[a-z0-9]+", re.sub(r"(?<!\w)\*", "x", label.lower().replace("'", "")))
        return replace(
            entry, id=f"{pack}:{'-'.join(words)}", value=PREFERENCE, is_english=True, recipe=recipe
        )

    for family, method in product(source.families, _METHODS):
        for line in getattr(family, method):
            spellings = dict(_spellings(*line.split(" => ")))
            plain = tuple((normalise(form), words) for form, words in spellings.items() if words)
            recipe, (text, *forms) = Recipe(method, family.problem, plain), spellings
            if patterns.is_evident(text):
                yield from (named(text_entry(each, BAN, "pattern"), each, recipe) for each in spellings)
            else:
                yield named(replace(text_entry(text, BAN, "word"), forms=tuple(forms)), text, recipe)
    for word, value in source.nudges.items():
        text, *forms = word.split("|")
        yield replace(named(text_entry(text, value, "word"), text), value=value, forms=tuple(forms))
    if source.repeats:
        entry = named(text_entry(source.repeats, BAN, "word"), "own phrases")
        recipe = Recipe("ask", source.problem, is_repeat=True)
        yield replace(entry, match="pattern", is_english=False, recipe=recipe)
    for names, own in ((source.names, slice(0)), (source.surnames, slice(1)), (source.realms, slice(1, 3))):
        for name, others in names.items():
            entry = with_replacement(with_case(text_entry(name, BAN, "word")), others)
            yield named(replace(entry, forms=derived_forms(name)[own]), name)
    for label, written in source.regexes.items():
        entry = text_entry(f"/{written.regex}/", BAN, "pattern")
        if written.replacement is None:
            yield named(entry, label, Recipe("second half", source.problem, figure=written.figure))
        else:
            yield named(with_replacement(entry, written.replacement), label)


def _spellings(term: str, plain: str = "") -> Iterator[tuple[str, str]]:
    """Yields each form of `(nod|nods) HER head` with its plain words."""
    parts = _ALTERNATIVES.split(term.replace("HER", f"({_POSSESSIVES})"))
    groups = [part.split("|") for part in parts[1::2]]
    for chosen in product(*(range(len(group)) for group in groups)):
        said = [group[index] for group, index in zip(groups, chosen, strict=True)]

        def fill(found: re.Match[str], chosen: tuple[int, ...] = chosen, said: list[str] = said) -> str:
            if found[1]:
                return said[int(found[1]) - 1]
            options = found[2].split("|")
            return options[chosen[[len(group) for group in groups].index(len(options))]]

        words = _IN_PLAIN_WORDS.sub(fill, plain)
        form = "".join(text + choice for text, choice in zip(parts[::2], (*said, ""), strict=True))
        yield form, "" if _NO_PLAIN_WORDS in words else words
