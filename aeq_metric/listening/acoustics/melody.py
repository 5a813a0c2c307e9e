"""The level and range of a voice's pitch, clear of the tracker's errors."""

from __future__ import annotations

import numpy as np

from .analysis import Analysis
from .spectrum import Floats, speech_power
from .timing import Indices

# A range needs a syllable's worth of voiced frames.
MIN_VOICED = 10
# Pitch counts in frames within this many dB of a window's loudest: vowels, and not echo, hum or creak.
VOWEL_RANGE_DB = 20.0
# In semitones. No voice glides further than JUMP between two frames, and a piece of contour that never
# comes within STRAY of the voice's level is an octave error.
JUMP, STRAY = 3.0, 7.5
# The statistics of an ordinary contour, which stand in where a whisper has none.
UNVOICED = np.array([9, *np.log([7, 1.1, 1.9, 3.1, 5.5, 0.15, 0.33, 0.65])], np.float32)


def melody(analysis: Analysis, windows: list[Indices]) -> dict[str, float]:
    """Empty without pitch. The range is that within a window: a drift between flat phrases is not melody."""
    contours = [_trusted(analysis.pitch[window], speech_power(analysis.power[window])) for window in windows]
    ranges = [float(np.ptp(np.percentile(one, (10, 90)))) for one in contours if len(one) >= MIN_VOICED]
    if not ranges:
        return {}
    return {
        "pitch_hz": 100 * 2 ** (float(np.median(np.concatenate(contours))) / 12),
        "pitch_range": float(np.median(ranges)),
        "pitch_range_low": min(ranges),
    }


def contour_statistics(pitch: Floats, power: Floats) -> Floats:
    """Of one window, in semitones or their logs: level, range, how far it strays and how fast it glides."""
    trusted = _trusted(pitch, speech_power(power))
    glides = np.abs(np.diff(pitch[::2]))
    glides = glides[glides < JUMP]
    if min(len(trusted), 2 * len(glides)) < MIN_VOICED:
        return UNVOICED
    low, level, high = np.percentile(trusted, (10, 50, 90))
    strays = np.percentile(np.abs(pitch[~np.isnan(pitch)] - level), (25, 50, 75, 95))
    spans = (high - low + 1, *(strays + 0.3), *(np.percentile(glides, (25, 50, 75)) + 0.03))
    return np.array([level, *np.log(spans)], np.float32)


def _trusted(pitch: Floats, power: Floats) -> Floats:
    voiced = ~np.isnan(pitch)
    if not voiced.any():
        return pitch[voiced]
    order = np.argsort(pitch[voiced])
    weight = np.cumsum(np.sqrt(power[voiced])[order])
    level = pitch[voiced][order][np.searchsorted(weight, weight[-1] / 2)]
    piece = np.cumsum(~(np.abs(np.diff(pitch, prepend=np.nan)) <= JUMP))
    near = np.isin(piece, piece[np.abs(pitch - level) < STRAY])
    return pitch[voiced & near & (power > power[voiced].max() * 10 ** (-VOWEL_RANGE_DB / 10))]
