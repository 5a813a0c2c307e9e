"""Has a system got worse than its baseline on any measure? One exact test for all measures at once.

If both results are samples of one system, each group's difference is as likely to have the other sign. So the
worst drop is set against the worst drops that flipping the groups' signs gives (Westfall and Young's max-T).
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..stages.tone.swap_test import SHUFFLES, TIE

# The promise is 5% of false alarms. The rest is a margin for groups that are not quite independent.
LEVEL = 0.04


def drop_p_values(changes: Mapping[str, Sequence[tuple[str, float]]]) -> dict[str, float]:
    """From each measure's (group, change) rows, where a drop is negative: its p-value, corrected for all."""
    groups = {name: at for at, name in enumerate(sorted({g for rows in changes.values() for g, _ in rows}))}
    sums = np.zeros((len(groups), len(changes)))
    for column, rows in enumerate(changes.values()):
        for group, change in rows:
            sums[groups[group], column] += change
    return dict(zip(changes, flip_test(sums).tolist(), strict=True))


def flip_test(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    """A p-value for each column of changes, which has a row for each group."""
    sums = np.where(np.abs(sums) < TIE, 0.0, sums)
    sums = sums[sums.any(axis=1)]
    drops = -sums / np.maximum(np.sqrt(np.square(sums).sum(axis=0)), TIE)
    flipped = _signs(len(sums)) @ drops
    return (flipped.max(axis=1)[:, None] >= flipped[0] - 1e-9).mean(axis=0)


@cache
def _signs(groups: int) -> NDArray[np.int8]:
    """Every way to flip a few groups, or seeded draws for many. The first row flips none."""
    if 2**groups <= SHUFFLES:
        return np.array(list(itertools.product((1, -1), repeat=groups)), np.int8)
    signs = 1 - 2 * np.random.default_rng(0).integers(2, size=(1 + SHUFFLES, groups), dtype=np.int8)
    signs[0] = 1
    return signs
