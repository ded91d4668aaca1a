"""Lets a loop that always has more to do give way to the rest of the event loop."""

import asyncio
import time

from bot.concurrency import pacing

_SECONDS = 0.002  # Another reply waits this long at each of its turns.


class TimeSlices:
    def __init__(self) -> None:
        self._due = time.perf_counter() + _SECONDS

    async def give_way(self, *, is_behind: bool = False) -> None:
        """Lets other tasks run once a slice is over. A loop that `is_behind` also waits out `hurry`."""
        if time.perf_counter() > self._due:
            await asyncio.sleep(pacing.pause_left() if is_behind else 0)
            self._due = time.perf_counter() + _SECONDS
