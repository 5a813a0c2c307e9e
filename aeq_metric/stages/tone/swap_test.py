"""Stage 1's headline: do two replies suit their own tones better than each other's?"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aeq_bench_dataset.instance import Data, tones_in_order

from ...results.items import ToneSet
from ...results.summary import SwapTest
from ...stats.means import TIE, estimate
from ...stats.permutation import SHUFFLES, shuffles, tail

# For each tail: 5% in all.
LEVEL = 0.025
# A tone counts as recognised where more than half of the listeners chose it.
RECOGNISED = 0.5


@dataclass(frozen=True)
class Grid:
    """`cells[t, r]`: how well the reply to instance r suits the tone of instance t. NaN: r is invalid."""

    group: str
    labels: tuple[str, ...]  # what tells the instances apart: their tones, or their contexts
    cells: NDArray[np.float64]

    @property
    def pairs(self) -> list[tuple[int, int]]:
        both = itertools.combinations(range(len(self.labels)), 2)
        return [(a, b) for a, b in both if self.labels[a] != self.labels[b]]

    def wins(self, orders: NDArray[np.intp]) -> NDArray[np.float64]:
        """The pairs won, ties counting half, for each way (a row) of dealing the replies to the tones."""
        won = np.zeros(len(orders))
        for a, b in self.pairs:
            to_a, to_b = orders[:, a], orders[:, b]
            lead = self.cells[a, to_a] + self.cells[b, to_b] - self.cells[a, to_b] - self.cells[b, to_a]
            won += 0.5 + 0.5 * (lead >= TIE) - 0.5 * (lead <= -TIE)
        return won


def grids(
    tones: Sequence[ToneSet], data: Data, *, references: bool = False, recognised: bool = False
) -> list[Grid]:
    """The sets that count. One unscored cell takes its whole group out."""
    unscored = {one.group for one in tones if ("yardstick" if references else "tone") in one.reasons}
    found = []
    for one in sorted(tones, key=lambda one: (one.group, one.ids)):
        cells = one.reference_cells if references else one.cells
        if cells is None or one.group in unscored:
            continue
        members = [data.by_id[id_] for id_ in one.ids]
        kept = [at for at, m in enumerate(members) if not recognised or (m.listener_share or 0) > RECOGNISED]
        by_context = len({member.situation for member in members}) > 1
        labels = tuple(members[at].situation if by_context else members[at].emotion or "" for at in kept)
        if len(set(labels)) > 1:
            found.append(Grid(one.group, labels, np.array(cells, float)[np.ix_(kept, kept)]))
    return found


def accuracy_by_group(found: Sequence[Grid]) -> dict[str, float]:
    pairs = _pairs_by_group(found)
    accuracy = dict.fromkeys(pairs, 0.0)
    for grid in found:
        accuracy[grid.group] += float(grid.wins(np.arange(len(grid.labels))[None])[0]) / pairs[grid.group]
    return accuracy


def swap_test(found: Sequence[Grid]) -> SwapTest | None:
    pairs = _pairs_by_group(found)
    observed = estimate(accuracy_by_group(found).items())
    if observed is None:
        return None
    shuffled = np.zeros(SHUFFLES)
    for position, grid in enumerate(found):
        orders, drawn = shuffles(len(grid.labels), position)
        shuffled += grid.wins(orders)[drawn] / pairs[grid.group] / len(pairs)
    upper, lower = tail(shuffled, observed.mean), tail(-shuffled, -observed.mean)
    verdict = "adapts" if upper <= LEVEL else "adapts the wrong way" if lower <= LEVEL else "no evidence"
    return SwapTest(
        observed.mean, observed.low, observed.high, len(pairs), sum(pairs.values()), upper, verdict
    )


def confusion(found: Sequence[Grid]) -> dict[str, dict[str, float]]:
    """For each user's tone, how many valid replies suit each tone best. A tie is split evenly."""
    present = tones_in_order(emotion for grid in found for emotion in grid.labels)
    counts = {true: dict.fromkeys(present, 0.0) for true in present}
    for grid in found:
        valid = np.flatnonzero(~np.isnan(grid.cells[0]))
        if not len(valid):
            continue
        # Against the other replies, or a tone that the judge rates generously would claim them all.
        leads = grid.cells[:, valid] - grid.cells[:, valid].mean(axis=1, keepdims=True)
        for reply, lead in zip(valid, leads.T, strict=True):
            best = np.flatnonzero(lead > lead.max() - TIE)
            for tone in best:
                counts[grid.labels[reply]][grid.labels[tone]] += 1 / len(best)
    return {true: {tone: round(count, 2) for tone, count in row.items()} for true, row in counts.items()}


def _pairs_by_group(found: Sequence[Grid]) -> Counter[str]:
    pairs: Counter[str] = Counter()
    for grid in found:
        pairs[grid.group] += len(grid.pairs)
    return pairs
