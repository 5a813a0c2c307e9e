from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..report.terminal import complain, show
from ..runtime.escaping import terminal
from .options import By, option


def compare(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR", help="Two or more from `aeq score`.")],
    out: Annotated[
        Path | None, option("Write report.html and comparison.md, .tex, .csv and .json here.", metavar="DIR")
    ] = None,
    format_: Annotated[
        Literal["table", "markdown", "latex", "csv", "json"],
        option("How to print the comparison.", flag="--format"),
    ] = "table",
    ratings: Annotated[
        Path | None, option("People's ratings, for a section of the report.", metavar="FILE")
    ] = None,
    by: By = None,
    ordered: Annotated[
        bool, option("They are checkpoints: plot them in the order given.", flag="--ordered")
    ] = False,
    paper: Annotated[
        bool,
        option("Give the paper's scales and published figures instead. One DIR will do.", flag="--paper"),
    ] = False,
    overwrite: Annotated[
        bool, option("Replace a comparison of other systems in --out.", flag="--overwrite")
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
