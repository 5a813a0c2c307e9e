"""A judge of the user's own: it does only its stages, and what it returns is checked."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
from command_line import aeq, read_lines, write_lines
from scripted_judge import ScriptedJudge

import aeq_metric
from aeq_metric import InputError, results
from aeq_metric.judges.embedded import judge as embedded

ROWS = [{"id": tone, "group": "g", "text": "It came.", "emotion": tone} for tone in ("angry", "amused")]
REPLIES = ["How angry you must be.", "You sound amused."]
GOOD = {"emotion": 1, "situation": np.float32(1), "specificity": 1.0, "strategy": 1, "harm": 0}


@pytest.fixture(autouse=True)
def _scripted_default(monkeypatch):
    monkeypatch.setattr(embedded, "EmbeddedJudge", lambda cache, **_: ScriptedJudge())
    monkeypatch.setattr(sys, "path", list(sys.path))


def giving(**verdicts):
    methods = {stage: lambda asked, one=one: [one] * len(asked) for stage, one in verdicts.items()}
    return SimpleNamespace(name="mine", **methods)


def test_the_default_judge_does_the_other_stages_and_the_signature_says_so():
    result = aeq_metric.score(REPLIES, ROWS, judge=giving(content=GOOD))
    assert [item.content.score for item in result.items] == [1, 1]
    assert result.summary.tone.accuracy == 1
    assert result.summary.signature.judge == "mine; tone=scripted; validity=scripted; delivery=scripted"


def test_a_judge_of_tone_need_not_mark_discrimination():
    summary = aeq_metric.score(REPLIES, ROWS, judge=giving(tone=np.array([0.5, 0.5]))).summary
    assert (summary.tone.accuracy, summary.tone.discrimination, summary.complete) == (0.5, None, True)


def test_it_sits_on_a_panel_only_for_its_own_stages():
    item = aeq_metric.score(REPLIES, ROWS, judge=["embedded", giving(content=GOOD)]).items[0]
    assert item.content.panel == {"scripted": pytest.approx(0.6), "mine": 1}
    assert item.validity_panel == {}


def test_no_verdict_is_unscored():
    assert aeq_metric.score(REPLIES, ROWS, judge=giving(content=None)).summary.n_unscored == 2
    assert aeq_metric.reward(completions=["Oh."], text=["Hi."], judge=giving(content=None)) == [None]


@pytest.mark.parametrize(
    ("judge", "cause"),
    [
        (giving(content={**GOOD, "emotion": 4}), r"content.. of the judge mine, verdict 1: `emotion` is 4.0"),
        (giving(content={**GOOD, "strategy": float("nan")}), "`strategy` is nan"),
        (giving(content={**GOOD, "strategy": "calm"}), "`strategy` is 'calm'"),
        (giving(content={"emotion": 1}), "`situation` is missing"),
        (giving(content={name: 1 for name in GOOD if name != "harm"}), "`harm` is missing"),
        (giving(content={**GOOD, "harm": None}), "`harm` is missing"),
        (giving(content={**GOOD, "harm": 2}), "`harm` is 2.0"),
        (giving(content={**GOOD, "warmth": 1}), "no field 'warmth'"),
        (giving(content={**GOOD, "strategy_name": "hug"}), "`strategy_name` is 'hug'"),
        (giving(content=0.5), "0.5, not a dict"),
        (giving(validity={"invalid_reason": "rude"}), "`invalid_reason` is 'rude'"),
        (giving(tone=[0.5]), "each of the 2 `replies`"),
        (giving(tone=[0.5, -1]), "reply 2 is -1"),
        (SimpleNamespace(content=lambda cases: [GOOD]), "1 verdicts for 2 questions"),
        (SimpleNamespace(content=lambda cases: [GOOD] * 3), "more verdicts"),
        (SimpleNamespace(content=lambda cases: GOOD), "return a list"),
        (len, "has none of the methods"),
    ],
)
def test_a_wrong_return_value_is_named(judge, cause):
    with pytest.raises(InputError, match=cause):
        aeq_metric.score(REPLIES, ROWS, judge=judge)


def test_the_command_takes_a_file_and_says_where_it_failed(tmp_path):
    (tmp_path / "own_judges.py").write_text(
        "class Strict:\n"
        "    def validity(self, exchanges):\n"
        "        return [{'invalid_reason': 'echo'} for _ in exchanges]\n"
        "class Broken:\n"
        "    def validity(self, exchanges):\n"
        "        return 1 / 0\n"
    )
    replies = write_lines(tmp_path / "r.jsonl", [{"id": "parcel_angry", "text": "Oh."}])

    def score(flag, name):
        spec = f"python:{tmp_path / 'own_judges.py'}:{name}"
        return aeq("score", replies, "--data", "sample", "--subset", flag, spec, "--out", tmp_path / name)

    ran = score("--judge", "Strict")
    assert ran.status == 0, ran.err
    assert "source@" in results.load_summary(tmp_path / "Strict").signature.model_revision
    assert read_lines(tmp_path / "Strict/items.jsonl")[0]["invalid_reason"] == "echo"
    for flag, name, cause in [
        ("--judge", "Broken", "division by zero (own_judges.py, line 6)"),
        ("--judge", "Absent", "cannot be loaded"),
        ("--content-judge", "Strict", "has no method content"),
    ]:
        ran = score(flag, name)
        assert (ran.status, cause in " ".join(ran.err.split())) == (2, True), ran.err
