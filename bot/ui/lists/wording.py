"""Entries, and changes to the list."""

from collections.abc import Sequence

from bot.admin.changes import Change
from bot.admin.files import Upload
from bot.admin.lists import Page, Removal
from bot.admin.overview import EntryView
from bot.bias.bias_map import Standing
from bot.bias.entries import Entry
from bot.bias.replacements import choices
from bot.presets.reading import Skip
from bot.ui import markdown as md
from bot.ui.summary import UNDO, sending, tally

SKIPS_IN_MESSAGE = 5
_SHOWN_SPOILED = 3

_WHY_NOT_SENT = {
    Standing.OVER_CAP: "over the provider's cap",
    Standing.OUTWEIGHED: "other entries decide its tokens",
    Standing.NO_SAFE_TOKEN: "it has no token of its own",
    Standing.NO_VOCABULARY: "no vocabulary is at hand",
    Standing.PAST_VOCABULARY: "withheld, past the end of this vocabulary",
    Standing.PATTERN: "a pattern",
    Standing.ZERO: "its bias rounds to 0",
    Standing.NOT_ASKED: "no bias is sent",
}


def value(entry: Entry) -> str:
    if entry.replacement is not None:
        return "replaced" if entry.replacement else "deleted"
    return "ban" if entry.is_ban else f"{entry.value:+.3g}"


def effect(entry: Entry) -> str:
    if not entry.replacement:
        return f"**{value(entry)}**"
    return "**becomes** " + " or ".join(
        md.code(text, 40) if text else "nothing" for text in choices(entry.replacement)[:4]
    )


def name(entry: Entry) -> str:
    if entry.kind == "text":
        return md.code(entry.text, 50)
    return f"id {entry.text}" + (f" = {md.code(entry.origin.text, 20)}" if entry.origin else "")


def option_label(entry: Entry) -> str:
    """Plain text, for a picker or an autocomplete."""
    if entry.kind == "text":
        return f"{md.visible(entry.text, 70)} ({value(entry)}, {entry.match})"
    return f"id {entry.text} {md.visible(entry.origin.text, 40) if entry.origin else ''} ({value(entry)})"


def line(view: EntryView, caught: int = 0, *, paused: bool = False) -> str:
    entry = view.entry
    parts = [f"{name(entry)} {effect(entry)}"]
    if entry.kind == "text" and entry.match != "word":
        parts.append(entry.match)
    if paused:
        parts.append("paused")
    elif view.standing is Standing.REPLACED:
        parts.append("in every reply, with no extra request")
    elif view.standing is Standing.SENT:
        parts.append("sent and output-checked" if view.is_checked else "sent")
    else:
        state = "output-checked only" if view.is_checked else "no effect on this model"
        parts.append(f"{state}: {_WHY_NOT_SENT[view.standing]}")
    if caught:
        parts.append(f"caught {caught:,}×")
    if view.has_moved and entry.origin:
        now = f", here it is {md.code(view.pieces[0], 20)}" if view.pieces else ""
        parts.append(f"⚠️ added under {md.code(entry.origin.tokenizer_key, 30)}{now}")
    elif view.pieces and entry.kind == "text":
        more = f" +{view.token_count - len(view.pieces)}" if view.token_count > len(view.pieces) else ""
        parts.append(" ".join(md.code(piece, 14) for piece in view.pieces) + more)
    return "- " + " · ".join(parts)


def change(result: Change, skipped: int | None = None) -> str:
    head = f"**Added {result.added:,}**, updated {result.updated:,}, unchanged {result.unchanged:,}"
    head += "" if skipped is None else f", skipped {skipped:,}"
    head += f", removed {result.removed:,}." if result.removed else "."
    paused, hidden = result.overview.plan.config.paused, result.counts.total - len(result.shown)
    return md.lines(
        head,
        *(line(view, paused=paused) for view in result.shown),
        f"- … and {hidden:,} more. In all: {tally(result.counts)}." if hidden else None,
        f"⚠️ {md.some(result.common_bans)}: banning a very common word spoils most replies. "
        "`/config logit-bias undo` takes it back."
        if result.common_bans
        else None,
        f"⚠️ `match:tokens` also hits {md.count(len(result.bystanders), 'other common word')}: "
        f"{md.some(result.bystanders)}."
        if result.bystanders
        else None,
        *(
            f"⚠️ The replacement for {name(entry)} holds {md.code(words, 30)}, which is banned, so it will be "
            "mended in its turn. Add the term again with another `with`."
            for entry, words in result.spoiled[:_SHOWN_SPOILED]
        ),
        sending(result.overview),
    )


def upload(result: Upload) -> str:
    held = [entry.text for entry in result.held_back]
    return md.lines(
        " ".join((f"Read {result.kind}.", *result.notes)),
        f"⚠️ Held back {md.some(held)}: banning a very common word spoils most replies. Confirm below."
        if held
        else None,
        change(result.change, len(result.skipped)),
        "The file was written token by token, so its rows match only as written and are not output-checked. "
        "The button makes them whole words, except the very common ones."
        if result.single_token_ids
        else None,
        "The attached file says why each row was skipped."
        if len(result.skipped) > SKIPS_IN_MESSAGE
        else skips(result.skipped),
    )


def skips(skipped: Sequence[Skip]) -> str:
    return "\n".join(
        f"Skipped {place}: {reason[:1].lower()}{reason[1:].removesuffix('.')}." for place, reason in skipped
    )


def removal(result: Removal) -> str:
    return md.lines(
        f"**Removed {md.entries(len(result.removed))}**: {md.some(entry.text for entry in result.removed)}.",
        f"Not in the list: {md.some(result.not_found)}." if result.not_found else None,
        sending(result.overview),
        UNDO,
    )


def page(result: Page, search: str, limit: int) -> str:
    if not result.rows:
        if search:
            return f"No entry holds {md.code(search)}. Search for less, or leave `search` out."
        return "The list is empty. Fill it with `/config logit-bias add` or `upload`."
    found = f" with {md.code(search, 30)}" if search else ""
    head = f"**{md.entries(result.counts.total)}{found}**: {tally(result.counts)}"
    foot = f"{sending(result.overview)}\n-# Page {result.number + 1:,} of {result.last + 1:,}. ␣ is a space."
    rows = [line(view, caught, paused=result.overview.plan.config.paused) for view, caught in result.rows]
    while len(md.lines(head, *rows, foot).encode("utf-16-le")) > 2 * limit:  # The tokens give way first.
        longest = rows.index(max(rows, key=len))
        rows[longest] = rows[longest].rpartition(" · ")[0]
    return md.lines(head, *rows, foot)
