"""Joins one request's text to another's. A model may repeat itself at the joint, or begin again."""

import re
from difflib import SequenceMatcher
from itertools import pairwise

from bot.editing.draft import Edit
from bot.text.view import View
from bot.text.words import is_unspaced

_REPEATED_SENTENCES = 20  # A model may repeat all that was kept, or up to this many of its last sentences.
_COMPARED_SENTENCES = 2
_COMPARED_CHARACTERS = 400
_ALIKE = 0.7
_ATTACHED = re.compile(r"[.,;:!?…]+(?!\w)|['’](?:s|t|d|m|re|ve|ll)\b|[-—][^\s-]|[)\]”»」』]")
_DECIDED_BY = 5  # Characters, for `_ATTACHED` and for the end of a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")


class Continuation:
    """Joins new text to `kept` and `opener`, a word or its start that the bot has chosen to follow `kept`.

    With `is_exact`, it takes out an echo of all that was kept, and changes nothing else.
    """

    def __init__(
        self, kept: str, opener: str = "", *, is_prefilled: bool = False, is_exact: bool = False
    ) -> None:
        self._is_exact = is_exact
        self._kept, self._opener = kept, opener
        self.is_prefilled = is_prefilled
        whole = kept + opener
        view = View.of(whole + "x")  # A word was about to follow.
        starts = [start for start in view.sentences() if start < len(whole)]
        self._spans = view.spans_at(len(whole))
        self._sentences = [whole[start:end] for start, end in pairwise([*starts, len(whole)])]
        self._tails = [whole[start:].strip() for start in (0, *starts[-_REPEATED_SENTENCES:])]
        if is_exact:
            del self._tails[1:]
        self._new = ""
        self.has_echoed = False  # The model has repeated all that it was given,
        self.has_begun_again = False  # or written another version of it.

    @property
    def has_text(self) -> bool:
        return bool(self._new.strip())

    def feed(self, chunk: str, *, final: bool = False, can_retract: bool = True) -> Edit | None:
        """Returns an edit of `kept` that ends with the new text, or None while more text could change it."""
        self._new += chunk
        new, length = self._new.lstrip(), len(self._kept)
        if not final and (len(new) < _DECIDED_BY or any(_may_repeat(new, tail) for tail in self._tails)):
            return None
        if echo := next((tail for tail in self._tails if tail and self._repeats(new, tail)), ""):
            rest, self.has_echoed = new.removeprefix(echo), echo == self._tails[0] and len(_words(echo)) > 2
            return None if not final and len(rest.lstrip()) < _DECIDED_BY else self._join(rest)
        if not self._is_exact and self._may_begin_again(new):
            sentences = _first_sentences(new, _COMPARED_SENTENCES, final)
            if sentences is None:
                return None
            if self._begins_again(sentences):
                self.has_begun_again = True
                return Edit(0, length, new) if can_retract else self._skip(new, final)
        return self._join(self._new)

    def _repeats(self, new: str, tail: str) -> bool:
        """Whether `new` echoes `tail`. `Theory` does not echo `The`, unless that was a word's given start."""
        joint = tail[-1] + new[len(tail) : len(tail) + 1]
        cuts_a_word = len(joint) == 2 and joint.isalnum() and not is_unspaced(joint)
        return new.startswith(tail) and (not cuts_a_word or self._opener[-1:].isalnum())

    def _skip(self, new: str, final: bool) -> Edit | None:
        """Skips as many sentences of the second version as the first has, since the reader keeps that."""
        sentences = _first_sentences(new, len(self._sentences), final)
        return None if sentences is None else self._join(" " + new[len("".join(sentences)) :])

    def _may_begin_again(self, new: str) -> bool:
        """Whether `new` may be a fresh start. That is rare after a prefill, so its start must then match."""
        first, again = (" ".join(_words(text[:20])) for text in (self._kept, new[:_DECIDED_BY]))
        return len(_words(self._kept[:_COMPARED_CHARACTERS])) > 2 and (
            not self.is_prefilled or first.startswith(again)
        )

    def _begins_again(self, sentences: list[str]) -> bool:
        count = min(len(self._sentences), _COMPARED_SENTENCES)
        old, new = (
            _words("".join(each[:count])[:_COMPARED_CHARACTERS]) for each in (self._sentences, sentences)
        )
        return SequenceMatcher(None, old, new[: len(old) + 2], autojunk=False).ratio() >= _ALIKE

    def _join(self, new: str) -> Edit:
        """Returns the edit that appends `new` with the right gap. The model never saw `kept`'s last space."""
        kept, opener, length, start = self._kept, self._opener, len(self._kept), new.lstrip()
        if not start:
            return Edit(len(kept.rstrip()), length, "")
        if opener.endswith(" ") and new[0].isupper():
            opener = ""  # The model has begun the sentence by itself.
        whole = kept + opener
        body = whole.rstrip()
        space, lead = whole[len(body) :], new[: len(new) - len(start)]
        if not body:
            return Edit(length, length, start)
        if self._is_exact:
            return Edit(
                len(body), length, (lead if "\n" in lead or lead.startswith(space) else space) + start
            )
        spans = self._spans
        closes = any(re.match(rf"{re.escape(span.closer)}(?![^\s.,;:!?*\"”])", start) for span in spans)
        if not closes and (again := next((span for span in spans if start.startswith(span.opener)), None)):
            start = start.removeprefix(again.opener)
        if "\n" in space:
            gap = max(space, lead, key=lambda gap: gap.count("\n"))
        elif (
            closes or _ATTACHED.match(start) or any(body.endswith(span.opener) for span in spans if not space)
        ):
            gap = ""
        else:
            gap = lead or space
        cut = min(len(body), length)
        return Edit(cut, length, body[cut:] + gap + start)


def before_a_word(text: str) -> str:
    """Ends the text with a space, since a model that is asked in words to go on begins a new word."""
    return text + " " if text and not (text[-1].isspace() or is_unspaced(text[-1])) else text


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _may_repeat(new: str, tail: str) -> bool:
    return len(new) <= len(tail) and tail.startswith(new)


def _first_sentences(text: str, count: int, final: bool) -> list[str] | None:
    """Returns the first `count` sentences, or None until that many are whole or no more will come."""
    view, most = View(), count * _COMPARED_CHARACTERS
    is_all = final or len(text) >= most
    view.feed(text[:most], final=is_all)
    bounds = [*view.sentences(), *[len(view.written)] * is_all]
    sentences = [text[start:end] for start, end in pairwise(bounds)]
    return sentences[:count] if is_all or len(sentences) >= count else None
