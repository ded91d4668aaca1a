"""From a mention, a `/chat` or a button to a finished reply."""

import asyncio
import logging
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import discord
from cachetools import TTLCache

from bot.engine import Reasoning
from bot.errors import UserError
from bot.generation.admission import Asker, RefusedError, WrongChannelError
from bot.generation.chat import Chat
from bot.generation.reply import Reply
from bot.ui import markdown as md
from bot.ui import places
from bot.ui.chat.history import History, Said
from bot.ui.chat.live import LiveReply, reply_to
from bot.ui.chat.pacer import Pacer
from bot.ui.respond import Interaction, explain, guild_id, sentence_for

_TYPING_AFTER_SECONDS = 0.3  # A quick reply needs no such call, and the request leaves first.
_NOTICE_SECONDS = 20  # A member is told of a refusal at most this often.
_SHOWN_NOTES = 6
_RESTARTING = "The bot is restarting. Ask again in a moment."

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Question:
    asker: Asker
    newest: discord.Message | Said
    typing_in: discord.abc.Messageable | None = None


class _Job:
    """One reply, from its question until its last text."""

    def __init__(self, live: LiveReply, history: History, chat: Chat, question: _Question) -> None:
        self.live = live
        self.reply = Reply()
        self.handler = asyncio.current_task()
        self.writing = asyncio.create_task(self._write(history, chat, question))

    def stop(self, note: str) -> None:
        if self.writing.cancel():
            self.reply.notes.append(note)

    async def _write(self, history: History, chat: Chat, question: _Question) -> None:
        async with chat.admit(question.asker) as route:
            self.reply.is_constrained = route.plan.config.output is not None
            if not self.reply.is_constrained:
                self.reply.on_change = self.live.update
            typing = asyncio.create_task(_keep_typing(question.typing_in, self.live))
            try:
                read = await history.read(question.newest, route)
                self.reply.notes += read.notes
                self.live.matcher = chat.sparing(route, read.turns).plan.matcher
                async with aclosing(chat.stream(route, read.turns, has_older=read.has_older)) as events:
                    async for event in events:
                        self.reply.apply(event)
                        if isinstance(event, Reasoning):
                            self.live.show_thinking()
            finally:
                typing.cancel()


def _asker(guild: int, user: discord.User | discord.Member, channel: Any) -> Asker:
    ids, scopes = frozenset(places.ids_of(channel)), places.scopes_of(channel)
    if not isinstance(user, discord.Member):
        return Asker(guild, user.id, ids, channel_id=channel.id, scopes=scopes)
    roles = frozenset(role.id for role in user.roles)
    return Asker(guild, user.id, ids, roles, user.guild_permissions.manage_guild, channel.id, scopes)


class Responder:
    def __init__(self, client: discord.Client, chat: Chat) -> None:
        self._client = client
        self._chat = chat
        self._history = History(client)
        self._pacer = Pacer()
        self._jobs: set[_Job] = set()
        self._told: TTLCache[int, bool] = TTLCache(10_000, _NOTICE_SECONDS)
        self._is_closing = False

    @property
    def in_flight(self) -> int:
        return len(self._jobs)

    async def to_message(self, message: discord.Message) -> None:
        if message.author.bot or message.is_system():
            return
        if message.guild is None:
            await self._tell(message, "I chat only in servers, where admins choose my model and my words.")
        elif self._is_addressed(message, message.guild):
            live = LiveReply(self._pacer, message.channel.id, message.author.id, partial(reply_to, message))
            try:
                asker = _asker(message.guild.id, message.author, message.channel)
                await self._answer(_Question(asker, message, message.channel), live)
            except WrongChannelError:
                pass  # The admins want silence here.
            except RefusedError as refusal:
                await self._tell(message, str(refusal))

    def _is_addressed(self, message: discord.Message, guild: discord.Guild) -> bool:
        replied_to = message.reference and message.reference.resolved
        if not (
            self._client.user in message.mentions
            or (isinstance(replied_to, discord.Message) and replied_to.author == self._client.user)
            or (message.role_mentions and guild.self_role in message.role_mentions)
        ):
            return False
        may = message.channel.permissions_for(guild.me)
        if may.send_messages_in_threads if isinstance(message.channel, discord.Thread) else may.send_messages:
            return True
        log.warning("Mentioned in channel %d, where the bot may not send messages", message.channel.id)
        return False

    async def _tell(self, message: discord.Message, text: str) -> None:
        if message.author.id not in self._told:
            self._told[message.author.id] = True
            with suppress(discord.HTTPException):
                await reply_to(message, content=f"⚠️ {text}", silent=True)

    async def to_command(self, interaction: Interaction, text: str, file: discord.Attachment | None) -> None:
        asker = _asker(guild_id(interaction), interaction.user, interaction.channel)
        question = Said(interaction.user.display_name, text, [file] if file else [])
        await interaction.response.defer(thinking=True)

        async def post(file: discord.File | None = None, **fields: Any) -> discord.Message:
            message = await interaction.edit_original_response(attachments=[file] if file else [], **fields)
            self._history.questions[message.id] = question
            return message

        live = LiveReply(self._pacer, interaction.channel_id or 0, asker.user_id, post)
        try:
            await self._answer(_Question(asker, question), live)
        except RefusedError as refusal:  # For the member alone, which the deferred answer cannot be.
            await interaction.edit_original_response(content="…")  # Or the follow-up would fill it.
            await interaction.delete_original_response()
            await interaction.followup.send(explain(refusal), ephemeral=True)

    async def regenerate(self, interaction: Interaction, asker_id: int) -> None:
        """Write the reply anew in the same messages."""
        messages: list[discord.Message] = []
        question: discord.Message | Said | None = interaction.message
        with suppress(discord.HTTPException):
            while isinstance(question, discord.Message) and question.author == self._client.user:
                messages.insert(0, question)
                question = None
                question = await self._history.parent(messages[0])
        if question is None:
            raise UserError("The question behind this reply is gone. Ask it again.")
        asker = _asker(guild_id(interaction), interaction.user, interaction.channel)
        live = LiveReply(
            self._pacer, messages[0].channel.id, asker_id, partial(reply_to, messages[0]), messages
        )
        await self._answer(_Question(asker, question, messages[0].channel), live)

    def stop(self, message: discord.Message) -> None:
        job = self._job_of(message)
        if job is None:
            raise UserError("That reply is no longer being written.")
        job.stop("Stopped.")

    def _job_of(self, message: discord.Message) -> _Job | None:
        return next((job for job in self._jobs if any(m.id == message.id for m in job.live.messages)), None)

    async def _answer(self, question: _Question, live: LiveReply) -> None:
        """Raises only a `RefusedError`. Every other failure is said in the reply itself."""
        if self._is_closing:
            raise RefusedError(_RESTARTING)
        if live.messages and self._job_of(live.messages[0]):
            raise RefusedError("That reply is being written already.")
        job, is_rewrite = _Job(live, self._history, self._chat, question), bool(live.messages)
        reply, writing = job.reply, job.writing
        live.on_gone = writing.cancel
        self._jobs.add(job)
        self._pacer.streams += 1
        try:
            await asyncio.wait([writing])
            error = None if writing.cancelled() else writing.exception()
            if isinstance(error, RefusedError):
                raise error
            if error and is_rewrite and not live.has_written:  # The old reply is worth more than an error.
                await live.restore()
                raise RefusedError(sentence_for(error))
            notes = (f"-# ⚠️ {note}" for note in list(dict.fromkeys(reply.notes))[-_SHOWN_NOTES:])
            footer = md.lines(explain(error) if error else None, *notes)
            await live.finish(reply.text, footer, in_one_piece=reply.is_constrained, is_whole=reply.is_whole)
        finally:
            writing.cancel()
            self._jobs.discard(job)
            self._pacer.streams -= 1

    async def drain(self, patience: float) -> None:
        """Before the process ends: take no new questions, and give running replies time to finish."""
        self._is_closing = True
        for wait in (patience, 3):
            if handlers := [job.handler for job in self._jobs if job.handler]:
                await asyncio.wait(handlers, timeout=wait)
            for job in self._jobs:
                job.stop(_RESTARTING)


async def _keep_typing(channel: discord.abc.Messageable | None, live: LiveReply) -> None:
    await asyncio.sleep(_TYPING_AFTER_SECONDS)
    with suppress(discord.HTTPException):
        while channel and not live.is_visible:
            await channel.typing()
            await asyncio.sleep(8)  # Discord shows it for ten.
