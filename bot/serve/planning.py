"""Finds the target and rules for a request. A bias is prepared in the background, and delays no reply."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from cachetools import TTLCache

from bot.bias.bias_map import VocabularyInfo
from bot.bias.lexicon import Lexicon
from bot.concurrency.shared_tasks import SharedTasks
from bot.engine import Rules, Target
from bot.errors import Cause, log_unexpected
from bot.model_card import ModelCard
from bot.providers import checks
from bot.providers.client import Client, Endpoint
from bot.providers.failures import ProviderError
from bot.providers.model import Model
from bot.providers.prompt import NO_BIAS
from bot.providers.resolver import Resolver
from bot.providers.target import Obstacle
from bot.rules.stacks import CompileOptions
from bot.serve.activity import BiasState
from bot.serve.editor import EditorOption
from bot.serve.lists import CompiledLists, CurrentLists
from bot.serve.requests import ClientRequest
from bot.serve.terminal import shown
from bot.settings import Settings
from bot.vocab import languages
from bot.vocab.families import Family
from bot.vocab.store import VocabularyStore

_MODELS = 256
_KNOWN_SECONDS = 3600
_AGAIN_SECONDS = 60  # How long after a failure a preparation is tried again.
_STILL_HOLD = "Bans hold all the same, because every reply is checked."
_OBSTACLES = {
    Obstacle.NEVER_TAKEN: "{label} takes none",
    Obstacle.UNSUPPORTED: "{label} refused it",
    Obstacle.NOT_LISTED: "this model takes none",
    Obstacle.WRONG_VOCABULARY: "the model has another vocabulary, which CUSTOM_TOKENIZER can name",
    Obstacle.PROBE_FAILED: "a probe found it {verdict}",
}


@dataclass(frozen=True)
class _PreparedBias:
    vocab_info: VocabularyInfo
    verdict: str | None
    prefill_works: bool | None


class ReplyPlanner:
    def __init__(
        self,
        settings: Settings,
        client: Client,
        resolver: Resolver,
        vocabularies: VocabularyStore,
        lists: CompiledLists,
        say: Callable[[str], None],
        editor: EditorOption | None,
    ) -> None:
        self._settings, self._client, self._resolver = settings, client, resolver
        self._vocabularies, self._lists, self._say, self._editor = vocabularies, lists, say, editor
        self._ready: TTLCache[str, _PreparedBias] = TTLCache(_MODELS, _KNOWN_SECONDS)
        self._failed: TTLCache[str, None] = TTLCache(_MODELS, _AGAIN_SECONDS)
        self._preparations: SharedTasks[str, None] = SharedTasks()

    async def warm_up(self, endpoint: Endpoint) -> None:
        """Compiles the lists and starts on the default model's bias. It sends the provider nothing."""
        if self._editor and self._editor.endpoint:  # Its list tells what the editor takes.
            await self._resolver.refresh(self._editor.endpoint)
        target = Target(endpoint.profile, ModelCard(endpoint.profile.default_model or ""))
        await self._lists.stack(_compile_options(target))
        if not target.bias_obstacle and (family := self._vocabularies.families.for_model(target.model)):
            self._start(target, family)

    async def find(self, endpoint: Endpoint, incoming: ClientRequest) -> tuple[Rules, Target, CurrentLists]:
        await self._resolver.refresh(endpoint)
        target = self._resolver.resolve(endpoint.profile.key, ModelCard(incoming.model)).at(endpoint)
        target = target.speaking(incoming.protocol)
        await self._lists.refresh()
        family = self._vocabularies.families.for_model(target.model, is_custom=target.profile.key == "custom")
        ready, lexicon = self._bias_of(target, family) if family else (None, None)
        lists = self._lists.current
        stack = await self._lists.stack(
            _compile_options(target, ready.vocab_info if ready else None), lexicon
        )
        spared = await incoming.names_in_use(stack.base)
        rules = replace(stack.rules(spared=spared), lexicon=partial(_given, lexicon))
        if rules.shared:
            rules = rules.protecting(await incoming.languages())
        if ready:
            target = replace(target, verdict=ready.verdict, prefill_works=ready.prefill_works)
        if incoming.request.prefill and not target.raw_protocol:  # The client counts on it.
            target = replace(target, prefill_works=True)
        return rules, target, lists

    def bias_state(self, rules: Rules, target: Target) -> BiasState:
        """Says whether a reply's bias did anything, and why not."""
        target = Model(self._client, target).target  # With what the reply has learned.
        family = self._vocabularies.families.for_model(target.model, is_custom=target.profile.key == "custom")
        label, key = target.profile.label, _preparation_key(target, family) if family else ""
        if (obstacle := target.bias_obstacle) and obstacle in _OBSTACLES:
            why = _OBSTACLES[obstacle].format(label=label, verdict=target.verdict)
        elif family is None:
            why = "this model's vocabulary is unknown"
        elif key in self._failed:
            why = "the vocabulary could not be prepared, as the terminal says"
        elif key in self._preparations.running or (key in self._ready and obstacle):
            why = "the vocabulary was still being prepared, so a later reply will have one"
        elif obstacle or rules.bias == NO_BIAS:
            why = "the model has not been probed yet" if obstacle else "no entry had a token to bias"
        elif not target.bias_works:
            return BiasState(False, f"A bias is sent, but {label} probably ignores it. {_STILL_HOLD}")
        else:
            return BiasState(True, f"The bias is working: {rules.bias.count(b':'):,} tokens are steered.")
        return BiasState(False, f"The last reply had no bias, since {why}. {_STILL_HOLD}")

    async def editor_for(self, writer: Target) -> Target | None:
        """Returns the editor, unless it is the writing model. No reply waits for its provider's list."""
        if self._editor is None:
            return None
        endpoint = self._editor.endpoint or writer.endpoint
        if self._editor.endpoint:
            await self._resolver.refresh(endpoint, waits=False)
        editor = self._resolver.resolve(endpoint.profile.key, ModelCard(self._editor.model)).at(endpoint)
        if not self._editor.endpoint:
            editor = editor.speaking(writer.profile.protocol)
        return None if editor.quirks_key == writer.quirks_key else editor

    def _bias_of(self, target: Target, family: Family) -> tuple[_PreparedBias | None, Lexicon | None]:
        if target.bias_obstacle not in (None, Obstacle.NOT_PROBED):
            return None, None
        ready = self._ready.get(_preparation_key(target, family))
        loaded = self._vocabularies.cache.loaded(family)
        if ready and loaded and loaded.vocab_info == ready.vocab_info:
            return ready, loaded.lexicon
        if ready and not loaded and self._lists.has(_compile_options(target, ready.vocab_info)):
            return ready, None
        # An engine is asked for its vocabulary with the operator's key.
        if family.format != "engine" or self._settings.api_key("custom") in (None, target.key):
            self._start(target, family)
        return None, None

    def _start(self, target: Target, family: Family) -> None:
        if (key := _preparation_key(target, family)) not in self._failed:
            self._preparations.start(key, partial(self._try_to_prepare, key, target, family))

    async def _try_to_prepare(self, key: str, target: Target, family: Family) -> None:
        try:
            if ready := await self._prepare(target, family):
                self._ready[key] = ready
            else:
                self._failed[key] = None
        except ProviderError as error:  # The reply beside it meets the same error, and tells of it.
            if error.cause is not Cause.KEY:
                self._failed[key] = None
        except Exception as error:
            self._failed[key] = None
            log_unexpected(error)

    async def _prepare(self, target: Target, family: Family) -> _PreparedBias | None:
        loaded = await self._vocabularies.get(family, patience=_KNOWN_SECONDS, anew=True)
        if loaded is None:
            self._say(f"{self._vocabularies.failure(family)} Bans hold by the output check alone.")
            return None
        stack = await self._lists.stack(_compile_options(target, loaded.vocab_info), loaded.lexicon)
        await asyncio.to_thread(languages.telling_words)
        verdict, prefills, vocabulary = None, None, loaded.lexicon.vocabulary
        if target.profile.bias == "probed":
            token, word = await asyncio.to_thread(checks.known_token, vocabulary)
            verdict, _ = await checks.probe(
                self._client, target.endpoint, target.model, token, word, vocabulary.size
            )
            if target.needs_prefill_probe:
                prefills = await checks.probe_prefill(self._client, target.endpoint, target.model)
        if verdict in (None, "honoured"):
            self._say(
                f"The bias is ready: {len(stack.rules().bias_map()):,} ids of the vocabulary {family.key}."
            )
        else:
            self._say(
                f"{shown(target.model.id)} gets no bias ({verdict}). Bans hold by the output check alone."
            )
        return _PreparedBias(loaded.vocab_info, verdict, prefills)

    async def close(self) -> None:
        await self._preparations.close()


def _preparation_key(target: Target, family: Family) -> str:
    """Returns the key of a preparation: the family, with the model if it is probed, as a probe is of one."""
    return f"{family.key} {target.model.id}" if target.profile.bias == "probed" else family.key


def _compile_options(target: Target, vocab_info: VocabularyInfo | None = None) -> CompileOptions:
    return CompileOptions.for_model(target.profile, target.model.id, vocab_info)


async def _given(lexicon: Lexicon | None) -> Lexicon | None:
    return lexicon
