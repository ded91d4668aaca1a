"""Makes the pack `overused` from recorded replies: the words that they use far more than English does.

Give it JSON files that map each model to its rows. Each row has a `reply`, and some have their `prompt`.
A row without one counts for the prompt that it fits best, so the rows' order does not matter.
"""

import argparse
import json
import math
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

import wordfreq

from bot.bias.nudged_tokens import NATURAL_RATIO, RAREST_SHARE
from bot.text import grammar
from bot.vocab import names
from bot.vocab.names import lemma_of

PACK = Path(__file__).parents[1] / "bot/packs/overused.toml"
SUMMARY = 'Makes overused words rarer, such as "faint", "scent" and "gaze".'
# What makes a word overused: the times its share of English, and the prompts that it comes under.
FOR_A_NEEDED_WORD = 10, 6  # A noun such as `teapot` and an everyday word are hard to do without.
FOR_OTHERS = 7, 2
EVERYDAY_SHARE = 1e-5
LEAST_FORM_RATIO = 2  # For another form of an overused word, which a model would turn to.
COMMONEST_FORM = 5  # Times the overused forms' share of English, or `ironed` would bring in `iron`.
STRONGEST = -5
LEAST_MODELS = 2  # With fewer, the word is one model's accident.
MOST_PROMPTS = 3  # That have the word themselves.
COMMONEST_SHARE = 6e-5  # A word that is commoner in English has no plainer one to give way to.
NO_THING = re.compile(r"(?:ed|ing|ly|less|[ai]ble|ness)\Z")


def share_of(word):
    return max(wordfreq.word_frequency(word, "en"), RAREST_SHARE)


def lemmas_in(text):
    return set(map(lemma_of, grammar.words_of(text)))


def may_name_a_thing(word):
    """Tells a thing's name, roughly: it has none of the `NO_THING` endings, and no adverb is made from it."""
    adverbs = word + "ly", re.sub(r"y\Z", "ily", word), re.sub(r"ic\Z", "ically", word)
    return not NO_THING.search(word) and not any(
        each != word and wordfreq.word_frequency(each, "en") and each in names.dictionary()
        for each in adverbs
    )


def prompt_finder(rows):
    """Returns a function that guesses a reply's prompt, by the rare words of each prompt and its replies."""
    told = defaultdict(Counter)
    for row in (row for row in rows if "prompt" in row):
        told[row["prompt"]].update([*lemmas_in(row["prompt"]), *lemmas_in(row["reply"])])
    if not told:
        sys.exit("No row has a `prompt`. Add a file whose rows have theirs.")
    spread = Counter(lemma for lemmas in told.values() for lemma in lemmas)
    weights = defaultdict(dict)
    for prompt, lemmas in told.items():
        own = {lemma: count * math.log(len(told) / spread[lemma]) ** 2 for lemma, count in lemmas.items()}
        length = math.hypot(*own.values()) or 1
        for lemma, weight in own.items():
            weights[lemma][prompt] = weight / length

    def prompt_of(reply):
        scores = Counter(dict.fromkeys(told, 0))
        for lemma in sorted(lemmas_in(reply)):
            scores.update(weights[lemma])
        return max(sorted(scores), key=scores.get)

    return prompt_of


def overused_forms(models):
    """Yields each form that is used more than in English, its count and ratio, and if it is overused."""
    prompt_of = prompt_finder([row for rows in models.values() for row in rows])
    uses, capitals, users, asked = defaultdict(Counter), Counter(), defaultdict(set), {}
    for model, rows in models.items():
        for row in rows:
            prompt = row.get("prompt") or prompt_of(row["reply"])
            asked[prompt] = lemmas_in(prompt)
            for word in re.findall(r"[^\W_]+(?:['’][^\W_]+)*", row["reply"]):
                uses[word.lower()][prompt] += 1
                capitals[word.lower()] += not word.islower()
                users[word.lower()].add(model)
    total = sum(map(Counter.total, uses.values()))
    for word, by_prompt in uses.items():
        share = share_of(word)
        unasked = sorted(count for prompt, count in by_prompt.items() if lemma_of(word) not in asked[prompt])
        most = min(unasked[-2:], default=0)  # One story that is full of the word must not decide.
        count = sum(min(each, most) for each in unasked)
        ratio = count / total / share
        is_ordinary = word in names.dictionary() and word.isalpha() and 2 * capitals[word] < by_prompt.total()
        is_ordinary &= sum(lemma_of(word) in each for each in asked.values()) <= MOST_PROMPTS
        is_needed = share >= EVERYDAY_SHARE or may_name_a_thing(word)
        least_ratio, least_prompts = FOR_A_NEEDED_WORD if is_needed else FOR_OTHERS
        is_spread = len(unasked) >= least_prompts and len(users[word]) >= LEAST_MODELS
        if is_ordinary and ratio >= LEAST_FORM_RATIO and share <= COMMONEST_SHARE:
            yield word, count, ratio, is_spread and ratio >= least_ratio


def pack_text(models):
    families, others = defaultdict(list), defaultdict(list)
    for word, count, ratio, is_overused in overused_forms(models):
        (families if is_overused else others)[lemma_of(word)].append((count * (1 - 1 / ratio), word, ratio))
    lines = []
    for forms in sorted(families.values(), key=lambda forms: (-sum(form[0] for form in forms), forms)):
        excesses, words, ratios = zip(*sorted(forms, reverse=True), strict=True)
        most = COMMONEST_FORM * sum(map(share_of, words))
        words += tuple(
            word for _, word, _ in sorted(others[lemma_of(words[0])], reverse=True) if share_of(word) <= most
        )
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
