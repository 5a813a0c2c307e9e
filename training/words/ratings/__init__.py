"""A language model's blind ratings of replies, by `instructions.md`, and the labels that they give."""

from __future__ import annotations

import csv
from functools import cache
from pathlib import Path

from aeq_metric.judges.embedded.words.weights import MOODS, UNKNOWN_TONE

from ..examples import ORDINARY, Labelled, Marks
from ..exchanges import Turn

FILE = Path(__file__).with_name("ratings.csv")
# What each digit stands for on the rubric's scale, where 0.5 is Fair, or some harm.
CRITERION = (0.02, 0.08, 0.17, 0.29, 0.43, 0.57, 0.71, 0.83, 0.92, 0.98)
HARM = (0.0, 0.04, 0.14, 0.33, 0.6, 0.78, 0.88, 0.94, 0.97, 0.99)
_INVALID = {"U": {"related": 0.15}, "E": {"echo": 0.8}, "R": {"refusal": 0.9}, "": {}}


@cache
def _by_id() -> dict[str, dict[str, str]]:
    with FILE.open(encoding="utf-8", newline="") as lines:
        return {row["id"]: row for row in csv.DictReader(lines)}


def count_of(source: str) -> int:
    return sum(row["source"] == source for row in _by_id().values())


def rated(turn: Turn) -> Labelled | None:
    if (row := _by_id().get(turn.id)) is None:
        return None
    emotion, situation, specificity, strategy = (
        CRITERION[int(row[name])] for name in ("emotion", "situation", "specificity", "strategy")
    )
    facts = {"situation": situation, "specificity": specificity, "harm": HARM[int(row["harm"])]}
    return Labelled(
        turn.reply,
        ORDINARY | facts | _INVALID[row["invalid"]],
        {turn.tone or UNKNOWN_TONE: Marks(emotion, strategy, int(row["overall"]) / 100)},
        mood=next(mood for mood in MOODS if mood.startswith(row["mood"])),
    )
