"""Shows what the list does to a model's next token: its own top candidates, before and after."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass

from bot.admin.model_caller import ModelCaller
from bot.admin.overview import Overview
from bot.admin.where import EVERYWHERE, CommandPlace, acting_user
from bot.bias import logits
from bot.bias.entries import BAN
from bot.bias.lexicon import Vocabulary
from bot.chat.conversation import Turn, as_messages
from bot.chat.framing import plain
from bot.chat.route import Route
from bot.errors import UserError
from bot.matching.scanner import all_hits
from bot.providers.events import Logprobs, TopToken
from bot.providers.model import Model
from bot.providers.prompt import Prompt

_LEAST_REST = 1e-9


@dataclass(frozen=True)
class PreviewToken:
    text: str | None  # None: all tokens outside the top, as one.
    token_id: int | None
    bias: float
    before: float
    after: float
    is_penalised: bool

    @property
    def is_banned(self) -> bool:
        return self.bias <= BAN


@dataclass(frozen=True)
class Preview:
    overview: Overview
    candidates: Sequence[PreviewToken]


class Previews(ModelCaller):
    async def preview(self, guild_id: int, prompt: str, where: CommandPlace = EVERYWHERE) -> Preview:
        overview = await self._updater.look(guild_id, where)
        route = self._router.require(overview.plan)
        top = await self._top_tokens(route, prompt)
        return Preview(overview, await asyncio.to_thread(_candidates, overview, route, top, prompt))

    async def _top_tokens(self, route: Route, prompt: str) -> Sequence[TopToken]:
        no_logprobs = UserError(
            f"{route.profile.label} gives no logprobs for this model, so there is nothing to preview. "
            "`/config logit-bias test` shows which tokens of a text are biased."
        )
        if not route.target.gives_logprobs:
            raise no_logprobs
        target, guild_id, user_id = self._endpoints.target(route), route.plan.guild_id, acting_user.get()
        self._meter.check(guild_id, target.is_operators_key, route.plan.config.access, user_id)
        client = self._meter.counting(self._client, guild_id, user_id)
        turns, sampling = [Turn("you", prompt)], {"max_tokens": 1, "thinking": "off"}
        messages = as_messages(plain(route, turns).prompt, turns)
        model = Model(client, target, shares_quirks=False, waits=False)
        events = model.stream(Prompt(messages, sampling, wants_logprobs=True, is_streamed=False))
        tops = [event.top async for event in events if isinstance(event, Logprobs)]
        if not (tops and tops[0]):
            raise no_logprobs
        return tops[0]


def _token_id(token: TopToken, vocabulary: Vocabulary | None) -> int | None:
    if token.id is not None or vocabulary is None:
        return token.id
    ids = vocabulary.encode(token.text)
    return ids[0] if len(ids) == 1 else None


def _candidates(overview: Overview, route: Route, top: Sequence[TopToken], prompt: str) -> list[PreviewToken]:
    vocabulary = overview.vocabulary.lexicon.vocabulary if overview.vocabulary else None
    rows: list[tuple[str | None, int | None, float]] = [
        (token.text, _token_id(token, vocabulary), min(token.logprob, 0)) for token in top
    ]
    # The rest keeps its share, or each candidate's would come out too large.
    rows.append((None, None, math.log(max(1 - sum(math.exp(row[2]) for row in rows), _LEAST_REST))))
    planned = overview.plan.rules.bias_map() | {str(token): BAN for token in route.end_token_bans()}
    values = {entry.id: entry.value for entry in overview.entries}
    bias = {}
    for index, (text, token_id, _) in enumerate(rows):
        # The output check catches a word whether or not its token has a bias.
        caught = [values[hit.entry_id] for hit in all_hits(overview.plan.matcher, text or "", is_reply=True)]
        bias[index] = min((planned.get(str(token_id), 0), *caught))
    penalty = route.plan.config.setup.sampling.get("repetition_penalty")
    if not (isinstance(penalty, int | float) and route.target.sampler_field("repetition_penalty")):
        penalty = 1
    in_prompt = set(vocabulary.encode(prompt)) if vocabulary and penalty != 1 else set()
    seen = {index for index, row in enumerate(rows) if row[1] in in_prompt}

    scores = [row[2] for row in rows]
    allowed, left, _ = logits.mask(list(bias), scores, {index for index in bias if bias[index] <= BAN})
    after = dict(zip(allowed, logits.softmax(logits.adjust(allowed, left, bias, seen, penalty)), strict=True))
    return [
        PreviewToken(text, token_id, bias[index], before, after.get(index, 0.0), index in seen)
        for index, ((text, token_id, _), before) in enumerate(zip(rows, logits.softmax(scores), strict=True))
    ]
