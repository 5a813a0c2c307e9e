"""The tab of figures: the report's overview, and slices by a column of the visitor's choice."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from aeq_metric.comparison import compare
from aeq_metric.comparison.slices import columns_of
from aeq_metric.report.html.overview import overview_html
from aeq_metric.report.html.sections import slices_html
from aeq_metric.results import Result

from .components import Asked, live_panel
from .fragments import fragment, message
from .visitors import Visitors


def results_tab(visitors: Visitors) -> None:
    """The address names the column to slice `by`."""

    @lru_cache(maxsize=16)
    def without_uploads(column: str) -> str:
        return _figures(visitors.exhibit.results, column)

    def view(asked: Asked) -> dict[str, Any]:
        if visitors.uploads(asked.visitor):
            return {"html": _figures(visitors.results(asked.visitor), asked.one("by"))}
        return {"html": without_uploads(asked.one("by"))}

    live_panel(view, "results")


def _figures(results: Sequence[Result], column: str) -> str:
    if not results:
        return message("No system has been scored yet. Upload replies on “Try it”.", "verdict")
    own = {result.name: columns_of(result) for result in results}
    sliced = [result for result in results if column in own[result.name]]
    slices = fragment(
        "slicing",
        columns=list(dict.fromkeys(name for names in own.values() for name in names)),
        chosen=column,
        slices=slices_html(compare(sliced, [column]), list(own)) if sliced else "",
    )
    return overview_html(results, compare(results), slices)
