"""The commands for everyone."""

import discord
from discord import app_commands

from bot.ui.respond import Interaction, is_admin, say
from bot.ui.wording import guide


@app_commands.describe(message="What you want to say", file="A text file or a picture")
async def chat(interaction: Interaction, message: str, file: discord.Attachment | None = None) -> None:
    """Talk to the bot"""
    await interaction.client.responder.to_command(interaction, message, file)


async def show_help(interaction: Interaction) -> None:
    """How to talk to the bot, and how to set it up"""
    await say(
        interaction,
        f"{guide.FOR_EVERYONE}\n\n{guide.FOR_ADMINS}" if is_admin(interaction) else guide.FOR_EVERYONE,
    )
