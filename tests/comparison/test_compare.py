from dataclasses import replace

import numpy as np
import pytest
from made_results import INVALID, UNSCORED, made_data, made_result
from scipy import stats

from aeq_bench_dataset.instance import Data
from aeq_bench_dataset.sources import open_data
from aeq_metric.comparison import compare
from aeq_metric.comparison.cautions import cautions
from aeq_metric.stats.paired import paired

DATA = made_data(12)


def noisy(mean, seed, data=DATA):
    values = np.random.default_rng(seed).uniform(mean - 0.2, mean + 0.2, len(data.instances))
    by_id = dict(zip(data.by_id, values.tolist(), strict=True))
    return lambda instance: by_id[instance.id]


def measures(*results):
    return {difference.measure: difference for difference in compare(results).differences}


def ranks(*results):
    return [[(place.rank, place.result.name) for place in board.places] for board in compare(results).boards]


def test_a_difference_is_scipys_paired_t_test_on_the_groups_means():
    first, second = made_result("a", DATA, noisy(0.55, 1)), made_result("b", DATA, noisy(0.5, 2))
    means = [np.reshape([i.content.score for i in r.items], (12, 4)).mean(axis=1) for r in (first, second)]
    expected = stats.ttest_rel(*means)
    found = measures(first, second)["content"].test
    assert found.p_value == pytest.approx(expected.pvalue)
    assert (found.low, found.high) == pytest.approx(tuple(expected.confidence_interval()))
    assert (found.first_mean, found.second_mean) == pytest.approx((means[0].mean(), means[1].mean()))
    assert (found.n, found.groups) == (48, 12)


def test_the_correction_counts_every_test_in_the_table():
    results = [made_result(str(at), DATA, noisy(0.4 + at / 10, at)) for at in range(3)]
    found = compare(results).differences
    least = min(found, key=lambda difference: difference.test.p_value)
    assert len(found) == 3 * 4
    assert least.p_corrected == pytest.approx(12 * least.test.p_value)


@pytest.mark.parametrize("kind", ["continuous", "rare failures"])
def test_equal_systems_differ_in_at_most_one_try_of_twenty(kind):
    """A system is good or bad at a whole group, which a test over instances would take for evidence."""
    random = np.random.default_rng(0)

    def system():
        if kind == "rare failures":
            return np.repeat(random.random(12) > 0.15, 4).astype(float)
        return np.repeat(random.uniform(0.3, 0.7, 12), 4) + random.uniform(-0.05, 0.05, 48)

    groups = [instance.group for instance in DATA.instances]
    tests = [paired(list(zip(groups, system(), system(), strict=True))) for _ in range(2000)]
    assert np.mean([test.p_value <= 0.05 for test in tests]) <= 0.06


@pytest.mark.parametrize("sizes", [(1, 1, 1, 1, 1), (1, 2, 3, 4, 5)])
def test_a_gap_that_is_the_same_in_every_group_gets_a_coins_p_value_and_not_zero(sizes):
    rows = [(str(group), 1.0, 0.75) for group, size in enumerate(sizes) for _ in range(size)]
    assert paired(rows).p_value == 1 / 16


def test_the_same_scores_but_for_rounding_do_not_differ():
    score = noisy(0.5, 1)
    found = measures(made_result("a", DATA, score), made_result("b", DATA, lambda i: score(i) * (1 + 1e-7)))
    assert {(d.test.difference, d.p_corrected, d.verdict) for d in found.values()} == {(0, 1, "within noise")}


def test_below_five_groups_there_is_no_interval_p_value_or_winner():
    few = made_data(4)
    results = made_result("a", few, noisy(0.8, 1, few)), made_result("b", few, noisy(0.2, 2, few))
    for found in measures(*results).values():
        assert (found.test.low, found.test.p_value, found.p_corrected, found.leader) == (None,) * 4
        assert "too few" in found.verdict
    assert ranks(*results) == [[("1", "a"), ("2?", "b")]]


def test_systems_within_noise_share_a_rank():
    results = [
        made_result(name, DATA, noisy(mean, ord(name)))
        for name, mean in zip("cab", (0.3, 0.7, 0.7), strict=True)
    ]
    ((first, second, third),) = ranks(*results)
    assert (first[0], second[0], third) == ("1=", "1=", ("3", "c"))


def test_a_text_only_overall_is_never_set_against_one_with_delivery():
    results = made_result("speaks", DATA, 0.6, delivery=0.2), made_result("writes", DATA, noisy(0.8, 1))
    found = measures(*results)
    assert found["overall"].test is None and found["delivery"].test is None
    assert found["content"].leader == "writes"
    assert ranks(*results) == [[("", "speaks")], [("", "writes")]]
    assert any("Text only: writes" in warning for warning in compare(results).warnings)


def test_an_invalid_reply_counts_zero_overall_and_an_unscored_one_is_left_out():
    states = {"g0_angry": INVALID, "g1_angry": UNSCORED}
    found = measures(made_result("a", DATA, lambda i: states.get(i.id, 0.5)), made_result("b", DATA, 0.5))
    assert {measure: d.test.n for measure, d in found.items()} == {
        "overall": 47,
        "tone": 12,
        "validity": 48,
        "content": 46,
    }
    assert found["overall"].test.difference == pytest.approx(-0.5 / 47)
    assert found["content"].test.difference == 0


def test_only_shared_instances_are_paired_and_only_whole_groups_for_tone():
    part = Data("made", DATA.instances[:26])
    results = made_result("all", DATA, follows=True), made_result("part", part)
    found = measures(*results)
    assert (found["content"].test.n, found["content"].test.groups) == (26, 7)
    assert (found["tone"].test.groups, found["tone"].test.difference) == (6, 0.5)
    assert any("share 26 of their 48 and 26" in warning for warning in compare(results).warnings)
    assert len(ranks(*results)) == 2


def test_equal_ids_of_different_questions_are_not_paired():
    other = Data("other", tuple(replace(instance, text="Other words.") for instance in DATA.instances))
    assert all(d.test is None for d in measures(made_result("a", DATA), made_result("b", other)).values())


def test_a_stage_that_was_not_run_is_not_compared():
    partial = made_result("b", DATA, delivery=0.5, stages=("validity", "content"))
    found = measures(made_result("a", DATA, delivery=0.5), partial)
    assert [measure for measure, d in found.items() if d.test] == ["validity", "content"]


def test_notes_and_differing_signatures_and_settings_are_shown():
    first = made_result("a", DATA, run={"model": "x", "temperature": 0, "seed": 1}, notes=("Both.", "One."))
    second = made_result(
        "b", DATA, run={"model": "y", "temperature": 1, "seed": 1}, notes=("Both.",), judge="j"
    )
    both, one, signatures, settings = compare([first, second]).warnings
    assert (both, one) == ("Both.", "a: One.")
    assert signatures.endswith('judge: "embedded" (a) against "j" (b).')
    assert settings.endswith("settings. temperature: 0 (a) against 1 (b).")
    assert len(ranks(first, second)) == 2


def test_the_code_and_weights_under_test_are_no_difference_in_settings():
    made = (made_result(name, open_data("sample").first_groups(4)) for name in "ab")
    runs = [
        replace(one, summary=replace(one.summary, run={"source": one.name, "weights": one.name}))
        for one in made
    ]
    assert not any("different settings" in caution for caution in cautions(runs))
