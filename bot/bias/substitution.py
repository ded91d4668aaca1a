"""Putting other words in the place of hits, so that the sentence around them still reads well."""

import re
from collections.abc import Sequence

from bot.bias import replacements
from bot.bias.draft import Edit
from bot.bias.entries import Entry
from bot.bias.markdown import View
from bot.bias.matcher import Matcher
from bot.bias.replacements import capitalised
from bot.bias.scanner import Hit, all_hits
from bot.bias.text import has_letters, is_unspaced

_OPENERS = r"""*_~|"“'‘(\["""
_ARTICLE = re.compile(rf"(?<![^\s{_OPENERS}])(an?|An?|AN)([*_~]* [{_OPENERS}]*)\Z")
_VOWEL_SOUND = re.compile(
    r"(?i:(?!uni(?![mnd])|us[aeu]|ut[eio]|ur[aei]|ubi|eu|ew|onc?e\b)[aeiouéè]|hour|hon[eo]|heir)|8|1[18]\b|[FHLMNRSX][A-Z]{1,2}\b"
)
_STARTS_CLAUSE = re.compile(rf"(?:\A|[.!?…:]\S* |\n|(?<!\S)[\"“‘(])[{_OPENERS}\s]*\Z")
_ENDS_CLAUSE = re.compile(r"""[.,;:!?…)\]”’]|[*_~|"']+(?!\w)|\s*\Z|\n""")
_EMPTIED_SPAN = re.compile(
    r"""(?<![^\s(])(\*{1,3}|_{1,2}|~~|\|\||")\0[.,!?…]*\1|\(\0[.,!?…]*\)|“\0[.,!?…]*”"""
)
_LOOK = 12  # Characters on each side of a hit that tidying may touch.


def begins_sentence(view: View, position: int) -> bool:
    """Also of speech inside another sentence."""
    start = view.sentence_start(position)
    start += len(view.line_prefix(start))
    return bool(_STARTS_CLAUSE.search(view.written[max(start, position - _LOOK) : position])) and (
        position - start <= _LOOK or has_letters(view.written[position - _LOOK : position])
    )


def replacement_for(entry: Entry, view: View, hit: Hit, seed: int) -> Edit | None:
    said, is_first = view.written[hit.start : hit.end], begins_sentence(view, hit.start)
    text = replacements.result(
        entry.text,
        entry.replacement or "",
        said,
        is_regex=entry.is_regex,
        seed=seed,
        begins_sentence=is_first,
    )
    return None if text is None else Edit(hit.start, hit.end, text)


def replace_all(matcher: Matcher, text: str, seed: int = 0) -> str:
    """A finished text after its replacements. Its other hits are left as they are."""
    view, edits = View.of(text), list[Edit]()
    for hit in sorted(all_hits(matcher, text), key=lambda hit: (hit.start, -hit.end)):
        entry, is_free = matcher.replacing.get(hit.entry_id), not edits or hit.start >= edits[-1].end
        if entry and is_free and (edit := replacement_for(entry, view, hit, seed)):
            edits.append(edit)
    return substituted(view, 0, len(text), edits) if edits else text


def substituted(view: View, start: int, end: int, edits: Sequence[Edit]) -> str:
    """`view.written[start:end]` with these edits, which are in order and do not overlap."""
    text, done = view.written, ""
    following = text[start : edits[0].start]
    for edit, until in zip(edits, [*(later.start for later in edits[1:]), end], strict=True):
        done += following
        new, following = edit.text, text[edit.end : until]
        if has_letters(text[edit.start : edit.end]):  # A ban on a mark itself is meant to take the mark.
            closers, openers = view.marks_across(edit.start, edit.end)
            following = (closers + openers) * (not any(mark in new for mark in closers + openers)) + following
        head, before = done[:-_LOOK], done[-_LOOK:]
        if new:
            before, new, following = _fitted(before, new, following, is_last=until == end)
        else:
            is_first = begins_sentence(view, edit.start)
            was_capital = text[edit.start : edit.end].lstrip("*_")[:1].isupper()
            before, following = _closed_up(before, following, is_first, is_last=until == end)
            following = capitalised(following) if is_first and was_capital else following
        done = head + _with_article(before, new + following) + new
    return done + following


def _fitted(before: str, new: str, after: str, *, is_last: bool) -> tuple[str, str, str]:
    """`a — b` with a comma for the dash is `a, b`."""
    if new[0] in ",.;:!? ":
        before = before.rstrip(" ")
    if new[-1] == " ":
        after = after.lstrip(" ")
        if _ENDS_CLAUSE.match(after) and (after or is_last):
            new = new.rstrip(" ")
    if new.rstrip()[-1:] in (".", "!", "?") and not has_letters(new):
        after = capitalised(after)
    return before, new, after


def _closed_up(before: str, after: str, is_first: bool, *, is_last: bool) -> tuple[str, str]:
    """The two sides of a deleted term, without the spaces, commas and marks that only it needed."""
    before, _, after = _EMPTIED_SPAN.sub("\0", f"{before}\0{after}").partition("\0")
    if is_first:
        return before, re.sub(r"\A[ ,;:.!?…—–]+", "", after)
    if before[-1:].isalnum() and after[:1].isalnum():
        return before + " " * (not is_unspaced(before[-1] + after[0])), after
    if before.rstrip(" ").endswith(",") and after.startswith(","):
        return before.rstrip(" ")[:-1], after[1:]
    if _ENDS_CLAUSE.match(after) and (after or is_last):
        return before.rstrip(" ").removesuffix(",") if after[:1] in ".!?…" else before.rstrip(" "), after
    return before, after.lstrip(" ") if re.search(rf"(?:\A|\s)[{_OPENERS}]*\Z", before) else after


def _with_article(before: str, following: str) -> str:
    found, word = _ARTICLE.search(before), following.lstrip("*_~|\"“'‘([")
    if found is None or not word[:1].isalnum() or not word[:1].isascii():
        return before
    is_shouted = found[1] == "AN" or (found[1] == "A" and word[:2].isupper())
    ending = ("N" if is_shouted else "n") * bool(_VOWEL_SOUND.match(word.lower() if is_shouted else word))
    return before[: found.start()] + found[1][0] + ending + found[2]
