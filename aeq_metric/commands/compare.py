"""`aeq compare`."""

from __future__ import annotations

import shutil
import sys
from enum import Enum
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aeq_bench_dataset import InputError

from ..runtime.escaping import terminal
from .output import complain, show

if TYPE_CHECKING:
    from ..comparison import Comparison


class Format(str, Enum):
    table = "table"
    markdown = "markdown"
    latex = "latex"
    csv = "csv"
    json = "json"


def compare(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR", help="Two or more from `aeq score`.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write report.html and comparison.md, .tex, .csv and .json here."),
    ] = None,
    format_: Annotated[Format, typer.Option("--format", help="How to print the comparison.")] = Format.table,
    ratings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="People's ratings, for a section of the report.")
    ] = None,
) -> None:
    """Paired differences between scored systems, with intervals and corrected p-values."""
    from aeq_bench_dataset.files.writing import claimed, write_whole

    from .. import comparison, report, results
    from ..comparison.differences import shared_ids
    from ..comparison.formats import FORMATS

    if len(folders) < 2:
        raise InputError("name two or more result folders; one system's figures are in its own report.html")
    if ratings and not out:
        raise InputError("--ratings adds to the report, which needs --out; `aeq agree` prints the agreement")
    systems = results.load_all(folders)
    if not any(shared_ids(first, second) for first, second in combinations(systems, 2)):
        sets = "; ".join(f"{system.name} is of {system.data.name}" for system in systems)
        raise InputError(f"these results have no instance in common ({sets}); score them on the same data")
    found = comparison.compare(systems)
    if out:
        sections = []
        if ratings:
            from ..report.agreement import html_section

            sections.append(html_section(ratings, systems))
        files = {f"comparison{ending}": write(found) for ending, write in FORMATS.values()}
        files[results.REPORT] = report.render(systems, sections)
        with claimed(out, "compare"):
            for name, content in files.items():
                write_whole(out / name, content)
    if format_ is Format.table:
        _print(found)
    else:
        sys.stdout.write(FORMATS[format_.value][1](found))
    if format_ is Format.csv:  # which has no place for them
        for warning in found.warnings:
            complain("note", warning)
    if out:
        print(f"Wrote {terminal(str(out / results.REPORT))} and the tables beside it.", file=sys.stderr)


def _print(found: Comparison) -> None:
    from rich import box
    from rich.table import Table
    from rich.text import Text

    from ..comparison.wording import method, tables

    for table in tables(found):
        width = sum(max(map(len, column)) + 2 for column in zip(table.header, *table.rows, strict=True))
        # Left to itself, rich would break an interval at its comma.
        stack = sys.stdout.isatty() and width > shutil.get_terminal_size().columns
        drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0 if stack else 1, 0, 0))
        for heading in table.header:
            drawn.add_column(heading, overflow="fold")
        for row in table.rows:
            drawn.add_row(*(Text(terminal(cell.replace(" [", "\n[") if stack else cell)) for cell in row))
        for part in (Text(terminal(table.title), "bold"), drawn, ""):
            show(part)
    show(method(found))
    for warning in found.warnings:
        show(f"Note: {warning}")
