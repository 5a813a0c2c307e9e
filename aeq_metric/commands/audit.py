from __future__ import annotations

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from ..report.terminal import complain
from .options import JudgeFlags, ModelFlags, option, with_flags
from .progress import progress_shown


@with_flags
def audit(
    pairs: Annotated[
        str | None,
        option(
            "Your own scenes; or empathyeval (9.3 GB on the Hub), or a local copy of it. "
            "By default the bundled scenes.",
            metavar="FILE",
        ),
    ] = None,
    sample: Annotated[int | None, option("Judge only this many scenes.", min=1)] = None,
    seed: Annotated[int, option("Picks the sample.")] = 0,
    as_json: Annotated[
        bool, option("Print the findings, with the worst misses, as JSON.", flag="--json")
    ] = False,
    *,
    judging: JudgeFlags,
    reaching: ModelFlags,
) -> None:
    """Find what a judge is blind to: how often it prefers the better of two replies."""
    from .. import audit as auditing
    from ..judges.choice import choose_judge
    from ..judges.verdicts import Usage
    from ..report import formats
    from ..report.audit import show_audit
    from ..report.summary import show_cost, show_failures
    from ..runtime.cache import Cache

    judge = choose_judge(judging.options(reaching.connection()), Cache.default())
    # A judge that makes no calls has no dry run: it would really judge.
    if not judging.dry_run or judge.usage():
        scenes = auditing.open_pairs(pairs, sample, seed, download=not judging.dry_run)
        with progress_shown() as progress:
            found = auditing.audit(judge, scenes, progress)
    if judging.dry_run:
        if as_json:
            sys.stdout.write(formats.as_json({"usage": judge.usage() or Usage()}))
        else:
            show_cost(judge.usage())
        return
    if as_json:
        sys.stdout.write(formats.as_json(asdict(found)))
    else:
        show_audit(found)
    if not found.complete:
        show_failures(found.failures)
        complain("incomplete", "unscored pairs are left out; repeat the command to ask for what is missing")
        raise typer.Exit(1)
