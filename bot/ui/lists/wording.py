"""Describes entries and lists by what they do in chat."""

from collections.abc import Iterable, Sequence

from bot import packs
from bot.admin.finding import FoundEntry
from bot.admin.lists import EmptyListError, ListPage, PackRow
from bot.admin.overruling import Allowance
from bot.admin.overview import EntryEffect, EntryView
from bot.bias import scopes
from bot.bias.bias_map import BiasStatus
from bot.bias.doubts import Doubt
from bot.bias.entries import Entry
from bot.patterns.replacements import choices
from bot.presets.export import Export
from bot.ui import markdown as md
from bot.ui import places, summary
from bot.ui.respond import fit

SHOWN_FORMS = 6
SHOWN_MEANT = 5  # Each has a button, and a row holds five.
_SHOWN_LISTS = 8
_SHOWN_ALLOWANCES = 2

_EFFECTS = {
    EntryEffect.NEVER: "**never shows** in my replies",
    EntryEffect.AVOIDED: "is **avoided**, but let through if I find no other way to say it",
    EntryEffect.BLOCKED: "is **blocked only as spelled**, and only on models like this one",
    EntryEffect.RARER: "becomes **rarer**, but can still show",
    EntryEffect.NOTED: "is **named in a note** once I overuse it, since no bias works on this model",
    EntryEffect.LIKELIER: "becomes **likelier**",
    EntryEffect.DOUBTFUL: "**probably does nothing**: this provider seems to ignore nudges. "
    "A banned word holds",
    EntryEffect.ALLOWED: "is **allowed**, whatever a wider list says",
    EntryEffect.OVERRULED: "is **overruled** here by a later list",
    EntryEffect.WAITING: "**waits** for a provider",
    EntryEffect.PAUSED: "is **paused**",
}
REMEDIES = {
    Doubt.PATTERN_AS_TEXT: "looks like a pattern, but is sought as plain text. Add it again without `match`",
    Doubt.REGEX_WITHOUT_SLASHES: "looks like a regex, but is sought as it is written. "
    "Put it between slashes: `/smirk(s|ed)?/`",
    Doubt.PLACEHOLDER: "is sought with its placeholder as written. A lone `*` stands for any one word",
    Doubt.SEVERAL_TERMS: "is sought as one term. Put commas between terms",
    Doubt.REMARK: "is sought with its brackets. Add the term alone",
    Doubt.LIMIT: "is sought with its number. Give the number in the option `limit`",
    Doubt.VALUE: "is sought with its number. Give the number as `bias`",
    Doubt.REPLACEMENT: "is sought as one term. Give the new text as `with`",
    Doubt.ACROSS_SENTENCES: "runs over a sentence's end, and a regex sees one sentence at a time. "
    "A phrase with `*` in it can do that",
}


def how_often(limit: int) -> str:
    return "once in a reply" if limit == 1 else f"once in {limit} replies"


def value(entry: Entry) -> str:
    if entry.limit:
        return how_often(entry.limit)
    if entry.replacement is not None:
        return "replaced" if entry.replacement else "deleted"
    if entry.is_exception:
        return "allowed"
    if entry.id.partition(":")[0] in packs.NAMES and entry.is_checked:
        return "avoided"
    return "ban" if entry.is_ban else f"{entry.value:+.3g}"


def effect(entry: Entry) -> str:
    if entry.limit:
        return f"is **allowed {value(entry)}**, and any further use {_past_limit(entry)}"
    if not entry.replacement:
        return f"**{value(entry)}**"
    return "is **replaced**" if packs.example_of(entry) else f"**becomes** {_choices(entry.replacement)}"


def _choices(replacement: str) -> str:
    return " or ".join(md.code(text, 40) if text else "nothing" for text in choices(replacement)[:4])


def _past_limit(entry: Entry) -> str:
    if entry.replacement is None:
        return "is banned" if entry.is_ban else "is avoided"
    return f"becomes {_choices(entry.replacement)}" if entry.replacement else "is deleted"


def name(entry: Entry, most: int = 50) -> str:
    if example := packs.example_of(entry):
        return f"the pattern in {md.code(example, 80)}"
    if entry.kind == "text":
        return md.code(entry.text, most)
    return f"id {entry.text}" + (f" = {md.code(entry.origin.text, 20)}" if entry.origin else "")


def option_label(entry: Entry) -> str:
    """Returns an entry's label as plain text, for a picker or an autocomplete."""
    if entry.kind == "text":
        return f"{md.visible(entry.text, 70)} ({value(entry)}, {entry.match})"
    return f"id {entry.text} {md.visible(entry.origin.text, 40) if entry.origin else ''} ({value(entry)})"


def _why_nothing(view: EntryView) -> str:
    if view.entry.is_exception:
        return "no other entry here catches anything in it, so it needs no exception"
    remedy = ". A ban would hold" if view.entry.value < 0 and view.entry.match != "exact" else ""
    if view.entry.match == "exact" and view.entry.is_ban:
        remedy = ". Added as a plain word, the ban would hold"
    if view.standing is BiasStatus.OVER_CAP:
        return f"the provider takes no more nudges{remedy}"
    if view.standing in (BiasStatus.NO_SAFE_TOKEN, BiasStatus.PATTERN):
        return f"it cannot be nudged without moving other words too{remedy}"
    if view.standing is BiasStatus.NO_VOCABULARY:
        return f"I do not know how this model spells words, unless `/model text` names a `tokenizer`{remedy}"
    return f"this model cannot be nudged on it{remedy}"


def _does(view: EntryView) -> str:
    if view.effect is EntryEffect.LIMITED:
        return effect(view.entry)
    if view.effect is EntryEffect.REPLACED:
        return effect(view.entry) if view.entry.replacement else "is **deleted** from my replies"
    return _EFFECTS.get(view.effect) or f"**does nothing**: {_why_nothing(view)}"


def _lets_through(entry: Entry) -> str:
    if entry.limit:
        return f"allows it {value(entry)}"
    return "allows it" if entry.is_exception else f"gives it the bias {value(entry)}"


def _does_apart_from(view: EntryView, allowed: Sequence[Allowance]) -> str:
    """Says what an entry does, and where other entries let it through."""
    if here := next((each for each in allowed if each.is_whole and each.is_here), None):
        saved = "is banned" if view.effect is EntryEffect.NEVER else _does(view)
        shows = "can show" if here.entry.value < 0 else "shows"
        return (
            f"{saved} elsewhere, but **{shows} here**: {places.name(here.scope)} {_lets_through(here.entry)}"
        )
    cases = [
        f"in {places.name(each.scope)}, which {_lets_through(each.entry)}"
        if each.is_whole
        else f"as {name(each.entry, 30)}, which {places.name(each.scope)} allows"
        for each in allowed[:_SHOWN_ALLOWANCES]
    ]
    if more := allowed[_SHOWN_ALLOWANCES:]:
        cases.append(f"in {md.count(len(more), 'more case')}")
    return _does(view) + (f", except {', and '.join(cases)}" if cases else "")


def _with_forms(entry: Entry, more: Sequence[str] = ()) -> str:
    forms = (*entry.forms, *more)
    return name(entry) + (f" (also {md.some(forms, SHOWN_FORMS)})" if forms else "")


def line(
    view: EntryView, caught: int = 0, *, with_source: bool = False, allowed: Sequence[Allowance] = ()
) -> str:
    entry, freed = view.entry, view.freed_forms
    named = _with_forms(entry, freed if entry.is_exception else ())
    parts = [
        f"{named}{', with those capitals only,' * entry.case} {_does_apart_from(view, allowed)}",
        f"⚠️ it overrules a wider entry, whose forms {md.some(freed, SHOWN_FORMS)} are no longer caught"
        if freed and not entry.is_exception
        else "",
        f"from {places.name(view.scope)}" if with_source else "",
        f"caught {caught:,}×" if caught else "",
        "⚠️ it was added for another model, and may mean other text now" * view.has_moved,
        f"⚠️ it {REMEDIES[view.doubt]}" if view.doubt and with_source else "",
    ]
    return "- " + " · ".join(filter(None, parts))


def meant(found: Sequence[FoundEntry]) -> str | None:
    """Lists the entries that stand for a text that was typed."""
    if not found:
        return None
    rows = (
        f"- {_with_forms(each.entry)} {effect(each.entry)} · comes from {places.name(each.scope)}"
        for each in found[:SHOWN_MEANT]
    )
    has_pack = any(scopes.parts(each.scope)[0] == "pack" for each in found[:SHOWN_MEANT])
    return md.lines(
        "It belongs to:",
        *rows,
        f"- … and {len(found) - SHOWN_MEANT:,} more" if found[SHOWN_MEANT:] else None,
        "A pack's entry cannot be removed. To allow it all the same, add it with `bias:0`." * has_pack,
    )


def _lists(listed: Iterable[str]) -> str:
    names = [places.name(scope) for scope in listed]
    return ", ".join(names[:_SHOWN_LISTS]) + " and more" * (len(names) > _SHOWN_LISTS)


def empty(error: EmptyListError) -> str:
    """Says that a list has no entries, and which packs and lists have some."""
    on, others = error.server.config.packs, [scope for scope, each in error.server.lists.items() if each]
    if not (on or others):
        return "The list is empty. Fill it with `/config logit-bias add` or `upload`."
    return md.lines(
        f"**There are no entries in {places.name(error.scope)} itself.**",
        f"Packs that are on: {md.some(on)}. `/config pack show` lists their entries." if on else None,
        f"Lists that have entries: {_lists(others)}. `channel` or `character` chooses one, "
        "and with neither it is the server's."
        if others
        else None,
    )


def exported(result: Export) -> str:
    losses = [f"- {loss}" for loss in result.losses]
    if result.is_empty:
        lead = "**That format holds none of this list's entries, so there is no file.** It does not carry:"
        return md.lines(lead, *losses, "`format:hushword` carries every entry.")
    if losses:
        return md.lines("**Here is the list.** The file does not carry:", *losses)
    return "**Here is the list.** The file carries all of it."


def _pack_line(pack: PackRow) -> str:
    caught = f" · caught {pack.caught:,}×" * bool(pack.caught)
    return f"- {summary.effects(pack.counts)} · from {places.name(pack.scope)}{caught}"


def page(result: ListPage, search: str) -> str:
    overview = result.overview
    others = _lists(scope for scope in overview.server.narrower if scope not in overview.where.scopes)
    elsewhere = f"Other lists: {others}." if others else None
    if not (result.rows or result.packs):
        if result.meant:
            return md.lines(f"No entry here holds {md.code(search)}.", meant(result.meant))
        if search:
            return md.lines(
                f"No entry holds {md.code(search)}. Search for less, or leave `search` out.", elsewhere
            )
        advice = "The list is empty. Fill it with `/config logit-bias add`, `upload` or `/config pack add`."
        return md.lines(advice, elsewhere)
    found = f" with {md.code(search, 30)}" if search else ""
    head = f"**{md.entries(result.counts.total)}{found}** here: {summary.effects(result.counts)}"
    hint = " `search` or `/config pack show` gives a pack's entries." * bool(result.packs)
    foot = md.lines(
        summary.obstacle(overview), elsewhere, f"-# Page {result.number + 1:,} of {result.last + 1:,}.{hint}"
    )
    rows = [line(view, caught, with_source=True) for view, caught in result.rows]
    return fitted(head, [*rows, *map(_pack_line, result.packs)], foot)


def fitted(head: str, rows: list[str], foot: str) -> str:
    """Joins the parts into one message, and shortens the longest rows until it fits."""
    while fit(text := md.lines(head, *rows, foot)) != text:
        longest = rows.index(max(rows, key=len))
        start, _, _ = rows[longest].rpartition(" · ")
        rows[longest] = (
            start if start and start.count("`") % 2 == 0 else "`".join(rows[longest].split("`")[:2]) + "`"
        )
    return text
