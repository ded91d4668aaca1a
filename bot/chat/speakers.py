"""Defines a speaker of a scene. The transcript, the stop rule and the choice of who answers all use it."""

from collections.abc import Sequence
from enum import IntEnum, auto
from typing import NamedTuple


class Role(IntEnum):  # It is hashed for each line, which a plain Enum does slowly.
    MEMBER = auto()  # Under their own name or their persona's.
    PROXY = auto()  # A member who speaks through Tupperbox or PluralKit.
    CHARACTER = auto()
    BOT = auto()  # Such as a dice roller.


class Speaker(NamedTuple):
    role: Role
    key: str  # It stays through a rename: a member's id or a character's key. Others have only their name.
    name: str  # By which the model knows them.
    other_names: tuple[str, ...] = ()  # Such as a nickname, or an earlier name.
    description: str = ""  # A persona's.

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.other_names

    @property
    def is_player(self) -> bool:
        return self.role in (Role.MEMBER, Role.PROXY)


class Participants(NamedTuple):
    """Who is in a scene, as one character's reply sees them."""

    own: Speaker
    user: Speaker  # Who began the scene.
    latest: Speaker  # The player who spoke last.
    others: Sequence[Speaker]  # All but `own`, also those who have not spoken yet. The earliest come first.
