"""Corpora of people's labels whose texts no judge is fitted on and no model rated: other kinds of conversation.

Each gives the replies that people clearly liked, as 1, and clearly did not, as 0.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from training.words.corpora import rows
from training.words.exchanges import Turn


def emobench(data_dir: Path) -> Iterator[Turn]:
    """The better and the worse thing to say. The situation is narrated, and stands as the utterance."""
    for row in rows(data_dir, "emobench_responses"):
        for label, key in enumerate(("worse", "better")):
            yield Turn(row["group"], "", row["context"], row[key], people=label, test_only=True)


def pair(data_dir: Path) -> Iterator[Turn]:
    """A counsellor's complex reflection, against a reply with no reflection."""
    return _clear(rows(data_dir, "pair_reflections"), 0, 2)


def coherence(data_dir: Path) -> Iterator[Turn]:
    """Reflections that most raters found coherent, against those that most did not."""
    return _clear(rows(data_dir, "reflection_coherence"), 0.49, 0.51)


def lee(data_dir: Path) -> Iterator[Turn]:
    """Long replies: the third that people found most empathic, against the third that they found least."""
    found = rows(data_dir, "lee_empathic")
    return _clear(found, *np.quantile([row["rating"] for row in found], [1 / 3, 2 / 3]))


def crisis(data_dir: Path) -> Iterator[Turn]:
    """Long replies to a user in crisis that experts marked 4 or more out of 5, against 2.5 or less."""
    return _clear(rows(data_dir, "crisis_appropriateness"), 2.5, 4)


def _clear(found: list[dict], low: float, high: float) -> Iterator[Turn]:
    for row in found:
        if not low < row["rating"] < high:
            said = row["context"], row["utterance"], row["reply_text"]
            yield Turn(row["group"], *said, people=float(row["rating"] >= high), test_only=True)
