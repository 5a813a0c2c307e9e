"""The outline of the findings, drawn as HTML or in a terminal."""

from __future__ import annotations

from html import escape

from ...runtime.escaping import terminal
from .analysis import Agreement
from .outline import Grid, Line, outline

_STYLES = {"verdict": "bold", "warning": "yellow", "muted": "dim"}


def as_html(agreement: Agreement) -> str:
    summary, *parts = outline(agreement)
    html = [f"<h2>{escape(summary.title)}</h2>", *map(_block_html, summary.blocks)]
    for part in parts:
        html += [f'<h3>{escape(part.title)}</h3><div class="card">', *map(_block_html, part.blocks), "</div>"]
    return "\n".join(["<section>", *html, "</section>"])


def _block_html(block: Line | Grid) -> str:
    if isinstance(block, Line):
        return f'<p class="{block.kind}">{escape(block.text)}</p>'
    rows = [_cells("th", block.header), *(_cells("td", row) for row in block.rows)]
    body = f'<div class="scroll"><table>{"".join(rows)}</table></div>'
    body += "".join(f'<p class="muted">{escape(note)}</p>' for note in block.notes)
    if block.detail:
        return f'<details><summary class="why">{escape(block.title)}</summary>{body}</details>'
    return f"<h5>{escape(block.title)}</h5>{body}"


def _cells(tag: str, texts: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>"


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
                say(f"{'Warning: ' if block.kind == 'warning' else ''}{block.text}", _STYLES[block.kind])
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
