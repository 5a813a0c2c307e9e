"""Listens to one clip: is it speech, in what tone, and with what pace, melody and pauses?"""

from __future__ import annotations

import hashlib
from functools import cache

import numpy as np

from aeq_bench_dataset.files.audio import SPEECH_RATE, Samples
from aeq_bench_dataset.instance import EMOTIONS

from ....listening.acoustics.analysis import Analysis, analyse
from ....listening.acoustics.melody import melody
from ....listening.acoustics.spectrum import FRAME_RATE, Floats
from ....listening.hearing import Hearing
from . import encoder, heads, top
from .features import Features, features

# Raise it with any change in this package that can move a value.
LOGIC_VERSION = 4
# Windows encoded before the heads read them, which bounds the memory that a long clip takes.
GROUP = 8
# Of the peak: 60 dB down.
SILENCE = 1e-3
# No word is shorter.
MIN_SECONDS = 0.1
# A clip holds speech if this share of its windows seems to, or any one beyond doubt (a logit).
# One doubtful window in minutes of noise is not enough.
SPEECH_SHARE, SURELY_SPEECH = 0.25, 4.0
# Seconds. Real assistants stop for about this long between sentences.
USUAL_PAUSE = 0.6
DECIMALS = 4


@cache
def revision() -> str:
    weights = hashlib.sha256(heads.FILE.read_bytes() + top.FILE.read_bytes()).hexdigest()
    return f"whisper-base@{encoder.REVISION[:8]}+heads@{weights[:8]}+v{LOGIC_VERSION}"


def hear(samples: Samples) -> Hearing:
    """From mono samples at 16 kHz, of any gain and length."""
    seconds = round(len(samples) / SPEECH_RATE, DECIMALS)
    if not len(samples):
        return Hearing(seconds, "the audio is empty")
    if not np.isfinite(samples).all():
        return Hearing(seconds, "the audio holds NaN or infinite samples")
    if samples.min() == samples.max():
        return Hearing(seconds, "the audio is silent")
    analysis = analyse(without_silent_ends(samples)) if seconds >= MIN_SECONDS else None
    if analysis is None:
        return Hearing(seconds, "the audio is not speech: no sound in it lasts as long as a syllable")

    windows = analysis.timing.windows()
    groups = [_read(features(analysis, windows[at : at + GROUP])) for at in range(0, len(windows), GROUP)]
    outputs = {name: np.concatenate([group[name] for group in groups]) for name in groups[0]}
    spoken = outputs["speech"] > 0
    if spoken.mean() < SPEECH_SHARE and outputs["speech"].max() < SURELY_SPEECH:
        return Hearing(seconds, "the audio is not speech: it sounds like noise, a hum or tones")

    outputs = {name: values[spoken] for name, values in outputs.items()}
    odds = np.exp(np.array([outputs[tone] for tone in EMOTIONS], np.float64))
    tones = dict(zip(EMOTIONS, odds / odds.sum(axis=0), strict=True))
    measures = {
        **melody(analysis, [windows[at] for at in np.flatnonzero(spoken)]),
        **_pauses(analysis),
        **_manner(outputs),
        "harsh_peak": (tones["angry"] + tones["disgusted"]).max(),
        "bright_peak": tones["amused"].max(),
        "spoken_seconds": sum(map(len, windows)) / FRAME_RATE * spoken.mean(),
        "noise_share": 1 - spoken.mean(),
    }
    return Hearing(
        seconds,
        speech_seconds=min(seconds, round(analysis.timing.seconds, DECIMALS)),
        voice={tone: round(float(shares.mean()), DECIMALS) for tone, shares in tones.items()},
        measures={name: round(float(value), DECIMALS) for name, value in measures.items()},
    )


def without_silent_ends(samples: Samples) -> Samples:
    """Cut to the sample, so that the frames fall on the same sounds however much silence there was."""
    sizes = np.abs(samples)
    audible = sizes >= sizes.max() * SILENCE
    kept = samples[audible.argmax() : len(samples) - audible[::-1].argmax()]
    return np.pad(kept, SPEECH_RATE // 10, mode="edge")


def _read(windows: list[Features]) -> dict[str, Floats]:
    summaries = np.array([window.summary for window in windows])
    return top.read(summaries, heads.read(windows, heads.shipped()), top.shipped())


def _pauses(analysis: Analysis) -> dict[str, float]:
    pauses = analysis.timing.pauses
    return {
        "pauses": len(pauses),
        "longest_pause": pauses.max(initial=0),
        "pause_share": pauses.sum() / analysis.timing.seconds,
        "long_pause_share": (pauses - USUAL_PAUSE).clip(0).sum() / analysis.timing.seconds,
    }


def _manner(outputs: dict[str, Floats]) -> dict[str, float]:
    """Means over the windows, and the extremes, so that one bad stretch is not averaged away."""
    strength = outputs["strength"].clip(0, 1)
    return {
        "syllable_rate": heads.USUAL_SYLLABLE_RATE * np.exp(outputs["syllable_rate"]).mean(),
        "tempo": np.exp(outputs["tempo"].mean()),
        "tempo_low": np.exp(outputs["tempo"].min()),
        "tempo_peak": np.exp(outputs["tempo"].max()),
        "exaggeration": np.exp(outputs["spread"].mean()),
        "exaggeration_peak": np.exp(outputs["spread"].max()),
        "strength": strength.mean(),
        "strength_peak": strength.max(),
        **{name: 1 / (1 + np.exp(-outputs[name].mean())) for name in top.RATINGS},
    }
