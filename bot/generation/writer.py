"""One reply: ask, check, rewind and ask again, until there is text that may be shown."""

import asyncio
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace

from bot.bias.scanner import Hit, Scanner, all_hits
from bot.bias.sieve import Sieve
from bot.errors import UserError
from bot.generation.ask import Ask
from bot.generation.constraints import Constraint
from bot.generation.opening import LateReasoning, join
from bot.generation.route import Route
from bot.generation.sender import Sender
from bot.generation.steering import Steering

MAX_REPLY_CHARACTERS = 16_000
_SLICE = 256  # A provider may send a whole reply as one chunk; the check takes it in parts.

# Text, or None if all so far has turned out to be reasoning; and whether it is the last piece.
Piece = tuple[str | None, bool]


@dataclass
class Reply:
    """Its text is safe to show at any moment, so a reply that is cut short keeps what it has."""

    on_change: Callable[[str], None] = lambda _: None
    text: str = ""
    notes: list[str] = field(default_factory=list)
    caught: Counter[str] = field(default_factory=Counter)  # By entry id.
    retries: int = 0
    dropped: int = 0
    is_constrained: bool = False
    temporary_ids: Sequence[int] = ()

    def show(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self.on_change(text)


class Writer:
    def __init__(self, sender: Sender, route: Route, steering: Steering, budget: int, reply: Reply) -> None:
        self._sender = sender
        self._route = route
        self._matcher = route.plan.matcher
        self._steering = steering
        self._budget = budget
        self._reply = reply

    async def write(self, ask: Ask) -> None:
        if ask.constraint:
            return await self._write_whole(ask, ask.constraint)
        while caught := await self._stream(ask):
            ask = await self._retry(ask, *caught)
        if not self._reply.text.strip():
            raise UserError(
                "Nothing was left of the reply once its banned words were out. Try asking another way."
                if self._reply.dropped
                else "The model sent an empty reply. Try again."
            )
        return None

    async def _retry(self, ask: Ask, text: str, hit: Hit) -> Ask:
        self._reply.caught[hit.entry_id] += 1
        self._reply.retries += 1
        ask = await self._steering.after(ask, text, hit, is_last=self._reply.retries >= self._budget)
        self._reply.temporary_ids = ask.temporary_ids
        return ask

    async def _stream(self, ask: Ask) -> tuple[str, Hit] | None:
        """Show one request's text. Returns the text so far and its hit, if another request is due."""
        async with aclosing(self._pieces(ask)) as pieces:
            return await (self._scan if self._reply.retries < self._budget else self._sift)(pieces)

    async def _scan(self, pieces: AsyncIterator[Piece]) -> tuple[str, Hit] | None:
        scanner = Scanner(self._matcher)
        async for piece, final in pieces:
            if piece is None:
                scanner = Scanner(self._matcher)
            elif hit := scanner.feed(piece, final=final):
                return scanner.text, hit
            self._reply.show(scanner.text[: scanner.safe])
        return None

    async def _sift(self, pieces: AsyncIterator[Piece]) -> None:
        reply, sieve = self._reply, Sieve(self._matcher)
        async for piece, final in pieces:
            if piece is None:
                sieve = Sieve(self._matcher)
                continue
            counted = len(sieve.dropped)
            sieve.feed(piece, final=final)
            for hit in sieve.dropped[counted:]:
                reply.caught[hit.entry_id] += 1
                reply.dropped += 1
            reply.show(sieve.shown)

    async def _pieces(self, ask: Ask) -> AsyncGenerator[Piece, None]:
        """The reply from its first character, the kept part included."""
        kept, room, is_first, reasoning = ask.kept, MAX_REPLY_CHARACTERS, True, LateReasoning()
        async with aclosing(self._sender.text(self._route, ask)) as stream:
            async for text in stream:
                if (rest := reasoning.after_it(text)) is not None:
                    yield None, False
                    text, kept, room, is_first = rest, "", MAX_REPLY_CHARACTERS, True
                if is_first:
                    if not text.strip():
                        continue
                    text, is_first = join(kept, text), False
                    yield text[: len(kept)], False
                    text, room = text[len(kept) :], room - len(kept)
                for start in range(0, min(len(text), room), _SLICE):
                    if start:
                        await asyncio.sleep(0)
                    yield text[start : min(start + _SLICE, room)], False
                room -= len(text)
                if room < 0:
                    self._reply.notes.append(f"The reply was cut at {MAX_REPLY_CHARACTERS:,} characters.")
                    break
        yield kept if is_first else "", True

    async def _write_whole(self, ask: Ask, constraint: Constraint) -> None:
        """A constrained reply is shown whole or not at all: cutting a ban out would break its form."""
        reply = self._reply
        reply.is_constrained = True
        while True:
            is_last = reply.retries >= self._budget
            text = ""
            async for piece, _ in self._pieces(ask):
                text = "" if piece is None else text + piece
            valid = await asyncio.to_thread(constraint.accept, text)
            if valid is None:
                if is_last:
                    raise UserError(
                        "The model gave no reply in the format that this server requires. Try again; "
                        "an admin can see the format with `/config output show`."
                    )
                reply.retries += 1
                ask = replace(ask, note=f"{ask.note} Keep strictly to the required format.".strip())
                continue
            readable = constraint.as_read(valid)
            hits = await asyncio.to_thread(all_hits, self._matcher, readable, bans_only=is_last)
            if not hits:
                return reply.show(constraint.display(valid))
            if is_last:
                reply.caught[hits[0].entry_id] += 1
                raise UserError(
                    "Every reply in the required format held a banned word. Try asking another way."
                )
            ask = await self._retry(ask, readable, hits[0])
