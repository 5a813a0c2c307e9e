"""A clip's spectrum, pauses and pitch, on one grid of frames."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from aeq_bench_dataset.files.audio import Samples

from .pitch import PITCH_RATE, pitch_contour, semitones
from .spectrum import FRAME_RATE, Floats, levelled, mel_power
from .timing import Timing, timing


@dataclass(frozen=True)
class Analysis:
    power: Floats
    timing: Timing
    pitch: Floats  # in semitones for each frame of `power`, NaN where unvoiced


def analyse(samples: Samples) -> Analysis | None:
    """None where no sound lasts longer than a click."""
    power = mel_power(levelled(samples))
    found = timing(power)
    if found is None:
        return None
    pitch = np.repeat(semitones(pitch_contour(samples)[1]), FRAME_RATE // PITCH_RATE)
    pitch = np.pad(pitch, (0, len(power)), constant_values=np.nan)[: len(power)]
    return Analysis(power, found, np.where(found.sounding(), pitch, np.float32(np.nan)))
