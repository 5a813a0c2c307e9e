"""The app's tabs, put together."""

from __future__ import annotations

from collections.abc import Sequence

import gradio as gr

from aeq_metric.comparison import compare
from aeq_metric.report.overview import overview_html

from . import try_it
from .exhibit import Exhibit
from .fragments import fragment, message
from .limits import KEEP_SECONDS
from .rating.tab import agreement_tab
from .serving import QUICK, panel
from .side_by_side import SideBySide
from .uploads import Upload, in_view


def build_page(exhibit: Exhibit) -> None:
    """Call it inside a `gr.Blocks`."""

    def figures(own: Sequence[Upload]) -> tuple[str, str]:
        results = in_view(exhibit, own)
        comparison = compare(results)
        top = fragment("masthead", exhibit=exhibit, warnings=comparison.warnings)
        if not results:
            return top, message("No system has been scored yet. Upload replies on “Try it”.", "verdict")
        return top, overview_html(results, comparison)

    uploads = gr.State((), time_to_live=KEEP_SECONDS)
    top, overview = figures(())
    masthead = panel(top, elem_id="masthead")
    with gr.Tabs():
        with gr.Tab("Side by side"):
            side_by_side = SideBySide(exhibit, uploads)
        with gr.Tab("Results"):
            scores = panel(overview, elem_id="results")
        with gr.Tab("Try it") as tab:
            try_it.one_reply(exhibit, tab)
            scored = try_it.whole_system(exhibit, uploads, side_by_side.systems)
        if exhibit.results:
            with gr.Tab("Agreement"):
                agreement_tab(exhibit.results, exhibit.ratings)
        with gr.Tab("How it works"):
            judges = {result.summary.signature.judge for result in exhibit.results}
            panel(fragment("about", judges=sorted(judges)))
    scored.then(figures, uploads, [masthead, scores], **QUICK)
    side_by_side.redraw_after(scored.then)
