"""Each kind of list file, as tools write it and as people save it."""

import json
import math
import tracemalloc
from itertools import repeat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.bias.entries import id_entry, merge, text_entry
from bot.errors import UserError
from bot.presets.export import export
from bot.presets.reading import ReadOptions, read


def reading(content, **options):
    text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
    return read(text if isinstance(text, bytes) else text.encode(), ReadOptions(**options))


def rows(content, **options):
    """Returns the entries as tuples. A token id is a number, and a match other than `word` a third item."""
    return [
        (int(e.text), e.value)
        if e.kind == "token_id"
        else (e.text, e.value, e.match)[: 2 + (e.match != "word")]
        for e in reading(content, **options).entries
    ]


def tavern(*pairs):
    return [{"id": str(number), "text": text, "value": value} for number, (text, value) in enumerate(pairs)]


TWO = [("sorry", -100), ("deep breath", -5.5)]
BANS = [("sorry", -100), ("deep breath", -100)]
STORED = [
    {"text": text, "value": value, "kind": "text", "tokenizations": [{"token_ids": ["1"]}]}
    for text, value in TWO
]
KINDS = {
    "tavern list": (tavern(*TWO), TWO),
    "tavern ids": (tavern(("[1, 2]", -3)), [(1, -3), (2, -3)]),
    "tavern by token": (
        tavern((" And", -100), ("I", -9), (" deep breath", -5)),
        [(" And", -100, "exact"), ("I", -9, "exact"), ("deep breath", -5)],
    ),
    "tavern text preset": (
        {"temp": 1, "logit_bias": tavern(("{ re}", -2)), "banned_tokens": 'sorry\n"deep breath",\r\n[7]\n'},
        [(" re", -2, "exact"), *BANS, (7, -100)],
    ),
    "tavern NovelAI preset": (
        {"phrase_rep_pen": "off", "logit_bias": tavern(("hi", 0.5)), "banned_tokens": "{Sir}"},
        [("hi", 0.5), ("Sir", -100, "exact")],
    ),
    "tavern master export": ({"instruct": {}, "preset": {"temp": 1, "logit_bias": tavern(*TWO)}}, TWO),
    "tavern settings": (
        {
            "oai_settings": {
                "bias_preset_selected": "b",
                "bias_presets": {"a": tavern(("x", 1)), "b": tavern(*TWO)},
            }
        },
        TWO,
    ),
    "tavern settings for text": (
        {
            "main_api": "textgenerationwebui",
            "textgenerationwebui_settings": {"global_banned_tokens": '"sorry"'},
        },
        BANS[:1],
    ),
    "TomoriBot upload": ({"logit_biases": tavern(*TWO)}, TWO),
    "TomoriBot entry": ({"text": "sorry", "value": -100}, BANS[:1]),
    "TomoriBot config 1": ({"version": "1.0", "data": {"config": {"llm_logit_biases": STORED}}}, TWO),
    "TomoriBot config 2": ({"data": {"chat": {"llm_logit_biases": json.dumps(STORED)}}}, TWO),
    "OpenAI ids": ({"50256": -100, "0": 5}, [(50256, -100), (0, 5)]),
    "OpenAI words": (dict(TWO), TWO),
    "OpenAI body": ({"model": "m", "messages": [], "logit_bias": {"9": 1}}, [(9, 1)]),
    "llama.cpp pairs": (
        [[15043, 1.0], [7, False], ["Hello", -0.5]],
        [(15043, 1), (7, -100), ("Hello", -0.5)],
    ),
    "llama.cpp body": ({"prompt": "", "logit_bias": [[7, False]]}, [(7, -100)]),
    "llama.cpp flags": ("llama-cli -m a.gguf --logit-bias 15043+1 \\\n -l 2-inf", [(15043, 1), (2, -100)]),
    "KoboldCpp body": ({"prompt": "", "banned_tokens": ["sorry", "deep breath"]}, BANS),
    "KoboldAI Lite": (
        {
            "gamestarted": True,
            "savedsettings": {"logitbiasdict": {"3": -2}, "tokenbans": "sorry||$||deep breath"},
        },
        [(3, -2), *BANS],
    ),
    "RisuAI": (
        [["sorry", -101], ["[[12]]", 4], ["\\n", -1]],
        [("sorry", -100), (12, 4), ("\n", -1, "exact")],
    ),
    "RisuAI card": ({"spec": "chara_card_v3", "data": {"extensions": {"risuai": {"bias": TWO}}}}, TWO),
    "NovelAI groups": (
        {
            "phraseBiasGroups": [
                {"bias": 0.07, "phrases": [{"sequence": "witch", "type": 2}, {"sequence": "1,2", "type": 1}]},
                {"bias": 1, "enabled": False, "phrases": [{"sequence": "off", "type": 2}]},
            ],
            "bannedSequenceGroups": [{"sequences": [{"sequence": " Sir", "type": 0}]}],
        },
        [("witch", 0.07), (" Sir", -100, "exact")],
    ),
    "multipliers": ([["sorry", 0.03125], ["deep breath", 0]], [("sorry", -3.4657), BANS[1]]),
    "counts": ([["sorry", 28671], ["deep breath", 3]], BANS),
    "placeholders": ([["sorry", 1], ["deep breath", 1]], BANS),
    "one-string rows": ([["sorry"], ["deep breath"]], BANS),
    "strings": (["sorry", "deep breath"], BANS),
    "regex list": (
        '"(?i)not [^.]{3,60} but",\n"each\\s+one"',
        [("/(?i)not [^.]{3,60} but/", -100, "pattern"), ("/each\\s+one/", -100, "pattern")],
    ),
    "auto-antislop": (
        "extra_slop_phrases_to_ban:\n  - sorry\n"
        "extra_regex_patterns: ['a+b']\nwhitelist_strings:\n  - fine\n",
        [BANS[0], ("/a+b/", -100, "pattern")],
    ),
    "YAML": ("slop:\n  - sorry\n  - deep breath\n  - no\n", [*BANS, ("no", -100)]),
    "bare YAML": ("- sorry\n- deep breath\n", BANS),
    "YAML map": ("sorry: -100\ndeep breath: -5.5\n", TWO),
    "lines": ("sorry\ndeep breath\n", BANS),
    "quoted": ('"sorry", "deep breath",\n"well, well"\n', [*BANS, ("well, well", -100)]),
    "commas": ("sorry, deep breath", BANS),
    "CSV": ("term,bias\nsorry,-100\ndeep breath,-5.5\n", TWO),
    "TSV without a header": ("sorry\t-100\ndeep breath\t-5.5\n", TWO),
    "CSV without numbers": ("word,reason\nsorry,dull\ndeep breath,slop\n", BANS),
    "CSV of one column": ("Phrase\nsorry\ndeep breath\n", BANS),
    "CSV with remarks": ("sorry,-100,dull\ndeep breath,-5.5,slop\n", TWO),
    "CSV, numbers first": ("-100,sorry\n-5.5,deep breath\n", TWO),
    "CSV of ids": ("15043,-100\n7,2\n", [(15043, -100), (7, 2)]),
    "CSV of values that are counts": ("phrase,value\nsorry,523\ndeep breath,3\n", BANS),
    "lines with values": ("sorry\ndeep breath -5.5\nhi=+2\n", [*TWO, ("hi", 2)]),
    "lines of commas": ("# Mine\nsorry, deep breath\na,b\n", [*BANS, ("a", -100), ("b", -100)]),
    "lines with a comma": ("Bans:\nsorry\nwell, well\n", [BANS[0], ("well, well", -100)]),
    "semicolons": ("sorry; deep breath", BANS),
    "quoted with remarks": ('"sorry", // dull\n"deep breath" # slop\n', BANS),
    "wildcards": ("eye* glint*\n*sighs*\n", [("eye* glint*", -100, "pattern"), ("*sighs*", -100)]),
    "counts with a year": ({"sorry": 523, "deep breath": 3, "1984": 5}, [*BANS, ("1984", -100)]),
    "records": ([{"text": "hi", "Logit_Bias": 5}, {"text": "sorry"}], [("hi", 5), BANS[0]]),
    "records of multipliers": ([{"phrase": "sorry", "value": 0.03125}], [("sorry", -3.4657)]),
    "sections": ("disallowed: [sorry]\nboost: [hi]\nby_genre:\n  dialogue_tags: [deep breath]\n", BANS),
    "CSV of counts": ("count,word\n12,sorry\n7,deep breath\n", BANS),
}
SAVED = {
    "clean": lambda text: text.encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "blank rows": lambda text: ("\n" + text.replace("\n", "\n\n") + "\n\n").encode(),
    "Unicode minus": lambda text: text.replace("-100", "−100").replace("-5.5", "−5.5").encode(),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_file_is_read_however_it_is_saved(kind):
    content, expected = KINDS[kind]
    text = content if isinstance(content, str) else json.dumps(content, indent=1)
    assert {way: rows(save(text)) for way, save in SAVED.items()} == dict.fromkeys(SAVED, expected)


@pytest.mark.parametrize(
    "text",
    [
        '[{"text": "sorry", "value": "-100",}, {"text": "deep breath", "value": "-5,5"},]',
        "[{“text”: “sorry”, “value”: -100}, {“text”: “deep breath”, “value”: -5.5}]",
        '// mine\n{"sorry": -100, /* mild */ "deep breath": -5.5}',
        '```json\n{"sorry": -100, "deep breath": -5.5}\n```',
        "My list\n\nTerm;Bias\nsorry;-100\n;\ndeep breath;-5,5\n",
        'sep=,\n"Bias","Word","Note"\n"-100","sorry","x"\n"-5.5","deep breath",""\n',
        "| term | bias |\n|---|---|\n| sorry | -100 |\n| deep breath | -5.5 |\n",
        "sorry\t(100)\ndeep breath\t－５.５\nTotal\t-105.5\n",
        'My list\n\n{\n"sorry": -100,\n"deep breath": -5.5\n}\n',
        '"logit_bias": {"sorry": -100, "deep breath": -5.5},',
        "My list\nsorry;-100\ndeep breath;-5,5\n",
    ],
)
def test_files_that_people_have_edited_are_read(text):
    assert rows(text) == TWO


def test_options_override_the_file():
    assert rows([["a", 0.5]], bias=-7) == rows("a", bias=-7) == [("a", -7)]
    assert rows(tavern(("a", -1)), bias=-7, match="tokens") == [("a", -1, "tokens")]
    assert rows([["a", 5]], numbers="bias") == [("a", 5)]
    assert rows(KINDS["tavern settings"][0], list_name="A") == [("x", 1)]


@given(
    st.lists(st.floats(0, 1e6) | st.integers(0, 500), min_size=1), st.sampled_from(["pairs", "map", "table"])
)
def test_a_list_of_positive_numbers_never_becomes_a_positive_bias(values, shape):
    pairs = [[f"word{'s' * place}", value] for place, value in enumerate(values)]
    content = {"pairs": pairs, "map": dict(pairs), "table": "".join(f"{t}\t{v}\n" for t, v in pairs)}[shape]
    if any(values):
        found = reading(content)
        assert all(entry.value <= 0 for entry in found.entries)
        assert "`numbers:bias`" in found.notes[-1]


def test_a_bad_row_is_skipped_by_number_and_the_rest_is_read():
    found = reading(
        tavern(("ok", -1), ("nan", math.nan), ("a\0", -1), ("x" * 201, -1), ("heading", 0), (None, 1))
    )
    assert [entry.text for entry in found.entries] == ["ok"]
    causes = zip(
        found.skipped, ["not a number", "NUL", "201 characters", "bias is 0", "no text"], strict=True
    )
    assert [skip.place[:5] for skip, cause in causes if cause in skip.reason] == [
        f"row {n}" for n in range(2, 7)
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            {"chat_completion_source": "openai", "bias_preset_selected": "Mine"},
            "refers to `Mine`.*Export preset",
        ),
        ({"spec": "chara_card_v2", "data": {"name": "A"}}, "character card.*/character import"),
        (b"\x89PNG\r\n\x1a\n", "character card"),
        (bytes(range(1, 256)), "encrypted preset.*bias.json"),
        ({"parameters": {"bad_words_ids": [[1, 2]]}}, "NovelAI's own vocabulary"),
        ({"instruct": {}}, "Text Completion Preset section"),
        ({"name": "app", "version": "1.0", "private": True}, "no list"),
        ('[\n{"text": "a", "value": 1}\n{"text": "b"}]', "broken at line 3"),
        ("slop:\n  - a\n - 'b\n", "broken at line 3"),
        ("ok\ncafé\n".encode("cp1252"), "Line 2 is not UTF-8"),
        ("<!DOCTYPE html><html>", "web page"),
        ("It was the best of times and it was the worst of times and so on and on.\n" * 3, "prose"),
        ("", "empty"),
        ("[]", "no rows"),
    ],
)
def test_a_file_with_nothing_to_import_says_why(content, cause):
    with pytest.raises(UserError, match=cause):
        reading(content)


_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
TOO_MUCH = {
    "size": (lambda: b"a" * (8 * 2**20 + 1), "limit is 8 MiB"),
    "JSON depth": (lambda: b"[" * 100_000, "nested"),
    "YAML depth": (lambda: b"a: " + b"[" * 100_000, "nested"),
    "aliases": (lambda: _BOMB.encode(), "alias"),
    "JSON values": (lambda: b"[" + b"[]," * 2_000_000 + b"]", "too many rows"),
    "YAML items": (lambda: b"slop:\n" + b"- a\n" * 2_000_000, "too many rows"),
    "lines": (lambda: b"a\n" * 4_000_000, "too many rows"),
    "terms": (lambda: b"a," * 4_000_000, "too many rows"),
}


@pytest.mark.parametrize(("make", "cause"), TOO_MUCH.values(), ids=TOO_MUCH)
def test_too_much_is_refused_in_bounded_memory(make, cause):
    data = make()
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match=cause):
            reading(data)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "count", "match", "check"),
    [
        ("st-banned-strings-chinese-renwei.txt", 33, "word", lambda value: value == -100),
        ("koboldcpp-request-chinese-renwei.json", 33, "word", lambda value: value == -100),
        ("antislop-prob-adjustments.json", 517, "word", lambda value: -100 < value < 0),
        ("antislop-phrase-counts.json", 2500, "word", lambda value: value == -100),
        ("antislop-regexes.txt", 3, "pattern", lambda value: value == -100),
        ("gptslop.yaml", 5, "word", lambda value: value == -100),
    ],
)
def test_real_files_give_their_entries(sample, name, count, match, check):
    entries = reading(sample(name)).entries
    assert len(entries) == count
    assert all(entry.match == match and check(entry.value) for entry in entries)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("st-settings-default.json", "Anti-bond"),
        ("st-chat-preset-default.json", "only names its list"),
        ("novelai-native-20BC.preset", "own vocabulary"),
    ],
)
def test_real_files_with_nothing_to_import_are_refused(sample, name, cause):
    with pytest.raises(UserError, match=cause):
        reading(sample(name))


def _paths(node, path=()):
    yield path
    for key in range(len(node)) if isinstance(node, list) else node if isinstance(node, dict) else ():
        yield from _paths(node[key], (*path, key))


def _with(node, path, value):
    if not path:
        return value
    node = node.copy()
    node[path[0]] = _with(node[path[0]], path[1:], value)
    return node


def _reads_or_explains(data):
    try:
        outcome = export(reading(data).entries, "hushword", None).content
    except UserError as error:
        outcome = str(error).encode()  # Discord could not be sent a lone surrogate.
    assert outcome


_DOCUMENTS = [
    json.loads(json.dumps(content)) for content, _ in KINDS.values() if not isinstance(content, str)
]
_TEXTS = [content if isinstance(content, str) else json.dumps(content) for content, _ in KINDS.values()]
_odd_text = st.text(st.characters() | st.sampled_from('\ud800\0[]{}/"²1,'), max_size=8)
_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | _odd_text | st.just(10**400),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_odd_text, inner, max_size=3),
    max_leaves=5,
)


def with_value(documents):
    """Draws the documents, each with one odd value in a place of its own."""
    paths = st.tuples(*(st.sampled_from(list(_paths(document))) for document in documents))
    return st.builds(lambda paths, value: [*map(_with, documents, paths, repeat(value))], paths, _values)


@given(with_value(_DOCUMENTS))
def test_any_value_in_any_place_gives_a_result_or_a_clear_error(documents):
    for document in documents:
        _reads_or_explains(json.dumps(document))


@given(
    st.integers(0, 300),
    st.integers(0, 5),
    st.binary(max_size=4) | st.text('\n\t,;:"[]{}-&*!?|#²', max_size=4).map(str.encode),
)
def test_any_damage_gives_a_result_or_a_clear_error(position, cut, patch):
    for text in map(str.encode, _TEXTS):
        at = position % len(text)
        _reads_or_explains(text[:at] + patch + text[at + cut :])


ALL_SORTS = [
    text_entry("sorry", -100, "word"),
    text_entry('say "hi", you', -2.5, "tokens"),
    text_entry(" And\n", 3, "exact"),
    text_entry("[1]", 0, "word"),
    text_entry("eye* glint*", -100, "pattern"),
    id_entry(0, -100),
]


def test_our_own_export_reads_back_unchanged(o200k):
    entries = o200k.lexicon.refresh(ALL_SORTS)
    exported = export(entries, "hushword", o200k.vocab_info)
    found = reading(exported.content).entries
    assert merge(entries, found, drop_others=True).unchanged == entries
    assert (found[-1].origin, exported.losses) == (entries[-1].origin, [])


def test_the_other_exports_say_what_they_lose(o200k):
    entries = o200k.lexicon.refresh(ALL_SORTS)
    files = {
        form: export(entries, form, o200k.vocab_info)
        for form in ("sillytavern", "openai", "llamacpp", "text")
    }
    lost = {"sillytavern": "patterns", "openai": "o200k_base", "llamacpp": "no token", "text": "no negative"}
    assert [form for form, what in lost.items() if what not in " ".join(files[form].losses)] == []
    array = json.loads(files["sillytavern"].content)
    assert [(row["text"], row["value"]) for row in array[::4]] == [("sorry", -100), ("[0]", -100)]
    assert json.loads(files["openai"].content)["23045"] == -100
    assert [23045, False] in json.loads(files["llamacpp"].content)
    assert rows(files["openai"].content) == rows(files["llamacpp"].content)
    assert rows(files["text"].content) == [
        ("sorry", -100),
        ('say "hi", you', -100),
        ("eye* glint*", -100, "pattern"),
        (0, -100),
    ]
