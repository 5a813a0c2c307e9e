"""The report's sections that must be asked for: checkpoints in order, slices, and agreement with people."""

from __future__ import annotations

from collections.abc import Sequence

from ...comparison import Comparison
from ...comparison.paper import PaperTable
from ...stages.agreement import Agreement
from .. import paper
from ..agreement import MEANINGS, outline
from ..checkpoints import curves
from ..comparison import finding, slice_tables
from .templating import TEMPLATES, fill


def sections_of(comparison: Comparison) -> list[str]:
    sections = []
    if comparison.checkpoints:
        sections.append(fill(TEMPLATES / "checkpoints.html", curves=curves(comparison.checkpoints)))
    if comparison.slices:
        names = list(dict.fromkeys(name for name, _ in comparison.slices))
        sections.append(slices_html(comparison, names, heading=True))
    return sections


def slices_html(comparison: Comparison, names: Sequence[str], heading: bool = False) -> str:
    """`names` are all the page's systems, whose order gives them their colours."""
    return fill(
        TEMPLATES / "slices.html",
        heading=heading,
        sliced=comparison.slices,
        finding=finding,
        tables=slice_tables(comparison),
        colours={name: at for at, name in enumerate(names)},
    )


def agreement_html(agreement: Agreement) -> str:
    summary, *parts = outline(agreement)
    return fill(TEMPLATES / "agreement.html", summary=summary, parts=parts, MEANINGS=MEANINGS)


def paper_html(table: PaperTable) -> str:
    return fill(TEMPLATES / "paper.html", tables=paper.tables(table), notes=paper.notes(table))
