"""Words the answer to an addition, an upload or a removal."""

from collections.abc import Iterator, Sequence

from bot.admin.changes import ListChange
from bot.admin.files import UncertainReadingError, UploadResult
from bot.admin.lists import Removal
from bot.bias import scopes
from bot.presets.reading import SkippedRow
from bot.ui import markdown as md
from bot.ui import places, summary
from bot.ui.lists.wording import REMEDIES, SHOWN_FORMS, effect, line, meant, name

SKIPS_IN_MESSAGE = 5
_SHOWN_WARNINGS = 3


def _warnings(result: ListChange) -> Iterator[str]:
    if result.common_bans:
        yield (
            f"{md.some(result.common_bans)}: banning a very common word spoils most replies. "
            "`/config logit-bias undo` takes it back."
        )
    if result.formless:
        yield (
            f"No form was added for {md.some(entry.text for entry in result.formless)}, since I know none. "
            "Add each form as a term, or end the stem with a `*`."
        )
    if result.needing_agreement:
        yield (
            f"{md.some(entry.text for entry in result.needing_agreement)}: only the term is replaced. "
            "Articles and adjectives are not changed to agree with the new word, "
            "so choose one of the same gender and number."
        )
    if result.bystanders:
        yield f"`match:tokens` also hits {bystanders(result.bystanders)}."
    for entry, words in result.spoiled[:_SHOWN_WARNINGS]:
        yield (
            f"The replacement for {name(entry)} holds {md.code(words, 30)}, which is banned, so it will be "
            "repaired in its turn. Add the term again with another `with`."
        )
    for entry, doubt in result.doubtful[:_SHOWN_WARNINGS]:
        yield f"{name(entry)} will hardly ever match: it {REMEDIES[doubt]}."
    if rest := result.doubtful[_SHOWN_WARNINGS:]:
        yield f"Nor will {md.some(entry.text for entry, _ in rest)}. `/config logit-bias list` says why."


def bystanders(words: Sequence[str]) -> str:
    return f"{md.count(len(words), 'other common word')}: {md.some(words)}"


def _lead(result: ListChange) -> list[str | None]:
    scope, counts = result.overview.where.scope, result.counts
    place = "" if scope == scopes.SERVER else f"In {places.name(scope)}:"
    if counts.total <= len(result.shown):
        return [
            place,
            *(line(view, allowed=result.allowances.get(view.entry.id, ())) for view in result.shown),
        ]
    some = md.some((view.entry.text for view in result.shown), len(result.shown))
    head = f"**Of {counts.total:,} terms: {summary.effects(counts)}.** The first are {some}."
    return [f"{place} {head}".lstrip(), _allowed(result)]


def _allowed(result: ListChange) -> str | None:
    """Warns which terms can still show, for a change that has too many entries to give each a line."""
    whole = [each for found in result.allowances.values() for each in found if each.is_whole]
    named = [each for each in whole if each.is_here] or whole
    if not named:
        return None
    texts = md.some(dict.fromkeys(each.entry.text for each in named))
    lists = ", ".join(list(dict.fromkeys(places.name(each.scope) for each in named))[:_SHOWN_WARNINGS])
    return f"⚠️ {texts} can still show {'here' if named[0].is_here else 'elsewhere'}, as allowed by {lists}."


def _discouraged(result: ListChange) -> str | None:
    if not result.discouraged or result.counts.total == 1:
        return None
    texts = md.some(entry.text for entry in result.discouraged)
    return f"**{texts} can still show.** The button bans {'it' if len(result.discouraged) == 1 else 'them'}."


def change(result: ListChange, skipped: int | None = None) -> str:
    counted = f"**Added {result.added:,}**, updated {result.updated:,}, unchanged {result.unchanged:,}"
    counted += "" if skipped is None else f", skipped {skipped:,}"
    counted += f", removed {result.removed:,}." if result.removed else "."
    forms = [form for each in result.other_forms.values() for form in each]
    number = next((view.entry.text for view in result.shown if view.entry.kind == "token_id"), None)
    return md.lines(
        *_lead(result),
        _discouraged(result),
        *(f"⚠️ {warning}" for warning in _warnings(result)),
        f"This does not cover {md.some(forms, 2 * SHOWN_FORMS)}. The button adds them." if forms else None,
        f'A bare number is a token id. For the number as text, put it in quotes: `"{number}"`.'
        if number and skipped is None
        else None,
        summary.obstacle(result.overview),
        f"-# {counted}",
    )


def upload(result: UploadResult) -> str:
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
        summary.UNDO if result.change.removed or result.change.updated else None,
    )


def uncertain(found: UncertainReadingError) -> str:
    return md.lines(
        f"**Nothing is saved yet: I am not sure that this is a list of words.** {found}",
        f"Read as {found.kind}, it has {md.entries(found.count)}, which begin:",
        *(f"- {name(entry)} {effect(entry)}" for entry in found.first),
    )


def skips(skipped: Sequence[SkippedRow]) -> str:
    return "\n".join(
        f"Skipped {place}: {reason[:1].lower()}{reason[1:].removesuffix('.')}." for place, reason in skipped
    )


def removal(result: Removal) -> str:
    place = places.name(result.overview.where.scope)
    if not result.removed:
        return md.lines(
            f"**Nothing was removed**: that is not the term of an entry in {place}.", meant(result.meant)
        )
    return md.lines(
        f"**Removed {md.entries(len(result.removed))}** from {place}: "
        f"{md.some(entry.text for entry in result.removed)}.",
        f"Not in the list: {md.some(result.not_found)}." if result.not_found else None,
        meant(result.meant),
        summary.UNDO,
    )
