"""Defines the Discord client, which passes each event on to the part that handles it."""

import sys
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import discord
from discord import app_commands
from discord.ext import commands

from bot.admin.services import Services
from bot.errors import UserError, log_unexpected
from bot.settings import Settings
from bot.ui import tree
from bot.ui.changes import answer as changes
from bot.ui.chat.controls import CHANGES, STOP, Control
from bot.ui.chat.responder import Responder
from bot.ui.guide import FIRST_STEPS
from bot.ui.notices import spoken_text
from bot.ui.respond import Bot, Interaction
from bot.ui.scenes import reading
from bot.ui.scenes.responder import SceneResponder


def invite_link(application_id: int) -> str:
    needed = discord.Permissions(
        view_channel=True,
        send_messages=True,
        send_messages_in_threads=True,
        read_message_history=True,
        attach_files=True,
        manage_webhooks=True,
    )
    return discord.utils.oauth_url(application_id, permissions=needed)


class Hushword(Bot):
    def __init__(self, settings: Settings, services: Services) -> None:
        shards: dict[str, Any] = {"shard_count": settings.shard_count, "shard_ids": settings.shard_ids}
        super().__init__(
            commands.when_mentioned,
            help_command=None,
            tree_cls=tree.Tree,
            intents=discord.Intents(
                guilds=True, messages=True, webhooks=True, message_content=settings.message_content_intent
            ),
            allowed_mentions=discord.AllowedMentions.none(),
            allowed_contexts=app_commands.AppCommandContext(guild=True),
            allowed_installs=app_commands.AppInstallationType(guild=True),
            **shards,
        )
        self.services = services
        self.responder = Responder(self, services.chat, reading.raw_turn)
        self.scenes = SceneResponder(self, services, self.responder)
        self.add_dynamic_items(Control)
        for command in tree.commands():
            self.tree.add_command(command)

    async def setup_hook(self) -> None:
        await self.is_owner(discord.Object(0))  # type: ignore[arg-type]  # Learn the owners now, not in a command.
        if 0 in (self.shard_ids or [0]):  # Commands are global, so one process syncs them.
            await self.tree.sync()

    async def on_message(self, message: discord.Message, /) -> None:
        if message.guild and not message.author.bot:
            locale, said = str(message.guild.preferred_locale), {message.id: message.content}
            await self.services.chat.note_languages(message.guild.id, locale, said)
        if not await self.scenes.to_message(message):
            await self.responder.to_message(message)

    async def on_interaction(self, interaction: Interaction) -> None:
        if interaction.guild:
            locale = str(interaction.guild.preferred_locale)
            await self.services.chat.note_languages(interaction.guild.id, locale, {})

    def own_text(self, message: discord.Message) -> str:
        if (line := self.scenes.transcripts.line_of(message)) and line.is_own:
            return line.text
        return spoken_text(message) if message.author == self.user else ""

    async def press(self, interaction: Interaction, action: str, asker_id: int) -> None:
        """Handles the press of a button under a reply."""
        message_id = interaction.message.id if interaction.message else 0
        if action == STOP:
            self.responder.jobs.stop(message_id)
        elif action == CHANGES:
            await changes.show(interaction, self.responder.jobs.kept.shown(message_id))
        else:
            posted = await self.scenes.reply_of(interaction) or await self.responder.reply_of(interaction)
            await self.responder.jobs.press(action, posted, asker_id)

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        await self.scenes.edited(event.message)

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._forget(event.guild_id, event.channel_id, [event.message_id])

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._forget(event.guild_id, event.channel_id, event.message_ids)

    async def _forget(self, guild_id: int | None, channel_id: int, message_ids: Collection[int]) -> None:
        for message_id in message_ids:
            self.responder.jobs.kept.forget(message_id)
        await self.scenes.deleted(guild_id, channel_id, message_ids)

    async def on_webhooks_update(self, channel: discord.abc.GuildChannel) -> None:
        await self.scenes.webhooks.refresh(channel)

    async def close(self) -> None:
        await self.scenes.recaps.folding.close()
        await super().close()

    async def on_shard_connect(self, _: int) -> None:
        """Forgets the transcripts at a new connection. After a resumed one, Discord sends missed events."""
        self.scenes.transcripts.forget_all()

    async def on_guild_channel_delete(self, channel: discord.abc.GuildChannel) -> None:
        self.responder.jobs.kept.forget_channel(channel.id)
        for gone in (channel, *getattr(channel, "threads", ())):
            await self.scenes.place_deleted(channel.guild.id, gone.id)

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        self.responder.jobs.kept.forget_channel(event.thread_id)
        await self.scenes.place_deleted(event.guild_id, event.thread_id)

    async def sweep(self) -> None:
        """Expires the data of servers that the bot has left, once the client is ready and knows them all."""
        if self.is_ready():
            with suppress(UserError):  # The database is away; the next sweep makes up for this one.
                await self.services.retention.sweep([guild.id for guild in self.guilds])

    async def on_ready(self) -> None:
        await self.sweep()

    async def on_guild_remove(self, _: discord.Guild) -> None:
        await self.sweep()

    async def on_guild_join(self, guild: discord.Guild) -> None:
        await self.sweep()
        for channel in filter(None, (guild.system_channel, *guild.text_channels)):
            if channel.permissions_for(guild.me).send_messages:
                with suppress(discord.HTTPException):
                    await channel.send(FIRST_STEPS, silent=True)
                return

    async def on_error(self, event_method: str, /, *args: Any, **kwargs: Any) -> None:
        if error := sys.exception():
            log_unexpected(error)
