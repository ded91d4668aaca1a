"""Samplers, the output format, access, and the status that sums them up."""

from typing import Any

from bot.admin.insight import Enforcement, Status
from bot.admin.overview import Overview
from bot.bias.sampling import NAMES, Sampling, option_name
from bot.generation.route import Route
from bot.storage.records import Access
from bot.ui import markdown as md
from bot.ui.wording import entries, providers


def _value(value: Any) -> str:
    return md.some(value, 16) if isinstance(value, list) else "on" if value is True else f"{value:g}"


def values(sampling: Sampling) -> str:
    return ", ".join(f"`{option_name(name)}` {_value(value)}" for name, value in sampling.items())


def _sampler(name: str, value: Any, route: Route | None) -> str:
    if route is None:
        state = "waits for a provider"
    elif wire_name := route.sampler_field(name):
        fitted = route.fitted(name, value)
        state = "sent" if wire_name == name else f"sent as `{wire_name}`"
        state += "" if fitted == value else f", limited to {_value(fitted)}"
    elif name == "ignore_eos" and (ids := route.end_token_bans()):
        state = f"sent as a ban on the end tokens {', '.join(map(str, ids))}"
    else:
        state = f"**inactive**: {route.profile.label} does not take it for this model"
    return f"- `{option_name(name)}` {_value(value)} · {state}"


def sampling(overview: Overview) -> str:
    chosen = overview.server.config.setup.sampling
    if not chosen:
        return "**Sampling**: nothing is sent, so the provider's defaults apply."
    return md.lines("**Sampling**", *(_sampler(n, chosen[n], overview.route) for n in NAMES if n in chosen))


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
    return f"**Output**: `{chosen.kind}`. {how}"


def access(chosen: Access) -> str:
    channels = ", ".join(f"<#{channel}>" for channel in sorted(chosen.channels))
    roles = ", ".join(f"<@&{role}>" for role in sorted(chosen.roles))
    return md.lines(
        "**Access**",
        f"- Channels: {channels or 'all'}",
        f"- Roles: {roles + ', and admins' if roles else 'everyone'}",
        f"- Cooldown: {f'{chosen.cooldown:,} s for each member' if chosen.cooldown else 'none'}",
        f"- Replies at once: {chosen.max_replies}",
    )


def _honoured(overview: Overview) -> str:
    route = overview.route
    if route is None or route.profile.bias == "never":
        return "not sent"
    sent = "not sent" if route.bias_obstacle() else "sent"
    if overview.plan.verdict:
        return f"{sent}; the probe's result: **{overview.plan.verdict}**"
    doubt = "probably ignored; " if route.profile.doubts_bias else ""
    return f"{sent}; {doubt}`/config provider probe` shows whether it is honoured"


def status(result: Status) -> str:
    overview, tallies, config = result.overview, result.tallies, result.overview.server.config
    caution = overview.plan.profile.caution if overview.plan.profile else ""
    return md.lines(
        f"**Provider**: {providers.model(overview)}",
        f"**Bias**: {_honoured(overview)}",
        f"**List**: {md.entries(result.counts.total)}: {entries.tally(result.counts)}",
        f"**Output check**: {md.count(tallies['catches'], 'catch', 'catches')}, "
        f"{md.count(tallies['retries'], 'retry', 'retries')} and "
        f"{md.count(tallies['dropped'], 'dropped sentence')}, "
        f"in {md.count(tallies['replies'], 'reply', 'replies')}",
        output(overview, result.enforcement) if config.output else None,
        sampling(overview) if config.setup.sampling else None,
        "\n" + entries.sending(overview),
        providers.moved_ids(result.moved_ids),
        f"⚠️ {caution}" if caution else None,
        f"⚠️ The last reply failed: {md.code(result.last_reply.failure, 300)}"
        if result.last_reply.failure
        else None,
    )
