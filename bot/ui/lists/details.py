"""Words what the Details button shows: what is sent for each entry, and as which tokens."""

from bot.admin.changes import ListChange
from bot.admin.lists import ListPage
from bot.admin.overview import EntryView
from bot.bias.bias_map import BiasStatus
from bot.ui import markdown as md
from bot.ui import places
from bot.ui.lists.wording import effect, fitted, name
from bot.ui.summary import bias_sent, tally

_WHY_NOT_SENT = {
    BiasStatus.OVER_CAP: "over the provider's cap",
    BiasStatus.OUTWEIGHED: "other entries decide its tokens",
    BiasStatus.NO_SAFE_TOKEN: "it has no token of its own",
    BiasStatus.NO_VOCABULARY: "no vocabulary is at hand",
    BiasStatus.PAST_VOCABULARY: "withheld, past the end of this vocabulary",
    BiasStatus.PATTERN: "a pattern",
    BiasStatus.ZERO: "its bias rounds to 0",
    BiasStatus.NOT_ASKED: "no bias is sent",
    BiasStatus.LIMITED: "a bias would stop the use that is allowed",
}


def line(view: EntryView, caught: int = 0, *, paused: bool = False) -> str:
    entry = view.entry
    parts = [f"{name(entry)} {effect(entry)}"]
    if entry.kind == "text" and entry.match != "word":
        parts.append(entry.match)
    if paused:
        parts.append("paused")
    elif view.standing is BiasStatus.REPLACED:
        parts.append("with no extra request" if entry.limit else "in every reply, with no extra request")
    elif view.standing is BiasStatus.SENT:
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


def change(result: ListChange) -> str:
    paused, hidden = result.overview.plan.config.paused, result.counts.total - len(result.shown)
    return md.lines(
        *(line(view, paused=paused) for view in result.shown),
        f"- … and {hidden:,} more. In all: {tally(result.counts)}." if hidden else None,
        bias_sent(result.overview),
    )


def page(result: ListPage) -> str:
    head = f"**{md.entries(result.counts.total)}**: {tally(result.counts)}"
    bias = bias_sent(result.overview)
    foot = f"{bias}\n-# Page {result.number + 1:,} of {result.last + 1:,}. ␣ is a space."
    paused = result.overview.plan.config.paused
    rows = [line(view, caught, paused=paused) for view, caught in result.rows]
    rows += (f"- {tally(pack.counts)} · from {places.name(pack.scope)}" for pack in result.packs)
    return fitted(head, rows, foot)
