"""`aeq compare`."""

from __future__ import annotations

import sys
from enum import Enum
from itertools import combinations
from pathlib import Path
from typing import Annotated

import typer

from aeq_bench_dataset import InputError

from ..report.terminal import complain, show
from ..runtime.escaping import terminal
from . import options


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
    by: options.By = None,
    ordered: Annotated[
        bool, typer.Option("--ordered", help="They are checkpoints: plot them in the order given.")
    ] = False,
) -> None:
    """Paired differences between scored systems, with intervals and corrected p-values."""
    from aeq_bench_dataset.files.writing import claimed, write_whole

    from .. import comparison, results
    from ..comparison.cautions import scene_changes
    from ..comparison.differences import shared_ids
    from ..report.comparison import blocks
    from ..report.comparison_files import FORMATS
    from ..report.html import render
    from ..report.html.sections import sections_of

    if len(folders) < 2:
        raise InputError("name two or more result folders; one system's figures are in its own report.html")
    if ratings and not out:
        raise InputError("--ratings adds to the report, which needs --out; `aeq agree` prints the agreement")
    systems = results.load_all(folders)
    if not any(shared_ids(first, second) for first, second in combinations(systems, 2)):
        sets = "; ".join(f"{system.name} is of {system.data.name}" for system in systems)
        why = "".join(f". {sentence}" for sentence in scene_changes(*systems[:2]))
        raise InputError(
            f"these results have no instance in common ({sets}); score them on the same data{why}"
        )
    found = comparison.compare(systems, list(dict.fromkeys(by or ())), ordered=ordered)
    if out:
        sections = sections_of(found)
        if ratings:
            from ..report.html.sections import agreement_html
            from ..stages.agreement import agreement_of

            sections.append(agreement_html(agreement_of(ratings, systems)))
        files = {f"comparison{ending}": write(found) for ending, write in FORMATS.values()}
        files[results.REPORT] = render(systems, sections)
        with claimed(out, "compare"):
            for name, content in files.items():
                write_whole(out / name, content)
    if format_ is Format.table:
        show(*blocks(found))
    else:
        sys.stdout.write(FORMATS[format_.value][1](found))
    if format_ is Format.csv:  # which has no place for them
        for warning in found.warnings:
            complain("note", warning)
    if out:
        print(f"Wrote {terminal(str(out / results.REPORT))} and the tables beside it.", file=sys.stderr)
