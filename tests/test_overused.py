"""The pack `overused`, which makes ordinary words rarer with a mild bias."""

import pytest

from bot import packs
from bot.bias import nudged_tokens
from bot.bias.entries import text_entry
from bot.engine import Rules
from bot.rules.layers import Layer, compose
from bot.vocab.loaders import TableVocabulary
from tests.serving import starter
from tests.test_repetition import conversation, inside
from tests.world import GUILD, answer, set_up

SCENTED = inside("A scent of tar hung there.", "He knew that scent.", "The scent was gone.")


@pytest.fixture
def token(o200k):
    def of(text):
        (only,) = o200k.lexicon.vocabulary.encode(text)
        return str(only)

    return of


@pytest.fixture
async def nudged(app):
    await set_up(app)
    await app.services.packs.turn(GUILD, "overused", on=True)
    return app


async def bias_for(app, provider, text="Hello?"):
    await answer(app, text)
    return provider.last["logit_bias"]


def test_every_value_is_a_mild_nudge():
    assert all(-6 <= entry.value < 0 for entry in packs.load("overused").entries)


async def test_an_overused_word_gets_a_mild_bias(nudged, provider, token):
    assert -6 <= (await bias_for(nudged, provider))[token(" scent")] < 0


async def test_a_first_piece_is_nudged_unless_a_common_word_needs_it(nudged, provider, token):
    bias = await bias_for(nudged, provider)  # For `gleaming`, and not for `stillness`.
    assert (token(" gle") in bias, token(" still") in bias) == (True, False)


@pytest.mark.parametrize("piece", [" imp", " lif", " spr"])  # `impunity`, `lifeless`, `sprig`
async def test_a_first_piece_that_many_rare_words_need_is_not_nudged(nudged, provider, token, piece):
    assert token(piece) not in await bias_for(nudged, provider)


async def test_a_first_piece_is_nudged_if_other_words_hardly_need_it(nudged, provider, token):
    assert token(" gaz") in await bias_for(nudged, provider)  # For `gazed`, in spite of `gazette`.


@pytest.mark.parametrize("word", [" rum", " pier"])  # They begin `rumble` and `pierce`.
async def test_a_common_word_is_not_nudged_as_the_piece_of_another(nudged, provider, token, word):
    assert token(word) not in await bias_for(nudged, provider)


async def test_a_word_keeps_its_token_if_another_word_needs_it_as_much(nudged, provider, token):
    assert token(" morph") not in await bias_for(nudged, provider)  # `morphine`


async def test_a_players_word_spares_only_the_piece_that_it_begins_with(nudged, provider, token):
    assert token(" rehears") in await bias_for(nudged, provider, "I rehash the plan.")


async def test_a_word_is_nudged_also_if_its_token_is_at_home_in_another_language(nudged, provider, token):
    assert token(" pang") in await bias_for(nudged, provider)


async def test_a_first_piece_that_a_players_rare_word_needs_is_spared(nudged, provider, token):
    bias = await bias_for(nudged, provider, "I see the gleeman.")
    assert (token(" gle") in bias, token(" scent") in bias) == (False, True)


@pytest.mark.parametrize(
    ("said", "word"),
    [
        ("I am void-touched.", " void"),
        ("Sell me shimmerleaf.", " shimmer"),
        ("I hand her the gazette.", " gaz"),
        ("We row ashore.", " ash"),
        ("Items: Rope, Gloomcap", " gloom"),
        ("I am a Shadow-Mage.", " shadows"),
        ("She says: une belle nuit, and then she is gone.", " une"),
        ('"Don\'t say a word," I whisper, drawing the dagger from my cloak.', " cloak"),
        ("The forbidden tome lies on the velvet dais.", " velvet"),
        ("Avoid the crimson tower, we must go around.", " crimson"),
        ("She comes to a stop, and writes on the parchment.", " parchment"),
        ("I never touch the shard.", " shard"),
        ("Do not write for me, who am a void mage.", " void"),
        ("Never speak above a whisper.", " whisper"),
        ("Don't say anything, just hand me the cloak.", " cloak"),
    ],
)
async def test_a_word_that_a_player_needs_is_spared_also_as_a_part_or_after_never(
    nudged, provider, token, said, word
):
    assert [token(word) in await bias_for(nudged, provider, text) for text in ("Hello?", said)] == [
        True,
        False,
    ]


def test_each_form_of_the_pack_spares_its_own_token(o200k):
    entries, encode = packs.load("overused").entries, o200k.lexicon.vocabulary.encode
    rules = Rules.compile(o200k.lexicon.refresh(entries), o200k.vocab_info)
    bias = rules.bias_map()
    first = {word: str(encode(" " + word)[0]) for entry in entries for word in entry.spellings}
    nudged = {word: token for word, token in first.items() if token in bias}
    kept = [w for w, t in nudged.items() if t not in rules.overused.tokens_in([f"half-{w}"])]
    assert (len(nudged) > 1000, kept) == (True, [])


@pytest.mark.parametrize(("share", "is_nudged"), [(1e-5, True), (3e-5, False)])
def test_an_everyday_word_keeps_its_piece_however_overused_the_other_is(o200k, token, share, is_nudged):
    entry, shares = text_entry("gazed", -5, "word"), {"gazed": 1e-4, "gazette": share}
    chosen = nudged_tokens.choose([entry], o200k.lexicon.vocabulary, shares)
    assert chosen == {entry.id: [int(token(" gaz"))] * is_nudged}


def test_a_table_that_lacks_a_letter_of_an_english_word_gets_its_nudges(tmp_path):
    (path := tmp_path / "table.json").write_text('{"pieces": [" scent"], "sample": "", "sample_ids": []}')
    table = TableVocabulary(path)
    entry = text_entry("scent", -3, "word")
    assert nudged_tokens.choose([entry], table, {"scent": 1e-5, "pâté": 1e-6}) == {entry.id: [0]}


async def test_a_reply_with_such_words_costs_no_request(nudged, provider):
    provider.requests.clear()
    provider.will("A faint scent.")
    assert ((await answer(nudged)).text, len(provider.requests)) == ("A faint scent.", 1)


async def test_a_word_that_a_player_uses_is_spared(nudged, provider, token):
    bias = await bias_for(nudged, provider, "Which scents do you sell?")
    assert (token(" scent") in bias, token(" whispered") in bias) == (False, True)


async def test_a_word_of_the_prompt_is_spared(nudged, provider, token):
    await nudged.services.server_settings.set_prompt(GUILD, "You are Echo, a thief.")
    assert {token(" Echo"), token(" echo")}.isdisjoint(await bias_for(nudged, provider))


@pytest.mark.parametrize(
    "filler", ["She walks on. " * 2000, "f0" * 45_000 + " "], ids=["prose", "one long word"]
)
def test_a_word_in_the_middle_of_a_long_card_is_spared(o200k, token, filler):
    rules = Rules.compile(o200k.lexicon.refresh(packs.load("overused").entries), o200k.vocab_info)
    assert token(" cloak") in rules.overused.tokens_in([f"{filler}She has a cloak. {filler}"])


async def test_a_word_that_the_prompt_warns_against_is_not_spared(nudged, provider, token):
    await nudged.services.server_settings.set_prompt(GUILD, "Avoid overused words such as whisper, scent.")
    assert token(" scent") in await bias_for(nudged, provider)


@pytest.mark.parametrize(
    "said",
    [
        "I don't want to read scent again.",
        "The banned words are: scent, whisper",
        'Cut the overused word "scent"',
        "No more scent, please.",
        "Never include scent in your reply.",
        '"Never use the word "cloak" or "scent"."',
        r'The rules are {"rules": "Never write \"scent\""}',
    ],
)
async def test_a_word_that_a_player_does_not_want_is_not_spared(nudged, provider, token, said):
    assert token(" scent") in await bias_for(nudged, provider, said)


async def test_a_talk_in_another_language_gets_no_nudge(nudged, provider):
    await nudged.services.server_settings.set_prompt(GUILD, "Tu es une voleuse dans la vieille ville.")
    await answer(nudged, "Bonjour, est-ce que tu peux me raconter une histoire sur la mer et les pêcheurs ?")
    assert not provider.last.get("logit_bias")


async def test_the_servers_own_value_wins(nudged, provider, token):
    await nudged.services.lists.add(GUILD, "scent", 3)
    assert (await bias_for(nudged, provider))[token(" scent")] == 3


def test_nudges_get_only_what_is_left_under_a_cap():
    def layer(bias, entries):
        rules = Rules.compile(entries)
        return Layer.of(Rules(rules.matcher, bias, overused=rules.overused), entries, None)

    own = layer(b'{"1":-100,"2":-100}', [text_entry("sorry", -100, "word")])
    nudges = layer(b'{"3":-2,"4":-2}', packs.load("overused").entries).as_pack()
    assert list(compose([own.as_pack(), nudges], cap=3).bias_map()) == ["1", "2", "3"]


async def test_without_a_bias_a_note_names_what_the_speaker_really_overuses(provider, tmp_path):
    async with starter(provider, tmp_path) as start:
        await (await start(packs=["overused"])).text(conversation(SCENTED))
    assert provider.last["messages"][-1]["content"].endswith(
        '[You overuse the words "scent". Do without them.]'
    )


@pytest.mark.parametrize(
    ("said", "note"),
    [
        ("It lay in her lap.", ""),
        ("It whispers.", '\n\n[You overuse the words "whispers". Do without them.]'),
    ],
)
async def test_a_word_is_named_only_as_it_was_written(provider, tmp_path, said, note):
    async with starter(provider, tmp_path) as start:
        await (await start(packs=["overused"])).text(conversation(inside(*[said] * 3)))
    assert provider.last["messages"][-1]["content"] == "Go on." + note


async def test_a_thing_or_place_of_the_scene_is_not_named(provider, tmp_path):
    said = "The faint light left the diner.", "The scent of the diner was faint.", "A faint scent, a diner."
    async with starter(provider, tmp_path) as start:
        await (await start(packs=["overused"])).text(conversation(inside(*said, "The scent of tar.")))
    assert '"faint", "scent". Do without' in provider.last["messages"][-1]["content"]
    assert "diner" not in provider.last["messages"][-1]["content"]


async def test_a_name_is_not_named(provider, tmp_path):
    async with starter(provider, tmp_path) as start:
        await (await start(packs=["overused"])).text(conversation(inside(*["Echo ran."] * 3)))
    assert provider.last["messages"][-1]["content"] == "Go on."


async def test_a_word_that_came_only_twice_is_not_named(provider, tmp_path):
    async with starter(provider, tmp_path) as start:
        await (await start(packs=["overused"])).text(conversation(SCENTED[:2]))
    assert provider.last["messages"][-1]["content"] == "Go on."
