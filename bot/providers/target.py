"""Describes a provider and a model, and what is known to work there."""

import re
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

from msgspec import structs

from bot.errors import Cause, Failure
from bot.model_card import ModelCard
from bot.providers.client import Endpoint
from bot.providers.profile import RAW_PROTOCOLS, Form, Profile, ProtocolName
from bot.providers.profiles import speaking
from bot.providers.prompt import Bias, Prompt
from bot.providers.quirks import NO_QUIRKS, Quirks

# What a provider's list must name among a model's parameters, for each form of constraint.
_LISTED_AS: dict[Form, str] = {"json-schema": "structured_outputs", "json-object": "response_format"}


class Obstacle(Enum):
    """Why no bias is sent."""

    NEVER_TAKEN = auto()
    TURNED_OFF = auto()
    UNSUPPORTED = auto()
    NOT_LISTED = auto()
    WRONG_VOCABULARY = auto()
    PROBE_FAILED = auto()
    NOT_PROBED = auto()


@dataclass(frozen=True, slots=True)
class Target:
    profile: Profile
    model: ModelCard
    base_url: str = ""
    key: str | None = field(default=None, repr=False)
    verdict: str | None = None  # Of the last probe of the bias.
    send_bias: bool | None = None  # True and False overrule the probe.
    prefill_works: bool | None = None  # By the last probe of it.
    quirks: Quirks = NO_QUIRKS
    alias: str = ""  # The name that requests give, if that is not the model's id.
    raw_protocol: ProtocolName | None = None  # Its prompt is a client's raw text, which it continues.
    scope: Hashable = None  # Such as a server, so that one's bad token id does not turn another's bias off.
    is_operators_key: bool = False
    headers: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)

    @property
    def name(self) -> str:
        return self.alias or self.model.id

    @property
    def protocol(self) -> ProtocolName:
        return self.raw_protocol or self.profile.protocol

    @property
    def for_instructions(self) -> "Target":
        """The same model, asked in a chat, as a side request needs it."""
        return replace(self, raw_protocol=None) if self.raw_protocol else self

    @property
    def quirks_key(self) -> Hashable:
        """The key under which its quirks are remembered. A scope has one address for each provider."""
        return self.base_url if self.scope is None else self.scope, self.profile.key, self.name

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint(self.profile, self.base_url, self.key, self.is_operators_key, self.headers)

    def at(self, endpoint: Endpoint) -> "Target":
        """Returns the target with the endpoint's address and key."""
        return replace(
            self,
            base_url=endpoint.base_url,
            key=endpoint.key,
            is_operators_key=endpoint.is_operators_key,
            headers=endpoint.headers,
        )

    def speaking(self, protocol: ProtocolName) -> "Target":
        """Returns the target for a client whose request is in that protocol."""
        if protocol in RAW_PROTOCOLS:
            return replace(self, raw_protocol=protocol)
        return replace(self, profile=speaking(self.profile, protocol))

    def with_quirks(self, quirks: Quirks) -> "Target":
        if quirks == NO_QUIRKS:
            return self
        model = structs.replace(self.model, must_think=True) if quirks.must_think else self.model
        return replace(self, model=model, quirks=self.quirks | quirks)

    def takes(self, name: str, listed_as: str | None = None) -> bool:
        listed = self.model.parameters if self.profile.bias == "listed" else None
        is_refused = name in self.quirks.unsupported_fields or self.profile.is_refused(name, self.model)
        return not is_refused and (listed is None or (listed_as or name) in listed)

    @property
    def bias_obstacle(self) -> Obstacle | None:
        gate, verdict, forced = self.profile.bias, self.verdict, self.send_bias
        if gate == "never":
            return Obstacle.NEVER_TAKEN
        if forced is False:
            return Obstacle.TURNED_OFF
        if "logit_bias" in self.quirks.unsupported_fields:
            return Obstacle.UNSUPPORTED
        if not self.profile.offers_bias(self.model):
            return Obstacle.NOT_LISTED
        if verdict == "wrong vocabulary" and not forced:
            return Obstacle.WRONG_VOCABULARY
        if gate == "probed" and verdict != "honoured" and not forced:
            return Obstacle.PROBE_FAILED if verdict else Obstacle.NOT_PROBED
        return None

    @property
    def bias_works(self) -> bool:
        """Whether a bias is sent and has an effect, as far as anyone knows."""
        expected = self.verdict is None and not self.profile.doubts_bias
        return self.bias_obstacle is None and (expected or self.verdict == "honoured")

    @property
    def can_prefill(self) -> bool:
        prefill, model = self.profile.prefill, self.model.id
        if self.raw_protocol:
            return True
        if prefill is None or self.quirks.lacks_prefill or model.startswith(self.profile.no_prefill_for):
            return False
        return model.startswith(prefill.known_for) if self.prefill_works is None else self.prefill_works

    def prefill_of(self, prompt: Prompt) -> str:
        """Returns what is sent as a prefill. No model was trained to go on from a trailing space."""
        return prompt.continues_from.rstrip() if self.can_prefill else ""

    def thinking_level(self, prompt: Prompt) -> str | None:
        """Returns the level to ask for, or None for the provider's. After a prefill, thinking is off."""
        level: str | None = prompt.sampling.get("thinking")
        return "off" if level and self.prefill_of(prompt) else level

    def own_stops(self, prompt: Prompt) -> Sequence[str]:
        """Returns the stop texts if the provider would refuse them, or end its reasoning at one."""
        level, stops = self.thinking_level(prompt), prompt.sampling.get("stop", ())
        is_refused = not self.profile.takes_blank_stops and any(stop.isspace() for stop in stops)
        return stops if is_refused or (level and self.may_think(level)) else ()

    def end_token_bans(self, bias: Bias, sampling: Mapping[str, Any]) -> tuple[int, ...]:
        """Returns the ids that are banned for `ignore-eos`, where the provider has no field for it."""
        is_wanted = sampling.get("ignore_eos") and not self.sampler_field("ignore_eos")
        return bias.end_ids if is_wanted and self.bias_works and self.sampler_field("max_tokens") else ()

    def thinking_fields(self, level: str) -> dict[str, Any]:
        return self.profile.thinking_of(self.model).fields(level, self.model, self.quirks.unsupported_fields)

    def may_think(self, level: str) -> bool:
        thinking = self.profile.thinking_of(self.model)
        is_stopped = (
            level == "off"
            and thinking.can_stop(self.model, self.quirks.unsupported_fields)
            and thinking.is_certain
        )
        has_thought = self.quirks.omits_opening_tag or self.quirks.keeps_thinking
        return has_thought or not (is_stopped or thinking.off == {})

    @property
    def begins_with_reasoning(self) -> bool:
        """Whether an answer opens with reasoning as plain text, which only a closing tag ends."""
        return self.quirks.omits_opening_tag or self.profile.thinking_of(self.model).may_omit_tag

    @property
    def is_free(self) -> bool:
        """Whether the model is known to be on a free tier, which allows few requests."""
        return re.search(self.profile.free_models, self.model.id) is not None

    @property
    def rewinds_cheaply(self) -> bool:
        return self.profile.caches_prompt and self.can_prefill

    @property
    def needs_prefill_probe(self) -> bool:
        """Whether only a probe can tell if the model takes a prefill."""
        prefill, ruled_out = self.profile.prefill, self.profile.no_prefill_for
        return prefill is not None and not self.model.id.startswith((*prefill.known_for, *ruled_out))

    @property
    def gives_logprobs(self) -> bool:
        return bool(self.profile.top_logprobs) and self.takes("top_logprobs") and self.takes("logprobs")

    def routing_of(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the fields that choose a host. A caller's choice holds for the repairs of its reply too."""
        return {name: value for name, value in fields.items() if name in self.profile.strict_routing}

    def sampler_field(self, name: str) -> str | None:
        """Returns the provider's name for a sampler, or None if it is inactive here."""
        wire_name = self.profile.samplers.get(name)
        names = (wire_name, "max_completion_tokens") if wire_name == "max_tokens" else (wire_name,)
        return next((each for each in names if each and self.takes(each)), None)

    def rival_of(self, name: str, sampling: Mapping[str, Any]) -> str | None:
        """Returns the setting because of which a sampler is left out, if there is one."""
        rivals = self.profile.not_beside.get(name, ())
        return next((each for each in rivals if sampling.get(each, "off") != "off"), None)

    def sampler_fields(self, sampling: Mapping[str, Any]) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for name, value in sampling.items():
            if (wire_name := self.sampler_field(name)) and not self.rival_of(name, sampling):
                fields[wire_name] = self.fitted(name, value)
                needed = self.profile.sent_with.get(name, {})
                fields |= {other: needed[other] for other in needed if self.takes(other)}
        return fields

    def fitted(self, name: str, value: Any) -> Any:
        """Returns the nearest value that the provider takes."""
        if name == "stop":
            return value[: self.profile.stop_cap]
        lowest, highest = self.profile.ranges.get(name, (value, value))
        return min(max(value, lowest), highest)

    def form_for(self, offered: Collection[Form]) -> Form | None:
        """Returns the first of a format's forms that the provider can enforce.

        It raises a `Failure` for a bare grammar, which cannot be asked for in words instead.
        """
        for form in offered:
            path = self.profile.constraints.get(form)
            if path and self.takes(path.partition(".")[0], _LISTED_AS.get(form)):
                return form
        if list(offered) == ["grammar"]:
            raise Failure(Cause.NO_GRAMMAR_FIELD, label=self.profile.label)
        return None
