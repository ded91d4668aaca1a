"""Joins a server's plan to the provider and model that it is set to."""

import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from cachetools import LRUCache, TTLCache

from bot.chat.plans import Plan
from bot.errors import UserError
from bot.model_card import ModelCard
from bot.providers import catalogue
from bot.providers.choosing import preferred
from bot.providers.client import QUIRK_SECONDS, Endpoint
from bot.providers.failures import ProviderError
from bot.providers.profile import Profile
from bot.providers.resolver import Resolver
from bot.providers.target import Obstacle, Target

_REMEMBERED_SERVERS = 10_000
_OFFERED_MODELS = 3
_OBSTACLES = {
    Obstacle.NEVER_TAKEN: "{label} does not take one",
    Obstacle.TURNED_OFF: "it was turned off; a switch with `send-bias:True` turns it on",
    Obstacle.UNSUPPORTED: "{label} refused it; it is tried again within an hour",
    Obstacle.NOT_LISTED: "this model does not take one; `/model text` shows which do",
    Obstacle.WRONG_VOCABULARY: "the probe found another vocabulary; "
    "choose the right `tokenizer` in `/model text`",
    Obstacle.PROBE_FAILED: "the probe found it {verdict}",
    Obstacle.NOT_PROBED: "`/config provider probe` has not run yet",
}


@dataclass(frozen=True)
class Route:
    """A server's plan on its model, for one channel and one member."""

    plan: Plan
    resolved: Target  # Without the plan's probes and settings.
    channel_id: int = 0  # Where the reply goes.
    may_spend: bool = True  # False for a greeting at a daily cap, whose repairs then make no request.
    user_id: int = 0  # Who asked for it.
    editor: Target | None = None  # Without its address and key. None if it is the writing model.

    @property
    def profile(self) -> Profile:
        return self.resolved.profile

    @property
    def model(self) -> ModelCard:
        return self.resolved.model

    @cached_property
    def target(self) -> Target:
        """Returns the target without its address and key, which `Endpoints` decides for every request."""
        plan = self.plan
        send_bias = False if plan.config.paused else plan.config.setup.send_bias
        return replace(
            self.resolved, verdict=plan.verdict, send_bias=send_bias, prefill_works=plan.prefill_works
        )

    def with_plan(self, plan: Plan) -> "Route":
        return self if plan is self.plan else replace(self, plan=plan)

    def bias_obstacle(self) -> str | None:
        """Says in a clause why no bias is sent, or returns None if one is."""
        obstacle = self.target.bias_obstacle
        if obstacle is Obstacle.TURNED_OFF and self.plan.config.paused:
            return "the list is paused"
        return obstacle and _OBSTACLES[obstacle].format(label=self.profile.label, verdict=self.plan.verdict)

    def end_token_bans(self) -> tuple[int, ...]:
        return self.target.end_token_bans(self.plan.rules.for_provider, self.plan.config.setup.sampling)


@dataclass
class LastReply:
    temporary_ids: Sequence[int] = ()
    failure: str = ""
    editor_problem: str = ""


class Router:
    """Makes routes, and remembers what happened lately on each server."""

    def __init__(self, resolver: Resolver, models: catalogue.Catalogue) -> None:
        self._resolver, self._catalogue = resolver, models
        self._rooms: TTLCache[Hashable, int] = TTLCache(_REMEMBERED_SERVERS, QUIRK_SECONDS)
        self.last_replies: LRUCache[int, LastReply] = LRUCache(_REMEMBERED_SERVERS)

    def find(self, plan: Plan, channel_id: int = 0, user_id: int = 0) -> Route | None:
        if plan.profile is None:
            return None
        writer = self._resolver.resolve(plan.profile.key, plan.config.setup.model, plan.guild_id)
        chosen = plan.config.editor
        editor = self._resolver.resolve(chosen.provider, chosen.model, plan.guild_id) if chosen else None
        editor = None if editor and editor.quirks_key == writer.quirks_key else editor
        return Route(plan, writer, channel_id, user_id=user_id, editor=editor)

    def require(self, plan: Plan, channel_id: int = 0, user_id: int = 0) -> Route:
        route = self.find(plan, channel_id, user_id)
        if route is None:
            raise UserError(
                "No provider is chosen yet. An admin can choose one with `/config provider switch`."
            )
        return route

    def known_room(self, route: Route) -> int:
        """Returns how many estimated tokens fit, as learned when the provider last refused a long prompt."""
        return self._rooms.get(route.resolved.quirks_key, sys.maxsize)

    def remember_room(self, route: Route, tokens: int) -> None:
        self._rooms[route.resolved.quirks_key] = tokens

    async def other_models(self, endpoint: Endpoint, model: str) -> list[str]:
        """Returns a few models to offer in place of one that is no longer served."""
        try:
            listings = preferred(await self._catalogue.models(endpoint), endpoint.profile)
        except ProviderError:
            return []
        return [listing.id for listing in listings if listing.id != model][:_OFFERED_MODELS]
