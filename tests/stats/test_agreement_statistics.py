"""Stage 5's figures against published values and established libraries. Every rating here is simulated."""

import math

import krippendorff
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import cohen_kappa_score, confusion_matrix

from aeq_metric.ratings import scales
from aeq_metric.rubric import GRADES, grade_of
from aeq_metric.stats import coefficients
from aeq_metric.stats.jackknife import coefficient, contrast, share
from aeq_metric.stats.ppi import ppi_mean

KRIPPENDORFF_2011 = ("123321412...", "1233224125.3", ".3332342251.", "12332441251.")
seeded = settings(max_examples=40, deadline=None, derandomize=True, database=None)
grade_pairs = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=2, max_size=30)


def counts_of(raters, grades):
    return np.array([[list(unit).count(grade) for grade in grades] for unit in zip(*raters, strict=True)])


def test_alpha_has_the_value_of_krippendorffs_example():
    assert coefficients.alpha(counts_of(KRIPPENDORFF_2011, "12345")) == pytest.approx(0.815388, abs=1e-6)


@seeded
@given(st.lists(st.lists(st.integers(0, 3), min_size=4, max_size=4), min_size=1, max_size=15))
def test_alpha_equals_the_krippendorff_package(rows):
    counts = np.array(rows)
    if np.count_nonzero(counts[counts.sum(axis=1) > 1].sum(axis=0)) < 2:
        assert math.isnan(coefficients.alpha(counts))
    else:
        theirs = krippendorff.alpha(value_counts=counts, level_of_measurement="ordinal")
        assert coefficients.alpha(counts) == pytest.approx(theirs)


@seeded
@given(grade_pairs)
def test_kappa_and_confusion_equal_scikit_learn_even_where_a_grade_is_unused(pairs):
    first, second = np.array(pairs).T
    table = coefficients.confusion(first, second, 5)
    assert (table == confusion_matrix(first, second, labels=range(5))).all()
    if len({*first, *second}) == 1:
        assert math.isnan(coefficients.weighted_kappa(table))
    else:
        theirs = cohen_kappa_score(first, second, labels=range(5), weights="quadratic")
        assert coefficients.weighted_kappa(table) == pytest.approx(theirs)


@seeded
@given(grade_pairs)
def test_spearman_equals_scipy_with_ties(pairs):
    first, second = np.array(pairs).T
    if len(set(first)) == 1 or len(set(second)) == 1:
        assert math.isnan(coefficients.spearman(first, second))
    else:
        assert coefficients.spearman(first, second) == pytest.approx(stats.spearmanr(first, second).statistic)


def test_icc_follows_from_scipys_analysis_of_variance():
    units = np.random.default_rng(0).integers(0, 3, (20, 1)) + np.random.default_rng(1).integers(
        0, 3, (20, 4)
    )
    ratio = stats.f_oneway(*units).statistic
    assert coefficients.icc(counts_of(units.T, range(5))) == pytest.approx((ratio - 1) / (ratio + 3))


@pytest.mark.parametrize(
    ("first", "second", "agree"),
    [
        (2, 1, True),
        (-1, -2, True),
        (0, 0, True),
        (0, 1, True),
        (-0.5, 0, True),
        (0, 2, False),
        (1.5, 0, False),
        (1, -1, False),
    ],
)
def test_pairwise_consistency_is_the_papers_rule(first, second, agree):
    assert coefficients.consistent(np.array([first]), np.array([second]))[0] == agree


@pytest.mark.parametrize("score", [0, 0.249, 0.25, 0.5, 0.749, 0.75, 1])
def test_a_score_gets_the_grade_that_the_items_show(score):
    assert GRADES[scales.nearest_grade("delivery", score)] == grade_of(score)


def test_the_corrected_mean_is_the_ppi_plus_plus_estimate():
    random = np.random.default_rng(0)
    scores = random.random(400)
    people = np.clip(0.6 * scores + random.normal(0.1, 0.1, 400), 0, 1)
    rated = np.arange(400) < 60
    # The published form keeps the rated and the unrated apart.
    judge, truth, rest = scores[rated], people[rated], scores[~rated]
    weight = np.cov(judge, truth)[0, 1] / ((1 + len(judge) / len(rest)) * judge.var(ddof=1))
    published = weight * rest.mean() + (truth - weight * judge).mean()
    error = math.sqrt(weight**2 * rest.var() / len(rest) + (truth - weight * judge).var() / len(judge))
    value, low, high, _ = ppi_mean(scores, np.where(rated, people, np.nan), np.arange(400))
    assert value == pytest.approx(published)
    assert (high - low) / 2 == pytest.approx(2 * error, rel=0.15)


def test_a_constant_judge_leaves_peoples_own_t_interval():
    people = np.random.default_rng(0).integers(0, 3, 40) / 2
    expected = stats.ttest_1samp(people, 0).confidence_interval()
    assert ppi_mean(np.full(40, 0.9), people, np.arange(40)) == pytest.approx((people.mean(), *expected, 0))


def test_thirty_ratings_that_are_all_good_do_not_prove_a_perfect_score():
    people = np.where(np.arange(100) < 30, 1.0, np.nan)
    _, low, high, _ = ppi_mean(np.ones(100), people, np.arange(100))
    assert (low, high) == pytest.approx(stats.binomtest(30, 30).proportion_ci())


def test_copies_within_a_group_do_not_narrow_an_interval():
    hits = np.random.default_rng(0).random(20) < 0.6
    once, fourfold = share(hits, np.arange(20), ""), share(hits.repeat(4), np.arange(20).repeat(4), "")
    assert (fourfold.low, fourfold.high) == pytest.approx((once.low, once.high))


def test_a_gap_between_systems_on_the_same_instances_is_a_paired_t_test():
    first, second = np.random.default_rng(0).random((2, 15))
    side = np.arange(30) < 15
    gap = contrast(np.concatenate([first, second]), np.tile(np.arange(15), 2), side, ~side)
    expected = stats.ttest_rel(first, second).confidence_interval()
    assert (gap.value - gap.half_width(), gap.value + gap.half_width()) == pytest.approx(expected)


@seeded
@given(grade_pairs)
def test_a_coefficient_has_an_interval_around_it_or_a_reason(pairs):
    first, second = np.array(pairs).T
    found = coefficient(
        lambda keep: coefficients.spearman(first[keep], second[keep]), np.arange(len(pairs)), "flat"
    )
    assert found.reason if found.low is None else -1 <= found.low < found.value < found.high <= 1
