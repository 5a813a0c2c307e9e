"""A comparison as Markdown, LaTeX, CSV and JSON. Names and notes stay text in each."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Callable
from dataclasses import asdict, fields
from typing import Any

from ..comparison import Comparison
from ..comparison.differences import COMPARED, Difference
from ..results.summary import estimate_of
from ..runtime.escaping import spreadsheet_cell
from ..stats.paired import Paired
from .comparison import method, tables
from .table import Table, latex_text, markdown_text

_TEST_FIELDS = tuple(field.name for field in fields(Paired))


def markdown(comparison: Comparison) -> str:
    notes = (f"> Note: {markdown_text(warning)}" for warning in comparison.warnings)
    return "\n\n".join([*notes, *map(Table.markdown, tables(comparison)), method(comparison)]) + "\n"


def latex(comparison: Comparison) -> str:
    notes = map(latex_text, (*comparison.warnings, method(comparison)))
    return (
        "\n\n".join([r"% Needs \usepackage{booktabs}.", *map(Table.latex, tables(comparison)), *notes]) + "\n"
    )


def as_csv(comparison: Comparison) -> str:
    """A row for each pair and measure, at full precision."""
    buffer = io.StringIO()
    columns = ("first", "second", "measure", *_TEST_FIELDS, "p_corrected", "verdict")
    sliced = ("column", "value") if comparison.slice_differences else ()
    writer = csv.DictWriter(buffer, (*columns, *sliced, "more_groups"), lineterminator="\n")
    writer.writeheader()
    for row in map(_record, (*comparison.differences, *comparison.slice_differences)):
        writer.writerow({key: spreadsheet_cell(v) if isinstance(v, str) else v for key, v in row.items()})
    return buffer.getvalue()


def as_json(comparison: Comparison) -> str:
    systems = []
    for board in comparison.boards:
        for place in board.places:
            estimates = {measure: estimate_of(place.result.summary, measure) for measure in COMPARED}
            means = {measure: asdict(found) if found else None for measure, found in estimates.items()}
            for name in ("latency", "system_usage"):
                means[name] = asdict(found) if (found := getattr(place.result.summary, name)) else None
            summary, name = place.result.summary, place.result.name
            systems.append(
                {
                    **{"name": name, "board": board.title, "rank": place.rank, **means},
                    "tone_verdict": summary.tone.verdict if summary.tone else None,
                    "context_verdict": summary.context.verdict if summary.context else None,
                    **{"n": summary.n, "n_left_out": summary.n_left_out},
                    "harm_share": summary.harm_share,
                    "template_share": summary.template_share,
                    "signature": summary.signature.short,
                    "slices": {one.column: asdict(one) for owner, one in comparison.slices if owner == name},
                }
            )
    differences = [_record(difference) for difference in comparison.differences]
    whole = {"warnings": comparison.warnings, "systems": systems, "differences": differences}
    whole["slice_differences"] = [_record(difference) for difference in comparison.slice_differences]
    return json.dumps(whole, indent=2, allow_nan=False) + "\n"


# By the name that `--format` takes: the file's ending, and its writer.
FORMATS: dict[str, tuple[str, Callable[[Comparison], str]]] = {
    "markdown": (".md", markdown),
    "latex": (".tex", latex),
    "csv": (".csv", as_csv),
    "json": (".json", as_json),
}


def _record(d: Difference) -> dict[str, Any]:
    test = asdict(d.test) if d.test else dict.fromkeys(_TEST_FIELDS)
    names = {"first": d.first, "second": d.second, "measure": d.measure}
    within = {"column": d.column, "value": d.value} if d.column else {}
    return {
        **names,
        **test,
        "p_corrected": d.p_corrected,
        "verdict": d.verdict,
        **within,
        "more_groups": d.more_groups,
    }
