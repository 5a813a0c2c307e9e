"""What a command may replace in its folder, and the trace that `--subset` leaves."""

import pytest
from command_line import aeq, files_of, write_lines
from made_results import hum, made_data, made_result, write_ratings

from aeq_metric import results
from aeq_metric.replies.run_record import Record

JUDGE = "--judge", "python:scripted_judge:ScriptedJudge"


@pytest.fixture
def score(tmp_path):
    """Scores `count` replies with these words, from the file `name`, into `out`."""
    data = write_lines(tmp_path / "data.jsonl", [{"id": n, "text": f"Train {n} is late."} for n in range(6)])

    def run(name, words, *more, count=6):
        replies = write_lines(tmp_path / name, [{"id": n, "text": words} for n in range(count)])
        return aeq("score", replies, "--data", data, *JUDGE, "--out", tmp_path / "out", *more)

    return run


def test_another_systems_result_is_replaced_only_on_request(score, tmp_path):
    assert score("a.jsonl", "Sorry about that.").status == 0
    before = files_of(tmp_path / "out")
    ran = score("b.jsonl", "What a pity.")
    assert (ran.status, "--overwrite" in ran.err, files_of(tmp_path / "out")) == (2, True, before)
    assert score("b.jsonl", "What a pity.", "--overwrite").status == 0
    assert results.load(tmp_path / "out").items[0].reply == "What a pity."


def test_the_same_replies_may_be_edited_moved_and_added_to(score):
    assert score("a.jsonl", "Sorry abut that.", count=3).status == 0
    assert score("a.jsonl", "Sorry about that.", count=3).status == 0
    assert score("moved.jsonl", "Sorry about that.").status == 0


def test_a_run_of_another_model_is_another_system_even_in_the_same_place(score, tmp_path):
    for model, status in (("a", 0), ("a", 0), ("b", 2)):
        Record(1, "custom", "", "", {"model": model}, True).save(tmp_path / "run")
        ran = score("run/replies.jsonl", "Sorry about that.")
        assert ran.status == status, ran.err
    assert "model was 'a' and is now 'b'" in ran.err


def test_only_clips_that_aeq_wrote_are_deleted(tmp_path):
    results.save(made_result(None, made_data(1), audio=hum()), tmp_path)
    theirs = {"notes.txt": b"Mine.", f"{'a' * 24}.wav": b"Mine.", "more/call.wav": hum().read()}
    (tmp_path / "clips/more").mkdir()
    for name, content in theirs.items():
        (tmp_path / "clips" / name).write_bytes(content)
    results.save(made_result(None, made_data(1)), tmp_path)
    assert files_of(tmp_path / "clips") == theirs


def test_a_comparison_of_other_systems_is_replaced_only_on_request(tmp_path):
    for name in "abc":
        results.save(made_result(None, made_data(1)), tmp_path / name)

    def compare(names, *more):
        return aeq("compare", *(tmp_path / name for name in names), "--out", tmp_path / "out", *more).status

    assert [compare("ab"), compare("ac"), compare("abc"), compare("ac", "--overwrite")] == [0, 2, 0, 0]


def test_the_demo_leaves_a_result_of_the_users_alone(tmp_path):
    (tmp_path / ".aeq-demo").touch()
    results.save(made_result(None, made_data(1)), tmp_path / "careless")
    ran = aeq("demo", "--out", tmp_path)
    assert (ran.status, "a result of your own" in ran.err) == (2, True)


def test_a_subset_shows_wherever_the_result_does_and_its_rest_is_missing(score, tmp_path):
    out = tmp_path / "out"
    scored = score("a.jsonl", "Sorry about that.", "--subset", count=3)
    results.save(made_result("other", results.load(out).data), tmp_path / "other")
    passed, compared = aeq("check", out, "--min", "validity=0"), aeq("compare", out, tmp_path / "other")
    assert passed.out.endswith("Passed: out, on 3 of 6 instances, 1 check.\n")
    assert all(
        "3 of 6" in text for text in (scored.out, compared.out, (out / "report.html").read_text("utf-8"))
    )
    write_ratings(tmp_path / "ratings.csv", results.load(out).data, {"out": "Good"})
    assert "3 of 6" in aeq("agree", tmp_path / "ratings.csv", out).out
    ran = aeq("check", out, "--max", "n_missing=0")
    assert (ran.status, "n_missing is 3" in ran.out) == (3, True)
