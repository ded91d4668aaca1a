"""How much of a language's running text is blocked along with 500 of its rare words.

A word counts as blocked if it needs a banned token after a space, in lower case or with a capital. The rule
reads wordfreq's small lists. It is judged on the large ones, which go a hundred times rarer; Turkish and
Hungarian have none.

The bias is the one that `serve` and the bot send once they have read one message, of twelve words that are
drawn from the language by their frequency. No language is named to them.
"""

import asyncio
import random
import sys
from collections import defaultdict
from itertools import chain, islice
from statistics import mean

from bot.bias import bias_map
from bot.bias.entries import text_entry
from bot.bias.lexicon import MIN_PIECE_LETTERS, variants
from bot.engine import Rules
from bot.rules.languages import written_in
from bot.vocab import english, word_lists
from bot.vocab.families import Families
from tests import vocabularies

LANGUAGES = ("en", "es", "pt", "it", "fr", "de", "ru", "pl", "fi", "tr", "hu", "ar")
FAMILIES = ("o200k_base", "deepseek_v3_r1")
RANKS = ((5_000, 10_000), (10_000, 25_000), (25_000, 100_000))
BANNED = 500
DRAWS = 5
MESSAGE_WORDS = 12


class RunningText:
    def __init__(self, vocabulary, language, most_words=None):
        shares = ((word, share) for share, words in word_lists.bands(language, "best") for word in words)
        self.shares = dict(islice(shares, most_words))
        self.words = list(self.shares)
        self._users = defaultdict(list)
        for word in self.words:
            for token in set(vocabulary.encode(f" {word} {word[0].upper()}{word[1:]}")):
                self._users[token].append(word)

    def rare_words(self, start, end, seed=0):
        return random.Random(seed).sample([word for word in self.words[start:end] if word.isalpha()], BANNED)

    def message(self, seed=0):
        return " ".join(random.Random(seed).choices(self.words, self.shares.values(), k=MESSAGE_WORDS))

    def blocked(self, ids, meant):
        hit = {word for token in ids for word in self._users.get(int(token), ())}
        return sum(self.shares[word] for word in hit.difference(meant)) / sum(self.shares.values())


def todays_ids(loaded, words, message):
    """Each word's ids that are sent in answer to the message."""
    entries = loaded.lexicon.refresh([text_entry(word, -100, "word") for word in words])
    sent = Rules.compile(entries, loaded.vocab_info).protecting(asyncio.run(written_in([message]))).bias_map()
    return [sent.keys() & bias_map.tokens_of(entry, loaded.vocab_info) for entry in entries]


def english_only_rule(vocabulary):
    """The baseline: every whole-word token, and each first piece that no other common English word uses."""
    users = defaultdict(set)
    for word in english.ranks():
        for variant in variants(word):
            for token in vocabulary.encode(variant):
                users[token].add(word)

    def ids(word):
        return [
            tokens[0]
            for tokens in map(vocabulary.encode, [*variants(word), " " + word.upper(), word.upper()])
            if len(tokens) == 1
            or (
                users[tokens[0]] <= {word}
                and sum(map(str.isalpha, vocabulary.piece(tokens[0]))) >= MIN_PIECE_LETTERS
            )
        ]

    return ids


def figures(text, draws, ids):
    """The most text that one draw blocks, and the share of all drawn words that get a token."""
    blocked = max(text.blocked(chain(*each), words) for words, each in zip(draws, ids, strict=True))
    return f"{blocked:.3%} ({mean(map(bool, chain(*ids))):4.0%})"


def main(families):
    print(f"  Text blocked, worst of {DRAWS} draws (words with a token): English-only rule -> today's")
    for key in families:
        loaded = vocabularies.cache().load(Families().all[key])
        baseline = english_only_rule(loaded.lexicon.vocabulary)
        print(f"  {key}: " + ", ".join(f"{start:,} to {end:,}" for start, end in RANKS))
        for language in LANGUAGES:
            text, cells = RunningText(loaded.lexicon.vocabulary, language), []
            for start, end in RANKS:
                draws = [text.rare_words(start, end, seed) for seed in range(DRAWS)]
                before = [list(map(baseline, words)) for words in draws]
                after = [todays_ids(loaded, words, text.message(start + n)) for n, words in enumerate(draws)]
                cells.append(f"{figures(text, draws, before)} -> {figures(text, draws, after)}")
            print(f"    {language}  " + " | ".join(cells), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or FAMILIES)
