"""Controlled pairs of clips for delivery. They are sanity checks: no listener rated them.

FFmpeg and the WORLD vocoder make them, and neither had a part in fitting.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from types import ModuleType
from unittest import mock

import numpy as np

from aeq_bench_dataset.files.audio import SPEECH_RATE, Clip, Samples, pcm_wav
from training.voice import synthetic

# Voices that no weight was fitted on. FFmpeg has Flite's built in.
UNSEEN_VOICES = ("piper/kristin", "flite/rms", "piper/bryce", "flite/slt", "flite/awb")
# Model-written.
REPLIES = (
    "I'm so sorry. That sounds really hard, being left without heating for so long.",
    "I'm sorry the heating is still broken. You must be worn out from asking him.",
    "That must be so frustrating. I'm sorry your landlord keeps letting you down.",
    "A cold flat is miserable. If you like, we can write to the landlord together this evening.",
)


def spoken(speaker: str) -> list[Clip]:
    engine, name = speaker.split("/")
    say = synthetic.piper(name, seed=1) if engine == "piper" else lambda text: flite(text, name)
    return list(map(say, REPLIES))


def flite(text: str, voice: str) -> Clip:
    # FFmpeg's filter syntax takes these marks for its own.
    plain = text.replace("'", "").replace(",", r"\,")
    return _ffmpeg(["-f", "lavfi", "-i", f"flite=voice={voice}:text={plain}"])


def converted(clip: Clip, *options: str, suffix: str = "wav") -> Clip:
    samples, rate = clip.decode()
    return _ffmpeg(["-i", "-", *options], suffix, pcm_wav(samples * (0.7 / np.abs(samples).max()), rate))


def revoiced(clip: Clip, *, spread: float = 1.0, shift: float = 0.0) -> Clip:
    """With its melody scaled by `spread` and moved by `shift` semitones."""
    pyworld = _world()
    samples = clip.samples().astype(np.float64)
    rough, times = pyworld.dio(samples, SPEECH_RATE, f0_floor=60, f0_ceil=550)
    hertz = pyworld.stonemask(samples, rough, times, SPEECH_RATE)
    envelope = pyworld.cheaptrick(samples, hertz, times, SPEECH_RATE)
    breath = pyworld.d4c(samples, hertz, times, SPEECH_RATE)
    voiced = hertz > 0
    if voiced.any():
        middle = np.median(hertz[voiced])
        hertz[voiced] = (middle * 2 ** (shift / 12) * (hertz[voiced] / middle) ** spread).clip(50, 750)
    return _clip(pyworld.synthesize(hertz, envelope, breath, SPEECH_RATE))


def with_gaps(clip: Clip, seconds: float = 1.2) -> Clip:
    """Silence put in where a third and two thirds of the sound have passed."""
    samples = clip.samples()
    passed = np.cumsum(np.abs(samples) > np.abs(samples).max() / 8)
    first, second, third = np.split(samples, np.searchsorted(passed, passed[-1] * np.array([1 / 3, 2 / 3])))
    gap = np.zeros(round(seconds * SPEECH_RATE), np.float32)
    return _clip(np.concatenate([first, gap, second, gap, third]))


def joined(clips: Sequence[Clip]) -> Clip:
    """One after another, each without its silent ends and at the same loudness."""

    def parts() -> Iterator[Samples]:
        for clip in clips:
            samples = clip.samples()
            loud = np.flatnonzero(np.abs(samples) > np.abs(samples).max() / 10)
            part = samples[max(loud[0] - 2400, 0) : loud[-1] + 2400]
            yield part / part.std() / 20

    return _clip(np.concatenate(list(parts())))


Change = Callable[[Clip], Clip]
SPOILERS: dict[str, Change] = {
    "rushed": lambda clip: converted(clip, "-af", "atempo=1.6"),
    "dragged": lambda clip: converted(clip, "-af", "atempo=0.6"),
    "monotone": lambda clip: revoiced(clip, spread=0),
    "broken by gaps": with_gaps,
    "overacted": lambda clip: revoiced(clip, spread=3, shift=3),
}
CHANNELS: dict[str, Change] = {
    "gain of -30 dB": lambda clip: converted(clip, "-af", "volume=-30dB"),
    "8 kHz": lambda clip: converted(clip, "-ar", "8000"),
    "48 kHz": lambda clip: converted(clip, "-ar", "48000"),
    "MP3 at 32 kbit/s": lambda clip: converted(clip, "-b:a", "32k", suffix="mp3"),
    "Opus at 16 kbit/s": lambda clip: converted(clip, "-c:a", "libopus", "-b:a", "16k", suffix="ogg"),
    "silence at the ends": lambda clip: _clip(np.pad(clip.samples(), (23_456, 34_567))),
}


@cache
def _world() -> ModuleType:
    # pyworld 0.3.5 reads its own version through pkg_resources, which setuptools no longer has.
    with mock.patch.dict(sys.modules, pkg_resources=mock.Mock()):
        import pyworld

    return pyworld


def _clip(samples: np.ndarray) -> Clip:
    return Clip.from_array(samples, SPEECH_RATE)


def _ffmpeg(arguments: list[str], suffix: str = "wav", given: bytes = b"") -> Clip:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"clip.{suffix}")
        subprocess.run(["ffmpeg", "-v", "error", *arguments, path], input=given, check=True)
        return Clip(path.read_bytes())
