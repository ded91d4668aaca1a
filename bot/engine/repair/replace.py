"""Replaces a hit with its entry's `with` text. That costs no request."""

from msgspec.structs import replace

from bot.bias.entries import Entry
from bot.editing.draft import Edit, Sentence
from bot.editing.substitution import CHAINED, is_one_name, replacement_for, writes_itself
from bot.engine.repair.step import Allow, Change, Problem
from bot.engine.repair.substitute import Substitute
from bot.matching.hits import Hit
from bot.patterns.replacements import choices, in_turn
from bot.text.names import derived_forms
from bot.text.words import normalise
from bot.vocab.names import SPARE_NAMES


class Replace(Substitute):
    name = "replace"

    async def fix(self, problem: Problem) -> Change | Allow | None:
        return await super().fix(problem) if self.rules.matcher.replacing else None

    def may_apply(self, problem: Problem, hit: Hit) -> bool:
        """Whether to replace the hit. Repaired text gets only a few turns, as entries may undo each other."""
        entry = self.rules.matcher.replacing.get(hit.entry_id)
        if entry is None or hit.start >= problem.draft.edited_until:
            return entry is not None
        return problem.tried.count(self.name) < CHAINED and not writes_itself(self.rules.matcher, entry)

    async def edit_for(self, problem: Problem, sentence: Sentence, hit: Hit) -> Edit | None:
        entry, conversation = self.rules.matcher.replacing[hit.entry_id], self.request.conversation
        if offered := _other_names(entry):
            own = in_turn(offered, normalise(entry.text), conversation)
            spares = () if entry.is_ban else in_turn(SPARE_NAMES, entry.text, conversation)
            entry = replace(
                entry, replacement=await self.stand_in(problem, entry.text, own, spares) or own[0]
            )
        return replacement_for(entry, problem.draft.view, hit, self.request.seed)


def _other_names(entry: Entry) -> list[str]:
    """Returns the choices of an entry that replaces one name with one of several."""
    offered = choices(entry.replacement or "")
    are_names = all(map(is_one_name, (entry.text, *offered)))
    forms_follow = set(entry.forms).issubset(derived_forms(entry.text) * entry.case)
    return offered if are_names and offered[1:] and forms_follow and not any(entry.form_replacements) else []
