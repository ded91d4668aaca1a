"""Defines `/config pack`, which turns the lists that ship with the bot on and off."""

from collections.abc import Sequence
from functools import partial

import discord
from discord import app_commands
from discord.app_commands import Choice

from bot import packs
from bot.admin.overview import Overview
from bot.admin.packs import PackChoices
from bot.bias.entries import Entry, Method
from bot.ui import markdown as md
from bot.ui import summary
from bot.ui.lists import wording
from bot.ui.respond import Interaction, acknowledge, say
from bot.ui.views import Answer, Button, Pager

_PACKS = [Choice(name=name, value=name) for name in packs.NAMES]
_PAGE_SIZE = 15
_REPEATS = (
    "It has no list: I read each speaker's earlier replies in the conversation, and store nothing. "
    "A short note to the model names the worst repeats, which `/config request` shows. "
    "One that comes anyway is repaired where that works. To allow a phrase, add it with `bias:0`."
)
_EDITS: dict[Method, tuple[str, ...]] = {
    "clause": ("**goes with its clause**",),
    "cut": ("is **cut**",),
    "plain": (),
    "second half": ("**keeps its second half**",),
    "ask": ("is **reworded**",),
}


def _edit(entry: Entry) -> str:
    """Returns what happens to a hit of a pack's entry."""
    if entry.is_pack_nudge:
        return f"is **nudged** by {wording.value(entry)}"
    if entry.recipe is None:
        return wording.effect(entry)
    plain = (f"**becomes** {md.code(words, 40)}" for _, words in entry.recipe.plain[:1])
    return " or ".join((*_EDITS[entry.recipe.method], *plain))


def _how(pack: packs.Pack) -> str:
    """Says how a pack works, and how to overrule it."""
    if pack.entries[0].is_repeat:
        return _REPEATS
    does = (
        "None is checked for or repaired, so each can still show"
        if pack.entries[0].is_pack_nudge
        else "A hit is repaired where that works, and otherwise stays"
    )
    return (
        f"It has {md.entries(len(pack.entries))}, which `/config pack show` lists. {does}. "
        "To ban a phrase outright, add it with `/config logit-bias add`; to allow one, add it with `bias:0`."
    )


def _without_bias(overview: Overview) -> str | None:
    """Says why a pack's nudges do nothing on this model and what is done instead, if that is so."""
    route = overview.route
    if route is None or not overview.notes_overused:
        return None
    if obstacle := route.bias_obstacle():
        why = obstacle
    elif route.target.bias_works and overview.plan.family is None:
        why = "its vocabulary is unknown, unless `/model text` names a `tokenizer`"
    elif route.target.bias_works and overview.sent and len(overview.sent) == route.profile.bias_cap:
        why = "the other lists take all the tokens that it allows"
    elif route.target.bias_works:
        why = "its vocabulary is not here yet"
    elif overview.plan.verdict is None:
        why = f"{route.profile.label} probably ignores it, which `/config provider probe` can show"
    else:
        why = f"the probe's result is “{overview.plan.verdict}”"
    return (
        f"⚠️ **No bias works on {md.code(route.model.id, 80)}**: {why}. So these words are not nudged. "
        "Instead, a short note to the model names the worst of them that it has really overused."
    )


async def _turned(
    choices: PackChoices, guild: int, name: str, _revision: int = 0, *, on: bool = True
) -> Answer:
    pack, overview = await choices.turn(guild, name, on=on)
    text = md.lines(
        f"**The pack `{name}` is on.** {pack.summary}" if on else f"**The pack `{name}` is off.**",
        _without_bias(overview) if on and pack.entries[0].is_pack_nudge else None,
        summary.obstacle(overview),
        f"-# {_how(pack)}" if on else summary.UNDO,
    )
    details = Answer(summary.bias_sent(overview))
    return Answer(text, overview.server.revision, details=details, for_editors=True)


def offers(choices: PackChoices, guild: int, names: Sequence[str]) -> list[Button]:
    style = discord.ButtonStyle.success
    return [Button(f"Add {name}", partial(_turned, choices, guild, name), style) for name in names]


@app_commands.describe(pack="Which one")
@app_commands.choices(pack=_PACKS)
async def add(interaction: Interaction, pack: str) -> None:
    """Turn on a ready-made list"""
    guild = await acknowledge(interaction)
    await (await _turned(interaction.client.services.packs, guild, pack)).send(interaction)


@app_commands.describe(pack="Which one")
@app_commands.choices(pack=_PACKS)
async def remove(interaction: Interaction, pack: str) -> None:
    """Turn a pack off"""
    guild = await acknowledge(interaction)
    await (await _turned(interaction.client.services.packs, guild, pack, on=False)).send(interaction)


async def show_all(interaction: Interaction) -> None:
    """Show the packs, and which are on"""
    guild, choices = await acknowledge(interaction), interaction.client.services.packs
    found = await choices.all(guild)
    rows = (f"- `{pack.name}` is {'**on**' if is_on else 'off'}. {pack.summary}" for pack, is_on in found)
    buttons = offers(choices, guild, [pack.name for pack, is_on in found if not is_on])
    await Answer(md.lines(*rows), buttons=buttons, for_editors=True).send(interaction)


@app_commands.describe(pack="Which one")
@app_commands.choices(pack=_PACKS)
async def show(interaction: Interaction, pack: str) -> None:
    """Show a pack's entries"""
    await acknowledge(interaction)
    found = await interaction.client.services.packs.named(pack)
    if found.entries[0].is_repeat:
        await say(interaction, md.lines(f"**`{pack}`**: {found.summary}", _REPEATS))
        return
    last = (len(found.entries) - 1) // _PAGE_SIZE

    async def render(number: int) -> tuple[str, int, int]:
        rows = [
            f"- {wording.name(entry, 80)} {_edit(entry)}"
            + f" · also {md.some(entry.forms, 4)}" * bool(entry.forms)
            for entry in found.entries[number * _PAGE_SIZE :][:_PAGE_SIZE]
        ]
        head = f"**`{pack}`** has {md.entries(len(found.entries))}. {found.summary}"
        return wording.fitted(head, rows, f"-# Page {number + 1} of {last + 1}."), number, last

    await Pager(render).show(interaction)
