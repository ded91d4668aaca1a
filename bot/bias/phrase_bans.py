"""Chooses the terms that a local engine may ban by itself. Engines also match them inside other words."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ahocorasick_rs import AhoCorasick

from bot.bias.entries import Entry
from bot.text.words import is_unspaced

_SHORTEST_WORD = 5  # A shorter one lies inside too many words that are not listed as common.
_ENDINGS = ("s", "es", "e", "d", "ed", "ing", "'s")


def harmless(entries: Iterable[Entry], ranks: Mapping[str, int], dictionary: str) -> list[str]:
    """Returns the banned terms that an engine can ban without harm to other words.

    Phrases come first, since a bias cannot ban those. `ranks` holds common words, and `dictionary` has all
    words, each between two line breaks.
    """
    bans = (e for e in entries if e.is_ban and e.is_checked and e.is_tokenized and not e.may_be_written)
    terms = {entry.text.lower(): entry.text for entry in bans if _is_plain(entry.text) and not entry.case}
    if not terms:
        return []
    edges = list({word for term in terms for word in (term.split()[0], term.split()[-1])})
    inside: set[str] = set()
    ends_others, begins_others, begins_unrelated = Counter[str](), Counter[str](), Counter[str]()
    automaton = AhoCorasick(edges)
    for word, rank in ranks.items():
        for index, start, end in automaton.find_matches_as_indexes(word, overlapping=True):
            if (edge := edges[index]) != word and word not in terms:
                inside.add(edge)
                ends_others[edge] += _weight(rank) * (end == len(word))
                begins_others[edge] += _weight(rank) * (start == 0)
                begins_unrelated[edge] += _weight(rank) * (start == 0 and word[end:] not in _ENDINGS)
    alone = [term for term in terms if len(term) >= _SHORTEST_WORD and " " not in term]
    # `rasped` lies in `grasped`. Its own rare forms may go with it.
    for index, start, end in AhoCorasick(alone).find_matches_as_indexes(dictionary, overlapping=True):
        before = dictionary[dictionary.rindex("\n", 0, start) + 1 : start]
        after = dictionary[end : dictionary.index("\n", end)]
        if (before or after not in ("", *_ENDINGS)) and before + alone[index] + after not in terms:
            inside.add(alone[index])

    def is_harmless(term: str) -> bool:
        words = term.split()
        if len(words) == 1:
            return is_unspaced(term) or (
                len(term) >= _SHORTEST_WORD and term.isascii() and term not in inside
            )
        # `he said` lies in `she said`, and `deep breath` in `deep breathing`.
        # In a longer phrase, grammar rules out another form of the last word.
        first, last = (_weight(ranks.get(word, len(ranks))) for word in (words[0], words[-1]))
        longer = begins_others if len(words) == 2 else begins_unrelated
        return ends_others[words[0]] < first and longer[words[-1]] < last

    return [terms[term] for term in sorted(filter(is_harmless, terms), key=lambda term: " " not in term)]


def _is_plain(term: str) -> bool:
    return len(term) > 1 and term[0].isalnum() and term[-1].isalnum() and term.isprintable()


def _weight(rank: int) -> int:
    """Estimates a word's frequency, which is about inversely proportional to its rank."""
    return 10**9 // (rank + 1)
