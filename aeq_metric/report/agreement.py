"""Stage 5's findings as a section of the report and the app."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..results import Result
from ..stages.agreement import Agreement, agreement_of
from ..stages.agreement.outline import MEANINGS, outline
from .templating import TEMPLATES, fill


def as_html(agreement: Agreement) -> str:
    summary, *parts = outline(agreement)
    return fill(TEMPLATES / "agreement.html", summary=summary, parts=parts, MEANINGS=MEANINGS)


def html_section(ratings: Path | Sequence[Path], results: Sequence[Result]) -> str:
    return as_html(agreement_of(ratings, results))
