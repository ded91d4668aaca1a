"""The last resort: the sentence goes."""

from bot.bias.dropping import without
from bot.engine.relayed_forms import AnyJson
from bot.engine.repair.step import Allow, Change, Fix, Problem, Step


class Drop(Step):
    name = "drop"

    async def fix(self, problem: Problem) -> Fix | None:
        if problem.hit.is_mild:
            return Allow()
        constraint = self.request.constraint
        if constraint and not (problem.is_editable and isinstance(constraint, AnyJson)):
            return None  # Its form would break.
        return Change(without(problem.draft, await problem.sentence()), [problem.hit])
