"""A banned name becomes one other name, for the whole reply. That costs no request."""

import asyncio
import re
import zlib

from bot.bias.draft import Edit
from bot.bias.scanner import Hit, all_hits
from bot.engine.repair.step import Problem
from bot.engine.repair.substitute import Substitute
from bot.providers.request import text_of
from bot.vocab import names

_AROUND = 600  # Characters before a hit that may show it to be a name.


class Rename(Substitute):
    """A name that it does not know for one is mended, and what that made of it is used from then on."""

    name = "rename"

    def may_apply(self, problem: Problem, hit: Hit) -> bool:
        said, known = problem.draft.text[hit.start : hit.end], self.context.names
        if said.lower() in known:
            return not said.islower()
        words = said.split(" ")
        return all(word.isalpha() and word.istitle() for word in words) and words[-1] not in known.values()

    async def edit_for(self, problem: Problem, hit: Hit) -> Edit | None:
        text, known = problem.draft.text, self.context.names
        said = text[hit.start : hit.end]
        if said.lower() not in known:
            # Of a full name only the last is changed, so that the first alone still means that person.
            said = said.rpartition(" ")[2]
            around = text[max(0, hit.start - _AROUND) : (await problem.sentence()).end]
            await asyncio.to_thread(names.dictionary)
            is_name = said.lower() in known or names.is_name(said, around)
            if not (
                is_name and (new := known.get(said.lower()) or self._spare_name(said, text[: hit.start]))
            ):
                return None
            known[said.lower()] = new
        new = known[said.lower()]
        return Edit(hit.end - len(said), hit.end, new.upper() if said.isupper() else new)

    def _spare_name(self, banned: str, written: str) -> str | None:
        """The same for one seed, so that a character whom the prompt names keeps the new name too."""
        conversation = "\n".join(map(text_of, self.request.messages))
        is_known = re.search(rf"\b{re.escape(banned)}\b", conversation)
        taken = " ".join((*self.context.names.values(), *(() if is_known else (conversation, written))))
        first = zlib.crc32(f"{self.request.seed} {banned}".encode()) % len(names.SPARE_NAMES)
        spare = names.SPARE_NAMES[first:] + names.SPARE_NAMES[:first]
        return next(
            (name for name in spare if name not in taken and not all_hits(self.rules.matcher, name)), None
        )
