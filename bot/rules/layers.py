"""Joins lists into one set of rules, in which a later list wins. Each is compiled once, and shared."""

import re
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import msgspec

from bot.bias import bias_map
from bot.bias.entries import Entry
from bot.bias.shared_tokens import SharedToken, SharedTokens
from bot.concurrency.pacing import paced
from bot.concurrency.threads import in_thread_if_long
from bot.matching.matcher import Matcher
from bot.patterns.replacements import choices
from bot.rules import cast
from bot.rules.compiled import Rules
from bot.text.names import derived_forms
from bot.text.words import normalise

Term = tuple[str, bool]  # An entry's text as it is compared, and whether it holds only as capitalised.

_WORD = re.compile(r"[^\W_]+")


class _Claim(NamedTuple):
    entry_id: str
    tokens: tuple[str, ...]
    is_form: bool  # It is on another form of a pack's name, and yields only to an entry that allows that.
    allows: bool


def term_of(entry: Entry) -> Term:
    return f"[{entry.text}]" if entry.kind == "token_id" else entry.identity[2], entry.case


def terms_of(entry: Entry) -> list[Term]:
    """Returns the terms by which another list overrules the entry. A pack's name has each of its forms."""
    forms = entry.forms if entry.is_pack_name else ()
    return [term_of(entry), *((normalise(form), True) for form in forms)]


@dataclass(frozen=True, slots=True)
class Layer:
    rules: Rules
    claims: Mapping[Term, Sequence[_Claim]]  # Of the entries that another list may name too.
    freed: frozenset[str]  # The tokens of its exceptions, replacements and limits, which must get no bias.
    is_pack: bool = False

    @classmethod
    def of(
        cls,
        rules: Rules,
        entries: Iterable[Entry],
        vocab_info: bias_map.VocabularyInfo | None,
        contested: Container[str] | None = None,
    ) -> "Layer":
        """Makes a list's layer. Blocks. To save memory, it claims only texts `contested` by other lists."""
        claims: dict[Term, list[_Claim]] = {}
        freed: set[str] = set()
        for entry in paced(entries):
            if entry.is_exception or entry.may_be_written:
                freed.update(bias_map.tokens_of(entry, vocab_info))
            for at, term in enumerate(terms_of(entry)):
                if contested is None or term[0] in contested:
                    tokens, allows = (
                        bias_map.tokens_of(entry, vocab_info),
                        entry.is_exception or entry.limit > 0,
                    )
                    claims.setdefault(term, []).append(_Claim(entry.id, tokens, at > 0, allows))
        return cls(rules, claims, frozenset(freed))

    def as_pack(self) -> "Layer":
        return replace(self, is_pack=True)


async def names_in_use(
    layers: Sequence[Layer], speakers: Iterable[str], conversation: Iterable[cast.StoryText]
) -> frozenset[Term]:
    """Returns the packs' terms that a speaker is called, and their names that the story uses."""
    packs = [layer for layer in layers if layer.is_pack]
    called = {normalise(word) for name in set(speakers) for word in (name, *_WORD.findall(name))}
    used = set[str]()
    if with_names := [pack.rules.matcher for pack in packs if _stand_ins(pack.rules.matcher)]:
        story = list(conversation)
        size = sum(1 + len(each.text) for each in story)
        used = await in_thread_if_long(size, lambda: _names_in(story, with_names))
    terms = {*((word, False) for word in called), *((word, True) for word in called | used)}
    return frozenset(term for pack in packs for term in pack.claims.keys() & terms)


def _names_in(story: Sequence[cast.StoryText], packs: Sequence[Matcher]) -> set[str]:
    used = set[str]()
    for matcher in packs:
        used |= cast.names_in(story, _stand_ins(matcher), matcher)
    return used


@lru_cache(maxsize=32)
def _stand_ins(pack: Matcher) -> dict[str, Collection[str]]:
    """Returns each form of a pack's names, with the forms of those that replace it."""
    found = dict[str, Collection[str]]()
    for entry in (entry for entry in pack.replacing.values() if entry.case):
        names = choices((entry.replacement or "").lower())
        others = [form for name in names for form in (name, *derived_forms(name))]
        found |= dict.fromkeys(map(normalise, entry.spellings), others)
    return found


def compose(layers: Sequence[Layer], cap: int | None = None, spared: frozenset[Term] = frozenset()) -> Rules:
    """Joins layers into one set of rules, without compiling. The packs leave the `spared` terms alone.

    A pack's nudges get what is left under the cap.
    """
    overruled, allowed = set[Term](), set(spared)
    unbiased: set[str] = set()
    bias: dict[str, float] = {}
    shares: dict[str, SharedToken] = {}
    muted, phrases = set[str](), list[str]()
    overused = None
    latest_first = layers[::-1]
    for layer in sorted(latest_first, key=lambda layer: layer.rules.overused is not None):
        lost = layer.claims.keys() & (overruled | spared if layer.is_pack else overruled)
        claims = [each for term in lost for each in layer.claims[term] if term in allowed or not each.is_form]
        muted.update(claim.entry_id for claim in claims)
        left_out = unbiased.union(bias, *(claim.tokens for claim in claims))
        bias |= {token: value for token, value in layer.rules.bias_map().items() if token not in left_out}
        if layer.rules.overused:
            overused = layer.rules.overused.without({text for text, _ in lost}, left_out)
        if own := layer.rules.shared:
            shares |= {token: share for token, share in own.shares.items() if token not in left_out}
        named = {text for text, _ in overruled | lost} if layer.rules.phrases else ()
        phrases += (phrase for phrase in layer.rules.phrases if normalise(phrase) not in named)
        overruled.update(_overruled_by(layer.claims))
        if not layer.is_pack:
            allowed.update(_overruled_by(term for term, own in layer.claims.items() if own[0].allows))
        unbiased |= layer.freed
    matcher = Matcher.layered([layer.rules.matcher for layer in layers], muted)
    sent = dict(islice(bias.items(), cap))
    overused = overused.within(sent) if overused and len(sent) < len(bias) else overused
    encoded, shares = msgspec.json.encode(sent), {token: shares[token] for token in shares.keys() & sent}
    rules = replace(layers[-1].rules, matcher=matcher, bias=encoded, phrases=tuple(dict.fromkeys(phrases)))
    return replace(rules, shared=SharedTokens(encoded, shares) if shares else None, overused=overused)


def _overruled_by(terms: Iterable[Term]) -> Iterator[Term]:
    """Yields the terms that these overrule. The name `Hope` leaves an entry for the word `hope` standing."""
    for text, case in terms:
        yield from {(text, True), (text, case)}
