import json

import pytest
import wordfreq
from msgspec.structs import replace

from bot.bias import bias_map
from bot.bias.bias_map import Standing
from bot.bias.entries import id_entry, text_entry
from bot.presets import reading


def pieces(loaded, text, match="word"):
    (entry,) = loaded.lexicon.refresh([text_entry(text, -100, match)])
    return [loaded.lexicon.vocabulary.piece(int(token)) for token in entry.tokenizations[0].token_ids]


def test_the_four_variants_come_first(o200k):
    (entry,) = o200k.lexicon.refresh([text_entry("sorry", -100, "word")])
    cache = entry.tokenizations[0]
    assert set(cache.token_ids[: cache.main]) == {"112203", "23045", "33680", "47483"}


def test_word_takes_other_cases_and_punctuation_but_no_other_word(o200k):
    found = pieces(o200k, "hello")
    assert {" hello", "Hello", "_HELLO", ">Hello"} & set(found) >= {" hello", "Hello", ">Hello"}
    assert all("".join(filter(str.isalnum, piece)).lower() == "hello" for piece in found)
    assert " THE" in pieces(o200k, "the")
    assert "'re" not in pieces(o200k, "re")


def test_a_first_piece_only_where_no_common_word_uses_it(o200k):
    assert pieces(o200k, "ministrations") == [" ministr", " Ministr"]
    assert " test" not in pieces(o200k, "testily")
    assert pieces(o200k, "took a deep breath") == []


def test_punctuation_takes_the_tokens_that_contain_it(o200k):
    found = pieces(o200k, "—")
    assert {"—", " —", "—and"} <= set(found)
    assert all("—" in piece for piece in found)


def test_tokens_is_the_classic_rule(o200k):
    assert {" took", " a", " deep", " breath"} <= set(pieces(o200k, "took a deep breath", "tokens"))


def test_exact_keeps_spaces_and_case(o200k):
    assert pieces(o200k, " And", "exact") == [" And"]
    assert pieces(o200k, "and", "exact") == ["and"]
    assert pieces(o200k, " ministrations", "exact") == [" ministr"]


@pytest.mark.parametrize(
    ("key", "text"),
    [("o200k_base", "<|endoftext|>"), ("gemma3", "<bos>"), ("deepseek_v3_r1", "<｜end▁of▁sentence｜>")],
)
def test_text_never_yields_a_special_token(loaded, key, text):
    loaded = loaded(key)
    entries = loaded.lexicon.refresh([text_entry(text, -100, match) for match in ("word", "tokens", "exact")])
    ids = set(map(int, bias_map.build(entries, loaded.facts)))
    assert ids
    assert not ids & loaded.lexicon.vocabulary.special


def test_a_stale_cache_is_neither_sent_nor_kept(o200k, loaded):
    (entry,) = o200k.lexicon.refresh(
        loaded("cl100k_base").lexicon.refresh([text_entry("sorry", -100, "word")])
    )
    other, ours = entry.tokenizations
    stale = replace(entry, tokenizations=(other, replace(ours, token_ids=("1",), version="0:old")))
    assert bias_map.build([stale], o200k.facts) == {}
    assert o200k.lexicon.refresh([stale]) == [entry]


@pytest.mark.parametrize("step", [1, -1])
def test_a_shared_id_goes_to_a_token_id_then_a_ban_then_the_larger(o200k, step):
    def value(*entries):
        return bias_map.build(o200k.lexicon.refresh(entries[::step]), o200k.facts)["23045"]

    assert value(text_entry("sorry", -100, "word"), id_entry(23045, 3)) == 3
    assert value(text_entry("sorry", 100, "word"), text_entry("sorry", -100, "tokens")) == -100
    assert value(text_entry("sorry", 9, "word"), text_entry("sorry", -5, "tokens")) == 9


def test_over_the_cap_main_ids_go_first_and_the_strongest_of_them(o200k):
    weak, strong = o200k.lexicon.refresh([text_entry("sorry", -5, "word"), text_entry("hello", -100, "word")])
    mains = [set(e.tokenizations[0].token_ids[:4]) for e in (weak, strong)]
    assert len(strong.tokenizations[0].token_ids) > 4
    assert set(bias_map.build([weak, strong], o200k.facts, 8)) == mains[0] | mains[1]
    sent = bias_map.build([weak, strong], o200k.facts, 4)
    assert set(sent) == mains[1]
    assert bias_map.standing(weak, o200k.facts, sent) is Standing.OVER_CAP


def test_token_ids_pass_whatever_the_family(o200k):
    entries = [id_entry(0, -1), id_entry(199_999, -1), id_entry(900_000, -1)]
    assert list(bias_map.build(entries, None)) == ["0", "199999", "900000"]
    assert list(bias_map.build(entries, o200k.facts)) == ["0", "199999"]


def test_a_slop_list_blocks_next_to_no_english(o200k, sample):
    rows = [{"text": text, "value": -100} for text, _ in json.loads(sample("antislop-prob-adjustments.json"))]

    def blocked(match):
        entries = o200k.lexicon.refresh(
            reading.read(json.dumps(rows).encode(), reading.Options(match=match)).entries
        )
        ids, meant = (
            set(map(int, bias_map.build(entries, o200k.facts))),
            {row["text"].lower() for row in rows},
        )
        return sum(
            wordfreq.word_frequency(word, "en")
            for word in wordfreq.top_n_list("en", 20_000)
            if word not in meant and ids.intersection(o200k.lexicon.vocabulary.encode(" " + word))
        )

    print(f"blocked: word {blocked(None):.4%}, tokens {blocked('tokens'):.1%}")
    assert blocked(None) <= 0.001
    assert blocked("tokens") > 0.3
