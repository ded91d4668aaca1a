"""Chooses which tokens of a vocabulary get an entry's bias."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Protocol

import regex
from msgspec.structs import replace

from bot.bias import nudged_tokens
from bot.bias.entries import Entry, Origin, Tokenization
from bot.bias.token_use import Band, TokenUse
from bot.concurrency.pacing import paced
from bot.text.words import has_letters, is_unspaced, normalise

RULE_VERSION = "3"  # Raise it when a stored entry would get other ids: every cache is then made anew.
MIN_PIECE_LETTERS = 4
_FIRST_PIECE_HARM = 6e-6  # The share of any language's text that other words may lose to a first piece.
_BAND_WORDS = 20
_EVERYDAY_WORDS = 300  # A repair never bans one of these merely because a word begins with it.
_RAREST_WORDS = 250  # Half of the smallest cap, so that the list's own ids keep their place.

_WRAPPED_WORD = regex.compile(r"([\s\p{P}\p{S}]*+)([\p{L}\p{M}\p{N}]++)([\s\p{P}\p{S}]*+)")
_CONTRACTIONS = frozenset({"s", "t", "d", "m", "re", "ve", "ll"})


class Vocabulary(Protocol):
    size: int
    special: frozenset[int]

    def encode(self, text: str) -> list[int]:
        """Returns the text as ordinary tokens, with no start token."""

    def piece(self, token_id: int) -> str:
        """Returns the text of one token, with its leading space."""


def variants(text: str) -> list[str]:
    """Returns the text with and without a leading space and a first capital, the commonest first."""
    capital = text[0].upper() + text[1:]
    return list(dict.fromkeys((" " + text, text, " " + capital, capital)))


def _rarest(words: Iterable[str], ranks: Mapping[str, int]) -> str:
    return max(words, key=lambda word: ranks.get(word.strip().lower(), len(ranks)), default="")


def _is_everyday(word: str, ranks: Mapping[str, int]) -> bool:
    return ranks.get(word, len(ranks)) < _EVERYDAY_WORDS


def _bands(common: Sequence[str]) -> Iterator[Band]:
    """Groups words by their share of text, which by Zipf's law is about a tenth divided by the rank."""
    for start in range(0, len(common), _BAND_WORDS):
        yield 0.1 / (start + _BAND_WORDS / 2), common[start : start + _BAND_WORDS]


class Lexicon:
    """A vocabulary, indexed for the rules. `common` holds the common words, commonest first.

    `use` tells which tokens other words need. Without it, only the words of `common` are protected.
    `shares` gives each ordinary word's share of English text, and is called only for a pack's nudges.
    """

    def __init__(
        self,
        key: str,
        file_version: str,
        vocabulary: Vocabulary,
        common: Sequence[str],
        shares: Callable[[], Mapping[str, float]],
        use: TokenUse | None = None,
    ) -> None:
        self.key = key
        self.version = f"{RULE_VERSION}:{file_version}"
        self.vocabulary = vocabulary
        self._shares = shares
        self._nudged: dict[str, list[int]] = {}  # The tokens of the packs' nudges, by entry id.
        self._tokens_by_word = {word: tuple(vocabulary.encode(" " + word)) for word in paced(common)}
        self._use = use or TokenUse.count(vocabulary, {"en": _bands(common)})
        self._sole_user: dict[int, str | None] = {}  # The one common word that uses a token; None if several.
        for word, tokens in paced(self._tokens_by_word.items()):
            for token in chain(tokens, *map(vocabulary.encode, variants(word)[1:])):
                self._sole_user[token] = word if self._sole_user.get(token, word) == word else None
        self._wrapped: dict[str, tuple[int, ...]] = {}  # The garbage collector need not walk tuples of ids.
        self._with_symbol: dict[str, list[int]] = defaultdict(list)
        self._token_starts: set[str] = set()
        for token in paced(range(vocabulary.size)):
            if token not in vocabulary.special:
                self._index(token, vocabulary.piece(token))

    def _index(self, token: int, piece: str) -> None:
        word = piece.removeprefix(" ")
        if word.isascii():
            self._token_starts.add(word[:MIN_PIECE_LETTERS])
        if word.isalnum() and (word == word.lower() or word.istitle() or word.isupper()):
            return  # Found by encoding the term's own forms.
        if "\ufffd" in piece:
            return  # Part of a character.
        for symbol in {c for c in word if not (c.isalnum() or c.isspace())}:
            self._with_symbol[symbol].append(token)
        if found := _WRAPPED_WORD.fullmatch(piece):
            before, core = found[1], found[2].lower()
            if not (before.endswith(("'", "’")) and core in _CONTRACTIONS):
                self._wrapped[core] = (*self._wrapped.get(core, ()), token)

    def refresh(self, entries: Sequence[Entry]) -> list[Entry]:
        """Returns the entries with a fresh cache for this family. Other families' caches are kept."""
        if nudges := [each for each in paced(entries) if each.is_pack_nudge and each.id not in self._nudged]:
            self._nudged |= nudged_tokens.choose(nudges, self.vocabulary, self._shares())
        return [self._refreshed(entry) for entry in paced(entries)]

    def _refreshed(self, entry: Entry) -> Entry:
        if entry.kind == "token_id" and entry.origin is None and int(entry.text) < self.vocabulary.size:
            text = self.vocabulary.piece(int(entry.text)).replace("\0", "␀")
            return replace(entry, origin=Origin(self.key, text))
        cached = entry.cached(self.key)
        if not entry.is_tokenized or (cached and cached.version == self.version):
            return entry
        chosen: list[tuple[list[int], list[int]]] = (
            [(self._nudged[entry.id], [])]
            if entry.is_pack_nudge
            else [self._choose(text, entry) for text in entry.spellings]
        )
        # The spellings take turns, so that over a cap each keeps its commonest id.
        main = [t for row in zip_longest(*(ids for ids, _ in chosen)) for t in row if t is not None]
        extras = [token for _, ids in chosen for token in ids]
        special = self.vocabulary.special
        ids = [token for token in dict.fromkeys(main + extras) if token not in special]
        shared = tuple(self._shared(ids, entry))
        fresh = Tokenization(self.key, tuple(map(str, ids)), len(set(main) - special), self.version, shared)
        if entry.is_pack_nudge:
            fresh = replace(fresh, pieces=tuple(self.vocabulary.piece(token).strip() for token in ids))
        others = (item for item in entry.tokenizations if item is not cached)
        return replace(entry, tokenizations=(*others, fresh))

    def _shared(self, ids: Sequence[int], entry: Entry) -> Iterator[str]:
        """Yields the ids that other words need, each followed by the languages of those words.

        An id stands alone if English or the term's own language needs it, since that holds everywhere.
        Punctuation and unspaced scripts are meant inside words too.
        """
        if not ids or entry.match != "word" or not has_letters(entry.text) or is_unspaced(entry.text):
            return
        needs = {token: self._use.needed_in(token, entry.spellings) for token in ids}
        if not any(needs.values()):
            return
        is_english = entry.is_pack_nudge or entry.text.lower() in self._tokens_by_word
        protected = {"en", None if is_english else self._use.language_of(ids[0])}
        for token in ids:
            # There are fewer tokens in capitals, so more words share each: ` SOLD` also begins ` SOLDIER`.
            if self.vocabulary.piece(token).isupper() or needs[token] & protected:
                yield str(token)
            elif needs[token]:
                yield " ".join((str(token), *sorted(needs[token])))

    def _choose(self, text: str, entry: Entry) -> tuple[list[int], list[int]]:
        """Returns the main ids and the extras of one of the entry's spellings."""
        if entry.match == "exact":
            return self._safe_tokens([text], text, [text.strip()]), []
        usual, own = [" " + text, text] if entry.case else variants(text), entry.spellings
        if entry.match == "tokens":
            return [token for variant in usual for token in self.vocabulary.encode(variant)], []
        if not has_letters(text):
            return self._safe_tokens(usual, text, own), self._containing(text)
        if text.count(" ") > 1:
            return [], []  # No token spells three words, and encoding them is most of a long list's time.
        if entry.case:
            return self._safe_tokens(usual, text, own), []
        lower, upper = text.lower(), text.upper()
        cases = [" " + upper, upper] if text == lower else [*variants(lower), " " + upper, upper]
        extras = self._safe_tokens([form for form in cases if form not in usual], text, own)
        return self._safe_tokens(usual, text, own), [*extras, *self._wrapped.get(lower, ())]

    def _safe_tokens(self, forms: Iterable[str], text: str, own: Sequence[str]) -> list[int]:
        """Returns each form's one token, or else a first piece that next to no word but `own` needs."""
        word = text.strip().lower()
        is_one_word = word.replace("-", "").replace("'", "").isalpha()
        is_plain = text.isascii() and text.isalpha()
        safe = []
        for form in forms:
            if is_plain and form.lstrip()[:MIN_PIECE_LETTERS] not in self._token_starts:
                continue  # No token begins so. This spares a long list much of its encoding.
            ids = self.vocabulary.encode(form)
            if len(ids) == 1 or (
                ids
                and is_one_word
                and not form.isupper()
                and self._letters(ids[0]) >= MIN_PIECE_LETTERS
                and self._is_harmless(ids[0], word, own)
            ):
                safe.append(ids[0])
        return safe

    def _letters(self, token: int) -> int:
        return sum(map(str.isalpha, self.vocabulary.piece(token)))

    def _is_harmless(self, token: int, word: str, own: Sequence[str]) -> bool:
        """Whether a first piece is safe, both as it is and as it stands in the middle of a sentence."""
        if self._sole_user.get(token, word) != word or self._use.by_others(token, own) > _FIRST_PIECE_HARM:
            return False
        running = self.vocabulary.encode(" " + self.vocabulary.piece(token).strip().lower())
        return len(running) != 1 or self._use.by_others(running[0], own) <= _FIRST_PIECE_HARM

    def _containing(self, symbols: str) -> list[int]:
        candidates = min((self._with_symbol.get(c, []) for c in symbols if not c.isspace()), key=len)
        return [token for token in candidates if symbols in self.vocabulary.piece(token)]

    def bystanders(self, ids: Container[int], entries: Iterable[Entry]) -> list[str]:
        """Returns the common words, commonest first, that need one of `ids` and are not among `entries`."""
        meant = {normalise(text) for entry in entries for text in entry.spellings}
        return [
            word
            for word, tokens in self._tokens_by_word.items()
            if word not in meant and any(token in ids for token in tokens)
        ]

    def tokens_to_avoid(
        self, spoken: str, banned: Mapping[str, float], ranks: Mapping[str, int]
    ) -> list[int]:
        """Returns tokens to ban for one reply, so that the model does not write `spoken` again.

        They are the ways to begin its rarest word: a ban on `a` or `the` would spoil the rest.
        """
        words = regex.findall(r" ?[\p{L}\p{M}\p{N}]+", spoken) or [spoken]
        word = _rarest(words, ranks)
        ids = self.vocabulary.encode(word)[:1] + list(self._beginnings(word))
        return [
            token
            for token in dict.fromkeys(ids)
            if token not in self.vocabulary.special
            and banned.get(str(token), 0) > -100
            and (piece := self.vocabulary.piece(token).strip().lower())
            and (piece == word.strip().lower() or not _is_everyday(piece, ranks))
        ]

    def rarest_word_tokens(
        self, phrases: Iterable[Sequence[str]], banned: Mapping[str, float], ranks: Mapping[str, int]
    ) -> list[int]:
        """Returns tokens to ban for one reply, so that as many `phrases` as can be lack their rarest word."""
        rarest = Counter(_rarest(filter(str.isalpha, words), ranks) for words in phrases)
        unusual = [word for word, _ in rarest.most_common() if word and not _is_everyday(word, ranks)]
        return [
            token
            for word in unusual[:_RAREST_WORDS]
            for token in self.tokens_to_avoid(f" {word}", banned, ranks)[:1]
        ]

    def _beginnings(self, word: str) -> Iterator[int]:
        for length in range(len(word) - len(word.lstrip()) + 3, len(word)):
            if len(ids := self.vocabulary.encode(word[:length])) == 1:
                yield ids[0]
