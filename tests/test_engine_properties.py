"""What holds for all generated role-play Markdown, however a stream is cut."""

from itertools import pairwise

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from bot.engine import Release, Repair, Retraction, Rules
from bot.matching.scanner import Scanner, scrub
from bot.text.view import View
from bot.ui.chat import pages
from tests import roleplay, test_output_check
from tests.engines import HELLO, IN_SERVE, REWIND_AND_DROP, pack_rules, replay
from tests.roleplay import is_balanced, lists, replies, shows_a_ban
from tests.test_output_check import matcher, streams

answers = st.lists(streams(replies()), min_size=1, max_size=3)
policies, budgets, targets = (
    st.sampled_from(Release),
    st.integers(0, 2),
    st.sampled_from(["deepseek", "google"]),
)


def test_the_oracle_detects_bans_and_unbalanced_marks():
    assert shows_a_ban("-# a [deep](https://a.b)\n-# **breath**", ["deep breath"])
    assert not shows_a_ban("[a](https://sorry.com) un*sorry*", ["sorry"])
    assert is_balanced('*a "b"* ||c||')
    assert not any(map(is_balanced, ["*a", "a||", '"a', "[a", "a」「"]))


@given(lists, answers, policies, budgets, targets, st.integers(60, 200))
def test_no_message_or_edit_shows_a_ban(terms, chunks, release, budget, target, limit):
    result, compiled = replay(terms, chunks, release, target, retry_budget=budget), matcher(*terms)
    assert not shows_a_ban(result.text, terms)
    for state in result.states[:: 1 + len(result.states) // 10]:
        assert not any(
            shows_a_ban(scrub(compiled, p), terms) for p in pages.split(state, limit, is_whole=False)
        )


@given(test_output_check.lists, st.lists(streams(), min_size=1, max_size=3), policies, budgets)
def test_random_markdown_never_shows_a_ban_while_it_streams(terms, chunks, release, budget):
    states = replay(terms, chunks, release, retry_budget=budget).states
    assert not [state for state in states if test_output_check.shows_a_ban(state, terms)]


@given(lists, streams(replies(roleplay.PLAIN_WORDS) | replies()), policies)
def test_clean_text_arrives_byte_for_byte(terms, chunks, release):
    assume(not shows_a_ban("".join(chunks), terms))
    result = replay(terms, [chunks], release)
    assert (result.text, result.of(Repair)) == ("".join(chunks), [])


@given(lists, answers, policies, budgets, targets)
def test_balanced_input_stays_balanced(terms, chunks, release, budget, target):
    assume(all(is_balanced("".join(answer)) for answer in chunks))
    assert is_balanced(replay(terms, chunks, release, target, retry_budget=budget).text)


@given(lists, answers, budgets, targets)
def test_append_only_output_only_ever_grows(terms, chunks, budget, target):
    result = replay(terms, chunks, Release.APPEND_ONLY, target, retry_budget=budget)
    assert not result.of(Retraction)
    assert all(later.startswith(earlier) for earlier, later in pairwise(result.states))


@given(lists, answers, budgets, targets)
def test_the_reply_does_not_depend_on_how_the_stream_is_chunked(terms, chunks, budget, target):
    options = {"target": target, "retry_budget": budget, "steps": REWIND_AND_DROP}
    whole = [["".join(answer)] for answer in chunks]
    assert replay(terms, chunks, **options).text == replay(terms, whole, **options).text


@pytest.mark.parametrize("release", Release)
@pytest.mark.parametrize("size", [4, 100_000], ids=["streamed", "in-one-chunk"])
@pytest.mark.parametrize("terms", [["sorry"], ["sorry", "/x.y/"]], ids=["words", "regex"])
def test_the_work_is_linear_in_the_length_however_many_hits(monkeypatch, terms, size, release):
    read, feed = [], View.feed
    monkeypatch.setattr(
        View, "feed", lambda view, chunk, **how: (read.append(len(chunk)), feed(view, chunk, **how))
    )

    def characters_read(count):
        text = "*She nods at you. She is sorry.* " * count
        read.clear()
        result = replay(
            terms, [[text[i : i + size] for i in range(0, len(text), size)]], release, retry_budget=0
        )
        assert len(result.of(Repair)) == count
        return sum(read)

    assert characters_read(160) <= 10.2 * characters_read(16)


def test_text_that_is_released_by_sentence_is_checked_in_few_pieces(monkeypatch):
    read, feed = [], View.feed
    monkeypatch.setattr(
        View, "feed", lambda view, chunk, **how: (read.append(chunk), feed(view, chunk, **how))
    )
    chunks = [" word"] * 20 + ["."]
    replay(["sorry"], [[" Then", *chunks] * 5], Release.APPEND_ONLY)
    assert len(read) < 20


def test_preferences_in_one_long_sentence_are_let_through_in_one_pass(monkeypatch):
    read, feed = [], View.feed
    monkeypatch.setattr(
        View, "feed", lambda view, chunk, **how: (read.append(len(chunk)), feed(view, chunk, **how))
    )
    text = "he nods and " * 800
    assert replay(Rules(matcher("nods", value=-10)), [[text]], retry_budget=0).text == text
    assert sum(read) < 5 * len(text)


@given(test_output_check.lists, streams(test_output_check.texts | test_output_check.wild))
def test_random_markdown_gives_the_same_reply_however_it_is_chunked(terms, chunks):
    assert (
        replay(terms, [chunks], retry_budget=0).text
        == replay(terms, [["".join(chunks)]], retry_budget=0).text
    )


@pytest.mark.parametrize("mark", [*'?.\n *_`[(<"—\\&{-#a', "\u0301", "\u200b", '<a b="', '["', "<!--", "a "])
@pytest.mark.parametrize("asked", [HELLO, IN_SERVE], ids=["discord", "serve"])
def test_a_run_of_one_mark_is_not_read_again_and_again(monkeypatch, mark, asked):
    read, feed = [], Scanner.feed_for_all

    def counted(scanner, chunk, **how):
        read.append(scanner.backlog + len(chunk))
        return feed(scanner, chunk, **how)

    monkeypatch.setattr(Scanner, "feed_for_all", counted)
    text = "Oh" + (mark * 3000)[:3000]
    chunks = [
        text[at : at + 5] for at in range(0, len(text), 5)
    ]  # Read anew with each, it would be 300 times.
    assert replay(pack_rules(), [chunks], request=asked).failure is None
    assert sum(read) < 30 * len(text)
