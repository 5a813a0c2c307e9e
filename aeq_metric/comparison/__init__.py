"""Systems set against each other: paired differences, ranks, and what makes a comparison unfair."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..results import Result
from .cautions import cautions, notes
from .differences import Difference, differences
from .ranking import Board, boards

__all__ = ["Comparison", "compare"]


@dataclass(frozen=True)
class Comparison:
    boards: tuple[Board, ...]
    differences: tuple[Difference, ...]
    warnings: tuple[str, ...]  # to be shown wherever the figures are


def compare(results: Sequence[Result]) -> Comparison:
    """Every pair of results on every measure. Their names must differ; one result alone will do."""
    found = differences(results)
    return Comparison(boards(results, found), found, (*notes(results), *cautions(results)))
