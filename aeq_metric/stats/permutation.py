"""Exact tests, which set what was observed against shuffles of the data. The draws are seeded."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..runtime.cache import key_of
from .means import TIE

SHUFFLES = 9_999


def shuffles(size: int, position: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Orders of `size` things, and which of them each shuffle draws. A small set has few to work out."""
    random = np.random.default_rng(int(key_of("shuffles", position)[:16], 16))
    if math.factorial(size) > SHUFFLES:
        return random.permuted(np.tile(np.arange(size), (SHUFFLES, 1)), axis=1), np.arange(SHUFFLES)
    orders = np.array(list(itertools.permutations(range(size))))
    return orders, random.integers(len(orders), size=SHUFFLES)


def tail(shuffled: NDArray[np.float64], observed: float) -> float:
    """The upper tail. A shuffle that equals the observed value but for rounding counts against it."""
    return (int((shuffled >= observed - 1e-9).sum()) + 1) / (len(shuffled) + 1)


def drop_p_values(changes: Mapping[str, Sequence[tuple[str, float]]]) -> dict[str, float]:
    """From each measure's (group, change) rows, where a drop is negative: its p-value, corrected for all."""
    groups = {name: at for at, name in enumerate(sorted({g for rows in changes.values() for g, _ in rows}))}
    sums = np.zeros((len(groups), len(changes)))
    for column, rows in enumerate(changes.values()):
        for group, change in rows:
            sums[groups[group], column] += change
    return dict(zip(changes, flip_test(sums).tolist(), strict=True))


def flip_test(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    """A p-value for each column of changes, which has a row for each group. One exact test covers all columns.

    If both sides are samples of one system, each group's change is as likely to have the other sign. So the worst
    drop is set against the worst drops that flipping the groups' signs gives (Westfall and Young's max-T).
    """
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
