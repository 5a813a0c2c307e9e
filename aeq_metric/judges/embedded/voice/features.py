"""What the heads read of each window. Fitting and judging both come through here."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ....listening.acoustics.analysis import Analysis
from ....listening.acoustics.spectrum import Floats, log_mel
from ....listening.acoustics.timing import Indices
from . import encoder

# Encoder frames of 20 ms that are averaged into one step.
STEP = 4
# How many values at the end of a summary describe the pitch.
PITCH_STATISTICS = 12


@dataclass(frozen=True)
class Features:
    steps: Floats  # encoder states and pitch, every 80 ms
    summary: Floats  # their statistics over the window


def features(analysis: Analysis, windows: list[Indices]) -> list[Features]:
    encoded = encoder.hidden_states([log_mel(analysis.power[window]) for window in windows])
    return [_of(states, analysis.pitch[window][::2]) for states, window in zip(encoded, windows, strict=True)]


def _of(states: Floats, pitch: Floats) -> Features:
    states = states.reshape(len(states), -1)
    voiced = ~np.isnan(pitch)
    level = float(np.median(pitch[voiced])) if voiced.any() else 6.0
    glide = np.diff(pitch, prepend=np.nan).clip(-3, 3)
    melody = np.nan_to_num(
        np.column_stack([voiced, (pitch - level).clip(-15, 15), glide, np.abs(glide), pitch])
    )

    starts = np.arange(0, len(states), STEP)
    sums = np.add.reduceat(np.column_stack([states, melody.astype(np.float32)]), starts)
    steps = sums / np.diff(starts, append=len(states)).astype(np.float32)[:, None]

    def percentiles(values: Floats, *shares: float) -> Floats:
        known = values[~np.isnan(values)]
        return np.asarray(np.percentile(known, shares) if len(known) else np.zeros(len(shares)))

    spread = np.abs(percentiles(pitch - level, 3, 10, 25, 75, 90, 97))
    movement = percentiles(np.abs(glide), 25, 50, 75, 90)
    summary = (
        states.mean(axis=0),
        states.std(axis=0),
        np.abs(np.diff(states, axis=0)).mean(axis=0),
        np.log(spread + 0.3),
        np.log(movement + 0.03),
        (level, voiced.mean()),
    )
    return Features(np.asarray(steps, np.float32), np.concatenate(summary, dtype=np.float32))
