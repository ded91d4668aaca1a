"""Sets threads up so that one server's long work holds up no other's reply."""

import asyncio
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

_THREADS = 64  # asyncio's own pool has six on a small machine, which a few uploads would fill.
_TURN_SECONDS = 0.0001  # After each system call, the event loop waits this long for a busy thread.
_SHORT = 2000  # Fewer characters are read sooner than a thread would get its turn.


def share_the_interpreter() -> None:
    sys.setswitchinterval(_TURN_SECONDS)
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))


async def in_thread_if_long(characters: int, read: Callable[[], Result]) -> Result:
    """Returns the result of `read`, which reads so many characters."""
    return read() if characters < _SHORT else await asyncio.to_thread(read)
