"""Rewinds to the hit itself, which is exact and nearly free on an engine that has the prompt cached."""

from collections import defaultdict
from functools import cached_property

from bot.engine.repair.next_word import other_word, turning_point
from bot.engine.repair.rewind import Rewind
from bot.engine.repair.side_request import ask
from bot.engine.repair.step import Problem, Resume
from bot.providers.model import Model
from bot.providers.prompt import with_note


class LocalRewind(Rewind):
    """Rewinds to a ban, and has the model write another word. That needs a working bias, or logprobs."""

    _gets_logprobs = True

    @cached_property
    def side_model(self) -> Model:
        return self.model.apart()

    @cached_property
    def _chosen(self) -> defaultdict[int, list[str]]:
        """The words that were tried at each place."""
        return defaultdict(list)

    async def fix(self, problem: Problem) -> Resume | None:
        # A rewind ends the stream, and a failure would then lose the rest of the reply.
        if problem.hit.is_preference:
            return None
        is_possible = problem.can_resume and not self.request.constraint and self.may_request(problem)
        if not (is_possible and self.target.rewinds_cheaply and self.budget.left()):
            return None
        hit, prompt, text = problem.hit, problem.prompt, problem.draft.text
        can_choose = self._gets_logprobs and self.target.gives_logprobs
        # A ban on one word of a phrase would keep that word out of the rest of the reply.
        banned = [] if can_choose and " " in text[hit.start : hit.end] else await self.tokens_to_ban(problem)
        if not (banned or can_choose):
            return None
        self.budget.spend()
        if not banned and (resume := await self._with_other_word(problem)):
            return resume
        if banned := banned or await self.tokens_to_ban(problem):
            return Resume(hit.start, note=prompt.note, temporary_ids=(*prompt.banned_ids, *banned))
        return await self.steered(problem, is_last=False)

    async def _with_other_word(self, problem: Problem) -> Resume | None:
        hit, prompt, text = problem.hit, problem.prompt, problem.draft.text
        point = problem.draft.changeable(turning_point(text, hit.start, hit.end))
        if not self.budget.spend(is_same_try=True):
            return None
        await problem.close_stream()  # An engine may serve only one request at a time.
        asked = with_note(prompt.messages, prompt.note)
        answer = await ask(self, [hit.entry_id], asked, characters=0, prefill=text[:point])
        self._gets_logprobs = bool(answer.top_tokens)
        word = other_word(
            answer.top_tokens, text[:point], text[point:], self.rules.matcher, self._chosen[point]
        )
        if word is None:
            return None
        self._chosen[point].append(word)
        return Resume(point, word, prompt.note, prompt.banned_ids)
