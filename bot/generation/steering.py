"""After a hit: how far to go back, and what to ask for next."""

from collections.abc import Sequence
from dataclasses import replace

from bot.bias.scanner import Hit
from bot.bias.text import sentence_start
from bot.generation.ask import Ask
from bot.generation.route import Route
from bot.vocab import english
from bot.vocab.library import Library


class Steering:
    """One reply's escalation. `benchmarks/bans.py` measures it against other ways."""

    def __init__(self, route: Route, library: Library) -> None:
        self._route = route
        self._library = library
        self._avoided: list[str] = []
        self._sentences: list[int] = []  # Where the sentence of each hit so far began.

    async def after(self, ask: Ask, text: str, hit: Hit) -> Ask:
        sentence = sentence_start(text, hit.start)
        failures = self._sentences.count(sentence)
        self._sentences.append(sentence)
        self._avoided.append(" ".join(text[hit.start : hit.end].split()))
        detour = await self._detour(text, hit, ask.temporary_ids)
        ask = replace(ask, temporary_ids=(*ask.temporary_ids, *detour))
        if detour and not failures and self._route.can_prefill and not ask.constraint:
            return replace(ask, kept=text[: hit.start])
        kept = "" if ask.constraint else text[: self.rewind_point(text, sentence, failures)]
        return replace(ask, kept=kept, note=self.note(list(dict.fromkeys(self._avoided))))

    def rewind_point(self, text: str, sentence: int, failures: int) -> int:
        return sentence

    def note(self, avoided: Sequence[str]) -> str:
        return "Do not use these words: " + ", ".join(f'"{words}"' for words in avoided) + "."

    async def _detour(self, text: str, hit: Hit, already: Sequence[int]) -> list[int]:
        """New tokens to ban for this reply, where a bias has an effect."""
        plan = self._route.plan
        volume = await self._library.at_hand(plan.family) if self._route.bias_works else None
        if volume is None:
            return []
        start = hit.start - (text[hit.start - 1 : hit.start] == " ")
        ids = volume.lexicon.detour(text[start : hit.end], plan.bias_map(), english.ranks())
        return [token for token in ids if token not in already]
