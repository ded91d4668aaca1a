"""Writes the lines that the operator reads in the terminal."""

import time
from contextlib import suppress

from bot.engine import Tally
from bot.engine.changes import DONE

_LONGEST_NAME = 80


def say(line: str) -> None:
    with suppress(OSError):  # A closed pipe is no reason to fail a reply.
        print(time.strftime("%H:%M:%S"), line, flush=True)


def shown(name: str) -> str:
    """Returns a name that a client chose, with nothing in it that a terminal would act on."""
    return "".join(each if each.isprintable() else "?" for each in name[:_LONGEST_NAME]) or "(no model)"


def summary(tally: Tally) -> str:
    """Says what a reply's repairs were and cost."""
    by_step, said = tally.hits_by_step, "no hits"
    if hits := by_step.total():
        how = ", ".join(f"{count} {DONE.get(step, step)}" for step, count in by_step.items())
        said = f"{hits} hit{'s' * (hits != 1)} ({how})"
    if hits or tally.retries:
        said += f", {tally.extra_tokens:,} extra tokens"
    if edits := tally.to_editor:
        said += f", {sum(spent.extra_tokens for spent in edits):,} of them on {shown(edits[0].model)}"
    said += ", and the format could not be checked" * tally.is_unchecked
    return said + f". The editor failed: {tally.editor_problem.rstrip('.')}" * bool(tally.editor_problem)
