"""What was made on crema's first scenes stays on them."""

import json
from collections import Counter
from dataclasses import replace

import pytest
from command_line import aeq, write_lines
from made_results import made_result

from aeq_bench_dataset.sources import crema, open_data
from aeq_metric import results
from aeq_metric.comparison import compare
from aeq_metric.replies.run_record import Record

# The first is what the first release wrote into its runs.
FINGERPRINTS = {"1": "6f6daa0252087c51", "2": "a19487b270483d6d"}
# Empty replies need no judge.
REPLIES = [{"id": one.id, "text": ""} for one in crema.scenes("1").first_groups(8).instances]


def scored(replies, out, *options):
    ran = aeq("score", replies, "--subset", "--no-yardstick", "--out", out, *options)
    assert ran.status == 0, ran.err
    return results.load(out)


def test_a_published_revision_never_changes_and_the_newest_is_the_default():
    found = {one: open_data("crema", revision=one, audio=False).fingerprint for one in crema.REVISIONS}
    assert found == FINGERPRINTS and open_data("crema", audio=False).fingerprint == found["2"]


def test_each_instance_has_its_actors_sex_and_age():
    instances = crema.scenes("2").instances
    assert instances[0].extra == {"sex": "female", "age": "58", "age_band": "50s"}
    assert Counter(one.extra["sex"] for one in instances).keys() == {"female", "male"}


@pytest.mark.parametrize("revision", FINGERPRINTS)
def test_a_run_and_its_result_are_scored_on_the_scenes_that_they_answered(tmp_path, revision):
    write_lines(tmp_path / "run/replies.jsonl", REPLIES)
    Record(1, "crema", FINGERPRINTS[revision], "", {"role": ""}, True).save(tmp_path / "run")
    first = scored(tmp_path / "run", tmp_path / "first")
    again = scored(tmp_path / "first/items.jsonl", tmp_path / "again", "--data", "crema")
    assert crema.revision_of(first.data) == crema.revision_of(again.data) == revision
    notes = " ".join(first.summary.notes)
    assert "other data" not in notes and ("earlier scenes" in notes) == (revision == "1")


def test_replies_that_do_not_tell_their_scenes_leave_an_older_result_alone(tmp_path):
    replies = write_lines(tmp_path / "mine.jsonl", REPLIES)
    scored(replies, tmp_path / "out", "--data", "crema", "--revision", "1")
    ran = aeq("score", replies, "--subset", "--data", "crema", "--out", tmp_path / "out")
    assert ran.status == 2 and "those of --revision 1" in ran.err


def test_compare_says_where_the_scenes_differ_and_pairs_only_the_same_contexts(tmp_path):
    for revision in FINGERPRINTS:
        results.save(made_result(None, crema.scenes(revision).first_groups(8)), tmp_path / revision)
    found = json.loads(aeq("compare", tmp_path / "1", tmp_path / "2", "--format", "json").out)
    assert (
        "The scenes of 1 and 2 differ in 5 instances (1006_DFA_amused, 1013_DFA_angry, 1013_DFA_disgusted, …): "
        "the context in 4, the explanation in 4, the reference in 3. They are crema's revisions 1 and 2; "
        "`--revision` chooses one."
    ) in found["warnings"]
    assert found["differences"][0]["n"] == 4


def test_a_result_under_an_earlier_rubric_is_not_ranked_with_a_new_one():
    old = made_result("old", crema.scenes("1").first_groups(8))
    summary = replace(old.summary, signature=replace(old.summary.signature, rubric="2"))
    assert len(compare([old, replace(old, name="new", summary=summary)]).boards) == 2
