"""Listens to one clip by itself: is it speech, in what tone, and with what pace, melody and pauses?"""

from __future__ import annotations

import hashlib
from functools import cache

import numpy as np

from aeq_bench_dataset.files.audio import SPEECH_RATE, Samples

from ....listening.acoustics.analysis import analyse, why_no_sound
from ....listening.acoustics.melody import melody
from ....listening.acoustics.spectrum import FRAME_RATE, Floats
from ....listening.hearing import DECIMALS, Hearing, rounded
from ....listening.whisper.checkpoint import REVISION
from . import table, tones, weights
from .features import features

# Raise it with any change of code in this package that can move a value.
LOGIC_VERSION = 6
# A clip holds speech if this share of its windows seems to, or any one beyond doubt (a logit).
SPEECH_SHARE, SURELY_SPEECH = 0.25, 4.0


@cache
def revision() -> str:
    rules = repr([value for name, value in vars(table).items() if name.isupper()]).encode()
    digest = hashlib.sha256(weights.OPEN.read_bytes() + weights.RATED.read_bytes() + rules).hexdigest()
    return f"whisper-base@{REVISION[:8]}+weights@{digest[:8]}+v{LOGIC_VERSION}"


def hear(samples: Samples) -> Hearing:
    """From mono samples at 16 kHz, of any gain and length."""
    seconds = round(len(samples) / SPEECH_RATE, DECIMALS)
    if (why := why_no_sound(samples)) or not (analysis := analyse(samples)):
        return Hearing(seconds, why or "the audio is not speech: no sound in it lasts as long as a syllable")
    windows = analysis.timing.windows()
    encoded = np.array([features(analysis, window) for window in windows])
    speech = weights.read(encoded, "speech")[:, 0]
    if (spoken := speech > 0).mean() < SPEECH_SHARE and speech.max() < SURELY_SPEECH:
        return Hearing(seconds, "the audio is not speech: it sounds like noise, a hum or tones")
    encoded, windows = encoded[spoken], [windows[at] for at in np.flatnonzero(spoken)]
    measures = melody(analysis, windows) | analysis.timing.measures() | _manner(encoded)
    measures |= {"spoken_seconds": sum(map(len, windows)) / FRAME_RATE, "noise_share": 1 - spoken.mean()}
    hearing = Hearing(
        seconds,
        speech_seconds=min(seconds, round(analysis.timing.seconds, DECIMALS)),
        measures=rounded(measures),
        tone_scores=weights.read(encoded, "tones").round(DECIMALS).tolist(),
        timbre=weights.read(encoded, "timbre").mean(axis=0).round(DECIMALS).tolist(),
    )
    # The clip may be a user's, whose tones are all as likely.
    return tones.against(hearing, None, prior=0)


def _manner(windows: Floats) -> dict[str, float]:
    """Of the mean window, and of the extreme ones, so that one bad stretch is not averaged away."""
    from scipy.special import expit

    found = {}
    for name in ("liveliness", "naturalness", "syllable_rate", "tempo", "exaggeration", *table.HEARD_FAULTS):
        values = weights.read(windows, name)
        scale = np.exp if name in ("syllable_rate", "tempo", "exaggeration") else expit
        found[name] = scale(values.mean())
        if name in ("tempo", "exaggeration", *table.HEARD_FAULTS):
            found[f"{name}_peak"] = scale(values.max())
    return found | {"tempo_low": np.exp(weights.read(windows, "tempo").min())}
