from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated

from ..report.terminal import show
from .options import option
from .progress import progress_shown


def demo(
    out: Annotated[Path, option("Where the three results go.")] = Path("aeq-demo"),
    overwrite: Annotated[
        bool, option("Replace results of your own that have their names.", flag="--overwrite")
    ] = False,
) -> None:
    """Score three scripted example systems on the synthetic sample."""
    from ..demo import NOTE, SYSTEMS, score_demo
    from ..report.summary import show_side_by_side

    with progress_shown() as progress:
        results = score_demo(out, progress, overwrite=overwrite)
    show(NOTE, *(f"  {name}: {description}" for name, description in SYSTEMS.items()))
    show_side_by_side(results)
    show(
        "Scores run from 0 to 1, with 95% intervals. A system that ignores tone has a swap accuracy near 0.50."
    )
    show(f"Signature: {results[0].summary.signature.short}")
    show(f"\nRead {out / 'report.html'}, or hear them side by side:")
    show(f"  aeq space {shlex.join(str(out / result.name) for result in results)}")
