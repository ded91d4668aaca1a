"""The output check's cost for each streamed chunk."""

import random
import re
import time
from statistics import median

from benchmarks.common import report, terms
from bot.bias.entries import text_entry
from bot.bias.matcher import Matcher
from bot.bias.scanner import Scanner
from bot.vocab import english


def replies():
    """Words at their frequency in English, cut as a model streams them."""
    chance, words = random.Random(0), list(english.ranks())[:5000]
    weights = [english.frequency(word) for word in words]
    for _ in range(50):
        text = ". ".join(" ".join(chance.choices(words, weights, k=15)).capitalize() for _ in range(20))
        yield re.findall(r" ?\w{1,6}|.", text)


def microseconds(matcher, streams):
    start = time.perf_counter()
    for chunks in streams:
        scanner = Scanner(matcher)
        for chunk in chunks:
            if scanner.feed(chunk):
                scanner = Scanner(matcher)
    return (time.perf_counter() - start) * 1e6 / sum(map(len, streams))


if __name__ == "__main__":
    streams = list(replies())
    matchers = [Matcher(text_entry(term, -100, "word") for term in terms(count)) for count in (50, 50_000)]
    rounds = [[microseconds(matcher, streams) for matcher in matchers] for _ in range(9)]
    few, many = map(median, zip(*rounds, strict=True))
    report("a chunk, 50,000 entries", many, "µs", ("50 entries", few))
