"""The terminal: results on standard output; progress, warnings and errors on standard error."""

from __future__ import annotations

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rich import progress as bars
from rich.console import Console

from ..runtime.escaping import terminal
from ..runtime.progress import Progress

if TYPE_CHECKING:
    from ..comparison.wording import Table

# Where there is no terminal to redraw, as in a job's log.
SECONDS_BETWEEN_LINES = 10
WIDTH_WITHOUT_TERMINAL = 120


def show(thing: Any = "") -> None:
    """Print a table or a line. Users' text is never read as markup."""
    width = None if sys.stdout.isatty() else WIDTH_WITHOUT_TERMINAL
    console = Console(markup=False, highlight=False, emoji=False, width=width)
    if isinstance(thing, str):
        console.print(terminal(thing), soft_wrap=True)
    else:
        console.print(thing)


def show_table(table: Table) -> None:
    from rich import box
    from rich.table import Table as Drawn
    from rich.text import Text

    width = sum(max(map(len, column)) + 2 for column in zip(table.header, *table.rows, strict=True))
    # Left to itself, rich would break an interval at its comma.
    stack = sys.stdout.isatty() and width > shutil.get_terminal_size().columns
    drawn = Drawn(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0 if stack else 1, 0, 0))
    for heading in table.header:
        drawn.add_column(Text(terminal(heading)), overflow="fold")
    for row in table.rows:
        drawn.add_row(*(Text(terminal(cell.replace(" [", "\n[") if stack else cell)) for cell in row))
    for part in (Text(terminal(table.title), "bold"), drawn, *filter(None, [table.note]), ""):
        show(part)


def complain(kind: str, message: str) -> None:
    print(f"{kind}: {terminal(message)}", file=sys.stderr)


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
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
    )
    console = Console(stderr=True)
    with bars.Progress(*columns, bars.TimeRemainingColumn(), console=console, transient=True) as display:
        tasks: dict[str, bars.TaskID] = {}

        def progress(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                for finished in tasks.values():
                    display.remove_task(finished)
                tasks.clear()
                tasks[stage] = display.add_task(stage, total=total, completed=done)
            display.update(tasks[stage], completed=done)

        yield progress


def _lines() -> Progress:
    printed = time.monotonic()

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal printed
        if time.monotonic() - printed >= SECONDS_BETWEEN_LINES or (stage == "replies" and done == total):
            printed = time.monotonic()
            print(f"{stage}: {done}/{total}", file=sys.stderr, flush=True)

    return progress
