"""The lines that the operator reads."""

import time
from contextlib import suppress

_LONGEST_NAME = 80


def say(line: str) -> None:
    with suppress(OSError):  # A closed pipe is no reason to fail a reply.
        print(time.strftime("%H:%M:%S"), line, flush=True)


def shown(name: str) -> str:
    """A name that a client chose, with nothing in it that a terminal would act on."""
    return "".join(each if each.isprintable() else "?" for each in name[:_LONGEST_NAME]) or "(no model)"
