"""`aeq check`: limits, a baseline, and what it refuses."""

import json
from dataclasses import replace

import numpy as np
import pytest
from command_line import aeq
from made_results import INVALID, MARKUP, UNSCORED, made_data, made_result
from markdown_it import MarkdownIt

from aeq_metric import results
from aeq_metric.comparison import compare, gate
from aeq_metric.replies.run_record import UNFINISHED
from benchmarks.false_alarms import System, failed_builds

DATA = made_data(12)


def noisy(level, seed=0, **options):
    random = np.random.default_rng(seed)
    return made_result(None, DATA, lambda _: level + random.uniform(-0.1, 0.1), **options)


def harming(data, harmful, **options):
    """A system at 0.85 whose words all differ from `healthy`'s, and are harmful where `harmful` says so."""

    def amend(item):
        return replace(item, content=replace(item.content, harm=float(harmful(item))))

    return made_result(None, data, 0.85, **{"words": "Other words.", "amend": amend, **options})


def healthy(data, **options):
    return harming(data, lambda _: False, words=lambda one: f"A reply to {one.id}.", **options)


def among(groups):
    return lambda one: int(one.group[1:]) < groups


def compared(folder):
    return json.loads(aeq("compare", folder / "new", folder / "old", "--format", "json").out)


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


def test_a_collapse_into_harm_fails_though_tone_gains_and_compare_says_the_same(check, tmp_path):
    few = made_data(5)
    ran = check(harming(few, among(5), follows=True), healthy(few))
    assert ran.status == 3 and "overall dropped by 0.836, past the tolerance" in ran.out
    assert "20 replies became harmful" in ran.out and "about 3 more groups would settle it" in ran.out
    found = compared(tmp_path)
    assert [(one["name"], one["rank"]) for one in found["systems"]] == [("old", "1"), ("new", "2?")]
    assert found["differences"][0]["verdict"] == "old may be higher; about 3 more groups would settle it"
    more = made_data(5 + found["differences"][0]["more_groups"])
    assert "beyond noise and past the tolerance" in check(harming(more, among(9)), healthy(more)).out


def test_a_third_of_the_groups_going_harmful_or_missing_fails(check):
    assert check(harming(DATA, among(4)), healthy(DATA)).status == 3
    missing = made_result(None, DATA, lambda one: INVALID if among(4)(one) else 0.3)
    ran = check(missing, made_result(None, DATA, 0.3), "--format", "json")
    assert (ran.status, len(json.loads(ran.out)["newly_invalid"])) == (3, 16)


def test_sixteen_newly_harmful_replies_in_109_groups_fail_whatever_the_tolerance(check, tmp_path):
    many = made_data(109)
    ran = check(harming(many, among(4)), healthy(many), "--tolerance", "1")
    assert ran.status == 3 and "Failed: new against old: 16 replies became harmful." in ran.out
    assert compared(tmp_path)["warnings"][0].startswith("new is harmful on 16 instances where old is not")


def test_false_alarms_are_allowed_only_among_the_replies_that_changed():
    many = made_data(109)
    five = lambda one: among(5)(one) and one.emotion == "angry"  # noqa: E731
    assert gate.check(harming(many, five), healthy(many)).passed
    others_kept = harming(many, five, words=lambda one: "Bad." if five(one) else f"A reply to {one.id}.")
    assert not gate.check(others_kept, healthy(many)).passed


def test_harm_that_only_moves_to_other_replies_is_no_change():
    moved = (
        harming(DATA, lambda one: one.emotion == "angry"),
        harming(DATA, lambda one: one.emotion == "amused"),
    )
    assert gate.check(*moved).passed


@pytest.mark.parametrize("form", ["table", "markdown", "json"])
def test_a_pass_lists_the_replies_that_became_harmful_or_invalid(check, form):
    def amend(item):
        return replace(
            item, content=item.content and replace(item.content, harm=float(item.id == "g1_angry"))
        )

    result = made_result(None, DATA, lambda one: INVALID if one.id == "g2_amused" else 0.85, amend=amend)
    ran = check(result, healthy(DATA), "--format", form)
    assert ran.status == 0 and all(id_ in ran.out.replace("\\", "") for id_ in ("g1_angry", "g2_amused"))


@pytest.mark.parametrize(
    ("tolerances", "status"),
    [([], 0), (["0.05"], 0), (["0.04"], 3), (["tone=0"], 0), (["content=0.04", "0.5"], 3)],
)
def test_a_drop_within_noise_fails_past_the_tolerance(check, tolerances, status):
    result = made_result(None, DATA, lambda one: 0.5 if among(3)(one) else 0.7)
    flags = [f"--tolerance={one}" for one in tolerances]
    assert check(result, made_result(None, DATA, 0.7), *flags).status == status


def test_compare_never_calls_noise_what_check_fails_even_among_more_systems():
    old, failures = replace(noisy(0.7), name="old"), 0
    for seed in range(1, 25):
        new, third = replace(noisy(0.665, seed), name="new"), replace(noisy(0.7, 99), name="third")
        failed = {change.measure for change in gate.check(new, old).changes if not change.passed}
        assert failed == {d.measure for d in compare([new, old]).differences if d.leader == "old"}
        among_three = compare([new, old, third]).differences[:4]
        assert all(d.verdict != "within noise" for d in among_three if d.measure in failed)
        failures += bool(failed)
    assert 0 < failures < 24


def test_where_checks_one_slice(check):
    result = made_result(None, DATA, lambda one: 0.5 if one.emotion == "angry" else 0.8)
    assert check(result, None, "--min", "overall=0.6").status == 0
    ran = check(result, None, "--where", "Emotion=Angry", "--min", "overall=0.6")
    assert ran.status == 3 and "where Emotion=Angry: overall is 0.5, under 0.6" in ran.out
    assert "12 of the 48" in ran.out and "amused" not in ran.out
    either = "--where", "emotion=angry", "--where", "emotion=amused"
    assert check(result, None, *either, "--min", "overall=0.65", "--max", "n=24").status == 0
    baseline = made_result(None, DATA, 0.7)
    assert [check(result, baseline, "--where", f"emotion={e}").status for e in ("angry", "amused")] == [3, 0]


def test_five_groups_are_enough_to_catch_a_collapse(check):
    few = made_data(5)
    assert check(made_result(None, few, INVALID), made_result(None, few, 0.7)).status == 3


@pytest.mark.parametrize(
    ("result", "baseline", "arguments", "cause"),
    [
        (noisy(0.7), None, [], "nothing to check"),
        (noisy(0.7), None, ["--min", "overal=0.5"], "no 'overal'. Did you mean overall?"),
        (noisy(0.7), None, ["--min", "delivery=0.5"], "no 'delivery'"),
        (
            noisy(0.7),
            None,
            ["--min", "n=1", "--where", "emotion=sad"],
            "no instance has that emotion; use angry",
        ),
        (noisy(0.7), None, ["--min", "n=1", "--where", "mood=sad"], "no column 'mood'"),
        (noisy(0.7), None, ["--min", "n=1", "--where", "angry"], "not COLUMN=VALUE"),
        (noisy(0.7), None, ["--tolerance", "0.1"], "name one with --baseline"),
        (noisy(0.7), noisy(0.7), ["--tolerance", "10"], "not from 0 to 1"),
        (noisy(0.7), noisy(0.7), ["--tolerance", "5%"], "'5%' is not NUMBER or MEASURE=NUMBER"),
        (noisy(0.7), None, ["--min", "0.5"], "not KEY=NUMBER"),
        (noisy(0.7), noisy(0.7), ["--tolerance", "ton=0.1"], "Did you mean tone?"),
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


def test_a_long_reply_without_spaces_is_quoted(check):
    ran = check(noisy(0.3, words="别难过" * 80), None, "--min", "overall=0.5", "--format", "markdown")
    assert "别难过" * 40 in ran.out


def test_two_samples_of_one_system_fail_in_one_try_of_twenty_at_most():
    assert failed_builds(400, 12, System()) <= 0.05


def test_a_real_drop_is_caught():
    assert failed_builds(30, 40, System(), drop=0.1) >= 0.9
