import re
from itertools import product
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.bias.entries import text_entry
from bot.matching.matcher import Matcher
from bot.matching.scanner import Scanner, all_hits
from bot.text.words import UNIT, fold, units
from bot.vocab import english


def matcher(*terms, value=-100):
    def match(term):
        return "pattern" if re.search(r"^/|\w\*|\* \w", term) else "word"

    return Matcher([text_entry(term, value, match(term)) for term in terms], english.ranks())


@pytest.mark.parametrize(
    ("term", "text", "hit"),
    [
        ("sorry", "So SORRY!", "SORRY"),
        ("sorry", "ｓｏｒｒｙ", "ｓｏｒｒｙ"),
        ("sorry", "𝐬𝐨𝐫𝐫𝐲.", "𝐬𝐨𝐫𝐫𝐲"),
        ("sorry", "so\u200brr\u00ady", "so\u200brr\u00ady"),
        ("sorry", "I'm **so**rry", "so**rry"),
        ("sorry", "_sorry_", "sorry"),
        ("sorry", "so~~rr~~y", "so~~rr~~y"),
        ("sorry", "a|sorry|b", "sorry"),
        ("I'm sorry", "I’m\n  *sorry*", "I’m\n  *sorry"),
        ("deep breath", "> A deep\n> breath", "deep\n> breath"),
        (">", "a\n> b", ">"),
        ("don't", "donʼt", "donʼt"),
        ("café", "cafe\u0301!", "cafe\u0301"),
        ("việt", "vi\u00ea\u0323t", "vi\u00ea\u0323t"),
        ("straße", "STRASSE", "STRASSE"),
        ("Elara", "Elara's", "Elara"),
        ("一丝", "眼中闪过一丝笑", "一丝"),
        ("AI", "我是AI助手", "AI"),
        ("ごめん", "あごめんね", "ごめん"),
        ("—", "a—b", "—"),
        ("...", "well… no", "…"),
        ("*", "a *b*", "*"),
        (":|", "hm :| hm", ":|"),
        ("eye* glint*", "Her Eyes\nglinted.", "Eyes\nglinted"),
        ("a * breath", "a shaky breath", "a shaky breath"),
        ("眼中*一丝", "他眼中闪过一丝笑", "眼中闪过一丝"),
        ("/not [^.]{3,20} but/", "Fine. It is NOT *red* but blue.", "NOT *red* but"),
        ("/^it's/", "Fine. It’s so.", "It’s"),
        ("sorry", "*sighs*Sorry, no.", "Sorry"),
        ("sorry", "*she looks up*sorry", "sorry"),
        ("sorry", "Sorry*sighs*", "Sorry"),
        ("sorry", "*sighs*S**orry**", "S**orry"),
        ("deep breath", "*nods*deep breath*nods*", "deep breath"),
        ("/^sorry$/", "*Sorry*", "Sorry"),
        (r"/\bsorry\b/", "It was so_sorry.", "sorry"),
        ("sorry", "It was #sorry_not_sorry all over.", "sorry"),
        ("butter", "a butter_fly", "butter"),
        ("deep breath", "A [deep](https://example.com) breath.", "deep](https://example.com) breath"),
        ("deep breath", "A deep [breath](<https://a.b/c_(d)>).", "deep [breath"),
        ("well-worn", r"A well\-worn path.", r"well\-worn"),
        ("deep breath", "-# a deep\n-# breath", "deep\n-# breath"),
        ("deep breath", "> ## a deep\n> ## breath", "deep\n> ## breath"),
        ("#", "# Title", "#"),
        ("example", "`[an example](https://a.com)`", "example"),
        ("example", "See https://example.com", None),
        ("/^Ah,/", '"Ah, you came."', "Ah,"),
        ("/^Ah,/", "Yes. *“Ah, you came.”*", "Ah,"),
        ("/^Ah,/", "And ah, you came.", None),
        ("/(?s-i:sorry)/", "SORRY, Tom. *SORRY*, Ann. So **so**rry.", "so**rry"),
        ("example", "See [this](https://example.com).", None),
        ("deep breath", "A [deep](no link) breath.", None),
        ("deep breath", "A deep -# breath.", None),
        ("sorry", "<:sorry_face:1234>", None),
        ("butter", "a **butter**fly", None),
        ("hi", "this high", None),
        ("hi", "t**hi**s", None),
        ("cafe", "café", None),
        ("か", "が", None),
        ("да", "когда", None),
        (":|", "time: now", None),
        ("eye* glint*", "eyes, glinting", None),
        ("a * breath", "a , breath", None),
        ("/not .* but/", "It is not. But it was, but no.", None),
    ],
)
def test_a_term_hits_the_spellings_that_it_should_and_no_others(term, text, hit):
    scanner = Scanner(matcher(term))
    found = next(filter(None, map(scanner.feed, text)), None) or scanner.feed("", final=True)
    assert (found and text[found.start : found.end]) == hit


def test_only_strong_entries_that_are_not_exact_are_checked():
    entries = [text_entry("a", -10, "word"), text_entry("b", -9.9, "word"), text_entry("c", -100, "exact")]
    assert [hit.entry_id for hit in all_hits(Matcher(entries), "a b c")] == [entries[0].id]


@pytest.mark.parametrize(
    ("terms", "text", "shown"),
    [
        (["sorry"], "I am so", "I am "),
        (["sorry"], "I am sorry", "I am "),
        (["sorry"], "I am sol", "I am sol"),
        (["sorry"], "I am so ", "I am so "),
        (["deep breath"], "a deep ", "a "),
        (["deep breath"], "a deep s", "a deep s"),
        (["/x{9}/"], "One. Two is", "One. "),
        ([], "anything", "anything"),
    ],
)
def test_only_the_tail_that_could_become_a_hit_is_held(terms, text, shown):
    scanner = Scanner(matcher(*terms))
    assert scanner.feed(text) is None
    assert text[: scanner.safe] == shown


# A small alphabet, so that hits, near misses and tricks are all common.
WORDS = ["hi", "this", "his", "sor", "ry", "sorry", "a", "deep", "breath", "it's", "中", "文"]
TRICKS = [" ", " ", " ", "  ", "\n", ". ", ", ", "。", "*", "**", "\u200b", "—", "HI", "ＲＹ", "it’s", "```"]
TERMS = [
    "hi",
    "sorry",
    "a deep breath",
    "deep a",
    "it's",
    "中文",
    "—",
    "hi. a",
    "*",
    "sor* a",
    "/a d.{1,9}h/",
]
texts = st.lists(st.sampled_from(WORDS + TRICKS), max_size=40).map("".join)
lists = st.lists(st.sampled_from(TERMS), min_size=1, max_size=4, unique=True)


_seeds, _cut_counts = st.integers(0, 1 << 16), st.sampled_from([0, 1, 2, 3, 5, 8, 13, 30, 200])


@st.composite
def streams(draw, source=texts):
    text = draw(source)
    # One draw for each cut would take longer than most tests do.
    cuts = sorted(Random(draw(_seeds)).choices(range(len(text) + 1), k=min(len(text), draw(_cut_counts))))
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def shows_a_ban(text, terms):
    """A second, naive reading of the rules, for this alphabet alone."""
    plain = re.sub("[*`\u200b]", "", text).replace("ＲＹ", "ry").replace("’", "'").lower()
    plain = plain.replace("ｒ", "r").replace("ｙ", "y")
    for term in terms:
        if term == "*":
            found = "*" in text
        elif term.startswith("/"):
            sentences = re.split(r"(?<=\.)[*]*\s|[。\n]", text.lower())
            found = any(re.search(term[1:-1], sentence) for sentence in sentences)
        else:
            source = re.escape(term).replace(r"\*", "[a-z]*").replace(r"\ ", r"\s+")
            found = re.search(rf"(?<![a-z]){source}(?![a-z])" if term.isascii() else source, plain)
        if found:
            return True
    return False


wild = st.text(st.sampled_from("hiHI a*_~|.。\n\u200b\u0301\u0323ê…ʼß中文か\u3099ﬁ—"), max_size=30) | st.text(
    max_size=20
)


@given(lists | st.just(["ệ", "ss", "...", "が", "h'i", "~~", "fi", "h*"]), streams(texts | wild))
def test_the_result_does_not_depend_on_how_the_stream_is_chunked(terms, chunks):
    compiled, text = matcher(*terms), "".join(chunks)
    scanner = Scanner(compiled)
    first = next(filter(None, map(scanner.feed, chunks)), None) or scanner.feed("", final=True)
    assert first == Scanner(compiled).feed(text, final=True)


def test_a_wildcard_holds_text_back_only_while_its_first_words_fit():
    scanner = Scanner(Matcher([text_entry("it was not * at all", -100, "pattern")]))
    scanner.feed("So it was not ")
    assert scanner.text[: scanner.safe] == "So "
    scanner = Scanner(Matcher([text_entry("it was not * at all", -100, "pattern")]))
    scanner.feed("So it rained all day ")
    assert scanner.text[: scanner.safe] == "So it rained all day"


def check_units(text):
    expected = [(fold(unit[0]), *unit.span()) for unit in UNIT.finditer(text)]
    assert list(zip(*units(text), strict=True)) == expected


@given(st.text(st.characters(max_codepoint=127), min_size=1, max_size=8) | st.text("aZ9 .,'-{}^", min_size=1))
def test_the_fast_path_for_plain_text_gives_the_same_units(text):
    check_units(text)


def test_the_fast_path_gives_the_same_units_for_every_character_and_order_of_marks():
    each_character = (f"a{chr(code)}Z {chr(code)}" for code in range(128))
    for text in (*each_character, *map("".join, product("a .*~\0", repeat=5))):
        check_units(text)
