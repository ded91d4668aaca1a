"""After a hit: how far to go back, and what to ask for next."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.bias.scanner import Hit, all_hits
from bot.bias.text import sentence_start
from bot.generation.ask import Ask
from bot.generation.route import Route
from bot.vocab import english
from bot.vocab.library import Library

_AFRESH = "Answer in your own plain words, and go straight to the point."
_OPENERS = ("The ", "It ", "That ")


class Steering:
    """One reply's escalation. `docs/output-check.md` describes it, and `benchmarks/bans.py` measures it."""

    def __init__(self, route: Route, library: Library) -> None:
        self._route = route
        self._library = library
        self._avoided: dict[str, None] = {}
        self._sentences: list[int] = []  # Where the sentence of each hit so far began.
        self._named_in: set[int] = set()

    async def after(self, ask: Ask, text: str, hit: Hit, *, is_last: bool) -> Ask:
        sentence = sentence_start(text, hit.start)
        is_new_sentence = sentence not in self._sentences
        self._sentences.append(sentence)
        self._avoided[" ".join(text[hit.start : hit.end].split())] = None
        detour = await self._detour(text, hit, ask.temporary_ids, is_last)
        ask = replace(ask, temporary_ids=(*ask.temporary_ids, *detour))
        can_continue = self._route.can_prefill and not ask.constraint
        if detour and is_new_sentence and can_continue:
            return replace(ask, kept=text[: hit.start])
        kept = "" if ask.constraint else text[:sentence]
        if not self._named_in or ask.constraint:
            self._named_in.add(sentence)
            named = ", ".join(f'"{words}"' for words in self._avoided)
            return replace(ask, kept=kept, note=f"Do not use these words: {named}.")
        # Naming the words did not help, and to a weak model it suggests them.
        opener = next(self._openers(text[sentence:]), "") if can_continue and english.is_english(text) else ""
        return replace(ask, kept=kept + opener, note=_AFRESH)

    def _openers(self, failed: str) -> Iterator[str]:
        """First words that lead a sentence another way than `failed` went."""
        turn = len(self._sentences) % len(_OPENERS)
        for opener in _OPENERS[turn:] + _OPENERS[:turn]:
            if not failed.startswith(opener) and not all_hits(self._route.plan.matcher, opener):
                yield opener

    async def _detour(self, text: str, hit: Hit, already: Sequence[int], is_last: bool) -> list[int]:
        """New tokens to ban for this reply, where a bias has an effect."""
        plan = self._route.plan
        volume = await self._library.at_hand(plan.family) if self._route.bias_works else None
        if volume is None:
            return []
        start = hit.start - (text[hit.start - 1 : hit.start] == " ")
        banned, ranks = plan.bias_map(), english.ranks()
        ids = volume.lexicon.detour(text[start : hit.end], banned, ranks)
        if is_last:  # One more hit, of any phrase, would cost a sentence.
            ids += await asyncio.to_thread(volume.lexicon.keystones, plan.matcher.phrases(), banned, ranks)
        return [token for token in dict.fromkeys(ids) if token not in already]
