"""What one server does takes nothing from another. `benchmarks/neighbours.py` measures the times."""

import asyncio
import json
import threading
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.admin.upload_queue import SMALL_BYTES, UploadQueue
from bot.bias.entries import text_entry
from bot.chat import plans
from bot.concurrency import pacing, workers
from bot.constraints.kinds import Grammar
from bot.errors import UserError
from bot.matching.searches import Rule, TermSearch
from bot.presets.reading import ReadOptions
from bot.storage.fair_cache import FairCache
from bot.storage.records import Server
from bot.vocab.cache import VocabularyCache
from bot.vocab.families import Families
from tests.gateway import until
from tests.world import GUILD, answer, set_up

AMBIGUOUS = 'root ::= item+\nitem ::= [a-z ]+ ","?'


def doubling_schema(depth):
    """Returns a schema whose check takes twice as long with each level."""
    levels = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(depth)}
    return json.dumps({"$ref": "#/$defs/d0", "$defs": levels | {f"d{depth}": {"type": "string"}}})


def test_a_long_valid_reply_fits_an_ambiguous_grammar_and_an_invalid_one_does_not():
    grammar, text = Grammar(AMBIGUOUS), "a long line of words " * 45
    assert (grammar.accept(text), grammar.accept(text + "!")) == (text, None)


def test_a_worker_is_stopped_at_its_memory_limit():
    with pytest.raises(workers.WorkerError):
        workers.call(sorted, range(10**8), seconds=60, megabytes=100)


def test_large_cache_values_evict_no_small_one():
    cache = FairCache(1000, len)
    cache.put("small", "x")
    for number in range(10):
        cache.put(number, "x" * 900)
    assert list(cache) == ["small", 9]


async def test_a_small_upload_waits_for_no_other_servers_large_one():
    slots = UploadQueue()

    async def upload(guild_id, size):
        async with slots.taken(guild_id, size):
            pass

    async with slots.taken(1, SMALL_BYTES + 1):
        waiting = [asyncio.create_task(upload(*each)) for each in ((1, 1), (2, SMALL_BYTES + 1), (3, 1))]
        await asyncio.sleep(0)
        assert [task.done() for task in waiting] == [False, False, True]
    await asyncio.gather(*waiting)


@pytest.mark.usefixtures("read_once")
def test_four_vocabularies_stay_loaded_until_they_are_idle(vocabulary_cache):
    cache, known = VocabularyCache(vocabulary_cache.folder), Families().all
    families = [known[key] for key in ("r50k_base", "p50k_base", "p50k_edit", "cl100k_base")]
    for family in families:
        cache.load(family)
    cache.unload_idle()
    assert all(map(cache.loaded, families))
    cache.unload_idle(seconds=0)
    assert [bool(cache.loaded(family)) for family in families] == [False, True, True, True]


@given(
    st.sets(st.text("ab^]", min_size=1, max_size=4), min_size=1, max_size=12), st.text("ab^]", max_size=12)
)
def test_terms_are_found_wherever_they_stand(terms, text):
    found = TermSearch({term: Rule(term, True) for term in terms}).find(text)
    expected = [(t, at, at + len(t)) for t in terms for at in range(len(text)) if text.startswith(t, at)]
    assert sorted((rule.entry_id, start, end) for rule, start, end in found) == sorted(expected)


async def test_a_list_that_cannot_be_compiled_is_not_stored(app):
    await set_up(app, terms="sorry")
    wildcards = json.dumps([f"w{number} " + "* " * 90 + "end*" for number in range(499)])
    with pytest.raises(UserError, match="too large"):
        await app.services.files.upload(GUILD, wildcards.encode(), ReadOptions(match="pattern"))
    assert [entry.text for entry in (await app.store.get(GUILD)).entries] == ["sorry"]
    assert (await answer(app)).text == "Very well."


async def test_a_regex_with_a_huge_count_gets_a_clear_answer(world):
    await world.use()
    shown = await world.run("config output set", kind="regex", value="a{99999999999}")
    assert "may be up to 1000" in shown.text
    assert "free text" in (await world.run("config output show")).text


async def test_removing_an_entry_deletes_its_counts(app, provider):
    await set_up(app, terms="sorry")
    (entry,) = (await app.store.get(GUILD)).entries
    provider.will("Fine. Sorry.")
    await answer(app)
    await app.tallies.flush()
    assert (await app.tallies.read(GUILD))[entry.id]
    await app.services.lists.remove(GUILD, "sorry")
    assert not any(entry.id in name for name in await app.tallies.read(GUILD))


async def test_a_background_loop_yields_to_a_reply_and_the_replys_own_loop_does_not(monkeypatch):
    slept = []
    clock = SimpleNamespace(perf_counter=lambda: 100.0, sleep=slept.append)
    monkeypatch.setattr(pacing, "time", clock)
    monkeypatch.setattr(pacing, "_paused_until", 0)
    pacing.hurry()
    assert (len([*pacing.paced(range(1001))]), slept) == (1001, [])
    await asyncio.to_thread(list, pacing.paced(range(1001)))
    assert len(slept) == 1


def test_a_sort_in_slices_gives_the_same_order_as_a_plain_sort():
    texts = [str(number * 7919 % 3500) for number in range(3500)]
    assert pacing.paced_sorted(texts) == sorted(texts)


@pytest.mark.parametrize(("entries", "at_once"), [(1, 2), (1001, 5)])
async def test_short_lists_queue_to_compile_and_long_ones_do_not_block_them(
    app, monkeypatch, entries, at_once
):
    listed = [text_entry(f"word{number}", -100, "word") for number in range(entries)]
    begun, may_end, compile_plan = [], threading.Event(), plans.compile_plan

    def held(*arguments):
        begun.append(may_end.is_set())
        may_end.wait()
        return compile_plan(*arguments)

    monkeypatch.setattr(plans, "compile_plan", held)
    all_five = asyncio.gather(*(app.planner.of(Server(number, entries=listed)) for number in range(1, 6)))
    try:
        await until(lambda: len(begun) >= at_once)
        await asyncio.sleep(0.05)
    finally:
        may_end.set()
    await all_five
    assert begun.count(False) == at_once
