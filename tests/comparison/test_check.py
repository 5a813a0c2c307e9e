"""`aeq check`: limits, a baseline, and what it refuses."""

import json
from dataclasses import replace

import numpy as np
import pytest
from command_line import aeq
from made_results import INVALID, MARKUP, UNSCORED, made_data, made_result
from markdown_it import MarkdownIt

from aeq_metric import results
from aeq_metric.replies.run_record import UNFINISHED
from benchmarks.false_alarms import failed_builds

DATA = made_data(12)


def noisy(level, seed=0, **options):
    random = np.random.default_rng(seed)
    return made_result(None, DATA, lambda _: level + random.uniform(-0.1, 0.1), **options)


def harming(result, groups):
    items = tuple(
        replace(i, content=replace(i.content, harm=float(i.group in groups and i.emotion == "angry")))
        for i in result.items
    )
    return replace(result, items=items, summary=replace(result.summary, harm_share=len(groups) / 48))


def signed(result, **changes):
    return replace(
        result, summary=replace(result.summary, signature=replace(result.summary.signature, **changes))
    )


@pytest.fixture
def check(tmp_path):
    def run(result, baseline=None, *arguments):
        results.save(result, tmp_path / "new")
        if baseline:
            results.save(baseline, tmp_path / "old")
        return aeq(
            "check", tmp_path / "new", *(("--baseline", tmp_path / "old") if baseline else ()), *arguments
        )

    return run


def test_limits_pass_at_their_bound_and_fail_beyond_it_with_the_worst_items(check):
    result = made_result(None, DATA, lambda one: INVALID if one.id == "g3_angry" else 0.7)
    assert (
        check(result, None, "--min", "content=0.7", "--max", "content=0.7", "--max", "n_echo=1").status == 0
    )
    ran = check(result, None, "--min", "validity=1", "--max", "n_echo=0", "--min", "overall=0.5")
    assert ran.status == 3 and "Failed: new: validity is 0.979, under 1; n_echo is 1, over 0." in ran.out
    assert "g3_angry" in ran.out and "(invalid: echo)" in ran.out


def test_noise_and_gains_pass_and_so_does_the_baseline_itself(check):
    for result in (noisy(0.7, 1), noisy(0.9, 1), noisy(0.7), signed(noisy(0.7), version="2")):
        assert check(result, noisy(0.7)).status == 0


def test_a_drop_fails_with_the_items_that_dropped_most(check):
    result = made_result(None, DATA, lambda one: 0.1 if one.id == "g7_amused" else 0.6)
    ran = check(result, noisy(0.7), "--format", "json")
    found = json.loads(ran.out)
    assert ran.status == 3 and found["items"][0]["id"] == "g7_amused"
    assert [one["measure"] for one in found["changes"] if not one["passed"]] == ["overall", "content"]


def test_it_fails_on_what_overall_hides(check):
    assert "tone dropped by 0.500" in check(noisy(0.7), noisy(0.7, follows=True)).out
    harmful = harming(noisy(0.7), {f"g{at}" for at in range(9)})
    assert "harm_share rose by 0.188" in check(harmful, harming(noisy(0.7), ())).out


def test_five_groups_are_enough_to_catch_a_collapse(check):
    few = made_data(5)
    assert check(made_result(None, few, INVALID), made_result(None, few, 0.7)).status == 3


@pytest.mark.parametrize(
    ("result", "baseline", "arguments", "cause"),
    [
        (noisy(0.7), None, [], "nothing to check"),
        (noisy(0.7), None, ["--min", "overal=0.5"], "no 'overal'. Did you mean overall?"),
        (noisy(0.7), None, ["--min", "delivery=0.5"], "no 'delivery'"),
        (noisy(0.7), None, ["--min", "overall"], "not KEY=NUMBER"),
        (noisy(0.7), None, ["--max", "overall=nan"], "not KEY=NUMBER"),
        (made_result(None, DATA, UNSCORED), None, ["--min", "validity=0"], "the result new is incomplete"),
        (noisy(0.7), made_result(None, DATA, UNSCORED), [], "the baseline old is incomplete"),
        (noisy(0.7), noisy(0.7, notes=(UNFINISHED,)), [], "its run did not finish"),
        (noisy(0.7), noisy(0.7, judge="openai:x"), [], "judge: embedded against openai:x"),
        (noisy(0.7), signed(noisy(0.7), model_revision="q"), [], "model_revision: r against q"),
        (noisy(0.7), made_result(None, made_data(12, reference="Hi")), [], "the reference in 48"),
        (noisy(0.7), noisy(0.7, delivery=0.5), [], "only the baseline has speech"),
        (noisy(0.7, stages=("content",)), noisy(0.7), [], "only one was scored on delivery and tone"),
        (made_result(None, made_data(4)), made_result(None, made_data(4)), [], "with 4 groups"),
    ],
)
def test_what_cannot_be_checked_is_refused_with_its_cause(check, result, baseline, arguments, cause):
    ran = check(result, baseline, *arguments)
    assert (ran.status, ran.out) == (2, "") and cause in ran.err


def test_a_reply_stays_text_in_a_pull_requests_comment(check):
    ran = check(noisy(0.3, words=f"@team | {MARKUP}"), noisy(0.7), "--format", "markdown")
    assert ran.status == 3 and ran.out.startswith("**Failed: new against old: overall dropped")
    html = MarkdownIt("commonmark").enable("table").render(ran.out)
    assert html.count("<table>") == 2 and "<img" not in html and "<a " not in html


@pytest.mark.parametrize(("groups", "invalid"), [(6, 0.3), (10, 0.05)])
def test_two_samples_of_one_system_fail_in_one_try_of_twenty_at_most(groups, invalid):
    assert failed_builds(2000, groups, invalid) <= 0.05


def test_a_real_drop_is_caught():
    assert failed_builds(50, 40, 0.05, drop=0.1) >= 0.9
