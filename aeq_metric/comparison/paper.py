"""Systems on the paper's scales, the paper's own figures, and what keeps the two apart."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..results import Result
from ..rubric import PAPER_SCALES
from ..runtime.english import counted, listed
from ..stages.paper_scales import unmarked
from ..stats.means import Estimate
from . import published
from .cautions import cautions, notes


@dataclass(frozen=True)
class Figure:
    """One system's mean on one scale. A published figure has no interval or count."""

    system: str
    published: bool
    data: str
    judge: str
    scale: str
    mean: float
    low: float | None = None
    high: float | None = None
    n: int | None = None


@dataclass(frozen=True)
class PaperTable:
    results: tuple[Result, ...]
    figures: tuple[Figure, ...]  # the results' own, then the published ones
    comparability: Sequence[str]  # whether the two kinds can be compared
    warnings: tuple[str, ...]  # those and the rest, to be shown wherever the figures are


def paper_table(results: Sequence[Result]) -> PaperTable:
    own = (
        Figure(result.name, False, result.data.name, judge_of(result, scale), scale, **vars(found))
        for result in results
        for scale, found in _means(result).items()
        if found
    )
    comparability = notes(results, lambda result: [_comparability(result)])
    others = notes(results, lambda result: [*_gaps(result), *result.summary.notes])
    warnings = (*comparability, *others, *cautions(results))
    return PaperTable(tuple(results), (*own, *_published()), comparability, warnings)


def judge_of(result: Result, scale: str) -> str:
    """A signature names content's judge, and then `stage=judge` for each stage that had another."""
    main, *others = result.summary.signature.judge.split("; ")
    stage = "tone" if scale == "discrimination" else "delivery" if PAPER_SCALES[scale].heard else "content"
    return next((one.partition("=")[2] for one in others if one.startswith(f"{stage}=")), main)


def _means(result: Result) -> dict[str, Estimate | None]:
    tone = result.summary.tone
    return {**result.summary.paper, "discrimination": tone.discrimination_estimate if tone else None}


def _published() -> Iterator[Figure]:
    for system, mean in published.DISCRIMINATION.items():
        yield Figure(system, True, published.DATA, published.DISCRIMINATION_JUDGE, "discrimination", mean)
    for at, judge in enumerate(published.DELIVERY_JUDGES):
        for system, means in published.DELIVERY.items():
            yield Figure(system, True, published.DATA, judge, "paper_delivery", means[at])


def _comparability(result: Result) -> str:
    listener, reasons = judge_of(result, "paper_delivery"), []
    alone = " + " not in listener
    same = next((j for j in published.DELIVERY_JUDGES[1:] if alone and j.lower() in listener.lower()), None)
    if (result.data.name, result.summary.n) != (published.DATA, published.INSTANCES):
        reasons.append(
            f"the data is {counted(result.summary.n, 'instance')} of {result.data.name}, "
            f"where the paper has {published.INSTANCES} of {published.DATA}"
        )
    if same is None:
        reasons.append(f"the judge is {listener}, which is none of those that judged delivery in the paper")
    if reasons:
        return f"These scores cannot be compared with the published figures: {'; and '.join(reasons)}."
    return (
        f"Compare these scores only with the published delivery that {same} judged, and only roughly: the "
        "data and that judge are the paper's, but the prompts are this project's own wording."
    )


def _gaps(result: Result) -> Iterator[str]:
    """Why each empty cell is empty."""
    yield from unmarked(result.summary.paper)
    silent = [] if result.summary.speaks else [name for name, scale in PAPER_SCALES.items() if scale.heard]
    if silent:
        yield "A text-only system has no score on the scales that are judged from audio."
    if empty := [scale for scale, found in _means(result).items() if not found and scale not in silent]:
        yield f"No reply was marked on {listed(empty)}; `states` in summary.json counts why."
