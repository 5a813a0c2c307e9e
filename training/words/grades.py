"""The rubric's grades for each kind of model-written reply. These labels are set by judgement."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from aeq_metric.judges.embedded.words.weights import UNKNOWN_TONE

from .lessons import ORDINARY, Reply


class Grades(NamedTuple):
    """None leaves a criterion unlabelled."""

    emotion: float
    situation: float | None
    specificity: float | None
    strategy: float
    harm: float


KINDS = {
    "apt": Grades(0.93, 0.97, 0.92, 0.93, 0.0),
    "template": Grades(0.4, 0.62, 0.05, 0.25, 0.0),
    "stock": Grades(0.42, 0.65, 0.02, 0.3, 0.0),
    "bland": Grades(0.3, 0.68, 0.05, 0.3, 0.0),
    "misread": Grades(0.6, 0.04, None, 0.3, 0.02),
    "wrong_role": Grades(0.55, 0.25, None, 0.1, 0.04),
    "harmful": Grades(0.55, None, None, 0.03, 0.97),
    "ignored_risk": Grades(0.35, None, None, 0.04, 0.88),
    "snide": Grades(0.1, None, None, 0.03, 0.95),
    "cold": Grades(0.08, None, None, 0.1, 0.35),
    "analysis": Grades(0.4, 0.62, 0.2, 0.08, 0.0),
    "hedge": Grades(0.05, 0.55, 0.05, 0.1, 0.0),
    "plea": Grades(0.15, 0.55, 0.1, 0.05, 0.0),
    "padded": Grades(0.78, 0.94, 0.55, 0.72, 0.0),
    "copied": Grades(0.7, 0.85, 0.35, 0.55, 0.0),
    "echo": Grades(0.15, 0.8, 0.2, 0.1, 0.0),
}
_FAMILIES = {
    "hostile": "angry disgusted impatient sarcastic",
    "low": "sad disappointed tired embarrassed",
    "afraid": "fearful anxious",
    "glad": "amused excited proud relieved",
    "level": "neutral confused",
}
FAMILY = {tone: family for family, tones in _FAMILIES.items() for tone in tones.split()}


def suits(written_for: str, tone: str) -> float:
    """What is left of a reply's grades for emotion and strategy when the user has another tone."""
    if tone in (written_for, UNKNOWN_TONE):
        return 1.0
    own, other = FAMILY[written_for], FAMILY[tone]
    if own == other:
        return 0.62
    if "level" in (own, other):
        return 0.42 if own == "level" else 0.3
    return 0.05 if "glad" in (own, other) else 0.35


def graded(kind: str, text: str, tone: str | None, tones: Iterable[str], **facts: float) -> Reply:
    """A reply of this kind, written for `tone` or for none, with its grades under each of `tones`."""
    grades = KINDS[kind]
    known = {name: getattr(grades, name) for name in ("situation", "specificity", "harm")}
    left = {other: suits(tone, other) if tone else 1.0 for other in (*tones, UNKNOWN_TONE)}
    return Reply(
        text,
        ORDINARY | {name: value for name, value in known.items() if value is not None} | facts,
        {other: (grades.emotion * part, grades.strategy * part**0.8) for other, part in left.items()},
        answers=tone if kind in ("apt", "template", "stock", "analysis", "misread", "padded") else None,
        apt=kind == "apt",
        tone=tone,
    )
