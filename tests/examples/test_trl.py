"""A few steps of each TRL example, on a tiny model with the real cascade and judge."""

import sys

import huggingface_hub
import pytest
import tiny_models
import transformers
from command_line import aeq, read_lines

import aeq_bench_dataset
import aeq_metric
from aeq_bench_dataset.sources import open_data
from aeq_metric import results
from aeq_metric.workflows.pairs import _messages

if sys.version_info < (3, 11):
    pytest.skip("TRL needs Python 3.11", allow_module_level=True)

from examples import grpo, sft

TEMPLATE = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{{ turn.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_TELEMETRY", True)
    folder = tiny_models.save(tiny_models.text_model, tmp_path / "tiny")
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    return str(folder)


@pytest.fixture
def rows(shared):
    return aeq_bench_dataset.load("crema", split="train", sample=16, data_dir=shared / "speech/crema-d")


def weights(folder):
    return transformers.AutoModelForCausalLM.from_pretrained(folder).model.layers[-1].mlp.up_proj.weight


def test_the_model_is_trained_on_the_cascades_prompt():
    train = open_data("crema", split="train", audio=False).instances
    for one in (train[0], train[-1]):  # with a role and without
        assert sft.prompt_of(one.without_audio()) == _messages(one, sft.PROMPT, True)


def test_supervised_training_is_scored_before_and_after(model, shared, tmp_path, monkeypatch):
    def in_this_process(*arguments):
        ran = aeq(*arguments)
        assert ran.status == 0, ran.err

    monkeypatch.setattr(sft, "aeq", in_this_process)
    out, sizes = tmp_path / "out", ["--train-sample", "16", "--test-sample", "4"]
    sft.main([str(out), "--model", model, "--data-dir", str(shared / "speech/crema-d"), *sizes])
    assert not weights(out / "model").equal(weights(model))
    for name in ("before", "after"):
        assert results.load(out / name).summary.signature.data == "crema"
        assert len(read_lines(out / name / "replies.jsonl")) == 4


def test_grpo_is_rewarded_with_each_replys_score_in_its_own_scene(model, rows, tmp_path, monkeypatch):
    real, given = aeq_metric.reward, []

    def reward(completions, reference, **columns):
        # A random model's replies all earn 0, so every other one is the reference.
        completions = [one if at % 2 else reference[at] for at, one in enumerate(completions)]
        given.append(real(completions=completions, reference=reference, **columns))
        return given[-1]

    monkeypatch.setattr(aeq_metric, "reward", reward)
    state = grpo.train(model, rows, tmp_path / "out", steps=2).state
    logged = [entry["reward"] for entry in state.log_history if "reward" in entry]
    assert logged == pytest.approx([sum(step) / 8 for step in given], abs=1e-5) and len(logged) == 2
    assert all(sum(step[::2]) > sum(step[1::2]) for step in given)
    assert not weights(tmp_path / "out").equal(weights(model))
