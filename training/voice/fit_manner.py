"""Whether a window is speech, its pace and melody, and the faults that follow from those."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .linear import (
    CHANGES,
    MEANS,
    MELODY,
    SIZE,
    SPREADS,
    Array,
    Space,
    covariance,
    logistic,
    recalibrated,
    ridge,
)

PENALTY, CHANNELS = 0.3, 3.0
# Speech that is called noise loses a whole reply, so it counts this many times what the other mistake does.
SPEECH_WEIGHT, SPEECH_PENALTY = 5.0, 1e-3
# A fault's label runs from 0 to 1 between these factors of a clip's own tempo, or of its melody's width.
LABELS = {"rushed": (1.1, 1.45), "dragged": (0.88, 0.66), "monotone": (0.6, 0.3), "overacted": (1.5, 2.5)}
# How many times a natural clip counts in setting where a fault begins: more where real voices come near it.
NATURAL_WEIGHTS = {"rushed": 1.0, "dragged": 1.5, "monotone": 3.0, "overacted": 6.0}
RANGE = MELODY[1]


def fit(examples: pd.DataFrame) -> dict[str, Array]:
    examples = examples[examples.corpus != "deear"].reset_index(drop=True)
    space = Space(examples, np.split(MEANS, 3)[-1], SPREADS, CHANGES, MELODY)
    penalty = PENALTY * space.penalty + CHANNELS * covariance(space.shifts(examples, "transmitted"))
    natural = examples[examples.kind.isin(["plain", "revoiced"])]
    # As many natural clips as altered ones, or the regressions would learn to answer "natural".
    some = pd.concat([natural[natural.corpus == "piper"], natural[natural.corpus != "piper"].iloc[::7]])
    timed, tuned = (pd.concat([some, examples[examples.kind == kind]]) for kind in ("retimed", "retuned"))
    counted = timed[timed.syllable_rate.notna()]
    found = {
        name: space.mapped(*ridge(space.values[rows.index], targets.to_numpy(np.float32), penalty))
        for name, rows, targets in (
            ("tempo", timed, timed.tempo),
            ("syllable_rate", counted, np.log(counted.syllable_rate)),
            ("exaggeration", tuned, tuned.spread),
        )
    }
    pace, width = found["tempo"] + found["syllable_rate"], np.eye(1, SIZE + 1, RANGE)
    for fault, rows, changes, readings in (
        ("rushed", timed, timed.tempo, pace),
        ("dragged", timed, timed.tempo, pace),
        ("monotone", tuned, tuned.spread, width),
        ("overacted", tuned, tuned.spread, np.vstack([width, found["exaggeration"]])),
    ):
        none, full = np.log(LABELS[fault])
        labels = ((changes - none) / (full - none)).clip(0, 1).to_numpy()
        emphasis = np.where(rows.index.isin(some.index), NATURAL_WEIGHTS[fault], 1)
        found[fault] = recalibrated(rows, readings, labels, emphasis)

    space = Space(examples, MEANS, SPREADS)
    speech = (examples.kind != "not speech").to_numpy()
    emphasis = np.where(speech, SPEECH_WEIGHT / speech.mean(), 1 / (1 - speech.mean())) / (1 + SPEECH_WEIGHT)
    return found | {"speech": space.mapped(*logistic(space.values, speech, emphasis, SPEECH_PENALTY))}
