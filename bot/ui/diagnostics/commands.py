"""Commands that only look."""

import asyncio

from discord import app_commands

from bot.ui.diagnostics import chart, wording
from bot.ui.diagnostics.status import status as status_text
from bot.ui.lists.commands import replacement_button
from bot.ui.respond import Interaction, acknowledge, say
from bot.ui.views import Answer


async def status(interaction: Interaction) -> None:
    """Show the provider, the model, and what the list really does"""
    guild, services = await acknowledge(interaction), interaction.client.services
    result = await services.diagnostics.status(guild)
    buttons = [replacement_button(services.lists, guild, entry) for entry, _ in result.costliest]
    await Answer(status_text(result), buttons=buttons).send(interaction)


async def request(interaction: Interaction) -> None:
    """Download the exact request body that would be sent"""
    result = await interaction.client.services.diagnostics.request(
        await acknowledge(interaction), interaction.channel_id or 0
    )
    await say(interaction, wording.request(result), files=wording.request_files(result))


@app_commands.describe(text="Any text, as the model might write it")
async def test(interaction: Interaction, text: str) -> None:
    """Show which entries a text trips, and its tokens"""
    result = await interaction.client.services.diagnostics.test(
        await acknowledge(interaction), text, interaction.channel_id or 0
    )
    await say(interaction, wording.trial(result))


@app_commands.describe(prompt="A message to the model")
async def preview(interaction: Interaction, prompt: str) -> None:
    """Chart the model's likeliest first tokens, without and with the list"""
    result = await interaction.client.services.previews.preview(await acknowledge(interaction), prompt)
    picture = await asyncio.to_thread(chart.draw, wording.shown_candidates(result))
    await say(interaction, wording.preview(result), files={"preview.png": picture})
