"""Rewrites a sentence in a side request, together with later ones that have arrived and have hits."""

import asyncio
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from bot.editing.draft import Sentence
from bot.editing.free_edits import freely_edited
from bot.engine.repair import instructions
from bot.engine.repair.passage import Passage
from bot.engine.repair.side_request import SideRequestStep, ask, to_be_mended
from bot.engine.repair.step import Problem
from bot.matching.scanner import all_hits
from bot.text.view import View
from bot.text.words import is_unspaced

_NUMBERED = re.compile(r"(?m)^\s*([0-9]+)[.):]\s*(.+)$")
_AHEAD = 3000  # Characters that are searched for further hits,
_AT_ONCE = 8  # and sentences in one request.


class Mend(SideRequestStep):
    is_for_bans_only = False

    @cached_property
    def _answers(self) -> dict[str, str]:
        """The answers for sentences that went along with an earlier one, kept until their turn comes."""
        return {}

    def can_answer(self, problem: Problem) -> bool:
        return bool(self._answers) or self.can_try(problem)

    async def mended(self, problem: Problem, passage: Passage) -> str | None:
        if passage.text not in self._answers:
            if not self.can_try(problem):
                return None
            self.budget.spend()
            batch = [passage]
            if "\n" not in passage.text:
                start = (await problem.sentence()).end
                problem.upcoming(start, 0)  # Takes in what has arrived.
                later = islice(self._later(problem, start, {passage.text, *self._answers}), _AT_ONCE - 1)
                batch += await asyncio.to_thread(list, later)
            model = self.model
            await self._ask_for(batch)
            if self.model is not model:  # The editor has failed, so its answers count for nothing.
                self._answers.clear()
                return None
        else:
            self.budget.spend(is_sent=False)
        return passage.accepted(self._answers.pop(passage.text), self.rules.matcher)

    async def _ask_for(self, batch: list[Passage]) -> None:
        if len(batch) == 1:
            self._answers[batch[0].text] = await self.ask(batch[0])
            return
        asked = instructions.messages(batch, self.rules.matcher)
        ids = [entry_id for passage in batch for entry_id in passage.entry_ids]
        answer = await ask(self, ids, asked, characters=2 * len(asked[-1]["content"]))
        numbered = dict(_NUMBERED.findall(answer.text))
        for number, passage in enumerate(batch, 1):
            line = numbered.get(str(number), "")
            rivals = (other.likeness(line) for other in batch if other is not passage)
            is_its_own = passage.likeness(line) >= max(rivals)  # A model may mix up the numbers.
            self._answers[passage.text] = line if is_its_own else ""

    def _later(self, problem: Problem, start: int, known: set[str]) -> Iterator[Passage]:
        """Yields the later whole sentences that will still have hits after their free edits. Blocks."""
        ahead, position = problem.draft.looked_ahead(_AHEAD), start
        for hit in (hit for hit in ahead.hits if not (hit.is_preference and self.target.is_free)):
            if hit.start >= position and (sentence := ahead.sentence(hit)):
                position, passage = sentence.end, self._after_free_edits(ahead.view, sentence)
                if (
                    passage
                    and "\n" not in passage.text
                    and passage.text not in known
                    and not any(
                        term.istitle() or (is_unspaced(term) and term in self.context.names)
                        for term in passage.terms
                    )
                ):
                    known.add(passage.text)
                    yield passage

    def _after_free_edits(self, view: View, sentence: Sentence) -> Passage | None:
        matcher, text = self.rules.matcher, view.written[sentence.start : sentence.end]
        if (edited := freely_edited(matcher, text, self.request.seed, view.dialect)) != text:
            view = View.of(edited, view.dialect)
            hits = all_hits(matcher, edited, view.dialect)
            sentence = Sentence(0, len(edited), sorted(hits, key=lambda hit: (hit.start, -hit.end)))
        sentence = to_be_mended(sentence, matcher)
        return Passage.of(view, sentence) if sentence.hits else None
