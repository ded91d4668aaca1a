"""`match:pattern` entries: wildcards and `/regex/`, both run by RE2 in linear time."""

from functools import lru_cache
from typing import Any

import re2

from bot.bias.text import SEPARATOR, has_letters, is_unspaced, key, readable
from bot.errors import UserError

_STAR = "xqwildcardqx"  # Letters, so that a star passes through folding as part of its word.
_MAX_MEMORY = 2 << 20
_TRIAL_TEXTS = ("", "a b.")


def is_regex(pattern: str) -> bool:
    return len(pattern) >= 2 and pattern[0] == pattern[-1] == "/"


def is_evident(term: str) -> bool:
    """Whether a term can only be meant as a pattern. `*sighs*` is emphasis, and `f*ck` a spelling."""
    if is_regex(term):
        return len(term) > 2
    words = term.split() if "*" in term else []
    has_ending = any(word[-1] == "*" and word[:-1].isalpha() for word in words)
    return has_ending and not any(word[0] == "*" for word in words)


def needs_sentences(pattern: str) -> bool:
    """Whether a hit can be of any length. Without spaces between words, a star has no end either."""
    return is_regex(pattern) or is_unspaced(pattern)


def options(max_memory: int = _MAX_MEMORY) -> Any:
    chosen = re2.Options()
    chosen.log_errors = False
    chosen.never_capture = True
    chosen.max_mem = max_memory
    return chosen


def compile_regex(source: str, flags: str = "") -> Any:
    try:
        return re2.compile(flags + source, options())
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("`", "'").replace(flags, "", 1)
        raise UserError(
            f"That regex is not valid: `{reason[:150]}`. "
            "The syntax is RE2's, which has no look-around and no back-references."
        ) from None


def sentence_regex(pattern: str) -> Any:
    """For a pattern that `needs_sentences`: a regex over one sentence."""
    if is_regex(pattern):
        return compile_regex(pattern[1:-1], "(?i)")
    return compile_regex(re2.escape(readable(_starred_key(pattern))).replace(_STAR, r"\pL*"))


@lru_cache(maxsize=256)
def capturing_regex(pattern: str) -> Any:
    """For a `/regex/` that has passed `check`: the same with its groups."""
    chosen = options()
    chosen.never_capture = False
    return re2.compile("(?i)" + pattern[1:-1], chosen)


def key_regex(pattern: str) -> tuple[str, int]:
    """For any other: a regex over a text's key, and how many units a hit has."""
    units = _starred_key(pattern).strip(SEPARATOR).split(SEPARATOR)
    # Units hold either letters or none, so "more of this unit" is "any letters".
    any_word = r"[0-9a-z\x{aa}-\x{1fff}\x{2c00}-\x{2dff}\x{3040}-\x{d7ff}][^\x00]*"
    parts = (any_word if unit == _STAR else re2.escape(unit).replace(_STAR, r"[^\x00]*") for unit in units)
    return r"\x00" + r"\x00".join(parts) + r"\x00", len(units)


def check(pattern: str) -> None:
    if is_regex(pattern):
        compiled = sentence_regex(pattern)
        matches_nothing = any(m.start() == m.end() for t in _TRIAL_TEXTS for m in compiled.finditer(t))
    else:
        matches_nothing = not has_letters(pattern)
        if needs_sentences(pattern):
            sentence_regex(pattern)
    if matches_nothing:
        raise UserError(
            "That pattern matches the empty text, so it would stop every reply. "
            "Give it letters that must be there, as in `eye* glint*`."
        )


def _starred_key(pattern: str) -> str:
    return key(re2.sub(r"\*+", _STAR, pattern))
