"""Coefficients of agreement, as plain functions of arrays. Each is NaN where it is undefined."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

Array = NDArray[Any]


def confusion(first: Array, second: Array, size: int) -> Array:
    """How often each grade of `first` (rows) met each grade of `second` (columns)."""
    return np.bincount(first * size + second, minlength=size * size).reshape(size, size)


def weighted_kappa(table: Array) -> float:
    """Cohen's kappa with quadratic weights, from a confusion matrix."""
    from statsmodels.stats.inter_rater import cohens_kappa

    if np.count_nonzero(table.sum(axis=0) + table.sum(axis=1)) < 2:
        return math.nan
    return float(cohens_kappa(table, wt="quadratic", return_results=False))


def alpha(counts: Array) -> float:
    """Krippendorff's ordinal alpha. `counts[u, g]` is how many raters gave unit u the grade g."""
    # The `krippendorff` package is under the GPL, so only the tests use it.
    counts = counts[counts.sum(axis=1) > 1]
    weighted = counts / (counts.sum(axis=1, keepdims=True) - 1)
    totals = counts.sum(axis=0)
    ranks = np.cumsum(totals) - totals / 2
    distance = np.subtract.outer(ranks, ranks) ** 2
    by_chance = float(totals @ distance @ totals)
    observed = float((weighted.T @ counts * distance).sum())
    return 1 - float(totals.sum() - 1) * observed / by_chance if by_chance else math.nan


def icc(counts: Array) -> float:
    """ICC(1): one rater's reliability, by a one-way analysis, since raters may differ from unit to unit."""
    counts = counts[counts.sum(axis=1) > 1]
    if len(counts) < 2 or np.count_nonzero(counts.sum(axis=0)) < 2:
        return math.nan
    values, raters = np.arange(counts.shape[1]), counts.sum(axis=1)
    total, sums = raters.sum(), counts @ values
    between = float(raters @ (sums / raters - sums.sum() / total) ** 2) / (len(counts) - 1)
    within = float((counts @ values**2 - sums**2 / raters).sum()) / (total - len(counts))
    typical = (total - raters @ raters / total) / (len(counts) - 1)
    return float((between - within) / (between + (typical - 1) * within))


def spearman(first: Array, second: Array) -> float:
    if len(first) < 2 or np.ptp(first) == 0 or np.ptp(second) == 0:
        return math.nan
    return float(scipy.stats.spearmanr(first, second).statistic)


def consistent(first: Array, second: Array) -> Array:
    """The paper's rule, given each side's difference in grades between two replies to one instance."""
    one_tie = (first == 0) | (second == 0)
    return np.where(one_tie, np.abs(first + second) <= 1 + 1e-9, first * second > 0)
