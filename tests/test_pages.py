"""A reply split into messages."""

import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from bot.ui.chat import pages
from tests.roleplay import is_balanced, rendered, replies, shows_markup

LONG = "one two three four five six"


@given(
    st.lists(
        st.sampled_from(["word ", "x" * 70, "\n", "\n\n", ". ", "```py\n", "\n```\n", "🙂", "中"]),
        max_size=80,
    )
)
def test_pages_fit_keep_fences_whole_and_lose_nothing(parts):
    text = "".join(parts)
    split = pages.split(text, 100)
    assert all(0 < len(page.encode("utf-16-le")) <= 200 and page.count("```") % 2 == 0 for page in split)
    assert re.sub(r"\s|```|py", "", "".join(split)) == re.sub(r"\s|```|py", "", text)


@given(replies(), st.integers(60, 120))
def test_each_page_of_balanced_markdown_is_balanced_and_no_word_is_lost(text, limit):
    assume(is_balanced(text))
    split = pages.split(text, limit)
    assert not any(len(page) > limit or shows_markup(page) for page in split)
    assert "".join("".join(map(rendered, split)).split()) == "".join(rendered(text).split())


def test_a_block_that_fits_is_moved_whole():
    block = "```py\n" + "print(1)\n" * 8 + "```"
    assert pages.split("word " * 12 + "\n" + block, 100)[1] == block


def test_a_longer_block_is_opened_again_on_each_page():
    assert all(
        page.startswith("```py\nprint") for page in pages.split("```py\n" + "print(1)\n" * 30 + "```", 100)
    )


@pytest.mark.parametrize(
    ("text", "limit", "split"),
    [
        (f"||{LONG}||", 22, ["||one two three four||", "||five six||"]),
        (f"***{LONG}***", 24, ["***one two three four***", "***five six***"]),
        (f"[{LONG}](https://a.b)", 33, ["[one two three four](https://a.b)", "[five six](https://a.b)"]),
        (f"> {LONG}", 22, ["> one two three four", "> five six"]),
        ("Some more words. *One. Two three.*", 30, ["Some more words.", "*One. Two three.*"]),
        (f"*{LONG}", 22, ["*one two three four", "five six"]),
    ],
)
def test_a_span_is_kept_on_one_page_or_closed_and_opened_again(text, limit, split):
    assert pages.split(text, limit) == split


def test_a_fence_inside_a_sentence_gets_no_closing_one():
    assert pages.split("Type ``` to open a block.") == ["Type ``` to open a block."]


def test_a_spoiler_is_hidden_while_it_is_written():
    assert pages.split("It was ||Tom who", is_whole=False) == ["It was ||Tom who||"]
