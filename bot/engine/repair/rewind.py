"""Goes back to the hit or to its sentence's start, and has the model write on from there."""

import asyncio
from functools import cached_property

from bot.engine.events import REWIND
from bot.engine.repair.step import Problem, Resume, Step
from bot.matching.scanner import all_hits
from bot.vocab import english

_AFRESH = "Use your own plain words."
_OPENERS = ("The ", "It ", "That ")


class Rewind(Step):
    """Rewinds, and steers the model harder each time: by a bias, then by a note, then by a first word."""

    name = REWIND
    _count = 0
    _naming_fails = False  # To a weak model, naming a word suggests it.

    @cached_property
    def _avoided(self) -> dict[str, None]:
        return {}

    @cached_property
    def _named(self) -> set[str | int]:
        """The entries and the sentences that a note was written for."""
        return set()

    async def fix(self, problem: Problem) -> Resume | None:
        is_worth_it = not problem.hit.is_preference and self.may_request(problem)
        if not (is_worth_it and problem.can_resume and self.budget.left(whole_prompt=True)):
            return None
        self.budget.spend(whole_prompt=True)
        return await self.steered(problem, is_last=not self.budget.left_in_reply(whole_prompt=True))

    async def steered(self, problem: Problem, *, is_last: bool) -> Resume:
        draft, hit, is_constrained = problem.draft, problem.hit, self.request.constraint is not None
        text, sentence = draft.text, draft.view.sentence_start(hit.start)
        self._count += 1
        self._naming_fails |= not self._named.isdisjoint((hit.entry_id, sentence))
        self._avoided[" ".join(text[hit.start : hit.end].split())] = None
        banned = await self.tokens_to_ban(problem, is_last=is_last)
        ids = (*problem.prompt.banned_ids, *banned)
        can_continue = self.target.can_prefill and not is_constrained
        if banned and can_continue and self.name not in problem.tried:
            return Resume(hit.start, note=problem.prompt.note, temporary_ids=ids)
        opener = ""
        if (self._naming_fails or is_last) and can_continue and english.is_english(text[: hit.end]):
            opener = self._opener(text[sentence:])
        if self._naming_fails and not is_constrained:
            return Resume(sentence, opener, _AFRESH, ids)
        self._named.update((hit.entry_id, sentence))
        named = ", ".join(f'"{words}"' for words in self._avoided)
        return Resume(sentence, opener, f"Do not use these words: {named}.", ids)

    def _opener(self, failed: str) -> str:
        """Returns a first word that leads the sentence another way than `failed` went."""
        turn = self._count % len(_OPENERS)
        others = (word for word in _OPENERS[turn:] + _OPENERS[:turn] if not failed.startswith(word))
        return next((word for word in others if not all_hits(self.rules.matcher, word)), "")

    async def tokens_to_ban(self, problem: Problem, *, is_last: bool = False) -> list[int]:
        """Returns further tokens to ban for this reply alone, or none where a bias has no effect."""
        lexicon = await self.rules.lexicon() if self.target.bias_works else None
        if lexicon is None:
            return []
        text, hit = problem.draft.text, problem.hit
        start = hit.start - (text[hit.start - 1 : hit.start] == " ")
        banned, ranks = self.rules.bias_map(), english.ranks()
        ids = lexicon.tokens_to_avoid(text[start : hit.end], banned, ranks)
        if is_last:  # No later hit, of any phrase, can be rewound.
            ids += await asyncio.to_thread(
                lexicon.rarest_word_tokens, self.rules.matcher.phrases(), banned, ranks
            )
        return [token for token in dict.fromkeys(ids) if token not in problem.prompt.banned_ids]
