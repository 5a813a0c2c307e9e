"""What the heads read of each window. Fitting and judging both come through here."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from aeq_bench_dataset.audio import Samples

from . import encoder
from .pitch import PITCH_RATE, pitch_contour, semitones
from .spectrum import FRAME_RATE, Floats, levelled, log_mel, mel_power
from .timing import Indices, Timing, timing

# Encoder frames of 20 ms that are averaged into one step.
STEP = 4
# How many values at the end of a summary describe the pitch.
PITCH_STATISTICS = 12


@dataclass(frozen=True)
class Analysis:
    power: Floats
    timing: Timing
    pitch: Floats  # in semitones for each frame of `power`, NaN where unvoiced


@dataclass(frozen=True)
class Features:
    steps: Floats  # encoder states and pitch, every 80 ms
    summary: Floats  # their statistics over the window


def analyse(samples: Samples) -> Analysis | None:
    """None where no sound lasts longer than a click."""
    power = mel_power(levelled(samples))
    found = timing(power)
    if found is None:
        return None
    pitch = np.repeat(semitones(pitch_contour(samples)[1]), FRAME_RATE // PITCH_RATE)
    pitch = np.pad(pitch, (0, len(power)), constant_values=np.nan)[: len(power)]
    return Analysis(power, found, np.where(found.sounding(), pitch, np.float32(np.nan)))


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
