import json

import pytest

from tests.test_reading import tavern


async def test_a_tavern_list_reaches_the_request(world):
    await world.use()
    await world.bias("add", terms="hello, hi")
    shown = await world.upload(tavern(("sorry", -100), ("hello", -100), ("hi", 2), ("heading", 0)))
    assert "**Added 1**, updated 1, unchanged 1, skipped 1" in shown.text
    assert "Skipped row 4" in shown.text
    await world.ask()
    assert world.provider.last["logit_bias"]["23045"] == -100


async def test_real_settings_offer_the_list_that_is_not_selected(world, sample):
    await world.use()
    shown = await world.upload(sample("st-settings-default.json"))
    assert await world.entries() == []
    await world.click(shown, "Import Anti-bond")
    assert [entry["match"] for entry in await world.entries()] == ["exact"] * 4
    assert "unchanged 4" in (await world.upload(sample("st-settings-default.json"), list="Anti-bond")).text


async def test_a_token_by_token_list_can_become_whole_words(world):
    await world.use()
    shown = await world.upload(tavern((" bond", -50), (" And", -100)))
    await world.click(shown, "Make them whole words")
    assert {(e["text"], e["match"]) for e in await world.entries()} == {("bond", "word"), (" And", "exact")}


async def test_very_common_words_wait_for_a_confirmation(world):
    shown = await world.upload(b"the\ntapestry\n")
    assert await world.values() == {"tapestry": -100}
    await world.click(shown, "Ban the common words too")
    assert await world.values() == {"tapestry": -100, "the": -100}


async def test_replace_is_all_or_nothing(world):
    await world.bias("add", terms="old")
    assert "broken at line 1" in (await world.upload(b'["new", "', mode="replace")).text
    assert await world.values() == {"old": -100}
    assert "removed 1" in (await world.upload(["newer"], mode="replace")).text
    assert await world.values() == {"newer": -100}


async def test_many_skipped_rows_come_as_a_file(world):
    shown = await world.upload(tavern(("fine", -1), *((f"w{n}", "x") for n in range(30))))
    assert len((await shown.file()).splitlines()) == 30


async def test_ids_of_another_vocabulary_change_nothing(world):
    await world.use("openai/gpt-4")
    assert "another vocabulary" in (await world.upload({"150000": -100})).text
    assert await world.entries() == []


async def test_a_presets_samplers_are_offered_and_its_password_is_never_kept(world, caplog):
    caplog.set_level("DEBUG", "bot")
    await world.use()
    preset = {"temp": 0.7, "top_p": 1, "proxy_password": "hunter2", "logit_bias": tavern(("sorry", -5))}
    shown = await world.upload(preset)
    used = await world.click(shown, "Use its sampler values")
    await world.ask()
    assert world.provider.last["temperature"] == 0.7
    assert "top_p" not in world.provider.last
    assert "hunter2" not in shown.text + used.text + caplog.text + await world.dump()


async def test_a_large_file_is_refused_before_it_is_downloaded(world, monkeypatch):
    monkeypatch.setattr("discord.Attachment.read", lambda _: pytest.fail("it was downloaded"))
    assert "limit is 8 MiB" in (await world.upload(b"a" * (9 << 20))).text


async def test_the_largest_real_list_shows_progress(world, sample):
    await world.use()
    shown = await world.upload(sample("antislop-prob-adjustments-full.json"))
    edits = [call.json["content"] for call in world.env.http_requests if call.json and "content" in call.json]
    assert any("Read 50,0" in text for text in edits)
    assert "how much rarer each word should be" in shown.text
    values = await world.values()
    assert 47_000 < len(values) < 50_000
    assert max(values.values()) < 0
    assert "Page 1 of 4," in (await world.bias("list")).text


async def test_export_then_upload_changes_nothing(world):
    await world.use()
    await world.bias("add", terms='sorry, "a, b", 5+1.5, the')
    await world.bias("add", terms="eye* glint*", match="pattern")
    before = await world.entries()
    shown = await world.upload(await (await world.bias("export")).file(), mode="replace")
    assert "**Added 0**, updated 0, unchanged 5, skipped 0." in shown.text
    assert await world.entries() == before
    lossy = await world.bias("export", format="sillytavern")
    assert "patterns (1)" in lossy.text
    assert len(json.loads(await lossy.file())) == 4
