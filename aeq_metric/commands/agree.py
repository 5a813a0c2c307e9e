from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from .options import option


def agree(
    ratings: Annotated[
        Path, typer.Argument(help="People's ratings: JSON Lines, CSV, Excel, or a folder of such files.")
    ],
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Results of `aeq score`.")],
    as_json: Annotated[bool, option("Print the findings as JSON.", flag="--json")] = False,
    report: Annotated[
        Path | None, option("Also write an HTML report with the findings in it.", dir_okay=False)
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
        sys.stdout.write(agreement_json.as_json(found))
    else:
        show_agreement(found)
