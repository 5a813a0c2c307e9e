"""Does a part of the data score lower than the rest?"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from .means import MIN_GROUPS, TIE, t_tail
from .multiplicity import holm


def shortfalls(
    scores: NDArray[np.float64], groups: NDArray[np.intp], places: NDArray[np.intp]
) -> dict[int, tuple[float, float | None]]:
    """For each slice (a value of `places`), its mean less the rest's, and the corrected p-value of a shortfall."""
    gaps, p_values = {}, {}
    for at in np.unique(places).tolist():
        inside = places == at
        if inside.all():
            continue
        gaps[at] = float(scores[inside].mean() - scores[~inside].mean())
        if min(len(set(groups[inside])), len(set(groups[~inside]))) >= MIN_GROUPS:
            p_values[at] = _p_value(gaps[at], scores, groups, inside)
    for_all = dict(zip(p_values, holm(list(p_values.values())), strict=True))
    return {at: (gap, for_all.get(at)) for at, gap in gaps.items()}


def _p_value(
    gap: float, scores: NDArray[np.float64], groups: NDArray[np.intp], inside: NDArray[np.bool_]
) -> float:
    """The larger of two one-sided t tests, both with the group as the unit.

    The first takes each side's own spread, which a few groups can understate by luck. The second takes one
    spread for all, which understates that of a slice that really varies more.
    """
    sides = (inside, ~inside)
    counts = [len(set(groups[side])) for side in sides]
    weights = np.where(inside, 1 / inside.sum(), -1 / (~inside).sum())
    residuals = scores - np.where(inside, scores[inside].mean(), scores[~inside].mean())
    widened = residuals * np.sqrt(np.where(inside, *(count / (count - 1) for count in counts)))
    own = np.square(np.bincount(groups, weights * widened)).sum()

    sizes, squares = np.bincount(groups), np.square(widened).sum()
    products = np.square(np.bincount(groups, widened)).sum() - squares
    total = squares / len(scores)
    between = np.clip(products / max(1, (sizes * (sizes - 1)).sum()), 0, total)
    shared = between * np.square(np.bincount(groups, weights)).sum() + (total - between) * weights @ weights

    tests = ((own, min(counts) - 1), (shared, len(sizes) - 2))
    # The floor under the error keeps rounding from counting as a gap where all scores are the same.
    tails = [t_tail(gap / max(np.sqrt(variance), TIE), degrees) for variance, degrees in tests]
    return max(*tails, 2.0 ** -len(sizes))
