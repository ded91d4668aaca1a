"""Changes the provider, the model or the editing model, without losing an entry."""

import asyncio
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from bot.admin.models import ModelSearch
from bot.admin.overview import EntryCounts, Overview
from bot.admin.probing import Probe, Probing
from bot.admin.returning import ListMode, compare, list_after
from bot.admin.updater import ServerUpdater
from bot.bias.entries import Entry
from bot.chat.endpoints import Endpoints, KeyNeededError
from bot.chat.meter import UsageMeter
from bot.chat.plans import Planner
from bot.chat.route import Router
from bot.errors import Cause, UserError, for_discord
from bot.model_card import ModelCard
from bot.providers import checks
from bot.providers.client import Client, Endpoint
from bot.providers.failures import ProviderError
from bot.providers.profiles import PROFILES
from bot.providers.sampling import Sampling
from bot.storage.edit import ServerEdit
from bot.storage.records import Config, Credential, EditingModel, Server, Setup, Snapshot
from bot.storage.vault import Vault

AUTOMATIC = "auto"  # As the `tokenizer` option, it means no override.

_KEY_IS_UNTRIED = (
    Cause.KEY,
    Cause.DOWN,
    Cause.UNREACHABLE,
    Cause.TIMEOUT,
    Cause.CUT,
    Cause.GARBLED,
    Cause.IN_STREAM,
)


@dataclass(frozen=True)
class SwitchRequest:
    guild_id: int
    provider: str
    by_owner: bool = False
    send_bias: bool | None = None
    list_mode: ListMode | None = None
    key: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class SwitchResult:
    overview: Overview
    counts: EntryCounts
    moved_ids: int  # Token-id entries that were added under another family.
    probe: Probe | None = None
    warnings: Sequence[str] = ()
    left_behind: Sequence[Entry] = ()  # Active before the switch, and no longer.
    revived: Sequence[Entry] = ()  # From this provider's own list, and not active before the switch.
    discarded: Sequence[Entry] = ()  # From the provider's own list too, but not active now.
    left_sampling: Sampling = field(default_factory=dict)  # Samplers that a new provider did not get.
    is_first: bool = False  # The server had no provider before.
    changed: Sequence[tuple[Entry, Entry]] = ()  # As they were before the switch, and as they are.
    saved_otherwise: Sequence[tuple[Entry, Entry]] = ()  # As this provider's list has them, and as they are.
    saved_lacks: bool = False  # That list lacks some of the active entries.
    is_preparing: bool = False  # The vocabulary is still being downloaded or counted. See `when_ready`.


class Switching:
    def __init__(
        self,
        updater: ServerUpdater,
        planner: Planner,
        router: Router,
        models: ModelSearch,
        probing: Probing,
        endpoints: Endpoints,
        client: Client,
        vault: Vault,
        meter: UsageMeter,
    ) -> None:
        self._updater = updater
        self._planner = planner
        self._router = router
        self._models = models
        self._probing = probing
        self._endpoints = endpoints
        self._client = client
        self._vault = vault
        self._meter = meter

    async def needs_key(self, request: SwitchRequest) -> bool:
        """Tells whether the switch needs a key. It is quick, as a modal must be a command's first answer."""
        credential = await self._updater.store.credential(request.guild_id, request.provider)
        try:
            self._endpoint(request, credential)
        except KeyNeededError:
            return True
        return False

    async def switch(self, request: SwitchRequest, *, at_once: bool = False) -> SwitchResult:
        """Switches the provider. With `at_once`, waiting for a new vocabulary is left to `when_ready`."""
        guild_id, provider, store = request.guild_id, request.provider, self._updater.store
        endpoint = self._endpoint(request, await store.credential(guild_id, provider))
        current = (await store.get(guild_id)).config.setup
        saved = current if current.provider == provider else await store.saved_setup(guild_id, provider)
        client = self._meter.counting(self._client, guild_id)
        warnings = await self._check_key(client, endpoint, saved, is_new=request.key is not None)
        listing = await self._models.for_switch(endpoint, saved.model if saved else None, client)
        is_preparing = await self._updater.prepare(guild_id, replace(saved or Setup(provider), model=listing))
        async with self._updater.edit(guild_id) as edit:
            before = edit.server
            await self._save_credential(edit, request)
            if before.config.setup.provider == provider:
                config = replace(before.config, setup=_updated(before.config.setup, request, listing))
                snapshot = await self._stay(edit, "provider switch", config, request.list_mode)
            else:
                snapshot = await self._change_provider(edit, request, listing)
        outcome = await self._outcome(edit.server, warnings, is_preparing=is_preparing)
        result = await asyncio.to_thread(_compared, outcome, before, snapshot)
        return result if at_once else await self.when_ready(result)

    async def use_saved_list(self, guild_id: int, mode: ListMode, revision: int) -> SwitchResult:
        """Restores or merges in the list that the active provider had when it was last left."""
        async with self._updater.edit(guild_id, revision) as edit:
            before = edit.server
            snapshot = await self._stay(edit, f"{mode} of the saved list", before.config, mode)
        outcome = await self._described(await self._updater.overview(edit.server))
        return await asyncio.to_thread(_compared, outcome, before, snapshot)

    async def _stay(
        self, edit: ServerEdit, label: str, config: Config, mode: ListMode | None
    ) -> Snapshot | None:
        """Saves a switch to the provider that is active already. Only a `mode` changes the list."""
        entries = edit.server.entries
        if snapshot := await edit.snapshot(config.setup.provider or "") if mode else None:
            entries = await asyncio.to_thread(list_after, entries, snapshot, mode, is_saved=False)
        await self._updater.save(edit, label, config=config, entries=entries)
        return snapshot

    async def _change_provider(
        self, edit: ServerEdit, request: SwitchRequest, listing: ModelCard
    ) -> Snapshot | None:
        config, entries = edit.server.config, edit.server.entries
        outgoing = config.setup.provider
        await edit.checkpoint(f"switch to {request.provider}", with_list=True, snapshot_of=outgoing)
        if outgoing:
            await edit.save_snapshot(outgoing)
        snapshot = await edit.snapshot(request.provider)
        if snapshot is None:
            setup = Setup(request.provider, listing, sampling={} if outgoing else config.setup.sampling)
        else:
            setup = snapshot.setup
            entries = await asyncio.to_thread(
                list_after, entries, snapshot, request.list_mode, is_saved=outgoing is not None
            )
        await self._updater.write(edit, replace(config, setup=_updated(setup, request, listing)), entries)
        return snapshot

    async def set_model(
        self, guild_id: int, name: str, tokenizer: str | None = None, *, at_once: bool = False
    ) -> SwitchResult:
        """Changes the model. With `at_once`, waiting for a new vocabulary is left to `when_ready`."""
        plan = await self._planner.get(guild_id)
        profile = self._router.require(plan).profile
        if tokenizer not in (None, AUTOMATIC):
            self._models.families.named(tokenizer or "")
        listing = await self._models.named(
            self._endpoints.resolve(guild_id, profile, plan.credential),
            name.strip(),
            self._meter.counting(self._client, guild_id),
        )

        def chosen(setup: Setup) -> Setup:
            override = tokenizer or (setup.tokenizer if setup.model.id == listing.id else None)
            return replace(setup, model=listing, tokenizer=None if override == AUTOMATIC else override)

        is_preparing = await self._updater.prepare(guild_id, chosen(plan.config.setup))
        async with self._updater.edit(guild_id) as edit:
            config = edit.server.config
            if config.setup.provider != profile.key:
                raise UserError("Someone switched the provider meanwhile. Run `/model text` again.")
            await self._updater.save(edit, "model change", config=replace(config, setup=chosen(config.setup)))
        result = await self._outcome(edit.server, is_preparing=is_preparing)
        return result if at_once else await self.when_ready(result)

    async def when_ready(self, result: SwitchResult) -> SwitchResult:
        """Waits for the vocabulary that a switch did without, and returns the switch's result with it."""
        if not result.is_preparing:
            return result
        server = result.overview.server
        await self._updater.wait_for_vocabulary(server.guild_id)
        now = await self._updater.store.get(server.guild_id)
        if now.config.setup.probe_key[:2] != server.config.setup.probe_key[:2]:  # Switched again meanwhile.
            overview = dataclasses.replace(result.overview, vocabulary_problem=None)
            return dataclasses.replace(result, overview=overview, is_preparing=False)
        ready = await self._outcome(now, result.warnings)
        return dataclasses.replace(
            result,
            overview=ready.overview,
            counts=ready.counts,
            probe=ready.probe,
            warnings=ready.warnings,
            is_preparing=False,
        )

    async def editor_request(self, guild_id: int, provider: str | None, *, by_owner: bool) -> SwitchRequest:
        """Returns a request for an editing model. Its provider is by default the present one's."""
        config = await self._updater.store.config(guild_id)
        provider = provider or (config.editor or config.setup).provider
        if provider is None:
            raise UserError("No provider is chosen yet. Give `provider` too.")
        return SwitchRequest(guild_id, provider, by_owner)

    async def suggest_editors(self, request: SwitchRequest, typed: str) -> list[str]:
        stored = await self._updater.store.credential(request.guild_id, request.provider)
        found = await self._models.matching(self._endpoint(request, stored), typed)
        return [each.id for each in found]

    async def set_editor(self, request: SwitchRequest, name: str | None) -> list[str]:
        """Chooses the editing model, and returns warnings. With no name, it is the present or first one."""
        guild_id, provider, store = request.guild_id, request.provider, self._updater.store
        credential = self._credential(request, await store.credential(guild_id, provider))
        endpoint = self._endpoints.for_editor(guild_id, PROFILES[provider], credential)
        present = (await store.config(guild_id)).editor
        saved = Setup(provider, present.model) if present and present.provider == provider else None
        client = self._meter.counting(self._client, guild_id)
        warnings = await self._check_key(client, endpoint, saved, is_new=request.key is not None)
        if request.key:  # A mistyped name should not lose the key, without which the list cannot be searched.
            async with self._updater.edit(guild_id) as edit:
                await self._save_credential(edit, request)
        if name and name.strip():
            listing = await self._models.named(endpoint, name.strip(), client)
        else:
            listing = await self._models.for_switch(endpoint, saved.model if saved else None, client)
        async with self._updater.edit(guild_id) as edit:
            await self._save_credential(edit, request)
            config = replace(edit.server.config, editor=EditingModel(provider, listing))
            await self._updater.save(edit, "editing model change", config=config)
        return warnings or self._models.unlisted(endpoint.profile, listing.id)

    async def forget(self, guild_id: int, provider: str, revision: int | None = None) -> Config:
        """Deletes a provider's key, snapshot and editing model, and returns the settings as they were."""
        async with self._updater.edit(guild_id, revision) as edit:
            config = edit.server.config
            is_editors = config.editor is not None and config.editor.provider == provider
            if not (provider in edit.server.credentials or is_editors or await edit.snapshot(provider)):
                raise UserError(f"Nothing is saved for {PROFILES[provider].label} on this server.")
            await edit.checkpoint(f"forget {provider}", with_list=False, snapshot_of=provider)
            await edit.delete_snapshot(provider)
            await edit.forget_access(provider)
            setup = Setup() if config.setup.provider == provider else config.setup
            editor = None if is_editors else config.editor
            await edit.write(replace(config, setup=setup, editor=editor), edit.server.entries)
        return config

    async def _save_credential(self, edit: ServerEdit, request: SwitchRequest) -> None:
        stored = edit.server.credentials.get(request.provider, Credential())
        await edit.set_credential(request.provider, self._credential(request, stored))

    def _credential(self, request: SwitchRequest, stored: Credential) -> Credential:
        if request.key is not None and not (
            request.key.isascii() and request.key.isprintable() and request.key
        ):
            raise UserError("That is not an API key: it is empty or has unusual characters. Copy it again.")
        encrypted = self._vault.encrypt(request.key) if request.key else stored.encrypted_key
        return Credential(encrypted, stored.owner_granted or request.by_owner)

    def _endpoint(self, request: SwitchRequest, stored: Credential) -> Endpoint:
        credential = self._credential(request, stored)
        return self._endpoints.resolve(request.guild_id, PROFILES[request.provider], credential)

    async def _check_key(
        self, client: Client, endpoint: Endpoint, saved: Setup | None, *, is_new: bool
    ) -> list[str]:
        """Tries the key, and returns warnings. A provider used before can be chosen while it is down."""
        try:
            await checks.check_key(
                client, endpoint, saved.model.id if saved else endpoint.profile.default_model
            )
        except ProviderError as error:
            if error.cause is Cause.KEY and is_new:
                raise UserError(
                    f"{endpoint.profile.label} refused that key, so nothing was changed. Copy it again."
                ) from None
            if error.cause in _KEY_IS_UNTRIED and (is_new or saved is None):
                raise
            return [for_discord(error)]
        return []

    async def _outcome(
        self, server: Server, warnings: Sequence[str] = (), *, is_preparing: bool = False
    ) -> SwitchResult:
        overview, probe = await self._updater.overview(server), None
        if overview.route and not warnings:
            warnings = self._models.unlisted(overview.route.profile, overview.route.model.id)
        is_free = overview.plan.profile and overview.plan.profile.bias == "probed"
        if is_free and not is_preparing:
            try:
                probe = await self._probing.probe(server.guild_id, server.revision)
                overview = probe.overview
            except UserError as error:
                warnings = [*warnings, f"The probe failed: {for_discord(error)}"]
        outcome = await self._described(overview)
        return dataclasses.replace(outcome, probe=probe, warnings=warnings, is_preparing=is_preparing)

    async def _described(self, overview: Overview) -> SwitchResult:
        counts = await asyncio.to_thread(overview.count, overview.entries)
        return SwitchResult(overview, counts, sum(map(overview.has_moved, overview.server.entries)))


def _compared(outcome: SwitchResult, before: Server, snapshot: Snapshot | None) -> SwitchResult:
    now, was = outcome.overview.server, before.config.setup
    outcome = dataclasses.replace(outcome, is_first=was.provider is None)
    if snapshot is None:
        return (
            outcome if now.config.setup.sampling else dataclasses.replace(outcome, left_sampling=was.sampling)
        )
    to_before, to_saved = compare(now.entries, before.entries), compare(now.entries, snapshot.entries)
    return dataclasses.replace(
        outcome,
        left_behind=to_before.lacking,
        revived=to_before.added,
        changed=to_before.changed,
        discarded=to_saved.lacking,
        saved_otherwise=to_saved.changed,
        saved_lacks=bool(to_saved.added),
    )


def _updated(setup: Setup, request: SwitchRequest, listing: ModelCard) -> Setup:
    return replace(
        setup,
        model=listing if listing.id == setup.model.id else setup.model,
        send_bias=setup.send_bias if request.send_bias is None else request.send_bias,
    )
