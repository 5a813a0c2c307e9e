"""Means and their intervals. Instances of a group share a sentence, so the group is the unit."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import scipy

# With fewer groups the spread itself is too uncertain for an interval to mean much.
MIN_GROUPS = 5
# Scores this close differ by rounding alone.
TIE = 1e-6


@dataclass(frozen=True)
class Estimate:
    """A mean of `n` values with its 95% t interval over groups, which is None below 5 groups."""

    mean: float
    low: float | None
    high: float | None
    n: int


@dataclass(frozen=True)
class GroupedMean:
    mean: float
    error: float  # the standard error, clustered by group; NaN for a single group
    groups: int
    n: int


def grouped_mean(values: Iterable[tuple[str, float | None]]) -> GroupedMean | None:
    """The mean of (group, value) pairs, leaving out None. For groups of one size, that of their means."""
    by_group: dict[str, list[float]] = {}
    for group, value in values:
        if value is not None:
            by_group.setdefault(group, []).append(value)
    if not by_group:
        return None
    sums = np.array([math.fsum(by_group[group]) for group in sorted(by_group)])
    sizes = np.array([len(by_group[group]) for group in sorted(by_group)])
    groups, n = len(sizes), int(sizes.sum())
    mean = math.fsum(sums) / n
    squares = float(np.square(sums - mean * sizes).sum())
    error = math.sqrt(squares * groups / (groups - 1)) / n if groups > 1 else math.nan
    return GroupedMean(mean, error, groups, n)


def t_quantile(degrees: float, level: float = 0.95) -> float:
    return float(scipy.special.stdtrit(degrees, (1 + level) / 2))


def t_tail(t: float, degrees: float) -> float:
    """The chance of a t statistic this low or lower."""
    return float(scipy.special.stdtr(degrees, t))


def estimate(
    values: Iterable[tuple[str, float | None]], bounds: tuple[float, float] = (0.0, 1.0)
) -> Estimate | None:
    """`grouped_mean` with its 95% t interval, cut to the values that are possible."""
    found = grouped_mean(values)
    if found is None:
        return None
    if found.groups < MIN_GROUPS:
        return Estimate(found.mean, None, None, found.n)
    half = t_quantile(found.groups - 1) * found.error
    if bounds == (0, 1) and min(found.mean, 1 - found.mean) < TIE:
        # No spread was seen, which does not make it sure: this is the exact binomial bound over groups.
        half = 1 - 0.025 ** (1 / found.groups)
    return Estimate(found.mean, max(bounds[0], found.mean - half), min(bounds[1], found.mean + half), found.n)
