"""The app's tab on agreement with people."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gradio as gr

from aeq_bench_dataset import InputError
from aeq_metric.report.html.sections import agreement_html
from aeq_metric.results import Result
from aeq_metric.stages.agreement import agreement_of

from ..components import QUICK, Asked, live_panel
from ..fragments import fragment, message
from ..visitors import Visitors
from ..wording import for_the_page, wrong_kind

# The panel above the box now names the files, and can be screens long.
_SHOW_THE_VERDICT = "() => { aeq.redraw(); scrollTo(0, 0); }"


def agreement_tab(visitors: Visitors, key: gr.BrowserState) -> None:
    """Call this inside a `gr.Tab`. The exhibit's ratings raise `InputError` if they cannot be used."""
    exhibit = visitors.exhibit
    given = agreement_html(agreement_of(exhibit.ratings, exhibit.results)) if exhibit.ratings else ""

    def view(asked: Asked) -> dict[str, Any]:
        if removed := [f for f in visitors.ratings(asked.visitor) if _known_as(f) in asked.all("remove")]:
            visitors.change_ratings(asked.visitor, remove=removed)
        files = visitors.ratings(asked.visitor)
        found = findings_html(files, visitors.results(asked.visitor)) if files else given
        return {"html": fragment("ratings", files={_known_as(f): f.name for f in files}, findings=found)}

    def keep(visitor: str, files: list[str] | None) -> None:
        """It empties the box, for the next rater's file."""
        visitors.change_ratings(str(visitor), add=[Path(file) for file in files or ()])

    live_panel(view, "agreement")
    box = gr.File(label="Add ratings", file_count="multiple", height=150, elem_id="ratings-files")
    box.upload(keep, [key, box], box, **QUICK).then(None, js=_SHOW_THE_VERDICT)


def _known_as(file: Path) -> str:
    """Two raters' files can have one name. Gradio's folder for each is a hash of its content."""
    return f"{file.parent.name}/{file.name}"


def findings_html(files: Sequence[Path], results: Sequence[Result]) -> str:
    """Or else what is wrong with the files."""
    if not results:
        return message("There is no system to match the ratings to. Upload its replies on “Try it”.")
    try:
        return agreement_html(agreement_of(files, results))
    except InputError as error:
        odd = [
            wrong_kind(file, "ratings as CSV, Excel or JSON Lines")
            for file in files
            if str(file) in str(error)
        ]
        return message(" ".join(filter(None, odd)) or for_the_page(str(error), {f.parent: "" for f in files}))
