"""A clip said faster, slower, flatter or wilder. The benchmark makes its pairs with other tools."""

from __future__ import annotations

import numpy as np
import soxr
from scipy import signal

from aeq_bench_dataset.files.audio import SPEECH_RATE, Samples


def resampled(samples: Samples, speed: float) -> Samples:
    """As a tape played at another speed: a smaller or larger speaker, too."""
    return soxr.resample(samples, SPEECH_RATE * speed, SPEECH_RATE)


def vocoded(samples: Samples, tempo: float) -> Samples:
    """Another tempo by a phase vocoder, whose flaws are not those of overlap-add."""
    spectra = signal.stft(samples, nperseg=512, noverlap=384)[2]
    at = np.arange(0, spectra.shape[1] - 1, tempo).astype(int)
    phases = np.cumsum(np.angle(spectra[:, at + 1]) - np.angle(spectra[:, at]), axis=1)
    stretched = np.abs(spectra[:, at + 1]) * np.exp(1j * (phases + np.angle(spectra[:, :1])))
    return signal.istft(stretched, nperseg=512, noverlap=384)[1].astype(np.float32)


def reshaped(samples: Samples, *, tempo: float = 1.0, spread: float = 1.0, shift: float = 0.0) -> Samples:
    """By Praat's overlap-add: the melody scaled by `spread` and moved by `shift` semitones."""
    import parselmouth
    from parselmouth.praat import call, run

    run("random_initializeWithSeedUnsafelyButPredictably(0)")
    sound = parselmouth.Sound(samples.astype(np.float64), SPEECH_RATE)
    manipulation = call(sound, "To Manipulation", 0.01, 65, 550)
    melody = call(manipulation, "Extract pitch tier")
    points = call(melody, "Get number of points")
    if points:
        middle = np.median([call(melody, "Get value at index", at + 1) for at in range(0, points, 5)])
        call(
            melody,
            "Formula",
            f"min(700, max(55, {middle * 2 ** (shift / 12)} * (self / {middle}) ^ {spread}))",
        )
        call([melody, manipulation], "Replace pitch tier")
    durations = call("Create DurationTier", "tempo", 0, sound.duration)
    call(durations, "Add point", 0, 1 / tempo)
    call([durations, manipulation], "Replace duration tier")
    return call(manipulation, "Get resynthesis (overlap-add)").values[0].astype(np.float32)
