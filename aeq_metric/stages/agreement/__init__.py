"""Stage 5: can the judge be trusted? People rate a blind sample, and their ratings check and correct it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ...ratings.matching import read_ratings
from ...results import Result
from .analysis import Agreement, analyse

__all__ = ["Agreement", "agreement_of"]


def agreement_of(ratings: Path | Sequence[Path], results: Sequence[Result]) -> Agreement:
    """`ratings` is a file, a folder of files, or several of either."""
    paths = [Path(ratings)] if isinstance(ratings, (str, Path)) else ratings
    return analyse(read_ratings(paths, results), results)
