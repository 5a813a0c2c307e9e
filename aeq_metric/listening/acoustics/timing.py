"""Where a clip has sound and where it pauses, and the windows in which it is heard."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from .spectrum import FRAME_RATE, Floats, speech_power

Indices = NDArray[np.intp]

# Weak consonants lie about 30 dB under the loud vowels; anything fainter is a pause.
SOUND_RANGE_DB = 32.0
# In a noisy clip sound must also stand this far above the noise, but never needs to come nearer than
# MIN_RANGE_DB to the loud vowels.
NOISE_MARGIN_DB, MIN_RANGE_DB = 6.0, 12.0
# In frames of 10 ms. A stop consonant's closure is shorter than a pause, and a click shorter than a sound.
MIN_PAUSE, MIN_SOUND = 25, 6
# Frames kept on either side of a sound. The rest of a pause is not given to the encoder.
MARGIN = 6
# The longest window. The acted sentences that the weights are fitted on are seldom longer.
WINDOW = 3 * FRAME_RATE
# Seconds. Real assistants stop for about this long between sentences.
USUAL_PAUSE = 0.6


@dataclass(frozen=True)
class Timing:
    """Stretches of sound between pauses, as frame numbers in a clip of `length` frames."""

    starts: Indices
    ends: Indices
    length: int

    @property
    def seconds(self) -> float:
        """From the first sound to the last."""
        return float(self.ends[-1] - self.starts[0]) / FRAME_RATE

    @property
    def pauses(self) -> NDArray[np.float64]:
        return (self.starts[1:] - self.ends[:-1]) / FRAME_RATE

    def measures(self) -> dict[str, float]:
        return {
            "pauses": len(self.pauses),
            "longest_pause": self.pauses.max(initial=0),
            "pause_share": self.pauses.sum() / self.seconds,
            "long_pause_share": (self.pauses - USUAL_PAUSE).clip(0).sum() / self.seconds,
        }

    def sounding(self, margin: int = 0) -> NDArray[np.bool_]:
        mask = np.zeros(self.length, bool)
        for start, end in zip(self.starts, self.ends, strict=True):
            mask[max(start - margin, 0) : end + margin] = True
        return mask

    def windows(self) -> list[Indices]:
        """Frame numbers of equal windows that together hold every sound."""
        kept = np.flatnonzero(self.sounding(MARGIN))
        return np.array_split(kept, -(-len(kept) // WINDOW))


def runs(mask: NDArray[np.bool_]) -> tuple[Indices, Indices]:
    """The starts and ends of each run of true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def timing(power: Floats) -> Timing | None:
    """None where nothing lasts longer than a click. No level here depends on silence at the ends."""
    decibels = 10 * np.log10(scipy.ndimage.median_filter(speech_power(power), 5, mode="constant") + 1e-20)
    top = float(scipy.ndimage.median_filter(decibels, 2 * MIN_SOUND + 1, mode="constant", cval=-200).max())
    if top < -150:
        return None
    audible = np.flatnonzero(decibels > top - SOUND_RANGE_DB)
    loud = float(np.percentile(decibels[audible], 95))
    noise = float(np.percentile(decibels[audible[0] : audible[-1] + 1], 5))
    threshold = np.clip(noise + NOISE_MARGIN_DB, loud - SOUND_RANGE_DB, loud - MIN_RANGE_DB)

    starts, ends = runs(decibels > threshold)
    parted = starts[1:] - ends[:-1] >= MIN_PAUSE
    starts, ends = starts[np.r_[True, parted]], ends[np.r_[parted, True]]
    # A short, faint stretch on its own is a breath or a knock.
    kept = [
        end - start >= MIN_SOUND and (end - start >= MIN_PAUSE or decibels[start:end].max() > loud - 20)
        for start, end in zip(starts, ends, strict=True)
    ]
    return Timing(starts[kept], ends[kept], len(power)) if any(kept) else None
