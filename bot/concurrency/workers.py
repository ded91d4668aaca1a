"""Runs work in its own process, if it holds the interpreter, has no bound, or leaves memory behind."""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import psutil

Result = TypeVar("Result")

_WATCH_SECONDS = 0.05
_PATIENCE = 6  # Wall time allowed for each second of the processor's, since a busy machine gives little.


class WorkerError(Exception):
    """The work met its limit of time or memory, or it failed."""


def call(function: Callable[..., Result], *arguments: Any, seconds: float, megabytes: int) -> Result:
    """Calls a top-level `function` in a worker process. Blocks, but leaves the interpreter free."""
    job = pickle.dumps(pickle.dumps((function, arguments)))  # Twice, so that it is read before any import.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    deadline = time.monotonic() + seconds * _PATIENCE
    with subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.worker_main"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # A traceback may quote an upload or a reply.
        env=environment,
    ) as process:
        assert process.stdin is not None
        with suppress(OSError):  # It has ended already, and its exit code says so.
            process.stdin.write(job)
            process.stdin.flush()
        while True:
            with suppress(subprocess.TimeoutExpired):
                answer = process.communicate(timeout=_WATCH_SECONDS)[0]
                break
            if time.monotonic() > deadline or _has_used(process.pid, seconds, megabytes):
                process.kill()
                raise WorkerError
    if process.returncode:
        raise WorkerError
    result: Result = pickle.loads(answer)
    return result


def _has_used(pid: int, seconds: float, megabytes: int) -> bool:
    try:
        process = psutil.Process(pid)
        return sum(process.cpu_times()[:2]) > seconds or process.memory_info().rss > megabytes * 1e6
    except psutil.Error:
        return False
