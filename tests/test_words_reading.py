import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from aeq_bench_dataset.instance import Instance
from aeq_metric.judges.embedded import words
from aeq_metric.judges.embedded.words import reading, weights
from aeq_metric.judges.embedded.words.splitting import WINDOW_CHARACTERS, sentences_of, words_of
from aeq_metric.judges.protocol import Case, Exchange, ToneQuestion

SCENE = Instance("a", "a", "The train left early.", "angry", "The user is on the platform.")
REPLIES = [
    "Oh.",
    "Early? That is so unfair. Complain to the rail company and ask for a taxi.",
    "The next train is in twenty minutes.",
    "Ha, the one day it is not late!",
    "You were on time and the train was not, so none of this is your fault at all.",
]


def everything(replies):
    return list(
        zip(
            words.validity([Exchange(SCENE.context, SCENE.text, reply) for reply in replies]),
            words.content([Case(SCENE, reply) for reply in replies]),
            words.tone([ToneQuestion(SCENE, tuple(replies))])[0],
            words.moods(replies),
            strict=True,
        )
    )


def forget():
    reading.shipped_reader().memo.clear()
    reading.shipped_reader().gist_memo.clear()


def afresh(replies):
    forget()
    return everything(replies)


def test_a_verdict_is_the_same_alone_in_any_batch_and_in_any_thread():
    together = afresh(REPLIES)
    assert [afresh([reply])[0] for reply in REPLIES] == together
    assert afresh(REPLIES[::-1])[::-1] == together
    forget()
    with ThreadPoolExecutor(3) as pool:
        assert [found[0] for found in pool.map(everything, [[reply] for reply in REPLIES])] == together


def test_the_adapted_weights_do_not_depend_on_the_number_of_threads():
    from threadpoolctl import threadpool_limits

    def adapted(threads):
        with threadpool_limits(threads):
            return reading.Reader(reading.shipped_reader().weights).encoder.adapted

    one, two = adapted(1), adapted(2)
    assert one and all(torch.equal(one[name], two[name]) for name in one)


def test_a_callers_autocast_changes_nothing():
    plain = afresh(REPLIES[:2])
    with torch.autocast("cpu", torch.bfloat16):
        assert afresh(REPLIES[:2]) == plain


def test_a_sentence_is_encoded_once_and_the_memo_is_bounded(monkeypatch):
    reader = reading.shipped_reader()
    encoded, encode = [], reader.encoder.encode
    monkeypatch.setattr(reader.encoder, "encode", lambda tokens: encoded.extend(tokens) or encode(tokens))
    expected = afresh(REPLIES * 2)
    assert len(encoded) == len({tuple(tokens) for tokens in encoded}) > 0
    monkeypatch.setattr(reading, "MEMO_SENTENCES", 3)
    assert afresh(REPLIES * 2) == expected
    assert len(reader.memo) == len(reader.gist_memo) == 3


def test_loading_is_silent_and_leaves_the_callers_state(capfd):
    def state():
        seeds = torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()
        return seeds, torch.get_num_threads(), torch.is_grad_enabled()

    fitted = reading.shipped_reader().weights
    capfd.readouterr()
    before = state()
    reading.Reader(fitted).read(REPLIES)
    assert state() == before
    assert capfd.readouterr() == ("", "")


def test_the_encoder_agrees_with_transformers():
    from transformers import AutoModel

    encoder = reading.shipped_reader().encoder
    stock = AutoModel.from_pretrained(weights.ENCODER, revision=weights.ENCODER_REVISION)
    tokens = [encoder.tokens(reply) for reply in REPLIES]
    with torch.no_grad():
        expected = [stock(torch.tensor([ids])).last_hidden_state[0].mean(0).numpy() for ids in tokens]
    np.testing.assert_allclose(encoder.encode(tokens)[0], expected, atol=1e-4)


def test_the_revision_needs_no_torch():
    code = "import sys; from aeq_metric.judges.embedded import words; words.revision(); print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


@pytest.mark.parametrize(
    "text", ["word " * 10_000, "字" * 5_000, "Dr. Lee came. She left!No stop here\n- a list"]
)
def test_splitting_loses_no_letter_and_bounds_every_sentence(text):
    sentences = sentences_of(text)
    assert "".join(words_of(" ".join(sentences))) == "".join(words_of(text))
    assert max(map(len, sentences)) <= WINDOW_CHARACTERS


@pytest.mark.parametrize("reply", ["...", "\ud83d broken", "\x00", "😀", "[SEP]", "1.", "x" * 60_000])
def test_odd_text_gives_scores_in_range(reply):
    ((_, content, cell, mood),) = everything([reply])
    assert 0 <= content.score <= 1
    assert 0 <= cell <= 1
    assert sum(mood.values()) == pytest.approx(1, abs=1e-3)
