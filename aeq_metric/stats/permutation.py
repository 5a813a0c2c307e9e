"""Exact tests, which set what was observed against shuffles of the data. The draws are seeded."""

from __future__ import annotations

import itertools
import math

import numpy as np
from numpy.typing import NDArray

from ..runtime.cache import key_of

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
