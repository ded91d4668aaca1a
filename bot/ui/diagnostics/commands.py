"""Commands that only look."""

import asyncio

from discord import app_commands

from bot.ui import places
from bot.ui.diagnostics import chart, wording
from bot.ui.diagnostics import status as statuses
from bot.ui.lists.answers import replacement_button
from bot.ui.lists.commands import AS_CHARACTER, ELSEWHERE
from bot.ui.places import Place
from bot.ui.respond import Interaction, acknowledge, say
from bot.ui.views import Answer


async def status(interaction: Interaction) -> None:
    """Show the provider, the model, and what the lists do here"""
    guild, services = await acknowledge(interaction), interaction.client.services
    where = places.looking(interaction)
    result = await services.diagnostics.status(guild, where)
    buttons = [replacement_button(services.lists, guild, entry, where) for entry, _ in result.costliest]
    details = Answer(statuses.details(result))
    await Answer(statuses.status(result), buttons=buttons, details=details).send(interaction)


async def request(interaction: Interaction) -> None:
    """Download the exact request body that would be sent from here"""
    result = await interaction.client.services.diagnostics.request(
        await acknowledge(interaction), interaction.channel_id or 0, places.looking(interaction)
    )
    await say(interaction, wording.request(result), files=wording.request_files(result))


@app_commands.describe(
    text="Any text, as the model might write it", channel=ELSEWHERE, character=AS_CHARACTER
)
@app_commands.autocomplete(character=places.complete_character)
async def test(
    interaction: Interaction, text: str, channel: Place | None = None, character: str | None = None
) -> None:
    """Show what I would do if the model wrote this text"""
    channel_id = channel.id if channel else interaction.channel_id or 0
    guild = await acknowledge(interaction)
    where = await places.for_character(interaction, places.looking(interaction, channel), character)
    result = await interaction.client.services.diagnostics.test(guild, text, channel_id, where)
    await Answer(wording.trial(result), details=Answer(wording.tokens(result)), for_editors=True).send(
        interaction
    )


@app_commands.describe(prompt="A message to the model")
async def preview(interaction: Interaction, prompt: str) -> None:
    """Chart how a reply is likely to begin, without and with the list"""
    result = await interaction.client.services.previews.preview(
        await acknowledge(interaction), prompt, places.looking(interaction)
    )
    files = {"preview.png": await asyncio.to_thread(chart.draw, wording.shown_candidates(result))}
    details = Answer(wording.preview_details(result))
    await Answer(wording.preview(result), files=files, details=details, for_editors=True).send(interaction)
