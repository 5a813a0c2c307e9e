"""The report's sections that are asked for on the command line: checkpoints in order, and slices."""

from __future__ import annotations

from ..comparison import Comparison
from ..comparison.checkpoints import curves
from ..comparison.wording import slice_tables
from .templating import TEMPLATES, fill


def sections_of(comparison: Comparison) -> list[str]:
    sections = []
    if comparison.checkpoints:
        sections.append(fill(TEMPLATES / "checkpoints.html", curves=curves(comparison.checkpoints)))
    if tables := slice_tables(comparison):
        sections.append(fill(TEMPLATES / "tables.html", tables=tables))
    return sections
