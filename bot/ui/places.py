"""A channel, as the services know it: whose lists hold there, and which language is spoken."""

import asyncio
from contextlib import suppress
from typing import Any, TypeAlias

import discord

from bot.admin.where import Where
from bot.bias import scopes
from bot.vocab import languages

Place: TypeAlias = (
    discord.TextChannel
    | discord.ForumChannel
    | discord.VoiceChannel
    | discord.CategoryChannel
    | discord.Thread
)

_MESSAGES_READ = 30


def ids_of(channel: Any) -> list[int]:
    """The category, the channel and the thread, as far as there are such."""
    above = getattr(channel, "parent", None) or channel
    return list(dict.fromkeys(filter(None, (getattr(above, "category_id", None), above.id, channel.id))))


def scopes_of(channel: Any) -> tuple[str, ...]:
    return tuple(map(scopes.of_channel, ids_of(channel)))


def looking(interaction: discord.Interaction[Any], channel: Place | None = None) -> Where:
    """All that holds in that channel, or here."""
    return Where(scopes_of(channel or interaction.channel))


def editing(channel: Place | None) -> Where:
    """That channel's list, or the server's."""
    return Where(scopes_of(channel) if channel else ())


async def speaking(interaction: discord.Interaction[Any], channel: Place | None = None) -> Where:
    """As `editing`, with the language of the channel's last messages, or else the server's."""
    read, texts = channel if isinstance(channel, discord.abc.Messageable) else interaction.channel, []
    if isinstance(read, discord.abc.Messageable) and interaction.app_permissions.read_message_history:
        with suppress(discord.HTTPException):
            texts = [m.content async for m in read.history(limit=_MESSAGES_READ) if not m.flags.silent]
    usual = languages.from_locale(str(interaction.guild_locale))
    language = await asyncio.to_thread(languages.detect, "\n".join(texts), usual)
    return Where(editing(channel).scopes, language)


def name(scope: str) -> str:
    kind, which = scopes.parts(scope)
    named = {"channel": f"<#{which}>", "pack": f"the pack `{which}`", "character": f"the character `{which}`"}
    return named.get(kind, "the server’s list")
