from pathlib import Path

import numpy as np
import pytest
from scipy.special import log_softmax

import aeq_metric
from aeq_bench_dataset.files.audio import Clip
from aeq_metric.judges.embedded.voice import encoder
from aeq_metric.listening import whisper
from aeq_metric.listening.passages import passages
from aeq_metric.listening.whisper import decoding
from aeq_metric.listening.whisper.checkpoint import REPO, REVISION
from aeq_metric.listening.whisper.window import window

PROMPT = (decoding.START, decoding.ENGLISH, decoding.TRANSCRIBE, decoding.NO_TIMESTAMPS)


def engine(precision):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AEQ_PRECISION", precision)
        return whisper.engine()


@pytest.fixture(scope="module")
def passage():
    clip = Clip(Path(aeq_metric.path()) / "demo" / "attentive" / "audio" / "parcel_neutral.ogg")
    return passages(clip.samples())[0]


@pytest.fixture(scope="module")
def said(passage):
    return PROMPT + decoding.attempt(window(passage.power), passage.seconds, None).tokens


def predictions(precision, heard, said):
    step = engine(precision).start(heard)
    return log_softmax([step(token) for token in said], axis=1)


@pytest.fixture(scope="module")
def exact(passage, said):
    return predictions("float32", window(passage.power, whole=True), said)


def test_the_float32_engine_is_the_transformers_model(passage, said, exact):
    import torch
    from transformers import WhisperForConditionalGeneration

    model = WhisperForConditionalGeneration.from_pretrained(REPO, revision=REVISION)
    mel = torch.tensor(window(passage.power, whole=True).mel.T[None])
    with torch.inference_mode():
        logits = model(mel, decoder_input_ids=torch.tensor([said])).logits[0]
    np.testing.assert_allclose(exact, logits.log_softmax(1).numpy(), atol=0.01)


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_the_short_window_predicts_what_the_whole_one_does(passage, said, exact, precision):
    short = window(passage.power)
    assert len(short.positions) < 500
    found = predictions(precision, short, said)
    assert (np.exp(exact) * (exact - found)).sum(axis=1).mean() < 0.05
    assert found[-1].argmax() == exact[-1].argmax() == decoding.END


@pytest.mark.parametrize("frames", [7, 400])
def test_both_engines_give_the_voice_judge_nearly_the_same_states(passage, frames):
    import torch

    mel = window(passage.power).mel[:frames]
    with torch.autocast("cpu"):
        precise = engine("float32").layer_outputs(mel, 4)
    fast = engine("int8").layer_outputs(mel, 4)
    assert precise.shape == fast.shape == ((frames + 1) // 2, 4, 512)
    assert np.array_equal(precise, engine("float32").layer_outputs(mel, 4))
    assert np.linalg.norm(fast - precise) < 0.15 * np.linalg.norm(precise)


def test_the_voice_judges_heads_were_fitted_on_the_weights_that_run():
    assert encoder.REVISION == REVISION
