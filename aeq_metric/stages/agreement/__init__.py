"""Stage 5: can the judge be trusted? People rate a blind sample, and their ratings check and correct it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ...results import Result
from .analysis import Agreement, analyse
from .display import as_html
from .document import as_json
from .ratings import read_ratings

__all__ = ["Agreement", "agreement_of", "as_html", "as_json", "html_section"]


def agreement_of(ratings: Path | Sequence[Path], results: Sequence[Result]) -> Agreement:
    """`ratings` is a file, a folder of files, or several of either."""
    paths = [Path(ratings)] if isinstance(ratings, (str, Path)) else ratings
    return analyse(read_ratings(paths, results), results)


def html_section(ratings: Path | Sequence[Path], results: Sequence[Result]) -> str:
    """The findings as an escaped fragment for the report and the app."""
    return as_html(agreement_of(ratings, results))
