"""Pitch by autocorrelation, with the cheapest path through each frame's candidates (Boersma 1993)."""

from __future__ import annotations

import numpy as np
import scipy
import soxr
from numpy.typing import NDArray

from aeq_bench_dataset.files.audio import SPEECH_RATE, Samples

from .spectrum import BLOCK, Floats, frames, levelled, power_spectra
from .timing import runs

# From a low man's voice to a shriek, in Hz.
LOWEST, HIGHEST = 55.0, 650.0
# Frames of 50 ms, 20 ms apart, at a rate that any recording has.
RATE, FRAME, HOP, FFT_SIZE = 8_000, 400, 160, 576
PITCH_RATE = RATE // HOP
CANDIDATES = 4
# The weights of Boersma's method, near Praat's defaults. On the fitting speakers 96% or more of the
# frames that both call voiced are within three semitones of Praat's.
VOICING, OCTAVE_COST, JUMP_COST, SWITCH_COST = 0.5, 0.03, 0.35, 0.1
# A frame this many dB under the loudest is hum or echo, however periodic.
VOICED_RANGE_DB = 30.0
# A voiced run shorter than 60 ms is more often an error than a vowel.
MIN_RUN = 3


def pitch_contour(samples: Samples) -> tuple[NDArray[np.float64], Floats]:
    """Times in seconds and pitch in Hz, NaN where unvoiced, of mono samples at 16 kHz."""
    finite = np.nan_to_num(np.asarray(samples, np.float32), nan=0, posinf=0, neginf=0)
    if len(finite) < FRAME:
        return np.zeros(0), np.zeros(0, np.float32)
    rows = frames(soxr.resample(levelled(finite), SPEECH_RATE, RATE), FRAME, HOP)
    blocks = [_candidates(rows[at : at + BLOCK]) for at in range(0, len(rows), BLOCK)]
    hertz, strength, energy = (np.concatenate(part) for part in zip(*blocks, strict=True))
    lasting = np.minimum(np.minimum(energy, np.roll(energy, 3)), np.roll(energy, -3))  # not a click's
    possible = (energy > lasting.max() * 10 ** (-VOICED_RANGE_DB / 10)) & (strength.max(axis=1) > VOICING / 2)

    contour = np.full(len(rows), np.nan, np.float32)
    for start, end in zip(*runs(possible), strict=True):
        contour[start:end] = _best_path(hertz[start:end], strength[start:end])
    for start, end in zip(*runs(~np.isnan(contour)), strict=True):
        if end - start < MIN_RUN:
            contour[start:end] = np.nan
    return np.arange(len(contour)) / PITCH_RATE, contour


def semitones(hertz: Floats) -> Floats:
    """Above 100 Hz."""
    return np.asarray(12 * np.log2(hertz / 100), dtype=np.float32)


def _candidates(rows: Floats) -> tuple[Floats, Floats, Floats]:
    """For each frame, its best pitches, how periodic it is at each, and its energy."""
    bins = np.fft.rfftfreq(FFT_SIZE, 1 / RATE)
    # Rumble lies under the band, and codecs and hiss disturb the harmonics over it.
    band = np.interp(bins, (35, 75, 1200, 2500), (0, 1, 1, 0)).astype(np.float32)
    shortest, longest = int(RATE / HIGHEST), int(RATE / LOWEST)
    correlation = scipy.fft.irfft(power_spectra(rows, FFT_SIZE) * band)[:, : longest + 2]
    of_window = scipy.fft.irfft(np.abs(np.fft.rfft(np.hanning(FRAME), FFT_SIZE)) ** 2)[: longest + 2]
    energy = correlation[:, 0]
    scaled = correlation / (energy[:, None] + 1e-20) / (of_window / of_window[0]).astype(np.float32)

    before, at, after = (scaled[:, shortest + step : longest + 1 + step] for step in (-1, 0, 1))
    peak = (at > before) & (at >= after)
    shift = np.where(peak, (after - before) / np.maximum(2 * (2 * at - before - after), 1e-9), 0)
    hertz = np.asarray(RATE / (np.arange(shortest, longest + 1, dtype=np.float32) + shift), np.float32)
    height = np.minimum(at + (after - before) * shift / 4, 1)
    strength = np.where(peak, height + OCTAVE_COST * np.log2(hertz / 150), -1)
    best = np.argpartition(-strength, CANDIDATES, axis=1)[:, :CANDIDATES]
    return np.take_along_axis(hertz, best, 1), np.take_along_axis(strength, best, 1), energy


def _best_path(hertz: Floats, strength: Floats) -> Floats:
    """Viterbi's search. The last state of each frame is "unvoiced"."""
    octaves = np.log2(hertz)
    gains = np.full((len(hertz), CANDIDATES + 1, CANDIDATES + 1), -SWITCH_COST)  # by frame, to, from
    gains[1:, :-1, :-1] = -JUMP_COST * np.abs(octaves[1:, :, None] - octaves[:-1, None, :])
    gains[:, -1, -1] = 0
    gains += np.column_stack([strength, np.full(len(hertz), VOICING)])[:, :, None]

    totals = np.empty((len(hertz), CANDIDATES + 1))
    totals[0] = gains[0, :, -1]
    for frame in range(1, len(hertz)):
        (gains[frame] + totals[frame - 1]).max(axis=1, out=totals[frame])
    came_from = (gains[1:] + totals[:-1, None, :]).argmax(axis=2).tolist()
    path = [int(totals[-1].argmax())]
    for choices in reversed(came_from):
        path.append(choices[path[-1]])
    states = np.column_stack([hertz, np.full(len(hertz), np.nan, np.float32)])
    return np.asarray(states[np.arange(len(hertz)), path[::-1]])
