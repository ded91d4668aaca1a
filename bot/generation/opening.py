"""The first characters of a stream, where things come that are not the reply."""

_THINKING = (("<think>", "</think>"), ("<thinking>", "</thinking>"), ("<thought>", "</thought>"))
_LONE_TAG = "</think>"


class Opening:
    """Takes off a block of reasoning, and an echo of the text that the model was to continue.

    It decides by the text alone, so the result is the same however the stream is cut.
    """

    def __init__(self, kept: str) -> None:
        self._echo = kept.strip()
        self._buffer = ""
        self._closing_tag = ""
        self.is_over = False

    def feed(self, chunk: str) -> str:
        if self.is_over:
            return chunk
        self._buffer += chunk
        while True:
            if self._closing_tag:
                _, closed, rest = self._buffer.partition(self._closing_tag)
                if not closed:
                    self._buffer = self._buffer[-len(self._closing_tag) :]
                    return ""
                self._buffer, self._closing_tag = rest, ""
            start = self._buffer.lstrip()
            self._closing_tag = next((close for tag, close in _THINKING if start.startswith(tag)), "")
            if self._closing_tag:
                continue
            if self._echo and start.startswith(self._echo):
                self._buffer, self._echo = start.removeprefix(self._echo), ""
                continue
            if self._echo.startswith(start) or any(tag.startswith(start) for tag, _ in _THINKING):
                return ""
            return self.finish()

    def finish(self) -> str:
        if self.is_over or self._closing_tag:
            return ""
        self.is_over = True
        return self._buffer


class LateReasoning:
    """Finds a `</think>` that nothing opened: some chat templates put the opening tag in the prompt."""

    def __init__(self) -> None:
        self._text = ""
        self._was_found = False

    def after_it(self, chunk: str) -> str | None:
        """What follows the tag, if this chunk completes it."""
        if self._was_found:
            return None
        start = max(0, len(self._text) - len(_LONE_TAG))
        self._text += chunk
        place = self._text.find(_LONE_TAG, start)
        if place < 0 or "<think>" in self._text[:place] or self._text[:place].endswith("`"):
            return None
        self._was_found = True
        return self._text[place + len(_LONE_TAG) :]


def join(kept: str, first: str) -> str:
    """`kept` and the first text that follows it. The model never saw the white space that ends `kept`."""
    if not kept.strip():
        return first.lstrip()
    if first.lstrip()[:1] in tuple(".,;:!?") or (
        first[:1].isspace() and "\n" not in kept[len(kept.rstrip()) :]
    ):
        return kept.rstrip() + first
    return kept + first.lstrip()
