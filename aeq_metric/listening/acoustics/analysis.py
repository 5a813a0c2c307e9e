"""A clip's spectrum, pauses and pitch, on one grid of frames."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from aeq_bench_dataset.files.audio import SPEECH_RATE, Samples

from .pitch import PITCH_RATE, pitch_contour, semitones
from .spectrum import FRAME_RATE, Floats, levelled, mel_power
from .timing import Timing, timing

# Of the peak: 60 dB down.
SILENCE = 1e-3
# No word is shorter.
MIN_SECONDS = 0.1


@dataclass(frozen=True)
class Analysis:
    power: Floats
    timing: Timing
    pitch: Floats  # in semitones for each frame of `power`, NaN where unvoiced


def why_no_sound(samples: Samples) -> str | None:
    """Why there is nothing to analyse, if there is not."""
    if not len(samples):
        return "the audio is empty"
    if not np.isfinite(samples).all():
        return "the audio holds NaN or infinite samples"
    return "the audio is silent" if samples.min() == samples.max() else None


def analyse(samples: Samples) -> Analysis | None:
    """None where no sound lasts longer than a click."""
    if len(samples) < MIN_SECONDS * SPEECH_RATE:
        return None
    samples = _without_silent_ends(samples)
    power = mel_power(levelled(samples))
    found = timing(power)
    if found is None:
        return None
    pitch = np.repeat(semitones(pitch_contour(samples)[1]), FRAME_RATE // PITCH_RATE)
    pitch = np.pad(pitch, (0, len(power)), constant_values=np.nan)[: len(power)]
    return Analysis(power, found, np.where(found.sounding(), pitch, np.float32(np.nan)))


def _without_silent_ends(samples: Samples) -> Samples:
    """Cut to the sample, so that the frames fall on the same sounds however much silence there was."""
    sizes = np.abs(samples)
    audible = sizes >= sizes.max() * SILENCE
    kept = samples[audible.argmax() : len(samples) - audible[::-1].argmax()]
    return np.pad(kept, SPEECH_RATE // 10, mode="edge")
