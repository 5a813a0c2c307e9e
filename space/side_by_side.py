"""The first screen: one sentence, its tones, and each system's replies."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import gradio as gr

from aeq_metric.report.groups import group_html

from .clips import clip_url
from .exhibit import Exhibit
from .filters import EVERY, FILTERS, matching
from .fragments import labels, message
from .serving import QUICK, panel
from .uploads import Upload, in_view

# As many columns as a laptop's screen shows without scrolling.
SYSTEMS_AT_ONCE = 4


class SideBySide:
    def __init__(self, exhibit: Exhibit, uploads: gr.State) -> None:
        self._exhibit = exhibit
        self._labels = labels([group[0] for group in exhibit.groups.values()])
        names = [result.name for result in exhibit.results]
        menu, html = self._show(0, EVERY, None, names[:SYSTEMS_AT_ONCE], ())
        with gr.Row(elem_classes="controls"):
            with gr.Column(scale=5, min_width=320), gr.Row(elem_classes="stepper"):
                back = gr.Button("‹", elem_id="previous", scale=0, min_width=40)
                sentence = gr.Dropdown(
                    menu["choices"], value=menu["value"], label="Sentence", container=False, min_width=160
                )
                on = gr.Button("›", elem_id="next", scale=0, min_width=40)
            wanted = gr.Dropdown(
                list(FILTERS), label="Show", container=False, filterable=False, scale=2, min_width=230
            )
            self.systems = gr.CheckboxGroup(
                names, value=names[:SYSTEMS_AT_ONCE], label="Systems", container=False, scale=4, min_width=320
            )
        self._inputs = [wanted, sentence, self.systems, uploads]
        self._outputs = [sentence, panel(html, elem_id="side-by-side")]
        self.redraw_after(sentence.input)
        self.redraw_after(self.systems.input)
        self.redraw_after(wanted.input, step=None)
        self.redraw_after(back.click, step=-1)
        self.redraw_after(on.click, step=1)

    def redraw_after(self, event: Any, step: int | None = 0) -> None:
        event(partial(self._show, step), self._inputs, self._outputs, trigger_mode="always_last", **QUICK)

    def _show(
        self, step: int | None, wanted: str, current: str | None, names: list[str], uploads: Sequence[Upload]
    ) -> tuple[dict[str, Any], str]:
        """The menu of sentences, and the one `step` on from the current one; the first if that is None."""
        groups = self._exhibit.groups
        results = [result for result in in_view(self._exhibit, uploads) if result.name in (names or ())]
        found = matching(wanted or EVERY, results, groups)
        if not found:
            nothing = message(f"“{wanted}” finds no sentence for the chosen systems.", "verdict")
            return gr.update(choices=[], value=None), nothing
        at = (found.index(current) + step) % len(found) if step is not None and current in found else 0
        choices = [
            (f"{n}/{len(found)}  {self._labels[groups[key][0].id]}", key) for n, key in enumerate(found, 1)
        ]
        return gr.update(choices=choices, value=found[at]), group_html(groups[found[at]], results, clip_url)
