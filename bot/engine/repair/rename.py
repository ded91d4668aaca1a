"""A banned name becomes one other name, for the whole reply. That costs no request."""

import asyncio
import re
import zlib
from functools import cached_property

from bot.bias.draft import Edit, Sentence
from bot.bias.scanner import Hit, all_hits
from bot.engine.repair.step import Problem
from bot.engine.repair.substitute import Substitute
from bot.providers.request import text_of
from bot.vocab import names

_AROUND = 600  # Characters before a sentence that may show it to be a name.


class Rename(Substitute):
    """A name that it does not know for one is mended, and what that made of it is used from then on."""

    name = "rename"

    @cached_property
    def _ruled_out(self) -> set[tuple[str, int]]:
        """Words that are no names, with the start of the sentence that they were judged in."""
        return set()

    def may_apply(self, problem: Problem, hit: Hit) -> bool:
        said, known = problem.draft.text[hit.start : hit.end], self.context.names
        if said.lower() in known:
            return not said.islower()
        words = said.split(" ")
        return all(word.isalpha() and word.istitle() for word in words) and words[-1] not in known.values()

    async def edit_for(self, problem: Problem, sentence: Sentence, hit: Hit) -> Edit | None:
        text, known = problem.draft.text, self.context.names
        said = text[hit.start : hit.end]
        if said.lower() not in known:
            said = said.rpartition(" ")[2]  # Of a full name, the first alone then still means that person.
        if said.lower() not in known:
            if (said, sentence.start) in self._ruled_out:
                return None
            await asyncio.to_thread(names.dictionary)
            is_name = names.is_name(said, text[max(0, sentence.start - _AROUND) : sentence.end])
            if not (is_name and (spare := self._spare_name(said, text[: sentence.end]))):
                self._ruled_out.add((said, sentence.start))
                return None
            known[said.lower()] = spare
        new = known[said.lower()]
        return Edit(hit.end - len(said), hit.end, new.upper() if said.isupper() else new)

    def _spare_name(self, banned: str, written: str) -> str | None:
        """The same for one seed, so that a character whom the prompt names keeps the new name too."""
        said = [(message["role"], text_of(message)) for message in self.request.messages]
        is_in_prompt = any(re.search(rf"\b{re.escape(banned)}\b", text) for _, text in said)

        def is_free(name: str) -> bool:
            """One that the bot brought up may be what this very name became before."""
            first = next((role for role, text in said if name in text), "reply" if name in written else None)
            is_unused = first is None or (is_in_prompt and first == "assistant")
            return (
                is_unused
                and name not in self.context.names.values()
                and not all_hits(self.rules.matcher, name)
            )

        start = zlib.crc32(f"{self.request.seed} {banned}".encode()) % len(names.SPARE_NAMES)
        return next(filter(is_free, names.SPARE_NAMES[start:] + names.SPARE_NAMES[:start]), None)
