"""Progress on standard error: a bar in a terminal, and otherwise a line now and then."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from ..runtime.progress import Progress

# Where there is no terminal to redraw, as in a job's log.
SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress_shown(wanted: bool = True) -> Iterator[Progress]:
    if not wanted:
        yield lambda *_: None
    elif sys.stderr.isatty():
        with _bar() as progress:
            yield progress
    else:
        yield _lines()


@contextmanager
def _bar() -> Iterator[Progress]:
    label = bars.TextColumn("{task.description}", markup=False)
    columns = label, bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeRemainingColumn()
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as display:
        task = display.add_task("", visible=False)

        def progress(stage: str, done: int, total: int) -> None:
            if stage != display.tasks[0].description:
                display.reset(task, description=stage, total=total, completed=done, visible=True)
            display.update(task, completed=done)

        yield progress


def _lines() -> Progress:
    printed = time.monotonic()

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal printed
        if time.monotonic() - printed >= SECONDS_BETWEEN_LINES or (stage == "replies" and done == total):
            printed = time.monotonic()
            print(f"{stage}: {done}/{total}", file=sys.stderr, flush=True)

    return progress
