"""A hit becomes its entry's `with` text. That costs no request."""

from bot.bias.draft import Edit, Sentence
from bot.bias.scanner import Hit
from bot.bias.substitution import replacement_for
from bot.engine.repair.step import Change, Problem
from bot.engine.repair.substitute import Substitute


class Replace(Substitute):
    name = "replace"

    async def fix(self, problem: Problem) -> Change | None:
        return await super().fix(problem) if self.rules.matcher.replacing else None

    def may_apply(self, problem: Problem, hit: Hit) -> bool:
        """What a repair wrote is never replaced again. If it holds a ban, a later step deals with that."""
        return hit.entry_id in self.rules.matcher.replacing and hit.start >= problem.draft.edited_until

    async def edit_for(self, problem: Problem, sentence: Sentence, hit: Hit) -> Edit | None:
        entry = self.rules.matcher.replacing[hit.entry_id]
        return replacement_for(entry, problem.draft.view, hit, self.request.seed)
