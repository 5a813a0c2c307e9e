"""The terminal: results on standard output, and complaints on standard error."""

from __future__ import annotations

import shutil
import sys

from rich import box
from rich.console import Console
from rich.table import Column
from rich.table import Table as RichTable
from rich.text import Text

from ..runtime.escaping import terminal
from .table import Table

WIDTH_WITHOUT_TERMINAL = 120


def show(*blocks: str | Table, style: str | None = None, width: int = WIDTH_WITHOUT_TERMINAL) -> None:
    """Print lines and tables. Users' text is never read as markup. `width` holds where there is no terminal."""
    console = Console(
        markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else width
    )
    for block in blocks:
        if isinstance(block, str):
            console.print(terminal(block), style=style, soft_wrap=True)
            continue
        if block.title:
            show(block.title, style="bold")
        console.print(_drawn(block))
        show(*block.notes, "")


def complain(kind: str, message: str) -> None:
    print(f"{kind}: {terminal(message)}", file=sys.stderr)


def _drawn(table: Table) -> RichTable:
    width = sum(max(map(len, column)) + 2 for column in zip(table.header, *table.rows, strict=True))
    # Left to itself, rich would break an interval at its comma.
    stack = sys.stdout.isatty() and width > shutil.get_terminal_size().columns
    columns = (Column(Text(terminal(heading)), overflow="fold") for heading in table.header)
    drawn = RichTable(*columns, box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0 if stack else 1, 0, 0))
    for row in table.rows:
        drawn.add_row(*(Text(terminal(cell.replace(" [", "\n[") if stack else cell)) for cell in row))
    return drawn
