"""The last resort: let a stream run on, and drop each sentence that holds a ban."""

from bot.bias.matcher import Matcher
from bot.bias.scanner import Hit, Scanner
from bot.bias.text import SENTENCE_END, sentence_start


class Sieve:
    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._scanner = Scanner(matcher, bans_only=True)
        self._doomed: tuple[str, Hit] | None = None  # The text so far, while a hit's sentence runs on.
        self.shown = ""
        self.dropped: list[Hit] = []

    def feed(self, chunk: str, *, final: bool = False) -> None:
        while True:
            if self._doomed is None:
                hit = self._scanner.feed(chunk, final=final)
                if hit is None:
                    self.shown = self._scanner.text[: self._scanner.safe]
                    return
                self.dropped.append(hit)
                text = self._scanner.text
            else:
                text, hit = self._doomed[0] + chunk, self._doomed[1]
            start = sentence_start(text, hit.start)
            end = next((m.end() for m in SENTENCE_END.finditer(text, start) if m.end() >= hit.end), None)
            if end is None and not final:
                self._doomed, self.shown = (text, hit), self.shown[:start]
                return
            # What is left is read again from its beginning: the two sides of the gap may form a ban.
            chunk = text[:start] if end is None else _close_gap(text, start, end, hit)
            self._doomed, self._scanner = None, Scanner(self._matcher, bans_only=True)


def _close_gap(text: str, start: int, end: int, hit: Hit) -> str:
    """A paragraph break after the dropped sentence survives it."""
    kept, space = text[:start], text[max(hit.end, len(text[:end].rstrip())) : end]
    if "\n" in space and kept.strip() and not kept.endswith("\n"):
        kept = kept.rstrip() + space
    return kept + text[end:]
