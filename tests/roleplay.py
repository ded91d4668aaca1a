"""Generated role-play Markdown, and an oracle for it that shares nothing with the bot's matcher.

The oracle renders with another project's parser of Discord's Markdown, and searches with plain regexes.
"""

import re
from functools import cache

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


@cache
def one_of(*options):
    """Returns a strategy that is built once. Building one costs more than drawing from it."""
    return st.sampled_from(options)


def _run(draw, words, spans, most=4):
    """Draws words and spans. A span may hold several sentences, but no span with its own mark."""
    text = ""
    for _ in range(draw(one_of(*range(1, most + 1)))):
        if text:
            text += draw(one_of(" ", " ", " ", ", ", ". ", ". ", "! "))
        if len(spans) > 6 and draw(one_of(True, False, False)):
            opener, closer = draw(one_of(*spans))
            others = [span for span in spans if span[0][0] != opener[0]]
            inner = _run(draw, [word for word in words if opener[0] not in word], others)
            text += opener + inner + draw(one_of("", ".")) + closer
        else:
            text += draw(one_of(*words))
    return text


@st.composite
def replies(draw, words=PLAIN_WORDS + RISKY_WORDS):
    """Draws a reply in which every span is closed."""
    lines = [
        draw(one_of("", "", "", "> ", "-# ", "## "))
        + _run(draw, words, _SPANS + _QUOTES, 6)
        + draw(one_of(".", "", "?"))
        for _ in range(draw(one_of(1, 2, 3, 4)))
    ]
    return draw(one_of("\n", "\n\n")).join(lines)


def _leaves(node):
    """Yields each run of visible text that has one style. A block ends with a line break."""
    if isinstance(node, list):
        for child in node:
            yield from _leaves(child)
    elif isinstance(node, dict):
        value = node.get("value", node.get("content", node.get("text", node.get("items", []))))
        yield from [value] if isinstance(value, str) else _leaves(value)
        if node.get("type") in ("paragraph", "small", "heading"):
            yield "\n"


def rendered(text):
    """Returns the visible text. A change of style before a capital letter reads as a new word."""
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
