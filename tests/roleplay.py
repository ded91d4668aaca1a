"""Generated role-play Markdown, and an oracle for it that shares nothing with the bot's matcher.

The oracle renders with another project's parser of Discord's Markdown, and searches with plain regexes.
"""

import re

import discord_markdown
from hypothesis import strategies as st

TERMS = ["sorry", "deep breath", "well-worn", "smirks", "微笑", "a deep", "eye* glint*"]
PLAIN_WORDS = ["she", "nods", "the", "door", "shuts", "deeper", "breathe", "unsorry", "it's", "走吧"]
RISKY_WORDS = [
    *("sorry", "Sorry", "deep", "breath", "a", "well-worn", r"well\-worn", "smirks", "微笑", "eyes glint"),
    *("**so**rry", "so_sorry", "*sighs*Sorry"),
]
_LINK = ("[", "](https://example.com/a_b)")
_SPANS = [("*", "*"), ("**", "**"), ("__", "__"), ("~~", "~~"), ("||", "||"), _LINK]
_QUOTES = [('"', '"'), ("“", "”"), ("(", ")"), ("「", "」")]

lists = st.lists(st.sampled_from(TERMS), min_size=1, max_size=4, unique=True)


@st.composite
def _run(draw, words, spans, most=4):
    """Words and spans. A span may hold several sentences, but no span of its own sign."""
    text = ""
    for _ in range(draw(st.integers(1, most))):
        if text:
            text += draw(st.sampled_from([" ", " ", " ", ", ", ". ", ". ", "! "]))
        if spans and len(spans) > 6 and draw(st.integers(0, 2)) == 0:
            opener, closer = draw(st.sampled_from(spans))
            others = [span for span in spans if span[0][0] != opener[0]]
            inner = draw(_run([word for word in words if opener[0] not in word], others))
            text += opener + inner + draw(st.sampled_from(["", "."])) + closer
        else:
            text += draw(st.sampled_from(words))
    return text


@st.composite
def replies(draw, words=PLAIN_WORDS + RISKY_WORDS):
    """Every span in them is closed."""
    lines = [
        draw(st.sampled_from(["", "", "", "> ", "-# ", "## "]))
        + draw(_run(words, _SPANS + _QUOTES, 6))
        + draw(st.sampled_from([".", "", "?"]))
        for _ in range(draw(st.integers(1, 4)))
    ]
    return draw(st.sampled_from(["\n", "\n\n"])).join(lines)


def _leaves(node):
    """Each run of text that has one style, as the reader sees it. A block ends with a line break."""
    if isinstance(node, list):
        for child in node:
            yield from _leaves(child)
    elif isinstance(node, dict):
        value = node.get("value", node.get("content", node.get("text", node.get("items", []))))
        yield from [value] if isinstance(value, str) else _leaves(value)
        if node.get("type") in ("paragraph", "small", "heading"):
            yield "\n"


def rendered(text):
    """A change of style before a capital letter reads as a new word."""
    return re.sub(r"(?<=[a-z])\0+(?=[A-Z])", " ", "\0".join(_leaves(discord_markdown.parse(text)))).replace(
        "\0", ""
    )


def shows_a_ban(text, terms):
    seen = rendered(text).lower()
    sources = (re.escape(term).replace(r"\*", "[a-z]*").replace(r"\ ", r"\s+") for term in terms)
    return any(re.search(f"(?<![a-z]){s}(?![a-z])" if s.isascii() else s, seen) for s in sources)


def shows_markup(text):
    """Whether a mark has lost its partner, so that the reader sees it."""
    return bool(re.search(r"[*~|\[\]]|__|https", rendered(text)))


def is_balanced(text):
    seen = rendered(text)
    for opener, closer in _QUOTES:
        marks = "".join(mark for mark in seen if mark in (opener, closer))
        while opener + closer in marks:
            marks = marks.replace(opener + closer, "")
        if marks:
            return False
    return not shows_markup(text)
