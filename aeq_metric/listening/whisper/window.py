"""A passage as Whisper's 30 s window, at the cost of little more than its own length.

Whisper learnt to stop from the silence that fills its window, and loops when that is left out. But the
silent positions are nearly alike, so a few of them, spread over the window and each given the attention
of all that it stands for, do the work of the rest.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..acoustics.spectrum import BANDS, Floats
from ..acoustics.timing import Indices

# A position is two frames, or 20 ms.
POSITIONS = 1500
# Half a second of silence is kept in full, and so are the last positions, which see the window's edge.
FULL_SILENCE, EDGE = 25, 2
# With 25, Whisper at times stopped a few words early. From 60 on, its predictions hardly change.
STAND_INS = 80
# Whisper's floor, in powers of ten under the loudest point.
RANGE = 8.0
# About where that point lies in speech recorded a little under full scale. Fixed, so gain has no effect.
LOUDEST = 1.5


@dataclass(frozen=True)
class Window:
    mel: Floats  # (2 * positions, BANDS)
    positions: Indices
    bias: Floats  # added to attention scores: the logarithm of how many positions each stands for


def window(power: Floats, *, whole: bool = False) -> Window:
    """From a passage's mel power by frame and band. `whole` computes every position, as stock Whisper does."""
    full = (len(power) + 1) // 2 + FULL_SILENCE
    positions, weights = np.arange(POSITIONS), np.ones(POSITIONS)
    if not whole and full + STAND_INS + EDGE < POSITIONS:
        span = (POSITIONS - EDGE - full) / STAND_INS
        middles = (full + span * (np.arange(STAND_INS) + 0.5)).astype(np.intp)
        positions = np.concatenate([positions[:full], middles, positions[-EDGE:]])
        weights = np.concatenate([np.ones(full), np.full(STAND_INS, span), np.ones(EDGE)])
    relative = np.zeros((2 * len(positions), BANDS), np.float32)
    relative[: len(power)] = power / power.max()
    mel = (np.log10(np.maximum(relative, 10**-RANGE)) + LOUDEST + 4) / 4
    return Window(mel.astype(np.float32), positions, np.log(weights).astype(np.float32))
