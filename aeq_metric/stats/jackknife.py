"""Intervals for small, clustered samples of coarse grades: the jackknife over groups, and t quantiles."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from .coefficients import Array
from .means import MIN_GROUPS, grouped_mean, t_quantile, t_tail

# Beyond this many groups, several are left out at a time, which bounds the cost.
MAX_BLOCKS = 200
FEW_GROUPS = f"no interval from fewer than {MIN_GROUPS} groups"


@dataclass(frozen=True)
class Statistic:
    """A figure with its 95% interval. `reason` says why either is None."""

    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Contrast:
    value: float
    error: float  # NaN where a side has fewer than `MIN_GROUPS` groups
    degrees: int

    def half_width(self, level: float = 0.95) -> float:
        return t_quantile(self.degrees, level) * self.error

    @property
    def p_value(self) -> float:
        return 2 * t_tail(-abs(self.value) / max(self.error, 1e-9), self.degrees)


def numbered(names: Sequence[str] | Array) -> Array:
    """Each name's number among the distinct names, in sorted order."""
    return np.unique(names, return_inverse=True)[1]


def jackknife_error(left_out: Array) -> float:
    """The standard error of an estimate, from its values with each group left out in turn."""
    return math.sqrt((len(left_out) - 1) * float(np.var(left_out)))


def means_without(values: Array, groups: Array, size: int) -> Array:
    """The mean of the values with each of `size` groups left out in turn."""
    sums, counts = np.bincount(groups, values, size), np.bincount(groups, minlength=size)
    return (sums.sum() - sums) / (counts.sum() - counts)


def unseen_share(n: int, level: float = 0.95) -> float:
    """The largest share of cases that a sample of n could well have missed altogether."""
    return float(1 - ((1 - level) / 2) ** (1 / n))


def with_room(value: float, half: float, n: int, lowest: float, level: float = 0.95) -> tuple[float, float]:
    """Bounds on a mean of values from `lowest` to 1.

    A t interval has no width when n ratings are alike, so room is always left for unseen ones at either end.
    """
    unseen = unseen_share(n, level)
    return value - max(half, unseen * (value - lowest)), value + max(half, unseen * (1 - value))


def coefficient(of: Callable[[Array], float], groups: Array, undefined: str) -> Statistic:
    """A correlation-like figure, `of` the rows that a mask keeps. The interval is on Fisher's z scale."""
    value = of(np.ones(len(groups), dtype=bool))
    if math.isnan(value):
        return Statistic(None, reason=undefined)
    blocks = numbered(groups) % MAX_BLOCKS
    count = int(blocks.max()) + 1
    if count < MIN_GROUPS:
        return Statistic(value, reason=FEW_GROUPS)
    error = jackknife_error(np.array([of(blocks != block) for block in range(count)]))
    if math.isnan(error):
        return Statistic(value, reason="no interval, since it rests on a single group")
    if error < 1e-9 or abs(value) > 1 - 1e-9:
        return Statistic(value, reason="no interval, since it is the same with any group left out")
    half = t_quantile(count - 1) * error / (1 - value**2)
    return Statistic(value, math.tanh(math.atanh(value) - half), math.tanh(math.atanh(value) + half))


def share(hits: Array, groups: Array, undefined: str) -> Statistic:
    """Wilson's interval, at the number of independent cases that the grouped ones are worth."""
    from statsmodels.stats.proportion import proportion_confint

    if not len(hits):
        return Statistic(None, reason=undefined)
    value, blocks = float(hits.mean()), numbered(groups)
    count = int(blocks.max()) + 1
    if count < MIN_GROUPS:
        return Statistic(value, reason=FEW_GROUPS)
    error = jackknife_error(means_without(hits.astype(float), blocks, count))
    n = min(len(hits), value * (1 - value) / error**2) if error > 1e-9 else count
    # The level at which the normal quantile is the t quantile for this many groups.
    alpha = 2 * NormalDist().cdf(-t_quantile(count - 1))
    low, high = map(float, proportion_confint(value * n, n, alpha, method="wilson"))
    return Statistic(value, min(low, value), max(high, value))


def contrast(values: Array, groups: Array, first: Array, second: Array) -> Contrast:
    """The mean of the values under the mask `first`, less that under `second`. The sides may share groups."""
    value = float(values[first].mean() - values[second].mean())
    fewest = min(len(np.unique(groups[side])) for side in (first, second))
    if fewest < MIN_GROUPS:
        return Contrast(value, math.nan, max(1, fewest - 1))
    size = int(groups.max()) + 1
    one, other = (means_without(values[side], groups[side], size) for side in (first, second))
    return Contrast(value, jackknife_error((one - other)[np.unique(groups[first | second])]), fewest - 1)


def pooled_contrast(values: Array, groups: Array, level: Array, others: Array) -> Contrast:
    """One side's few groups can be alike by chance, so the error is at least what both sides' spread gives."""
    found = contrast(values, groups, level, others)
    if math.isnan(found.error):
        return found
    sides = (level, others)
    sums = [np.bincount(groups[side], values[side] - values[side].mean()) for side in sides]
    n, m = (int(side.sum()) for side in sides)
    count = len(np.unique(groups[level | others]))
    spread = sum(float(part @ part) for part in sums) / (n + m) * count / (count - 2)
    return Contrast(found.value, max(found.error, math.sqrt(spread * (1 / n + 1 / m))), count - 2)


def against_zero(values: Array, groups: Sequence[str]) -> Contrast:
    found = grouped_mean(zip(groups, values, strict=True))
    assert found is not None
    return Contrast(found.mean, found.error if found.groups >= MIN_GROUPS else math.nan, found.groups - 1)
