"""The app's tabs, put together."""

from __future__ import annotations

import json
from typing import Any

import gradio as gr

from aeq_metric.comparison.cautions import cautions, notes

from .components import Asked, keep_across_reloads, live_panel, panel
from .exhibit import Exhibit
from .fragments import fragment
from .rating.tab import agreement_tab
from .results_tab import results_tab
from .side_by_side import side_by_side
from .try_it import one_reply
from .visitors import Visitors
from .whole_system import whole_system


def build_page(page: gr.Blocks, exhibit: Exhibit) -> None:
    """Call it inside `page`. The address names the `tab`."""
    visitors, ids = Visitors(exhibit), []
    key = gr.BrowserState("", storage_key="aeq-visitor")
    page.load(None, key, key, js="(key) => aeq.arrive(key)")

    def masthead(asked: Asked) -> dict[str, Any]:
        scoring, results = visitors.scoring(asked.visitor), visitors.results(asked.visitor)
        warnings = [*notes(results), *cautions(results)]
        html = fragment("masthead", exhibit=exhibit, warnings=warnings, scoring=scoring)
        return {"html": html, "unfinished": scoring is not None}

    def tab(title: str) -> gr.Tab:
        ids.append(title.lower().replace(" ", "-"))
        made = gr.Tab(title, id=ids[-1])
        made.select(None, js=f"() => aeq.enter('{ids[-1]}', '{ids[0]}')")
        return made

    top = live_panel(masthead, "masthead", script="addEventListener('popstate', () => trigger('select'));")
    with gr.Tabs() as tabs:
        with tab("Side by side"):
            side_by_side(visitors)
        with tab("Results"):
            results_tab(visitors)
        with tab("Try it") as trying:
            fields = [*one_reply(exhibit, trying), *whole_system(visitors, key)]
        with tab("Agreement"):
            agreement_tab(visitors, key)
        with tab("How it works"):
            judges = {result.summary.signature.judge for result in exhibit.results}
            panel(fragment("about", judges=sorted(judges)))
    keep_across_reloads(page, *fields)
    named = f"{json.dumps(ids)}.find((id) => id === aeq.address().get('tab')) ?? '{ids[0]}'"
    gr.on([page.load, top.select], None, None, tabs, js=f"() => ({{__type__: 'update', selected: {named}}})")
