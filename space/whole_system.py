"""The part of "Try it" that takes a file of replies, and lists the visitor's systems."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from aeq_bench_dataset import InputError

from .components import REDRAW, Asked, live_panel, panel
from .downloads import instances_url, result_url
from .fragments import fragment, message, refusal
from .limits import MAX_NAME_CHARACTERS, MAX_UNPACKED_BYTES, NO_ROOM, has_room, store
from .uploads import Order
from .visitors import Visitors
from .wording import SUBSET


def whole_system(visitors: Visitors, visitor: gr.BrowserState) -> list[Any]:
    """It returns the form's fields."""
    data = visitors.exhibit.data
    # The groups have the users' recordings wherever any result does.
    instances = [i for group in visitors.exhibit.groups.values() for i in group if i.id in data.by_id]

    def listed(asked: Asked) -> dict[str, Any]:
        for key in asked.all("remove"):
            visitors.remove(asked.visitor, key)
        return {"html": fragment("uploaded", uploads=visitors.uploads(asked.visitor)[::-1], url=result_url)}

    with gr.Row(elem_id="whole-system"):
        with gr.Column(min_width=300):
            panel(fragment("upload", data=data, instances=instances_url(instances, store())))
        with gr.Column(min_width=300):
            file = gr.File(label="Replies", height=150, elem_id="replies-file")
            name = gr.Textbox(
                label="System's name",
                placeholder="By default, the file's",
                max_length=MAX_NAME_CHARACTERS,
                elem_id="system-name",
            )
            subset = gr.Checkbox(label=SUBSET, elem_id="subset")
            button = gr.Button("Score this file", variant="primary")
        with gr.Column(min_width=300):
            outcome = panel(message("Its figures will show here.", "placeholder"), elem_id="upload-outcome")
            live_panel(listed, "your-systems")
    # Gradio runs one at a time, for all visitors together.
    scoring = button.click(
        partial(_add, visitors),
        [visitor, file, name, subset],
        outcome,
        show_progress_on=outcome,
        api_visibility="private",
    )
    scoring.then(None, js=REDRAW)
    return [file, name, subset]


def _add(
    visitors: Visitors,
    visitor: str,
    file: str | None,
    name: str | None,
    subset: bool,
    bar: gr.Progress = gr.Progress(),  # noqa: B008  Gradio knows the parameter by this default.
) -> str:
    def progress(stage: str, done: int, total: int) -> None:
        bar(done / (total or 1), desc=f"Scoring {stage}, {done} of {total}")

    try:
        if not file or not Path(file).is_file():
            raise InputError("choose a file of replies first")
        if not has_room(store(), MAX_UNPACKED_BYTES):
            raise InputError(NO_ROOM)
        bar(0, desc="Reading the replies")
        upload = visitors.add(str(visitor), Order(Path(file), name or "", subset), progress)
    except InputError as error:
        return refusal(error)
    return message(f"{upload.result.name} has joined “Side by side” and “Results”.", "verdict")
