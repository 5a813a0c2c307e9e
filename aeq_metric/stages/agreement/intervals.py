"""Intervals for small, clustered samples of coarse grades: the jackknife over groups, and t quantiles."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...results.statistics import MIN_GROUPS, t_quantile
from .coefficients import Array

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
class Difference:
    value: float
    error: float  # NaN where a side has fewer than `MIN_GROUPS` groups
    degrees: int

    def half_width(self, level: float = 0.95) -> float:
        return t_quantile(self.degrees, level) * self.error


def numbered(names: Sequence[str]) -> Array:
    """Each name's number among the distinct names, in sorted order."""
    numbers = {name: at for at, name in enumerate(sorted(set(names)))}
    return np.array([numbers[name] for name in names], dtype=int)


def jackknife_error(left_out: Array) -> float:
    """The standard error of an estimate, from its values with each group left out in turn."""
    return math.sqrt((len(left_out) - 1) * float(np.var(left_out)))


def means_without(values: Array, groups: Array, size: int) -> Array:
    """The mean of the values with each of `size` groups left out in turn."""
    sums, counts = np.bincount(groups, values, size), np.bincount(groups, minlength=size)
    return (sums.sum() - sums) / (counts.sum() - counts)


def unseen_share(n: int, level: float = 0.95) -> float:
    """The largest share of cases that a sample of n could well have missed altogether.

    A t interval has no width when n ratings are alike; this much room is always left for others.
    """
    return float(1 - ((1 - level) / 2) ** (1 / n))


def coefficient(of: Callable[[Array], float], groups: Array, undefined: str) -> Statistic:
    """A correlation-like figure, `of` the rows that a mask keeps. The interval is on Fisher's z scale."""
    value = of(np.ones(len(groups), dtype=bool))
    if math.isnan(value):
        return Statistic(None, reason=undefined)
    blocks = np.unique(groups, return_inverse=True)[1] % MAX_BLOCKS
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
    if not len(hits):
        return Statistic(None, reason=undefined)
    value, blocks = float(hits.mean()), np.unique(groups, return_inverse=True)[1]
    count = int(blocks.max()) + 1
    if count < MIN_GROUPS:
        return Statistic(value, reason=FEW_GROUPS)
    error = jackknife_error(means_without(hits.astype(float), blocks, count))
    n = min(len(hits), value * (1 - value) / error**2) if error > 1e-9 else count
    pull = t_quantile(count - 1) ** 2 / n
    centre, half = value + pull / 2, math.sqrt(pull * value * (1 - value) + pull**2 / 4)
    low, high = (centre - half) / (1 + pull), (centre + half) / (1 + pull)
    return Statistic(value, max(0.0, min(low, value)), min(1.0, max(high, value)))


def difference(values: Array, groups: Array, first: Array, second: Array) -> Difference:
    """The mean of the values under the mask `first`, less that under `second`. The sides may share groups."""
    value = float(values[first].mean() - values[second].mean())
    fewest = min(len(np.unique(groups[side])) for side in (first, second))
    if fewest < MIN_GROUPS:
        return Difference(value, math.nan, max(1, fewest - 1))
    size = int(groups.max()) + 1
    one, other = (means_without(values[side], groups[side], size) for side in (first, second))
    return Difference(value, jackknife_error((one - other)[np.unique(groups[first | second])]), fewest - 1)
