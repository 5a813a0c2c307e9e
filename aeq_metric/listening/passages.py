"""Which parts of a clip are given to the recogniser, and where it is cut into passages."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from aeq_bench_dataset.files.audio import Samples

from .acoustics.spectrum import FRAME_RATE, HOP, Floats, levelled, mel_power, speech_power

# Far enough under the loudest vowel to keep a sentence that is 30 dB softer than the one before.
SILENT_DB = 55.0
# Within two seconds speech rises and falls by more than this below or above 1 kHz, even under noise as loud
# as itself. Hiss, hum and tones do not.
STEADY_DB, STEADY_FRAMES, STEADY_BANDS = 5.0, 2 * FRAME_RATE, (slice(2, 26), slice(26, 59))
# A click or a pop is over sooner than the shortest syllable.
SOUND_FRAMES = 7
# Kept on either side of a sound, so no pause is longer than twice this and no soft consonant is lost.
MARGIN_FRAMES = 20
# Whisper skips a sentence that is much softer than its neighbour. One this far down is raised to that level.
SOFT_DB = 12.0
# Whisper's window is 30 s. Attention costs less in a shorter one.
LONGEST_SECONDS = 20
# A cut is quiet over both spans: one outlasts a stop consonant, the other tells a full stop from a comma.
CUT_FRAMES = (13, 2 * MARGIN_FRAMES)


@dataclass(frozen=True)
class Passage:
    """A row for each frame of 10 ms."""

    samples: Samples
    power: Floats

    @property
    def seconds(self) -> float:
        return len(self.power) / FRAME_RATE

    def halves(self) -> tuple[Passage, Passage]:
        """Cut at the deepest pause in the middle half."""
        level = _decibels(speech_power(self.power))
        level = np.maximum(level, level.max() - SILENT_DB)
        level = np.mean([scipy.ndimage.uniform_filter1d(level, span) for span in CUT_FRAMES], axis=0)
        quarter = len(level) // 4
        middle = level[quarter : len(level) - quarter]
        # Among equally deep pauses the most central one wins.
        cut = quarter + int(np.argmin(middle + np.abs(np.linspace(-1, 1, len(middle)))))
        return Passage(self.samples[:cut], self.power[:cut]), Passage(self.samples[cut:], self.power[cut:])


def passages(samples: Samples) -> list[Passage]:
    """All the sound of a clip, in pieces that fit the window. Whisper would put words into the rest."""
    power = mel_power(levelled(samples))
    kept = _near_sound(power)
    if not kept.any():
        return []
    frames = np.pad(samples, (0, -len(samples) % HOP)).reshape(-1, HOP)
    return _fitting(Passage(frames[kept], _evened(power[kept])))


def _fitting(passage: Passage) -> list[Passage]:
    if passage.seconds <= LONGEST_SECONDS:
        return [passage]
    return [piece for half in passage.halves() for piece in _fitting(half)]


def _near_sound(power: Floats) -> NDArray[np.bool_]:
    level = _envelope(speech_power(power))
    steady = np.ones(len(power), bool)
    for bands in STEADY_BANDS:
        # Beside a pure tone the other band holds only rounding noise.
        band = np.maximum(_envelope(power[:, bands].mean(axis=1)), level - SILENT_DB)
        highest = scipy.ndimage.maximum_filter1d(band, STEADY_FRAMES, mode="constant", cval=np.inf)
        steady &= highest - scipy.ndimage.minimum_filter1d(band, STEADY_FRAMES) < STEADY_DB
    sound = (level > level.max() - SILENT_DB) & ~scipy.ndimage.maximum_filter1d(steady, STEADY_FRAMES)
    lasting = scipy.ndimage.minimum_filter1d(sound, SOUND_FRAMES)
    return np.asarray(scipy.ndimage.maximum_filter1d(lasting, SOUND_FRAMES + 2 * MARGIN_FRAMES))


def _evened(power: Floats) -> Floats:
    # Closing bridges the pauses, and keeps a drop in level where it is.
    level = scipy.ndimage.grey_closing(_envelope(speech_power(power)), STEADY_FRAMES + 1)
    gain = np.clip(level.max() - SOFT_DB - level, 0, SILENT_DB / 2)
    return np.asarray(power * 10 ** (gain[:, None] / 10), np.float32)


def _envelope(power: Floats) -> Floats:
    """In decibels, without clicks."""
    return np.asarray(scipy.ndimage.median_filter(_decibels(power), 2 * SOUND_FRAMES - 1, mode="nearest"))


def _decibels(power: Floats) -> Floats:
    return np.asarray(10 * np.log10(power + 1e-20))
