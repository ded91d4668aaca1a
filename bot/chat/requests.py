"""Turns a server's conversation and settings into a request for the engine."""

import asyncio
import hashlib
from collections.abc import Sequence
from itertools import groupby

from bot.chat import conversation
from bot.chat.conversation import Turn
from bot.chat.framing import Framing
from bot.chat.route import Route
from bot.constraints.kinds import compile_constraint
from bot.engine import Request
from bot.engine.history import LAST_GIVEN
from bot.engine.request import History
from bot.providers.profile import ROOM_TO_THINK
from bot.providers.prompt import with_note
from bot.providers.sampling import Sampling


def _context(route: Route) -> int:
    return route.model.context or route.profile.context


def sampling_of(route: Route) -> Sampling:
    """Returns the admin's samplers over the defaults: no thinking, and a length limit where needed."""
    sampling: Sampling = {"thinking": "off"} | route.plan.config.setup.sampling
    limit = route.profile.default_max_tokens
    if limit and "max_tokens" not in sampling:
        limit += ROOM_TO_THINK * route.target.may_think(str(sampling["thinking"]))
        least = sampling.get("min_tokens", 0)
        limit = min(limit, route.model.longest_reply or limit, _context(route) // 2)
        sampling["max_tokens"] = max(limit, least) if isinstance(least, int) else limit
    return sampling


def history_cap(route: Route) -> int:
    cap = route.plan.config.setup.sampling.get("context")
    return cap if isinstance(cap, int) else conversation.DEFAULT_HISTORY_TOKENS


def room_for(route: Route, framing: Framing | None = None) -> int:
    limit = sampling_of(route).get("max_tokens")
    prompt = framing.prompt + framing.ending + framing.prefill if framing else route.plan.config.prompt
    return conversation.room(
        _context(route), prompt, limit if isinstance(limit, int) else None, history_cap(route)
    )


def history_budget(route: Route, framing: Framing | None = None, newest: Turn | None = None) -> int:
    """Returns the tokens for the turns. The admin's cap does not cut the newest one."""
    return min(room_for(route, framing), max(history_cap(route), newest.tokens if newest else 0))


async def request_for(route: Route, turns: Sequence[Turn], framing: Framing) -> Request:
    config, constraint = route.plan.config, None
    if config.output and not framing.given_text:
        constraint = await asyncio.to_thread(
            compile_constraint, config.output.kind, config.output.value, route.plan.matcher
        )
    messages = conversation.as_messages(framing.prompt, turns, always_named=bool(framing.speaker))
    return Request(
        with_note(messages, framing.ending),
        sampling_of(route),
        constraint,
        session=hashlib.sha256(f"{route.plan.guild_id} {route.channel_id}".encode()).hexdigest()[:32],
        seed=route.channel_id,
        conversation=route.channel_id,
        prefill="" if constraint or framing.prefill.isspace() else framing.prefill,
        given_text=framing.given_text,
        speaker=framing.speaker,
        own_names=framing.own_names,
        others=framing.others,
        may_request=route.may_spend,
        history=_history(turns, framing) if route.plan.rules.looks_for_habits else None,
    )


def _history(turns: Sequence[Turn], framing: Framing) -> History:
    """Returns the speaker's replies, and what the card and the players say."""
    start = next((at for at, turn in enumerate(turns) if turn.speaker), 0)
    runs = groupby(turns[start:], lambda turn: turn.speaker is None)
    replies = ["\n".join(turn.text for turn in run) for is_own, run in runs if is_own]
    players = (turn.text for turn in turns[-LAST_GIVEN:] if turn.speaker not in (None, *framing.characters))
    return History(
        replies, [framing.prompt, framing.ending, *(turn.text for turn in turns[:start]), *players]
    )
