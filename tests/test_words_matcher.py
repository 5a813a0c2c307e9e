import numpy as np
import pytest
import torch

from aeq_metric.judges.embedded.words import reading
from training.words import fit_matcher
from training.words.adapters import SharedLayers

PAIRS = [
    ("I finally passed my driving test!", "Congratulations! Where will you go first?"),
    ("My grandmother died last night.", "I'm so sorry. Were you close?"),
    ("Somebody is trying the handle of my back door.", "Call the police, and stay upstairs."),
    ("There was a hair in my sandwich.", "Gross. I hope you sent it back."),
]


def cosines(reader, pairs):
    turns, replies = (reader.read(texts) for texts in zip(*pairs, strict=True))
    return np.array([[turn.as_turn[0] @ reply.as_reply[0] for reply in replies] for turn in turns])


def test_a_turn_finds_its_reply_though_they_share_no_topic_word():
    assert cosines(reading.shipped_reader(), PAIRS).argmax(1).tolist() == [0, 1, 2, 3]


def test_what_fitting_learns_is_what_the_judge_reads(monkeypatch):
    monkeypatch.setattr(fit_matcher.devices, "dtype", lambda: torch.float32)
    shipped = reading.shipped_reader()
    crossed = [(turn, reply) for (turn, _), (_, reply) in zip(PAIRS, PAIRS[::-1], strict=True)]
    fitted = fit_matcher.fit_matcher(SharedLayers(shipped.encoder), [crossed] * 15, seed=0)
    assert set(fitted) < set(shipped.weights)
    taught = reading.Reader({**shipped.weights, **{k: v.astype(np.float32) for k, v in fitted.items()}})
    assert cosines(taught, PAIRS).argmax(1).tolist() == [3, 2, 1, 0]


@pytest.mark.parametrize("sentences", [1, 12, 13, 40])
def test_passages_hold_every_word_and_fit_the_encoder(sentences):
    text = " ".join(f"This is sentence number {at} of many." for at in range(sentences))
    passages = reading.shipped_reader().read([text])[0].passages()
    assert " ".join(passages) == text
    sizes = [len(passage.split()) for passage in passages]
    assert max(sizes) <= min(reading.PASSAGE_WORDS, 2 * min(sizes))
