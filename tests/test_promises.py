"""What earlier releases stored still opens whole, and what their docs offered still exists."""

import asyncio
import io
import json
import os
import re
import shutil
import sys
from pathlib import Path

import asyncpg
import msgspec
import pytest
from PIL import Image

from bot.admin.switching import SwitchRequest
from bot.storage.records import Access, Scene
from tests import cards, references, releases
from tests.vocabularies import ROOT
from tests.world import GUILD, HOST_KEY, answer

OPERATOR = {"zai_api_key": HOST_KEY, "operator_daily_tokens": 1_000_000}


@pytest.fixture
def run(provider, vocabulary_cache, scratch):
    """Runs Python on an earlier release's code, with the data folder `scratch / "old"`."""
    scratch.chmod(0o755)

    async def run(release, *arguments):
        settings = provider.environment() | OPERATOR | {"pythonpath": release, "path": os.environ["PATH"]}
        settings |= {"data_dir": scratch / "old", "tokenizer_asset_dir": vocabulary_cache.folder}
        environment = {name.upper(): str(value) for name, value in settings.items()}
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            sys.executable, *arguments, cwd=scratch, env=environment, stdout=pipe, stderr=pipe
        )
        output, errors = await process.communicate()
        assert process.returncode == 0, errors.decode()
        return output

    return run


@pytest.fixture
def start_on_dump(start_app, database_url):
    """Loads a format's dump, and returns `start_app()` for it. Dumps are never made anew."""

    async def start(number, then=""):
        connection = await asyncpg.connect(database_url)
        await connection.execute((ROOT / f"tests/fixtures/format-{number}.sql").read_text("utf-8") + then)
        await connection.close()
        return start_app(secret_key=f"format-{number}", **OPERATOR)

    return start


def without_new_fields(now, then):
    """Leaves out the fields that a record has gained since, as long as they are not set."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_new_fields(now[key], then.get(key)) for key in now if key in then or now[key]}
    if isinstance(now, list) and isinstance(then, list):
        return [without_new_fields(*pair) for pair in zip(now, then, strict=True)]
    return now


def comparable(state):
    """Leaves out cached token ids and the stamp, which may be renewed, and sorts the one set."""
    if isinstance(state, dict):
        state = state | {"parameters": sorted(state["parameters"])} if state.get("parameters") else state
        return {
            key: comparable(state[key]) for key in state if key not in ("tokenizations", "version", "stamp")
        }
    return [comparable(item) for item in state] if isinstance(state, list) else state


def assert_same(now, then):
    now, then = comparable(json.loads(msgspec.json.encode(now))), comparable(then)
    assert without_new_fields(now, then) == then


def sent(request):
    return request.key, request.body.get("logit_bias"), request.body.get("temperature")


async def assert_reads_as_the_release_did(app, provider, stored, requests):
    """Compares the server, its export, its snapshot, and each step of undo with what the release had."""
    services, server, states = app.services, await app.store.get(GUILD), stored["states"]
    assert_same(msgspec.structs.replace(server, probes=[*server.probes.items()]), stored["server"])
    assert_same(json.loads((await services.files.export(GUILD, "hushword")).content), stored["export"])
    switched = await services.switching.switch(SwitchRequest(GUILD, "openrouter", list_mode="restore"))
    server, first = switched.overview.server, states[0]
    assert_same([server.config.setup, server.entries], [first["config"]["setup"], first["entries"]])
    for index, state in reversed([*enumerate(states)]):
        server = (await services.server_settings.take_back(GUILD))[1].server
        assert_same(
            [server.config, server.entries, server.narrower],
            [state["config"], state["entries"], state.get("narrower", {})],
        )
        if index in requests:
            assert (await answer(app)).text == "Very well."
            key, bias, temperature = sent(provider.requests[-1])
            then = requests[index]  # Its ids must all be sent. Today's rule may choose more.
            assert (key, {token: bias.get(token) for token in then[1]}, temperature) == then


async def assert_holds_what_format_2_added(app):
    """Checks what `releases/format_2.py` stores beyond format 1, and changes nothing."""
    services, server = app.services, await app.store.get(GUILD)
    assert {
        scope: [(e.text, e.value, e.match, e.replacement, e.case) for e in entries]
        for scope, entries in server.lists.items()
    } == {
        "": [
            ("sorry", -100, "word", None, False),
            ("深呼吸", -100, "word", None, False),
            ("23045", 1.5, "exact", None, False),
            ("eye* glint*", -100, "pattern", None, False),
            ("/colou?r/", -100, "pattern", None, False),
            (" And", -5, "exact", None, False),
            ("smirk", -100, "word", "smile", False),
            ("Hope", -100, "word", None, True),
            ("sorry state", 0, "word", None, False),
            ("tapestry", -20, "tokens", None, False),
        ],
        "channel:30": [("orbs", -100, "word", "eyes|gaze", False)],
        "character:mira": [("lad", -100, "word", None, False)],
    }
    forms = dict(zip(server.entries[6].forms, server.entries[6].form_replacements, strict=True))
    assert forms == {"smirks": "smiles", "smirked": "smiled", "smirking": "smiling"}
    config = server.config
    assert (config.packs, config.paused, config.prompt) == (("dashes",), True, "Be a pirate.")
    assert config.access == Access(frozenset({30}), frozenset({5}), 0, 3, 900_000, 90_000, 6)
    assert server.credentials["zai"].owner_granted
    assert server.scenes == {30: Scene(("mira", "oren"), 1000, always=True, note="The bridge is down.")}

    exported = json.loads((await services.characters.export(GUILD, "Mira", "json"))[1])
    lamp = cards.book(cards.entry(["lamp"], "The lamp burns oil."))
    assert exported["data"] == cards.v1(nickname="Mi", character_book=lamp)
    assert (await services.characters.fields(GUILD, "oren"))["description"] == "A ferryman."
    mira, oren = [await services.scene_characters.character(GUILD, key) for key in ("mira", "oren")]
    assert Image.open(io.BytesIO(mira.face)).convert("RGB").getpixel((0, 0)) == (0, 128, 128)
    assert [sorted(each.lore.select(["lamp, Coast, Secrets"], 99, str).keyed) for each in (mira, oren)] == [
        ["All about Coast.", "All about Secrets.", "The lamp burns oil."],
        ["All about Coast."],
    ]

    usage = await services.usage.report(GUILD)
    assert [(member, totals.requests) for member, totals in usage.heaviest] == [(1, 4)]
    assert min(usage.month.dollars, usage.month.repair, usage.checks.tokens, usage.on_operators_key) > 0
    history = await services.diagnostics.history(GUILD)
    assert {change.user_id for change in history} == {77}
    assert [change.difference.label for change in history[:4]] == [
        "pause",
        "output change",
        "undo of remove",
        "remove",
    ]
    assert (len(history), history[3].difference.removed.texts) == (21, ("sorry",))


@pytest.mark.parametrize("number", releases.COMMITS)
async def test_a_data_folder_and_a_backup_of_each_format_open_whole(
    number, run, hushword, start_app, provider, database_url, scratch
):
    release = releases.checkout(number)
    provider.will(*["Very well."] * number, "Red and green.", "Sorry.")  # Replies, the probe, and a hit.
    stored = json.loads(await run(release, Path(releases.__file__).with_name(f"format_{number}.py")))
    assert stored["from"].startswith(str(release / "bot"))
    requests = {0: sent(provider.requests[number - 1]), 3: sent(provider.requests[number + 1])}  # By step.
    assert [(key, bool(bias)) for key, bias, _ in requests.values()] == [
        ("sk-first-0123456789", True),
        ("sk-second-0123456789", True),
    ]
    await run(release, "-m", "bot", "backup", "old.zip")
    assert (await hushword("restore", scratch / "old.zip"))[0] == 0
    (scratch / "restored").mkdir()
    shutil.copy(scratch / "old/secret.key", scratch / "restored")
    for folder, url in (("old", None), ("restored", database_url)):
        async with start_app(data_dir=scratch / folder, database_url=url, **OPERATOR) as app:
            tallies = (await app.services.diagnostics.status(GUILD)).tallies
            assert (tallies["replies"], tallies["catches"], tallies["retries"]) == (number + 1, 1, 1)
            if number == 2:
                await assert_holds_what_format_2_added(app)
            await assert_reads_as_the_release_did(app, provider, stored, requests)


async def test_the_dump_of_format_1_opens_whole(start_on_dump, provider):
    async with await start_on_dump(1) as app:
        services, server = app.services, await app.store.get(GUILD)
        assert [(e.text, e.value, e.kind, e.match) for e in server.entries] == [
            ("sorry", -100, "text", "word"),
            ("深呼吸", -100, "text", "word"),
            ("23045", 1.5, "token_id", "exact"),
            (" And", -5, "text", "exact"),
            ("tapestry", -20, "text", "tokens"),
            ("eye* glint*", -100, "text", "pattern"),
        ]
        assert server.entries[2].origin.text == " sorry"
        assert {item.tokenizer_key for item in server.entries[0].tokenizations} == {
            "o200k_base",
            "deepseek_v3_r1",
        }
        config = server.config
        assert (config.prompt, config.access.roles, config.access.cooldown) == ("Be a pirate.", {5}, 9)
        assert (config.output.value, config.setup.model.id) == ("aye, nay", "deepseek-flash")
        status = await services.diagnostics.status(GUILD)
        assert (status.overview.plan.verdict, status.tallies["catches"]) == ("ignored", 1)
        assert (await services.server_settings.take_back(GUILD))[0].label == "access change"
        await services.server_settings.reset_access(GUILD)
        await services.switching.switch(SwitchRequest(GUILD, "openrouter"))
        provider.will("aye")
        await answer(app)
        assert provider.requests[-1].key == f"sk-{GUILD}-0123456789"
        assert (provider.last["temperature"], provider.last["logit_bias"]["112203"]) == (0.7, -100)


async def test_the_dump_of_format_2_opens_whole(start_on_dump, provider):
    today = "SET day = (now() AT TIME ZONE 'UTC')::date;"  # Or the counts would have expired.
    async with await start_on_dump(2, f"UPDATE usage {today} UPDATE operator_key_usage {today}") as app:
        await assert_holds_what_format_2_added(app)
        status = await app.services.diagnostics.status(GUILD)
        assert (status.overview.plan.verdict, status.tallies["catches"]) == ("ignored", 1)
        for _ in range(5):
            server = (await app.services.server_settings.take_back(GUILD))[1].server
        assert (server.config.output, server.config.access.roles, server.narrower) == (None, set(), {})
        await app.services.switching.switch(SwitchRequest(GUILD, "openrouter"))
        provider.will("She smirked.")
        assert (await answer(app)).text == "She smiled."
        key, bias, temperature = sent(provider.requests[-1])
        assert (key, bias["112203"], temperature) == ("sk-first-0123456789", -100, 0.7)


def offered(commands_page, settings_page):
    """Returns each command, option, choice and setting on these pages, and each required option."""
    names, required = {*re.findall(r"`([A-Z][A-Z_]+)`", settings_page)}, set()
    for command, options in re.findall(r"(?m)^\| (`.+?`|Apps.+?) \| .*? \| (.*?) ?\|$", commands_page):
        names.add(command := command.strip("`"))
        for bold, option, text in re.findall(r"(?:^|<br>)(\*\*)?`(.+?)`\**: (.*?)(?=<br>|$)", options):
            choices = re.findall("`(.+?)`", "".join(re.findall(r"\((`.+`)\)$", text)))
            names |= {f"{command} {option}", *(f"{command} {option}:{choice}" for choice in choices)}
            required |= {(command, option)} if bold else set()
    return names, required


def test_the_commands_options_and_settings_in_the_docs_of_format_2_still_exist():
    docs = {page.stem: page.read_text("utf-8") for page in (releases.checkout(2) / "docs").glob("*.md")}
    then, required_then = offered(docs["commands"], docs["settings"])
    then |= {*re.findall(r"/(?:character|lorebook) [a-z]+", " ".join(docs.values()))}  # Not in its table.
    assert {"/config pack add pack:dashes", "/lorebook import", "hushword serve --port", "DATA_DIR"} <= then
    now, required_now = offered(references.commands_page(is_short=False), references.settings_page())
    assert then - now == set()
    in_its_table = offered(docs["commands"], "")[0]
    assert {each for each in required_now if each[0] in in_its_table} <= required_then
