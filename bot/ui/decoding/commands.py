"""Defines `/config sampling` and `/config output`."""

import discord
from discord import app_commands
from discord.app_commands import Choice

from bot.admin.overview import Overview
from bot.chat.conversation import DEFAULT_HISTORY_TOKENS
from bot.constraints.kinds import check_size
from bot.errors import UserError
from bot.presets.syntax import decode
from bot.providers.sampling import NAMES, RANGES, ThinkingLevel, option_name
from bot.storage.records import Output, OutputKind
from bot.ui import markdown as md
from bot.ui import summary
from bot.ui.decoding import wording
from bot.ui.respond import Interaction, acknowledge, read, say

_SHOWN_FORMAT = 1200
_MEANINGS = {
    "temperature": "Higher is more varied",
    "top_p": "Keep the likeliest tokens that add up to this share",
    "top_k": "Keep this many of the likeliest tokens",
    "min_p": "Drop tokens below this share of the likeliest",
    "frequency_penalty": "Lower a token for each time it was used",
    "presence_penalty": "Lower a token once it was used",
    "repetition_penalty": "Scale down tokens that were used; 1 is off",
    "dry_multiplier": "Lower tokens that would repeat earlier text; try 0.8. For local engines",
    "xtc_probability": "How often the likeliest tokens are left out; try 0.5. For local engines",
    "max_tokens": "The longest reply",
    "min_tokens": "The shortest reply",
    "context": f"The most tokens of earlier talk that are sent. Default {DEFAULT_HISTORY_TOKENS:,}",
}


@app_commands.describe(
    **{name: f"{_MEANINGS[name]} ({low:,} to {high:,})" for name, (low, high) in RANGES.items()},
    ignore_eos="Write on until max-tokens",
    stop="Texts that end a reply, with commas between. \\n is a line break",
    thinking="Whether the model thinks before it answers, which is slower and costs more. Default off",
)
@app_commands.rename(**{name: option_name(name) for name in NAMES if "_" in name})
async def set_sampling(
    interaction: Interaction,
    temperature: float | None = None,
    top_p: float | None = None,
    top_k: int | None = None,
    min_p: float | None = None,
    frequency_penalty: float | None = None,
    presence_penalty: float | None = None,
    repetition_penalty: float | None = None,
    dry_multiplier: float | None = None,
    xtc_probability: float | None = None,
    max_tokens: int | None = None,
    min_tokens: int | None = None,
    context: int | None = None,
    ignore_eos: bool | None = None,
    stop: str | None = None,
    thinking: ThinkingLevel | None = None,
) -> None:
    """Set the temperature and other samplers for this provider"""
    values = {name: value for name, value in locals().items() if name in NAMES}
    overview = await interaction.client.services.server_settings.set_sampling(
        await acknowledge(interaction), values
    )
    await say(interaction, wording.sampling(overview))


async def show_sampling(interaction: Interaction) -> None:
    """Show the samplers, and which of them are sent"""
    overview = await interaction.client.services.diagnostics.overview(await acknowledge(interaction))
    await say(interaction, wording.sampling(overview))


@app_commands.describe(sampler="Reset only this one")
@app_commands.choices(sampler=[Choice(name=option_name(name), value=name) for name in NAMES])
async def reset_sampling(interaction: Interaction, sampler: str | None = None) -> None:
    """Go back to the defaults"""
    server_settings = interaction.client.services.server_settings
    await say(
        interaction,
        wording.sampling(await server_settings.reset_sampling(await acknowledge(interaction), sampler)),
    )


@app_commands.describe(
    kind="json-schema, regex, choice (with commas between) or grammar (GBNF)",
    value="The schema, regex, choices or grammar",
    file="The same, as a file",
)
async def set_output(
    interaction: Interaction,
    kind: OutputKind,
    value: str | None = None,
    file: discord.Attachment | None = None,
) -> None:
    """Require a format of every reply"""
    guild = await acknowledge(interaction)
    if (value is None) == (file is None):
        raise UserError("Give the format either as `value` or as `file`.")
    if file:
        check_size(file.size)
        value = decode(await read(file)).rstrip("\n")
    await _change_output(interaction, guild, Output(kind, value or ""))


async def show_output(interaction: Interaction) -> None:
    """Show the required format, and how it is enforced"""
    overview = await interaction.client.services.diagnostics.overview(await acknowledge(interaction))
    await _show_output(interaction, overview)


async def clear_output(interaction: Interaction) -> None:
    """Go back to free text"""
    await _change_output(interaction, await acknowledge(interaction), None)


async def _change_output(interaction: Interaction, guild: int, output: Output | None) -> None:
    services = interaction.client.services
    old = (await services.diagnostics.overview(guild)).server.config.output
    overview = await services.server_settings.set_output(guild, output)
    undo = f"The earlier format is gone.\n{summary.UNDO}" if old and old != output else None
    await _show_output(interaction, overview, undo)


async def _show_output(interaction: Interaction, overview: Overview, undo: str | None = None) -> None:
    text = wording.output(overview, await interaction.client.services.diagnostics.enforcement(overview))
    output = overview.server.config.output
    if output and len(output.value) > _SHOWN_FORMAT:
        await say(interaction, md.lines(text, undo), files={f"{output.kind}.txt": output.value.encode()})
    else:
        await say(interaction, md.lines(text, md.block(output.value) if output else None, undo))
