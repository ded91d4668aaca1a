"""Which of a plan's fields this provider and model really get."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
from cachetools import LRUCache, TTLCache

from bot.bias.entries import BAN
from bot.bias.sampling import Sampling
from bot.errors import UserError
from bot.generation.plans import Plan
from bot.model_card import ModelCard
from bot.providers import catalogue
from bot.providers.client import Body
from bot.providers.profiles import Form, Profile

REFUSAL_SECONDS = 3600
_REMEMBERED_SERVERS = 10_000
# What a model's card must list for each form of constraint.
_LISTED_AS: dict[Form, str] = {"json-schema": "structured_outputs", "json-object": "response_format"}


@dataclass
class Route:
    plan: Plan
    profile: Profile
    card: ModelCard
    refused: set[str] = field(default_factory=set)  # Fields that the provider lately named in an error.

    def takes(self, name: str, listed_as: str | None = None) -> bool:
        listed = self.card.parameters if self.profile.bias == "listed" else None
        return name not in self.refused and (listed is None or (listed_as or name) in listed)

    def bias_obstacle(self) -> str | None:
        """Why no bias is sent, as a clause."""
        profile, verdict, forced = self.profile, self.plan.verdict, self.plan.config.setup.send_bias
        if profile.bias == "never":
            return f"{profile.label} does not take one"
        if self.plan.config.paused:
            return "the list is paused"
        if forced is False:
            return "it was turned off; a switch with `send-bias:True` turns it on"
        if "logit_bias" in self.refused:
            return f"{profile.label} refused it; it is tried again within an hour"
        if profile.bias == "listed" and "logit_bias" not in (self.card.parameters or ()):
            return "this model does not take one; `/model text` shows which do"
        if verdict == "wrong vocabulary" and not forced:
            return "the probe found another vocabulary; choose the right `tokenizer` in `/model text`"
        if profile.bias == "probed" and verdict != "honoured" and not forced:
            return f"the probe found it {verdict}" if verdict else "`/config provider probe` has not run yet"
        return None

    @property
    def bias_works(self) -> bool:
        """As far as anyone knows."""
        expected = self.plan.verdict is None and not self.profile.doubts_bias
        return self.bias_obstacle() is None and (expected or self.plan.verdict == "honoured")

    @property
    def can_prefill(self) -> bool:
        is_ruled_out = "prefill" in self.refused or self.card.id.startswith(self.profile.no_prefill_for)
        return self.profile.prefill is not None and not is_ruled_out

    def sampler_field(self, name: str) -> str | None:
        """The provider's name for a sampler, or None if it is inactive here."""
        wire_name = self.profile.samplers.get(name)
        return wire_name if wire_name and self.takes(wire_name) else None

    def end_token_bans(self) -> tuple[int, ...]:
        """How `ignore-eos` is done where the provider has no field for it."""
        wanted = self.plan.config.setup.sampling.get("ignore_eos") and not self.sampler_field("ignore_eos")
        can = self.plan.facts and self.bias_works and self.sampler_field("max_tokens")
        return self.plan.facts.end_ids if wanted and can and self.plan.facts else ()

    def form_for(self, offered: Iterable[Form]) -> Form | None:
        """The first of a constraint's forms that the provider can enforce."""
        for form in offered:
            path = self.profile.constraints.get(form)
            if path and self.takes(path.partition(".")[0], _LISTED_AS.get(form)):
                return form
        return None

    def sampler_fields(self, sampling: Sampling) -> Body:
        fields: Body = {}
        for name, value in sampling.items():
            if wire_name := self.sampler_field(name):
                fields[wire_name] = self.fitted(name, value)
        return fields

    def fitted(self, name: str, value: Any) -> Any:
        """The nearest value that the provider takes."""
        if name == "stop":
            return value[: self.profile.stop_cap]
        lowest, highest = self.profile.ranges.get(name, (value, value))
        return min(max(value, lowest), highest)

    def bias_fields(self, temporary: Sequence[int] = ()) -> Body:
        if self.bias_obstacle():
            return {}
        first = {str(token): BAN for token in (*self.end_token_bans(), *temporary)}
        if not first:
            return {} if self.plan.bias == b"{}" else {"logit_bias": msgspec.Raw(self.plan.bias)}
        merged = {**first, **self.plan.bias_map(), **first}
        return {"logit_bias": dict(list(merged.items())[: self.profile.bias_cap])}


@dataclass
class LastReply:
    temporary_ids: Sequence[int] = ()
    failure: str = ""


class Router:
    """Makes routes, and remembers what happened lately on each server."""

    def __init__(self, models: catalogue.Catalogue) -> None:
        self._catalogue = models
        # By server too: one server's bad id must not turn another's bias off.
        self._refused: TTLCache[tuple[int, str, str], frozenset[str]] = TTLCache(
            _REMEMBERED_SERVERS, REFUSAL_SECONDS
        )
        self.last_replies: LRUCache[int, LastReply] = LRUCache(_REMEMBERED_SERVERS)

    def find(self, plan: Plan) -> Route | None:
        if plan.profile is None:
            return None
        card = plan.config.setup.model
        card = catalogue.find(self._catalogue.known(plan.profile.key), plan.profile, card.id) or card
        route = Route(plan, plan.profile, card)
        route.refused.update(self._refused.get(_place(route), ()))
        return route

    def require(self, plan: Plan) -> Route:
        route = self.find(plan)
        if route is None:
            raise UserError(
                "No provider is chosen yet. An admin can choose one with `/config provider switch`."
            )
        return route

    def remember_refusals(self, route: Route) -> None:
        self._refused[_place(route)] = frozenset(route.refused)

    def forget_refusals(self, route: Route) -> None:
        self._refused.pop(_place(route), None)


def _place(route: Route) -> tuple[int, str, str]:
    return route.plan.guild_id, route.profile.key, route.card.id
