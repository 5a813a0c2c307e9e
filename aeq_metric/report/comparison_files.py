"""A comparison as Markdown, LaTeX, CSV and JSON."""

from __future__ import annotations

from dataclasses import asdict, fields
from typing import Any

from ..comparison import Comparison
from ..comparison.differences import COMPARED, Difference
from ..comparison.ranking import Board, Place
from ..results.summary import estimate_of
from ..stats.paired import Paired
from .comparison import method, tables
from .formats import as_csv, as_json, latex, markdown
from .phrasing import noted
from .table import Table


def texts(comparison: Comparison) -> dict[str, str]:
    """By the name that `--format` takes."""
    body: list[str | Table] = [*tables(comparison), method(comparison)]
    notes = noted(comparison.warnings)
    rows = [*map(_record, comparison.differences)]
    sliced = [*map(_record, comparison.slice_differences)]
    whole = {
        "warnings": comparison.warnings,
        "systems": [_system(comparison, b, place) for b in comparison.boards for place in b.places],
        "differences": rows,
        "slice_differences": sliced,
    }
    return {
        "markdown": markdown(*notes, *body),
        "latex": latex(*body, *notes),
        "csv": as_csv(rows + sliced),
        "json": as_json(whole),
    }


def _system(comparison: Comparison, board: Board, place: Place) -> dict[str, Any]:
    summary, name = place.result.summary, place.result.name
    return {
        "name": name,
        "board": board.title,
        "rank": place.rank,
        **{measure: estimate_of(summary, measure) for measure in COMPARED},
        "latency": summary.latency,
        "system_usage": summary.system_usage,
        "tone_verdict": summary.tone.verdict if summary.tone else None,
        "context_verdict": summary.context.verdict if summary.context else None,
        **{key: getattr(summary, key) for key in ("n", "n_left_out", "harm_share", "template_share")},
        "signature": summary.signature.short,
        "slices": {one.column: one for owner, one in comparison.slices if owner == name},
    }


def _record(d: Difference) -> dict[str, Any]:
    names = {"first": d.first, "second": d.second, "measure": d.measure}
    test = asdict(d.test) if d.test else dict.fromkeys(field.name for field in fields(Paired))
    outcome = {"p_corrected": d.p_corrected, "verdict": d.verdict}
    within = {"column": d.column, "value": d.value} if d.column else {}
    return {**names, **test, **outcome, **within, "more_groups": d.more_groups}
