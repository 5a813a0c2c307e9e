"""Calls that overlap, and coroutines with a deadline. Every thread is a daemon, so none holds up Ctrl-C."""

from __future__ import annotations

import asyncio
import concurrent.futures
import os
import queue
import threading
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

# Beyond this many, threads mostly wait for the interpreter.
MOST_WORKERS = 8


class TimedOut(Exception):
    """A coroutine passed its deadline, and was cancelled."""


def workers() -> int:
    """The cores that this process may use. Launchers share them out with `OMP_NUM_THREADS`."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, MOST_WORKERS, int(allowed) if allowed.isdecimal() else cores))


def as_finished(
    work: Callable[[Job], Outcome], jobs: Iterable[Job], limit: int
) -> Iterator[tuple[int, Outcome]]:
    """Each job's position and outcome. After an error none is begun, and those under way are seen out.

    A job keeps its place until the caller has dealt with its outcome, so a kill loses at most `limit`.
    """
    finished: queue.SimpleQueue[tuple[int, Any, BaseException | None]] = queue.SimpleQueue()
    errors: list[BaseException] = []

    def run(at: int, job: Job) -> None:
        try:
            finished.put((at, work(job), None))
        except BaseException as error:
            errors.append(error)
            finished.put((at, None, error))

    def drawn() -> tuple[int, Job] | None:
        try:
            return None if errors else next(numbered, None)
        except Exception as error:
            errors.append(error)
            return None

    numbered, running = enumerate(jobs), 0
    ready = drawn()
    while True:
        # The next job is drawn ahead, so that a free place does not wait for it.
        while ready and running < limit and not errors:
            threading.Thread(target=run, args=ready, daemon=True).start()
            running, ready = running + 1, drawn()
        if not running:
            break
        at, outcome, error = finished.get()
        running -= 1
        if error is None:
            yield at, outcome
    if errors:
        raise errors[0]


def awaited(coroutine: Coroutine[Any, Any, Outcome], seconds: float) -> Outcome:
    """Run it on this process's one event loop, which lasts, since clients are tied to their loop."""
    with _starting:
        future = asyncio.run_coroutine_threadsafe(coroutine, _loop(os.getpid()))
    concurrent.futures.wait([future], min(seconds, threading.TIMEOUT_MAX))
    if not future.done() and future.cancel():
        raise TimedOut
    return future.result()


_starting = threading.Lock()


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """By process, since a forked one has no thread to turn its parent's loop."""

    def turn() -> None:
        while True:
            # A coroutine's sys.exit() reaches its caller through the future, and must not end the loop.
            with suppress(SystemExit, KeyboardInterrupt):
                loop.run_forever()

    loop = asyncio.new_event_loop()
    threading.Thread(target=turn, daemon=True).start()
    return loop
