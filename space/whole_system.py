"""The part of "Try it" that takes a file of replies, and lists the visitor's systems."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from aeq_bench_dataset import InputError

from .components import REDRAW, WITH_FILES, Asked, Sent, file_box, live_panel, panel
from .downloads import download_url
from .fragments import fragment, message, refusal
from .limits import MAX_UNPACKED_BYTES, NO_ROOM, has_room
from .visitors import Visitors
from .wording import SUBSET


def whole_system(visitors: Visitors) -> None:
    def listed(asked: Asked) -> dict[str, Any]:
        for key in asked.all("remove"):
            visitors.remove(asked.visitor, key)
        return {"html": fragment("uploaded", uploads=visitors.uploads(asked.visitor)[::-1], url=download_url)}

    with gr.Row(elem_id="whole-system"):
        with gr.Column(min_width=300):
            panel(fragment("upload", data=visitors.exhibit.data))
        with gr.Column(min_width=300):
            file = file_box("Replies", "replies-file")
            name = gr.Textbox(label="System's name", placeholder="By default, the file's")
            subset = gr.Checkbox(label=SUBSET)
            button = gr.Button("Score this file", variant="primary")
        with gr.Column(min_width=300):
            outcome = panel(message("Its figures will show here.", "placeholder"), elem_id="upload-outcome")
            live_panel(listed, "your-systems")
    # Gradio runs one at a time, for all visitors together.
    scoring = button.click(
        partial(_add, visitors),
        [file, name, subset],
        outcome,
        js=WITH_FILES,
        show_progress_on=outcome,
        api_visibility="private",
    )
    scoring.then(None, js=REDRAW)


def _add(
    visitors: Visitors,
    box: dict[str, Any],
    name: str | None,
    subset: bool,
    bar: gr.Progress = gr.Progress(),  # noqa: B008  Gradio knows the parameter by this default.
) -> str:
    def progress(stage: str, done: int, total: int) -> None:
        bar(done / (total or 1), desc=f"Scoring {stage}, {done} of {total}")

    try:
        sent = Sent.of(box)
        if not sent.files:
            raise InputError("choose a file of replies first")
        if not has_room(Path(os.environ["GRADIO_TEMP_DIR"]), MAX_UNPACKED_BYTES):
            raise InputError(NO_ROOM)
        bar(0, desc="Reading the replies")
        upload = visitors.add(sent.visitor, sent.files[0], name or "", subset=subset, progress=progress)
    except InputError as error:
        return refusal(error)
    return message(f"{upload.result.name} has joined “Side by side” and “Results”.", "verdict")
