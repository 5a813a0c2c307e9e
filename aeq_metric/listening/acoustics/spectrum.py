"""The mel spectrum of a clip, and the form of it that the encoder is given."""

from __future__ import annotations

from functools import cache

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from aeq_bench_dataset.files.audio import SPEECH_RATE, Samples

Floats = NDArray[np.float32]

# Whisper's own analysis: 80 bands, 25 ms frames, 10 ms apart.
BANDS, FRAME, HOP = 80, 400, 160
FRAME_RATE = SPEECH_RATE // HOP
# About 110 to 3,500 Hz: above mains hum, and within what an 8 kHz recording keeps.
SPEECH_BANDS = slice(2, 59)
# Frames analysed at once, which bounds the memory that a long clip takes.
BLOCK = 2048
# Mean band power of read speech at about -23 dB of full scale, a level that Whisper knows well.
REFERENCE_POWER = 0.1
# Each band is floored this many dB under that mean, in the shape of speech's own spectrum. Noise and a
# codec's gaps then look alike, so a clean recording is not taken for a loud, and therefore angry, speaker.
FLOOR_DB = np.interp(np.arange(BANDS), (14, BANDS - 1), (23, 44))


def levelled(samples: Samples) -> Samples:
    """Scaled to a peak of 1, so that no gain can overflow or vanish when squared."""
    peak = max(float(samples.max(initial=0)), -float(samples.min(initial=0)))
    return np.divide(samples, np.float32(peak or 1), dtype=np.float32)


def frames(samples: Samples, size: int, hop: int) -> Floats:
    """A view with one row for each hop, centred on its start."""
    padded = np.pad(samples, size // 2, mode="edge")
    return sliding_window_view(padded, size)[::hop][: -(-len(samples) // hop)]


def power_spectra(rows: Floats, size: int) -> Floats:
    """Of rows with their offset removed, under a Hann window."""
    window = np.hanning(rows.shape[1] + 1)[:-1].astype(np.float32)
    spectra = scipy.fft.rfft((rows - rows.mean(axis=1, keepdims=True)) * window, size)
    return np.asarray(spectra.real**2 + spectra.imag**2)


def mel_power(samples: Samples) -> Floats:
    """Power by frame and band."""
    rows = frames(samples, FRAME, HOP)
    return np.concatenate(
        [power_spectra(rows[at : at + BLOCK], FRAME) @ _mel_filters() for at in range(0, len(rows), BLOCK)]
    )


def speech_power(power: Floats) -> Floats:
    return np.asarray(power[:, SPEECH_BANDS].mean(axis=1))


def log_mel(power: Floats) -> Floats:
    """One window on Whisper's scale, whatever its loudness."""
    relative = power / max(float(speech_power(power).mean()), 1e-20)
    floored = REFERENCE_POWER * (relative + 10 ** (-FLOOR_DB / 10))
    return np.asarray((np.log10(floored) + 4) / 4, dtype=np.float32)


@cache
def _mel_filters() -> scipy.sparse.csr_array:
    from transformers.audio_utils import mel_filter_bank

    filters = mel_filter_bank(FRAME // 2 + 1, BANDS, 0, SPEECH_RATE / 2, SPEECH_RATE, "slaney", "slaney")
    # Sparse, since the last bit of a dense product depends on how many threads BLAS has.
    return scipy.sparse.csr_array(filters, dtype=np.float32)
