"""Finds out whether a provider honours the bias."""

import asyncio
from dataclasses import dataclass

from bot.admin.model_caller import ModelCaller
from bot.admin.overview import Overview
from bot.errors import UserError
from bot.providers import checks


@dataclass(frozen=True)
class Probe:
    verdict: checks.Verdict
    word: str | None  # The forced token's text; None if the vocabulary is unknown.
    said: str
    overview: Overview
    prefill_works: bool | None = None  # None if it is known without a probe.


class Probing(ModelCaller):
    async def probe(self, guild_id: int, revision: int | None = None) -> Probe:
        if await self._updater.prepare(guild_id):
            await self._updater.wait_for_vocabulary(guild_id)
        overview = await self._updater.look(guild_id)
        overview.server.check_revision(revision)
        route = self._router.require(overview.plan)
        if route.profile.bias == "never":
            raise UserError(
                f"{route.profile.label} is never sent a bias, so there is nothing to probe. "
                "Bans hold there through the output check."
            )
        vocabulary = overview.vocabulary.lexicon.vocabulary if overview.vocabulary else None
        token, word = await asyncio.to_thread(checks.known_token, vocabulary)
        size = vocabulary.size if vocabulary else None
        client, endpoint = self._meter.counting(self._client, guild_id), self._endpoints.of(route)
        self._meter.check(guild_id, endpoint.is_operators_key)
        verdict, said = await checks.probe(client, endpoint, route.model, token, word, size)
        is_unknown = route.target.needs_prefill_probe
        prefills = await checks.probe_prefill(client, endpoint, route.model) if is_unknown else None
        async with self._updater.edit(guild_id) as edit:
            setup = overview.server.config.setup
            await edit.set_probe(setup.probe_key, verdict)
            if prefills is not None:
                await edit.set_probe(setup.prefill_probe_key, "honoured" if prefills else "ignored")
        if verdict == "honoured":
            self._client.forget(route.target.quirks_key)
        return Probe(verdict, word, said, await self._updater.overview(edit.server), prefills)
