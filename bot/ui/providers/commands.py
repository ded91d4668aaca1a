"""Defines `/config provider` and `/model`."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial

import discord
from discord import app_commands
from discord.app_commands import Choice

from bot import packs
from bot.admin.returning import ListMode
from bot.admin.services import Services
from bot.admin.switching import AUTOMATIC, SwitchRequest, SwitchResult
from bot.errors import UserError
from bot.providers.profiles import PROFILES
from bot.ui import markdown as md
from bot.ui import summary
from bot.ui.decoding import wording as decoding
from bot.ui.lists.answers import changed
from bot.ui.packs.commands import offers
from bot.ui.providers import wording
from bot.ui.respond import Interaction, acknowledge, guild_id
from bot.ui.views import MAX_OPTIONS, Answer, Button, SecretModal

_PROVIDERS = [Choice(name=profile.label, value=key) for key, profile in PROFILES.items()]
_LONGEST_CHOICE = 100


async def _probed(services: Services, guild: int, revision: int | None = None) -> Answer:
    result = await services.probing.probe(guild, revision)
    text = md.lines(wording.verdict(result), summary.bias_sent(result.overview))
    return Answer(text, result.overview.server.revision)


def _switched(services: Services, result: SwitchResult) -> Answer:
    server, route = result.overview.server, result.overview.route
    guild, buttons = server.guild_id, []

    async def merge(revision: int) -> Answer:
        return changed(services.lists, await services.lists.merge_previous(guild, revision))

    async def bring_samplers(revision: int) -> Answer:
        overview = await services.server_settings.set_sampling(guild, result.left_sampling, revision)
        return Answer(decoding.sampling(overview), overview.server.revision)

    def saved_list(label: str, mode: ListMode) -> Button:
        async def act(revision: int) -> Answer:
            return _switched(services, await services.switching.use_saved_list(guild, mode, revision))

        return Button(label, act, discord.ButtonStyle.secondary)

    async def when_ready() -> Answer:
        ready = await services.switching.when_ready(result)
        return Answer(wording.switched(ready, was_preparing=True), details=_details(ready))

    if lost := len(result.left_behind) + len(result.changed):
        buttons.append(Button(f"Merge {md.entries(lost)} in", merge))
    if result.discarded:
        buttons.append(saved_list(f"Bring back {md.entries(len(result.discarded))}", "merge"))
    if result.discarded or result.saved_otherwise or result.saved_lacks:
        buttons.append(saved_list("Restore its saved list", "restore"))
    if result.left_sampling:
        buttons.append(Button("Use the same samplers", bring_samplers))
    if result.is_first:
        buttons += offers(
            services.packs, guild, [name for name in packs.NAMES if name not in server.config.packs]
        )
    if route and route.profile.bias in ("always", "listed") and route.target.takes("logit_bias"):
        label, style = "Probe the bias (a few tokens)", discord.ButtonStyle.secondary
        buttons.append(Button(label, lambda revision: _probed(services, guild, revision), style))
    later = when_ready if result.is_preparing else None
    return Answer(wording.switched(result), server.revision, buttons, details=_details(result), later=later)


def _details(result: SwitchResult) -> Answer:
    return Answer(wording.details(result.overview, result.counts))


async def _answer_with_key(
    interaction: Interaction,
    request: SwitchRequest,
    act: Callable[[SwitchRequest], Awaitable[Answer]],
    *,
    new_key: bool,
) -> None:
    """Acts on the request, after asking for a key in a modal if one is needed or wanted."""
    if await interaction.client.services.switching.needs_key(request) or new_key:
        profile = PROFILES[request.provider]
        hint = profile.caution or "It is checked with the provider, stored encrypted, and never shown again."
        await interaction.response.send_modal(
            SecretModal(
                f"{profile.label} key",
                "API key",
                hint,
                lambda key: act(replace(request, key=key.strip())),
                max_length=500,
            )
        )
    else:
        await acknowledge(interaction)
        await (await act(request)).send(interaction)


@app_commands.describe(
    provider="Who runs the model",
    new_key="Enter a key, even if there is one already",
    send_bias="True sends the bias without a good probe; False never sends it",
    list_mode="Your words stay by default. Or restore its saved list, keep this whole list, or merge both",
)
@app_commands.rename(new_key="new-key", send_bias="send-bias", list_mode="list")
@app_commands.choices(provider=_PROVIDERS)
async def switch(
    interaction: Interaction,
    provider: str,
    new_key: bool = False,
    send_bias: bool | None = None,
    list_mode: ListMode | None = None,
) -> None:
    """Choose the provider; your words stay, and each keeps its key, model, samplers and token ids"""
    services = interaction.client.services
    by_owner = await interaction.client.is_owner(interaction.user)
    request = SwitchRequest(guild_id(interaction), provider, by_owner, send_bias, list_mode)

    async def act(with_key: SwitchRequest) -> Answer:
        return _switched(services, await services.switching.switch(with_key, at_once=True))

    await _answer_with_key(interaction, request, act, new_key=new_key)


async def probe(interaction: Interaction) -> None:
    """Find out whether this provider and model honour the bias"""
    await (await _probed(interaction.client.services, await acknowledge(interaction))).send(interaction)


@app_commands.describe(provider="Whose key and saved list to delete")
@app_commands.choices(provider=_PROVIDERS)
async def forget(interaction: Interaction, provider: str) -> None:
    """Delete a provider's key, model, samplers and saved list, and an editing model that runs there"""
    guild, services = await acknowledge(interaction), interaction.client.services
    server, act = (
        (await services.diagnostics.overview(guild)).server,
        partial(_forget, services, guild, provider),
    )
    if (stored := server.credentials.get(provider)) and (stored.encrypted_key or stored.owner_granted):
        lost = "the key" if stored.encrypted_key else "the right to use the host's key"
        question = (
            f"Forget {PROFILES[provider].label}, with its model, samplers and saved list? "
            f"**`undo` cannot bring back {lost}.**"
        )
        answer = Answer(question, server.revision, [Button("Forget it", act, discord.ButtonStyle.danger)])
    else:
        answer = await act(server.revision)
    await answer.send(interaction)


async def _forget(services: Services, guild: int, provider: str, revision: int) -> Answer:
    before = await services.switching.forget(guild, provider, revision)
    text = md.lines(
        f"**Forgot {PROFILES[provider].label}**: its key, model, samplers and saved list.",
        "The active list stays. To chat again, run `/config provider switch`."
        if before.setup.provider == provider
        else None,
        "The editing model ran there, so the writing model edits again."
        if before.editor and before.editor.provider == provider
        else None,
        "-# `/config logit-bias undo` brings back all but the key.",
    )
    return Answer(text)


async def _complete_model(interaction: Interaction, typed: str) -> list[Choice[str]]:
    try:
        found = await interaction.client.services.models.suggest(guild_id(interaction), typed)
    except UserError:
        return []  # The command itself says what is wrong.
    usable = [each for each in found if len(each.model) <= _LONGEST_CHOICE]
    return [Choice(name=wording.suggestion(each), value=each.model) for each in usable[:MAX_OPTIONS]]


async def _complete_tokenizer(interaction: Interaction, typed: str) -> list[Choice[str]]:
    keys = (AUTOMATIC, *interaction.client.services.models.families.all)
    return [Choice(name=key, value=key) for key in keys if typed.lower() in key.lower()][:MAX_OPTIONS]


@app_commands.describe(
    model="Type to search the provider's list",
    tokenizer="The model's vocabulary, if I do not recognise it. auto undoes this",
)
@app_commands.autocomplete(model=_complete_model, tokenizer=_complete_tokenizer)
async def text(interaction: Interaction, model: str, tokenizer: str | None = None) -> None:
    """Choose the chat model; the list comes along"""
    guild, services = await acknowledge(interaction), interaction.client.services
    result = await services.switching.set_model(guild, model, tokenizer, at_once=True)
    await _switched(services, result).send(interaction)


async def _editor_request(interaction: Interaction, provider: str | None) -> SwitchRequest:
    by_owner = await interaction.client.is_owner(interaction.user)
    switching = interaction.client.services.switching
    return await switching.editor_request(guild_id(interaction), provider, by_owner=by_owner)


async def _complete_editor(interaction: Interaction, typed: str) -> list[Choice[str]]:
    provider = interaction.namespace.provider
    try:
        request = await _editor_request(interaction, provider if provider in PROFILES else None)
        found = await interaction.client.services.switching.suggest_editors(request, typed)
    except UserError:
        return []  # The command itself says what is wrong.
    return [Choice(name=name, value=name) for name in found if len(name) <= _LONGEST_CHOICE][:MAX_OPTIONS]


async def _editing(services: Services, guild: int, warnings: Sequence[str] = ()) -> Answer:
    async def clear(revision: int) -> Answer:
        await services.server_settings.clear_editor(guild, revision)
        return await _editing(services, guild)

    editing = await services.diagnostics.editing(guild)
    server, button = (
        editing.overview.server,
        Button("Use the writing model", clear, discord.ButtonStyle.secondary),
    )
    return Answer(
        wording.editor(editing, warnings), server.revision, [button] if server.config.editor else []
    )


@app_commands.describe(
    provider="Who runs it. By default, the provider of the model that edits now",
    model="Type to search that provider's list",
    new_key="Enter a key for that provider, even if there is one already",
)
@app_commands.rename(new_key="new-key")
@app_commands.choices(provider=_PROVIDERS)
@app_commands.autocomplete(model=_complete_editor)
async def editor(
    interaction: Interaction, provider: str | None = None, model: str | None = None, new_key: bool = False
) -> None:
    """Choose a cheap or local model to edit the replies; with no option, show it or go back"""
    services = interaction.client.services
    if not (provider or model or new_key):
        await (await _editing(services, await acknowledge(interaction))).send(interaction)
        return

    async def act(request: SwitchRequest) -> Answer:
        return await _editing(services, request.guild_id, await services.switching.set_editor(request, model))

    await _answer_with_key(interaction, await _editor_request(interaction, provider), act, new_key=new_key)
