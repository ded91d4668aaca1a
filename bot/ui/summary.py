"""Says what the list does at present, in the words that every feature's answers share."""

from bot.admin.overview import EntryCounts, EntryEffect, Overview
from bot.bias.bias_map import BiasStatus
from bot.ui import markdown as md
from bot.ui import places

UNDO = "-# `/config logit-bias undo` takes this back."


_EFFECTS = {
    EntryEffect.NEVER: "banned",
    EntryEffect.REPLACED: "replaced",
    EntryEffect.LIMITED: "allowed now and then",
    EntryEffect.AVOIDED: "avoided where a repair works",
    EntryEffect.BLOCKED: "blocked only as spelled",
    EntryEffect.RARER: "only made rarer",
    EntryEffect.NOTED: "only named in a note once overused",
    EntryEffect.LIKELIER: "made likelier",
    EntryEffect.DOUBTFUL: "probably ignored by this provider",
    EntryEffect.ALLOWED: "allowed",
    EntryEffect.OVERRULED: "overruled by a later list",
    EntryEffect.WAITING: "waiting for a provider",
    EntryEffect.PAUSED: "paused",
    EntryEffect.NOTHING: "with no effect on this model",
}


def effects(counts: EntryCounts) -> str:
    return ", ".join(f"{counts.effects[e]:,} {words}" for e, words in _EFFECTS.items() if counts.effects[e])


def sources(overview: Overview) -> str:
    if len(lists := overview.lists) == 1:
        return places.name(*lists)
    return ", ".join(f"{places.name(scope)} ({len(entries):,})" for scope, entries in lists.items())


def obstacle(overview: Overview) -> str | None:
    """Says what keeps the whole list from acting, or returns None if nothing does."""
    return bias_sent(overview) if overview.plan.config.paused or overview.route is None else None


def tally(counts: EntryCounts) -> str:
    parts = [f"{counts.standings[BiasStatus.SENT]:,} sent", f"{counts.checked:,} output-checked"]
    if over := counts.standings[BiasStatus.OVER_CAP]:
        parts.append(f"{over:,} over the cap")
    if withheld := counts.standings[BiasStatus.PAST_VOCABULARY]:
        parts.append(f"{withheld:,} past the vocabulary")
    return ", ".join([*parts, f"{counts.inactive:,} inactive"])


def bias_sent(overview: Overview) -> str:
    """Says which bias really goes out with a request, or why none does."""
    route, plan = overview.route, overview.plan
    if plan.config.paused:
        return "⏸️ The list is paused, so nothing is sent or checked. `/config logit-bias resume` turns it on."
    if route is None:
        return "No provider is chosen yet. The list takes effect after `/config provider switch`."
    model, holds = md.code(route.model.id, 80), "hold through the output check"
    if plan.unchecked_bans:
        holds += f", except {plan.unchecked_bans:,} by `exact` or by token id, which it does not cover"
    if obstacle := route.bias_obstacle():
        return f"No bias is sent to {model}: {obstacle}. Bans still {holds}."
    sent = len(overview.sent or ())
    text = f"Each request to {model} carries {md.count(sent, 'token id')}"
    text += ", the most that it takes; the strongest go first." if sent == route.profile.bias_cap else "."
    if plan.family is None:
        text += " Its vocabulary is unknown, so words send no ids; `/model text` can name a `tokenizer`."
    elif overview.vocabulary_problem:
        text += f" ⚠️ {overview.vocabulary_problem} I will keep trying; bans {holds}."
    elif plan.verdict == "ignored":
        text += f" {route.profile.label} ignores them, so bans {holds}."
    elif route.profile.doubts_bias and plan.verdict is None:
        text += f" {route.profile.label} probably ignores them; bans {holds}."
    return text
