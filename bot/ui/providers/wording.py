"""Switches, models and probes."""

from bot.admin.models import Suggestion
from bot.admin.overview import Counts, Overview
from bot.admin.probing import Probe
from bot.admin.switching import Switched
from bot.ui import markdown as md
from bot.ui import summary
from bot.ui.decoding import wording as decoding

_PREFILL = {
    None: "",
    True: "\nThe model can also go on from the middle of a sentence, which helps repairs.",
    False: "\nThe model cannot go on from the middle of a sentence, so repairs do without that.",
}


def model(overview: Overview) -> str:
    if overview.route is None:
        return "none yet"
    return f"**{overview.route.profile.label}**, model {md.code(overview.route.card.id, 80)}"


def details(overview: Overview, counts: Counts) -> str:
    family = overview.plan.family
    vocabulary = f"vocabulary {md.code(family.key)}" if family else "vocabulary unknown"
    return md.lines(
        f"**Model**: {model(overview)}, {vocabulary}",
        f"**List**: {md.entries(counts.total)}: {summary.tally(counts)}",
        summary.sending(overview),
    )


def moved_ids(number: int) -> str | None:
    if not number:
        return None
    return (
        f"⚠️ {md.count(number, 'token id')} in the list came from another vocabulary and may mean other "
        "text now. `/config logit-bias list` shows what."
    )


def switched(result: Switched) -> str:
    left, profile = result.left_behind, result.overview.plan.profile
    total = result.counts.total
    return md.lines(
        f"⚠️ **No longer active: {md.some(entry.text for entry in left)}.** This provider's own list was "
        "restored, and it lacks them or has another bias. The button merges them in."
        if left
        else None,
        f"⚠️ **Active again: {md.some(entry.text for entry in result.revived)}**, from this "
        "provider's own list. `/config logit-bias undo`, and a switch with `list:keep`, do without them."
        if result.revived
        else None,
        f"⚠️ **Left out: {md.some(entry.text for entry in result.discarded)}**, from this provider's "
        "own list, which the present one replaces. `/config logit-bias undo`, and `list:merge`, keep them."
        if result.discarded
        else None,
        f"Now using {model(result.overview)}.",
        f"⚠️ {profile.caution}" if profile and profile.caution else None,
        *(f"⚠️ {warning}" for warning in result.warnings),
        f"The list has {md.entries(total)}: {summary.effects(result.counts)}." if total else None,
        summary.obstacle(result.overview),
        f"⚠️ {result.overview.vocabulary_problem} Bans hold all the same."
        if result.overview.vocabulary_problem
        else None,
        f"Each provider has its own samplers, so {decoding.values(result.left_sampling)} stayed behind."
        if result.left_sampling
        else None,
        verdict(result.probe) if result.probe else None,
        moved_ids(result.moved_ids),
        "A button turns on a ready-made list; `/config pack list` describes them."
        if result.is_first
        else None,
        None if total else "Next, ban a word with `/config logit-bias add`, and mention me to chat.",
    )


def verdict(probe: Probe) -> str:
    forced = f"I forced {md.code(probe.word)}" if probe.word else "I forced one token"
    said = md.code(probe.said, 200 if probe.verdict == "rejected" else 50)
    return {
        "honoured": f"✅ The bias is **honoured**: {forced}, and the model repeated it.",
        "ignored": f"❌ The bias is **ignored**: {forced}, and the model wrote {said}.",
        "rejected": f"❌ The bias is **rejected**: the provider answered {said}.",
        "wrong vocabulary": f"❌ **Wrong vocabulary**: {forced}, and got {said} from a model whose tokens "
        "differ. Choose its `tokenizer` in `/model text`, or ask the host to set `CUSTOM_TOKENIZER`.",
    }[probe.verdict] + _PREFILL[probe.prefill_works]


def suggestion(found: Suggestion) -> str:
    if found.takes_bias is False:
        mark = "no bias, output check only"
    elif found.family is None:
        mark = "vocabulary unknown" if found.takes_bias is None else "takes a bias, vocabulary unknown"
    else:
        mark = "✓ takes a bias" if found.takes_bias else "✓ words become ids"
    return f"{md.clip(found.model, 97 - len(mark))} · {mark}"
