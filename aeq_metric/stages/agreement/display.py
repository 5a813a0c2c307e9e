"""The outline of the findings, drawn in a terminal."""

from __future__ import annotations

from ...runtime.escaping import terminal
from .analysis import Agreement
from .outline import Line, outline

_STYLES = {"verdict": "bold", "warning": "yellow", "muted": "dim"}


def show(agreement: Agreement) -> None:
    """The summary comes last, where a terminal leaves it in view."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        # A file has no edge at which to fold a figure.
        console.width = max(console.width, 200)

    def say(text: str, style: str) -> None:
        console.print(Text(terminal(text), style), soft_wrap=True)

    summary, *parts = outline(agreement)
    for part in (*parts, summary):
        say(f"{part.title.upper()}\n", "bold cyan")
        for block in part.blocks:
            if isinstance(block, Line):
                lead = {"warning": "Warning: ", "verdict": f"{block.subject}. "}.get(block.kind, "")
                say(lead + block.text, _STYLES[block.kind])
                continue
            columns = (Column(Text(terminal(name)), overflow="fold") for name in block.header)
            table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, collapse_padding=True)
            for row in block.rows:
                table.add_row(*(Text(terminal(cell)) for cell in row))
            say(block.title, "bold")
            console.print(table)
            for note in block.notes:
                say(f" {note}", "dim")
            console.print()
