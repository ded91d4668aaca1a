"""Finds the languages that a conversation or a server writes. Only their codes are kept, in memory."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain

from cachetools import LRUCache

from bot.concurrency.threads import in_thread_if_long
from bot.vocab import languages

LAST_MESSAGES = 20  # Of a conversation.
_KNOWN_TEXTS = 20_000
_KNOWN_SERVERS = 10_000
_SERVERS_MESSAGES = 50
_MESSAGE_SIZE = 500  # So much of each is read.
_LEAST_MESSAGES = 3  # A language that has so many of them is the server's.

_languages_by_hash: LRUCache[int, frozenset[str]] = LRUCache(_KNOWN_TEXTS)


async def written_in(texts: Iterable[str]) -> frozenset[str]:
    """Returns the languages of the texts, besides English. A text that was read lately is not read again."""
    known = {text: _languages_by_hash.get(hash(text)) for text in texts}
    new = [text for text, found in known.items() if found is None]
    read = await in_thread_if_long(sum(map(len, new)), lambda: list(map(languages.written_in, new)))
    _languages_by_hash.update(zip(map(hash, new), read, strict=True))
    return frozenset[str]().union(*filter(None, known.values()), *read)


@dataclass(slots=True)
class _Written:
    by_message: dict[int, frozenset[str]] = field(default_factory=dict)
    languages: frozenset[str] = frozenset()


class ServerLanguages:
    """Tracks each server's language in Discord, and those of several of its members' last messages."""

    def __init__(self) -> None:
        self._servers: LRUCache[int, _Written] = LRUCache(_KNOWN_SERVERS)

    def of(self, guild_id: int) -> frozenset[str]:
        written = self._servers.get(guild_id)
        return written.languages if written else frozenset()

    async def note(self, guild_id: int, locale: str, messages: Mapping[int, str]) -> None:
        """Updates a server's languages from `messages`: texts by their ids, of which later are greater."""
        found = {
            number: await written_in([text[:_MESSAGE_SIZE]]) for number, text in messages.items() if text
        }
        written = self._servers.setdefault(guild_id, _Written())
        written.by_message |= found
        for number in sorted(written.by_message)[:-_SERVERS_MESSAGES]:
            del written.by_message[number]
        counts = Counter(chain(*written.by_message.values()))
        usual = (language for language, count in counts.items() if count >= _LEAST_MESSAGES)
        written.languages = frozenset({languages.from_locale(locale), *usual} - {"en"})
