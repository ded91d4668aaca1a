"""A reply's text as messages that fit, with its code fences whole."""

import re

from bot.bias.text import SENTENCE_END, UNIT
from bot.ui.respond import MESSAGE_LIMIT, fit

_FENCE = re.compile(r"```(?:[\w+#.-]{1,20}(?=\n))?")
_CLOSE = "\n```"


def split(text: str, limit: int = MESSAGE_LIMIT) -> list[str]:
    """A block that fits in one message is moved there whole; a longer one is closed and reopened."""
    pages = []
    text = text.strip()
    while fit(closed(text), limit) != closed(text):
        cut = _cut(fit(text, limit - len(_CLOSE)))
        page, rest = text[:cut], text[cut:]
        pages.append(closed(page.rstrip()))
        fence = _open_fence(page)
        if fence and rest.lstrip().startswith("```"):
            fence, rest = None, rest.lstrip().removeprefix("```")
        text = f"{fence[0]}\n{rest}" if fence else rest.lstrip()
    return [*pages, closed(text)] if text else pages


def closed(text: str) -> str:
    return text + _CLOSE if _open_fence(text) else text


def _open_fence(text: str) -> re.Match[str] | None:
    fences = list(_FENCE.finditer(text))
    return fences[-1] if len(fences) % 2 else None


def _cut(window: str) -> int:
    fence = _open_fence(window)
    if fence and fence.start():
        return fence.start()
    half = len(window) // 2
    sentences = [] if fence else [end.end() for end in SENTENCE_END.finditer(window, half)]
    paragraph, line, space = (window.rfind(gap, half) + 1 for gap in ("\n\n", "\n", " "))
    if cut := paragraph or line or max(sentences, default=0) or space:
        return cut
    # No gap: between two units, so that no half of a word stands alone; if there is only one, anywhere.
    last = max((unit.start() for unit in UNIT.finditer(window)), default=0)
    return last if last > (fence.end() + 1 if fence else 0) else len(window)
