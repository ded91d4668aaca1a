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

_AFRESH = "Use your own plain words."
_OPENERS = ("The ", "It ", "That ")


class Steering:
    """One reply's escalation. `docs/output-check.md` describes it, and `benchmarks/bans.py` measures it."""

    def __init__(self, route: Route, library: Library) -> None:
        self._route = route
        self._library = library
        self._avoided: dict[str, None] = {}
        self._sentences: list[int] = []  # Where the sentence of each hit so far began.
        self._named: set[str | int] = set()  # The entries and sentences that a note was written for.
        self._naming_fails = False  # To a weak model, naming a word suggests it.

    async def after(self, ask: Ask, text: str, hit: Hit, *, is_last: bool) -> Ask:
        sentence = sentence_start(text, hit.start)
        is_new_sentence = sentence not in self._sentences
        self._sentences.append(sentence)
        self._naming_fails |= not self._named.isdisjoint((hit.entry_id, sentence))
        self._avoided[" ".join(text[hit.start : hit.end].split())] = None
        detour = await self._detour(text, hit, ask.temporary_ids, is_last)
        ask = replace(ask, temporary_ids=(*ask.temporary_ids, *detour))
        can_continue = self._route.can_prefill and not ask.constraint
        if detour and is_new_sentence and can_continue:
            return replace(ask, kept=text[: hit.start])
        kept = "" if ask.constraint else text[:sentence]
        if (self._naming_fails or is_last) and can_continue and english.is_english(text):
            kept += next(self._openers(text[sentence:]), "")
        if self._naming_fails and not ask.constraint:
            return replace(ask, kept=kept, note=_AFRESH)
        self._named |= {hit.entry_id, sentence}
        named = ", ".join(f'"{words}"' for words in self._avoided)
        return replace(ask, kept=kept, note=f"Do not use these words: {named}.")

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
