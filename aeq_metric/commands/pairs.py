from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from ..report.terminal import show
from ..runtime.english import counted
from .options import option

# By judgement: more than a model judge's smallest step, which is 0.125 for one criterion by one grade.
MARGIN = 0.2


def pairs(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR", help="Two or more from `aeq score`.")],
    out: Annotated[Path, option("The JSON Lines file to write.", metavar="FILE")],
    margin: Annotated[
        float, option("The chosen reply's content score must be higher by more than this.")
    ] = MARGIN,
    tell_tone: Annotated[
        bool, option("Name the user's tone in the prompt, for a model that cannot hear.")
    ] = True,
) -> None:
    """Write chosen and rejected replies to the same instances, for TRL's DPO trainer."""
    from ..workflows.pairs import write_pairs

    found = write_pairs(folders, out, margin, tell_tone=tell_tone)
    instances = counted(len({pair.instance.id for pair in found}), "instance")
    show(
        f"Wrote {counted(len(found), 'pair')} on {instances} to {out}. "
        f"In each, the chosen reply's content score is higher by more than {margin:g}."
    )
