"""Uploading a file into a list, and exporting a list as one."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace

from bot.admin.changes import Change, bans_common_word
from bot.admin.editor import Editor
from bot.admin.lists import Lists, is_past_vocabulary
from bot.bias.bias_map import VocabularyFacts
from bot.bias.entries import Entry, Identity, Match, Merge, merge
from bot.bias.sampling import Sampling
from bot.bias.text import has_letters
from bot.errors import UserError
from bot.presets import export, reading
from bot.presets.reading import Options, Reading, Skip
from bot.vocab import english

_UPLOADS_AT_ONCE = 2  # Each of the largest takes about 100 MB while it is read.


@dataclass
class Screened:
    """A file's entries, sorted by what becomes of them."""

    entries: list[Entry] = field(default_factory=list)
    held_back: list[Entry] = field(default_factory=list)  # Very common words, until the admin confirms.
    skipped: list[Skip] = field(default_factory=list)


@dataclass(frozen=True)
class Upload:
    kind: str
    notes: Sequence[str]
    sampling: Sampling
    skipped: Sequence[Skip]
    held_back: Sequence[Entry]
    single_token_ids: Sequence[str]  # Entries that could become whole words.
    change: Change


def screen(found: Reading, facts: VocabularyFacts | None, current: Sequence[Entry] = ()) -> Screened:
    screened = Screened(skipped=list(found.skipped))
    last: dict[Identity, tuple[str, Entry]] = {}
    for place, entry in zip(found.places, found.entries, strict=True):
        if facts and is_past_vocabulary(entry, facts):
            screened.skipped.append(Skip(place, f"its id is past the end of the vocabulary {facts.key}"))
            continue
        identity = entry.identity
        if identity in last:
            screened.skipped.append(Skip(last[identity][0], f"{place} has the same term, and wins"))
        last[identity] = place, entry
    if not last:
        raise UserError(
            "That file holds only token ids of another vocabulary, past the end of this model's. "
            "Export the list as words instead. Nothing was changed."
        )
    confirmed = {entry.identity for entry in current if bans_common_word(entry)}
    for identity, (_, entry) in last.items():
        needs_asking = bans_common_word(entry) and identity not in confirmed
        (screened.held_back if needs_asking else screened.entries).append(entry)
    return screened


class Files:
    def __init__(self, editor: Editor, lists: Lists, default_match: Match) -> None:
        self._editor = editor
        self._lists = lists
        self._default_match = default_match
        self._slots = asyncio.Semaphore(_UPLOADS_AT_ONCE)

    async def upload(
        self,
        guild_id: int,
        data: bytes,
        options: Options,
        *,
        drop_others: bool = False,
        on_read: Callable[[int], Awaitable[None]] | None = None,
    ) -> Upload:
        """`on_read` is told the number of entries, before the slow part."""
        await self._editor.prepare(guild_id)
        facts = (await self._editor.look(guild_id)).plan.facts
        screened = Screened()

        def change(current: Sequence[Entry]) -> Merge:
            nonlocal screened
            screened = screen(found, facts, current)
            incoming = screened.entries if drop_others else _keeping_replacements(screened.entries, current)
            return merge(current, incoming, drop_others=drop_others and bool(screened.entries))

        async with self._slots:
            options = replace(options, default_match=self._default_match)
            found = await asyncio.to_thread(reading.read, data, options)
            if on_read:
                await on_read(len(found.entries))
            result = await self._lists.apply(guild_id, "upload", change)
        ids = await asyncio.to_thread(_whole_word_candidates, found, result) if found.by_token else []
        return Upload(
            found.kind, found.notes, found.sampling, screened.skipped, screened.held_back, ids, result
        )

    async def export(self, guild_id: int, form: export.Format) -> export.Export:
        overview = await self._editor.look(guild_id)
        return await asyncio.to_thread(export.export, overview.server.entries, form, overview.plan.facts)


def _keeping_replacements(entries: Sequence[Entry], current: Sequence[Entry]) -> Sequence[Entry]:
    """A file that merely bans a term does not undo the replacement that an admin gave it."""
    known = {entry.identity: entry for entry in current if entry.replacement is not None}
    if not known:
        return entries
    return [known.get(e.identity, e) if e.is_ban and e.replacement is None else e for e in entries]


def _whole_word_candidates(found: Reading, change: Change) -> list[str]:
    """Such lists ban `I` or ` And` to shape how a reply begins; as whole words those would end English."""
    texts = {entry.text for entry in found.entries if entry.kind == "text" and entry.match == "exact"}
    return [
        entry.id
        for entry in change.overview.server.entries
        if (entry.kind, entry.match) == ("text", "exact")
        and entry.text in texts
        and has_letters(entry.text)
        and not english.is_very_common(entry.text)
    ]
