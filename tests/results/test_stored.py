"""Files that a released version wrote open whole. `stored/` is never regenerated; a new format adds a folder."""

import json
import shutil

import pytest
from command_line import aeq, read_lines
from paths import STORED

import aeq_bench_dataset
from aeq_bench_dataset.sources import open_data
from aeq_metric import results
from aeq_metric.replies import read_replies

FORMATS = pytest.mark.parametrize("stored", sorted(STORED.iterdir()), ids=lambda p: p.name)


def holds(now, then):
    """Fields may be added, and none may change or go."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    return json.loads(json.dumps(now)) == (pytest.approx(then) if isinstance(then, float) else then)


@FORMATS
def test_a_result_opens_with_every_value(stored):
    result = results.load(stored / "result")
    assert holds(
        results.files.summary_json(result.summary), json.loads((stored / "result/summary.json").read_bytes())
    )
    for item, line in zip(result.items, read_lines(stored / "result/items.jsonl"), strict=True):
        assert holds(results.item_json(item, line["audio"]), line)
        assert item.audio.read() == (stored / "result" / line["audio"]).read_bytes()
    assert result.data.fingerprint == result.summary.signature.fingerprint


@FORMATS
def test_a_run_and_an_export_open(stored):
    assert aeq_bench_dataset.load(stored / "export")["emotion"] == ["angry", "amused"]
    replies = read_replies(stored / "run", open_data(stored / "export"))
    assert (replies.run["model"], replies.notes) == ("python:assistant:reply", ())
    assert {id_: reply.hash for id_, reply in replies.by_id.items()} == {
        item.id: item.reply_hash for item in results.load(stored / "result").items
    }


@FORMATS
def test_ratings_open_with_their_draw(stored):
    ran = aeq("agree", stored / "ratings.jsonl", stored / "result", "--json")
    found = json.loads(ran.out)
    assert (ran.status, found["ratings"], found["warnings"]) == (0, 6, [])


@FORMATS
def test_a_result_of_a_later_format_asks_for_an_upgrade(stored, tmp_path):
    summary = shutil.copytree(stored / "result", tmp_path / "later") / "summary.json"
    summary.write_text(json.dumps({**json.loads(summary.read_bytes()), "format": 99}))
    with pytest.raises(aeq_bench_dataset.InputError, match="upgrade aeq-bench"):
        results.load(tmp_path / "later")
