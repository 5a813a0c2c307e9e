"""Prediction-powered inference with a tuned weight (PPI++, Angelopoulos, Duchi and Zrnic 2023).

The rated replies are among those that the judge scored, which makes the best weight a regression slope.
"""

from __future__ import annotations

import numpy as np

from .coefficients import Array
from .jackknife import jackknife_error, means_without, with_room
from .means import t_quantile


def ppi_mean(
    scores: Array, people: Array, groups: Array, void: Array | None = None
) -> tuple[float, float, float, float]:
    """The estimate, its 95% bounds and the judge's weight. `people` is NaN where nobody gave a grade.

    `void` marks the sampled replies to which no grade applies. People's mean is then a ratio, taken in its
    linear form: to drop those replies would leave the judge's scores of the rest no random sample.
    """
    graded, size = ~np.isnan(people), int(groups.max()) + 1
    rated = graded if void is None else graded | void
    centre = people[graded].mean()
    judge, truth = scores[rated], centre + np.nan_to_num(people[rated] - centre) * rated.sum() / graded.sum()
    moments = (judge, truth, judge * truth, judge * judge)
    estimate, weight = _estimate(scores.mean(), *(moment.mean() for moment in moments))
    # The weight is tuned again without each group, so that the interval pays for the tuning.
    left_out, _ = _estimate(
        means_without(scores, groups, size), *(means_without(m, groups[rated], size) for m in moments)
    )
    half = t_quantile(len(np.unique(groups[graded])) - 1) * jackknife_error(left_out)
    value = float(np.clip(estimate, 0, 1))
    low, high = with_room(value, half, int(graded.sum()), 0)
    return value, max(0.0, low), min(1.0, high), float(weight)


def _estimate(
    everywhere: Array, judge: Array, people: Array, product: Array, square: Array
) -> tuple[Array, Array]:
    spread = square - judge**2
    weight = np.where(spread > 1e-9, np.clip((product - judge * people) / np.maximum(spread, 1e-9), 0, 1), 0)
    return people + weight * (everywhere - judge), weight
