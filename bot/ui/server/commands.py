"""Defines `/config access`, `prompt` and `delete-data`."""

from typing import TypeAlias

import discord
from discord import app_commands

from bot.chat.conversation import DEFAULT_PROMPT
from bot.ui import summary
from bot.ui.respond import Interaction, acknowledge, guild_id, say
from bot.ui.server import wording
from bot.ui.views import Answer, Button, TextModal

ServerChannel: TypeAlias = (
    discord.TextChannel | discord.ForumChannel | discord.VoiceChannel | discord.CategoryChannel
)


@app_commands.describe(
    cooldown="Seconds that each member waits between questions; 0 is none",
    max_replies="How many replies I write at once in this server",
    daily_tokens="Tokens that the whole server may use in a day, admins too; 0 is no cap",
    member_daily_tokens="Tokens that each member may use in a day, admins too; 0 is no cap",
    editor_role="Its members manage the lists, characters, lorebooks and every scene. @everyone clears it",
)
@app_commands.rename(
    max_replies="max-replies",
    daily_tokens="daily-tokens",
    member_daily_tokens="member-daily-tokens",
    editor_role="editor-role",
)
async def set_access(
    interaction: Interaction,
    cooldown: app_commands.Range[int, 0, 86_400] | None = None,
    max_replies: app_commands.Range[int, 1, 100] | None = None,
    daily_tokens: app_commands.Range[int, 0, 10**12] | None = None,
    member_daily_tokens: app_commands.Range[int, 0, 10**12] | None = None,
    editor_role: discord.Role | None = None,
) -> None:
    """Limit how fast and how much members can spend, and name an editor role"""
    guild = await acknowledge(interaction)
    role = None if editor_role is None else 0 if editor_role.is_default() else editor_role.id
    overview = await interaction.client.services.server_settings.set_limits(
        guild, cooldown, max_replies, daily_tokens, member_daily_tokens, role
    )
    await say(interaction, wording.access(overview.server.config.access))


@app_commands.describe(channel="A channel or category, with its threads", role="A role")
async def allow(
    interaction: Interaction, channel: ServerChannel | None = None, role: discord.Role | None = None
) -> None:
    """Chat only in the allowed channels, and with the allowed roles"""
    await _toggle(interaction, channel, role, allowed=True)


@app_commands.describe(channel="An allowed channel or category", role="An allowed role")
async def disallow(
    interaction: Interaction, channel: ServerChannel | None = None, role: discord.Role | None = None
) -> None:
    """Take a channel or role off the allowed list; an empty list allows all"""
    await _toggle(interaction, channel, role, allowed=False)


async def _toggle(
    interaction: Interaction, channel: ServerChannel | None, role: discord.Role | None, allowed: bool
) -> None:
    overview = await interaction.client.services.server_settings.allow(
        await acknowledge(interaction),
        channel.id if channel else None,
        role.id if role else None,
        allowed=allowed,
    )
    await say(interaction, wording.access(overview.server.config.access))


async def show_access(interaction: Interaction) -> None:
    """Show who may chat, where and how often"""
    overview = await interaction.client.services.diagnostics.overview(await acknowledge(interaction))
    await say(interaction, wording.access(overview.server.config.access))


async def reset_access(interaction: Interaction) -> None:
    """Let everyone chat everywhere again; the cooldown, the caps and the editor role stay"""
    overview = await interaction.client.services.server_settings.reset_access(await acknowledge(interaction))
    await say(interaction, wording.access(overview.server.config.access))


async def prompt(interaction: Interaction) -> None:
    """Write the system prompt: who I am and how I talk"""
    guild, server_settings = guild_id(interaction), interaction.client.services.server_settings
    shown = await server_settings.prompt(guild)

    async def act(text: str) -> Answer:
        saved = (await server_settings.set_prompt(guild, text, shown)).server.config.prompt
        done = (
            "**Saved the prompt.** It applies from the next reply."
            if saved
            else "**Back to the default prompt.**"
        )
        return Answer(f"{done}\n{summary.UNDO}")

    modal = TextModal(
        "System prompt",
        "Prompt",
        "The model reads this before every conversation. Leave it empty for the default.",
        act,
        default=shown or None,
        placeholder=DEFAULT_PROMPT,
        style=discord.TextStyle.long,
        required=False,
    )
    await interaction.response.send_modal(modal)


async def delete_data(interaction: Interaction) -> None:
    """Erase everything that I store for this server"""
    guild, services = await acknowledge(interaction), interaction.client.services

    async def act(revision: int) -> Answer:
        await services.server_settings.delete_data(guild, revision)
        return Answer("**Deleted.** I keep nothing of this server now.")

    text = (
        "Delete this server's lists, keys, settings, history and counts, its characters and lorebooks, "
        "its scenes with their notes and recaps, and its members' personas? **This cannot be undone.** "
        "`/config logit-bias export` saves a list first, and `/character export` a card."
    )
    revision = (await services.diagnostics.overview(guild)).server.revision
    await Answer(text, revision, [Button("Delete everything", act, discord.ButtonStyle.danger)]).send(
        interaction
    )
