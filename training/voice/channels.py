"""Other rooms, microphones and codecs for a clip. None of them changes how it was spoken."""

from __future__ import annotations

import io

import numpy as np
import soundfile
import soxr
from numpy.random import Generator
from scipy import signal

from aeq_bench_dataset.files.audio import SPEECH_RATE, Samples
from aeq_metric.listening.acoustics.spectrum import levelled

_STFT = {"nperseg": 512, "noverlap": 384}


def rerecorded(samples: Samples, chance: Generator) -> Samples:
    # In the corpora, quiet tones are the noisy ones. Cleaning some clips and dirtying others hides that.
    for effect, share in (
        (denoised, 0.45),
        (_reverberant, 0.25),
        (_compressed, 0.3),
        (coloured, 0.9),
        (noisy, 0.3),
        (_band_limited, 0.3),
        (_opus, 0.1),
    ):
        if chance.random() < share:
            samples = effect(samples, chance)
    return levelled(samples.astype(np.float32))


def transmitted(samples: Samples, chance: Generator) -> Samples:
    """Through a telephone's band, a codec, or both."""
    way = chance.integers(4)
    if way < 2:
        samples = soxr.resample(soxr.resample(samples, SPEECH_RATE, 8000), 8000, SPEECH_RATE)
    if way == 3:
        return _coded(samples, "MP3", "MPEG_LAYER_III", chance.uniform(0.7, 0.95))
    return _opus(samples, chance) if way > 0 else samples


def filtered(samples: Samples, hertz: np.ndarray, decibels: np.ndarray) -> Samples:
    size = 1 << len(samples).bit_length()
    gains = 10 ** (np.interp(np.fft.rfftfreq(size, 1 / SPEECH_RATE), hertz, decibels) / 20)
    return np.fft.irfft(np.fft.rfft(samples, size) * gains, size)[: len(samples)].astype(np.float32)


def coloured(samples: Samples, chance: Generator) -> Samples:
    slope = np.linspace(-1, 1, 9) * chance.normal(0, 6)
    return filtered(samples, np.geomspace(70, 8000, 9), chance.normal(0, 3.5, 9) + slope)


def noise(length: int, chance: Generator) -> Samples:
    """Anything from white to brown, with an RMS of 1."""
    slope = np.arange(9) * -chance.uniform(0, 5) + chance.normal(0, 2, 9)
    made = filtered(chance.standard_normal(length, np.float32), np.geomspace(40, 8000, 9), slope)
    return made / made.std()


def noisy(samples: Samples, chance: Generator, decibels: tuple[float, float] = (12, 40)) -> Samples:
    return samples + noise(len(samples), chance) * samples.std() * 10 ** (-chance.uniform(*decibels) / 20)


def denoised(samples: Samples, chance: Generator) -> Samples:
    """Spectral subtraction of the steady noise, and of some of the room's echo."""
    from scipy.ndimage import uniform_filter

    spectra = signal.stft(samples, **_STFT)[2]
    power = uniform_filter(np.abs(spectra) ** 2, 3).clip(1e-20)
    steady = np.percentile(power, 15, axis=1, keepdims=True) * chance.uniform(2, 5)
    echo = np.roll(power, 7, axis=1) * chance.uniform(0, 0.25)
    gains = np.maximum(1 - (steady + echo) / power, chance.uniform(0.03, 0.2))
    return signal.istft(spectra * gains, **_STFT)[1][: len(samples)]


def whispered(samples: Samples, chance: Generator) -> Samples:
    """Noise under the speech's own spectral envelope."""
    from scipy.ndimage import gaussian_filter1d

    envelope = gaussian_filter1d(np.abs(signal.stft(samples, **_STFT)[2]), 5, axis=0)
    breath = signal.stft(chance.standard_normal(len(samples)), **_STFT)[2]
    made = signal.istft(envelope * breath, **_STFT)[1][: len(samples)]
    return filtered(made, np.array([200, 900]), np.array([-chance.uniform(0, 25), 0]))


def _reverberant(samples: Samples, chance: Generator) -> Samples:
    length = int(chance.uniform(0.1, 0.6) * SPEECH_RATE)
    response = chance.standard_normal(length) * np.logspace(0, -3, length)
    response *= 10 ** (-chance.uniform(0, 14) / 20) / np.linalg.norm(response)
    response[0] = 1
    return signal.fftconvolve(samples, response)[: len(samples)]


def _compressed(samples: Samples, chance: Generator) -> Samples:
    envelope = np.sqrt(np.abs(signal.fftconvolve(samples**2, np.hanning(1600), "same")))
    return samples * (envelope / envelope.max() + 0.08) ** -chance.uniform(0.2, 0.7)


def _band_limited(samples: Samples, chance: Generator) -> Samples:
    top, bottom = chance.choice([3700, 3700, 5200, 7000]), chance.choice([1, 1, 100, 250])
    return filtered(samples, np.array([bottom / 2, bottom, top, top + 300]), np.array([-30, 0, 0, -90]))


def _opus(samples: Samples, chance: Generator) -> Samples:
    return _coded(samples, "OGG", "OPUS", chance.uniform(0.93, 0.99))  # about 24 down to 8 kbit/s


def _coded(samples: Samples, container: str, codec: str, level: float) -> Samples:
    coded = io.BytesIO()
    soundfile.write(
        coded, 0.8 * levelled(samples), SPEECH_RATE, codec, format=container, compression_level=level
    )
    return soundfile.read(io.BytesIO(coded.getvalue()), dtype="float32")[0]
