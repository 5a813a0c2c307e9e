"""Systems set against each other: paired differences, ranks, and what makes a comparison unfair."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

from ..results import Result
from ..results.summary import Slices
from . import slices as slicing
from .cautions import cautions, notes
from .differences import Difference, differences
from .harm import harm_warnings
from .ranking import Board, boards


@dataclass(frozen=True)
class Comparison:
    boards: tuple[Board, ...]
    differences: tuple[Difference, ...]
    warnings: tuple[str, ...]  # to be shown wherever the figures are
    slices: tuple[tuple[str, Slices], ...] = ()  # under each system's name
    slice_differences: tuple[Difference, ...] = ()
    checkpoints: tuple[Result, ...] = ()  # the results, where they were given in order

    @property
    def results(self) -> list[Result]:
        """In the order of their ranks."""
        return [place.result for board in self.boards for place in board.places]


def compare(results: Sequence[Result], by: Sequence[str] = (), *, ordered: bool = False) -> Comparison:
    """Every pair of results on every measure. Their names must differ; one result alone will do.

    `by` names columns to slice by. `ordered` results are checkpoints: they get no ranks, each is set against
    the one before it, and the last against the first.
    """
    pairs = list(combinations(results, 2))
    if ordered:
        pairs = [(later, earlier) for earlier, later in pairwise(results)]
        pairs += [(results[-1], results[0])] if len(results) > 2 else []
    found = differences(pairs)
    return Comparison(
        boards(results, None if ordered else found),
        found,
        (*harm_warnings(pairs), *notes(results), *cautions(results)),
        tuple((result.name, slicing.slices(result, column)) for column in by for result in results),
        tuple(one for column in by for one in slicing.differences_by(pairs, column)),
        tuple(results) if ordered else (),
    )
