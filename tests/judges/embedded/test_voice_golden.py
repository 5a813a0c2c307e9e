"""Cached verdicts are keyed by the judge's revision, so scores may move only together with it.

After raising `LOGIC_VERSION` or refitting, run this file with `python` to record the new scores.
"""

import json
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import aeq_metric
from aeq_bench_dataset.files.audio import SPEECH_RATE, Clip
from aeq_bench_dataset.instance import EMOTIONS, Instance
from aeq_metric.judges.embedded import voice
from aeq_metric.judges.embedded.voice import table, tones
from aeq_metric.judges.protocol import Case
from aeq_metric.listening.hearing import Hearing
from aeq_metric.rubric import DELIVERY_CRITERIA

FILE = Path(__file__).with_name("golden") / "delivery.json"
DEMO = Path(aeq_metric.path()) / "demo"
MOVED = "scores moved and the revision did not: raise LOGIC_VERSION in judges/embedded/voice/hearing.py"
# Hearing runs in 8 bits, which differ a little between processors. The rules are exact.
HEARD, RULED = {"rel": 0.02, "abs": 0.05}, {"abs": 2e-4}


def hearings():
    gentle, bright, level, gushing = (
        Clip(DEMO / system / "audio" / f"parcel_{tone}.ogg").samples()
        for system, tone in (
            ("attentive", "angry"),
            ("attentive", "amused"),
            ("tone-deaf", "neutral"),
            ("careless", "disgusted"),
        )
    )
    clips = {"gentle": gentle, "bright": bright, "level": level, "gushing": gushing}
    clips["halting"] = np.concatenate([gentle, np.zeros(SPEECH_RATE * 3 // 2, np.float32), bright])
    heard = {name: voice.hear(samples) for name, samples in clips.items()}
    usual = voice.voice_of(list(heard.values()))
    against = {name: voice.against(one, None if name == "halting" else usual) for name, one in heard.items()}
    return {name: asdict(replace(one, tone_scores=[], timbre=[])) for name, one in against.items()}


def scores(heard):
    """Each score's mean over every mood of the words and feeling of the user."""
    moods, feelings = zip(
        *(({m: 1.0}, {f: 1.0}) for m, f in product(table.CONGRUENCE, EMOTIONS)), strict=True
    )
    found = {}
    for name, fields in heard.items():
        case = Case(
            Instance("a", "a", "It came."), "What a place for a parcel.", Clip(b""), Hearing(**fields)
        )
        verdicts = voice.delivery([case] * len(moods), moods, feelings)
        for score in (*DELIVERY_CRITERIA, "expressiveness"):
            found[f"{name} {score}"] = round(np.mean([getattr(one, score) for one in verdicts]), 5)
    return found


def check(golden, heard):
    assert scores(golden["hearings"]) == pytest.approx(golden["scores"], **RULED), MOVED
    for name, fields in heard.items():
        for part in ("voice", "measures"):
            assert fields[part] == pytest.approx(golden["hearings"][name][part], **HEARD), MOVED


@pytest.fixture(scope="module")
def golden():
    return json.loads(FILE.read_text(encoding="utf-8"))


def test_delivery_scores_move_only_with_the_judges_revision(golden):
    assert voice.revision() == golden["revision"], (
        f"record the new scores: python tests/judges/embedded/{Path(__file__).name}"
    )
    check(golden, hearings())


def test_a_changed_table_changes_the_revision(monkeypatch):
    monkeypatch.setitem(table.FIT, "sad", (0, 0, 0.6, 1, 0.3))
    assert voice.revision.__wrapped__() != voice.revision()


def test_a_changed_constant_is_noticed(golden, monkeypatch):
    monkeypatch.setattr(tones, "CHANGE", 0.7)
    with pytest.raises(AssertionError, match="LOGIC_VERSION"):
        check(golden, hearings())


if __name__ == "__main__":
    now = hearings()
    if (
        FILE.exists()
        and (old := json.loads(FILE.read_text(encoding="utf-8")))["revision"] == voice.revision()
    ):
        check(old, now)
    FILE.parent.mkdir(exist_ok=True)
    record = {"revision": voice.revision(), "scores": scores(now), "hearings": now}
    FILE.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
