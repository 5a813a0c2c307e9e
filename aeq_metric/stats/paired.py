"""The paired test: a t test on differences, with the group as the unit."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from .means import MIN_GROUPS, TIE, grouped_mean, t_quantile, t_tail

# A rerun's t statistic lands no further than this below its expected value in four tries of five.
POWER_MARGIN = 0.84
MOST_GROUPS = 100_000


@dataclass(frozen=True)
class Paired:
    """Two systems on what both have scored. Below `MIN_GROUPS` there is no interval and no p-value."""

    first_mean: float
    second_mean: float
    difference: float
    n: int
    groups: int
    low: float | None = None
    high: float | None = None
    p_value: float | None = None


def paired(rows: Sequence[tuple[str, float, float]]) -> Paired | None:
    """From rows of (group, the first system's value, the second's); None if there are none."""
    gaps = _gaps(rows)
    found = grouped_mean(gaps)
    if found is None:
        return None
    first, second = (sum(values) / len(rows) for values in list(zip(*rows, strict=True))[1:])
    if found.groups < MIN_GROUPS:
        return Paired(first, second, found.mean, found.n, found.groups)
    degrees = found.groups - 1
    half = t_quantile(degrees) * found.error
    p_value = 2 * t_tail(-abs(found.mean) / found.error, degrees) if found.error else 0.0
    low, high = max(-1.0, found.mean - half), min(1.0, found.mean + half)
    return Paired(first, second, found.mean, found.n, found.groups, low, high, max(p_value, _floor(gaps)))


def groups_needed(rows: Sequence[tuple[str, float, float]], level: float) -> int | None:
    """How many groups like these would put their difference beyond noise at `level`, in four tries of five."""
    gaps = _gaps(rows)
    found = grouped_mean(gaps)
    if found is None or found.groups < 2:
        return None
    floor, groups = _floor(gaps) / 2, max(MIN_GROUPS, found.groups + 1)
    while groups < MOST_GROUPS:
        times = groups / found.groups
        margin = (t_quantile(groups - 1, 1 - level) + POWER_MARGIN) * found.error / math.sqrt(times)
        if abs(found.mean) > margin and 2 * floor**times <= level:
            return groups
        groups += 1 + groups // 50
    return None


def _gaps(rows: Sequence[tuple[str, float, float]]) -> list[tuple[str, float]]:
    return [(group, a - b if abs(a - b) >= TIE else 0.0) for group, a, b in rows]


def _floor(gaps: Sequence[tuple[str, float]]) -> float:
    """The least p-value that the groups can support where their differences repeat.

    The t test expects continuous values. Five groups that all differ by one invalid reply would give it
    p = 0, though a coin lands the same way five times in one try of 16.
    """
    by_group: dict[str, list[float]] = {}
    for group, gap in gaps:
        by_group.setdefault(group, []).append(gap)
    sums = [round(sum(some) / TIE) for some in by_group.values()]
    means = {round(fmean(some) / TIE) for some in by_group.values()}
    # In groups of unequal size one invalid reply repeats in the sums, and a steady gap in the means.
    if len(set(sums)) == len(means) == len(by_group):
        return 0.0
    return min(1.0, 2.0 ** (1 - sum(total != 0 for total in sums)))
