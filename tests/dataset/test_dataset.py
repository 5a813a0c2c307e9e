"""The dataset as stock `datasets` sees it."""

import datasets
import numpy as np
import pytest
from command_line import aeq, files_of, write_lines
from made_results import hum
from paths import ROOT
from torch.utils.data import DataLoader

import aeq_bench_dataset
import aeq_metric
from aeq_bench_dataset.sampling import sampled
from aeq_bench_dataset.sources import open_data

COLUMNS = [
    "id",
    "group",
    "emotion",
    "text",
    "context",
    "explanation",
    "reference",
    "audio",
    "speaker",
    "source",
]


def lengths(rows):
    return [(row["id"], len(aeq_bench_dataset.to_array(row["audio"], 8000))) for row in rows]


def test_a_checkout_gives_the_sample_only_by_name(monkeypatch, tmp_path):
    monkeypatch.chdir(ROOT)
    rows = datasets.load_dataset("./aeq_bench_dataset", "sample", split="test", cache_dir=tmp_path)
    assert rows.column_names == COLUMNS
    assert rows.to_list()[0]["id"] == f"{rows[0]['group']}_{rows[0]['emotion']}"
    assert set(rows["source"]) == {"sample (synthetic)"}
    with pytest.raises(ValueError, match="Config name is missing"):
        datasets.load_dataset("./aeq_bench_dataset", split="test", cache_dir=tmp_path)


@pytest.mark.filterwarnings("ignore:This DataLoader")
@pytest.mark.parametrize("streaming", [False, True])
def test_an_export_loads_streams_and_feeds_workers(streaming, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert aeq("export", "aeq-bench", "--data", "sample").status == 0
    rows = datasets.load_dataset("aeq-bench", split="test", streaming=streaming, cache_dir=tmp_path / "cache")
    batches = DataLoader(rows, batch_size=8, num_workers=2, collate_fn=lengths)
    assert [row for batch in batches for row in batch] == lengths(aeq_bench_dataset.load("sample"))
    card = (tmp_path / "aeq-bench/README.md").read_text(encoding="utf-8")
    assert "synthetic" in card
    assert "EmoV-DB" not in card
    assert open_data("aeq-bench").fingerprint == open_data("sample").fingerprint


def test_a_changed_file_is_never_served_from_the_cache(tmp_path):
    path = write_lines(tmp_path / "own.jsonl", [{"id": 1, "text": "Hi", "audio": "1.wav", "role": "A nurse"}])
    for hertz in (200, 300):
        (tmp_path / "1.wav").write_bytes(hum(hertz).read())
        (row,) = aeq_bench_dataset.load(path)
        assert (row["audio"]["bytes"], row["role"]) == (hum(hertz).read(), "A nurse")


def test_an_export_overwrites_neither_other_files_nor_other_data(tmp_path):
    own = write_lines(tmp_path / "mine/own.jsonl", [{"id": 1, "text": "Hi"}])
    assert aeq("export", tmp_path / "out", "--data", own).status == 0
    for folder in (tmp_path / "mine", tmp_path / "out"):
        before = files_of(folder)
        assert aeq("export", folder, "--data", "sample").status == 2
        assert files_of(folder) == before


def test_a_sample_is_the_whole_groups_that_the_commands_take():
    rows = aeq_bench_dataset.load("sample", sample=10)
    assert list(rows["id"]) == list(sampled(open_data("sample"), 10).by_id)
    assert (len(rows), len(set(rows["group"]))) == (8, 2)


@pytest.mark.parametrize("rate", [8000, 24000])
def test_a_sampling_rate_gives_arrays_that_outlast_map_and_filter(rate):
    expected = aeq_bench_dataset.to_array(aeq_bench_dataset.load("sample", sample=4)[1]["audio"], rate)
    rows = aeq_bench_dataset.load("sample", sample=4, sampling_rate=rate)
    changed = rows.map(lambda row: {"n": row["audio"]["array"].size}).filter(lambda row: row["n"])
    for row in (rows[1], list(rows)[1], changed[1]):
        np.testing.assert_array_equal(row["audio"]["array"], expected, strict=True)
        assert (row["audio"]["sampling_rate"], type(row["text"])) == (rate, str)
    assert aeq_metric.score([""] * 4, rows, stages=["validity"]).data.name == "sample (synthetic)"


@pytest.mark.parametrize(
    "option",
    [{"sample": 0}, {"sample": 0.5}, {"sample": True}, {"sampling_rate": "16k"}, {"sampling_rate": 16}],
)
def test_a_wrong_sample_or_rate_is_named(option):
    with pytest.raises(aeq_bench_dataset.InputError, match=r"sample is|rate"):
        aeq_bench_dataset.load("sample", **option)
