"""What the weights read of a window of speech. Fitting and judging both come through here."""

from __future__ import annotations

import numpy as np

from ....listening.acoustics.analysis import Analysis
from ....listening.acoustics.melody import contour_statistics
from ....listening.acoustics.spectrum import Floats, log_mel
from ....listening.acoustics.timing import Indices
from ....listening.whisper import engine

# Of whisper-base's six encoder layers. The last two know more of the words than of the voice.
LAYERS = 4


def features(analysis: Analysis, window: Indices) -> Floats:
    """The layers' mean states, the spread and the change of every second layer's, and the melody."""
    power = analysis.power[window]
    states = engine().layer_outputs(log_mel(power), LAYERS)
    some = states[:, 1::2]
    parts = (states.mean(axis=0), some.std(axis=0), np.abs(np.diff(some, axis=0)).mean(axis=0))
    return np.concatenate([*parts, contour_statistics(analysis.pitch[window], power)], axis=None)
