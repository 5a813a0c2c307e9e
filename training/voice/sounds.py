"""Sounds that are not speech, as a broken synthesiser or an open microphone gives them."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator
from scipy import signal

from aeq_bench_dataset.files.audio import SPEECH_RATE, Samples

from .channels import coloured, filtered, noise, noisy


def not_speech(chance: Generator) -> Samples:
    times = np.arange(int(np.exp(chance.uniform(np.log(0.2), np.log(4))) * SPEECH_RATE)) / SPEECH_RATE
    sources = (_noise, _noise, _tone, _tone, _tune, _tune, _clicks)
    made = sum(
        _unit(sources[chance.integers(len(sources))](times, chance) * _envelope(times, chance))
        for _ in range(chance.choice([1, 1, 1, 2, 3]))
    )
    samples = np.asarray(made, np.float32)
    samples = coloured(samples, chance) if chance.random() < 0.5 else samples
    return noisy(samples, chance, (5, 50)) if chance.random() < 0.4 else samples


def _unit(samples: np.ndarray) -> np.ndarray:
    return samples / (samples.std() + 1e-9)


def _envelope(times: np.ndarray, chance: Generator) -> np.ndarray:
    """Steady, or swelling and stopping at about the rate of syllables."""
    wave = np.sin(2 * np.pi * chance.uniform(0.7, 8) * times)
    knots = np.arange(0, 5, chance.uniform(0.05, 0.3))
    wandering = np.interp(times, knots, chance.random(len(knots)) ** 2)
    steady = np.ones_like(times)
    return (steady, steady, 1 + wave * chance.uniform(0.4, 1), wave >= 0, wandering)[chance.integers(5)]


def _noise(times: np.ndarray, chance: Generator) -> np.ndarray:
    made = noise(len(times), chance)
    return filtered(made, np.geomspace(60, 8000, 10), chance.normal(0, chance.choice([0, 4, 14]), 10))


def _timbre(hertz: np.ndarray, chance: Generator) -> np.ndarray:
    phase = 2 * np.pi * np.cumsum(hertz) / SPEECH_RATE
    kind = chance.integers(5)
    if kind < 3:
        return (np.sin, signal.square, signal.sawtooth)[kind](phase)
    partials = np.arange(1, chance.integers(3, 16))
    return (chance.random(len(partials)) / partials) @ np.sin(np.outer(partials, phase))


def _tone(times: np.ndarray, chance: Generator) -> np.ndarray:
    """A hum, a beep, a sweep or a siren."""
    start = chance.choice(
        [50, 60, chance.uniform(90, 300), chance.uniform(90, 300), chance.uniform(300, 4000)]
    )
    sweep = chance.choice([0, 0, chance.normal(0, 2)]) * times / times[-1]
    vibrato = chance.choice([0, chance.uniform(0, 0.4)]) * np.sin(2 * np.pi * chance.uniform(0.4, 7) * times)
    return _timbre((start * 2 ** (sweep + vibrato)).clip(30, 7000), chance)


def _tune(times: np.ndarray, chance: Generator) -> np.ndarray:
    beats = times / chance.uniform(0.1, 0.6)
    notes = chance.uniform(100, 700) * 2 ** (chance.integers(0, 13, 50) / 12)
    chord = (1, 1.26, 1.5)[: chance.choice([1, 1, 2, 3])]
    played = sum(_timbre(notes[beats.astype(int)] * ratio, chance) for ratio in chord)
    return played * np.exp(-chance.uniform(0, 5) * (beats % 1))


def _clicks(times: np.ndarray, chance: Generator) -> np.ndarray:
    rate = np.exp(chance.uniform(np.log(2), np.log(150)))
    regular = np.arange(len(times)) % int(SPEECH_RATE / rate) == 0
    hits = regular if chance.random() < 0.5 else chance.random(len(times)) < rate / SPEECH_RATE
    length = int(np.exp(chance.uniform(0, np.log(4000))))
    knock = _noise(times[:4000], chance)[:length]
    return signal.fftconvolve(hits.astype(float), knock * np.logspace(0, -2, len(knock)))[: len(times)]
