"""What people liked, for each kind of conversation that they rated: ridge regressions on the frozen layers.

The ratings are few and noisy, and the adapted layers have learnt them by heart, so they add nothing. Tastes differ
too much between the corpora to share one regression, so a classifier of the scene says how far each applies.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression, Ridge
from torch import Tensor

from aeq_metric.judges.embedded.words.encoder import WIDTH
from aeq_metric.judges.embedded.words.weights import TASTES

from .fitting import Student
from .lessons import Lesson

# Chosen on the development parts: the penalty for each standardised input, and the log-odds that a reply gains
# for each standard deviation of its predicted rating.
PENALTY, GAIN = 1.5, 2.5


def vectors(student: Student, lessons: Sequence[Lesson]) -> tuple[np.ndarray, np.ndarray]:
    """Those of the scenes, and those of their replies."""
    scenes, replies = [], []
    for batch in student.batches(lessons):
        with torch.no_grad():
            found, _ = student.encoder.encode([student.layout(one) for one in batch], project=student.project)
        for rows in found[:, -WIDTH:].split([1 + len(one.replies) for one in batch]):
            scenes.append(rows[:1])
            replies.append(rows[1:])
    return torch.cat(scenes).numpy(), torch.cat(replies).numpy()


def fit_tastes(
    student: Student, rated: Mapping[str, Sequence[Lesson]], others: Sequence[Lesson]
) -> dict[str, Tensor]:
    """`rated` holds a corpus for each of `TASTES`. In scenes like the `others`, no taste applies."""
    scenes, weights, biases = [], [], []
    for name in TASTES:
        lessons = [
            replace(one, replies=tuple(r for r in one.replies if r.rating is not None)) for one in rated[name]
        ]
        own, replies = vectors(student, lessons)
        scenes.append(own)
        ratings = np.array([reply.rating for one in lessons for reply in one.replies])[: len(replies)]
        targets = GAIN * (ratings - ratings.mean()) / ratings.std()
        weight, bias = _fitted(Ridge(PENALTY * WIDTH), replies, targets)
        weights.append(weight)
        biases.append(bias)
    scenes.append(vectors(student, [replace(one, replies=()) for one in others])[0])
    kinds = np.repeat(np.arange(len(scenes)), list(map(len, scenes)))
    kind = _fitted(LogisticRegression(C=0.02, max_iter=500), np.concatenate(scenes), kinds)
    fitted = {"taste.weight": weights, "taste.bias": biases, "kind.weight": kind[0], "kind.bias": kind[1]}
    return {
        name: torch.tensor(np.array(value), dtype=torch.float32).contiguous()
        for name, value in fitted.items()
    }


def no_tastes() -> dict[str, Tensor]:
    rows = {"taste": len(TASTES), "kind": len(TASTES) + 1}
    weights = {f"{name}.weight": torch.zeros(count, WIDTH) for name, count in rows.items()}
    return weights | {f"{name}.bias": torch.zeros(count) for name, count in rows.items()}


def _fitted(
    model: Ridge | LogisticRegression, inputs: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fitted on standardised inputs, and given back as a map of the raw ones."""
    mean, spread = inputs.mean(0), inputs.std(0)
    model.fit((inputs - mean) / spread, targets)
    weight = model.coef_ / spread
    return weight, model.intercept_ - weight @ mean
