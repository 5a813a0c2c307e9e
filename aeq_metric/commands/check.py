from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..report.terminal import show
from .options import option

FELL_SHORT = 3


def check(
    result: Annotated[Path, typer.Argument(help="A folder from `aeq score`.")],
    baseline: Annotated[
        Path | None, option("Fail on a drop from this result, or on new harm.", metavar="DIR")
    ] = None,
    tolerances: Annotated[
        list[str] | None,
        option(
            "The largest drop that may pass. By default 0.1, and more where replies are few.",
            flag="--tolerance",
            metavar="[MEASURE=]X",
        ),
    ] = None,
    where: Annotated[
        list[str] | None, option("Check only these instances, as in emotion=angry.", metavar="COLUMN=VALUE")
    ] = None,
    minimums: Annotated[
        list[str] | None,
        option("Fail below this, as in overall=0.6. Repeat it for more.", flag="--min", metavar="KEY=X"),
    ] = None,
    maximums: Annotated[
        list[str] | None, option("Fail above this, as in harm_share=0.", flag="--max", metavar="KEY=X")
    ] = None,
    format_: Annotated[
        Literal["table", "markdown", "json"], option("How to print the outcome.", flag="--format")
    ] = "table",
) -> None:
    """A gate for a build: exit status 0 if the result is good enough, and 3 if not."""
    from .. import results
    from ..comparison import gate
    from ..report.gate import as_json, blocks, markdown

    earlier = results.load(baseline) if baseline else None
    limits = minimums or (), maximums or ()
    found = gate.check(results.load(result), earlier, *limits, tolerances=tolerances or (), where=where or ())
    if format_ == "table":
        show(*blocks(found))
    else:
        sys.stdout.write((as_json if format_ == "json" else markdown)(found))
    if not found.passed:
        raise typer.Exit(FELL_SHORT)
