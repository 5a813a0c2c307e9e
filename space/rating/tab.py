"""The app's tab on agreement with people."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from pathlib import Path

from aeq_bench_dataset import InputError
from aeq_metric.report.agreement import html_section
from aeq_metric.results import Result

from ..serving import panel

_INTRODUCTION = """
<h2>Can the judge be trusted?</h2>
<p class="lead">People rate a blind sample of these systems' replies, with <code>aeq rate DIR...</code>.
Their ratings show how far the judge agrees with them and whom it favours, and correct each system's score.
Ratings made elsewhere work too: CSV, Excel or JSON Lines with the columns <code>rater</code>,
<code>system</code>, <code>id</code>, <code>criterion</code> and <code>rating</code>.</p>
"""


def agreement_tab(results: Sequence[Result], ratings: Path | None) -> None:
    """Call this inside a `gr.Tab`. Given ratings that cannot be used raise `InputError`."""
    import gradio as gr

    given = html_section(ratings, results) if ratings else ""

    def uploaded(files: list[str] | None) -> str:
        paths = [Path(file) for file in files or ()]
        try:
            return html_section(paths, results) if paths else given
        except InputError as error:
            message = str(error)
            for path in paths:
                message = message.replace(str(path), path.name)
            return f'<p class="warning" style="white-space: pre-wrap">{escape(message)}</p>'

    panel(_INTRODUCTION)
    files = gr.File(label="Ratings, or each rater's sheet", file_count="multiple", height=150)
    files.change(uploaded, files, panel(given), api_visibility="private")
