"""`aeq audit`."""

from __future__ import annotations

import json
from dataclasses import asdict, replace
from typing import Annotated

import typer

from ..report.terminal import complain, show
from .options import JudgeFlags, ModelFlags, with_flags
from .progress import progress_shown


@with_flags
def audit(
    pairs: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Your own scenes; or empathyeval (9.3 GB on the Hub), or a local copy of it. "
            "By default the bundled scenes.",
        ),
    ] = None,
    sample: Annotated[int | None, typer.Option(min=1, help="Judge only this many scenes.")] = None,
    seed: Annotated[int, typer.Option(help="Picks the sample.")] = 0,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the findings, with the worst misses, as JSON.")
    ] = False,
    *,
    judging: JudgeFlags,
    reaching: ModelFlags,
) -> None:
    """Find what a judge is blind to: how often it prefers the better of two replies."""
    from .. import audit as auditing
    from ..judges.choice import choose_judge
    from ..judges.verdicts import Usage
    from ..report.audit import show_audit
    from ..report.summary import show_cost, show_failures
    from ..runtime.cache import Cache
    from ..runtime.private_paths import without_folders

    dry_run = judging.dry_run
    bench = choose_judge(judging.options(reaching.connection()), Cache.default())
    found = None
    if not dry_run or bench.usage():
        with progress_shown() as progress:
            found = auditing.audit(
                bench, pairs, sample=sample, seed=seed, download=not dry_run, progress=progress
            )
    if dry_run or found is None:
        usage = bench.usage() or Usage()
        if as_json:
            print(json.dumps({"usage": asdict(usage)}, indent=2))
        elif found:
            show_cost(usage)
        else:
            show("Dry run: this judge makes no calls.")
        return
    found = replace(found, signature=without_folders(found.signature))
    if as_json:
        print(json.dumps(asdict(found), indent=2, allow_nan=False))
    else:
        show_audit(found)
    if not found.complete:
        show_failures(found.failures)
        complain("incomplete", "unscored pairs are left out; repeat the command to ask for what is missing")
        raise typer.Exit(1)
