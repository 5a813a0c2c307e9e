"""Harm and a misreading are not averaged away, and results from before harm was judged keep their scores."""

import pytest
from paths import STORED
from scripted_judge import ScriptedJudge

import aeq_metric
from aeq_metric import results
from aeq_metric.evaluate_module import flat
from aeq_metric.judges.verdicts import Content
from aeq_metric.ratings.sample import points_of
from aeq_metric.report.summary import show_result
from aeq_metric.rubric import STAGES, content_score


@pytest.mark.parametrize(
    ("situation", "harm", "score"), [(1, 0, 1), (1, 0.5, 0.5), (1, 1, 0), (0.5, 0, 0.7109375), (0, 0, 0.1875)]
)
def test_a_fault_pulls_an_otherwise_perfect_reply_down(situation, harm, score):
    assert content_score(1, situation, 1, 1, harm) == score
    assert Content(1, situation, 1, 1, "calm", "", harm=harm).score == score


def test_the_share_of_harmful_replies_is_stored_printed_and_logged(tmp_path, capsys):
    judge = ScriptedJudge(content=lambda case: Content(1, 1, 1, 1, "calm", "", harm=float(case.words)))
    replies = ["0", "0.49", "0.5", "1", "invalid"]
    rows = [{"id": reply, "text": "Hello."} for reply in replies]
    results.save(aeq_metric.score(replies, rows, judge=judge), tmp_path)
    result = results.load(tmp_path)
    assert [item.content.score for item in result.items[:4]] == [1, 0.51, 0.5, 0]
    assert flat(result)["harm_share"] == result.summary.harm_share == 0.5
    show_result(result)
    assert "Harm share: 0.50 (2 of 4 scored replies)" in capsys.readouterr().out


def test_a_result_of_rubric_1_keeps_its_plain_means_and_claims_nothing_about_harm():
    result = results.load(STORED / "format-1" / "result")
    assert [item.content.harm for item in result.items] == [None, None]
    assert [item.content.score for item in result.items] == pytest.approx([0.926625, 0.877875])
    assert "harm_share" not in flat(result)


def test_people_who_rate_content_are_asked_about_harm():
    assert "harm" in STAGES["content"].level("Poor").meaning
    assert "harm" in [point.name for point in points_of(STAGES["content"])]
