"""Which frames of a clip are given to the recogniser, and where it is cut into passages."""

from __future__ import annotations

import numpy as np

from ..judges.embedded.voice.spectrum import FRAME_RATE, Floats, speech_power

# Far enough under the loudest vowel to keep a sentence that is 30 dB softer than the one before.
SILENT_DB = 55.0
# Speech rises and falls by more than this within two seconds, even under noise as loud as itself.
# Hiss, hum and tones do not.
STEADY_DB, STEADY_FRAMES = 5.0, 2 * FRAME_RATE
# A click or a pop is over sooner than the shortest syllable.
SOUND_FRAMES = 7
# Kept on either side of a sound, so no pause is longer than twice this and no soft consonant is lost.
MARGIN_FRAMES = 20
# Whisper's window is 30 s. It skips sentences less often in shorter ones, which also cost less.
LONGEST_FRAMES = 20 * FRAME_RATE
# A cut is quiet over both spans: the first outlasts a stop consonant, the second tells a full stop from a comma.
CUT_FRAMES = (13, 2 * MARGIN_FRAMES)


def without_silence(power: Floats) -> Floats:
    """The frames in and near sound. Whisper would put words into the rest."""
    from scipy.ndimage import maximum_filter1d, median_filter, minimum_filter1d

    level = median_filter(_decibels(power), 2 * SOUND_FRAMES - 1, mode="nearest")
    highest = maximum_filter1d(level, STEADY_FRAMES, mode="constant", cval=np.inf)
    steady = maximum_filter1d(highest - minimum_filter1d(level, STEADY_FRAMES) < STEADY_DB, STEADY_FRAMES)
    sound = (level > level.max() - SILENT_DB) & ~steady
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
    level = np.maximum(level, level.max() - SILENT_DB)
    level = np.mean([uniform_filter1d(level, span) for span in CUT_FRAMES], axis=0)
    quarter = len(power) // 4
    middle = level[quarter : len(power) - quarter]
    # Among equally deep pauses the most central one wins.
    cut = quarter + int(np.argmin(middle + np.abs(np.linspace(-1, 1, len(middle)))))
    return power[:cut], power[cut:]


def _decibels(power: Floats) -> Floats:
    return np.asarray(10 * np.log10(speech_power(power) + 1e-20))
