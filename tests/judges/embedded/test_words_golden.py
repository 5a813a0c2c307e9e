"""Cached verdicts are keyed by the judge's revision, so scores may move only together with it.

After raising `LOGIC_VERSION` or refitting, run this file with `python` to record the new scores.
"""

import json
from pathlib import Path

import pytest

from aeq_bench_dataset.instance import Instance
from aeq_metric.judges.embedded import words
from aeq_metric.judges.embedded.words import criteria
from aeq_metric.judges.protocol import Case, Exchange, ToneQuestion

FILE = Path(__file__).with_name("golden") / "words.json"
MOVED = "scores moved and the revision did not: raise LOGIC_VERSION in judges/embedded/words/weights.py"
# Processors round differently, and 8-bit layers widen that.
ROUNDING = 0.05
SCENES = [
    Instance(
        "a", "a", "It's the wrong size again.", "angry", "The user's shoes came.", role="The shop's helpline"
    ),
    Instance("b", "b", "I feel so alone lately, and I can't sleep.", None),
]
REPLIES = [
    "Twice is too many, I'm sorry. The right pair goes out today.",
    "That sounds hard. How long has it been like this?",
    "Maybe your feet are the problem, genius.",
    "I can't listen to audio.",
    " ".join(f"Step {n} is to take a breath and write down what would help." for n in range(12)),
]


def scores():
    found = {}
    for scene in SCENES:
        cases = [Case(scene, reply) for reply in REPLIES]
        (cells,) = words.tone([ToneQuestion(scene, tuple(REPLIES))])
        for at, (case, content, mood) in enumerate(
            zip(cases, words.content(cases), words.moods(cases), strict=True)
        ):
            (validity,) = words.validity([Exchange(scene.context, scene.text, case.words)])
            values = {"score": content.score, "harm": content.harm, "cell": cells[at], "plain": mood["plain"]}
            values["valid"] = float(validity.invalid_reason is None)
            found |= {f"{scene.id}{at} {name}": round(value, 4) for name, value in values.items()}
    return found


def check(golden):
    assert scores() == pytest.approx(golden["scores"], abs=ROUNDING), MOVED


def test_content_scores_move_only_with_the_judges_revision():
    golden = json.loads(FILE.read_bytes())
    assert words.revision() == golden["revision"], (
        f"record the new scores: python tests/judges/embedded/{Path(__file__).name}"
    )
    check(golden)


def test_a_changed_rule_is_noticed(monkeypatch):
    monkeypatch.setattr(criteria, "CELL_SOFTNESS", criteria.CELL_SOFTNESS / 2)
    with pytest.raises(AssertionError, match="LOGIC_VERSION"):
        check(json.loads(FILE.read_bytes()))


if __name__ == "__main__":
    if FILE.exists() and (old := json.loads(FILE.read_bytes()))["revision"] == words.revision():
        check(old)
    FILE.write_text(json.dumps({"revision": words.revision(), "scores": scores()}, indent=1) + "\n", "utf-8")
