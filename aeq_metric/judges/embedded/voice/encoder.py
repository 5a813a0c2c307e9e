"""The first layers of Whisper's encoder, run on a window's own length: log-mel in, hidden states out."""

from __future__ import annotations

from collections.abc import Sequence

from ....listening.acoustics.spectrum import Floats
from ....listening.whisper import engine

# The revision of openai/whisper-base that the heads were fitted on.
REVISION = "e37978b90ca9030d5170a5c07aadb050351a65bb"
# Of six. Later ones know more of the words, and carry over worse to a new corpus.
LAYERS = 3


def hidden_states(windows: Sequence[Floats]) -> list[Floats]:
    """For each window of (frames, 80), an array of (half as many frames, LAYERS, 512)."""
    return [engine().layer_outputs(window, LAYERS) for window in windows]
