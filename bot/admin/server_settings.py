"""Changes the settings beside the list: samplers, output format, prompt, access, pause, undo, deletion."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import replace

from bot.admin import differences
from bot.admin.overview import Overview
from bot.admin.stale_forms import check_unchanged
from bot.admin.updater import ServerUpdater
from bot.bias import terms
from bot.chat.meter import UsageMeter
from bot.chat.route import Router
from bot.constraints.kinds import compile_constraint
from bot.errors import UserError
from bot.patterns.regexes import check_counts
from bot.providers import sampling
from bot.storage.count_store import CountStore
from bot.storage.records import Access, Config, Difference, Output

MAX_ALLOWED = 25  # The limit for channels, and the one for roles.


class ServerSettings:
    def __init__(
        self, updater: ServerUpdater, router: Router, tallies: CountStore, meter: UsageMeter
    ) -> None:
        self._updater = updater
        self._router = router
        self._tallies = tallies
        self._meter = meter

    async def _change(
        self, guild_id: int, label: str, change: Callable[[Config], Config], revision: int | None = None
    ) -> Overview:
        async with self._updater.edit(guild_id, revision) as edit:
            await self._updater.save(edit, label, config=change(edit.server.config))
        return await self._updater.overview(edit.server)

    async def set_sampling(
        self, guild_id: int, values: Mapping[str, Any], revision: int | None = None
    ) -> Overview:
        given = {name: value for name, value in values.items() if value is not None}
        if not given:
            raise UserError("Give at least one option, such as `temperature`.")
        if isinstance(given.get("stop"), str):
            given["stop"] = [stop.replace("\\n", "\n") for stop in terms.split_texts(given["stop"])]

        def change(config: Config) -> Config:
            merged = {
                name: value for name, value in (config.setup.sampling | given).items() if value is not False
            }
            return _with_sampling(config, merged)

        return await self._change(guild_id, "sampling change", change, revision)

    async def reset_sampling(self, guild_id: int, name: str | None = None) -> Overview:
        def change(config: Config) -> Config:
            kept = {
                other: value for other, value in config.setup.sampling.items() if name not in (None, other)
            }
            return _with_sampling(config, kept)

        return await self._change(guild_id, "sampling reset", change)

    async def set_output(self, guild_id: int, output: Output | None) -> Overview:
        if output:
            if not output.value.strip() or "\0" in output.value:
                raise UserError(
                    "That format is empty or is not text. Type it as `value`, or attach it as `file`."
                )
            overview = await self._updater.look(guild_id)
            constraint = await asyncio.to_thread(
                compile_constraint, output.kind, output.value, overview.plan.matcher
            )
            if output.kind == "regex":  # Only now is it known to be short, and quick to take apart.
                await asyncio.to_thread(check_counts, output.value)
            if output.kind == "grammar":
                self._router.require(overview.plan).target.form_for(constraint.forms)
        return await self._change(guild_id, "output change", lambda config: replace(config, output=output))

    async def prompt(self, guild_id: int) -> str:
        return (await self._updater.store.config(guild_id)).prompt

    async def editor_role(self, guild_id: int) -> int:
        return (await self._updater.store.config(guild_id)).access.editor_role

    async def set_prompt(self, guild_id: int, prompt: str, shown: str | None = None) -> Overview:
        """Saves the prompt, unless it is no longer the one that was `shown` in the form."""

        def change(config: Config) -> Config:
            check_unchanged("The prompt", shown, config.prompt)
            return replace(config, prompt=prompt.replace("\0", "").strip())

        return await self._change(guild_id, "prompt change", change)

    async def clear_editor(self, guild_id: int, revision: int | None = None) -> Overview:
        """Has the writing model edit again. The editing model's key stays."""
        return await self._change(
            guild_id, "editing model reset", lambda c: replace(c, editor=None), revision
        )

    async def set_paused(self, guild_id: int, paused: bool) -> Overview:
        label = "pause" if paused else "resume"
        return await self._change(guild_id, label, lambda config: replace(config, paused=paused))

    async def set_limits(
        self,
        guild_id: int,
        cooldown: int | None,
        max_replies: int | None,
        daily_tokens: int | None = None,
        member_daily_tokens: int | None = None,
        editor_role: int | None = None,
    ) -> Overview:
        limits = {"cooldown": cooldown, "max_replies": max_replies, "editor_role": editor_role}
        limits |= {"daily_tokens": daily_tokens, "member_daily_tokens": member_daily_tokens}
        given = {name: value for name, value in limits.items() if value is not None}
        if not given:
            raise UserError("Give at least one option, such as `cooldown` or `daily-tokens`.")
        return await self._change_access(guild_id, lambda access: replace(access, **given))

    async def allow(
        self, guild_id: int, channel_id: int | None, role_id: int | None, *, allowed: bool
    ) -> Overview:
        if channel_id is None and role_id is None:
            raise UserError("Give a `channel`, a `role` or both.")

        def toggled(ids: frozenset[int], chosen: int | None) -> frozenset[int]:
            if chosen is None:
                return ids
            if not allowed and chosen not in ids:
                raise UserError("That one is not on the allowed list. Name those that may chat with `allow`.")
            if allowed and len(ids | {chosen}) > MAX_ALLOWED:
                raise UserError(
                    f"At most {MAX_ALLOWED} can be allowed. A category stands for all its channels."
                )
            return ids | {chosen} if allowed else ids - {chosen}

        return await self._change_access(
            guild_id,
            lambda access: replace(
                access, channels=toggled(access.channels, channel_id), roles=toggled(access.roles, role_id)
            ),
        )

    async def _change_access(self, guild_id: int, change: Callable[[Access], Access]) -> Overview:
        return await self._change(guild_id, "access change", lambda c: replace(c, access=change(c.access)))

    async def reset_access(self, guild_id: int) -> Overview:
        """Empties the allowed channels and roles. The cooldown, the caps and the editor role stay."""
        return await self._change_access(
            guild_id, lambda access: replace(access, channels=frozenset(), roles=frozenset())
        )

    async def take_back(self, guild_id: int, *, lists_only: bool = False) -> tuple[Difference, Overview]:
        """Undoes the last change, and returns what undoing did, under that change's name."""
        async with self._updater.edit(guild_id) as edit:
            before = edit.server
            label, config, entries = await edit.take_back()
            await self._updater.write(edit, config, entries)
            undone, _ = await asyncio.to_thread(differences.between, label, before, edit.server)
            if lists_only and (undone.settings or label.startswith("forget")):
                raise UserError("The last change was to the settings, so only an admin can undo it.")
        return undone, await self._updater.overview(edit.server)

    async def delete_data(self, guild_id: int, revision: int | None = None) -> None:
        async with self._updater.edit(guild_id, revision) as edit:
            await edit.delete_everything()
        self._tallies.discard(guild_id)
        await self._meter.discard(guild_id)
        self._router.last_replies.pop(guild_id, None)


def _with_sampling(config: Config, values: sampling.Sampling) -> Config:
    sampling.check(values)
    return replace(config, setup=replace(config.setup, sampling=values))
