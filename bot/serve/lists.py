"""Joins the packs, the list files and the page's list, and compiles them once for each vocabulary."""

import asyncio
import weakref
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple, TypeVar

from cachetools import LRUCache

from bot import packs
from bot.bias import scopes
from bot.bias.entries import Entry
from bot.bias.lexicon import Lexicon
from bot.concurrency.pacing import paced
from bot.concurrency.shared_tasks import SharedTasks
from bot.engine import Rules
from bot.rules.layers import Layer, terms_of
from bot.rules.stacks import CompiledPack, CompileOptions, ListStack, Packs
from bot.serve.list_files import ListFiles
from bot.serve.saved_list import Saved, SavedList

WATCH_SECONDS = 1
FILES, PAGE = "files", "page"  # The scopes beside those of the packs.
_KEPT = 8
_numbers = count()

Result = TypeVar("Result")


class SourcedEntry(NamedTuple):
    entry: Entry
    scope: str


class CurrentLists:
    """The lists as they stood at one moment. Making it blocks."""

    def __init__(self, given_packs: Collection[str], files: Sequence[Entry], saved: Saved) -> None:
        self.files, self.saved, self.number = files, saved, next(_numbers)
        self.packs = [name for name in packs.NAMES if saved.packs.get(name, name in given_packs)]
        of_packs = {scopes.of_pack(name): packs.load(name).entries for name in self.packs}
        self.by_scope: Mapping[str, Sequence[Entry]] = of_packs | {FILES: files, PAGE: saved.entries}
        self._by_id = {scope: {e.id: e for e in paced(each)} for scope, each in self.by_scope.items()}

    @property
    def wider(self) -> list[Entry]:
        """The entries that the page's list overrules."""
        return [entry for scope, entries in self.by_scope.items() if scope != PAGE for entry in entries]

    def find(self, entry_id: str) -> SourcedEntry | None:
        found = (
            SourcedEntry(each[entry_id], scope) for scope, each in self._by_id.items() if entry_id in each
        )
        return next(found, None)


class CompiledLists:
    def __init__(self, given_packs: Collection[str], files: ListFiles, saved: SavedList) -> None:
        """Loads the packs that are on, which blocks."""
        self._given_packs, self.files, self.saved_list = given_packs, files, saved
        self.current = CurrentLists(given_packs, files.entries, saved.saved)
        self.on_change: Callable[[], None] = lambda: None
        self._packs = Packs()
        self._stacks: LRUCache[CompileOptions, ListStack] = LRUCache(_KEPT)
        self._of_files: dict[CompileOptions, tuple[Sequence[Entry], Sequence[Entry], Rules]] = {}
        self._tokenized: dict[
            str, tuple[Entry, Entry]
        ] = {}  # The page's entries, without and with their ids.
        self._last: tuple[CompileOptions, Callable[[], Lexicon | None]] = CompileOptions(), lambda: None
        self._compiling: SharedTasks[tuple[CurrentLists, CompileOptions], ListStack] = SharedTasks()
        self._reading: SharedTasks[None, None] = SharedTasks()
        self._lock = asyncio.Lock()

    async def refresh(self) -> None:
        """Reads the files of `--list` again if they have changed."""
        if self.files.paths:
            await self._reading.result(None, self._read_files)

    async def _read_files(self) -> None:
        await asyncio.to_thread(self.files.refresh)
        if self.files.entries is not self.current.files:
            async with self._lock:
                await self._take_changes()

    async def watch(self) -> None:
        """Polls the files, so that the terminal answers an edit at once."""
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            problems = self.problems
            await self.refresh()
            await self.edit(SavedList.refresh)
            if problems != self.problems:
                self.on_change()

    @property
    def problems(self) -> list[str]:
        """Says which files cannot be read now."""
        return list(filter(None, (*self.files.problems, self.saved_list.problem)))

    async def edit(self, work: Callable[[SavedList], Result]) -> Result:
        """Runs `work` on the page's list, in a thread. It ends even if its caller hangs up."""

        async def run() -> Result:
            async with self._lock:
                try:
                    return await asyncio.to_thread(work, self.saved_list)
                finally:
                    await self._take_changes()

        return await asyncio.shield(run())

    async def _take_changes(self) -> None:
        files, saved = self.files.entries, self.saved_list.saved
        if files is not self.current.files or saved is not self.current.saved:
            self.current = await asyncio.to_thread(CurrentLists, self._given_packs, files, saved)
            self._stacks.clear()
            self.on_change()

    def has(self, options: CompileOptions) -> bool:
        return options in self._stacks

    async def latest_rules(self) -> Rules:
        """Returns the rules for the last reply's model, so that the next reply finds them compiled."""
        options, lexicon = self._last[0], self._last[1]()
        is_at_hand = lexicon or self.has(options) or not options.vocab_info
        return (await self.stack(options if is_at_hand else CompileOptions(), lexicon)).rules()

    async def stack(self, options: CompileOptions, lexicon: Lexicon | None = None) -> ListStack:
        self._last = options, weakref.ref(lexicon) if lexicon else lambda: None
        if (stack := self._stacks.get(options)) is None:
            lists = self.current
            work = partial(asyncio.to_thread, self._compile, lists, options, lexicon)
            stack = await self._compiling.result((lists, options), work)
            if lists is self.current:
                self._stacks[options] = stack
        return stack

    def _compile(self, lists: CurrentLists, options: CompileOptions, lexicon: Lexicon | None) -> ListStack:
        shared = [self._packs.get(name, options, lexicon) for name in lists.packs]
        own, known = _usable(lists.saved.entries, options), self._tokenized
        fresh = [known[e.id][1] if e.id in known and known[e.id][0] is e else e for e in paced(own)]
        if lexicon:
            fresh = lexicon.refresh(fresh)
            self._tokenized = {pair[0].id: pair for pair in zip(own, fresh, strict=True)}
        if lists.files:
            others = (entry for each in (*(pack.entries for pack in shared), own) for entry in each)
            contested = {text for entry in paced(others) for text, _ in terms_of(entry)}
            entries, rules = self._compiled_files(lists.files, options, lexicon)
            shared.append(
                CompiledPack(FILES, entries, Layer.of(rules, entries, options.vocab_info, contested))
            )
        return ListStack(options, shared, fresh, {})

    def _compiled_files(
        self, files: Sequence[Entry], options: CompileOptions, lexicon: Lexicon | None
    ) -> tuple[Sequence[Entry], Rules]:
        """Compiles the files by themselves, so that a change on the page does not compile them again."""
        known = {key: each for key, each in self._of_files.items() if each[0] is files}
        if options not in known:
            entries = lexicon.refresh(_usable(files, options)) if lexicon else _usable(files, options)
            known = dict([*known.items()][1 - _KEPT :]) | {options: (files, entries, options.rules(entries))}
        self._of_files = known
        return known[options][1:]


def _usable(entries: Sequence[Entry], options: CompileOptions) -> list[Entry]:
    """Leaves out the token ids of other vocabularies."""
    family = options.vocab_info.key if options.vocab_info else None
    return [entry for entry in entries if not entry.origin or entry.origin.tokenizer_key == family]
