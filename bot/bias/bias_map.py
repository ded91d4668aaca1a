"""Builds a request's `logit_bias` from cached ids alone, and tells where each entry stands in it."""

from collections.abc import Container, Iterable, Mapping
from enum import Enum, auto

from msgspec import Struct

from bot.bias.entries import BAN, Entry, Tokenization
from bot.concurrency.pacing import paced


class VocabularyInfo(Struct, frozen=True):
    """What a request needs to know of a vocabulary, so that a reply never has to load one."""

    key: str
    version: str
    size: int
    end_ids: tuple[int, ...] = ()
    languages: frozenset[str] = frozenset()  # Those besides English that are written where it is used.


class BiasStatus(Enum):
    SENT = auto()
    OVER_CAP = auto()
    OUTWEIGHED = auto()  # Other entries decide all of its tokens.
    NO_SAFE_TOKEN = auto()
    NO_VOCABULARY = auto()
    PAST_VOCABULARY = auto()
    PATTERN = auto()
    ZERO = auto()
    NOT_ASKED = auto()  # It has ids, but no bias goes to this provider and model.
    REPLACED = auto()  # The model may write it, since the admin has chosen what it becomes.
    LIMITED = auto()  # The model may write it now and then.


def ids_of(entry: Entry, vocab_info: VocabularyInfo | None) -> tuple[tuple[str, ...], int]:
    """Returns the entry's ids in this vocabulary, and how many of the first are main ones."""
    if entry.may_be_written:
        return (), 0
    if entry.kind == "token_id":
        return ((), 0) if vocab_info and int(entry.text) >= vocab_info.size else ((entry.text,), 1)
    cached = _fresh(entry, vocab_info)
    if cached is None:
        return (), 0
    if not (cached.shared and entry.spares_tokens):
        return cached.token_ids, cached.main
    # The output check keeps this entry out, so other words may keep the tokens that they need.
    written = vocab_info.languages if vocab_info else frozenset()
    held = {token for token, *needing in map(str.split, cached.shared) if not needing or written & {*needing}}
    ids = tuple(token for token in cached.token_ids if token not in held)
    return ids, sum(token not in held for token in cached.token_ids[: cached.main])


def shared_tokens(entries: Iterable[Entry], vocab_info: VocabularyInfo | None) -> dict[str, str]:
    """Maps each id that only certain languages hold back to those languages, joined by spaces."""
    caches = (_fresh(entry, vocab_info) for entry in paced(entries) if entry.spares_tokens)
    parts = (item.partition(" ") for cached in caches if cached for item in cached.shared)
    return {token: languages for token, _, languages in parts if languages}


def tokens_of(entry: Entry, vocab_info: VocabularyInfo | None) -> tuple[str, ...]:
    """Returns all of the entry's ids in this vocabulary, whatever its value or replacement."""
    if entry.kind == "token_id":
        return ids_of(entry, vocab_info)[0]
    cached = _fresh(entry, vocab_info)
    return cached.token_ids if cached else ()


def _fresh(entry: Entry, vocab_info: VocabularyInfo | None) -> Tokenization | None:
    if vocab_info and (cached := entry.cached(vocab_info.key)) and cached.version == vocab_info.version:
        return cached
    return None


def all_cached(entries: Iterable[Entry], vocab_info: VocabularyInfo) -> bool:
    return all(_fresh(entry, vocab_info) for entry in paced(entries) if entry.is_tokenized)


def build(
    entries: Iterable[Entry],
    vocab_info: VocabularyInfo | None,
    cap: int | None = None,
    *,
    whole: bool = False,
) -> dict[str, float]:
    """Maps token ids to values, most important first. `whole` rounds, for providers that take integers."""
    claims: dict[str, tuple[bool, bool, bool, float]] = {}
    values: dict[str, float] = {}
    places: dict[str, tuple[bool, float, bool, int]] = {}
    for entry in paced(entries):
        ids, main = ids_of(entry, vocab_info)
        value = round(entry.value) if whole else entry.value
        by_id = entry.kind == "token_id"
        claim = (by_id, entry.is_exception, entry.value <= BAN, abs(entry.value))
        for position, token in enumerate(ids):
            # Among equals, every entry gets its first id in before any gets its second.
            place = (position >= main, -abs(value), not by_id, position)
            if entry.is_pack_nudge:  # These come last, in the pack's order.
                place = (True, 0, True, 0)
            if token not in claims:
                claims[token], values[token], places[token] = claim, value, place
                continue
            if claim > claims[token]:
                claims[token], values[token] = claim, value
            places[token] = min(place, places[token])
    ranked = sorted((token for token, value in values.items() if value), key=places.__getitem__)
    return {token: values[token] for token in ranked[:cap]}


def standing(
    entry: Entry,
    vocab_info: VocabularyInfo | None,
    sent: Mapping[str, float] | None,
    *,
    whole: bool = False,
    freed: Container[str] = (),
) -> BiasStatus:
    """Tells whether the entry is in the `sent` map (None: no bias goes out). `freed` has exceptions' ids."""
    if entry.replacement is not None:
        return BiasStatus.REPLACED
    if entry.limit:
        return BiasStatus.LIMITED
    if entry.match == "pattern":
        return BiasStatus.PATTERN
    ids, _ = ids_of(entry, vocab_info)
    if not ids:
        if entry.kind == "token_id":
            return BiasStatus.PAST_VOCABULARY
        return BiasStatus.NO_SAFE_TOKEN if _fresh(entry, vocab_info) else BiasStatus.NO_VOCABULARY
    if sent is None:
        return BiasStatus.NOT_ASKED
    value = round(entry.value) if whole else entry.value
    if not value:
        return BiasStatus.ZERO
    if any(sent.get(token) == value for token in ids):
        return BiasStatus.SENT
    is_decided = all(token in sent or token in freed for token in ids)
    return BiasStatus.OUTWEIGHED if is_decided else BiasStatus.OVER_CAP
