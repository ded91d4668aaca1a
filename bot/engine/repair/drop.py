"""The last resort: the sentence goes."""

from bot.bias.dropping import without
from bot.engine.repair.step import Allow, Change, Fix, Problem, Step


class Drop(Step):
    name = "drop"

    async def fix(self, problem: Problem) -> Fix | None:
        if problem.hit.is_mild:
            return Allow()
        if self.request.constraint:
            return None  # Its form would break.
        return Change(without(problem.draft, await problem.sentence()), [problem.hit])
