"""What the rating page can rely on from the server. Every rater here is simulated."""

import base64
import errno
import json
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from command_line import read_lines
from made_results import made_result
from paths import SUPPORT
from rating_desks import DATA, GOOD, QUIET, RESULTS, desk_at, download, rate_all, start, step

from aeq_bench_dataset import InputError
from aeq_bench_dataset.files.audio import Clip
from aeq_metric.stages.agreement import agreement_of


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ratings.jsonl"


def test_nothing_that_a_rater_gets_names_a_system_a_tone_or_a_score(path):
    desk = desk_at(path)
    sent = json.dumps([*rate_all(desk), download(desk)])
    assert not any(secret in sent for secret in ("kestrel", "osprey", "0.123", "angry", "amused"))


def test_a_rater_gets_each_systems_reply_in_an_order_of_their_own(path):
    desk = desk_at(path, 12)
    ann, bo = ([view["task"]["reply"] for view in rate_all(desk, name)[:-1]] for name in ("ann", "bo"))
    assert ann != bo and len(set(ann[::2])) == 2
    assert all(first != second for first, second in zip(ann[::2], ann[1::2], strict=True))
    assert agreement_of(path, RESULTS).criteria["content"].people.replies == 24


def test_a_reply_is_heard_at_its_own_level_and_one_without_audio_has_no_delivery(path):
    tasks = {view["task"]["reply"]: view["task"] for view in rate_all(desk_at(path, 1))[:-1]}
    heard = Clip(base64.b64decode(tasks["First."]["replyAudio"].split(",")[1]))
    assert np.allclose(heard.samples(), QUIET.samples(), atol=1e-4)
    assert [question["name"] for question in tasks["Second."]["questions"]] == ["validity", "content"]


def test_a_changed_answer_replaces_the_old_and_skipping_it_erases_nothing(path):
    desk = desk_at(path)
    again = step(desk, step(desk, start(desk), "rate"), "back")
    assert again["task"]["answers"]["content"] == "Good"
    step(desk, again, "rate", {"validity": "Invalid"})
    step(desk, again, "skip")
    (row,) = [row for row in read_lines(path) if row["criterion"] == "validity"]
    assert (row["rater"], row["criterion"], row["rating"]) == ("ann", "validity", "Invalid")
    assert (
        row["reply_hash"] == next(r for r in RESULTS if r.name == row["system"]).by_id[row["id"]].reply_hash
    )


def test_a_reply_marked_invalid_by_mistake_gets_its_grades_back(path):
    desk = desk_at(path, 1, RESULTS[:1])
    view = start(desk)
    step(desk, view, "grade")
    step(desk, view, "grade", {"validity": "Invalid"})
    assert list(agreement_of(path, RESULTS).criteria) == ["validity"]
    assert step(desk, view, "grade", {"validity": "Valid"}) == {"answers": GOOD}


def test_skipped_replies_are_recorded_and_can_be_rated_at_the_end(path):
    desk = desk_at(path)
    step(desk, start(desk), "skip")
    last = rate_all(desk)[-1]
    assert (last["rated"], last["skipped"], agreement_of(path, RESULTS).skips) == (7, 1, 1)
    last = step(desk, step(desk, last, "revisit"), "rate")
    assert "task" not in last and (last["rated"], agreement_of(path, RESULTS).skips) == (8, 0)


@pytest.mark.parametrize(
    "answers", [{}, {"validity": "Valid"}, {**GOOD, "content": "Superb"}, {**GOOD, "content": []}, 7]
)
def test_next_needs_every_answer(path, answers):
    desk = desk_at(path)
    assert "error" in step(desk, start(desk), "rate", answers)
    assert start(desk)["task"]["answers"] == (answers if answers == {"validity": "Valid"} else {})


def test_a_single_grade_is_saved_and_outlasts_a_skip(path):
    desk = desk_at(path, 1, RESULTS[:1])
    view = start(desk)
    assert "error" in step(desk, view, "grade", {"content": "Superb"})
    step(desk, view, "grade", {"validity": "Valid"})
    assert start(desk)["task"]["answers"] == {"validity": "Valid"}
    assert step(desk, view, "skip") == {"rater": "ann", "total": 1, "place": 1, "rated": 0, "skipped": 1}
    found = agreement_of(path, RESULTS)
    assert (found.ratings, found.skips) == (1, 1)
    assert step(desk, step(desk, view, "revisit"), "rate")["rated"] == 1
    assert [row["rating"] for row in read_lines(path)] == list(GOOD.values())


def test_a_rater_downloads_only_their_own_grades(path):
    desk = desk_at(path)
    for rater in ("ann", "bo"):
        rate_all(desk, rater)
    assert [json.loads(line)["rater"] for line in download(desk, "BO").splitlines()] == ["bo"] * 20
    assert "error" in desk.answer({"action": "download"})


def test_a_larger_sample_goes_on_where_the_smaller_one_ended(path):
    rate_all(desk_at(path, 4))
    view = start(desk_at(path, 6), " ANN ")
    assert (view["place"], view["total"]) == (8, 12)


def test_a_download_is_enough_to_agree_and_to_resume(path, tmp_path):
    desk = desk_at(path, 30)
    rate_all(desk)
    copy = tmp_path / "downloaded.jsonl"
    copy.write_text(download(desk))
    found = agreement_of(copy, RESULTS)
    assert found == agreement_of(path, RESULTS)
    assert found.overall["embedded"].systems[0].corrected.value == 1
    assert not found.overall["embedded"].pairs, "a text-only system is never ranked against one that speaks"
    assert start(desk_at(copy, 31))["place"] == 60


def test_one_of_the_rated_results_can_be_checked_alone(path):
    rate_all(desk_at(path))
    assert "No result was given for osprey" in agreement_of(path, RESULTS[:1]).notes[0]


def test_the_papers_scales_are_asked_on_request(path):
    assert start(desk_at(path, scales=["naturalness"]))["task"]["questions"][-1]["name"] == "naturalness"
    with pytest.raises(InputError, match="no scale 'charm'"):
        desk_at(path, scales=["charm"])


def test_resuming_with_another_seed_or_other_replies_is_refused(path):
    rate_all(desk_at(path))
    with pytest.raises(InputError, match="--seed 0, not 1"):
        desk_at(path, seed=1)
    changed = [RESULTS[0], made_result("osprey", DATA, words="Changed.")]
    with pytest.raises(InputError, match="none of these results"):
        desk_at(path, results=changed)
    with pytest.raises(InputError, match="another reply"):
        agreement_of(path, changed)


def test_someone_elses_file_is_left_alone(path):
    path.write_text('{"id": "a", "text": "a reply"}\n')
    with pytest.raises(InputError, match="line 1: `aeq rate` did not write this"):
        desk_at(path)


def test_raters_on_two_servers_lose_nothing_of_each_others(path):
    desks = [desk_at(path), desk_at(path)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(rate_all, desks * 2, "abcd"))
    assert len(read_lines(path)) == 4 * 4 * (3 + 2)


def test_a_full_disk_keeps_the_rater_on_the_reply_and_the_file_whole(path, monkeypatch):
    desk = desk_at(path)
    view = step(desk, start(desk), "rate")
    before = path.read_bytes()

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "Not saved: No space left" in step(desk, view, "rate")["error"]
    assert path.read_bytes() == before
    assert step(desk, view, "rate")["rated"] == 2


RATER = """
import sys, pathlib
from rating_desks import desk_at, start, step
desk = desk_at(pathlib.Path(sys.argv[1]), 40)
view = start(desk)
while "task" in view:
    view = step(desk, view, "rate")
    print(view["rated"], flush=True)
"""


def test_kills_lose_no_confirmed_rating_and_the_resumed_file_equals_an_uninterrupted_one(path, tmp_path):
    moments = random.Random(0)
    for _ in range(3):
        command = [sys.executable, "-c", RATER, str(path)]
        with subprocess.Popen(command, cwd=SUPPORT, stdout=subprocess.PIPE) as process:
            confirmed = process.stdout.readline()
            time.sleep(moments.uniform(0, 0.02))
            process.kill()
            confirmed = (confirmed + process.stdout.read()).split()[-1]
        assert start(desk_at(path, 40))["rated"] >= int(confirmed)
    rate_all(desk_at(path, 40))
    rate_all(desk_at(tmp_path / "calm.jsonl", 40))
    assert path.read_bytes() == (tmp_path / "calm.jsonl").read_bytes()
