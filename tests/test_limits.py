"""`add … limit:N` allows a term now and then, in Discord and in `serve`."""

import json

import pytest

from bot.errors import UserError
from bot.presets.reading import ReadOptions, read
from tests.scenes import open_stage
from tests.scripted import obeys
from tests.serving import HELLO
from tests.world import GUILD, answer, set_up

SMIRK, MENDED = "She gave him a smirk and left the room.", "She gave him a grin and left the room."
ONCE_IN_THREE = [SMIRK, MENDED, MENDED, SMIRK, MENDED]
LIMITED = [{"term": "smirk", "limit": 3}]


@pytest.fixture
def world_settings():
    return {"message_content_intent": True}


@pytest.fixture(autouse=True)
def editor(provider):
    provider.default = obeys("grin")


@pytest.fixture
async def limited(world):
    await world.use()
    return await world.bias("add", terms="smirk", limit=3)


async def limits(world):
    return {entry["text"]: entry.get("limit") for entry in await world.entries()}


async def test_a_term_passes_once_in_three_replies_of_a_reply_chain(world, limited):
    replies = []
    for _ in ONCE_IN_THREE:
        world.provider.will(SMIRK)
        replies += await world.ask(reply_to=replies[-1] if replies else None)
    assert [reply.content for reply in replies] == ONCE_IN_THREE


async def test_a_term_passes_once_in_three_replies_of_a_scene_whatever_a_player_writes(world):
    stage, replies = await open_stage(world), []
    await world.bias("add", terms="smirk", limit=3)
    for _ in ONCE_IN_THREE:
        world.provider.will(SMIRK)
        replies += await stage.say("Mira, is that a smirk?")
    assert [reply.content for reply in replies] == ONCE_IN_THREE


async def test_a_second_use_in_one_reply_is_repaired(world, limited):
    world.provider.will(f"{SMIRK} {SMIRK}")
    assert await world.reply() == f"{SMIRK} {MENDED}"


async def test_a_use_past_the_limit_takes_the_replacement_and_forms_share_the_count(world):
    await world.use()
    await world.bias("add", terms="smirk", limit=1, forms=True, **{"with": "grin"})
    world.provider.will("She smirks. He smirked too.")
    assert await world.reply() == "She smirks. He grinned too."


async def test_a_limited_phrase_is_not_among_an_engines_own_bans(start_app, provider):
    provider.models["custom"][0]["owned_by"] = "koboldcpp"
    async with start_app(trusted_guild_ids="*") as app:
        await set_up(app, provider="custom", model=None, terms="rich tapestry")
        await app.services.lists.add(GUILD, "barely a whisper", -100, limit=2)
        await answer(app)
        assert provider.last["banned_tokens"] == ["rich tapestry"]


async def test_a_limit_takes_the_bias_off_a_word_that_was_banned(world):
    await world.use()
    await world.bias("add", terms="sorry")
    await world.bias("add", terms="sorry", limit=2)
    await world.ask()
    assert "logit_bias" not in world.provider.last


async def test_the_answer_the_list_and_the_status_name_the_limit(world, limited):
    line = "`smirk` is **allowed once in 3 replies**, and any further use is banned"
    assert line in limited.text
    assert line in (await world.bias("list")).text
    assert "output-checked only: a bias would stop" in await world.details(limited)
    assert "1 allowed now and then" in (await world.run("config status")).text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"limit": 0}, "from 1 to 20"),
        ({"limit": 21}, "from 1 to 20"),
        ({"bias": -5.0}, "-10 or below"),
        ({"bias": 0.0}, "-10 or below"),
        ({"match": "exact"}, "Leave `bias` and `match` out"),
        ({"terms": "smirk, 1984"}, "number in quotes"),
    ],
)
async def test_a_limit_that_cannot_hold_is_refused(world, options, cause):
    assert cause in (await world.bias("add", **{"terms": "smirk", "limit": 3} | options)).text
    assert await world.entries() == []


async def test_the_test_command_reads_its_text_as_one_reply(world, limited):
    once = (await world.bias("test", text=SMIRK)).text
    assert "passes" in once
    assert "A limit allows this one use of `smirk`" in once
    assert "catches `SMIRK`" in (await world.bias("test", text="A smirk, and a SMIRK.")).text


async def test_undo_brings_back_a_limit_that_a_plain_add_took_off(world, limited):
    await world.bias("add", terms="smirk")
    assert await limits(world) == {"smirk": None}
    await world.bias("undo")
    assert await limits(world) == {"smirk": 3}


@pytest.mark.parametrize("form", ["hushword", "sillytavern"])
async def test_a_limit_comes_back_from_an_export(world, limited, form):
    exported = await (await world.bias("export", format=form)).file()
    await world.bias("remove", terms="smirk")
    await world.upload(exported)
    assert await limits(world) == {"smirk": 3}


@pytest.mark.parametrize("form", ["openai", "llamacpp", "text"])
async def test_an_export_without_limits_says_so(world, limited, form):
    assert "limits, so an entry that is in the file holds" in (await world.bias("export", format=form)).text


async def test_an_upload_that_bans_the_term_leaves_its_limit(world, limited):
    await world.upload(["smirk", "tapestry"])
    assert await limits(world) == {"smirk": 3, "tapestry": None}


async def test_an_upload_that_bans_the_terms_forms_leaves_their_limit(world, limited):
    await world.bias("add", terms="smirk", limit=3, forms=True)
    await world.upload(await (await world.bias("export", format="text")).file())
    assert await limits(world) == {"smirk": 3}


async def test_an_uploads_new_limit_holds_beside_a_ban_of_a_form(world, limited):
    await world.bias("add", terms="smirk", limit=3, forms=True)
    await world.upload([{"term": "smirk", "limit": 8}, "smirked"])
    assert await limits(world) == {"smirk": 8}


async def test_a_markdown_list_with_remarks_is_not_taken_for_yaml(world):
    await world.use()
    await world.upload(b"Words to avoid\n\n- delve\n- smirk: overused\n  instead: smile\n- orbs")
    assert {"delve", "smirk", "orbs"} <= set(await limits(world))


@pytest.mark.parametrize("limit", [21, -1, 2.5, "often", True, [3]])
async def test_a_row_with_a_bad_limit_is_skipped(world, limit):
    shown = await world.upload([{"term": "orbs", "limit": limit}, *LIMITED])
    assert "from 1 to 20" in shown.text
    assert await limits(world) == {"smirk": 3}


async def test_a_new_ban_names_the_channel_whose_limit_lets_it_show(world):
    await world.use()
    await world.bias("add", terms="smirk", limit=3, channel=world.channel)
    assert "allows it once in 3 replies" in (await world.bias("add", terms="smirk")).text


@pytest.mark.parametrize("stream", [True, False])
async def test_serve_passes_a_term_once_in_three_replies(start, provider, stream):
    served, messages = await start(LIMITED), list(HELLO)
    for _ in ONCE_IN_THREE:
        provider.will(SMIRK)
        messages += [{"role": "assistant", "content": await served.text(messages, stream=stream)}, *HELLO]
    assert [message["content"] for message in messages[1::2]] == ONCE_IN_THREE


async def test_serve_repairs_a_second_use_in_one_reply(start, provider):
    served = await start(LIMITED)
    provider.will(f"{SMIRK} {SMIRK}")
    assert await served.text() == f"{SMIRK} {MENDED}"


async def test_serve_names_the_limited_terms_of_a_file(start):
    assert "Limited (1): smirk" in await (await start(LIMITED)).said("Read ")


@pytest.mark.parametrize(
    "content", [json.dumps([{"text": "smirk", "value": -100, "limit": 3}]), "- term: smirk\n  limit: 3\n"]
)
async def test_inspect_shows_a_limit(hushword, tmp_path, content):
    (file := tmp_path / "list").write_text(content)
    _, output = await hushword("inspect", file)
    assert '-100  word     "smirk"  (output-checked)  (limit 3)' in output


@pytest.mark.parametrize(
    "content",
    [
        "term,bias,limit\norbs,-100,\nsmirk,-100,3\n",
        "Word,Limit (replies)\norbs,\nsmirk,3\n",
        "Term;Limit\r\norbs;\r\nsmirk;3\r\n",
        "| term | limit |\n|---|---|\n| orbs | |\n| smirk | 3 |\n",
        "- orbs\n- term: smirk\n  limit: 3\n",
        "- orbs\n- term: smirk\n  \n  limit: 3\n",
        "- term: orbs\n  limit:\n- term: smirk\n  limit: 3\n",
        "term,bias,limit\norbs,-100,0\nsmirk,-100,3\n",
        "Word | Limit\norbs | never\nsmirk | 3\n",
        "| term | limit |\n|---|---|\n| orbs | **Never.** |\n| smirk | 3 |\n",
        "- orbs\n- word: smirk\n  limit: 3\n",
        "- orbs\r\n- {term: smirk, limit: 3}\r\n",
    ],
)
async def test_a_table_and_yaml_may_give_a_limit_to_some_terms(world, content):
    await world.use()
    await world.upload(content.encode())
    assert await limits(world) == {"orbs": None, "smirk": 3}


@pytest.mark.parametrize(
    "content",
    [
        "orbs: {}\nsmirk: {limit: 3}\n",
        "orbs:\nsmirk:\n  limit: 3\n",
        "- orbs\n- smirk: {limit: 3}\n",
        "- orbs\n- smirk:\n    limit: 3\n",
        '{"orbs": -100, "smirk": {"limit": 3}}',
        '["orbs", "smirk limit:3"]',
        "orbs\nsmirk limit:3\n",
        "orbs\r\nsmirk (limit 3)\r\n",
        "smirk (limit 3), orbs",
        "orbs\nsmirk limit: 3 # overused\n",
        "orbs -100\nsmirk -50 limit:3\n",
        "orbs -> eyes\nsmirk (limit 3) -> grin\n",
        "- orbs\n- **smirk** - limit:3, gets old\n",
        "- Verbs: smirk [limit 3], orbs\n",
        "banned:\n  - orbs\n  - smirk: {limit: 3}\n",
        "term,notes\norbs,old\nsmirk,limit:3\n",
        "# Words\n\n- orbs\n- **smirk** (Limit: 3)\n",
        "# Tier: 1\n- orbs\n## Tier 2\n- smirk limit: 3\n",
        'orbs\n"smirk" limit 3\n',
        "banned:\n  - orbs\nlimited:\n  limit: 3\n  words: [smirk]\n",
        '{"_comment": "my list", "orbs": -100, "smirk": {"limit": 3}}',
        "orbs:\n  bias: -100\nsmirk:\n  limit: 3\n  alternatives: [grin, smile]\n",
    ],
)
async def test_a_limit_may_stand_beside_its_term(world, content):
    await world.use()
    await world.upload(content.encode())
    assert await limits(world) == {"orbs": None, "smirk": 3}


@pytest.mark.parametrize(
    ("content", "term"),
    [
        ("orbs: -100\nspeed limit: -100\n", "speed limit"),
        ("orbs 50\nspeed limit 12\ndelve 7\n", "speed limit"),
        ('orbs\n"speed limit 3"\n', "speed limit 3"),
        ("orbs\nspeed limit 20 ahead\n", "speed limit 20 ahead"),
        ("orbs: 0.5\npushed to the limit: 0.2\n", "pushed to the limit"),
        ("orbs: -100\nspeed limit: 5\n", "speed limit"),
        ("orbs: -100\nthe sky is the limit: 0\n", "the sky is the limit"),
        ("orbs: 52 (3%)\npushed to the limit: 12 (1%)\ndelve: 4 (1%)", "pushed to the limit"),
        ("orbs:-100, limit:5, delve:-20", "limit"),
        ('["orbs", "age limit 18"]', "age limit 18"),
        ("orbs\nage limit 18+\n", "age limit 18+"),
        ("orbs\nre:rate limit 3\n", "/rate limit 3/"),
        ("- orbs (Twitter character limit 280)\n- delve\n", "orbs"),
        ("- orbs (word limit: 5)\n- delve\n", "orbs"),
        ("- orbs - hits token limit 4096\n- delve\n", "orbs"),
    ],
)
def test_a_phrase_with_the_word_limit_keeps_it(content, term):
    assert (term, 0) in [(each.text, each.limit) for each in read(content.encode(), ReadOptions()).entries]


def entries_of(content):
    return {each.text: (each.value, each.limit) for each in read(content.encode(), ReadOptions()).entries}


@pytest.mark.parametrize(("options", "value"), [({}, -100), ({"bias": -50}, -50)])
def test_counts_beside_a_limited_term_stay_bans(options, value):
    content = json.dumps({"orbs": 523, "delve": 100, "smirk": {"limit": 3} | options})
    assert entries_of(content) == {"orbs": (-100, 0), "delve": (-100, 0), "smirk": (value, 3)}


@pytest.mark.parametrize(
    ("content", "limited"),
    [
        ("orbs; smirk (limit 3); delve", {"smirk"}),
        ("orbs:-100, smirk:-50 limit:3, delve:-20", {"smirk"}),
        ("orbs, smirk -> grin (limit 3), delve", {"smirk"}),
        ("orbs, smirk (overused) limit:3, delve", {"smirk"}),
        ("1. smirk (limit 3), orbs, delve", {"smirk"}),
        ("- orbs, smirk(s) (limit 3), delve", {"smirk", "smirks"}),
        ("- Eye words (limit 3): eye, gaze\n- Nouns: orbs, ministrations", {"eye", "gaze"}),
        ("orbs, grin, smirk -> grin (limit 3), delve", {"smirk"}),
        ("1. whispered softly (limit 3), whisper, orbs", {"whispered softly"}),
        ("orbs, smirk (use grin, smile) limit:3, delve", {"smirk"}),
        ("banned = ['orbs', 'smirk limit:3']", {"smirk"}),
    ],
)
def test_a_limit_on_a_line_of_several_terms_goes_to_its_own(content, limited):
    entries = entries_of(content)
    assert {text for text, (_, limit) in entries.items() if limit} == limited
    assert entries["orbs"] == (-100, 0)


def test_a_section_with_a_bias_is_no_term():
    assert set(entries_of('{"banned": {"bias": -100, "words": ["orbs", "delve"]}}')) == {"orbs", "delve"}


def test_a_settings_file_with_a_limit_is_no_list():
    with pytest.raises(UserError, match="no list"):
        entries_of('{"port": 8080, "rate": {"limit": 5}, "timeout": 30, "name": "bot"}')


def test_a_key_with_a_bias_outside_the_list_is_reported():
    [skipped] = read(b'{"banned": ["orbs"], "smirk": {"bias": -50}}', ReadOptions()).skipped
    assert "outside the list" in skipped.reason


@pytest.mark.parametrize(
    "content",
    [
        "orbs: -100\ndelve: -50\nrain: 5\nsun: 3\nsmirk: {limit: 3}\n",
        '{"orbs": {"bias": -100}, "delve": {"bias": -50}, "rain": 5}',
    ],
)
def test_a_boost_beside_terms_with_options_stays_a_boost(content):
    assert entries_of(content)["rain"] == (5, 0)


def test_braces_in_a_quoted_term_do_not_make_yaml():
    assert {"orbs", "delve"} <= set(entries_of('orbs\n"placeholder: {}"\ndelve\n'))


@pytest.mark.parametrize(
    "content",
    [
        "banned:\n  - orbs\nlimits:\n  smirk: 3\n",
        "banned:\n  - orbs\nsmirk:\n  limit: 3\n",
        "## Rare words (limit 3)\n\n- orbs\n",
    ],
)
async def test_a_limit_outside_the_list_is_reported(world, content):
    await world.use()
    assert "a limit must follow each term" in (await world.upload(content.encode())).text
    assert await limits(world) == {"orbs": None}


def test_a_regex_with_options_stays_a_pattern():
    [entry] = read(b'[{"term": "/smirk(s|ed)?/", "limit": 3}]', ReadOptions()).entries
    assert (entry.is_regex, entry.limit) == (True, 3)


@pytest.mark.parametrize("cell", ["2 per chapter", "sparingly", "25"])
async def test_a_row_whose_limit_cannot_be_used_is_skipped_with_the_reason(world, cell):
    await world.use()
    answer = await world.upload(f"term,limit\norbs,-\nsmirk,{cell}\n".encode())
    assert "`limit` is a number of replies" in answer.text
    assert await limits(world) == {"orbs": None}


async def test_a_limit_that_is_typed_among_the_terms_gets_a_hint(world):
    await world.use()
    assert "in the option `limit`" in (await world.bias("add", terms="sigh limit:3")).text


async def test_a_bare_term_may_stand_beside_a_limited_one(world):
    await world.use()
    await world.upload([*LIMITED, "orbs"])
    assert await limits(world) == {"smirk": 3, "orbs": None}


async def test_bare_terms_beside_a_limited_one_are_read_as_they_are_alone(hushword, tmp_path):
    (file := tmp_path / "list.json").write_text(json.dumps(["/a+b/", "utilise -> use", *LIMITED]))
    _, output = await hushword("inspect", file)
    assert 'pattern  "/a+b/"' in output
    assert '"utilise"' in output


async def test_a_second_use_in_one_sentence_is_mended(world, limited):
    world.provider.will("His smirk met her smirk across the table.")
    assert await world.reply() == "His smirk met her grin across the table."
