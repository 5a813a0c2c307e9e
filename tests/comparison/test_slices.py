"""Scores by a column's values, on `aeq score` and `aeq compare`."""

import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from command_line import aeq, write_lines
from made_results import made_data, made_result

from aeq_bench_dataset.instance import Data
from aeq_metric import results
from aeq_metric.comparison.slices import columns_of, slices
from aeq_metric.report.comparison import finding
from benchmarks.false_alarms import flagged_slices

ACCENTS = ("Irish", "Scottish", "Welsh")


def labelled(groups=24):
    data = made_data(groups)
    extras = ({"accent": ACCENTS[int(one.group[1:]) % 3]} for one in data.instances)
    return Data("made", tuple(replace(i, extra=e) for i, e in zip(data.instances, extras, strict=True)))


def system(name, welsh, data=None):
    random = np.random.default_rng(len(name))
    level = {"Welsh": welsh}
    return made_result(
        name, data or labelled(), lambda i: level.get(i.extra.get("accent"), 0.7) + random.uniform(-0.1, 0.1)
    )


def test_a_slice_that_is_really_worse_is_pointed_out_and_no_other():
    result = system("a", 0.5)
    found = slices(result, "Accent")
    assert [(one.value, one.n, one.groups, one.worse) for one in found.slices] == [
        (accent, 32, 8, accent == "Welsh") for accent in ACCENTS
    ]
    assert found.slices[2].gap == pytest.approx(-0.2, abs=0.03)
    assert "by more than noise: Welsh" in finding(found)
    assert columns_of(result) == ["emotion", "accent"]


def test_slices_by_emotion_are_the_summarys_own_means():
    result = system("a", 0.5)
    assert {one.value: one.overall for one in slices(result, "emotion").slices} == {
        emotion: means.overall for emotion, means in result.summary.by_emotion.items()
    }


def test_a_slice_of_few_groups_gets_no_verdict_and_blank_cells_are_a_slice():
    data = labelled(12)
    data = Data("made", (replace(data.instances[0], extra={}), *data.instances[1:]))
    found = slices(system("a", 0.1, data), "accent")
    assert [one.value for one in found.slices] == [*ACCENTS, "(blank)"]
    assert not any(one.worse or one.p_value for one in found.slices)
    assert "No slice by accent can be tested" in finding(found)


def test_equal_scores_make_no_slice_worse():
    assert not any(one.worse for one in slices(made_result("a", labelled(), 0.7), "accent").slices)


@pytest.mark.parametrize(("groups", "count", "crossed", "invalid"), [(40, 8, False, 0.6), (12, 4, True, 0.1)])
def test_equal_slices_are_called_worse_in_at_most_one_try_of_twenty(groups, count, crossed, invalid):
    assert flagged_slices(300, groups, count, crossed=crossed, invalid=invalid) <= 0.05


def test_compare_gives_each_systems_slices_and_the_difference_within_each(tmp_path):
    for name, welsh in (("new", 0.4), ("older", 0.7)):
        results.save(system(name, welsh), tmp_path / name)
    command = ("compare", tmp_path / "new", tmp_path / "older", "--by", "accent")
    found = json.loads(aeq(*command, "--format", "json", "--out", tmp_path / "out").out)
    assert [(one["value"], one["verdict"]) for one in found["slice_differences"]] == [
        ("Irish", "within noise"),
        ("Scottish", "within noise"),
        ("Welsh", "older is higher"),
    ]
    assert [one["slices"]["accent"]["slices"][2]["worse"] for one in found["systems"]] == [False, True]
    assert list(csv.DictReader(io.StringIO(aeq(*command, "--format", "csv").out)))[-1]["value"] == "Welsh"
    for shown in (aeq(*command).out, (tmp_path / "out/report.html").read_text()):
        assert "by more than noise: Welsh" in shown
    refused = aeq(*command[:-1], "acent")
    assert refused.status == 2 and "no column 'acent' to slice by; use one of emotion, accent" in refused.err


def test_score_stores_its_slices_and_refuses_an_unknown_column_before_judging(tmp_path):
    rows = [{"id": at, "text": "Hello.", "Phone line": "mobile" if at % 2 else "fixed"} for at in range(12)]
    data = write_lines(tmp_path / "data.jsonl", rows)
    replies = write_lines(tmp_path / "replies.jsonl", [{"id": at, "text": ""} for at in range(12)])
    command = ("score", replies, "--data", data, "--out", tmp_path / "out", "--by")
    refused = aeq(*command, "accent", "--judge", "python:absent:judge")
    assert refused.status == 2 and "no column 'accent'" in refused.err and not (tmp_path / "out").exists()
    assert "out by Phone line" in aeq(*command, "phone_line").out
    stored = results.load(tmp_path / "out").summary.slices["Phone line"]
    assert [(one.value, one.n) for one in stored.slices] == [("fixed", 6), ("mobile", 6)]
