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
    """Means from 0 to 1, in which an invalid reply counts 0."""

    system: str
    judge: float  # on every instance
    people: float | None  # on the rated ones
    rated: int
    skipped: int  # replies that a rater passed over
    corrected: Statistic
    weight: float | None = None  # from 0, where the judge is no help, to 1


def reached(ratings: Sequence[Rating], system: str, result: Result) -> Mapping[str, int] | str:
    """The drawn ids as far as anyone got, each with how many raters met it; or why there is no random sample."""
    own = [rating for rating in ratings if rating.system == system]
    draws = {rating.draw for rating in own if rating.draw}
    if not draws:
        return NO_DRAW
    if any(draw.frame != frame_of(result.data) for draw in draws):
        return "the sample was drawn from other instances than this result holds"
    met: dict[str, set[str]] = {}
    for draw in draws:
        order = draw.order(result.data)
        place = {id_: at for at, id_ in enumerate(order)}
        by_rater: dict[str, list[int]] = {}
        for rating in own:
            if rating.draw == draw and rating.id in place:
                by_rater.setdefault(rating.rater, []).append(place[rating.id])
        for rater, places in by_rater.items():
            # Raters may split a sheet between them, so each is held to their own stretch of it.
            for at in range(max(places) + 1):
                met.setdefault(order[at], set()).update([rater] if at >= min(places) else [])
    return {id_: max(1, len(raters)) for id_, raters in met.items()}


def correct(
    judge: JudgeScores,
    system: str,
    criterion: str,
    rated: Sequence[Rated],
    drawn: Sequence[Rated],
    sample: Mapping[str, int] | str,
) -> Corrected:
    """`drawn` is made from the ratings that record a draw, `rated` from all, and `sample` by `reached`."""
    group_of = ids_on(judge.results[system], criterion)
    worths = [judge.worth(system, id_, criterion) for id_ in group_of]
    mean = fmean([worth for worth in worths if worth is not None] or [0.0])
    if criterion == DISCRIMINATION.name:
        sample = "the draw is of instances, and this scale is of groups"
    if isinstance(sample, str):
        people = [reply.worth for reply in rated if reply.system == system]
        return Corrected(
            system, mean, fmean(people) if people else None, len(people), 0, Statistic(None, reason=sample)
        )
    known = {reply.id: reply.worth for reply in drawn if reply.system == system}
    answered = {reply.id: reply.raters for reply in drawn if reply.system == system}
    skipped = {
        id_: 1 - answered.get(id_, 0) / met for id_, met in sample.items() if answered.get(id_, 0) < met
    }
    found = Corrected(
        system, mean, fmean(known.values()) if known else None, len(known), len(skipped), Statistic(None)
    )
    if len(known) < MIN_RATED or len({group_of[id_] for id_ in known}) < MIN_GROUPS:
        why = f"it needs {MIN_RATED} rated replies per system, from at least {MIN_GROUPS} groups"
        return replace(found, corrected=Statistic(None, reason=why))
    # Any stand-in for an unscored reply is sound, since people's ratings correct it like any other score.
    scores = np.array([mean if worth is None else worth for worth in worths])
    groups = numbered(list(group_of.values()))

    def given(people: Mapping[str, float]) -> tuple[float, float, float, float]:
        return ppi_mean(scores, np.array([people.get(id_, np.nan) for id_ in group_of]), groups)

    value, low, high, weight = given(known)
    if skipped:
        # People skip what is hard to grade, so a skipped reply may have been the worst or the best.
        worst = {id_: known.get(id_, 0.0) * (1 - share) for id_, share in skipped.items()}
        best = {id_: worst[id_] + share for id_, share in skipped.items()}
        low, high = min(low, given(known | worst)[1]), max(high, given(known | best)[2])
    return replace(found, corrected=Statistic(value, low, high), weight=weight)
