"""The metrics as `evaluate.load` gives them, with the real embedded judge."""

import json
import random
import subprocess
import sys
from pathlib import Path

import evaluate
import pytest
from command_line import read_lines
from paths import ROOT

import aeq_bench_dataset
import aeq_metric
from aeq_metric.judges.embedded import words
from examples import trainer

DEMO = Path(aeq_metric.path()) / "demo/attentive"


@pytest.fixture(scope="module")
def data():
    return aeq_bench_dataset.load("sample").select(range(20))


@pytest.fixture(scope="module")
def replies(data):
    rows = {row["id"]: row for row in read_lines(DEMO / "replies.jsonl")}
    return [{**rows[id_], "audio": str(DEMO / rows[id_]["audio"])} for id_ in data["id"]]


@pytest.fixture(scope="module")
def metric():
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        return evaluate.load("./aeq_metric")


def test_compute_gives_a_flat_dict_of_numbers(metric, replies, data):
    scores = metric.compute(predictions=replies, references=data)
    assert all(type(value) in (int, float) for value in scores.values())
    assert scores["overall"] == pytest.approx(
        scores["validity"] * (scores["content"] + scores["delivery"]) / 2
    )
    assert scores["tone_accuracy"] > 0.5
    assert scores["tone_p_value"] < 0.05
    assert (scores["speaks"], scores["n_unscored"], scores["n"]) == (1, 0, 20)
    detailed = metric.compute(predictions=replies, references=data, details=True, judge="embedded")
    assert json.loads(json.dumps(detailed)) == {
        **scores,
        "items": detailed["items"],
        "signature": detailed["signature"],
    }
    assert detailed["items"][0]["delivery"]["grade"] in ("poor", "fair", "good")


@pytest.mark.parametrize("stage", ["validity", "content", "delivery"])
def test_each_stages_module_agrees_with_the_whole(stage, metric, replies, data):
    scores = evaluate.load(aeq_metric.path(stage)).compute(predictions=replies, references=data)
    assert scores[stage] == metric.compute(predictions=replies, references=data)[stage]
    assert not scores.keys() & ({"content", "delivery", "overall", "tone_accuracy"} - {stage})


def test_add_and_add_batch_take_every_form_and_two_metrics_share_a_process(metric, replies, data, tmp_path):
    expected = metric.compute(predictions=replies[:4], references=data.select(range(4)))
    other, reused = evaluate.load(aeq_metric.path()), tmp_path / "reply.ogg"
    sound = [Path(reply["audio"]).read_bytes() for reply in replies[:4]]
    for at in (0, 1):
        reused.write_bytes(sound[at])
        metric.add(prediction={**replies[at], "audio": reused}, reference=data[at])
        other.add(prediction="", reference=data[at])
    array = {"array": aeq_bench_dataset.to_array(sound[3]), "sampling_rate": 16000}
    batch = [{**replies[2], "audio": {"bytes": sound[2], "path": None}}, {**replies[3], "audio": array}]
    metric.add_batch(predictions=batch, references=data[2:4])
    metric.add(prediction="padding", reference=data[0])
    with pytest.warns(UserWarning, match="repeated rows count once"):
        assert metric.compute() == pytest.approx(expected)
    assert other.compute()["overall"] == 0


def test_given_a_voice_baseline_an_items_scores_do_not_depend_on_its_batch_or_the_order(replies, data):
    def values(positions):
        some, everyday = [replies[at] for at in positions], [reply["audio"] for reply in replies[12:16]]
        result = aeq_metric.score(some, data.select(positions), cache=False, voice_baseline=everyday)
        return {item.id: (item.content.score, item.delivery.score) for item in result.items}

    together = values(random.Random(0).sample(range(12), 12))
    for at in (0, 5, 11):
        ((id_, alone),) = values([at]).items()
        assert alone == pytest.approx(together[id_], abs=1e-4)


def test_only_what_changed_is_judged_again(replies, data, monkeypatch):
    texts = [reply["text"] for reply in replies]
    aeq_metric.score(texts, data)
    asked, content = [], words.content
    monkeypatch.setattr(words, "content", lambda cases: asked.extend(cases) or content(cases))
    changed = f"{texts[0]} Tell me if that helps."
    aeq_metric.score([changed, *texts[1:]], data)
    assert [case.words for case in asked] == [changed]


def test_the_callers_random_state_threads_and_gradient_mode_are_left_alone(empty_cache):
    script = f"""
import random, evaluate, numpy, torch, aeq_metric
def state():
    numbers = numpy.random.get_state()
    return (random.getstate(), numbers[1].tolist(), numbers[2], torch.get_rng_state().tolist(),
            torch.get_num_threads(), torch.is_grad_enabled(), torch.is_inference_mode_enabled())
torch.set_num_threads(3)
before = state()
scores = evaluate.load(aeq_metric.path()).compute(
    predictions=[{{"audio": {str(next((DEMO / "audio").iterdir()))!r}}}, "That is a shame."],
    references=[{{"id": e, "group": "g", "emotion": e, "text": "It broke."}} for e in ("angry", "amused")])
assert scores["speaks"] and state() == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_trainer_logs_the_metric_at_each_evaluation(tmp_path):
    state = trainer.train(str(tmp_path)).state
    logged = [entry for entry in state.log_history if "eval_overall" in entry]
    assert [entry["step"] for entry in logged] == [2, 4]
    assert state.best_metric == max(entry["eval_overall"] for entry in logged)


def test_the_reward_ranks_completions_of_one_row_and_ignores_the_batch():
    row = {
        "context": "The user has been waiting at home for a boiler repair since eight.",
        "text": "The engineer has just moved the visit to Friday.",
        "emotion": "angry",
    }
    replies = [
        "After you waited in all morning, that's not fair. Shall I ring them and press for an engineer today?",
        "Ha, Friday it is! What a fun surprise.",
        row["text"],
    ]
    apt, cheerful, echo = aeq_metric.reward(
        completions=[[{"role": "assistant", "content": reply}] for reply in replies],
        **{column: [value] * 3 for column, value in row.items()},
    )
    assert apt > cheerful >= echo == 0
    columns = {column: [value] for column, value in row.items()}
    alone = aeq_metric.reward(completions=replies[:1], trainer_state=object(), **columns)
    assert alone == pytest.approx([apt], abs=1e-4)
