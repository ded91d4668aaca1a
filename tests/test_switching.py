"""Going back to a provider, and the first use of a vocabulary."""

import asyncio
import threading
from contextlib import asynccontextmanager

import pytest

from bot.bias.lexicon import RULE_VERSION
from bot.concurrency import workers
from bot.vocab.families import Families
from tests.gateway import until
from tests.test_provider_commands import forced
from tests.world import GUILD, answer


async def away_and_back(world, there, here, **options):
    """Gives OpenRouter the list `there` and DeepSeek the list `here`. `~` marks a bias of -5."""

    async def add(terms):
        for term in terms.split(", "):
            await world.bias("add", terms=term.rstrip("~"), bias=-5 if "~" in term else -100)

    await world.use()
    await add(there)
    await world.switch("deepseek")
    await world.bias("remove", terms=there.replace("~", ""))
    await add(here)
    return await world.switch("openrouter", **options)


def line(shown, heading):
    return next((each for each in shown.text.splitlines() if heading in each), "")


async def test_a_word_that_was_banned_meanwhile_is_banned_on_a_provider_used_before(world):
    await world.switch("deepseek")
    await world.use()
    await world.bias("add", terms="moist")
    shown = await world.switch("deepseek")
    world.provider.will("A moist cake.")
    assert "moist" not in await world.reply()
    assert "⚠️" not in shown.text


async def test_switching_back_restores_the_model_and_the_samplers(world):
    await world.use()
    await world.run("config sampling set", temperature=0.5)
    await world.switch("deepseek")
    await world.ask()
    assert "temperature" not in world.provider.last
    await world.switch("openrouter")
    await world.ask()
    assert (world.provider.last["model"], world.provider.last["temperature"]) == ("openai/gpt-4o", 0.5)


async def test_switching_back_restores_the_token_ids_and_leaves_those_of_another_vocabulary(world):
    shown = await away_and_back(world, "7", "8, moist")
    assert await world.values() == {"moist": -100, "7": -100}
    assert "`id 8`" in line(shown, "No longer active")
    await world.switch("deepseek")
    assert await world.values() == {"moist": -100, "8": -100}


async def test_a_banned_token_id_stays_where_the_vocabulary_is_the_same(world):
    await world.use("deepseek/deepseek-v4-flash")
    await world.switch("deepseek")
    await world.bias("add", terms="8")
    await world.switch("openrouter")
    assert await world.values() == {"8": -100}


async def test_switching_back_restores_the_cached_tokenizations(world):
    await world.use("openai/gpt-4")
    await world.bias("add", terms="sorry")
    await world.run("model text", model="openai/gpt-4o")
    await world.switch("deepseek")
    await world.bias("remove", terms="sorry")
    await world.bias("add", terms="sorry")
    await world.switch("openrouter")
    (entry,) = await world.entries()
    assert len({item["tokenizer_key"] for item in entry["tokenizations"]}) == 3


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"new": -100, "both": -100, "7": -100}),
        ({"list": "restore"}, {"old": -100, "both": -5, "7": -100}),
        ({"list": "keep"}, {"new": -100, "both": -100}),
        ({"list": "merge"}, {"old": -100, "new": -100, "both": -100, "7": -100}),
    ],
)
async def test_each_list_mode_gives_its_list(world, options, expected):
    await away_and_back(world, "old, both~, 7", "new, both", **options)
    assert await world.values() == expected


@pytest.mark.parametrize("by_button", [True, False])
async def test_the_snapshot_can_be_restored_exactly_after_the_switch(world, by_button):
    await world.use()
    await world.bias("add", terms="sorry, old, 7", bias=-5)
    before = await world.entries()
    await world.switch("deepseek")
    await world.bias("add", terms="sorry, moist")
    await world.bias("remove", terms="old")
    shown = await world.switch("openrouter")
    if by_button:
        await world.click(shown, "Restore its saved list")
    else:
        await world.switch("openrouter", list="restore")
    assert await world.entries() == before


async def test_a_word_that_was_removed_meanwhile_comes_back_only_by_its_button(world):
    shown = await away_and_back(world, "old", "new")
    assert "`old`" in line(shown, "Not brought back")
    await world.click(shown, "Bring back 1 entry")
    assert await world.values() == {"old": -100, "new": -100}


async def test_a_restored_list_reports_each_entry_under_the_right_heading(world):
    shown = await away_and_back(world, "old, both", "new, both~", list="restore")
    headings = ("No longer active", "Changed", "Active again")
    named = [[term for term in ("old", "new", "both") if f"`{term}`" in line(shown, h)] for h in headings]
    assert named == [["new"], ["both"], ["old"]]
    assert "`both` (ban; before, -5)" in shown.text


async def test_a_merge_names_an_entry_that_it_kept_and_does_not_suggest_a_merge(world):
    shown = await away_and_back(world, "both~", "both", list="merge")
    assert "`both` (ban; saved as -5)" in line(shown, "Kept as they are")
    assert not any(words in shown.text for words in ("merge", "Not brought back", "No longer active"))
    assert not any(label.startswith(("Merge", "Bring")) for label in shown.buttons)


async def test_a_button_brings_back_the_bans_that_a_restored_list_lacks(world):
    shown = await away_and_back(world, "both~", "new, both", list="restore")
    await world.click(shown, "Merge 2 entries in")
    assert await world.values() == {"both": -100, "new": -100}


async def test_undo_of_a_restore_brings_the_bans_back(world):
    await world.click(await away_and_back(world, "old", "new"), "Restore its saved list")
    await world.bias("undo")
    assert await world.values() == {"new": -100}


async def test_undo_of_switching_back_keeps_the_bans(world):
    await away_and_back(world, "old", "new, 8")
    await world.bias("undo")
    assert await world.values() == {"new": -100, "8": -100}


async def test_after_the_active_provider_is_forgotten_its_whole_list_goes_to_the_next(world):
    await world.use()
    await world.switch("deepseek")
    await world.bias("add", terms="sorry, 8")
    await world.forget("deepseek")
    await world.switch("openrouter")
    assert await world.values() == {"sorry": -100, "8": -100}


@pytest.fixture
def first_use(start_world, vocabulary_cache, tmp_path, monkeypatch):
    """Gives a world whose vocabulary has yet to be downloaded, and whose count ends when it is told to."""
    may_end, family = threading.Event(), Families().all["cl100k_base"]

    def count(*_, **__):
        assert may_end.wait(120)
        return next(vocabulary_cache.folder.glob(f"{family.sha256[:16]}-{RULE_VERSION}.use")).read_bytes()

    monkeypatch.setattr(workers, "call", count)

    @asynccontextmanager
    async def start(**settings):
        async with start_world(tokenizer_asset_dir=tmp_path / "empty", **settings) as world:
            world.provider.files["cl100k_base.tiktoken"] = vocabulary_cache.path(family).read_bytes()
            try:
                yield world, may_end
            finally:
                may_end.set()

    return start


def has_said(world, words):
    return any(words in str(call.json) for call in world.env.http_requests)


async def test_a_new_vocabulary_holds_up_no_answer_and_no_reply_and_then_the_bias_starts(first_use):
    async with first_use() as (world, may_end):
        await world.switch("openrouter")
        command = asyncio.create_task(world.run("model text", model="openai/gpt-4"))
        store = world.app.vocabularies
        await until(lambda: has_said(world, "`openai/gpt-4`.\\n⏳"), 60)
        await until(lambda: store.has(store.families.all["cl100k_base"]), 60)
        await world.app.services.lists.add(GUILD, "sorry", -100)
        world.provider.will("I am sorry, Ann.")
        assert "sorry" not in (await answer(world.app)).text
        assert "logit_bias" not in world.provider.last

        may_end.set()
        shown = await command
        assert "The bias is ready" in shown.text
        assert "⏳" not in shown.text
        assert "not here yet" not in await world.details(shown)
        assert (await world.entries())[0]["tokenizations"]
        await world.ask()
        assert "14931" in world.provider.last["logit_bias"]


async def test_a_local_engine_is_probed_once_its_vocabulary_is_ready(first_use, loaded):
    async with first_use(trusted_guild_ids="*", custom_tokenizer="cl100k_base") as (world, may_end):
        may_end.set()
        await world.bias("add", terms="sorry")
        world.provider.will(forced(loaded("cl100k_base")))
        assert "**honoured**" in (await world.switch("custom")).text
        await world.ask()
        assert "14931" in world.provider.last["logit_bias"]


async def test_the_answer_says_so_when_the_vocabulary_cannot_be_had(start_world, tmp_path):
    async with start_world(tokenizer_asset_dir=tmp_path / "empty") as world:
        shown = await world.use("openai/gpt-4")
        assert "HTTP 404" in shown.text
        assert "⏳" not in shown.text
