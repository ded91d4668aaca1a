"""Has the model edit the sentence with its start written for it, and another word where the hit was."""

from bot.engine.repair import instructions
from bot.engine.repair.next_word import other_word, turning_point
from bot.engine.repair.passage import Passage
from bot.engine.repair.side_request import SideRequestStep, ask
from bot.engine.repair.step import Problem


class Steer(SideRequestStep):
    """Begins the editor's answer with its likeliest allowed word. That needs a prefill and logprobs."""

    _gets_logprobs = True

    async def mended(self, problem: Problem, passage: Passage) -> str | None:
        if not (self._gets_logprobs and self.target.can_prefill and self.target.gives_logprobs):
            return None
        self.budget.spend()
        text, asked = passage.text, instructions.messages([passage], self.rules.matcher)
        point = turning_point(text, *passage.places[0])
        answer = await ask(self, passage.entry_ids, asked, characters=0, prefill=text[:point])
        self._gets_logprobs = bool(answer.top_tokens)
        word = other_word(answer.top_tokens, text[:point], text[point:], self.rules.matcher)
        if word is None or not self.budget.spend(is_same_try=True):
            return passage.accepted(answer.text, self.rules.matcher)
        return passage.accepted(await self.ask(passage, text[:point] + word), self.rules.matcher)
