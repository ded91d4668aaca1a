"""What the list does to a model's next token: its own top candidates, before and after."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from bot.admin.editor import Editor
from bot.admin.overview import Overview
from bot.bias import logits
from bot.bias.entries import BAN
from bot.bias.lexicon import Vocabulary
from bot.errors import UserError
from bot.generation.conversation import Turn, as_messages
from bot.generation.route import Route, Router
from bot.generation.sender import Sender
from bot.providers.checks import thinking_off
from bot.providers.client import Client
from bot.providers.failures import ProviderError
from bot.providers.request import chat_body, logprob_fields

_LEAST_REST = 1e-9


class _Top(msgspec.Struct):
    token: str
    logprob: float | None
    id: int | None = None  # llama.cpp gives it.


class _Position(msgspec.Struct):
    top_logprobs: list[_Top]


class _Logprobs(msgspec.Struct):
    content: list[_Position]


@dataclass(frozen=True)
class Candidate:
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
    candidates: Sequence[Candidate]


class Previews:
    def __init__(self, editor: Editor, router: Router, sender: Sender, client: Client) -> None:
        self._editor = editor
        self._router = router
        self._sender = sender
        self._client = client

    async def preview(self, guild_id: int, prompt: str) -> Preview:
        overview = await self._editor.look(guild_id)
        route = self._router.require(overview.plan)
        top = await self._top_tokens(route, prompt)
        return Preview(overview, await asyncio.to_thread(_candidates, overview, route, top, prompt))

    async def _top_tokens(self, route: Route, prompt: str) -> list[_Top]:
        no_logprobs = UserError(
            f"{route.profile.label} gives no logprobs for this model, so there is nothing to preview. "
            "`/config logit-bias test` shows which tokens of a text are biased."
        )
        if not (route.profile.top_logprobs and route.takes("top_logprobs")):
            raise no_logprobs
        endpoint = self._sender.endpoint(route)
        fields = {"max_tokens": 1, **logprob_fields(route.profile), **thinking_off(endpoint, route.card)}
        messages = as_messages(route.plan.config.prompt, [Turn("you", prompt)])
        body = chat_body(route.profile, route.card.id, messages, fields, stream=False)
        try:
            answers = [delta.logprobs async for delta in self._client.chat(endpoint, body) if delta.logprobs]
            top = msgspec.convert(answers[0], _Logprobs).content[0].top_logprobs
        except (IndexError, msgspec.ValidationError):
            raise no_logprobs from None
        except ProviderError as error:
            raise no_logprobs if "logprobs" in error.detail else error from None
        if not top:
            raise no_logprobs
        return top


def _token_id(token: _Top, vocabulary: Vocabulary | None) -> int | None:
    if token.id is not None or vocabulary is None:
        return token.id
    ids = vocabulary.encode(token.token)
    return ids[0] if len(ids) == 1 else None


def _candidates(overview: Overview, route: Route, top: Sequence[_Top], prompt: str) -> list[Candidate]:
    vocabulary = overview.volume.lexicon.vocabulary if overview.volume else None
    rows: list[tuple[str | None, int | None, float]] = [
        (token.token, _token_id(token, vocabulary), min(token.logprob, 0))
        for token in top
        if token.logprob is not None
    ]
    # The rest keeps its share, or each candidate's would come out too large.
    rows.append((None, None, math.log(max(1 - sum(math.exp(row[2]) for row in rows), _LEAST_REST))))
    planned = overview.plan.bias_map() | {str(token): BAN for token in route.end_token_bans()}
    bias = {index: planned.get(str(row[1]), 0) for index, row in enumerate(rows)}
    penalty = route.plan.config.setup.sampling.get("repetition_penalty")
    if not (isinstance(penalty, int | float) and route.sampler_field("repetition_penalty")):
        penalty = 1
    in_prompt = set(vocabulary.encode(prompt)) if vocabulary and penalty != 1 else set()
    seen = {index for index, row in enumerate(rows) if row[1] in in_prompt}

    scores = [row[2] for row in rows]
    allowed, left, _ = logits.mask(list(bias), scores, {index for index in bias if bias[index] <= BAN})
    after = dict(zip(allowed, logits.softmax(logits.adjust(allowed, left, bias, seen, penalty)), strict=True))
    return [
        Candidate(text, token_id, bias[index], before, after.get(index, 0.0), index in seen)
        for index, ((text, token_id, _), before) in enumerate(zip(rows, logits.softmax(scores), strict=True))
    ]
