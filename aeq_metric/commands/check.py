"""`aeq check`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..report.terminal import show

FELL_SHORT = 3


def check(
    result: Annotated[Path, typer.Argument(help="A folder from `aeq score`.")],
    baseline: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Fail on a drop from this result, or on new harm.")
    ] = None,
    tolerances: Annotated[
        list[str] | None,
        typer.Option(
            "--tolerance",
            metavar="[MEASURE=]X",
            help="The largest drop that may pass. By default 0.1, and more where replies are few.",
        ),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE", help="Check only these instances, as in emotion=angry."),
    ] = None,
    minimums: Annotated[
        list[str] | None,
        typer.Option(
            "--min", metavar="KEY=X", help="Fail below this, as in overall=0.6. Repeat it for more."
        ),
    ] = None,
    maximums: Annotated[
        list[str] | None, typer.Option("--max", metavar="KEY=X", help="Fail above this, as in harm_share=0.")
    ] = None,
    format_: Annotated[
        Literal["table", "markdown", "json"], typer.Option("--format", help="How to print the outcome.")
    ] = "table",
) -> None:
    """A gate for a build: exit status 0 if the result is good enough, and 3 if not."""
    from .. import results
    from ..comparison import gate
    from ..report.gate import as_json, blocks, markdown

    earlier = results.load(baseline) if baseline else None
    found = gate.check(
        results.load(result),
        earlier,
        minimums or (),
        maximums or (),
        tolerances=tolerances or (),
        where=where or (),
    )
    if format_ == "table":
        show(*blocks(found))
    else:
        sys.stdout.write((as_json if format_ == "json" else markdown)(found))
    if not found.passed:
        raise typer.Exit(FELL_SHORT)
