"""How lively and how natural listeners would find a voice. The ratings are few, so the fit is held tight."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .linear import MEANS, SPREADS, Array, Space, covariance, recalibrated, ridge

PENALTY, CHANNELS, SEXES = 3.0, 3.0, 3.0
# The two questions are much alike, so each output learns from both, and its own counts this many times.
QUESTIONS, OWN = {"liveliness": "expressive", "naturalness": "prosody"}, 2


def fit(examples: pd.DataFrame) -> dict[str, Array]:
    """Each gives a logit of the mark, whose lowest is 0 and whose highest is 1."""
    space = Space(examples, MEANS, SPREADS)
    rated = examples[examples.corpus == "deear"]
    actors = examples[(examples.kind == "plain") & (examples.corpus == "crema-d")]
    women, men = (space.values[actors.index[actors.sex == sex]].mean(axis=0) for sex in ("female", "male"))
    penalty = (
        PENALTY * space.penalty
        + CHANNELS * covariance(space.shifts(examples, "transmitted"))
        + SEXES * np.outer(women - men, women - men)
    )
    found = {}
    for name, question in QUESTIONS.items():
        rows = pd.concat([rated, *[rated[rated.question == question]] * (OWN - 1)])
        marks = rows.groupby("question").rating.transform(lambda of: (of - of.mean()) / of.std())
        weights, constant = ridge(space.values[rows.index], marks.to_numpy(np.float32), penalty)
        own = rated[rated.question == question]
        found[name] = recalibrated(own, space.mapped(weights, constant), (own.rating.to_numpy() - 1) / 4)
    return found
