"""The part of "Try it" on which one reply of a visitor's is scored, always by the embedded judge."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import gradio as gr

from aeq_bench_dataset import InputError
from aeq_bench_dataset.instance import EMOTIONS, emotion_named, tones_in_order
from aeq_metric.report.html.groups import Group, cells, earlier_voices
from aeq_metric.report.html.players import players

from .clips import clip_url
from .components import QUICK, WITH_FILES, Sent, file_box, panel
from .exhibit import Exhibit
from .fragments import fragment, labels, message, refusal
from .limits import KEEP_SECONDS
from .trial import clip_from, own_instance, try_reply

FROM_DATA, OWN = "From the data", "My own"
AS_HEARD = "as the judge hears it"
# One at a time, for all visitors together. Files have a line of their own, so that no one reply waits on one.
_TRIALS = {"concurrency_id": "trials", "concurrency_limit": 1, "api_visibility": "private"}


def one_reply(exhibit: Exhibit, tab: gr.Tab) -> None:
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
            source = gr.Radio([FROM_DATA, OWN], value=FROM_DATA, label="1. The user's utterance")
            with gr.Column() as picking:
                picked = gr.Dropdown(choices, label="Instance")
                card = panel(asked(choices[0][1]), elem_id="asked")
            with gr.Column(visible=False) as recording:
                utterance = file_box("Your utterance", "utterance", record=True)
                said = gr.Textbox(label="Its words", placeholder="Leave empty to have them transcribed")
                context = gr.Textbox(label="Context", placeholder="What has happened so far (optional)")
                tone = gr.Dropdown([AS_HEARD, *tones], label="Its tone", allow_custom_value=True)
        with gr.Column(min_width=300):
            words = gr.Textbox(label="2. Your reply", lines=3, placeholder="Type it, speak it, or both")
            voice = file_box("Your reply, spoken", "spoken-reply", record=True)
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
            audio = clip_from(Sent.of(given[voice]).files, "your reply")
            if given[source] == OWN:
                emotion = None if given[tone] in (AS_HEARD, "", None) else emotion_named(given[tone])
                own = clip_from(Sent.of(given[utterance]).files, "your utterance")
                instance, guessed = own_instance(own, given[said], given[context], emotion)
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

    def switch(chosen: str) -> tuple[Any, Any]:
        return gr.update(visible=chosen != OWN), gr.update(visible=chosen == OWN)

    source.input(switch, source, [picking, recording], **QUICK)
    picked.change(asked, picked, card, **QUICK)
    inputs = {source, picked, utterance, said, context, tone, words, voice}
    button.click(run, inputs, [verdict, kept], js=WITH_FILES, show_progress_on=verdict, **_TRIALS)
    # While the visitor is still typing.
    tab.select(load_judge, show_progress="hidden", **_TRIALS)
