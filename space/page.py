"""The app's tabs, put together."""

from __future__ import annotations

import json
from typing import Any

import gradio as gr

from aeq_metric.comparison.cautions import cautions, notes

from .components import Asked, live_panel, panel
from .exhibit import Exhibit
from .fragments import fragment
from .rating.tab import agreement_tab
from .results_tab import results_tab
from .side_by_side import side_by_side
from .try_it import one_reply
from .visitors import Visitors
from .whole_system import whole_system


def build_page(exhibit: Exhibit) -> None:
    """Call it inside a `gr.Blocks`. The address names the `tab`."""
    visitors, ids = Visitors(exhibit), []

    def masthead(asked: Asked) -> dict[str, Any]:
        scoring, results = visitors.scoring(asked.visitor), visitors.results(asked.visitor)
        warnings = [*notes(results), *cautions(results)]
        html = fragment("masthead", exhibit=exhibit, warnings=warnings, scoring=scoring)
        return {"html": html, "unfinished": scoring is not None}

    def tab(title: str) -> gr.Tab:
        ids.append(title.lower().replace(" ", "-"))
        made = gr.Tab(title, id=ids[-1])
        made.select(None, js=f"() => aeq.enter('{ids[-1]}')")
        return made

    live_panel(masthead, "masthead")
    with gr.Tabs() as tabs:
        with tab("Side by side"):
            side_by_side(visitors)
        with tab("Results"):
            results_tab(visitors)
        with tab("Try it") as trying:
            one_reply(exhibit, trying)
            whole_system(visitors)
        with tab("Agreement"):
            agreement_tab(visitors)
        with tab("How it works"):
            judges = {result.summary.signature.judge for result in exhibit.results}
            panel(fragment("about", judges=sorted(judges)))
    first = f"{json.dumps(ids)}.find((id) => id === aeq.firstTab) ?? '{ids[0]}'"
    gr.on(None, None, None, tabs, js=f"() => ({{__type__: 'update', selected: {first}}})")
