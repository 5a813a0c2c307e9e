import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import systems
from command_line import aeq, files_of, read_lines, write_lines

import aeq_metric
from aeq_bench_dataset.sources import open_data
from aeq_metric import results

SAMPLE = open_data("sample")
DEMO = Path(aeq_metric.path()) / "demo"


def run(out, *more, model="python:systems:chatty"):
    return aeq("run", "--model", model, "--data", "sample", "--out", out, *more)


def summary_in(folder):
    return json.loads((folder / "summary.json").read_text(encoding="utf-8"))


def test_the_demo_tells_its_three_systems_apart(tmp_path):
    ran = aeq("demo", "--out", tmp_path)
    assert (ran.status, "scripted" in ran.out, "synthetic" in ran.out) == (0, True, True)
    attentive, deaf, careless = (
        results.load(tmp_path / name) for name in ("attentive", "tone-deaf", "careless")
    )
    assert attentive.summary.overall.mean > deaf.summary.overall.mean > careless.summary.overall.mean
    assert (attentive.summary.tone.verdict, deaf.summary.tone.verdict) == ("adapts", "no evidence")
    assert len({item.reply for item in deaf.items}) == 48
    assert all(careless.summary.invalid_reasons[reason] for reason in ("empty", "echo", "unrelated"))
    assert attentive.summary.delivery.mean > deaf.summary.delivery.mean
    replies = {item.reply for result in (attentive, deaf, careless) for item in result.items}
    assert not replies & {one.reference for one in SAMPLE.instances}


def test_the_demos_adapting_voice_beats_the_level_one_which_beats_the_swapped_one(tmp_path):
    aeq("demo", "--out", tmp_path)
    attentive, level, careless = (
        results.load(tmp_path / name) for name in ("attentive", "tone-deaf", "careless")
    )
    assert careless.summary.criteria["congruence"].mean < attentive.summary.criteria["congruence"].mean - 0.1
    assert (
        attentive.summary.delivery.mean - 0.05
        > level.summary.delivery.mean
        > careless.summary.delivery.mean + 0.05
    )
    evidence = [item.delivery.evidence for item in careless.items if item.delivery]
    assert any(one.startswith("Brighter than its usual voice, to an angry user") for one in evidence)


def test_a_system_gets_context_and_audio_alone_in_a_seeded_order(tmp_path):
    orders = []
    for at, seed in enumerate((0, 0, 1)):
        systems.heard.clear()
        assert run(tmp_path / str(at), "--seed", seed).status == 0
        orders.append([len(audio) for _, audio, _ in systems.heard])
    assert orders[0] == orders[1] != orders[2]
    in_data = [len(one.audio.samples()) for one in SAMPLE.instances]
    assert orders[0] != in_data
    assert sorted(orders[0]) == sorted(in_data)
    assert {context for context, _, _ in systems.heard} == {one.context for one in SAMPLE.instances}
    assert {(audio.dtype, audio.ndim, rate) for _, audio, rate in systems.heard} == {
        (np.dtype("float32"), 1, 16000)
    }
    assert files_of(tmp_path / "0") == files_of(tmp_path / "1")


def test_a_run_with_failures_exits_1_and_resumes_to_the_unbroken_result(tmp_path, monkeypatch):
    run(tmp_path / "whole", model="python:systems:flaky")
    monkeypatch.setenv("SYSTEM_BROKEN", "1")
    broken = run(tmp_path / "resumed", model="python:systems:flaky")
    assert (broken.status, "RuntimeError: out of memory (systems.py" in broken.err) == (1, True)
    missing = 48 - len(read_lines(tmp_path / "resumed/replies.jsonl"))
    monkeypatch.delenv("SYSTEM_BROKEN")
    systems.heard.clear()
    assert run(tmp_path / "resumed", model="python:systems:flaky").status == 0
    assert len(systems.heard) == missing > 0
    assert files_of(tmp_path / "resumed") == files_of(tmp_path / "whole")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (["--model", "python:systems:flaky"], "model was"),
        (["--seed", 1], "seed was 0"),
        (["--role", "A vet"], "role"),
    ],
)
def test_resuming_another_run_is_refused(change, cause, tmp_path):
    run(tmp_path, "--limit", 4)
    before = files_of(tmp_path)
    ran = run(tmp_path, *change)
    assert (ran.status, cause in ran.err, files_of(tmp_path)) == (2, True, before)


def test_a_run_is_scored_in_its_own_folder_with_its_data_role_and_settings(tmp_path):
    run(tmp_path, "--limit", 6, "--role", "A vet", "--seed", 7)
    assert systems.heard[-1][0].startswith("The assistant's role: A vet\n")
    ran = aeq("score", tmp_path, "--out", tmp_path, "--subset", "--name", "[red]mine")
    summary = summary_in(tmp_path)
    assert (ran.status, summary["n"], summary["run"]["seed"], summary["format"]) == (0, 4, 7, 1)
    assert "[red]mine" in ran.out
    assert not any("other data" in note for note in summary["notes"])
    assert results.load(tmp_path).data.instances[0].role == "A vet"


def test_missing_replies_count_as_invalid_with_a_warning(tmp_path):
    replies = write_lines(
        tmp_path / "r.jsonl", [{"id": one.id, "text": one.reference} for one in SAMPLE.instances[:8]]
    )
    ran = aeq("score", replies, "--data", "sample", "--out", tmp_path / "out")
    assert (ran.status, "40 missing replies" in ran.err) == (0, True)
    assert summary_in(tmp_path / "out")["invalid_reasons"]["missing"] == 40
    assert all(word in ran.out for word in ("Signature", "disgusted", "missing 40"))


def test_a_result_on_other_data_and_other_files_are_left_alone(tmp_path):
    own = write_lines(tmp_path / "in/own.jsonl", [{"id": 1, "text": "My train is late."}])
    replies = write_lines(tmp_path / "in/r.jsonl", [{"id": 1, "text": "Sorry about your train."}])
    assert aeq("score", replies, "--data", own, "--out", tmp_path / "out").status == 0
    for folder in (tmp_path / "out", tmp_path / "in"):
        before = files_of(folder)
        ran = aeq("score", DEMO / "attentive", "--data", "sample", "--out", folder)
        assert (ran.status, "left alone" in ran.err, files_of(folder)) == (2, True, before)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "--model", "gpt"], "unknown model"),
        (["run", "--model", "python:nowhere:f"], "No module named 'nowhere'"),
        (["run", "--model", "python:systems:wrong_arguments"], "function(context, audio, sampling_rate)"),
        (["run", "--model", "python:systems:chatty", "--tell-tone"], "go with --model cascade"),
        (["score", "nothing.jsonl"], "do not exist"),
        (["score", DEMO / "attentive", "--judge", "best"], "unknown judge"),
        (["score", DEMO / "attentive", "--data", "crema"], "unknown id"),
        (["score", DEMO / "attentive", "--data", "mine.csv"], "existing file"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_writes_nothing(arguments, cause, tmp_path):
    ran = aeq(arguments[0], "--data", "sample", "--out", tmp_path / "out", *arguments[1:])
    assert (ran.status, cause in ran.err, (tmp_path / "out").exists()) == (2, True, False)


def test_help_and_import_load_no_heavy_library():
    script = """
import sys, aeq_metric, aeq_bench_dataset
from aeq_space.commands import app
app(["--help"], standalone_mode=False)
assert not {"torch", "transformers", "datasets", "gradio", "openai"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_the_cascade_hears_real_speech_and_is_told_the_tone_only_on_request(shared, tmp_path, monkeypatch):
    from aeq_metric.backends.local import LocalModel

    told, answer = [], LocalModel.answer
    monkeypatch.setattr(
        LocalModel, "answer", lambda self, asked: answer(self, (told.append(r) or r for r in asked))
    )
    data = ["--data", "crema", "--data-dir", shared / "speech/crema-d", "--limit", 8]
    for switch in ("--tell-tone", "--no-tell-tone"):
        told.clear()
        out = tmp_path / switch
        assert aeq("run", "--model", "cascade", switch, "--max-tokens", 20, "--out", out, *data).status == 0
        briefings, said = zip(*((m.parts[0] for m in request.messages) for request in told), strict=True)
        assert all("forget" in words for words in said)
        assert {"The user sounds" in briefing for briefing in briefings} == {switch == "--tell-tone"}
        assert aeq("score", out, "--out", out, *data).status == 0
        summary = summary_in(out)
        assert (summary["n"], summary["speaks"], summary["tone"]["groups"]) == (8, True, 2)
        assert summary["delivery"]["n"] == summary["content"]["n"] > 0
