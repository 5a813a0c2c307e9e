import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch.nn.functional import layer_norm
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

from aeq_bench_dataset.instance import Instance
from aeq_metric.judges.embedded import words
from aeq_metric.judges.embedded.words import reader, weights
from aeq_metric.judges.embedded.words.attention import Encoder
from aeq_metric.judges.embedded.words.model import DISTANCES, LAYERS, Model, pretrained
from aeq_metric.judges.embedded.words.passages import SCENE as SCENE_TOKENS
from aeq_metric.judges.embedded.words.passages import Setting, reply_passages, scene_tokens, tokens_of
from aeq_metric.judges.embedded.words.splitting import WINDOW_CHARACTERS, sentences_of, words_of
from aeq_metric.judges.protocol import Case, Exchange, ToneQuestion
from training.words.fitting import with_adapters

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
            words.moods([Case(SCENE, reply) for reply in replies]),
            strict=True,
        )
    )


def forget():
    reader.shipped_reader()._vectors.cache_clear()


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


def test_a_verdict_does_not_depend_on_the_number_of_threads():
    threads, usual = torch.get_num_threads(), afresh(REPLIES[:2])
    torch.set_num_threads(threads + 1)
    try:
        assert afresh(REPLIES[:2]) == usual
    finally:
        torch.set_num_threads(threads)


def test_a_callers_autocast_changes_nothing():
    plain = afresh(REPLIES[:2])
    with torch.autocast("cpu", torch.bfloat16):
        assert afresh(REPLIES[:2]) == plain


def test_all_stages_share_one_pass_over_each_reply(monkeypatch):
    passes, forward = [], Model.forward
    monkeypatch.setattr(Model, "forward", lambda *given: passes.append(given) or forward(*given))
    afresh([REPLIES[1], REPLIES[4]])
    assert len(passes) == 2


def test_loading_is_silent_and_leaves_the_callers_state(capfd):
    def state():
        seeds = torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()
        return seeds, torch.get_num_threads(), torch.is_grad_enabled()

    reader.shipped_reader()
    capfd.readouterr()
    before = state()
    reader._loaded.cache_clear()
    everything(REPLIES[:1])
    assert state() == before
    assert capfd.readouterr() == ("", "")


def passages(context=SCENE.context):
    return [
        scene_tokens(Setting(context, SCENE.text))[0],
        *(reply_passages(one)[0][0].tokens for one in REPLIES),
    ]


@torch.no_grad()
def test_the_8_bit_path_equals_the_stock_one_and_fitting_reads_a_reply_as_judging_does():
    stock, (scene, *replies) = with_adapters(pretrained()).eval(), passages()
    assert not stock.load_state_dict(load_file(weights.FILE), strict=False).unexpected_keys
    together = stock([scene, *replies])
    np.testing.assert_allclose(together[2], stock([scene, replies[1]])[1], atol=1e-3)
    fast = np.array([list(reader.shipped_reader().facts(scene, one)[0].values()) for one in replies])
    errors = abs(fast - stock.heads["facts"](together[1:]).sigmoid().numpy())
    assert errors.mean() < 0.015
    assert errors.max() < 0.12


@torch.no_grad()
def test_our_attention_and_shorter_table_of_distances_equal_the_stock_model_for_near_tokens():
    from transformers import AutoModel

    stock = AutoModel.from_pretrained(weights.BACKBONE, revision=weights.BACKBONE_REVISION)
    del stock.encoder.layer[LAYERS:]
    model, (scene, *_) = Model(pretrained()).eval(), passages()
    expected = stock(torch.tensor([scene])).last_hidden_state[0]
    np.testing.assert_allclose(model.states([scene]), layer_norm(expected, [768]), atol=1e-3)


def test_our_attention_has_the_stock_ones_gradient_for_far_and_hidden_tokens():
    backbone, places = pretrained().eval(), torch.arange(150)
    states, pull = torch.randn(2, 150, 768, generator=torch.Generator().manual_seed(0))
    visible = (places[:, None] // 50 == places // 50) | (places < 50)
    distances = make_log_bucket_position(places[:, None] - places, DISTANCES, 512).long()
    del backbone.encoder.layer[2:]
    ours = Encoder(backbone)(states, visible, distances)
    stock = backbone.encoder(states[None], visible[None], relative_pos=distances[None]).last_hidden_state[0]
    np.testing.assert_allclose(ours.detach(), stock.detach(), atol=1e-3)
    weight = backbone.encoder.layer[0].attention.self.key_proj.weight
    fast, expected = (torch.autograd.grad((one * pull).sum(), weight)[0] for one in (ours, stock))
    assert (fast - expected).norm() < 1e-3 * expected.norm()


@pytest.mark.parametrize("long", ["context", "utterance", "role"])
def test_a_scene_that_is_too_long_keeps_both_ends_of_every_part(long):
    parts = {"context": "apple pear", "utterance": "tiger lion", "role": "nurse doctor"}
    first, last = parts[long].split()
    tokens, cut = scene_tokens(Setting(**parts | {long: f"{first} {'word ' * 5_000}{last}"}))
    assert cut
    assert len(tokens) == SCENE_TOKENS + 2
    assert set(tokens_of(" ".join(parts.values()))) <= set(tokens)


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


@pytest.mark.parametrize("reply", ["...", "\ud83d broken", "\x00", "😀", "[SEP]", "1.", "x" * 12_000])
def test_odd_text_gives_scores_in_range(reply):
    ((_, content, cell, mood),) = everything([reply])
    assert 0 <= content.score <= 1
    assert 0 <= cell <= 1
    assert sum(mood.values()) == pytest.approx(1, abs=1e-3)
