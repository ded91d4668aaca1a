"""Makes the entry that allows, bans, limits, nudges or replaces a term. All of it may block."""

import re
from typing import Literal

from msgspec.structs import replace

from bot import packs
from bot.bias import terms
from bot.bias.entries import BAN, CHECKED_FROM, Entry, id_entry, text_entry, with_limit, with_replacement
from bot.errors import UserError
from bot.patterns import replacements
from bot.text.words import is_unspaced

Action = Literal["allow", "ban", "limit", "nudge", "replace"]

LIMIT = 5
NUDGE = -5
_DASH = re.compile("[—―–]+|--")


def phrase(copied: str) -> Entry:
    """Returns words from a reply as one term, even if they hold commas."""
    return text_entry(terms.trimmed_phrase(copied), BAN, "word")


def subject(rule: Entry | None, words: str, action: Action) -> Entry:
    """Returns what a correction of a hit is about: its rule, or the words where the rule is no term."""
    if action in ("limit", "nudge") and rule and not is_term(rule):
        raise UserError(
            "That rule finds a shape and not a term, so it can only be allowed, banned or replaced."
        )
    if rule is None or rule.is_repeat or (action == "replace" and _is_one_wording(rule, words) and words):
        return phrase(words)
    is_whole = is_term(rule) or action == "allow" or (action == "ban" and rule.replacement is not None)
    return rule if is_whole else phrase(label_of(rule, words))


def is_term(rule: Entry) -> bool:
    """Tells whether the rule's text means something to a reader, unlike a pack's pattern or its repeats."""
    return not (rule.is_repeat or packs.example_of(rule))


def _is_one_wording(rule: Entry, words: str) -> bool:
    """Tells whether a replacement for these words would fit no other form. A name's forms follow the name."""
    return bool(rule.forms) and not (rule.is_pack_name and words.strip().lower() == rule.text.lower())


def corrected(
    term: Entry, action: Action, replacement: str = "", limit: int = LIMIT, bias: float | None = None
) -> Entry:
    """Returns a new entry for the term. A phrase has no token to nudge, so it gets the mildest check."""
    is_one_word = " " not in term.text and not is_unspaced(term.text) and term.match != "pattern"
    nudge = bias if bias is not None else NUDGE if is_one_word else CHECKED_FROM
    value = {"allow": 0, "nudge": nudge, "limit": term.value if term.limit else BAN}.get(action, BAN)
    if term.kind == "token_id":
        new = id_entry(int(term.text), value, term.origin)
    else:
        new = replace(text_entry(term.text, value, term.match), case=term.case)
    if action == "replace":
        return replace(with_replacement(new, replacements.unquote(replacement)), limit=term.limit)
    keeps_replacement = action == "limit" or (
        action == "ban" and term.is_english
    )  # A pack's edit stays free.
    if keeps_replacement and term.replacement is not None:
        new = with_replacement(new, term.replacement)
    return with_limit(new, limit) if action == "limit" else new


def label_of(rule: Entry | None, words: str) -> str:
    """Names a rule for people: by its term, or by the words that it caught if it has many forms."""
    if rule and packs.example_of(rule) and rule.replacement is not None and (dash := _DASH.search(words)):
        return dash[0]  # Its pattern takes the letters beside it too.
    return (
        rule.text if rule and is_term(rule) and not _is_one_wording(rule, words) else words.strip() or words
    )
