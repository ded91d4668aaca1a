"""Turns a mention, a `/chat` or a button into a question, outside a scene."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

import discord
from cachetools import TTLCache

from bot.chat.admission import Asker, NotAllowedError, WrongChannelError
from bot.chat.out_of_character import without_labelled_asides
from bot.chat.route import Route
from bot.chat.service import Chat
from bot.errors import UserError
from bot.ui import places
from bot.ui.chat.history import Conversation, HistoryReader, RawTurn
from bot.ui.chat.jobs import Jobs, PostedReply, Question
from bot.ui.chat.versions import Version
from bot.ui.chat.voice import Voice, reply_to
from bot.ui.hidden_places import concealed
from bot.ui.notices import notice_text, spoken_text
from bot.ui.respond import Bot, Interaction, explain, guild_id

_NOTICE_SECONDS = 20  # A member is told of a refusal at most this often.

log = logging.getLogger(__name__)


def asker_of(guild: int, user: discord.User | discord.Member, channel: Any, *more_scopes: str) -> Asker:
    ids, scopes = frozenset(places.ids_of(channel)), (*places.scopes_of(channel), *more_scopes)
    if not isinstance(user, discord.Member):
        return Asker(guild, user.id, ids, channel_id=channel.id, scopes=scopes)
    roles = frozenset(role.id for role in user.roles)
    return Asker(guild, user.id, ids, roles, user.guild_permissions.manage_guild, channel.id, scopes)


def mentions_bot(message: discord.Message, guild: discord.Guild) -> bool:
    return guild.me in message.mentions or bool(
        message.role_mentions and guild.self_role in message.role_mentions
    )


def may_answer(channel: Any, guild: discord.Guild) -> bool:
    may = channel.permissions_for(guild.me)
    if may.send_messages_in_threads if isinstance(channel, discord.Thread) else may.send_messages:
        return True
    log.warning("Mentioned in channel %d, where the bot may not send messages", channel.id)
    return False


class Responder:
    def __init__(self, client: Bot, chat: Chat, from_scene: Callable[[discord.Message], RawTurn]) -> None:
        self.jobs = Jobs(chat)
        self._client = client
        self._history = HistoryReader(client, from_scene)
        self._told: TTLCache[int, bool] = TTLCache(10_000, _NOTICE_SECONDS)

    @property
    def in_flight(self) -> int:
        return len(self.jobs)

    async def drain(self, patience: float) -> None:
        await self.jobs.drain(patience)

    async def to_message(self, message: discord.Message) -> None:
        if message.author.bot or message.is_system():
            return
        if message.guild is None:
            await self.tell(message, "I chat only in servers, where admins choose my model and my words.")
        elif self._is_addressed(message, message.guild) and may_answer(message.channel, message.guild):
            asker = asker_of(message.guild.id, message.author, message.channel)
            voice, read = (
                Voice(partial(reply_to, message)),
                self._reading(message, message.guild, is_new=True),
            )
            await self._answer(message, Question(asker, voice, read, message.channel))

    async def _answer(self, message: discord.Message, question: Question) -> None:
        try:
            await self.jobs.answer(question)
        except WrongChannelError:
            pass  # The admins want silence here.
        except NotAllowedError as refusal:
            await self.tell(message, str(refusal))

    def _is_addressed(self, message: discord.Message, guild: discord.Guild) -> bool:
        replied_to = message.reference and message.reference.resolved
        return mentions_bot(message, guild) or (
            isinstance(replied_to, discord.Message) and replied_to.author == self._client.user
        )

    def _reading(
        self, newest: discord.Message | RawTurn, guild: discord.Guild | None, *, is_new: bool = False
    ) -> Callable[[Route, int], Awaitable[Conversation]]:
        return lambda route, _: self._history.read(
            newest, route, guild.me.display_name if guild else "Hushword", is_new=is_new
        )

    async def tell(self, message: discord.Message, text: str) -> None:
        if message.author.id not in self._told:
            self._told[message.author.id] = True
            with suppress(discord.HTTPException):
                await reply_to(message, content=f"⚠️ {text}", silent=True)

    async def to_command(self, interaction: Interaction, text: str, file: discord.Attachment | None) -> None:
        asker = asker_of(guild_id(interaction), interaction.user, interaction.channel)
        user, said = interaction.user, without_labelled_asides(text)
        raw = RawTurn(user.display_name, said, [file] if file else [], user.id, said != text.strip())
        await interaction.response.defer(thinking=True)

        async def post(file: discord.File | None = None, nonce: str = "", **fields: Any) -> discord.Message:
            message = await interaction.edit_original_response(attachments=[file] if file else [], **fields)
            self._history.questions[message.id] = raw
            return message

        try:
            await self.jobs.answer(Question(asker, Voice(post), self._reading(raw, interaction.guild)))
        except NotAllowedError as refusal:  # For the member alone, which the deferred answer cannot be.
            await interaction.edit_original_response(content="…")  # Or the follow-up would fill it.
            await interaction.delete_original_response()
            await interaction.followup.send(await concealed(interaction, explain(refusal)), ephemeral=True)

    async def reply_of(self, interaction: Interaction) -> PostedReply:
        """Returns the reply whose button was pressed, with the question behind it."""
        messages: list[discord.Message] = []
        question: discord.Message | RawTurn | None = interaction.message
        with suppress(discord.HTTPException):
            while isinstance(question, discord.Message) and question.author == self._client.user:
                messages.insert(0, question)
                question = None
                question = await self._history.parent(messages[0])
        if question is None or not messages:
            raise UserError("The question behind this reply is gone. Ask it again.")
        asker = asker_of(guild_id(interaction), interaction.user, interaction.channel)
        voice, read = Voice(partial(reply_to, messages[0])), self._reading(question, interaction.guild)
        text, last = "\n".join(map(spoken_text, messages)).strip(), messages[-1]
        shown = Version(text, notice_text(last), in_one_piece=bool(last.attachments))
        return PostedReply(Question(asker, voice, read, last.channel), messages, shown)
