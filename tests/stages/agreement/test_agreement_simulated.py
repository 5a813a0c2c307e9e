"""What stage 5 concludes where the truth is known. Judges and raters are simulated, with fixed seeds."""

from collections import Counter
from dataclasses import replace

import pytest
from made_results import made_data

from aeq_bench_dataset.instance import Data
from aeq_metric.ratings.draw import Draw
from aeq_metric.ratings.matching import Ratings
from aeq_metric.stages.agreement.analysis import analyse
from benchmarks.agreement_simulation import LEVEL, content_findings, rates
from benchmarks.agreement_world import World

SMALL = World(groups=30)
APART = replace(SMALL, quality={"a": 0.95, "b": 0.5, "c": 0.05}, rated=48)
EXACT = replace(SMALL, judge_noise=0, rater_noise=0, rated=120)


def flags(findings):
    return {(row.by, row.level) for row in findings.bias if row.flagged}


def content_of(ratings, results):
    return analyse(Ratings(tuple(ratings)), results).criteria["content"].judges["simulated judge"]


def test_the_corrected_interval_covers_the_truth_under_a_biased_judge():
    found = rates(replace(SMALL, bias={"c": 0.4}, rated=30), runs=70)
    assert 0.91 <= found.covered <= 0.99
    assert found.judge_alone_covered < 0.7
    assert found.planted_found > 0.85


def test_a_fair_judge_is_seldom_flagged_or_called_unfit():
    found = rates(replace(SMALL, quality=LEVEL), runs=40)
    assert found.false_flag <= 0.05
    assert found.fit == found.not_fit == 0


def test_the_interval_holds_when_raters_skip_the_poor_replies():
    assert rates(replace(SMALL, skips_poor=0.8, rated=70), runs=20).covered >= 0.93


@pytest.mark.parametrize(("by", "level"), [("system", "b"), ("emotion", "angry")])
def test_a_planted_bias_is_flagged_and_no_other_level_is(by, level):
    findings = content_findings(replace(SMALL, quality=LEVEL, bias={level: -0.3}, rated=100), 0)
    assert flags(findings) - {("all", "all")} == {(by, level)}


def test_a_judge_whose_grades_are_peoples_has_no_bias_though_its_scores_are_finer():
    world = replace(EXACT, quality={"a": 0.65, "b": 0.35}, group_spread=0.02, reply_spread=0.04)
    findings = content_findings(world, 0)
    assert findings.concordance.measures["exact"].value == 1
    assert min(abs(row.gap.value) for row in findings.bias if row.by == "system") > 0.1
    assert not flags(findings)


@pytest.mark.parametrize("scale", [lambda q: 0.45 + 0.2 * q, lambda q: 0.6 + 0.2 * q])
def test_a_judge_that_uses_part_of_the_scale_favours_nobody(scale):
    assert flags(content_findings(replace(EXACT, judge_scale=scale), 0)) <= {("all", "all")}


def test_a_judge_with_peoples_order_is_fit():
    assert content_findings(APART, 0).standing.verdict.outcome == "fit"


def test_a_judge_with_the_opposite_order_is_not_fit_and_draws_a_warning():
    found = analyse(*replace(APART, judge_scale=lambda quality: 1 - quality).simulate(0))
    verdict = found.criteria["content"].judges["simulated judge"].standing.verdict
    assert "people put a above c, and the judge does the opposite" in verdict.sentence
    assert any("rank the systems differently" in warning for warning in found.warnings)


def test_a_judge_that_ties_everything_is_not_fit():
    standing = content_findings(replace(APART, judge_scale=lambda quality: 0.5), 0).standing
    assert (standing.verdict.outcome, {pair.outcome for pair in standing.pairs}) == ("not fit", {"missed"})


def test_a_few_perfect_ratings_give_no_verdict_and_say_how_many_more():
    verdict = content_findings(replace(APART, rated=12, judge_noise=0, rater_noise=0), 0).standing.verdict
    assert verdict.outcome == "undecided"
    assert verdict.more_ratings >= 3 * (30 - 12)
    assert f"about {verdict.more_ratings} more rated replies" in verdict.sentence


def test_the_correction_needs_thirty_ratings_per_system():
    for rated, corrected in ((29, False), (30, True)):
        for score in content_findings(replace(SMALL, rated=rated), 0).standing.systems:
            assert (score.corrected.value is not None) == corrected
            assert corrected or "needs 30" in score.corrected.reason


def test_ratings_taken_out_of_the_file_count_as_skips_and_widen_the_interval():
    ratings, results = replace(SMALL, rated=60).simulate(0)
    poor = {r.id for r in ratings.rows[:-6] if (r.system, r.criterion, r.grade) == ("c", "content", 0)}
    whole = content_of(ratings.rows, results).standing.systems[2]
    kept = [r for r in ratings.rows if r.system != "c" or r.id not in poor]
    picked = content_of(kept, results).standing.systems[2]
    assert (whole.skipped, picked.skipped) == (0, len(poor))
    assert picked.corrected.value > whole.corrected.value + 0.05
    assert picked.corrected.low <= whole.corrected.low


def test_ratings_from_outside_the_draw_do_not_move_the_correction():
    ratings, results = SMALL.simulate(0)
    extra = [replace(r, rater="fan", grade=2, draw=None) for r in ratings.rows if r.criterion == "content"]
    before, after = (content_of(rows, results) for rows in (ratings.rows, [*ratings.rows, *extra]))
    assert after.standing.systems == before.standing.systems
    assert after.concordance != before.concordance


def test_the_draw_is_balanced_wherever_rating_stops():
    data = made_data(30)
    emotions = [data.by_id[id_].emotion for id_ in Draw(7, 1, "").order(data)]
    for stop in range(4, 120):
        counts = Counter(emotions[:stop]).values()
        assert len(counts) == 4 and max(counts) - min(counts) <= 1


def test_a_rare_emotion_is_no_more_likely_to_be_drawn_than_a_common_one():
    common, rare = made_data(18, ["angry"]), made_data(2, ["sad"])
    data = Data("uneven", common.instances + rare.instances)
    drawn = Counter(id_ for seed in range(1000) for id_ in Draw(seed, 1, "").order(data)[:7])
    assert all(abs(drawn[id_] / 1000 - 7 / 20) < 0.05 for id_ in data.by_id)


def test_a_recorded_draw_keeps_its_order_in_later_versions_and_for_any_row_order():
    data = made_data(3)
    for instances in (data.instances, data.instances[::-1]):
        assert Draw.from_code("d1-0-2-00000000").order(Data("", instances))[:5] == [
            "g1_angry",
            "g2_neutral",
            "g2_disgusted",
            "g2_amused",
            "g2_angry",
        ]
