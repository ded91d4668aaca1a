"""Adds up a reply's repairs and requests, for both front ends."""

from collections import Counter
from collections.abc import Sequence

from bot.engine.events import EditorFailed, Event, Repair, Retry, Spent, Unchecked
from bot.providers.events import Usage


class Tally:
    """Collects a reply's events. It is complete also if the reply failed or was closed early."""

    def __init__(self) -> None:
        self.text = ""  # The reply as it ended, with its prefill. The repairs' places are in this.
        self.repairs: list[Repair] = []
        self.requests: list[Spent] = []
        self.temporary_ids: Sequence[int] = ()  # Of the last rewind.
        self.is_unchecked = False
        self.editor_problem = ""

    def add(self, event: Event) -> None:
        match event:
            case Repair():
                self.repairs.append(event)
            case Spent():
                self.requests.append(event)
            case Retry(temporary_ids):
                self.temporary_ids = temporary_ids
            case EditorFailed(problem):
                self.editor_problem = problem
            case Unchecked():
                self.is_unchecked = True

    @property
    def hits_by_step(self) -> Counter[str]:
        return Counter(repair.step for repair in self.repairs for _ in repair.entry_ids)

    @property
    def hits_by_entry(self) -> Counter[str]:
        return Counter(entry_id for repair in self.repairs for entry_id in repair.entry_ids)

    @property
    def retries(self) -> int:
        """The number of requests after the first."""
        return sum(spent.step is not None for spent in self.requests)

    @property
    def extra_tokens(self) -> int:
        return sum(spent.extra_tokens for spent in self.requests)

    @property
    def usage(self) -> Usage:
        """The sum of all requests."""
        return usage_of(self.requests)

    @property
    def to_writer(self) -> list[Spent]:
        return [spent for spent in self.requests if not spent.is_editor]

    @property
    def to_editor(self) -> list[Spent]:
        return [spent for spent in self.requests if spent.is_editor]


def usage_of(requests: Sequence[Spent]) -> Usage:
    used = [spent.usage for spent in requests]
    return Usage(
        sum(each.prompt_tokens for each in used),
        sum(each.completion_tokens for each in used),
        sum(each.cached_tokens for each in used),
        sum(each.cost or 0 for each in used),
        any(each.is_estimate for each in used),
        sum(each.cache_write_tokens for each in used),
    )
