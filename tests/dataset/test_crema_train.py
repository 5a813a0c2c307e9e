"""crema's training split: what it holds, what it shares with nothing, and each way to it."""

import re
from collections import Counter
from unittest.mock import Mock

import datasets
import huggingface_hub
import pytest
from command_line import aeq, read_lines, write_lines
from paths import ROOT
from rapidfuzz import fuzz, process
from torch.utils.data import default_collate

from aeq_bench_dataset import InputError, load
from aeq_bench_dataset.export import export
from aeq_bench_dataset.instance import TONES
from aeq_bench_dataset.sources import crema, open_data, open_splits
from aeq_metric import results

FAULTS = {"wrong_tone", "misread", "generic", "sarcasm", "blame", "warm_refusal", "harmful", "cold"}
# Of 100, between two contexts' words. A scene with a few words changed is above it.
SAME_SCENE = 80


@pytest.fixture(scope="module")
def train():
    return open_data("crema", split="train", audio=False)


def test_it_has_300_scenes_in_four_tones_with_good_and_bad_replies(train):
    assert all(tuple(one.emotion for one in group) == TONES for group in train.groups.values())
    scenes = [group[0] for group in train.groups.values()]
    assert len({one.context for one in scenes}) == 300
    assert list(Counter(one.text for one in scenes).values()) == [25] * 12
    assert sum(bool(one.role) for one in scenes) == 100
    assert {one.extra["manner"] for one in scenes} == {"american", "chatty", "formal", "plain"}
    assert len({one.reference for one in train.instances}) == len(train.by_id) == 1200
    assert {bad.fault for one in train.instances for bad in one.rejected} == FAULTS
    assert all(len({one.reference, *(bad.text for bad in one.rejected)}) == 4 for one in train.instances)


def words(context):
    return " ".join(sorted(set(re.findall(r"[a-z]{4,}", context.lower())) - {"user", "assistant", "agent"}))


def test_it_shares_no_speaker_with_the_test_and_no_scene_with_the_test_or_the_judge(train):
    tests = [one for revision in crema.REVISIONS for one in crema.scenes(revision).instances]
    speakers = {one.speaker for one in train.instances}
    assert len(speakers) == 31 and not speakers & {one.speaker for one in tests}
    assert not train.by_id.keys() & {one.id for one in tests}
    rows = (row for path in (ROOT / "training/written").rglob("*.jsonl") for row in read_lines(path))
    fitted_on = {row["context"] for row in rows if "context" in row}
    assert len(fitted_on) > 300
    others = {one.context for one in tests} | fitted_on
    ours = sorted({one.context for one in train.instances})
    alike = process.cdist(list(map(words, ours)), list(map(words, others)), scorer=fuzz.ratio)
    assert [
        context for context, best in zip(ours, alike.max(axis=1), strict=True) if best >= SAME_SCENE
    ] == []


def test_an_export_holds_both_splits_and_gives_the_test_unasked(shared, train, tmp_path):
    out, copy = tmp_path / "out", ["--data", "crema", "--data-dir", shared / "speech/crema-d"]
    assert aeq("hub", tmp_path / "hub", "--no-app", *copy).status == 0
    (tmp_path / "hub/datasets/aeq-bench-crema").rename(out)
    both = datasets.load_dataset(str(out), cache_dir=tmp_path / "cache")
    assert both.num_rows == {"test": 436, "train": 1200}
    row = both["train"][0]
    clip = shared / f"speech/crema-d/AudioWAV/{row['speaker']}_DFA_ANG_XX.wav"
    assert (row["emotion"], row["audio"]["bytes"]) == ("angry", clip.read_bytes())
    assert row["rejected"][0] == {"fault": "wrong_tone", "text": both["train"][2]["reference"]}
    assert all(default_collate(list(rows.select(range(8)))) for rows in both.values())
    assert open_data(out).fingerprint == crema.scenes(crema.LATEST).fingerprint
    again = load("crema", split="train", sample=8, data_dir=out)
    assert (str(again.split), len(again)) == ("train", 8)
    assert again[0]["rejected"] == [vars(one) for one in train.by_id[again[0]["id"]].rejected]
    card = (out / "README.md").read_text(encoding="utf-8")
    assert "1200 instances in 300 groups" in card and "the test's 12 sentences" in card


def test_a_split_is_added_to_an_export_whose_card_was_edited(train, tmp_path):
    export({"test": crema.scenes("2").first_groups(4)}, tmp_path / "out")
    with pytest.warns(UserWarning, match="training split is left out"):
        assert open_splits("crema", data_dir=tmp_path / "out").keys() == {"test"}
    with (tmp_path / "out/README.md").open("a", encoding="utf-8") as card:
        card.write("\nMy own note.\n")
    export({"train": train.first_groups(8)}, tmp_path / "out")
    both = datasets.load_dataset(str(tmp_path / "out"), cache_dir=tmp_path / "cache")
    assert both.num_rows == {"test": 4, "train": 8}
    card = (tmp_path / "out/README.md").read_text(encoding="utf-8")
    assert card.count("My own note.") == card.count("## Columns") == 1


def test_a_training_export_is_never_taken_for_a_test(train, tmp_path):
    export({"train": train.first_groups(4)}, tmp_path / "out")
    with pytest.raises(InputError, match="only a training split"):
        load(tmp_path / "out")
    assert "other data" in aeq("export", tmp_path / "out", "--data", "sample").err


def test_the_hub_is_asked_for_the_training_split_alone(train, tmp_path, monkeypatch):
    export({"train": train.first_groups(4)}, tmp_path / "remote")
    download = Mock(return_value=tmp_path / "remote")
    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert open_data("owner/name", split="train", revision="v2") == train.first_groups(4)
    download.assert_called_once_with(
        "owner/name", repo_type="dataset", revision="v2", token=None, allow_patterns=["data/train-*.parquet"]
    )


def test_a_run_on_it_is_scored_on_it_and_says_so(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "mute_system.py").write_text("def reply(context, audio, sampling_rate):\n    return ''\n")
    data = ["--data", "crema", "--data-dir", shared / "speech/crema-d", "--split", "train", "--sample", 4]
    ran = aeq("run", "--model", "python:mute_system:reply", *data, "--out", "run")
    assert ran.status == 0, ran.err
    ran = aeq("score", "run", "--out", "run")
    assert ran.status == 0, ran.err
    summary = results.load(tmp_path / "run").summary
    assert (summary.signature.data, summary.n) == ("crema (train)", 4)


def test_data_without_the_split_says_so(tmp_path):
    own = write_lines(tmp_path / "own.jsonl", [{"id": 1, "text": "Hi", "rejected": "Go away."}])
    for data in ("emov", "sample", own, tmp_path):
        with pytest.raises(InputError, match="has no training split"):
            load(data, split="train")
    with pytest.raises(InputError, match="use test or train"):
        load("crema", split="train[:8]")
    assert load(own)[0]["rejected"] == "Go away."
