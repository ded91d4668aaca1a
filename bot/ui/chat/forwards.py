"""Finds out whether a forward's original was deleted. Discord keeps the forward all the same."""

from contextlib import suppress

import discord

from bot.ui.respond import FAILURES


def origin_of(message: discord.Message) -> discord.MessageReference | None:
    return message.reference if message.message_snapshots else None


async def is_deleted(client: discord.Client, origin: discord.MessageReference) -> bool:
    """Asks Discord for the original. One that the bot cannot read counts as still there."""
    if origin.message_id and client.get_guild(origin.guild_id or 0):
        with suppress(*FAILURES):
            try:
                await client.get_partial_messageable(origin.channel_id).fetch_message(origin.message_id)
            except discord.NotFound:
                return True
    return False
