"""Words the answers about switches, models and probes."""

from collections.abc import Sequence

from bot.admin.diagnostics import EditorStatus
from bot.admin.models import ModelSuggestion
from bot.admin.overview import EntryCounts, Overview
from bot.admin.probing import Probe
from bot.admin.switching import SwitchResult
from bot.bias.entries import Entry
from bot.providers.profiles import PROFILES
from bot.ui import markdown as md
from bot.ui import summary
from bot.ui.decoding import wording as decoding
from bot.ui.lists import wording as lists

SENT_TO_EDITOR = (
    "It gets instructions, each passage with a hit and up to a sentence before it, and never the "
    "conversation, a card or the bias."
)
_SHOWN_CHANGES = 5
_PREFILL = {
    None: "",
    True: "\nThe model can also go on from the middle of a sentence, which helps repairs.",
    False: "\nThe model cannot go on from the middle of a sentence, so repairs do without that.",
}


def model(overview: Overview) -> str:
    if overview.route is None:
        return "none yet"
    return f"**{overview.route.profile.label}**, model {md.code(overview.route.model.id, 80)}"


def editing_model(editing: EditorStatus) -> str | None:
    """Names the editing model, and says why it is not asked if it is not. Returns None if none is set."""
    if (editor := editing.overview.server.config.editor) is None:
        return None
    route = editing.overview.route
    return md.lines(
        f"**Editing model**: **{PROFILES[editor.provider].label}**, model {md.code(editor.model.id, 80)}"
        + (", which is the writing model too" if route and not route.editor else ""),
        f"⚠️ The writing model edits for now. {editing.obstacle}" if editing.obstacle else None,
    )


def editor(editing: EditorStatus, warnings: Sequence[str] = ()) -> str:
    if (chosen := editing.overview.server.config.editor) is None:
        return (
            "**The writing model edits its own replies.** To give that work to a cheaper or a local model, "
            "run `/model editor` with a `provider` and a `model`."
        )
    route, caution = editing.overview.route, PROFILES[chosen.provider].caution
    return md.lines(
        editing_model(editing),
        SENT_TO_EDITOR if route is None or route.editor else None,
        *(f"⚠️ {warning}" for warning in (caution, *warnings) if warning),
        *editing.notices,
        "-# It stays when you switch the provider. If it fails, the writing model edits.",
    )


def details(overview: Overview, counts: EntryCounts) -> str:
    family = overview.plan.family
    vocabulary = f"vocabulary {md.code(family.key)}" if family else "vocabulary unknown"
    return md.lines(
        f"**Model**: {model(overview)}, {vocabulary}",
        f"**List**: {md.entries(counts.total)}: {summary.tally(counts)}",
        summary.bias_sent(overview),
    )


def moved_ids(number: int) -> str | None:
    if not number:
        return None
    return (
        f"⚠️ {md.count(number, 'token id')} in the list came from another vocabulary and may mean other "
        "text now. `/config logit-bias list` shows what."
    )


def _named(entries: Sequence[Entry]) -> str:
    return md.some(entry.text if entry.kind == "text" else f"id {entry.text}" for entry in entries)


def _changes(pairs: Sequence[tuple[Entry, Entry]], other: str) -> str:
    """Lists each entry with what it does now, and what it does in the `other` list."""
    shown = []
    for old, new in pairs[:_SHOWN_CHANGES]:
        does, did = lists.value(new), lists.value(old)
        how = f"{does}; {other} {did}" if does != did else "its forms, case or replacement"
        shown.append(f"{_named([new])} ({how})")
    return ", ".join(shown) + f" and {len(pairs) - len(shown):,} more" * (len(pairs) > len(shown))


def _list_changes(result: SwitchResult) -> str:
    words = [entry for entry in result.left_behind if entry.kind == "text"]
    ids = [entry for entry in result.left_behind if entry.kind == "token_id"]
    return md.lines(
        f"⚠️ **No longer active: {_named(result.left_behind)}.** This provider's saved list was restored, "
        "and lacks them. A button merges them in."
        if words
        else None,
        f"⚠️ **No longer active: {_named(ids)}.** Each provider has its own token ids."
        if ids and not words
        else None,
        f"⚠️ **Changed**, as in this provider's saved list: {_changes(result.changed, 'before,')}."
        if result.changed
        else None,
        f"**Active again: {_named(result.revived)}**, from this provider's saved list."
        if result.revived
        else None,
        f"**Not brought back: {_named(result.discarded)}**, which only this provider's saved list has."
        if result.discarded
        else None,
        f"**Kept as they are**: {_changes(result.saved_otherwise, 'saved as')}."
        if result.saved_otherwise
        else None,
    )


def _vocabulary(result: SwitchResult, *, was_preparing: bool) -> str | None:
    overview = result.overview
    if result.is_preparing:
        return (
            "⏳ I am preparing this model's vocabulary, and will say here when the bias is ready. "
            "You can chat already: bans hold through the output check."
        )
    if overview.vocabulary_problem:
        return f"⚠️ {overview.vocabulary_problem} Bans hold all the same."
    if was_preparing and overview.vocabulary:
        return "The vocabulary is ready." if overview.sent is None else "✅ The bias is ready."
    return None


def switched(result: SwitchResult, *, was_preparing: bool = False) -> str:
    profile, total = result.overview.plan.profile, result.counts.total
    return md.lines(
        _list_changes(result) or None,
        f"Now using {model(result.overview)}.",
        f"⚠️ {profile.caution}" if profile and profile.caution else None,
        *(f"⚠️ {warning}" for warning in result.warnings),
        f"The list has {md.entries(total)}: {summary.effects(result.counts)}." if total else None,
        summary.obstacle(result.overview),
        _vocabulary(result, was_preparing=was_preparing),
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


def suggestion(found: ModelSuggestion) -> str:
    if found.takes_bias is False:
        mark = "no bias, output check only"
    elif found.family is None:
        mark = "vocabulary unknown" if found.takes_bias is None else "takes a bias, vocabulary unknown"
    else:
        mark = "✓ takes a bias" if found.takes_bias else "✓ words become ids"
    return f"{md.clip(found.model, 97 - len(mark))} · {mark}"
