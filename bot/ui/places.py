"""A channel or a character, as the services know it: whose lists hold there, and which language is spoken."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from typing import Any, TypeAlias

import discord
from discord.app_commands import Choice

from bot.admin.where import Where
from bot.bias import scopes
from bot.errors import UserError
from bot.storage.roleplay import Roster
from bot.vocab import languages

Place: TypeAlias = (
    discord.TextChannel
    | discord.ForumChannel
    | discord.VoiceChannel
    | discord.CategoryChannel
    | discord.Thread
)

_MESSAGES_READ = 30
_MAX_CHOICES = 25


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


async def for_character(interaction: discord.Interaction[Any], where: Where, character: str | None) -> Where:
    """With that character's list as the narrowest."""
    if character is None:
        return where
    who = await interaction.client.services.characters.find(interaction.guild_id, character)
    return Where((*where.scopes, scopes.of_character(who.key)), where.language)


async def one_list(interaction: discord.Interaction[Any], where: Where, character: str | None) -> Where:
    """The list that `editing` gave, or that character's."""
    if character and where.scopes:
        raise UserError(
            "Give `channel` or `character`, not both. A character's list holds wherever it plays."
        )
    return await for_character(interaction, where, character)


async def complete(
    interaction: discord.Interaction[Any], typed: str, names: Callable[[Roster], Iterable[str]]
) -> list[Choice[str]]:
    try:
        roster = await interaction.client.services.characters.roster(interaction.guild_id)
    except UserError:
        return []
    found = (each for each in names(roster) if typed.strip().casefold() in each.casefold())
    return [Choice(name=each, value=each) for each in islice(found, _MAX_CHOICES)]


async def complete_character(interaction: discord.Interaction[Any], typed: str) -> list[Choice[str]]:
    return await complete(
        interaction, typed, lambda roster: (each.name for each in roster.characters.values())
    )


def name(scope: str) -> str:
    kind, which = scopes.parts(scope)
    named = {"channel": f"<#{which}>", "pack": f"the pack `{which}`", "character": f"the character `{which}`"}
    return named.get(kind, "the server’s list")
