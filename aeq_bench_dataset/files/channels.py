"""Whether a recording's channels hold different speech, as those of a recorded call do."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import soxr
from numpy.typing import NDArray

# Frames of 64 ms of telephone band: long enough that a room's delays between microphones fall inside one.
RATE, FRAME = 8_000, 512
# A channel whose loudest frame is 35 dB under another's holds a noise floor.
FAINT = 10 ** (-35 / 20)
# Speech rises and falls; noise and hum stay within this ratio of their quieter frames.
STEADY = 2.0
# The cosine between two channels' spectrograms: up to 0.35 for two speakers, and over 0.7 for one in a room.
ALIKE = 0.55
# One voice keeps its balance between the channels. This ratio between its extremes (20 dB) means turn-taking.
SHIFT = 10.0


def differ(channels: Iterable[tuple[NDArray[np.float32], int]]) -> bool:
    """Each channel's samples and rate."""
    spectra = [_spectrogram(samples, rate) for samples, rate in channels]
    levels = [np.linalg.norm(spectrum, axis=1) for spectrum in spectra]
    floor = FAINT * max(level.max() for level in levels)
    speaking = [
        spectrum / np.linalg.norm(spectrum)
        for spectrum, level in zip(spectra, levels, strict=True)
        if level.max() > max(floor, STEADY * np.quantile(level, 0.2))
    ]
    return any(
        np.vdot(speaking[0], other) < ALIKE or _take_turns(speaking[0], other) for other in speaking[1:]
    )


def _take_turns(*spectra: NDArray[np.float32]) -> bool:
    """It shows also where one speaker is much the louder, or is heard in both channels."""
    one, other = (np.linalg.norm(spectrum, axis=1) for spectrum in spectra)
    one, other = (np.maximum(level / level.max(), FAINT**2) for level in (one, other))
    low, high = np.quantile((one / other)[np.maximum(one, other) > FAINT], (0.15, 0.85))
    return bool(high > SHIFT * low)


def _spectrogram(samples: NDArray[np.float32], rate: int) -> NDArray[np.float32]:
    band = soxr.resample(np.nan_to_num(samples, posinf=0, neginf=0), rate, RATE)
    frames = np.pad(band, (0, FRAME - len(band) % FRAME)).reshape(-1, FRAME)
    # Without the two lowest bins, where an offset lies.
    return np.abs(np.fft.rfft(frames * np.hanning(FRAME))[:, 2:]).astype(np.float32)
