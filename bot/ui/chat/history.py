"""Reads a conversation back along its reply chain. Nothing of it is stored in the database."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass

import discord
from cachetools import LRUCache
from discord.utils import snowflake_time

from bot.chat.conversation import Turn
from bot.chat.framing import Framing, plain
from bot.chat.out_of_character import without_labelled_asides
from bot.chat.plans import Plan
from bot.chat.reply import Note
from bot.chat.requests import history_budget
from bot.chat.route import Route
from bot.errors import UserError
from bot.ui.chat import contents, forwards
from bot.ui.chat.attachments import MAX_IMAGES, Attachments
from bot.ui.notices import spoken_text
from bot.ui.respond import Bot

MAX_MESSAGES = 40
TOO_MANY = Note(f"At most the last {MAX_MESSAGES} messages are read.")
_REMEMBERED_QUESTIONS = 2000
_RUN_ON_SECONDS = 300  # One member's messages in a row are one turn, if they are this close.
_PLAIN_TYPES = (discord.MessageType.default, discord.MessageType.reply)


@dataclass(frozen=True)
class RawTurn:
    """A turn whose files have not been read yet."""

    speaker: str | None
    text: str
    files: Sequence[discord.Attachment] = ()
    user_id: int = 0
    has_aside: bool = False  # One was taken out of the text. The files may belong to it, so they go too.
    kept: Callable[[str], str] = without_labelled_asides  # For a long message, which comes as a file.


@dataclass(frozen=True)
class Conversation:
    turns: list[Turn]  # The oldest first.
    notes: list[str]  # On what was left out.
    has_older: bool
    framing: Framing


class HistoryReader:
    def __init__(self, client: Bot, from_scene: Callable[[discord.Message], RawTurn]) -> None:
        self._client = client
        self._from_scene = from_scene
        self._attachments = Attachments()
        # What `/chat` was asked, by the id of its answer: no message holds it.
        self.questions: LRUCache[int, RawTurn] = LRUCache(_REMEMBERED_QUESTIONS)
        self._watched_after = 0  # The cache may have missed an edit or a deletion of messages up to this id.
        client.add_listener(self._on_connect, "on_shard_connect")
        client.add_listener(self._on_delete, "on_raw_message_delete")
        client.add_listener(self._on_delete, "on_raw_bulk_message_delete")

    async def _on_connect(self, _shard_id: int) -> None:
        self._watched_after = max((each.id for each in self._client.cached_messages), default=0)

    async def _on_delete(
        self, event: discord.RawMessageDeleteEvent | discord.RawBulkMessageDeleteEvent
    ) -> None:
        for message_id in (
            [event.message_id] if isinstance(event, discord.RawMessageDeleteEvent) else event.message_ids
        ):
            self.questions.pop(message_id, None)

    async def read(
        self, newest: discord.Message | RawTurn, route: Route, own_name: str, *, is_new: bool = False
    ) -> Conversation:
        """Reads the conversation back from `newest`, until the model's context is full.

        `is_new` says that `newest` has only just arrived.
        """
        notes: list[Note] = []
        turns: list[Turn] = []
        budget, described = history_budget(route), ""  # The persona of who spoke first.
        images_left = MAX_IMAGES if route.model.takes_images or route.profile.takes_images else None
        async with aclosing(self._walk(newest, is_new, route.plan)) as chain:
            async for raw in chain:
                if isinstance(raw, Note):
                    notes.append(raw)
                    continue
                if raw.has_aside and not (raw.text or turns):
                    raise UserError("That is marked as out of character, so I did not send it to the model.")
                persona = route.plan.personas.get(raw.user_id)
                turn, left_out = await self._attachments.add(
                    Turn(persona.name if persona else raw.speaker, raw.text),
                    () if raw.has_aside else raw.files,
                    images_left,
                    raw.kept,
                )
                if not any(earlier.speaker is None for earlier in turns):  # Older ones were noted before.
                    notes += map(Note, left_out)
                if turn.text or turn.images:
                    turns.append(turn)
                    described = (persona.description if persona else "") if turn.speaker else described
                    images_left = images_left and images_left - len(turn.images)
                    if (budget := budget - turn.tokens) < 0:
                        break
        if not turns:
            raise UserError(
                "I see no text there. Mention me with a message, or reply to me with the ping on."
            )
        if turns[0].speaker is None:
            turns.insert(0, Turn(next((t.speaker for t in turns if t.speaker), "Someone"), "Go on."))
        turns.reverse()
        return Conversation(
            turns, [note.text for note in notes], TOO_MANY in notes, plain(route, turns, own_name, described)
        )

    async def _walk(
        self, newest: discord.Message | RawTurn, is_fresh: bool, plan: Plan
    ) -> AsyncGenerator[RawTurn | Note, None]:
        current: discord.Message | RawTurn | None = newest
        for _ in range(MAX_MESSAGES):
            if not isinstance(current, discord.Message):
                if current:
                    yield current
                return
            if self._is_hidden(current):
                if current is newest:
                    raise UserError(
                        "Discord hides that message from me. Reply with the ping on, or mention me."
                    )
                yield Note("Discord hides an earlier message from me, because it does not mention me.")
            origin = forwards.origin_of(current)
            if origin and await forwards.is_deleted(self._client, origin):
                yield Note("A forwarded message was left out, because its original was deleted.")
            else:
                places = [(current.channel.id, current.id)]
                places += [(origin.channel_id, origin.message_id or 0)] if origin else []
                is_of_scene = any(plan.is_of_scene(at, each, snowflake_time(each)) for at, each in places)
                yield self._from_scene(current) if is_of_scene else self._raw_turn(current)
            try:
                current = await self.parent(current, is_fresh=is_fresh)
                is_fresh = isinstance(current, discord.Message) and self._watched(current.id) is None
            except discord.HTTPException:
                yield Note("An earlier message was deleted or cannot be read, so the history ends there.")
                return
        if current:
            yield TOO_MANY

    def _is_hidden(self, message: discord.Message) -> bool:
        if message.content:
            return False
        parts = contents.files_of(message), message.embeds, message.stickers, contents.text_of(message)
        return not (self._client.intents.message_content or any(parts))

    def _raw_turn(self, message: discord.Message) -> RawTurn:
        if message.author == self._client.user:
            return RawTurn(None, spoken_text(message))
        author, text = message.author, contents.text_of(message, without_labelled_asides)
        has_aside = text != contents.text_of(message)
        return RawTurn(author.display_name, text, contents.files_of(message), author.id, has_aside)

    async def parent(
        self, message: discord.Message, *, is_fresh: bool = False
    ) -> discord.Message | RawTurn | None:
        """Returns what the message goes on from, as it is now.

        A reply holds a copy of what it replies to, which no edit or deletion reaches. So the copy is used
        only if the reply `is_fresh`: it has just arrived, or was just fetched.
        """
        reference = message.reference
        if reference and reference.message_id and message.type is discord.MessageType.reply:
            if known := self._watched(reference.message_id):
                return known
            if is_fresh and isinstance(reference.resolved, discord.Message):
                return reference.resolved
            return await message.channel.fetch_message(reference.message_id)
        if message.author == self._client.user:
            return self.questions.get(message.id)
        with suppress(discord.HTTPException):  # No one pointed at these, so they are not missed.
            return await self._run_on(message) or await self._thread_start(message)
        return None

    def _watched(self, message_id: int) -> discord.Message | None:
        """Returns the cached message, if every edit and deletion since its arrival has been seen."""
        cached = reversed(self._client.cached_messages) if message_id > self._watched_after else ()
        return discord.utils.get(cached, id=message_id)

    async def _run_on(self, message: discord.Message) -> discord.Message | None:
        """Returns the author's message just before, which this one goes on from. A mention starts afresh."""
        if not self._client.intents.message_content or self._client.user in message.mentions:
            return None
        async for before in message.channel.history(limit=1, before=message):
            is_close = (message.created_at - before.created_at).total_seconds() < _RUN_ON_SECONDS
            if before.author == message.author and before.type in _PLAIN_TYPES and is_close:
                return before
        return None

    async def _thread_start(self, message: discord.Message) -> discord.Message | None:
        thread = message.channel
        if not isinstance(thread, discord.Thread) or message.id == thread.id or thread.is_private():
            return None
        home = thread.parent if isinstance(thread.parent, discord.TextChannel) else thread
        start = self._watched(thread.id) or await home.fetch_message(thread.id)
        return (
            start
            if start.type is not discord.MessageType.thread_created and not self._is_hidden(start)
            else None
        )
