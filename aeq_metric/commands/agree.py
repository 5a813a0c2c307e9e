"""`aeq agree`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated

import typer


def agree(
    ratings: Annotated[
        Path, typer.Argument(help="People's ratings: JSON Lines, CSV, Excel, or a folder of such files.")
    ],
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Results of `aeq score`.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
    report: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Also write an HTML report with the findings in it.")
    ] = None,
) -> None:
    """Check each judge against people's ratings, and correct the systems' scores with them."""
    from aeq_bench_dataset import InputError
    from aeq_bench_dataset.files.writing import write_whole

    from ..report import agreement_json
    from ..report.agreement import show_agreement
    from ..report.html import render
    from ..report.html.sections import agreement_html
    from ..results import load_all
    from ..stages import agreement

    if report and report.exists() and b"<title>AEQ-Bench" not in report.read_bytes():
        raise InputError(f"{report} is not a report, and is left alone; name a new file")
    results = load_all(folders)
    found = agreement.agreement_of(ratings, results)
    if report:
        write_whole(report, render(results, sections=[agreement_html(found)]))
    if as_json:
        print(json.dumps(agreement_json.as_json(found), indent=2, allow_nan=False))
    else:
        show_agreement(found)
