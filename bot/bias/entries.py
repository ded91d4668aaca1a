"""Defines a list's entries as they are stored, and makes, checks and merges them."""

import math
import random
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from bot import patterns
from bot.concurrency.pacing import paced
from bot.errors import UserError
from bot.patterns import replacements
from bot.text import surrogates
from bot.text.words import normalise

Kind = Literal["text", "token_id"]
Match = Literal["word", "tokens", "exact", "pattern"]
Method = Literal["clause", "cut", "plain", "second half", "ask"]
Identity = tuple[Kind, Match, str]

BAN = -100
PREFERENCE = -99  # The strongest value that is no ban. Its hit stays if no repair works.
CHECKED_FROM = -10
MAX_ENTRIES = 50_000
MAX_PATTERNS = 500
MAX_TERM_LENGTH = 200
MAX_FORMS = 1500  # Of one entry, as a pack's phrase may have. A list's count towards `MAX_ENTRIES`.
MAX_LIMIT = 20
MAX_TOKEN_ID = 2**31 - 1

_ids = random.Random()


class Tokenization(Struct, frozen=True, gc=False, omit_defaults=True):
    """The cached ids of one entry in one tokenizer family."""

    tokenizer_key: str
    token_ids: tuple[str, ...]
    main: int = 0  # This many of the first ids spell the term itself; the others are extras.
    version: str = ""  # Of the token rule and the vocabulary file. Any other is stale.
    shared: tuple[str, ...] = ()  # Those of `token_ids` that other words need too.
    pieces: tuple[str, ...] = ()  # The text of each id, for a pack's nudge. It is never stored.


class Origin(Struct, frozen=True, gc=False):
    """The family that a token id was added under, and the text that it stood for."""

    tokenizer_key: str
    text: str


class Recipe(Struct, frozen=True, gc=False):
    """A pack entry's own edit. It is never stored."""

    method: Method
    problem: str = ""  # What is wrong with the words, as the editor is told.
    plain: tuple[tuple[str, str], ...] = ()  # Each form, normalised, with its plain words.
    figure: str = ""  # The form of "not X, but Y" that has to follow where the entry's regex matches.
    is_repeat: bool = False  # The entry stands for the phrases that a speaker repeats, and not for its text.


class Entry(Struct, frozen=True, gc=False, omit_defaults=True):
    id: str
    text: str
    value: float | int
    kind: Kind
    match: Match
    tokenizations: tuple[Tokenization, ...]
    origin: Origin | None = None
    replacement: str | None = None  # What a hit becomes. Such an entry sends no bias.
    forms: tuple[str, ...] = ()  # The word's inflections, which count as the word does.
    form_replacements: tuple[str | None, ...] = ()  # What each of `forms` becomes. None: it is mended.
    case: bool = False  # Only as capitalised in `text`.
    is_english: bool = False  # It holds in English text alone, as the entries of a pack do.
    recipe: Recipe | None = None
    limit: int = 0  # The term is allowed once in so many replies. Such an entry sends no bias.

    @property
    def identity(self) -> Identity:
        if self.match == "exact" or self.is_regex:
            return self.kind, self.match, self.text
        if self.match == "pattern":
            return self.kind, self.match, "*".join(map(normalise, self.text.replace(" ", "*/*").split("*")))
        return self.kind, self.match, normalise(self.text)

    @property
    def effect(self) -> tuple[object, ...]:
        return (
            self.value,
            self.replacement,
            self.forms,
            self.form_replacements,
            self.case and self.text,
            self.limit,
        )

    @property
    def spellings(self) -> tuple[str, ...]:
        return self.text, *self.forms

    @property
    def is_exception(self) -> bool:
        """Whether it lets its text through, whatever an earlier list or a pattern says."""
        return self.value == 0

    @property
    def is_regex(self) -> bool:
        return self.match == "pattern" and patterns.is_regex(self.text)

    @property
    def is_ban(self) -> bool:
        return self.value <= BAN

    @property
    def is_checked(self) -> bool:
        return self.value <= CHECKED_FROM and self.match != "exact"

    @property
    def is_pack_nudge(self) -> bool:
        return self.is_english and not self.is_checked

    @property
    def is_pack_name(self) -> bool:
        return self.is_english and self.case

    @property
    def is_repeat(self) -> bool:
        return self.recipe is not None and self.recipe.is_repeat

    @property
    def spares_tokens(self) -> bool:
        """Whether it leaves alone the tokens that other words need. An admin's own nudge takes them."""
        return self.is_checked or self.is_pack_nudge

    @property
    def may_be_written(self) -> bool:
        """Whether the model is left free to write it, though it is checked."""
        return self.replacement is not None or self.limit > 0

    @property
    def is_tokenized(self) -> bool:
        """Whether its ids depend on the model."""
        return self.kind == "text" and self.match != "pattern"

    def cached(self, family: str) -> Tokenization | None:
        for item in self.tokenizations:
            if item.tokenizer_key == family:
                return item
        return None


def _new_id() -> str:
    """Returns a random UUID. `uuid4` makes a system call, and 50,000 in a row starve the event loop."""
    return str(uuid.UUID(int=_ids.getrandbits(128), version=4))


def check_value(value: float) -> float:
    """Checks the value's range, and returns it as it is stored: a whole number has no decimal point."""
    if not (math.isfinite(value) and BAN <= value <= -BAN):
        raise UserError(f"The bias {value:g} is out of range. Use a number from -100 (a ban) to 100.")
    return int(value) if value == int(value) else value


def text_entry(text: str, value: float, match: Match) -> Entry:
    if match != "exact":
        text = text.strip()
    if len(text) > MAX_TERM_LENGTH:
        raise UserError(f"A term has {len(text):,} characters. Shorten it to {MAX_TERM_LENGTH}.")
    if "\0" in text or surrogates.has_half(text):
        raise UserError("A term holds a NUL or a broken character. Type it again.")
    if not (text if match == "exact" else text.isalnum() or normalise(text)):
        raise UserError("A term is empty. Type a word or a phrase.")
    if match == "pattern":
        if value > 0:
            raise UserError("A pattern can only keep text out. Give it a negative bias, such as -100.")
        patterns.check(text)
    return Entry(_new_id(), text, check_value(value), "text", match, ())


def with_replacement(entry: Entry, replacement: str) -> Entry:
    if entry.match == "exact":
        raise UserError(
            "Replies are not searched for token ids or `match:exact` terms, so those cannot be replaced. "
            "Give the term as a word; a number needs quotes."
        )
    if not entry.is_ban:
        raise UserError("`with` bans the term and puts other text in its place. Leave `bias` out.")
    replacements.check(entry.text, replacement, is_regex=entry.is_regex)
    return replace(entry, replacement=replacement)


def with_limit(entry: Entry, limit: float) -> Entry:
    """Allows the entry's term once in `limit` replies."""
    if not entry.is_checked:
        raise UserError(
            "`limit` needs an entry that replies are checked for: a word, a phrase or a pattern, "
            f"with a bias of {CHECKED_FROM} or below. Leave `bias` and `match` out, "
            "and put a number in quotes."
        )
    if limit not in range(1, MAX_LIMIT + 1):
        raise UserError(
            f"`limit` is a number of replies, from 1 to {MAX_LIMIT}. Give a whole one in that range."
        )
    return replace(entry, limit=int(limit))


def with_case(entry: Entry) -> Entry:
    """Makes the entry case-sensitive, unless it is an `exact` term, a token id or has no cased letters."""
    has_case = entry.match != "exact" and entry.text.lower() != entry.text.upper()
    return replace(entry, case=True, tokenizations=()) if has_case else entry


def with_forms(entry: Entry, forms: Sequence[str], replaced_by: Sequence[str | None] = ()) -> Entry:
    """Returns the entry with these inflections. `replaced_by` has an item for each form, or is empty."""
    if entry.match not in ("word", "tokens") or not (forms or entry.forms):
        return entry
    if len(forms) > MAX_FORMS or len(replaced_by) not in (0, len(forms)):
        raise UserError(f"A word may have {MAX_FORMS:,} forms, each with at most one replacement.")
    for replacement in filter(None, replaced_by):
        replacements.check(entry.text, replacement, is_regex=False)
    checked = tuple(text_entry(form, entry.value, "word").text for form in forms)
    kept = tuple(replaced_by) if entry.replacement and any(replaced_by) else ()
    return replace(entry, forms=checked, form_replacements=kept, tokenizations=())


def id_entry(token_id: int, value: float, origin: Origin | None = None) -> Entry:
    if not 0 <= token_id <= MAX_TOKEN_ID:
        raise UserError("That number is no token id. To bias it as text, put it in quotes.")
    return Entry(_new_id(), str(token_id), check_value(value), "token_id", "exact", (), origin)


@dataclass(frozen=True)
class Merge:
    entries: list[Entry]
    added: list[Entry]
    updated: list[Entry]
    unchanged: list[Entry]
    removed: int


def merge(current: Sequence[Entry], incoming: Iterable[Entry], *, drop_others: bool = False) -> Merge:
    """Merges entries into a list. Incoming values win, and a known entry keeps its id, place and caches."""
    before = {entry.identity: entry for entry in paced(current)}
    after = {} if drop_others else dict(before)
    added, updated, unchanged = [], [], []
    for identity, entry in paced({entry.identity: entry for entry in paced(incoming)}.items()):
        known = before.get(identity)
        if known is None:
            added.append(entry)
        elif known.effect == entry.effect:
            unchanged.append(entry := known)
        else:
            updated.append(entry := _updated(known, entry))
        after[identity] = entry
    entries = list(after.values())
    check_size(entries)
    return Merge(entries, added, updated, unchanged, removed=len(before) + len(added) - len(entries))


def _updated(known: Entry, new: Entry) -> Entry:
    if known.forms != new.forms or known.case or new.case:  # Its cached tokens no longer apply.
        return replace(new, id=known.id)
    return replace(
        known,
        value=new.value,
        replacement=new.replacement,
        form_replacements=new.form_replacements,
        limit=new.limit,
    )


def missing_from(entries: Iterable[Entry], others: Iterable[Entry]) -> list[Entry]:
    """Returns those of `others` that `entries` lacks, or has with another value or replacement."""
    present = {entry.identity: entry.effect for entry in entries}
    return [entry for entry in others if present.get(entry.identity) != entry.effect]


def check_size(entries: Sequence[Entry]) -> None:
    for what, count, limit in (
        ("entries", len(entries) + sum(len(entry.forms) for entry in paced(entries)), MAX_ENTRIES),
        ("patterns", sum(entry.match == "pattern" for entry in paced(entries)), MAX_PATTERNS),
    ):
        if count > limit:
            raise UserError(
                f"That would make {count:,} {what}, and a list holds {limit:,}. Remove some first, "
                "or have a shorter file replace the list. Nothing was changed."
            )
