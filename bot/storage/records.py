"""Defines what is stored for a server. A field may be added with a default, but never renamed or removed."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct

from bot.bias.bias_map import VocabularyInfo
from bot.bias.entries import Entry
from bot.bias.scopes import SERVER
from bot.errors import UserError
from bot.model_card import ModelCard
from bot.providers.sampling import Sampling

OutputKind = Literal["json-schema", "regex", "choice", "grammar"]


class Setup(Struct, frozen=True, omit_defaults=True):
    """The part of the settings that belongs to one provider, and so to its snapshot."""

    provider: str | None = None
    model: ModelCard = ModelCard("")
    tokenizer: str | None = None  # The admin's override.
    send_bias: bool | None = None
    sampling: Sampling = {}
    vocabulary: VocabularyInfo | None = None  # The one that the list's caches were last refreshed for.

    @property
    def probe_key(self) -> tuple[str, str, str]:
        return self.provider or "", self.model.id, self.vocabulary.key if self.vocabulary else ""

    @property
    def prefill_probe_key(self) -> tuple[str, str, str]:
        """Returns the prefill probe's key. Prefill needs no vocabulary, so a fixed name stands for one."""
        return self.provider or "", self.model.id, "(prefill)"


class EditingModel(Struct, frozen=True):
    """The model that answers the side requests. It is in no snapshot, so it stays through a switch."""

    provider: str
    model: ModelCard


class Output(Struct, frozen=True):
    kind: OutputKind
    value: str


class Access(Struct, frozen=True):
    channels: frozenset[int] = frozenset()  # Empty: all.
    roles: frozenset[int] = frozenset()
    cooldown: int = 0
    max_replies: int = 5
    daily_tokens: int = 0  # For the whole server. 0: no cap.
    member_daily_tokens: int = 0
    editor_role: int = 0  # Its members may tend the lists.


class Config(Struct, frozen=True, omit_defaults=True):
    setup: Setup = Setup()
    prompt: str = ""
    output: Output | None = None
    access: Access = Access()
    paused: bool = False
    packs: tuple[str, ...] = ()
    editor: EditingModel | None = None  # None: the writing model edits.


class Credential(Struct, frozen=True):
    encrypted_key: str | None = None
    owner_granted: bool = False  # The bot's owner chose this provider here.


class Snapshot(Struct, frozen=True):
    setup: Setup
    entries: Sequence[Entry]


class EntrySample(Struct, frozen=True):
    """A number of entries, and the texts of the first few."""

    count: int = 0
    texts: tuple[str, ...] = ()


class Difference(Struct, frozen=True, omit_defaults=True):
    """What one change did."""

    label: str
    scopes: tuple[str, ...] = ()  # The lists that it changed.
    added: EntrySample = EntrySample()
    changed: EntrySample = EntrySample()
    removed: EntrySample = EntrySample()
    packs_added: tuple[str, ...] = ()
    packs_removed: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()  # Their names, and never their values.


class RecapPart(Struct, frozen=True, array_like=True):
    """The messages that one summary was made from."""

    first: int
    last: int
    checksum: int  # Of their ids.
    seen_until: int = 0  # As a snowflake. An edit after this may have taken something back.


class Recap(Struct, frozen=True, omit_defaults=True):
    text: str = ""
    until: int = 0  # The id of the last message that it tells of.
    parts: tuple[RecapPart, ...] = ()
    is_edited: bool = False  # Some of it is a member's own writing, so it is not erased unasked.
    is_withheld: bool = False  # It may tell of a deleted message, and is not sent until it is saved again.


class Scene(Struct, frozen=True):
    characters: tuple[str, ...]  # Their keys.
    starts_after: int  # Only messages with a later id than this belong to it.
    always: bool = False  # Every line gets an answer.
    note: str = ""
    owner_id: int = 0  # The member who began it. Scenes of format 2 have none.
    has_recap: bool = False
    recap: Recap = Recap()


class EndedScenes(Struct, frozen=True):
    """Spans all the scenes that have ended, or were started afresh, in one channel."""

    starts_after: int  # A message's id.
    ended_at: datetime


class Persona(Struct, frozen=True):
    name: str
    description: str = ""


class Server(Struct, frozen=True):
    guild_id: int
    revision: int = 0
    stamp: int = 0
    config: Config = Config()
    entries: Sequence[Entry] = ()
    credentials: Mapping[str, Credential] = {}
    probes: Mapping[tuple[str, str, str], str] = {}
    narrower: Mapping[str, Sequence[Entry]] = {}  # The lists of channels and characters, by scope.
    scenes: Mapping[int, Scene] = {}  # By channel.
    personas: Mapping[int, Persona] = {}  # By member.
    ended_scenes: Mapping[int, EndedScenes] = {}  # By channel.

    def list_of(self, scope: str) -> Sequence[Entry]:
        return self.entries if scope == SERVER else self.narrower.get(scope, ())

    @property
    def lists(self) -> dict[str, Sequence[Entry]]:
        return {SERVER: self.entries, **self.narrower}

    def check_revision(self, shown_for: int | None) -> None:
        if shown_for not in (None, self.revision):
            raise UserError(
                "The list or the settings changed after this was shown, so nothing was done. "
                "Run the command again."
            )
