"""Taking a sentence out, so that the spans and the lines around it stay as they were."""

from bot.bias.draft import Draft, Edit, Sentence
from bot.bias.matcher import Matcher
from bot.bias.scanner import Hit


def without(draft: Draft, sentence: Sentence) -> Edit:
    """The edit always shortens the text, so dropping comes to an end."""
    view, text, (start, end, _) = draft.view, draft.text, sentence
    for span in reversed(view.spans_at(end)):  # In scripts without spaces a closer can follow the end.
        if span.start >= start and text.startswith(span.closer, end):
            end += len(span.closer)
    closers, openers = view.marks_across(start, end)
    kept = max(draft.fixed, _without_space(text, start))
    before, after = text[kept:start], text[max(start, _without_space(text, end)) : end]
    if end == len(text) and draft.is_checked:
        gap, openers = "", ""
    elif "\n" not in after:
        gap = before + view.line_prefix(start)
    else:
        gap = max(before, after, key=lambda space: space.count("\n")) if kept else ""
        prefix = view.line_prefix(end)
        gap, end = gap + prefix, end + len(prefix)  # An opener belongs after the next line's own mark.
    marks = closers + gap + openers
    return Edit(kept, end, marks if len(marks) < end - kept else before)


def _without_space(text: str, end: int) -> int:
    while end and text[end - 1].isspace():
        end -= 1
    return end


class SentenceFilter:
    """Lets a text run on without the sentences that hold a ban. It asks no model."""

    def __init__(self, matcher: Matcher) -> None:
        self._draft = Draft(matcher, bans_only=True)
        self.shown = ""
        self.dropped: list[Hit] = []

    def feed(self, chunk: str, *, final: bool = False) -> None:
        draft = self._draft
        draft.add(chunk)
        draft.has_ended = final
        while True:
            if draft.hit and (sentence := draft.sentence(draft.hit)):
                self.dropped.append(draft.hit)
                draft.edit(without(draft, sentence))
            elif not draft.advance():
                break
        end = min(draft.safe, draft.view.sentence_start(draft.hit.start)) if draft.hit else draft.safe
        self.shown = draft.text[:end]
