from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.special import log_softmax
from torch.nn.functional import gelu

import aeq_metric
from aeq_bench_dataset.files.audio import Clip
from aeq_metric.listening import whisper
from aeq_metric.listening.passages import passages
from aeq_metric.listening.whisper import decoding
from aeq_metric.listening.whisper.checkpoint import REPO, REVISION
from aeq_metric.listening.whisper.window import window

PROMPT = (decoding.START, decoding.ENGLISH, decoding.TRANSCRIBE, decoding.NO_TIMESTAMPS)


@pytest.fixture(scope="module")
def passage():
    clip = Clip(Path(aeq_metric.path()) / "demo" / "attentive" / "audio" / "parcel_neutral.ogg")
    return passages(clip.samples())[0]


@pytest.fixture(scope="module")
def said(passage):
    return PROMPT + decoding.attempt(window(passage.power), passage.seconds, None).tokens


@pytest.fixture(scope="module")
def stock():
    from transformers import WhisperForConditionalGeneration

    return WhisperForConditionalGeneration.from_pretrained(REPO, revision=REVISION).requires_grad_(False)


# In nats a token. The 7-bit encoder only screens clips for transcription, by thresholds over ten times its limit.
@pytest.mark.parametrize(("quantized", "limit"), [(False, 0.05), (True, 0.15)])
def test_the_short_window_predicts_what_transformers_does_from_the_whole_one(
    passage, said, stock, quantized, limit
):
    mel = torch.tensor(window(passage.power, whole=True).mel.T[None])
    exact = stock(mel, decoder_input_ids=torch.tensor([said])).logits[0].log_softmax(1).numpy()
    short = window(passage.power)
    assert len(short.positions) < 500
    step = whisper.engine().start(short, quantized=quantized)
    # As each is used: the speech check gives all the tokens at once, and transcription one by one.
    found = log_softmax(step(*said) if quantized else [step(token)[0] for token in said], axis=1)
    assert (np.exp(exact) * (exact - found)).sum(axis=1).mean() < limit
    assert found[-1].argmax() == exact[-1].argmax() == decoding.END


@pytest.mark.parametrize("frames", [7, 400])
def test_the_voice_judge_gets_nearly_the_states_of_transformers_layers(passage, frames, stock):
    mel, own = window(passage.power).mel[:frames], stock.model.encoder
    states = gelu(own.conv2(gelu(own.conv1(torch.tensor(mel.T[None]))))).mT
    states, outputs = states + own.embed_positions.weight[: states.shape[1]], []
    for layer in own.layers[:4]:
        states = layer(states, None)
        outputs.append(states[0].numpy())
    precise, fast = np.stack(outputs, axis=1), whisper.engine().layer_outputs(mel, 4)
    assert precise.shape == fast.shape == ((frames + 1) // 2, 4, 512)
    assert np.linalg.norm(fast - precise) < 0.15 * np.linalg.norm(precise)
