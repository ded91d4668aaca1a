import json

import pytest
import wordfreq
from msgspec.structs import replace

from benchmarks.languages import RunningText, todays_ids
from bot.bias import bias_map
from bot.bias.bias_map import BiasStatus
from bot.bias.entries import Tokenization, id_entry, text_entry, with_case, with_forms, with_replacement
from bot.bias.lexicon import Lexicon
from bot.presets import reading
from bot.vocab import english


def pieces(loaded, text, match="word"):
    (entry,) = loaded.lexicon.refresh([text_entry(text, -100, match)])
    return [loaded.lexicon.vocabulary.piece(int(token)) for token in entry.tokenizations[0].token_ids]


def sent(loaded, *entries):
    ids = bias_map.build(loaded.lexicon.refresh(entries), loaded.vocab_info)
    return [loaded.lexicon.vocabulary.piece(int(token)) for token in ids]


def test_the_four_case_and_space_variants_come_first(o200k):
    (entry,) = o200k.lexicon.refresh([text_entry("sorry", -100, "word")])
    cache = entry.tokenizations[0]
    assert set(cache.token_ids[: cache.main]) == {"112203", "23045", "33680", "47483"}


def test_match_word_takes_other_cases_and_punctuation_but_no_other_word(o200k):
    found = pieces(o200k, "hello")
    assert {" hello", "Hello", "_HELLO", ">Hello"} & set(found) >= {" hello", "Hello", ">Hello"}
    assert all("".join(filter(str.isalnum, piece)).lower() == "hello" for piece in found)
    assert " THE" in pieces(o200k, "the")
    assert "'re" not in pieces(o200k, "re")


def test_a_words_first_token_is_sent_only_if_no_common_word_uses_it(o200k):
    assert " mock" not in pieces(o200k, "mockery")
    assert " parach" in pieces(o200k, "parachute")
    assert " test" not in pieces(o200k, "testily")
    assert pieces(o200k, "took a deep breath") == []


@pytest.mark.parametrize(
    ("word", "piece"),
    [("entrelazado", " entre"), ("ministrations", " ministr"), ("soldier", " SOLD"), ("SOLDIER", " SOLD")],
)
def test_a_first_token_that_another_language_or_case_needs_is_not_sent(o200k, word, piece):
    assert piece not in pieces(o200k, word)


@pytest.mark.parametrize(("word", "piece"), [("mente", "mente"), ("sold", " SOLD")])
def test_a_word_that_is_part_of_others_is_left_to_the_output_check(o200k, word, piece):
    assert piece not in sent(o200k, text_entry(word, -100, "word"))
    assert piece not in sent(o200k, text_entry(word, -10, "word"))


@pytest.mark.parametrize(("value", "match"), [(-5, "word"), (5, "word"), (-100, "exact"), (-100, "tokens")])
def test_a_shared_token_is_sent_for_an_entry_that_needs_or_asks_for_it(o200k, value, match):
    assert "mente" in sent(o200k, text_entry("mente", value, match))


def test_changing_a_value_keeps_the_cached_tokens(o200k):
    (ban,) = o200k.lexicon.refresh([text_entry("mente", -100, "word")])
    assert "mente" in sent(o200k, replace(ban, value=-5))


@pytest.mark.parametrize("language", ["es", "de", "ru", "fi"])
def test_500_rare_words_block_next_to_none_of_their_language(o200k, language):
    text = RunningText(o200k.lexicon.vocabulary, language, most_words=80_000)
    words = text.rare_words(5000, 25_000, seed=99)
    ids = [token for each in todays_ids(o200k, words, text.message()) for token in each]
    assert ids
    assert text.blocked(ids, words) <= 0.001


def test_plain_english_words_mostly_keep_their_token(o200k):
    words = [word for word in english.ranks() if word.isalpha()][1000:6000:10]
    kept = [f" {word}" in sent(o200k, text_entry(word, -100, "word")) for word in words]
    assert sum(kept) > 0.8 * len(words)


def test_without_a_count_the_common_words_are_still_protected(o200k):
    lexicon = Lexicon("plain", "1", o200k.lexicon.vocabulary, list(english.ranks())[:2000], dict)
    sorry, testily = lexicon.refresh([text_entry(word, -100, "word") for word in ("sorry", "testily")])
    assert len(sorry.tokenizations[0].token_ids) == 4
    assert testily.tokenizations[0].token_ids == ()


def test_forms_get_tokens_and_each_its_commonest_first(o200k):
    entry = with_forms(text_entry("smile", -100, "word"), ["smiled", "smiling"])
    assert sent(o200k, entry)[:3] == [" smile", " smiled", " smiling"]


def test_case_takes_only_the_spelling_as_typed(o200k):
    assert sent(o200k, with_case(text_entry("Hope", -5, "word"))) == [" Hope", "Hope"]


def test_an_entrys_tokens_do_not_depend_on_its_value_or_replacement(o200k):
    ban = text_entry("hi", -100, "word")
    entries = o200k.lexicon.refresh([ban, replace(ban, value=0), with_replacement(ban, "hey")])
    (tokens,) = {bias_map.tokens_of(entry, o200k.vocab_info) for entry in entries}
    assert str(o200k.lexicon.vocabulary.encode(" hi")[0]) in tokens


@pytest.mark.parametrize("step", [1, -1])
def test_an_exception_frees_its_tokens_from_other_text_but_not_from_an_id(o200k, step):
    entries = [text_entry("so sorry", -100, "tokens"), text_entry("sorry", 0, "word")][::step]
    assert set(sent(o200k, *entries)) == {" so", "so", " So", "So"}
    assert " sorry" in sent(o200k, *entries, id_entry(23045, -5))


def test_an_entry_that_an_exception_frees_is_outweighed(o200k):
    ban, exception = o200k.lexicon.refresh(
        [text_entry("sorry", -100, "tokens"), text_entry("sorry", 0, "word")]
    )
    freed = bias_map.tokens_of(exception, o200k.vocab_info)
    assert bias_map.standing(ban, o200k.vocab_info, {}, freed=freed) is BiasStatus.OUTWEIGHED


def test_punctuation_takes_the_tokens_that_contain_it(o200k):
    found = pieces(o200k, "—")
    assert {"—", " —", "—and"} <= set(found)
    assert all("—" in piece for piece in found)


def test_match_tokens_takes_every_token_of_each_variant(o200k):
    assert {" took", " a", " deep", " breath"} <= set(pieces(o200k, "took a deep breath", "tokens"))


def test_match_exact_keeps_spaces_and_case(o200k):
    assert pieces(o200k, " And", "exact") == [" And"]
    assert pieces(o200k, "and", "exact") == ["and"]
    assert pieces(o200k, " parachute", "exact") == [" parach"]


def test_a_stale_cache_is_neither_sent_nor_kept(o200k):
    other = Tokenization("cl100k_base", ("14931",), 1, "0:other")
    (entry,) = o200k.lexicon.refresh([replace(text_entry("sorry", -100, "word"), tokenizations=(other,))])
    kept, ours = entry.tokenizations
    assert kept == other
    stale = replace(entry, tokenizations=(other, replace(ours, token_ids=("1",), version="0:old")))
    assert bias_map.build([stale], o200k.vocab_info) == {}
    assert o200k.lexicon.refresh([stale]) == [entry]


@pytest.mark.parametrize("step", [1, -1])
def test_a_shared_id_takes_the_value_of_an_id_entry_then_a_ban_then_the_larger_bias(o200k, step):
    def value(*entries):
        return bias_map.build(o200k.lexicon.refresh(entries[::step]), o200k.vocab_info)["23045"]

    assert value(text_entry("sorry", -100, "word"), id_entry(23045, 3)) == 3
    assert value(text_entry("sorry", 100, "word"), text_entry("sorry", -100, "tokens")) == -100
    assert value(text_entry("sorry", 9, "word"), text_entry("sorry", -5, "tokens")) == 9


def test_over_the_cap_the_strongest_main_ids_are_kept_first(o200k):
    weak, strong = o200k.lexicon.refresh([text_entry("sorry", -5, "word"), text_entry("hello", -100, "word")])
    mains = [set(e.tokenizations[0].token_ids[:4]) for e in (weak, strong)]
    assert len(strong.tokenizations[0].token_ids) > 4
    assert set(bias_map.build([weak, strong], o200k.vocab_info, 8)) == mains[0] | mains[1]
    sent = bias_map.build([weak, strong], o200k.vocab_info, 4)
    assert set(sent) == mains[1]
    assert bias_map.standing(weak, o200k.vocab_info, sent) is BiasStatus.OVER_CAP


def test_token_ids_pass_whatever_the_family(o200k):
    entries = [id_entry(0, -1), id_entry(199_999, -1), id_entry(900_000, -1)]
    assert list(bias_map.build(entries, None)) == ["0", "199999", "900000"]
    assert list(bias_map.build(entries, o200k.vocab_info)) == ["0", "199999"]


def test_a_slop_list_blocks_next_to_no_english(o200k, sample):
    rows = [{"text": text, "value": -100} for text, _ in json.loads(sample("antislop-prob-adjustments.json"))]

    def blocked(match):
        entries = o200k.lexicon.refresh(
            reading.read(json.dumps(rows).encode(), reading.ReadOptions(match=match)).entries
        )
        ids, meant = (
            set(map(int, bias_map.build(entries, o200k.vocab_info))),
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
