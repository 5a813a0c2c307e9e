import shutil
import sys
from pathlib import Path

import aeq_metric
from aeq_bench_dataset.files.writing import json_lines
from aeq_bench_dataset.sources import open_data
from benchmarks import speed
from benchmarks.speed_replies import SENTENCE_END, rows_of, spread, unrepeated


def test_the_peers_sample_has_the_mean_length_of_the_whole():
    sample = spread([{"seconds": seconds} for seconds in reversed(range(100))], 10)
    assert [reply["seconds"] for reply in sample] == list(range(5, 100, 10))


def test_pooled_sentences_reach_the_judge_as_distinct_ones_with_the_same_words():
    text = "Take your time. Does that help?"
    texts = [reply["text"] for reply in unrepeated([{"text": text}] * 200)]
    assert {one.lower() for one in texts} == {text.lower()}
    assert len({sentence for one in texts for sentence in SENTENCE_END.split(one)}) == 400


def test_the_benchmark_finds_that_only_what_changed_is_computed(tmp_path, monkeypatch, capsys):
    shutil.copytree(Path(aeq_metric.path()) / "demo" / "attentive", tmp_path, dirs_exist_ok=True)
    replies = [{**row, "seconds": 4} for row in rows_of(tmp_path / "replies.jsonl")]
    instances = [instance.without_audio() for instance in open_data("sample").instances]
    for name, rows in {"replies": replies, "many": replies[-1:], "instances": instances}.items():
        (tmp_path / f"{name}.jsonl").write_text(json_lines(rows), encoding="utf-8")
    options = ["--folder", str(tmp_path), "--replies", "8", "--row", "repeat", "--row", "imports"]
    monkeypatch.setattr(sys, "argv", ["speed", *options])
    speed.main()
    table = capsys.readouterr().out.splitlines()[4:]
    assert len(table) == 4
    assert all(line.endswith("| yes |") for line in table), table
