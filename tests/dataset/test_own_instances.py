"""A team's own tones, conversations and columns, from the file to the result and back."""

import base64
import json

import numpy as np
import pytest
from fake_servers import MODEL, Vllm, text_in, verdict
from made_results import made_result

import aeq_bench_dataset
from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.export import export
from aeq_bench_dataset.files.audio import pcm_wav
from aeq_bench_dataset.sources import open_data
from aeq_metric import results, score
from aeq_metric.replies.run_record import Record

TURNS = [{"role": "user", "content": "My card is blocked."}, {"role": "assistant", "content": "Since when?"}]
AS_TEXT = "User: My card is blocked.\nAssistant: Since when?"
WAV = pcm_wav(np.sin(np.arange(8000, dtype=np.float32) / 9) / 2, 16_000)


def read(folder, *rows, **options):
    (folder / "turn.wav").write_bytes(WAV)
    lines = [json.dumps({"id": at, "text": "Since Monday.", **row}) for at, row in enumerate(rows)]
    (folder / "own.jsonl").write_text("\n".join(lines))
    return open_data(folder / "own.jsonl", **options)


class Recorder:
    def __init__(self):
        self.contexts = []

    def validity(self, exchanges):
        self.contexts += [exchange.context for exchange in exchanges]
        return [{"invalid_reason": None} for _ in exchanges]

    def content(self, cases):
        return [
            dict.fromkeys(("emotion", "situation", "specificity", "strategy", "harm"), 0.4) for _ in cases
        ]


def test_any_tone_is_kept_and_usual_synonyms_still_fold(tmp_path):
    labels = ["Sarcastic", "anxious", " very  impatient", "Happy."]
    data = read(tmp_path, *({"emotion": label} for label in labels))
    assert [one.emotion for one in data.instances] == ["sarcastic", "anxious", "very impatient", "amused"]


def test_the_summary_says_which_tones_the_embedded_judge_has_been_measured_on(tmp_path):
    data = read(tmp_path, {"emotion": "sarcastic"}, {"emotion": "sad"})
    (note,) = (one for one in made_result("a", data).summary.notes if "measured" in one)
    assert note.endswith(
        "sarcastic. It has been measured only on angry, disgusted, amused, neutral, sad, fearful."
    )
    assert not any("measured" in one for one in made_result("a", data, judge="openai:x").summary.notes)


def test_a_model_judge_is_told_the_tone_as_it_is_and_the_earlier_turns(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    rows = ({"group": "g", "emotion": tone, "history": TURNS} for tone in ("sarcastic", "very impatient"))
    data = read(tmp_path, *rows)
    with Vllm(verdict) as server:
        found = score(
            ["Oh dear.", "At once."], data, judge=f"openai:{MODEL}", base_url=server.url, cache=False
        )
    asked = [text_in(body) for body in server.answered]
    assert list(found.summary.tone.confusion) == ["sarcastic", "very impatient"]
    assert all("Since when?" in one for one in asked) and any("very impatient" in one for one in asked)


def test_a_run_from_when_anxious_was_read_as_fearful_is_still_of_the_same_data(tmp_path):
    then, now, other = (read(tmp_path, {"emotion": tone}) for tone in ("fearful", "anxious", "weary"))
    run = Record(1, "custom", then.fingerprint, "", {}, True)
    assert (run.notes_for(now), run.differences(run, now)) == ((), [])
    assert run.notes_for(other) and run.differences(run, other)


def test_two_labels_that_fold_into_one_tone_are_pointed_out(tmp_path):
    with pytest.warns(UserWarning, match="'angry' and 'annoyed' are read as one tone, angry"):
        read(tmp_path, {"emotion": "angry"}, {"emotion": "Annoyed"})


@pytest.mark.parametrize(
    "row",
    [
        {"history": TURNS},
        {"context": TURNS},
        {"history": json.dumps(TURNS)},
        {"history": repr(TURNS)},
        {"history": str(np.array(TURNS))},
        {"history": "Caller: My card is blocked.\r\nagent: Since when?"},
        {"history": [{**turn, "content": [{"type": "text", "text": turn["content"]}]} for turn in TURNS]},
    ],
)
def test_a_history_is_read_in_each_usual_form(tmp_path, row):
    assert read(tmp_path, row).instances[0].situation == AS_TEXT


@pytest.mark.parametrize(
    "turn",
    [
        {"audio": "turn.wav"},
        {"content": [{"type": "audio", "audio": "turn.wav"}]},
        {"content": [{"type": "input_audio", "input_audio": {"data": base64.b64encode(WAV).decode()}}]},
    ],
)
def test_a_turn_may_be_spoken(tmp_path, turn):
    (spoken,) = read(tmp_path, {"history": [{"role": "user", **turn}]}).instances[0].history
    assert spoken.audio.read() == WAV


@pytest.mark.parametrize(
    ("history", "message"),
    [
        ([*TURNS, {"role": "narrator", "content": "Hi"}], "turn 3 of the history: the role is 'narrator'"),
        ([{"content": "Hi"}], "turn 1 of the history: it has no role"),
        ([{"role": "user"}], "turn 1 of the history: it has neither content nor audio"),
        (["Hi"], "turn 1 of the history: found 'Hi'"),
        ([{"role": "user", "content": [{"type": "image"}]}], "turn 1 .* neither text nor audio"),
        ('[{"role": "user"', "the history .* is neither a JSON list"),
        (TURNS[0], "the history is a dict"),
        ([{"role": "user", "audio": "gone.wav"}], "the audio file .*gone.wav does not exist"),
    ],
)
def test_a_malformed_turn_is_named_with_its_line(tmp_path, history, message):
    with pytest.raises(InputError, match=f"line 2: {message}"):
        read(tmp_path, {}, {"history": history})


def test_the_history_is_in_the_fingerprint_and_other_columns_are_not(tmp_path):
    plain, tagged, longer = (read(tmp_path, row) for row in ({}, {"accent": "Welsh"}, {"history": TURNS}))
    assert plain.fingerprint == tagged.fingerprint != longer.fingerprint


def test_other_columns_are_kept_as_text_where_they_hold_one_value(tmp_path):
    row = {"accent": " Welsh", "age": 51.0, "note": "", "input_ids": [1, 2], "emotion": "sad", "tone": "soft"}
    assert read(tmp_path, row).instances[0].extra == {"accent": "Welsh", "age": "51", "tone": "soft"}


def test_history_and_other_columns_survive_a_dataset_an_export_and_a_result(tmp_path):
    spoken = [{**TURNS[0], "audio": "turn.wav"}, TURNS[1]]
    data = read(tmp_path, {"context": "A bank.", "history": spoken, "accent": "Welsh"}, {})
    export({"test": data}, tmp_path / "export")
    judge = Recorder()
    rows = aeq_bench_dataset.load(tmp_path / "export")
    results.save(score(["Let me look."] * 2, rows, judge=judge, stages=["content"]), tmp_path / "result")
    loaded = results.load(tmp_path / "result")
    assert judge.contexts == [f"A bank.\n{AS_TEXT}", ""]
    assert [item.extra for item in loaded.items] == [{"accent": "Welsh"}, {}]
    assert loaded.data.fingerprint == data.fingerprint
    assert loaded.data.instances[0].history[0].audio.read() == WAV
