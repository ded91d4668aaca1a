"""The work on a reply grows in line with its length. `benchmarks/marks.py` measures the times."""

import asyncio
import threading
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.engine import Release
from bot.matching import scanner
from bot.matching.scanner import Scrubber, scrub
from bot.text import view
from bot.text.parser import Parser
from bot.text.spans import Dialect
from bot.ui.chat import live, pages
from tests.engines import HELLO, replay
from tests.test_output_check import matcher

PARTS = ["word ", "bad", " bad ", "b", "ad", "\n", ". ", "*", "||", "`", "[a](https://a.b)", "<i>", "```\n"]
# Each step takes some characters back, and adds others.
STEPS = st.lists(st.tuples(st.sampled_from([0, 0, 1, 5, 70]), st.lists(st.sampled_from(PARTS), max_size=15)))
# Each shape of code, with a number of readings that it exceeds if each ban has all of it read again.
LONG_CODE = {
    "<!-- {}": 20,
    "<style>{}</style>": 20,
    "\n\n    {}\n    more\n": 20,
    "<!-- {0} --> Sorry, Tom. <!-- {0}": 15,
}


def growing(steps):
    text = ""
    for back, parts in steps:
        yield (text := text[: max(0, len(text) - back)] + "".join(parts))


def noting(monkeypatch, owner, name, note):
    """Spies on a function, and returns a list that gets `note(*arguments)` for each call."""
    notes, function = [], getattr(owner, name)

    def noted(*arguments, **options):
        notes.append(note(*arguments))
        return function(*arguments, **options)

    monkeypatch.setattr(owner, name, noted)
    return notes


@given(STEPS)
def test_incremental_scrubbing_equals_scrubbing_from_scratch(steps):
    bans = matcher("bad", "word word")
    scrubber = Scrubber(bans)
    assert all(scrubber.scrub(text) == scrub(bans, text) for text in growing(steps))


@given(STEPS)
def test_a_growing_text_gets_pages_that_fit_and_hold_its_letters(steps):
    def letters(text):
        return [letter for letter in text if letter in "word"]

    splitter = pages.Splitter(60)
    for text in growing(steps):
        split = splitter.split(text)
        assert all(len(page) <= 60 for page in split)
        assert letters("".join(split)) == letters(text)


def test_incremental_paging_equals_paging_from_scratch():
    text, splitter = (
        "*She nods.* It was ||Tom, who took the key from the stair||.\n\n" * 9,
        pages.Splitter(50),
    )
    for end in (*range(len(text)), 200, 60, 300):
        assert splitter.split(text[:end]) == pages.split(text[:end], 50, is_whole=False)


def test_a_growing_text_is_not_read_again_for_each_edit(monkeypatch):
    read = noting(monkeypatch, Parser, "feed", lambda _, chunk: len(chunk))
    text, splitter, scrubber = "||" + "word (" * 300, pages.Splitter(2000), Scrubber(matcher("bad"))
    for end in range(0, len(text), 20):
        for page in splitter.split(text[:end]):
            scrubber.scrub(page)
    assert sum(read) < 4 * len(text)


async def test_the_live_message_is_paged_and_scrubbed_off_the_event_loop(world, monkeypatch):
    threads = [
        noting(monkeypatch, owner, name, lambda *_: threading.get_ident())
        for owner, name in ((pages.Splitter, "split"), (live.Scrubber, "scrub"))
    ]
    await world.use()
    await world.ask()
    assert all(each and threading.get_ident() not in each for each in threads)


def test_a_long_run_is_read_again_off_the_event_loop(monkeypatch):
    read = noting(monkeypatch, scanner, "text_units", lambda text: (threading.get_ident(), len(text)))
    assert replay(["sorry"], ["a*" * 4000], run=asyncio.run).text == "a*" * 4000
    on_the_loop = [length for thread, length in read if thread == threading.get_ident()]
    assert max(on_the_loop) < 2000 < max(length for _, length in read)


def with_bans_in_code(shape, bans, dialect=Dialect.DISCORD, release=Release.RETRACTABLE):
    """Returns what is posted of such a reply, and how many times each character was read."""
    text = f"Oh. {shape.format('I am sorry -- <i>so</i>. ' * bans)} I am sorry now."
    chunks = [text[at : at + 5] for at in range(0, len(text), 5)]
    with pytest.MonkeyPatch.context() as patch:
        read = noting(patch, scanner, "text_units", len)
        posted = replay(["sorry"], [chunks, []], release, request=replace(HELLO, dialect=dialect)).text
    return posted, sum(read) / len(text)


def test_long_code_is_not_read_again_for_each_ban_in_it():
    assert with_bans_in_code("<!-- {}", 100)[1] < 25


@pytest.mark.parametrize("release", Release)
@pytest.mark.parametrize("dialect", Dialect)
@pytest.mark.parametrize("shape", LONG_CODE)
def test_each_kind_of_code_gives_the_same_reply_without_being_read_again(
    monkeypatch, shape, dialect, release
):
    expected, _ = with_bans_in_code(shape, 20, dialect, release)  # Short code is read again for each ban.
    monkeypatch.setattr(view, "_LONG_CODE", 100)
    posted, readings = with_bans_in_code(shape, 20, dialect, release)
    assert posted == expected
    assert readings < LONG_CODE[shape]
