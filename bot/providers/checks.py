"""Small requests that find out whether a key, a model or `logit_bias` works."""

import re
from typing import Literal

from bot.model_card import ModelCard
from bot.providers.client import Body, Client, Endpoint
from bot.providers.failures import Cause, ProviderError
from bot.providers.request import chat_body

Verdict = Literal["honoured", "ignored", "rejected", "wrong vocabulary"]

# Several, because some servers apply the bias to the first token alone.
PROBE_TOKENS = 8
_REPEATS = PROBE_TOKENS // 2
_PROBE_PROMPT = "Name three colours and two animals."
_VOCABULARY_PADDING = 0.02  # Models pad their vocabulary with up to this share of unused ids.


async def check_key(client: Client, endpoint: Endpoint, model: str | None) -> None:
    if endpoint.profile.key_check:
        try:
            await client.get(endpoint, endpoint.profile.key_check)
            return
        except ProviderError as error:
            if error.cause is not Cause.MODEL or model is None:  # MODEL is a 404: no such path.
                raise
    await check_model(client, endpoint, model or "")


async def check_model(client: Client, endpoint: Endpoint, model: str) -> None:
    body = chat_body(endpoint.profile, model, [{"role": "user", "content": "Hi"}], {"max_tokens": 1})
    async for _ in client.chat(endpoint, body):
        pass


def thinking_off(endpoint: Endpoint, card: ModelCard) -> Body:
    can_stop = not card.must_think and (card.parameters is None or "reasoning" in card.parameters)
    return dict(endpoint.profile.thinking_off) if can_stop else {}


async def probe(
    client: Client, endpoint: Endpoint, card: ModelCard, token: int, word: str | None, size: int | None
) -> tuple[Verdict, str]:
    """Force `token`, which is `word` in a vocabulary of `size` ids. Also returns what came back."""
    fields = {"logit_bias": {str(token): 100}, "max_tokens": PROBE_TOKENS}
    body = chat_body(endpoint.profile, card.id, [{"role": "user", "content": _PROBE_PROMPT}], fields)
    quiet = thinking_off(endpoint, card)
    try:
        try:
            said = await _all_of(client, endpoint, body | quiet)
        except ProviderError as error:
            if not quiet or error.cause is not Cause.REQUEST or error.names("logit_bias"):
                raise
            said = await _all_of(client, endpoint, body)  # Some models cannot stop thinking.
    except ProviderError as error:
        if error.names("out-of-vocab"):
            return "wrong vocabulary", error.detail
        if error.names("logit_bias") or error.cause is Cause.NO_UPSTREAM:
            return "rejected", error.detail
        raise
    if word and said.count(word.strip()) >= _REPEATS:
        served = card.vocabulary_size
        differs = served and size and abs(served - size) > _VOCABULARY_PADDING * size
        return "wrong vocabulary" if differs else "honoured", said
    if re.search(rf"(?s)(.{{1,60}}?)\1{{{_REPEATS + 1},}}", said[:500]):
        return "wrong vocabulary" if word else "honoured", said
    return "ignored", said


async def _all_of(client: Client, endpoint: Endpoint, body: Body) -> str:
    return "".join([delta.reasoning + delta.text async for delta in client.chat(endpoint, body)])
