"""The app's tab on agreement with people."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aeq_bench_dataset import InputError
from aeq_metric.replies.reading import AUDIO_SUFFIXES
from aeq_metric.report.html.sections import agreement_html
from aeq_metric.results import Result
from aeq_metric.stages.agreement import agreement_of

from ..components import QUICK, WITH_FILES, Asked, Sent, file_box, live_panel, panel
from ..fragments import fragment, message
from ..visitors import Visitors
from ..wording import for_the_page

# The panel above the box now names the files, and can be screens long.
_SHOW_THE_VERDICT = "() => { aeq.boxes['ratings-files'].empty(); aeq.redraw(); scrollTo(0, 0); }"


def agreement_tab(visitors: Visitors) -> None:
    """Call this inside a `gr.Tab`. The exhibit's ratings raise `InputError` if they cannot be used."""
    exhibit = visitors.exhibit
    given = agreement_html(agreement_of(exhibit.ratings, exhibit.results)) if exhibit.ratings else ""

    def view(asked: Asked) -> dict[str, Any]:
        if asked.all("remove"):
            visitors.keep_ratings(asked.visitor, ())
        files = visitors.ratings(asked.visitor)
        found = findings_html(files, visitors.results(asked.visitor)) if files else given
        return {"html": fragment("ratings", files=files, findings=found)}

    def keep(box: dict[str, Any]) -> str:
        try:
            sent = Sent.of(box)
            visitors.keep_ratings(sent.visitor, sent.files)
        except InputError as error:
            return message(f"Not read: {error}")
        return ""

    trouble = panel()
    live_panel(view, "agreement")
    box = file_box("Ratings, or all the raters' sheets at once", "ratings-files", several=True)
    box.upload(keep, box, trouble, js=WITH_FILES, **QUICK).then(None, js=_SHOW_THE_VERDICT)


def findings_html(files: Sequence[Path], results: Sequence[Result]) -> str:
    """Or else what is wrong with the files."""
    if not results:
        return message("There is no system to match the ratings to. Upload its replies on “Try it”.")
    if recordings := [file.name for file in files if file.suffix.lower() in AUDIO_SUFFIXES]:
        return message(
            f"{recordings[0]} is a recording. This box takes ratings, as CSV, Excel or JSON Lines."
        )
    try:
        return agreement_html(agreement_of(files, results))
    except InputError as error:
        return message(for_the_page(str(error), {file.parent: "" for file in files}))
