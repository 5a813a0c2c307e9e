"""`aeq compare`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..report.terminal import complain, show
from ..runtime.escaping import terminal
from . import options


def compare(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR", help="Two or more from `aeq score`.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write report.html and comparison.md, .tex, .csv and .json here."),
    ] = None,
    format_: Annotated[
        Literal["table", "markdown", "latex", "csv", "json"],
        typer.Option("--format", help="How to print the comparison."),
    ] = "table",
    ratings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="People's ratings, for a section of the report.")
    ] = None,
    by: options.By = None,
    ordered: Annotated[
        bool, typer.Option("--ordered", help="They are checkpoints: plot them in the order given.")
    ] = False,
    paper: Annotated[
        bool,
        typer.Option(
            "--paper", help="Give the paper's scales and published figures instead. One DIR will do."
        ),
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a comparison of other systems in --out.")
    ] = False,
) -> None:
    """Paired differences between scored systems, with intervals and corrected p-values."""
    from ..results import REPORT
    from ..workflows.compare import compare_folders

    found = compare_folders(
        folders, by or (), ordered=ordered, paper=paper, out=out, ratings=ratings, overwrite=overwrite
    )
    if format_ == "table":
        show(*found.blocks)
    else:
        sys.stdout.write(found.texts[format_])
    if format_ == "csv":  # which has no place for them
        for warning in found.warnings:
            complain("note", warning)
    if out:
        print(f"Wrote {terminal(str(out / REPORT))} and the tables beside it.", file=sys.stderr)
