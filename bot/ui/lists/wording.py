"""Entries, and changes to a list, by what they do in chat."""

from collections.abc import Iterator, Sequence

from bot import packs
from bot.admin.changes import Change
from bot.admin.files import UncertainReadingError, Upload
from bot.admin.lists import Page, Removal
from bot.admin.overview import Effect, EntryView
from bot.bias import scopes
from bot.bias.bias_map import Standing
from bot.bias.doubts import Doubt
from bot.bias.entries import Entry
from bot.bias.replacements import choices
from bot.presets.reading import Skip
from bot.ui import markdown as md
from bot.ui import places, summary
from bot.ui.respond import fit

SKIPS_IN_MESSAGE = 5
_SHOWN_WARNINGS = 3
_SHOWN_FORMS = 6

_EFFECTS = {
    Effect.NEVER: "**never shows** in my replies",
    Effect.AVOIDED: "is **avoided**, but let through if I find no other way to say it",
    Effect.BLOCKED: "is **blocked only as spelled**, and only on models like this one",
    Effect.RARER: "becomes **rarer**, but can still show",
    Effect.LIKELIER: "becomes **likelier**",
    Effect.DOUBTFUL: "**probably does nothing**: this provider seems to ignore nudges. A banned word holds",
    Effect.ALLOWED: "is **allowed**, whatever a wider list says",
    Effect.OVERRULED: "is **overruled** here by a later list",
    Effect.WAITING: "**waits** for a provider",
    Effect.PAUSED: "is **paused**",
}
_REMEDIES = {
    Doubt.PATTERN_AS_TEXT: "looks like a pattern, but is sought as plain text. Add it again without `match`",
    Doubt.REGEX_WITHOUT_SLASHES: "looks like a regex, but is sought as it is written. "
    "Put it between slashes: `/smirk(s|ed)?/`",
    Doubt.PLACEHOLDER: "is sought with its placeholder as written. A lone `*` stands for any one word",
    Doubt.SEVERAL_TERMS: "is sought as one term. Put commas between terms",
    Doubt.REMARK: "is sought with its brackets. Add the term alone",
    Doubt.VALUE: "is sought with its number. Give the number as `bias`",
    Doubt.REPLACEMENT: "is sought as one term. Give the new text as `with`",
    Doubt.ACROSS_SENTENCES: "runs over a sentence's end, and a regex sees one sentence at a time. "
    "A phrase with `*` in it can do that",
}


def value(entry: Entry) -> str:
    if entry.replacement is not None:
        return "replaced" if entry.replacement else "deleted"
    if entry.is_exception:
        return "allowed"
    return "ban" if entry.is_ban else f"{entry.value:+.3g}"


def effect(entry: Entry) -> str:
    if not entry.replacement:
        return f"**{value(entry)}**"
    if packs.example_of(entry):
        return "is **replaced**"
    return "**becomes** " + " or ".join(
        md.code(text, 40) if text else "nothing" for text in choices(entry.replacement)[:4]
    )


def name(entry: Entry, most: int = 50) -> str:
    if example := packs.example_of(entry):
        return f"the pattern in {md.code(example, 80)}"
    if entry.kind == "text":
        return md.code(entry.text, most)
    return f"id {entry.text}" + (f" = {md.code(entry.origin.text, 20)}" if entry.origin else "")


def option_label(entry: Entry) -> str:
    """Plain text, for a picker or an autocomplete."""
    if entry.kind == "text":
        return f"{md.visible(entry.text, 70)} ({value(entry)}, {entry.match})"
    return f"id {entry.text} {md.visible(entry.origin.text, 40) if entry.origin else ''} ({value(entry)})"


def _why_nothing(view: EntryView) -> str:
    if view.entry.is_exception:
        return "no other entry here bans all of it, so it needs no exception"
    remedy = ". A ban would hold" if view.entry.value < 0 and view.entry.match != "exact" else ""
    if view.entry.match == "exact" and view.entry.is_ban:
        remedy = ". Added as a plain word, the ban would hold"
    if view.standing is Standing.OVER_CAP:
        return f"the provider takes no more nudges{remedy}"
    if view.standing in (Standing.NO_SAFE_TOKEN, Standing.PATTERN):
        return f"it cannot be nudged without moving other words too{remedy}"
    if view.standing is Standing.NO_VOCABULARY:
        return f"I do not know how this model spells words, unless `/model text` names a `tokenizer`{remedy}"
    return f"this model cannot be nudged on it{remedy}"


def _does(view: EntryView) -> str:
    if view.effect is Effect.REPLACED:
        return effect(view.entry) if view.entry.replacement else "is **deleted** from my replies"
    return _EFFECTS.get(view.effect) or f"**does nothing**: {_why_nothing(view)}"


def line(view: EntryView, caught: int = 0, *, with_source: bool = False) -> str:
    entry = view.entry
    forms = f" (also {md.some(entry.forms, _SHOWN_FORMS)})" if entry.forms else ""
    parts = [
        f"{name(entry)}{forms}{', with those capitals only,' * entry.case} {_does(view)}",
        f"from {places.name(view.scope)}" if with_source else "",
        f"caught {caught:,}×" if caught else "",
        "⚠️ it was added for another model, and may mean other text now" * view.has_moved,
        f"⚠️ it {_REMEDIES[view.doubt]}" if view.doubt and with_source else "",
    ]
    return "- " + " · ".join(filter(None, parts))


def _warnings(result: Change) -> Iterator[str]:
    if result.common_bans:
        yield (
            f"{md.some(result.common_bans)}: banning a very common word spoils most replies. "
            "`/config logit-bias undo` takes it back."
        )
    if result.bystanders:
        yield f"`match:tokens` also hits {bystanders(result.bystanders)}."
    for entry, words in result.spoiled[:_SHOWN_WARNINGS]:
        yield (
            f"The replacement for {name(entry)} holds {md.code(words, 30)}, which is banned, so it will be "
            "mended in its turn. Add the term again with another `with`."
        )
    for entry, doubt in result.doubtful[:_SHOWN_WARNINGS]:
        yield f"{name(entry)} will hardly ever match: it {_REMEDIES[doubt]}."
    if rest := result.doubtful[_SHOWN_WARNINGS:]:
        yield f"Nor will {md.some(entry.text for entry, _ in rest)}. `/config logit-bias list` says why."


def bystanders(words: Sequence[str]) -> str:
    return f"{md.count(len(words), 'other common word')}: {md.some(words)}"


def _lead(result: Change) -> list[str | None]:
    scope, counts = result.overview.where.scope, result.counts
    place = "" if scope == scopes.SERVER else f"In {places.name(scope)}:"
    if counts.total <= len(result.shown):
        return [place, *map(line, result.shown)]
    some = md.some((view.entry.text for view in result.shown), len(result.shown))
    head = f"**Of {counts.total:,} terms: {summary.effects(counts)}.** The first are {some}."
    return [f"{place} {head}".lstrip()]


def change(result: Change, skipped: int | None = None) -> str:
    counted = f"**Added {result.added:,}**, updated {result.updated:,}, unchanged {result.unchanged:,}"
    counted += "" if skipped is None else f", skipped {skipped:,}"
    counted += f", removed {result.removed:,}." if result.removed else "."
    forms = [form for each in result.other_forms.values() for form in each]
    number = next((view.entry.text for view in result.shown if view.entry.kind == "token_id"), None)
    return md.lines(
        *_lead(result),
        f"**The {len(result.mild_ids):,} that are not banned can still show.** The button bans them."
        if len(result.mild_ids) > len(result.shown)
        else None,
        *(f"⚠️ {warning}" for warning in _warnings(result)),
        f"This does not cover {md.some(forms, 2 * _SHOWN_FORMS)}. The button adds them." if forms else None,
        f'A bare number is a token id. For the number as text, put it in quotes: `"{number}"`.'
        if number and skipped is None
        else None,
        summary.obstacle(result.overview),
        f"-# {counted}",
    )


def upload(result: Upload) -> str:
    held = [entry.text for entry in result.held_back]
    offered = ", ".join(f"{name(entry)} {effect(entry)}" for entry in result.offered[:_SHOWN_WARNINGS])
    return md.lines(
        change(result.change, len(result.skipped)),
        " ".join((f"Read {result.kind}.", *result.notes)),
        f"⚠️ Held back {md.some(held)}: banning a very common word spoils most replies. Confirm below."
        if held
        else None,
        f"It suggests {md.count(len(result.offered), 'replacement')}: {offered}. The button uses them."
        if offered
        else None,
        "The file's rows hold only as they are spelled, and not on every model. "
        "The button makes them whole words, except the very common ones."
        if result.single_token_ids
        else None,
        "The attached file says why each row was skipped."
        if len(result.skipped) > SKIPS_IN_MESSAGE
        else skips(result.skipped),
    )


def uncertain(found: UncertainReadingError) -> str:
    return md.lines(
        f"**Nothing is saved yet: I am not sure that this is a list of words.** {found}",
        f"Read as {found.kind}, it has {md.entries(found.count)}, which begin:",
        *(f"- {name(entry)} {effect(entry)}" for entry in found.first),
    )


def skips(skipped: Sequence[Skip]) -> str:
    return "\n".join(
        f"Skipped {place}: {reason[:1].lower()}{reason[1:].removesuffix('.')}." for place, reason in skipped
    )


def removal(result: Removal) -> str:
    scope = result.overview.where.scope
    return md.lines(
        f"**Removed {md.entries(len(result.removed))}** from {places.name(scope)}: "
        f"{md.some(entry.text for entry in result.removed)}.",
        f"Not in the list: {md.some(result.not_found)}." if result.not_found else None,
        summary.UNDO,
    )


def elsewhere(scope: str) -> str:
    kind, _ = scopes.parts(scope)
    remedies = {
        "pack": "To allow it all the same, add it with `bias:0`.",
        "": "Leave `channel` and `character` out to remove it there, or allow it here with `bias:0`.",
    }
    return f"⚠️ That comes from {places.name(scope)}. {remedies.get(kind, f'Give that as `{kind}`.')}"


def page(result: Page, search: str) -> str:
    overview = result.overview
    others = [places.name(scope) for scope in overview.server.narrower if scope not in overview.where.scopes]
    elsewhere = f"Other lists: {', '.join(others[:8])}{' and more' * (len(others) > 8)}." if others else None
    if not result.rows:
        if search:
            return md.lines(
                f"No entry holds {md.code(search)}. Search for less, or leave `search` out.", elsewhere
            )
        empty = "The list is empty. Fill it with `/config logit-bias add`, `upload` or `/config pack add`."
        return md.lines(empty, elsewhere)
    found = f" with {md.code(search, 30)}" if search else ""
    head = f"**{md.entries(result.counts.total)}{found}** here: {summary.effects(result.counts)}"
    foot = md.lines(
        summary.obstacle(overview), elsewhere, f"-# Page {result.number + 1:,} of {result.last + 1:,}."
    )
    return fitted(head, [line(view, caught, with_source=True) for view, caught in result.rows], foot)


def fitted(head: str, rows: list[str], foot: str) -> str:
    """In one message. The ends of the longest rows give way."""
    while fit(text := md.lines(head, *rows, foot)) != text:
        longest = rows.index(max(rows, key=len))
        start, _, _ = rows[longest].rpartition(" · ")
        rows[longest] = (
            start if start and start.count("`") % 2 == 0 else "`".join(rows[longest].split("`")[:2]) + "`"
        )
    return text
