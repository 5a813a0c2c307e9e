"""The log-mel spectrogram that Whisper was trained on, at one loudness whatever the clip's."""

from __future__ import annotations

import numpy as np

from .whisper.checkpoint import Floats

# Whisper's floor, in powers of ten under the loudest point.
RANGE = 8.0
# That loudest point in read speech with peaks a little under full scale.
LOUDEST = 1.5


def log_mel(power: Floats, frames: int) -> Floats:
    """A passage's mel power on Whisper's scale, followed by digital silence up to `frames`."""
    relative = np.zeros((frames, power.shape[1]), np.float32)
    relative[: len(power)] = power / power.max()
    return np.asarray((np.log10(np.maximum(relative, 10**-RANGE)) + LOUDEST + 4) / 4, np.float32)
