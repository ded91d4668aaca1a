"""Chooses the name that stands in for another: the same in a whole conversation, and nobody else's."""

import re
import threading
from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto

from cachetools import LRUCache

from bot.rules.cast import CAPITALISED, StoryText
from bot.text.names import derived_forms

_REMEMBERED = 50_000
_FOLLOWING = 24  # Characters from a name's start on, by which one mention of it is known again.


class _Owner(Enum):
    """Says who uses a name in a conversation."""

    NOBODY = auto()
    SAME = auto()  # It has stood in for the same name before.
    UNKNOWN = auto()  # A reply that this process did not write brought it up, perhaps as a stand-in.
    OTHER = auto()


class StandIns:
    """Remembers which names in its replies were stand-ins. It keeps hashes, and no text."""

    def __init__(self) -> None:
        self._originals: LRUCache[int, int] = LRUCache(_REMEMBERED)
        self._lock = threading.Lock()

    def remember(self, reply: str, names: Mapping[str, str]) -> None:
        """Notes which names in the reply are stand-ins. `names` maps each lower-case original to its own."""
        originals = {form: old for old, new in names.items() for form in (*derived_forms(new), new)}
        firsts = {found[0]: found.start() for found in reversed(list(CAPITALISED.finditer(reply)))}
        with self._lock:
            for name, position in firsts.items():
                self._originals[_mention(reply, position)] = hash(originals.get(name, ""))

    def choose(
        self,
        original: str,
        choices: Sequence[str],
        spares: Sequence[str],
        conversation: Sequence[StoryText],
        is_usable: Callable[[str], bool],
    ) -> str | None:
        """Returns the first name that fits, of this name's own `choices` or the general `spares`. Blocks."""
        owners = {name: self._owner(name, original, conversation) for name in (*choices, *spares)}
        # After a restart, the name that would be chosen anyway is taken for the old stand-in, unless the
        # replies have several of the choices, or the original had no way to come up before.
        unknown = [name for name in choices if owners[name] is _Owner.UNKNOWN]
        is_named = any(original in turn.text for turn in conversation)
        likely = {*(unknown if len(unknown) == 1 else ()), *(spares if is_named else ())}
        same = [name for name, owner in owners.items() if owner is _Owner.SAME]
        free = [n for n, o in owners.items() if o is _Owner.NOBODY or (o is _Owner.UNKNOWN and n in likely)]
        return next(filter(is_usable, (*same, *free)), None)

    def _owner(self, name: str, original: str, conversation: Sequence[StoryText]) -> _Owner:
        word = re.compile(rf"(?:{'|'.join(map(re.escape, (name, *derived_forms(name))))})\b")
        mentions = [(turn, found.start()) for turn in conversation for found in word.finditer(turn.text)]
        with self._lock:
            known = [self._originals.get(_mention(turn.text, position)) for turn, position in mentions]
        if not mentions:
            return _Owner.NOBODY
        is_from_a_reply = mentions[0][0].is_reply
        if known[0] == hash(original.lower()) or (is_from_a_reply and hash(original.lower()) in known):
            return _Owner.SAME
        return _Owner.UNKNOWN if is_from_a_reply and known[0] is None else _Owner.OTHER


def _mention(text: str, position: int) -> int:
    return hash(text[position : position + _FOLLOWING].partition("\n")[0].rstrip())
