"""The part of "Try it" on which one reply of a visitor's is scored, always by the embedded judge."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

import gradio as gr

from aeq_bench_dataset import InputError
from aeq_bench_dataset.instance import EMOTIONS, emotion_named, tones_in_order
from aeq_metric.report.html.groups import Group, cells, earlier_voices
from aeq_metric.report.html.players import players

from .clips import clip_url
from .components import QUICK, panel
from .exhibit import Exhibit
from .fragments import fragment, labels, message, refusal
from .limits import KEEP_SECONDS
from .trial import clip_from, own_instance, try_reply

FROM_DATA, OWN = "From the data", "My own"
SCORE = "Score this reply"
AS_HEARD = "as the judge hears it"
# One at a time, for all visitors together. Files have a line of their own, so that no one reply waits on one.
_TRIALS = {"concurrency_id": "trials", "concurrency_limit": 1, "api_visibility": "private"}


def _audio_box(label: str, elem_id: str) -> gr.Audio:
    """A file's path, since Gradio changes the level of audio that it hands over as samples.

    Without a waveform it shows how long a recording has run, for which there is a limit.
    """
    return gr.Audio(
        label=label,
        type="filepath",
        sources=["upload", "microphone"],
        buttons=[],
        waveform_options=gr.WaveformOptions(show_recording_waveform=False),
        elem_id=elem_id,
    )


def _update(**changes: Any) -> str:
    """The `js` of an event that changes a component without asking the server."""
    return f"() => ({json.dumps({'__type__': 'update', **changes})})"


def one_reply(exhibit: Exhibit, tab: gr.Tab) -> list[Any]:
    """It returns the form's fields."""
    instances = {i.id: i for group in exhibit.groups.values() for i in group}
    names = labels(instances.values())
    choices = [(f"{i.emotion or i.id}: {names[i.id]}", i.id) for i in instances.values()]
    tones = tones_in_order([*EMOTIONS, *(i.emotion for i in instances.values())])

    def asked(id_: str | None) -> str:
        if (instance := instances.get(id_ or "")) is None:
            return ""
        (voice,) = players([instance.audio], clip_url)
        return fragment("asked", instance=instance, voice=voice, earlier=earlier_voices(instance, clip_url))

    with gr.Row():
        with gr.Column(min_width=300):
            source = gr.Radio(
                [FROM_DATA, OWN], value=FROM_DATA, label="1. The user's utterance", elem_id="source"
            )
            with gr.Column() as picking:
                picked = gr.Dropdown(choices, label="Instance", elem_id="instance")
                card = panel(asked(choices[0][1]), elem_id="asked")
            with gr.Column(visible=False) as recording:
                utterance = _audio_box("Your utterance", "utterance")
                said = gr.Textbox(
                    label="Its words", placeholder="Leave empty to have them transcribed", elem_id="said"
                )
                context = gr.Textbox(
                    label="Context", placeholder="What has happened so far (optional)", elem_id="context"
                )
                tone = gr.Dropdown(
                    [AS_HEARD, *tones], label="Its tone", allow_custom_value=True, elem_id="tone"
                )
        with gr.Column(min_width=300):
            words = gr.Textbox(
                label="2. Your reply",
                lines=3,
                placeholder="Type it, speak it, or both",
                elem_id="typed-reply",
            )
            voice = _audio_box("Your reply, spoken", "spoken-reply")
            button = gr.Button(SCORE, variant="primary")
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
                emotion = None if given[tone] in (AS_HEARD, "", None) else emotion_named(given[tone])
                own = clip_from(given[utterance], "your utterance")
                instance, guessed = own_instance(own, given[said] or "", given[context] or "", emotion)
                group: Group = (instance,)
            elif given[picked] in instances:
                instance, guessed = instances[given[picked]], ""
                group = exhibit.groups[instance.group]
            else:
                raise InputError("choose an instance first")
            trial = try_reply(instance, group, given[words] or "", audio)
        except InputError as error:
            return refusal(error), None
        (cell,) = cells([trial.item], clip_url, mark=False)
        return fragment("trial", trial=trial, cell=cell, guessed=guessed), trial

    def load_judge() -> None:
        with suppress(InputError):  # a real trial will say what is wrong
            try_reply(instances[choices[0][1]], (), "Thank you for telling me.", None)

    shown = f"[source !== '{OWN}', source === '{OWN}'].map((visible) => ({{__type__: 'update', visible}}))"
    source.change(None, source, [picking, recording], js=f"(source) => {shown}")
    # Until a recording has ended and reached the server, its box is empty to an event.
    for box in (utterance, voice):
        box.start_recording(
            None, None, button, js=_update(value="Stop the recording first", interactive=False)
        )
        gr.on([box.stop_recording, box.clear], None, None, button, js=_update(value=SCORE, interactive=True))
    picked.change(asked, picked, card, **QUICK)
    fields = [source, picked, utterance, said, context, tone, words, voice]
    button.click(run, set(fields), [verdict, kept], show_progress_on=verdict, **_TRIALS)
    # While the visitor is still typing.
    tab.select(load_judge, show_progress="hidden", **_TRIALS)
    return fields
