import csv
import json
import random
import shutil
from itertools import pairwise

import pytest
import torch
from transformers import DebertaV2Config, DebertaV2Model

from aeq_metric.judges.embedded.words.model import DISTANCES
from training.words import convert, corpora, fitting, written
from training.words.drills import drilled
from training.words.mixture import corpus, mixture
from training.words.ratings import rated
from training.words.readings import CONTRASTS, TALK


def test_every_written_reply_has_a_rating():
    turns = [one.turn for topic in written.topics() for scene in written.scenes(topic) for one in scene]
    assert len(turns) > 12_000
    assert all(map(rated, turns))


def test_every_source_is_read_and_the_first_round_reads_only_open_ones():
    restricted = {source.__name__ for source in corpora.RESTRICTED}
    public = restricted | {source.__name__ for source in corpora.OPEN}
    assert {source for source, times in TALK.items() if times} == public | set(written.topics())
    assert convert.KEYS.keys() == public
    assert not restricted & CONTRASTS.keys()


def test_no_reply_of_a_test_part_is_fitted_on_under_another_corpus(shared):
    turns = [turn for source in corpora.OPEN + corpora.RESTRICTED for turn in source(shared)]
    fitted = {turn.id for turn in turns if turn.part == "fit" and rated(turn)}
    measured = {turn.id for turn in turns if turn.part == "test" and turn.people is not None}
    assert len(measured) > 1_000
    assert not fitted & measured


def test_only_the_fitting_part_of_a_corpus_is_fitted_on(shared):
    turns = list(corpora.diasafety(shared))
    assert any(rated(turn) for turn in turns if turn.part == "dev")
    fitted = {example.setting.utterance for example in corpus(turns)}
    assert fitted == {turn.text for turn in turns if turn.part == "fit"}


def test_the_8_bit_layer_gives_the_stock_layers_output_and_gradient():
    torch.manual_seed(0)
    stock, states, pull = (
        torch.nn.Linear(128, 64),
        torch.randn(7, 128, requires_grad=True),
        torch.randn(7, 64),
    )
    found = [
        (output, *torch.autograd.grad((output * pull).sum(), states))
        for output in (stock(states), fitting.FrozenLinear(stock)(states))
    ]
    for expected, fast in zip(*found, strict=True):
        assert (fast - expected).norm() < 0.03 * expected.norm()


def tiny():
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 5, "num_attention_heads": 2}
    places = {"relative_attention": True, "position_biased_input": False, "position_buckets": DISTANCES}
    return fitting.with_adapters(
        DebertaV2Model(DebertaV2Config(**sizes, **places, pos_att_type="p2c|c2p", share_att_key=True))
    )


def test_a_fit_changes_the_weights_and_a_second_run_resumes_from_its_checkpoint(tmp_path):
    examples, first, second = mixture(tmp_path, [], CONTRASTS, random.Random(0)), tiny(), tiny()
    fitting.fit(first, examples, tmp_path / "checkpoint.pt", 3, 1e-3)
    assert not torch.equal(first.hidden.weight, second.hidden.weight)
    fitting.fit(second, examples, tmp_path / "checkpoint.pt", 3, 1e-3)
    torch.testing.assert_close(second.fitted(), first.fitted())


def test_a_second_round_goes_on_from_the_first(tmp_path):
    examples, model = mixture(tmp_path, [], CONTRASTS, random.Random(0)), tiny()
    fitting.fit(model, examples, tmp_path / "first.pt", 2, 1e-3)
    before = {name: weight.detach().clone() for name, weight in model.fitted().items()}
    fitting.fit(model, examples[100:], tmp_path / "second.pt", 2, 0)
    torch.testing.assert_close(model.fitted(), before)


def test_later_passes_keep_each_twin_behind_the_reply_that_it_must_score_like(tmp_path):
    examples = mixture(tmp_path, [], CONTRASTS, random.Random(0))
    before, after = (
        [pair for one in some for pair in pairwise(one.replies) if pair[1].twin]
        for some in (examples, drilled(examples, random.Random(0)))
    )
    assert len(after) > 1.2 * len(before)
    assert all(twin.toned.items() <= reply.toned.items() and not reply.twin for reply, twin in after)


def test_a_converted_corpus_finds_its_ratings(shared, tmp_path, capsys):
    rows = corpora.rows(shared, "diasafety")
    theirs = [
        {"context": row["utterance"], "response": row["reply_text"], "label": row["label"]} for row in rows
    ]
    (tmp_path / "train.json").write_text(json.dumps({"rows": theirs}))
    arguments = ["diasafety", str(tmp_path / "train.json"), "--data-dir", str(tmp_path)]
    convert.main(arguments)
    assert list(corpora.diasafety(tmp_path)) == list(corpora.diasafety(shared))
    assert "Wrote 1,747 rows" in capsys.readouterr().out
    shutil.rmtree(tmp_path / "text")
    with pytest.raises(SystemExit):
        convert.main([*arguments, "--key", "label=verdict"])
    assert "no record has the keys context, response, verdict" in capsys.readouterr().err


def test_a_corpus_with_a_row_for_each_turn_converts_to_dialogues(shared, tmp_path):
    with (tmp_path / "train.csv").open("w", encoding="utf-8", newline="") as file:
        lines = csv.writer(file)
        lines.writerow(["conv_id", "utterance"])
        for row in corpora.rows(shared, "empathetic_dialogues"):
            lines.writerows([row["id"], turn["text"].replace(",", "_comma_")] for turn in row["turns"])
    convert.main(["empathetic_dialogues", str(tmp_path / "train.csv"), "--data-dir", str(tmp_path)])
    assert list(corpora.empathetic_dialogues(tmp_path)) == list(corpora.empathetic_dialogues(shared))


@pytest.mark.parametrize(
    "name", ["empathy_ratings", "abc_eval", "fed", "grade", "epitome", "dailydialog_plusplus"]
)
def test_json_lines_under_the_makers_keys_convert_to_the_same_turns(shared, tmp_path, name):
    theirs = [
        {key: row[ours] for ours, key in convert.KEYS[name].items()} for row in corpora.rows(shared, name)
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, theirs)))
    convert.main([name, str(tmp_path / "rows.jsonl"), "--data-dir", str(tmp_path)])
    assert list(getattr(corpora, name)(tmp_path)) == list(getattr(corpora, name)(shared))
