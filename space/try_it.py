"""The tab on which a visitor's own replies are scored, always by the embedded judge."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from aeq_bench_dataset import InputError
from aeq_bench_dataset.instance import EMOTIONS
from aeq_metric.report.groups import Group, cells
from aeq_metric.report.players import players

from .clips import clip_url
from .exhibit import Exhibit
from .fragments import fragment, labels, message
from .limits import KEEP_SECONDS, MAX_UNPACKED_BYTES, NO_ROOM, has_room
from .serving import QUICK, panel
from .trial import clip_from, own_instance, try_reply
from .uploads import Upload, added, in_view

FROM_DATA, OWN = "From the data", "My own"
AS_HEARD = "as the judge hears it"
# One at a time, for all visitors together. Files have a line of their own, so that no one reply waits on one.
_TRIALS = {"concurrency_id": "trials", "concurrency_limit": 1, "api_visibility": "private"}


def one_reply(exhibit: Exhibit, tab: gr.Tab) -> None:
    instances = {i.id: i for group in exhibit.groups.values() for i in group}
    names = labels(instances.values())
    choices = [(f"{i.emotion or i.id}: {names[i.id]}", i.id) for i in instances.values()]

    def asked(id_: str | None) -> str:
        instance = instances.get(id_ or "")
        voice = players([instance.audio], clip_url)[0] if instance else None
        return fragment("asked", instance=instance, voice=voice) if instance else ""

    with gr.Row():
        with gr.Column(min_width=300):
            source = gr.Radio([FROM_DATA, OWN], value=FROM_DATA, label="1. The user's utterance")
            with gr.Column() as picking:
                picked = gr.Dropdown(choices, label="Instance")
                card = panel(asked(choices[0][1]), elem_id="asked")
            with gr.Column(visible=False) as recording:
                utterance = _recorder("Your utterance", "utterance")
                said = gr.Textbox(label="Its words", placeholder="Leave empty to have them transcribed")
                context = gr.Textbox(label="Context", placeholder="What has happened so far (optional)")
                tone = gr.Dropdown([AS_HEARD, *EMOTIONS], label="Its tone", filterable=False)
        with gr.Column(min_width=300):
            words = gr.Textbox(label="2. Your reply", lines=3, placeholder="Type it, speak it, or both")
            voice = _recorder("Your reply, spoken", "spoken-reply")
            button = gr.Button("Score this reply", variant="primary")
        with gr.Column(min_width=300):
            waiting = message(
                "The scores will show here. Delivery is scored if there is audio.", "placeholder"
            )
            verdict = panel(waiting, elem_id="trial")
    # The page plays the clips of the last trial, so the session must keep them.
    kept = gr.State(time_to_live=KEEP_SECONDS)

    def run(given: dict[Any, Any]) -> tuple[str, Any]:
        try:
            audio = clip_from(given[voice], "your reply")
            if given[source] == OWN:
                emotion = None if given[tone] == AS_HEARD else given[tone]
                own = clip_from(given[utterance], "your utterance")
                instance, guessed = own_instance(own, given[said], given[context], emotion)
                group: Group = (instance,)
            elif given[picked] in instances:
                instance, guessed = instances[given[picked]], ""
                group = exhibit.groups[instance.group]
            else:
                raise InputError("choose an instance first")
            trial = try_reply(instance, group, given[words] or "", audio)
        except InputError as error:
            return _refusal(error), None
        (cell,) = cells([trial.item], clip_url, mark=False)
        return fragment("trial", trial=trial, cell=cell, guessed=guessed), trial

    def load_judge() -> None:
        with suppress(InputError):  # a real trial will say what is wrong
            try_reply(instances[choices[0][1]], (), "Thank you for telling me.", None)

    def switch(chosen: str) -> tuple[Any, Any]:
        return gr.update(visible=chosen != OWN), gr.update(visible=chosen == OWN)

    source.input(switch, source, [picking, recording], **QUICK)
    picked.input(asked, picked, card, **QUICK)
    inputs = {source, picked, utterance, said, context, tone, words, voice}
    button.click(run, inputs, [verdict, kept], show_progress_on=verdict, **_TRIALS)
    # While the visitor is still typing.
    tab.select(load_judge, show_progress="hidden", **_TRIALS)


def whole_system(exhibit: Exhibit, uploads: gr.State, systems: gr.CheckboxGroup) -> Any:
    """Returns the event that ends when the visitor's systems have changed."""
    with gr.Row(elem_id="whole-system"):
        with gr.Column(min_width=300):
            panel(fragment("upload", data=exhibit.data))
        with gr.Column(min_width=300):
            file = gr.File(label="Replies", elem_id="replies-file", height=150)
            name = gr.Textbox(label="System's name", placeholder="By default, the file's")
            subset = gr.Checkbox(label="Score only the instances that have a reply")
            button = gr.Button("Score this file", variant="primary")
        with gr.Column(min_width=300):
            outcome = panel(message("Its figures will show here.", "placeholder"), elem_id="upload-outcome")
    return button.click(
        partial(_add, exhibit),
        [file, name, subset, uploads, systems],
        [outcome, uploads, systems],
        show_progress_on=outcome,
        api_visibility="private",
    )


def _add(
    exhibit: Exhibit,
    file: str | None,
    name: str | None,
    subset: bool,
    uploads: Sequence[Upload],
    chosen: list[str],
    bar: gr.Progress = gr.Progress(),  # noqa: B008  Gradio knows the parameter by this default.
) -> tuple[Any, ...]:
    def progress(stage: str, done: int, total: int) -> None:
        bar(done / (total or 1), desc=f"Scoring {stage}, {done} of {total}")

    try:
        if not file or not Path(file).is_file():
            raise InputError("choose a file of replies first")
        if not has_room(Path(os.environ["GRADIO_TEMP_DIR"]), MAX_UNPACKED_BYTES):
            raise InputError(NO_ROOM)
        bar(0, desc="Reading the replies")
        uploads = added(uploads, Path(file), name or "", exhibit, subset=subset, progress=progress)
    except InputError as error:
        return _refusal(error), gr.skip(), gr.skip()
    new = uploads[-1].result
    names = [result.name for result in in_view(exhibit, uploads)]
    menu = gr.update(choices=names, value=[n for n in names if n in chosen or n == new.name])
    return fragment("uploaded", result=new), uploads, menu


def _recorder(title: str, elem_id: str) -> gr.Audio:
    # As a path and in no set format, Gradio hands the recording over untouched.
    return gr.Audio(
        label=title,
        elem_id=elem_id,
        elem_classes="recorder",
        sources=["upload", "microphone"],
        type="filepath",
        editable=False,
        buttons=[],
    )


def _refusal(error: InputError) -> str:
    return message(f"Not scored: {error}")
