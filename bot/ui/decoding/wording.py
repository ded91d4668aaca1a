"""Words the answers about samplers and the output format."""

from typing import Any

from bot.admin.diagnostics import Enforcement
from bot.admin.overview import Overview
from bot.chat.requests import sampling_of
from bot.chat.route import Route
from bot.providers.sampling import NAMES, Sampling, option_name
from bot.ui import markdown as md


def _value(value: Any) -> str:
    if isinstance(value, str):
        return value
    return md.some(value, 16) if isinstance(value, list) else "on" if value is True else f"{value:g}"


def values(sampling: Sampling) -> str:
    return ", ".join(f"`{option_name(name)}` {_value(value)}" for name, value in sampling.items())


def _thinking(level: str, route: Route) -> str:
    if not route.target.may_think(level):
        return "the model answers at once" if level == "off" else "**inactive**: this model does not think"
    if level == "off":
        return "this model may think all the same, so it is asked for as little as it can"
    return "sent" if route.target.thinking_fields(level) else "left to the model, which has no setting for it"


def _sampler(name: str, value: Any, route: Route | None) -> str:
    if route is None:
        state = "waits for a provider"
    elif name == "context":
        state = "applied by me: older talk is left out"
    elif name == "thinking":
        state = _thinking(value, route)
    elif name == "stop" and route.target.may_think(str(sampling_of(route)["thinking"])):
        state = "applied by me, so that it cannot end the model's thinking"
    elif rival := route.target.rival_of(name, sampling_of(route)):
        state = f"**inactive**: {route.profile.label} does not take it beside `{option_name(rival)}`"
    elif wire_name := route.target.sampler_field(name):
        fitted = route.target.fitted(name, value)
        state = "sent" if wire_name == name else f"sent as `{wire_name}`"
        state += "" if fitted == value else f", limited to {_value(fitted)}"
    elif name == "ignore_eos" and (ids := route.end_token_bans()):
        state = f"sent as a ban on the end tokens {', '.join(map(str, ids))}"
    else:
        state = f"**inactive**: {route.profile.label} does not take it for this model"
    return f"- `{option_name(name)}` {_value(value)} · {state}"


def sampling(overview: Overview) -> str:
    chosen = overview.server.config.setup.sampling
    route = overview.route
    defaults = (
        {name: value for name, value in sampling_of(route).items() if name not in chosen} if route else {}
    )
    return md.lines(
        "**Sampling**"
        if chosen
        else "**Sampling**: nothing is set, so the provider's defaults apply"
        + (", but for these:" if defaults else "."),
        *(_sampler(name, chosen[name], route) for name in NAMES if name in chosen),
        *(f"{_sampler(name, value, route)} (my default)" for name, value in defaults.items()),
    )


def output(overview: Overview, enforcement: Enforcement) -> str:
    chosen = overview.server.config.output
    if chosen is None:
        return "**Output**: free text. `/config output set` can require a format."
    if enforcement.problem:
        how = f"**Inactive, and it stops all replies.** {enforcement.problem}"
    elif enforcement.form in (None, "json-object") or overview.route is None:
        how = "The model is told the format, and each reply is validated and retried before it is posted."
    else:
        how = f"{overview.route.profile.label} enforces it, and each reply is validated before it is posted."
    if enforcement.banned_choices:
        how += f"\n⚠️ I will never answer {md.some(enforcement.banned_choices)}: the list bans that."
    return f"**Output**: `{chosen.kind}`. {how}"
