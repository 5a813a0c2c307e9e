"""The verdict is about the scores that a result publishes. Every rating here is simulated."""

from dataclasses import replace

import pytest
from made_results import INVALID, hum, made_data, made_result

from aeq_metric.ratings.draw import Draw
from aeq_metric.ratings.matching import Rating, Ratings
from aeq_metric.stages.agreement.analysis import analyse

DATA = made_data(12)
VOICE = hum(seconds=0.05)


def half_invalid(instance):
    return INVALID if instance.emotion in ("angry", "amused") else 0.5


def rated(results, grades, size=32, rater="ann"):
    """The rater agrees on validity, and gives each system's valid replies its grade for all else."""
    draw, rows = Draw.of(results, 0), []
    for id_ in draw.order(DATA)[:size]:
        for result, grade in zip(results, grades, strict=True):
            valid = result.by_id[id_].valid
            others = ("content", "delivery")[: valid * (1 + result.summary.speaks)]
            answers = {"validity": int(valid), **dict.fromkeys(others, grade)}
            rows += [Rating(rater, result.name, id_, *answer, draw) for answer in answers.items()]
    return rows


def standing(rows, results, criterion):
    found = analyse(Ratings(tuple(rows)), results)
    if criterion == "overall":
        return found.overall["embedded"]
    return found.criteria[criterion].judges["embedded"].standing


SPEAKING = [
    made_result(name, DATA, content, delivery=delivery, audio=VOICE)
    for name, content, delivery in (("warm", 0.9, 0.9), ("flat", 0.5, 0.5), ("careless", half_invalid, 0.6))
]


@pytest.mark.parametrize("drawn", [True, False])
def test_invalid_replies_lend_the_delivery_judge_no_order(drawn):
    rows = [row if drawn else replace(row, draw=None) for row in rated(SPEAKING, (2, 1, 0), 48)]
    verdict = standing(rows, SPEAKING, "delivery").verdict
    assert verdict.outcome == "not fit"
    assert "people put flat above careless, and the judge does the opposite" in verdict.sentence


@pytest.mark.parametrize("criterion", ["overall", "validity", "content", "delivery"])
def test_the_judges_scores_and_gaps_are_the_published_ones(criterion):
    found = standing(rated(SPEAKING, (2, 1, 1)), SPEAKING, criterion)
    means = {result.name: getattr(result.summary, criterion).mean for result in SPEAKING}
    assert {score.system: score.judge for score in found.systems} == pytest.approx(means)
    gaps = [means[pair.first] - means[pair.second] for pair in found.pairs]
    assert [pair.judge.value for pair in found.pairs] == pytest.approx(gaps) and len(gaps) == 3
    careless = {"overall": 0.25}.get(criterion, 0.5)
    assert (found.systems[2].rated, found.systems[2].corrected.value) == (32, pytest.approx(careless))


def test_text_only_systems_get_a_verdict_on_overall_where_invalid_replies_move_it():
    results = [made_result("sound", DATA, 0.5), made_result("careless", DATA, half_invalid)]
    rows = rated(results, (1, 1), 48)
    assert standing(rows, results, "overall").verdict.outcome == "fit"
    assert standing(rows, results, "content").verdict.outcome == "undecided"


def test_chosen_replies_approve_no_order_that_the_result_does_not_have():
    results = [
        made_result("a", DATA, lambda i: 0.0 if i.emotion == "angry" else 0.6),
        made_result("b", DATA, lambda i: 1.0 if i.emotion == "angry" else 0.5),
    ]
    rows = [replace(row, draw=None) for row in rated(results, (2, 1), 48) if "angry" not in row.id]
    verdict = standing(rows, results, "content").verdict
    assert verdict.outcome == "undecided" and "rate a random sample" in verdict.sentence


def test_a_validity_judge_that_agrees_on_every_reply_is_fit_though_systems_tie():
    rows = rated(SPEAKING, (2, 1, 0))
    assert "agrees with people on 96 of 96" in standing(rows, SPEAKING, "validity").verdict.sentence
    assert standing(rated(SPEAKING, (2, 1, 0), 12), SPEAKING, "validity").verdict.outcome == "undecided"
    doubted = [replace(r, grade=0) if r.criterion == "validity" and "g1_" in r.id else r for r in rows]
    assert standing(doubted, SPEAKING, "validity").verdict.outcome == "undecided"


def test_cannot_tell_names_what_is_missing():
    def sentence(results, grades, size):
        return standing(rated(results, grades, size), results, "content").verdict.sentence

    assert "neither a gap between warm and flat" in sentence(SPEAKING[:2], (1, 1), 32)
    assert "needs 30 rated replies, and warm has 20, flat has 20" in sentence(SPEAKING[:2], (2, 0), 20)
    assert "only warm has both" in sentence(SPEAKING[:1], (2,), 32)


def test_a_reply_is_skipped_only_if_nobody_graded_it():
    ann, bo = (rated(SPEAKING[:2], (2, 1), rater=name) for name in ("ann", "bo"))
    first, second = list(dict.fromkeys(row.id for row in ann))[3:5]
    rows = [row for row in ann if row.id not in (first, second)] + [row for row in bo if row.id != first]
    assert [score.skipped for score in standing(rows, SPEAKING[:2], "content").systems] == [1, 1]


def test_grades_of_a_reply_that_their_rater_found_invalid_count_for_nothing():
    rows = rated(SPEAKING, (2, 1, 0))
    kept = [
        replace(r, criterion="content", grade=2) for r in rows if (r.criterion, r.grade) == ("validity", 0)
    ]
    assert kept and analyse(Ratings((*rows, *kept)), SPEAKING) == analyse(Ratings(tuple(rows)), SPEAKING)
