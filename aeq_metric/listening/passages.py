"""Which frames of a clip are given to the recogniser, and where it is cut into passages."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ..judges.embedded.voice.spectrum import FRAME_RATE, Floats, speech_power

Indices = NDArray[np.intp]

# Far enough under the loudest vowel to keep a sentence that is 30 dB softer than the one before.
SILENT_DB = 55.0
# Speech rises and falls by more than this within half a second, even under noise as loud as itself.
# Hiss, hum and tones do not.
STEADY_DB, STEADY_FRAMES = 5.0, FRAME_RATE // 2
# A click or a pop is over sooner than the shortest syllable.
SOUND_FRAMES = 7
# Kept on either side of a sound, so no pause is longer than twice this and no soft consonant is lost.
MARGIN_FRAMES = 20
# Whisper's window is 30 s. It skips sentences less often in shorter ones, which also cost less.
LONGEST_FRAMES = 20 * FRAME_RATE
# The span over which a cut is quiet: longer than the closure of a stop consonant inside a word.
CUT_FRAMES = 21


def without_silence(power: Floats) -> Floats:
    """The frames in and near sound. Whisper would put words into the rest."""
    from scipy.ndimage import maximum_filter1d, median_filter, minimum_filter1d

    level = median_filter(_decibels(power), 2 * SOUND_FRAMES - 1, mode="nearest")
    # Steady sound is level on at least one side of each of its frames, also where it starts and stops.
    swing = maximum_filter1d(level, STEADY_FRAMES) - minimum_filter1d(level, STEADY_FRAMES)
    steady = maximum_filter1d(swing < STEADY_DB, STEADY_FRAMES)
    above_floor = level > minimum_filter1d(level, 4 * STEADY_FRAMES) + STEADY_DB
    sound = (level > level.max() - SILENT_DB) & above_floor & ~steady
    sound = minimum_filter1d(sound, SOUND_FRAMES)
    return power[maximum_filter1d(sound, SOUND_FRAMES + 2 * MARGIN_FRAMES)]


def passages(power: Floats) -> list[Floats]:
    """Pieces that each fit the recogniser's window."""
    if len(power) <= LONGEST_FRAMES:
        return [power] if len(power) else []
    return [passage for half in halves(power) for passage in passages(half)]


def halves(power: Floats) -> tuple[Floats, Floats]:
    """Cut at the deepest pause in the middle half."""
    from scipy.ndimage import uniform_filter1d

    level = _decibels(power)
    level = uniform_filter1d(np.maximum(level, level.max() - SILENT_DB), CUT_FRAMES)
    quarter = len(power) // 4
    middle = level[quarter : len(power) - quarter]
    # Among equally deep pauses the most central one wins.
    cut = quarter + int(np.argmin(middle + np.abs(np.linspace(-1, 1, len(middle)))))
    return power[:cut], power[cut:]


def _decibels(power: Floats) -> Floats:
    return np.asarray(10 * np.log10(speech_power(power) + 1e-20))
