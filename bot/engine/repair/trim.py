"""Makes a pack entry's own edit: a cut, plain words, or the second half. That costs no request."""

import asyncio
from functools import cached_property

from bot import packs
from bot.editing.draft import Edit, Sentence
from bot.editing.free_edits import OwnEdits
from bot.editing.substitution import CHAINED
from bot.engine.repair.step import Problem
from bot.engine.repair.substitute import Substitute
from bot.matching.hits import Hit


class Trim(Substitute):
    """Applies an entry's own edit. One that an admin typed gets that of a pack's phrase around the hit."""

    name = "trim"

    @cached_property
    def _for_packs(self) -> OwnEdits:
        return OwnEdits(self.rules.matcher, None)

    @cached_property
    def _for_others(self) -> OwnEdits:
        return OwnEdits(self.rules.matcher, packs.style_matcher())

    def may_apply(self, problem: Problem, hit: Hit) -> bool:
        is_again = hit.start < problem.draft.edited_until and problem.tried.count(self.name) >= CHAINED
        return hit.entry_id not in self.rules.matcher.replacing and not is_again

    def is_worth_waiting(self, problem: Problem) -> bool:
        return False

    async def edit_for(self, problem: Problem, sentence: Sentence, hit: Hit) -> Edit | None:
        view = problem.draft.view
        if hit.entry_id in self.rules.matcher.recipes:
            edit = self._for_packs.of(view, hit)
        else:
            edit = await asyncio.to_thread(lambda: self._for_others.of(view, hit))
        return edit if edit and sentence.start <= edit.start and edit.end <= sentence.end else None
