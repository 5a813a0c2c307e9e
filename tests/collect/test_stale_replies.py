"""Replies are never passed off as those of another system, or as answers to other instances."""

import shutil

import pytest
from collecting import collect
from command_line import read_lines
from fake_servers import MODEL, Vllm
from made_results import hum
from scripted_judge import ScriptedJudge

import aeq_metric
from aeq_bench_dataset import InputError
from aeq_bench_dataset.sources import open_data
from aeq_metric.replies import read_replies

SOURCES = {
    "system": "def reply(context, audio, rate):\n    from {}_words import WORDS\n    return WORDS\n",
    "words": "WORDS = 'Oh no.'\n",
    "unused": "",
}


@pytest.mark.parametrize("edited", SOURCES)
def test_a_run_is_not_resumed_once_the_systems_code_has_changed(edited, tmp_path):
    for name, source in SOURCES.items():
        (tmp_path / f"{edited}_{name}.py").write_text(source.format(edited))
    spec = f"python:{tmp_path / edited}_system.py:reply"
    _, before = collect(tmp_path, spec)
    with (tmp_path / f"{edited}_{edited}.py").open("a") as file:
        file.write("EDITED = True\n")
    ran, after = collect(tmp_path, spec, count=1)
    assert (ran.status, "--overwrite" in ran.err) == ((0, False) if edited == "unused" else (2, True))
    assert after == before != []


def test_a_run_is_not_resumed_on_other_weights(tmp_path):
    with Vllm() as server:
        for root, status in (("step-100", 0), ("step-100", 0), ("step-200", 2)):
            server.listed = {"id": MODEL, "root": root}.copy
            assert collect(tmp_path, f"openai:{MODEL}", server=server)[0].status == status
    assert len(server.requests) == 1


def test_overwriting_a_run_deletes_only_what_it_wrote(tmp_path):
    collect(tmp_path, "python:systems:chatty", count=3)
    (tmp_path / "run/audio/my-notes.wav").write_text("mine")
    (tmp_path / "run/run.json").write_text("damaged")
    ran, (row,) = collect(tmp_path, "python:systems:flaky", "--overwrite")
    assert (ran.status, "from before" in ran.out) == (0, False)
    assert {f"audio/{file.name}" for file in (tmp_path / "run/audio").iterdir()} == {
        row["audio"],
        "audio/my-notes.wav",
    }


def test_a_copied_row_is_scored_only_against_what_it_answered(tmp_path):
    with Vllm() as server:
        _, rows = collect(tmp_path, f"openai:{MODEL}", server=server)
    copy, table = (
        shutil.copy(tmp_path / "run/replies.jsonl", tmp_path / "copy.jsonl"),
        tmp_path / "data.jsonl",
    )
    written = table.read_text()
    table.write_text(written.replace('"context"', '"reference": "Oh dear.", "role": "A guard", "context"'))
    assert read_replies(copy, open_data(table)).by_id.keys() == {"n0"}

    (tmp_path / "user.wav").write_bytes(hum().read())
    with pytest.raises(InputError, match="another recording"):
        read_replies(copy, open_data(table))
    table.write_text(written.replace("station", "airport"))
    with pytest.raises(InputError, match=r"(?s)line 1: it answered another text.*--revision"):
        read_replies(copy, open_data(table))
    with pytest.raises(InputError, match="answered another text"):
        aeq_metric.score(rows, read_lines(table), judge=ScriptedJudge())
