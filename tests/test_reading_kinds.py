"""Files of filters, scripts and documents, and files that are no lists."""

import json
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from bot.bias.entries import MAX_PATTERNS
from bot.errors import UserError
from bot.patterns import replacements
from tests.test_reading import KINDS, SAVED, _reads_or_explains, reading, rows, with_value

FILES = Path(__file__).parent / "fixtures" / "files"


def file(name):
    return (FILES / name).read_text(encoding="utf-8")


def texts(content, **options):
    return [entry.text for entry in reading(content, **options).entries]


def bans(*terms):
    return [(term, -100) for term in terms]


def pattern(text):
    return text, -100, "pattern"


def script(find, replace, **fields):
    return {"scriptName": "Mine", "findRegex": find, "replaceString": replace, "placement": [2]} | fields


LISTS = {
    "table.md": bans("utilise", "a myriad of", "commence"),
    "annotated.md": bans("kaleidoscope", "symphony", "crescendo", "cacophony", "beacon"),
    "emoji-bullets.txt": bans("at the end of the day", "needless to say", "game changer"),
    "trigrams.json": list(
        map(pattern, ["voice ~ barely ~ whisper", "sent ~ chill ~ spine", "let ~ soft ~ sigh"])
    ),
    "quoted-numbers.yaml": [("sorry", -100), ("perhaps", -5), ("indeed", 2)],
    "id-pairs.txt": [(5432, 100), (413, -100)],
    "vale-rule.yml": [("myriad", -100), pattern(r"/\b(?:bustl(?:e|es|ing))\b/")],
    "regex-scripts.json": [pattern(r"/\b(his|her) optics\b/gi")],
    "match-objects.json": bans("darn", "darned", "dang it", "heck"),
    "automod-rule.json": [("darn", -100), pattern("gosh*"), pattern("/he+ck/"), ("goshawk", 0)],
}


@pytest.mark.parametrize("name", LISTS)
def test_each_kind_gives_its_entries_however_it_is_saved(name):
    assert {way: rows(save(file(name))) for way, save in SAVED.items()} == dict.fromkeys(SAVED, LISTS[name])


def test_no_ordinary_list_is_read_as_uncertain():
    contents = [*map(file, LISTS), *(content for content, _ in KINDS.values())]
    assert [content for content in contents if reading(content).doubt] == [KINDS["sections"][0]]


@pytest.mark.parametrize(
    "name",
    [
        "gptslop.yaml",
        "antislop-regexes.txt",
        "antislop-phrase-counts.json",
        "st-banned-strings-chinese-renwei.txt",
    ],
)
def test_no_real_list_is_read_as_uncertain(sample, name):
    assert reading(sample(name)).doubt == ""


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ({"admins": ["ann", "bo"], "channels": ["general"]}, "headings"),
        ("The door was shut tight.\nNobody had the right key.\nWe went home for tea.\n", "sentences"),
        ("[server]\nhost = here\nport = eighty\n", "settings"),
        ("import sys\ndef main():\n    count = 1\n    run()\n", "code"),
        ({"window_width": 800, "window_height": 600}, "settings"),
        ("ann,paris\nbo,rome\ncy,oslo\n", "table"),
        ("| Planet | Moons |\n|---|---|\n| Mars | two |\n", "column"),
        ({"utilise": "use"}, "replacement"),
    ],
)
def test_an_uncertain_reading_says_why(content, why):
    assert why in reading(content).doubt


LORE = {"keys": ["harbour"], "content": "Ships leave at dawn."}
STORY = (
    "The ferry was late, as ever, and the rain, thin and cold, kept on. Nobody\n"
    "on the quay spoke, though a dog, wet through, barked twice. At last a lamp\n"
    "showed, far out, and the crowd, glad of it, began to stir. We picked up\n"
    "our bags, one each, and went down the steps.\n"
)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (file("lorebook.json"), "lorebook"),
        ({"name": "Coast", "entries": [LORE] * 50}, "lorebook"),
        ({"spec": "lorebook_v3", "data": {"entries": [LORE]}}, "lorebook"),
        ([LORE], "lorebook"),
        ({"spec": "chara_card_v2", "data": {"tags": ["sea"], "character_book": {"entries": [LORE]}}}, "card"),
        ("name: Pilot\ngreeting: Hello there\ncontext: A pilot.\n", "card"),
        (file("sampler-overrides.yml"), "sampler preset"),
        (file("sampler-overrides.yml") + "dry_sequence_breakers:\n  override: [a, b]\n", "sampler preset"),
        ({"temperature": 1, "top_p": 0.9, "samplers": ["top_k"], "order": ["a"]}, "sampler preset"),
        ("temperature: 0.7\nmin_p: 0.05\n", "sampler preset"),
        ([{"role": "user", "content": "Hello"}], "chat log"),
        ('{"user_name": "A"}\n{"mes": "Hello", "is_user": true}\n', "chat log"),
        (STORY, "prose"),
        (STORY.replace("\n", " "), "prose"),
        ("渡轮又晚点了，雨一直下着，码头上没有人说话。远处终于亮起一盏灯，人群开始动了起来。\n" * 3, "prose"),
    ],
)
def test_a_file_that_is_no_list_is_refused_with_its_kind(content, kind):
    with pytest.raises(UserError, match=kind):
        reading(content)


def test_a_real_book_is_named_as_prose(sample):
    with pytest.raises(UserError, match="prose"):
        reading(sample("human-prose.txt"))


def test_sampler_overrides_give_only_their_bans():
    overrides = (
        "stop:\n  override: [User]\nbanned_strings:\n  override: [sorry]\nbanned_tokens:\n  override: [7]\n"
    )
    assert rows(overrides) == [("sorry", -100), (7, -100)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("delve (overused)\nbeacon # dull\ntapestry\n", ["delve", "beacon", "tapestry"]),
        ("delve - overused, dull\nbeacon — never a real one\n", ["delve", "beacon"]),
        ("- delve: overused\n- beacon: dull\n", ["delve", "beacon"]),
        ("Nouns:\n- delve (dull)\n- beacon: dull\n", ["delve", "beacon"]),
        (
            "Nouns:\n- **delve:** dull\n- `beacon`\n- [realm](http://a.example)\n",
            ["delve", "beacon", "realm"],
        ),
        ('1. "delve" - overused\n2. *beacon* (dull)\n', ["delve", "beacon"]),
        ("- [ ] delve\n- [x] beacon\n", ["delve", "beacon"]),
        ("– delve\n– beacon\n", ["delve", "beacon"]),
        ("Verbs: delve, embark\nNouns: realm, beacon\n", ["delve", "embark", "realm", "beacon"]),
        ("- Nouns\n  - realm\n  - beacon\n", ["realm", "beacon"]),
        ("## Banned\n- delve\n\n## Allowed\n- dig\n", ["delve"]),
        ("Banned words:\ndelve\nAllowed:\ndig\n", ["delve"]),
        ("❌ delve\n✅ dig\n", ["delve"]),
        ("😊\n✨\n🚀 🔥\n", ["😊", "✨", "🚀 🔥"]),
        ("delve / dive\nand/or\n24/7\n", ["delve", "dive", "and/or", "24/7"]),
        ("down his/her spine\nsmirk(s)\n", ["down his spine", "down her spine", "smirk", "smirks"]),
        ("a testament to [noun]\n{{char}} smirks\n", ["a testament to *", "* smirks"]),
        ("It is worth noting...\n...\n", ["It is worth noting", "..."]),
        ("- I'm sorry, but\n- well, well\n", ["I'm sorry, but", "well, well"]),
        ("- /a+b/ (dull)\n- `/c*d*e/`\n- eye* glint*\n", ["/a+b/", "/c*d*e/", "eye* glint*"]),
        ("delve 523\nrich tapestry 40\nbeacon 7\n", ["delve", "rich tapestry", "beacon"]),
        ('"delve (deeply)"\n"a -> b"\n', ["delve (deeply)", "a -> b"]),
        ("-\xa0delve,\xa0beacon\n- sure, here is\n", ["delve", "beacon", "sure, here is"]),
        ('- "delve" / "dive"\n- "realm" is dull\n', ["delve", "dive", "realm"]),
        ("delve (dull, long), realm, beacon", ["delve", "realm", "beacon"]),
        ("delve|dive\nrealm • beacon\nvery;\n", ["delve", "dive", "realm", "beacon", "very"]),
        ("# Mine\n```\n**Nouns**\nrealm\n[Verbs]\ndelve\n```\n", ["realm", "delve"]),
        (["delve (dull)", "Note: this"], ["delve", "Note: this"]),
    ],
)
def test_what_people_write_around_a_term_is_understood(content, expected):
    assert texts(content) == expected


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("not just X, but Y", "write `*`"),
        ("not only ... but also", "regex"),
        ("realm - dull", "double quotes"),
    ],
)
def test_a_row_that_could_never_match_is_skipped_with_its_remedy(line, remedy):
    ((place, reason),) = reading(f"delve\nbeacon\n{line}\n").skipped
    assert place == f"line 3 (`{line}`)"
    assert remedy in reason


def test_a_skipped_rows_text_is_short_and_harmless():
    ((place, _),) = reading([["ok", -1], ["a`b\n" + "c" * 300, -1]]).skipped
    assert place == f"row 2 (`a'b {'c' * 35}…`)"


@pytest.mark.parametrize(
    "content",
    [
        "| # | **Phrase** | Why | Better |\n|-|-|-|-|\n"
        "| 1 | utilise | long | use, try |\n| 2 | very | | (cut) |\n",
        "Avoid | Use instead\n--- | ---\nutilise | use / try\n\nDon't | Do\n-|-\nvery | (delete)\n",
        'Avoid,Use instead\nutilise,"use, try"\nvery,(omit)\n',
        "Instead of utilise, say use, try\nInstead of very, say (nothing)\n",
        "utilise -> use, try\nvery → (delete)\n",
        '"utilise" => "use", "try"\n"very" => (delete)\n',
    ],
)
def test_suggested_replacements_are_offered_and_not_applied(content):
    found = reading(content)
    assert [(e.text, e.replacement) for e in found.entries] == [("utilise", None), ("very", None)]
    assert [(e.text, e.replacement) for e in found.offered] == [("utilise", "use|try"), ("very", "")]


def test_a_table_too_long_for_the_markdown_parser_is_read_alike():
    table = "# Mine\n\n| Avoid | Use instead |\n|---|---|\n" + "".join(
        f"| `w{n}` | x |\n" for n in range(6000)
    )
    found = reading(table)
    assert [entry.text for entry in found.offered] == [f"w{n}" for n in range(6000)]


def test_ngrams_past_the_pattern_limit_stay_phrases():
    found = reading([[f"voice barely w{n}"] for n in range(MAX_PATTERNS + 20)])
    assert [entry.match for entry in found.entries] == ["pattern"] * MAX_PATTERNS + ["word"] * 20
    assert "last 20 phrases" in found.notes[-1]


@pytest.mark.parametrize(
    "content",
    [["game changer", "deep breath", "rich tapestry"] * 9, [["took a breath"], ["voice barely audible"]]],
)
def test_ordinary_phrases_get_no_gaps(content):
    assert {entry.match for entry in reading(content).entries} == {"word"}


@pytest.mark.parametrize(
    ("find", "replace", "text", "expected"),
    [
        ("/orbs/gi", "[{{match}}] $0", "orbs", "[orbs] orbs"),
        (r"/(?:a )(\w+) (?<thing>\w+)/", "$<thing> $1$7", "a red hat", "hat red"),
        ("bar", "a|b $& $$1", "bar", "a|b $& $"),
        ("orbs", "{{random::eyes}}", "orbs", "eyes"),
    ],
)
def test_a_regex_script_replaces_as_it_does_in_sillytavern(find, replace, text, expected):
    (entry,) = reading(script(find, replace)).entries
    written = replacements.result(
        entry.text, entry.replacement, text, is_regex=True, seed=0, begins_sentence=False
    )
    assert written == expected


def test_a_script_heeds_case_unless_its_flags_say_otherwise():
    assert texts([script("a", ""), script("/b/", ""), script("/c/mi", "")]) == ["/a/g", "/b/g", "/c/gi"]


@pytest.mark.parametrize(
    ("unusable", "cause"),
    [
        (script("a", "b", disabled=True), "switched off"),
        (script("a", "b", placement=[1]), "AI Output"),
        (script("a", "b", promptOnly=True), "only the prompt"),
        (script("/(?<=a)b/g", "c"), "look-around"),
        (script("a", "{{char}}"), "macro"),
        (script("a", "<b>a</b>"), "HTML"),
    ],
)
def test_a_script_that_cannot_act_is_skipped_by_name(unusable, cause):
    ((place, reason),) = reading([script("ok", "fine"), unusable]).skipped
    assert place == "script 2 (`Mine`)"
    assert cause in reason


SCRIPT_HOLDERS = [
    {"oai_settings": {"bias_presets": {}}, "extension_settings": {"regex": [script("a", "b")]}},
    {"spec": "chara_card_v2", "data": {"extensions": {"regex_scripts": [script("a", "b")]}}},
    {"prompt_order": [], "extensions": {"regex_scripts": [script("a", "b")]}},
]


@pytest.mark.parametrize("content", SCRIPT_HOLDERS)
def test_scripts_inside_other_files_are_read(content):
    assert [(e.text, e.replacement) for e in reading(content).entries] == [("/a/g", "b")]


SUBSTITUTION = "extends: substitution\nmessage: Use it\nswap:\n  github: GitHub\n  utili[sz]e: use\n"


def test_a_vale_substitution_replaces_and_heeds_case():
    assert [(e.text, e.replacement, e.case) for e in reading(SUBSTITUTION).entries] == [
        ("github", "GitHub", True),
        (r"/\b(?:utili[sz]e)\b/g", "use", False),
    ]


def test_automod_rules_that_are_off_add_nothing():
    rules = [{"enabled": on, "trigger_metadata": {"keyword_filter": [f"*{on}*"]}} for on in (True, False)]
    assert rows(rules) == [pattern("*True*")]


def test_a_star_in_a_match_object_repeats_its_letter():
    assert texts([{"match": "he*ck"}]) == [r"/\bhe+ck\b/"]


def test_the_meaning_of_the_numbers_is_reported():
    assert [reading([["a", n]]).numbers for n in (-5, 0.5, 300)] == ["bias", "multipliers", "counts"]


_DOCUMENTS = [
    *(
        yaml.safe_load(path.read_bytes())
        for path in sorted(FILES.iterdir())
        if path.suffix in (".json", ".yml")
    ),
    *SCRIPT_HOLDERS,
    yaml.safe_load(SUBSTITUTION),
    [{"id": "a", "text": "a", "value": -9, "hushword": {"case": True, "form_of": "a", "forms": ["b"]}}],
]


@given(with_value(_DOCUMENTS))
def test_any_value_in_any_place_gives_a_result_or_a_clear_error(documents):
    for changed in documents:
        _reads_or_explains(json.dumps(changed))
        _reads_or_explains(yaml.safe_dump(changed))


_PIECES = [
    *'\n\n\n |-*`"“():,/[]{}#>_~…❌X1',
    "- ",
    " -> ",
    "word",
    "Avoid",
    "| - | - |\n",
    "**",
    "  - ",
    ": ",
]


@given(
    st.lists(
        st.binary() | st.lists(st.sampled_from(_PIECES), max_size=25).map("".join), min_size=9, max_size=9
    )
)
def test_any_bytes_give_a_result_or_a_clear_error(contents):
    for content in contents:
        _reads_or_explains(content)
        with suppress(UserError):
            found = reading(content)
            assert len(found.places) == len(found.entries) > 0
