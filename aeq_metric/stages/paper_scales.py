"""The paper's own scales. Each goes with stage 3 or, where it is judged by ear, with stage 4."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from ..judges.protocol import PaperJudge
from ..judges.verdicts import Mark, NotApplicable, Unscored
from ..rubric import PAPER_SCALES
from ..runtime.english import listed
from ..runtime.progress import Progress
from .delivery import why_unheard
from .validity import Screened, ask_about_valid


def scales_for(stages: Sequence[str], judge: PaperJudge) -> list[str]:
    """The judge's scales that go with these stages."""
    return [scale for scale in judge.scales if _stage_of(scale) in stages]


def unmarked(marked: Collection[str], stages: Collection[str] = ("content", "delivery")) -> Iterator[str]:
    """A sentence that names these stages' other scales, if there are any, and the judge that can mark them."""
    # The five-point scale has an option of its own, since people and judges hardly agree on it.
    lacking = [s for s in PAPER_SCALES if s not in (*marked, "fine_delivery") and _stage_of(s) in stages]
    if lacking:
        heard = listed(scale for scale in lacking if PAPER_SCALES[scale].heard)
        yield (
            f"Of the paper's scales, the judge did not mark {listed(lacking)}. A model judge does: score with "
            "--paper and --judge openai:MODEL or hf:REPO (in Python, paper=True and judge=)."
            + (f" For {heard} that model must hear audio." if heard else "")
        )


def mark_scale(
    scale: str, screened: Sequence[Screened], judge: PaperJudge, speaks: bool, progress: Progress | None
) -> dict[str, Mark | Unscored | NotApplicable]:
    def why_not(one: Screened) -> str | None:
        return why_unheard(one, speaks) if PAPER_SCALES[scale].heard else None

    return ask_about_valid(scale, partial(judge.mark, scale), screened, progress, why_not)


def _stage_of(scale: str) -> str:
    return "delivery" if PAPER_SCALES[scale].heard else "content"
