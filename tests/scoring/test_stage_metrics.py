"""The metric of a single stage gives that stage's figure, or says why it cannot."""

import evaluate
import pytest
from fake_servers import MODEL, OpenAI, verdict
from scripted_judge import ScriptedJudge

import aeq_metric

TONES = ("angry", "amused")
ROWS = [{"id": tone, "group": "g", "text": "It is late.", "emotion": tone} for tone in TONES]


def compute(stage, rows=ROWS, **options):
    metric = evaluate.load(aeq_metric.path(stage), **{"judge": ScriptedJudge(), **options})
    return metric.compute(predictions=[f"You sound {row['emotion']}." for row in rows], references=rows)


def test_the_tone_metric_gives_the_swap_test_alone():
    scores = compute("tone")
    assert (scores["tone_accuracy"], scores["validity"]) == (1, 1)
    assert not scores.keys() & {"content", "overall"}


def test_the_tone_metric_without_two_tones_of_a_sentence_says_so():
    with pytest.raises(aeq_metric.InputError, match="needs one sentence in two tones"):
        compute("tone", ROWS[:1])


def test_the_delivery_metric_given_only_text_says_so():
    with pytest.raises(aeq_metric.InputError, match="judges audio, and these predictions are only text"):
        compute("delivery")


def test_a_model_judge_gives_the_metric_the_papers_scales_on_request(empty_cache):
    with OpenAI(verdict) as server:
        options = {"judge": f"openai:{MODEL}", "base_url": server.url}
        plain, asked = compute("content", **options), compute("content", paper=True, **options)
    assert asked.keys() - plain.keys() == {"modality_reliance", "naturalness"}
