"""Finding out whether a provider honours the bias."""

import asyncio
from dataclasses import dataclass

from bot.admin.editor import Editor
from bot.admin.overview import Overview
from bot.bias.lexicon import Vocabulary
from bot.errors import UserError
from bot.generation.endpoints import Endpoints
from bot.generation.route import Router
from bot.providers import checks
from bot.providers.client import Client

# Low enough to exist in every vocabulary, so that a wrong one shows as another word and not as
# nothing; high enough to differ between vocabularies that begin alike.
_PROBE_IDS = range(25_000, 32_000)


@dataclass(frozen=True)
class Probe:
    verdict: checks.Verdict
    word: str | None  # What the forced token is; None if the vocabulary is unknown.
    said: str
    overview: Overview


def _known_token(vocabulary: Vocabulary | None) -> tuple[int, str | None]:
    for token in _PROBE_IDS if vocabulary else ():
        piece = vocabulary.piece(token) if vocabulary and token < vocabulary.size else ""
        if piece[:1] == " " and len(piece) > 6 and piece.isascii() and piece[1:].isalpha():
            return token, piece
    return _PROBE_IDS[0], None


class Probing:
    def __init__(self, editor: Editor, router: Router, endpoints: Endpoints, client: Client) -> None:
        self._editor = editor
        self._router = router
        self._endpoints = endpoints
        self._client = client

    async def probe(self, guild_id: int, revision: int | None = None) -> Probe:
        await self._editor.prepare(guild_id)
        overview = await self._editor.look(guild_id)
        overview.server.check_revision(revision)
        route = self._router.require(overview.plan)
        if route.profile.bias == "never":
            raise UserError(
                f"{route.profile.label} is never sent a bias, so there is nothing to probe. "
                "Bans hold there through the output check."
            )
        vocabulary = overview.vocabulary.lexicon.vocabulary if overview.vocabulary else None
        token, word = await asyncio.to_thread(_known_token, vocabulary)
        size = vocabulary.size if vocabulary else None
        verdict, said = await checks.probe(
            self._client, self._endpoints.of(route), route.card, token, word, size
        )
        async with self._editor.edit(guild_id) as edit:
            await edit.set_probe(overview.server.config.setup.probe_key, verdict)
        if verdict == "honoured":
            self._router.forget_refusals(route)
        return Probe(verdict, word, said, await self._editor.overview(edit.server))
