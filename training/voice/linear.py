"""The linear algebra that every reading is fitted with. A map is a matrix whose last column is a constant."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import solve
from scipy.optimize import minimize
from scipy.special import expit

from aeq_metric.judges.embedded.voice.features import LAYERS
from aeq_metric.listening.acoustics.melody import UNVOICED
from aeq_metric.listening.whisper.checkpoint import WIDTH

Array = NDArray[Any]

# Places in a window's features. The first layer's mean knows most of the microphone, and is not read.
MEANS = np.arange(WIDTH, LAYERS * WIDTH)
SPREADS, CHANGES = np.split(np.arange(LAYERS * WIDTH, 2 * LAYERS * WIDTH), 2)
MELODY = 2 * LAYERS * WIDTH + np.arange(len(UNVOICED))
SIZE = MELODY[-1] + 1
# A statistic of the melody is penalised this much less than one of the encoder's thousands of states.
MELODY_EASE = 9.0


class Space:
    """Some of the features of each example, as its windows' mean, in standard deviations."""

    def __init__(self, examples: pd.DataFrame, *places: Array) -> None:
        self._places = np.concatenate(places)
        values = np.array([windows.mean(axis=0)[self._places] for windows in examples.windows])
        # The rated clips are not openly licensed, and must leave no trace in the open weights.
        usual = values[examples.kind.isin(["plain", "revoiced"]) & (examples.corpus != "deear")]
        self._mean, self._deviation = usual.mean(axis=0), usual.std(axis=0)
        self.values = (values - self._mean) / self._deviation
        self.penalty = np.diag(np.where(np.isin(self._places, MELODY), 1 / MELODY_EASE, 1)).astype(np.float32)

    def mapped(self, weights: Array, constants: Array | float) -> Array:
        """The map on raw features that gives `values @ weights + constants`."""
        raw = np.atleast_2d(weights.T) / self._deviation
        found = np.zeros((len(raw), SIZE + 1))
        found[:, self._places], found[:, -1] = raw, constants - raw @ self._mean
        return found

    def shifts(self, examples: pd.DataFrame, kind: str) -> Array:
        """How each of these examples of a kind differs from its plain clip."""
        plain = examples[examples.kind == "plain"]
        altered, origins = examples[examples.kind == kind], pd.Series(plain.index, plain.name)
        return self.values[altered.index] - self.values[origins[altered.name]]


def read(examples: pd.DataFrame, weights: Array) -> Array:
    """What a map gives for each example."""
    return np.array([np.append(windows.mean(axis=0), 1) for windows in examples.windows]) @ weights.T


def recalibrated(
    examples: pd.DataFrame, weights: Array, labels: Array, emphasis: Array | float = 1.0
) -> Array:
    """One map from those of a few readings: the logit of the labels."""
    slopes, constant = logistic(read(examples, weights), labels, emphasis)
    return slopes[None] @ weights + constant * np.eye(1, SIZE + 1, SIZE)


def covariance(rows: Array) -> Array:
    """About zero."""
    return rows.T @ rows / len(rows)


def ridge(values: Array, targets: Array, penalty: Array) -> tuple[Array, Array]:
    """Weights and constants. `penalty` is a covariance: that of the changes which must not move the result."""
    centre, level = values.mean(axis=0), targets.mean(axis=0)
    centred = values - centre
    weights = solve(
        covariance(centred) + penalty, centred.T @ (targets - level) / len(values), assume_a="pos"
    )
    return weights, level - centre @ weights


def logistic(
    values: Array, labels: Array, emphasis: Array | float = 1.0, penalty: float = 0.0
) -> tuple[Array, float]:
    """A label may lie anywhere from 0 to 1."""

    def loss(both: Array) -> tuple[float, Array]:
        weights = both[:-1].astype(values.dtype)
        logits = values @ weights + both[-1]
        errors = (emphasis * (expit(logits) - labels) / len(values)).astype(values.dtype)
        total = (
            np.mean(emphasis * (np.logaddexp(0, logits) - labels * logits)) + penalty * weights @ weights / 2
        )
        return total, np.append(errors @ values + penalty * weights, errors.sum()).astype(float)

    both = minimize(
        loss, np.zeros(values.shape[1] + 1), jac=True, method="L-BFGS-B", options={"maxiter": 150}
    ).x
    return both[:-1], both[-1]
