"""Which instances are asked and scored: `--limit`, `--sample`, and what a run remembers of its data."""

import json
import shutil
from collections import Counter

import pytest
from collecting import collect
from command_line import aeq, read_lines, write_lines

from aeq_bench_dataset.instance import Data
from aeq_bench_dataset.sampling import sampled
from aeq_bench_dataset.sources import open_data

SYSTEM = "python:systems:chatty"


def score(run, *more):
    out = run.parent / "result"
    shutil.rmtree(out, ignore_errors=True)
    ran = aeq(
        "score", run, "--judge", "python:scripted_judge:ScriptedJudge", "--text-only", "--out", out, *more
    )
    assert ran.status == 0, ran.err
    return json.loads((out / "summary.json").read_bytes())


def counts(summary):
    return summary["n"], summary["invalid_reasons"]["missing"]


def test_a_sample_spreads_over_sentences_and_speakers_and_a_limit_does_not():
    crema = open_data("crema", audio=False)
    sample = sampled(crema, 50)
    for column in ("text", "speaker", "group"):
        assert list(Counter(getattr(one, column) for one in sample.instances).values()) == [4] * 12
    assert sample.by_id == sampled(Data("crema", crema.instances[::-1]), 48).by_id
    assert sampled(crema, 1).by_id.keys() < sample.by_id.keys() < sampled(crema, 96).by_id.keys()
    assert sampled(crema, 1000) == crema
    assert crema.first_groups(48).instances == crema.instances[:48]


@pytest.mark.parametrize("flag", ["--limit", "--sample"])
def test_a_run_is_scored_on_its_own_file_and_on_what_it_asked(flag, tmp_path):
    (tmp_path / "first").mkdir()
    _, rows = collect(tmp_path / "first", SYSTEM, flag, 3, count=9)
    moved = (tmp_path / "first").rename(tmp_path / "moved")
    summary = score(moved / "run")
    assert counts(summary) == counts(score(moved / "run", "--data", moved / "data.jsonl", flag, 3)) == (3, 0)
    assert any("asked 3 of the 9" in note for note in summary["notes"])
    assert not any("other data" in note for note in summary["notes"])
    write_lines(moved / "run/replies.jsonl", rows[:2])
    assert counts(score(moved / "run")) == (3, 1)


def test_a_run_that_moved_alone_finds_its_data_or_says_where_it_was(tmp_path):
    collect(tmp_path, SYSTEM, count=2)
    run = shutil.copytree(tmp_path / "run", tmp_path / "far/away")
    assert counts(score(run)) == (2, 0)
    (tmp_path / "data.jsonl").unlink()
    ran = aeq("score", run, "--out", tmp_path / "out")
    assert (ran.status, "data.jsonl, which is no longer there" in ran.err) == (2, True)


def test_a_run_grows_and_never_shrinks(tmp_path):
    for more, n in ((["--sample", 2], 2), (["--sample", 4], 4), ([], 6), (["--limit", 1], 6)):
        collect(tmp_path, SYSTEM, *more, count=6)
        assert counts(score(tmp_path / "run")) == (n, 0)
    ran, _ = collect(tmp_path, SYSTEM, "--limit", 1, "--sample", 1, count=6)
    assert (ran.status, "one of the two" in ran.err) == (2, True)


def test_the_limit_of_a_run_that_did_not_record_it_is_recognised(tmp_path):
    run = tmp_path / "run"
    aeq("run", "--model", SYSTEM, "--data", "sample", "--limit", 8, "--out", run)
    record = json.loads((run / "run.json").read_bytes())
    del record["source"], record["ids"]
    (run / "run.json").write_text(json.dumps(record))
    assert counts(score(run)) == (8, 0)
    write_lines(run / "replies.jsonl", read_lines(run / "replies.jsonl")[1:])
    assert counts(score(run)) == (48, 41)
