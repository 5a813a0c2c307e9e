"""The paper's own scales. Each goes with stage 3 or, where it is judged by ear, with stage 4."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ..judges.protocol import PaperJudge
from ..judges.verdicts import Mark, NotApplicable, Unscored
from ..rubric import PAPER_SCALES
from ..runtime.progress import Progress
from .delivery import why_unheard
from .validity import Screened, ask_about_valid


def scales_for(stages: Sequence[str], judge: PaperJudge) -> list[str]:
    """The judge's scales that go with these stages."""
    return [s for s in judge.scales if ("delivery" if PAPER_SCALES[s].heard else "content") in stages]


def mark_scale(
    scale: str, screened: Sequence[Screened], judge: PaperJudge, speaks: bool, progress: Progress | None
) -> dict[str, Mark | Unscored | NotApplicable]:
    def why_not(one: Screened) -> str | None:
        return why_unheard(one, speaks) if PAPER_SCALES[scale].heard else None

    return ask_about_valid(scale, partial(judge.mark, scale), screened, progress, why_not)
