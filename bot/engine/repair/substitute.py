"""What the steps share that know a hit's new text without asking a model."""

from abc import abstractmethod

from bot.bias.draft import Edit, Sentence
from bot.bias.dropping import without
from bot.bias.scanner import Hit
from bot.bias.substitution import substituted
from bot.bias.text import has_letters
from bot.engine.repair.step import Change, Problem, Step


class Substitute(Step):
    @abstractmethod
    def may_apply(self, problem: Problem, hit: Hit) -> bool:
        """As far as the hit alone tells."""

    @abstractmethod
    async def edit_for(self, problem: Problem, sentence: Sentence, hit: Hit) -> Edit | None:
        """None leaves this hit to a later step."""

    async def fix(self, problem: Problem) -> Change | None:
        is_rewound_next = self.target.rewinds_cheaply and not problem.tried and not self.request.constraint
        if not problem.is_editable or (is_rewound_next and not self.may_apply(problem, problem.hit)):
            return None  # A rewind need not wait for the end of the sentence.
        draft, sentence = problem.draft, await problem.sentence()
        edits: dict[Hit, Edit] = {}
        position = sentence.start
        for hit in sentence.hits:
            if (
                hit.start >= position
                and self.may_apply(problem, hit)
                and (edit := await self.edit_for(problem, sentence, hit))
            ):
                edits[hit], position = edit, edit.end
        if not edits:
            return None
        new = substituted(draft.view, sentence.start, sentence.end, list(edits.values()))
        if (
            not has_letters(new)
            and has_letters(draft.text[sentence.start : sentence.end])
            and not any(edit.text for edit in edits.values())
        ):
            return Change(without(draft, sentence), list(edits))  # The deleted term was all that it said.
        return Change.of(draft, sentence, new, list(edits))
