"""Makes the pack `overused` from recorded replies: the words that they use far more than English does.

Give it JSON files that map each model to its rows. Each row has a `reply`, and rows at the same place answer
the same prompt.
"""

import argparse
import json
import math
import re
from collections import Counter, defaultdict
from pathlib import Path

import wordfreq

from bot.text import grammar
from bot.vocab import names

PACK = Path(__file__).parents[1] / "bot/packs/overused.toml"
SUMMARY = 'Makes overused words rarer, such as "faint", "scent" and "gaze".'
LEAST_RATIO = 10  # Times the word's share of English.
LEAST_FORM_RATIO = 2  # For another form of such a word, which a model would turn to.
NATURAL_RATIO = 0.7  # The bias aims below English, since a model takes back part of any small bias.
STRONGEST = -5
LEAST_PROMPTS, LEAST_MODELS = 3, 3  # With fewer, the word is a story's subject or one model's accident.
MOST_PROMPTS = 3  # That have the word themselves.
COMMONEST_SHARE = 6e-5  # A word that is commoner in English has no plainer one to give way to.
RAREST_SHARE = 1e-7  # For a word that wordfreq hardly knows.


def overused_forms(models):
    """Yields each form that is used more than in English, its count and ratio, and if it is overused."""
    counts, capitals, prompts, users = Counter(), Counter(), defaultdict(set), defaultdict(set)
    asked = defaultdict(set)
    for model, rows in models.items():
        for number, row in enumerate(rows):
            asked[number].update(map(lemma_of, grammar.words_of(row.get("prompt", ""))))
            for word in re.findall(r"[^\W_]+(?:['’][^\W_]+)*", row["reply"]):
                counts[word.lower()] += 1
                capitals[word.lower()] += not word.islower()
                prompts[word.lower()].add(number)
                users[word.lower()].add(model)
    total = counts.total()
    for word, count in counts.items():
        share = max(wordfreq.word_frequency(word, "en"), RAREST_SHARE)
        unasked = [number for number in prompts[word] if lemma_of(word) not in asked[number]]
        ratio = count * len(unasked) / len(prompts[word]) / total / share
        is_ordinary = word in names.dictionary() and word.isalpha() and 2 * capitals[word] < count
        is_ordinary &= sum(lemma_of(word) in each for each in asked.values()) <= MOST_PROMPTS
        is_spread = len(unasked) >= LEAST_PROMPTS and len(users[word]) >= LEAST_MODELS
        if is_ordinary and ratio >= LEAST_FORM_RATIO and share <= COMMONEST_SHARE:
            yield word, count, ratio, is_spread and ratio >= LEAST_RATIO


def lemma_of(word):
    return names.dictionary().get(word, word).lower()


def pack_text(models):
    families, others = defaultdict(list), defaultdict(list)
    for word, count, ratio, is_overused in overused_forms(models):
        (families if is_overused else others)[lemma_of(word)].append((count * (1 - 1 / ratio), word, ratio))
    lines = []
    for forms in sorted(families.values(), key=lambda forms: (-sum(form[0] for form in forms), forms)):
        excesses, words, ratios = zip(*sorted(forms, reverse=True), strict=True)
        words += tuple(word for _, word, _ in sorted(others[lemma_of(words[0])], reverse=True))
        ratio = sum(map(math.prod, zip(excesses, ratios, strict=True))) / sum(excesses)
        lines.append(f'"{"|".join(words)}" = {max(STRONGEST, -math.log(ratio / NATURAL_RATIO)):.1f}\n')
    note = "# Made by scripts/make_overused.py. The most useful come first."
    return f"summary = {json.dumps(SUMMARY)}\n\n{note}\n\n[nudges]\n{''.join(lines)}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    recorded = {
        m: rows for file in parser.parse_args().files for m, rows in json.loads(file.read_bytes()).items()
    }
    PACK.write_text(pack_text(recorded), encoding="utf-8")
