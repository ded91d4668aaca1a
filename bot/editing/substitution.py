"""Puts other words in the place of hits, so that the sentence around them still reads well."""

import re
from collections.abc import Iterable, Sequence

from bot.bias.entries import Entry
from bot.editing import dashes, joints
from bot.editing.draft import Edit
from bot.matching.hits import Hit
from bot.matching.matcher import Matcher
from bot.matching.scanner import all_hits
from bot.patterns import replacements
from bot.patterns.replacements import capitalised
from bot.text import addresses, korean
from bot.text.names import derived_forms
from bot.text.view import View
from bot.text.words import has_letters, is_markup, is_unspaced, key, normalise

_OPENERS = r"""*_~|"“'‘(\["""
_ARTICLE = re.compile(rf"(?:(?<![^\s—–…{_OPENERS}])|(?<=--|\.\.))(an?|An?|AN)([*_~]* [{_OPENERS}]*)\Z")
_VOWEL_SOUND = re.compile(
    r"(?i:(?!uni(?![mnd])|us[aeu]|ut[eio]|ur[aei]|ubi|eu|ew|onc?e\b)[aeiouéè]|hour|hon[eo]|heir)"
    r"|8|1[18]\b|[FHLMNRSX](?![AEIOU])[A-Z]{1,2}\b"
)
_STARTS_CLAUSE = re.compile(rf"(?:\A|[.!?…:][^\w\s]* |\n|(?<!\S)[\"“‘(>#-])[{_OPENERS}\s]*\Z")
_ENDS_CLAUSE = re.compile(r"""[.,;:!?…)\]”’]|[*_~|"']++(?!\w)|\s*\Z|\n""")
_STAMMER = re.compile(r"\b([A-Z][a-z]?)-(?:\1-)*\Z")
_TAGS = re.compile(r"(?:<(?:i|b|em|strong|q|u|span|font)\b[^<>]{0,200}>)+")
_PUNCTUATION = re.compile(r"[.,!?…]*")
GAP = "…"  # Stands where words were taken out.
CHAINED = 3  # How often one place may be replaced, where one entry writes what another replaces.
_LOOK = 12  # Characters on each side of a hit that tidying may touch.


def begins_sentence(view: View, position: int) -> bool:
    """Tells whether a sentence, or speech inside another sentence, begins at `position`."""
    start = view.sentence_start(position)
    start += len(view.line_prefix(start))
    before = view.plain(start, max(start, position)).text
    return bool(_STARTS_CLAUSE.search(before[-_LOOK:])) and (
        len(before) <= _LOOK or has_letters(before[-_LOOK:])
    )


def replacement_for(entry: Entry, view: View, hit: Hit, seed: int) -> Edit | None:
    """Returns the edit that replaces a hit, or None if none fits. A dash that stays gets a no-op edit."""
    plain, is_first = view.plain(hit.start, hit.end), begins_sentence(view, hit.start)
    said = plain.text
    replacement = _for_form(entry, said)
    if replacement is None:
        return None
    text = replacements.result(
        entry.text, replacement, said, is_regex=entry.is_regex, seed=seed, begins_sentence=is_first
    )
    if text is not None and entry.match != "pattern" and korean.ends_in_hangul(key(entry.text)[:-1]):
        text = korean.attached(text, normalise(said).removeprefix(normalise(entry.text)))
    if text is not None and (dash := dashes.turned_into_comma(said, text)):
        start, end = view.whole(*plain.place(*dash))
        mark = dashes.mark_for(
            view, start, end, is_first=begins_sentence(view, start), may_stay=not entry.is_ban
        )
        return Edit(start, end, view.written[start:end] if mark is None else mark)
    inner = addresses.find(view.seen, hit.start, hit.end)
    kept = [view.seen[first:last] for first, last in inner if hit.start < first < last < hit.end]
    if text is None or not all(map(text.count, kept)):
        return None
    return with_stammer(view, Edit(hit.start, hit.end, text))


def is_overruled(hit: Hit, others: Iterable[Hit], matcher: Matcher) -> bool:
    """Tells whether a pack's hit holds that of a list's own replacement, which then counts instead."""
    own = (each for each in others if not each.is_preference and each.entry_id in matcher.replacing)
    return hit.is_preference and any(hit.start <= each.start and each.end <= hit.end for each in own)


def with_stammer(view: View, edit: Edit) -> Edit:
    """Grows the edit over a stammer, so that `E-Elara` becomes `J-Judith`."""
    found = _STAMMER.search(view.written, max(0, edit.start - _LOOK), edit.start)
    if not (found and edit.text[:1].isalpha() and view.written.startswith(found[1], edit.start)):
        return edit
    return Edit(found.start(), edit.end, f"{edit.text[: len(found[1])]}-" * found[0].count("-") + edit.text)


def _for_form(entry: Entry, said: str) -> str | None:
    """Returns the replacement for this form, or None to have it mended: `smirked` must not become `grin`."""
    forms = [normalise(form) for form in entry.forms] if entry.replacement else []
    if normalise(said) not in forms:
        return entry.replacement
    own = dict(zip(forms, entry.form_replacements, strict=False)).get(normalise(said))
    # Only a pack's own stand-ins are known to give a word for a people: `Spain` gives no `Spainian`.
    derived = list(map(normalise, derived_forms(entry.text)))[: None if entry.is_pack_name else 1]
    names = replacements.choices(entry.replacement or "")
    if own is None and entry.case and normalise(said) in derived and all(map(is_one_name, names)):
        return "|".join(derived_forms(name)[derived.index(normalise(said))] for name in names)
    return own


def is_one_name(text: str) -> bool:
    return text.isalpha() and text[0].isupper()


def writes_itself(matcher: Matcher, entry: Entry) -> bool:
    """Whether the entry hits its own replacement, which would grow each time that it is replaced."""
    texts = replacements.fixed_texts(entry.replacement or "", is_regex=entry.is_regex)
    return any(hit.entry_id == entry.id for text in texts for hit in all_hits(matcher, text))


def substituted(view: View, start: int, end: int, edits: Sequence[Edit]) -> str:
    """Returns `view.written[start:end]` with these edits, which are in order and do not overlap."""
    text, done = view.written, ""
    edits = [_with_emptied_spans(view, edit, start, end) for edit in _merged(text, edits)]
    following = text[start : edits[0].start]
    for edit, until in zip(edits, [*(later.start for later in edits[1:]), end], strict=True):
        done += following
        said, new, following = text[edit.start : edit.end], edit.text, text[edit.end : until]
        # A ban on a mark itself is meant to take the mark, and a regex's group may bring marks along.
        with_spans = has_letters(view.seen[edit.start : edit.end]) and set(new).isdisjoint(_marks(view, edit))
        following = "".join(view.marks_across(edit.start, edit.end, with_spans=with_spans)) + following
        head, before, is_first = done[:-_LOOK], done[-_LOOK:], begins_sentence(view, edit.start)
        if new:
            before, new, following = _fitted(before, new, following, is_first, is_last=until == end)
        elif not is_markup(said):
            before, following = _closed_up(before, following, is_first, is_last=until == end)
            following = capitalised(following) if is_first and said != said.lower() else following
        done = head + _with_article(before, new + following) + new
    return done + following


def _marks(view: View, edit: Edit) -> set[str]:
    """Returns the first characters of the marks that open or close a span inside the edit."""
    crossing = set(view.spans_at(edit.start)) ^ set(view.spans_at(edit.end))
    return {mark[0] for span in crossing for mark in (span.opener, span.closer)} | {"]"}


def _merged(text: str, edits: Sequence[Edit]) -> list[Edit]:
    """Joins like edits that are neighbours: `very, very` is one deletion, and `——` one dash."""
    merged: list[Edit] = []
    for edit in edits:
        last = merged[-1] if merged else None
        if (
            last
            and last.text == edit.text
            and not has_letters(edit.text)
            and not text[last.end : edit.start].strip(" ,")
        ):
            merged[-1] = Edit(last.start, edit.end, edit.text)
        else:
            merged.append(edit)
    return merged


def _with_emptied_spans(view: View, edit: Edit, least: int, most: int) -> Edit:
    """Grows the edit over the marks of each span in which it leaves nothing."""
    text, (start, end, new) = view.written, edit
    for span in reversed(view.spans_at(end)) if has_letters(text[start:end]) else ():
        stop = _PUNCTUATION.match(text, end)
        is_wrapped = not new and span.start + len(span.opener) == start and span.start >= least
        if not (
            stop and (span.start >= start or is_wrapped) and text.startswith(span.closer, stop.end(), most)
        ):
            continue
        if span.is_link:  # Its address stays, so it needs a label.
            new = span.opener * (span.start >= start) + (new or GAP)
        else:
            start, end, new = min(start, span.start), stop.end() + len(span.closer), new + stop[0].strip(",")
    return Edit(start, end, new)


def _fitted(before: str, new: str, after: str, is_first: bool, *, is_last: bool) -> tuple[str, str, str]:
    """Fits the spaces and punctuation around a replacement: `a — b` with a comma for the dash is `a, b`."""
    if new in (joints.OPENING, ") ", "), "):
        return before.rstrip(" "), new, after.lstrip(" ")
    if new.strip() == dashes.ELLIPSIS:  # It ends no sentence, and may begin one.
        after = after.lstrip(" ") if is_first or new[-1] == " " else after
        return before if is_first else before.rstrip(" ,"), new, after
    if new[0] in ",.;:!?" and not has_letters(new):
        if is_first:
            return before, "", after.lstrip(" ")
        before = before.rstrip(" ,")
        new = new[1:] if before.endswith(("?", "!", ".", "…")) else new
    elif new[0] in ",.;:!? ":
        before = before.rstrip(" ")
    if new.endswith(" "):
        after = after.lstrip(" ")
        if _ENDS_CLAUSE.match(after) and (after or is_last):
            new = new.rstrip(" ")
    if new.rstrip()[-1:] in (".", "!", "?") and not has_letters(new):
        tags = _TAGS.match(after)
        after = tags[0] + capitalised(after[tags.end() :]) if tags else capitalised(after)
    return before, new, after


def _closed_up(before: str, after: str, is_first: bool, *, is_last: bool) -> tuple[str, str]:
    """Returns the two sides of a deleted term, without the spaces and commas that only it needed."""
    left = before.rstrip(" ")
    if is_first:
        return before, re.sub(r"\A(?:[ ,;!?…—–]|[.:](?![\w/]))+", "", after)
    if left[-1:] in (",", "—", "–") and after.lstrip(" ").startswith(left[-1]):
        return left[:-1].rstrip(" "), " " + after.lstrip(" ")[1:].lstrip(" ")
    if left.endswith((";", ":")) and after.startswith(","):
        return left, after[1:]
    if _ENDS_CLAUSE.match(after) and (after or is_last):
        return left.removesuffix(",") if after[:1] in ".!?…" else left, after
    if re.search(rf"(?:\A|\s)[{_OPENERS}]*\Z", before):
        return before, after.lstrip(" ")
    touches = after[:1] not in ("", " ") and before[-1] not in "—–" and not is_unspaced(before[-1] + after[0])
    return before + " " * touches, after


def _with_article(before: str, following: str) -> str:
    found, word = _ARTICLE.search(before), following.lstrip("*_~|\"“'‘([")
    if found is None or not word[:1].isalnum() or not word[:1].isascii():
        return before
    head = before[: found.start()]
    is_shouted = found[1] == "AN" or (found[1] == "A" and word[:2].isupper())
    if found[1] == "A" and not is_shouted and not _STARTS_CLAUSE.search(head):
        return before  # A letter, as in `vitamin A`.
    ending = ("N" if is_shouted else "n") * bool(_VOWEL_SOUND.match(word.lower() if is_shouted else word))
    return head + found[1][0] + ending + found[2]
