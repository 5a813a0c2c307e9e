"""A system's score as people would give it: the judge on everything, plus its error on the rated sample."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from ...ratings.draw import frame_of
from ...ratings.matching import Rating
from ...results import Result
from ...rubric import DISCRIMINATION
from ...stats.jackknife import Statistic, numbered
from ...stats.means import MIN_GROUPS
from ...stats.ppi import ppi_mean
from .rated import JudgeScores, Rated, ids_on

# The fewest replies per system at which the interval's coverage has been simulated.
MIN_RATED = 30
NO_DRAW = "the ratings record no random draw, as those from `aeq rate` do"


@dataclass(frozen=True)
class Corrected:
    """Means from 0 to 1, as a result has them: an invalid reply counts 0 in overall, and in no other."""

    system: str
    judge: float  # as published
    people: float | None  # on the rated ones
    rated: int  # with those to which no grade applies
    skipped: int  # replies that were passed over, and that nobody graded
    corrected: Statistic
    weight: float | None = None  # from 0, where the judge is no help, to 1


def reached(ratings: Sequence[Rating], system: str, result: Result) -> set[str] | str:
    """The drawn ids as far as anyone got, or why there is no random sample."""
    own = [rating for rating in ratings if rating.system == system]
    draws = {rating.draw for rating in own if rating.draw}
    if not draws:
        return NO_DRAW
    if any(draw.frame != frame_of(result.data) for draw in draws):
        return "the sample was drawn from other instances than this result holds"
    met: set[str] = set()
    for draw in draws:
        order, ids = draw.order(result.data), {rating.id for rating in own if rating.draw == draw}
        met.update(order[: max((at + 1 for at, id_ in enumerate(order) if id_ in ids), default=0)])
    return met


def correct(
    judge: JudgeScores,
    system: str,
    criterion: str,
    rated: Sequence[Rated],
    drawn: Sequence[Rated],
    sample: set[str] | str,
) -> Corrected:
    """`drawn` is made from the ratings that record a draw, `rated` from all, and `sample` by `reached`."""
    group_of = ids_on(judge.results[system], criterion)
    judged = judge.scores(system, criterion)
    mean = fmean(judged.values())
    if criterion == DISCRIMINATION.name:
        sample = "the draw is of instances, and this scale is of groups"
    answered = {r.id: r.worth for r in (rated if isinstance(sample, str) else drawn) if r.system == system}
    known = {id_: worth for id_, worth in answered.items() if worth is not None}
    skipped = set() if isinstance(sample, str) else sample - answered.keys()
    found = Corrected(
        system, mean, fmean(known.values()) if known else None, len(answered), len(skipped), Statistic(None)
    )
    if isinstance(sample, str):
        return replace(found, corrected=Statistic(None, reason=sample))
    if len(answered) < MIN_RATED or len({group_of[id_] for id_ in known}) < MIN_GROUPS:
        why = f"it needs {MIN_RATED} rated replies per system, with grades from at least {MIN_GROUPS} groups"
        return replace(found, corrected=Statistic(None, reason=why))
    # Any stand-in for a reply without a score is sound, since people's ratings correct it like any other.
    scores = np.array([judged.get(id_, mean) for id_ in group_of])
    groups = numbered(list(group_of.values()))
    void = np.array([id_ in answered and id_ not in known for id_ in group_of])

    def given(people: Mapping[str, float]) -> tuple[float, float, float, float]:
        return ppi_mean(scores, np.array([people.get(id_, np.nan) for id_ in group_of]), groups, void)

    value, low, high, weight = given(known)
    if skipped:
        # People skip what is hard to grade, so a skipped reply may have been the worst or the best.
        worst, best = (given(known | dict.fromkeys(skipped, grade)) for grade in (0.0, 1.0))
        low, high = min(low, worst[1]), max(high, best[2])
    return replace(found, corrected=Statistic(value, low, high), weight=weight)
