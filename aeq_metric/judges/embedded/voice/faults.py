"""What is wrong with how a reply is spoken, whatever it says and to whom. Each runs from 0 to 1."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Ramp:
    """A fault that is 0.05 at `fine` and 0.95 at `bad`. It never levels off, so worse always scores lower."""

    fine: float
    bad: float

    def __call__(self, value: float) -> float:
        return (1 + math.tanh(3 * ((value - self.fine) / (self.bad - self.fine) - 0.5))) / 2


# `fine` is near the edge of what calm speech measures on the fitting speakers and voices, and `bad` is
# what their plainly spoiled copies measure.
RUSHED, DRAGGED = Ramp(0.1, 0.42), Ramp(-0.19, -0.52)  # log of the pace against the usual
FLAT = Ramp(2.5, 0.7)  # pitch range, in semitones
WIDE = Ramp(11.5, 19)  # the same
EXAGGERATED = Ramp(1.35, 2.2)  # how many times wider than natural the melody seems
LONG_PAUSE = Ramp(1.1, 3.0)  # seconds
# Shares of the reply: all its pauses, and their part beyond a usual one. Real assistants with short sentences
# pause for a third of the time.
MUCH_PAUSE, MUCH_WAITING = Ramp(0.33, 0.55), Ramp(0.03, 0.2)
NOISE = Ramp(0.05, 0.5)  # share of the sound that is not speech
# One window reads less surely than the mean of many, so it is allowed this much more (a log ratio),
# and a fault in it alone counts for this part of a fault throughout.
STRETCH_ALLOWANCE, STRETCH_WEIGHT = 0.12, 0.6
# Seconds. A word or two has no pace or melody to speak of, so these faults count in full only from here.
PHRASE = 0.8


@dataclass(frozen=True)
class Faults:
    rushed: float
    dragged: float
    monotone: float
    overacted: float
    broken: float


def any_of(*faults: float) -> float:
    return 1 - math.prod(1 - fault for fault in faults)


def faults(measures: Mapping[str, float], haste: float, room: float) -> Faults:
    """`room` is how many times wider than usual the moment lets the melody be."""

    def worse(throughout: float, in_a_stretch: float) -> float:
        return max(throughout, throughout + STRETCH_WEIGHT * (in_a_stretch - throughout))

    fastest, slowest = (math.log(measures[name] / measures["tempo"]) for name in ("tempo_peak", "tempo_low"))
    rushed = worse(RUSHED(haste), RUSHED(haste + fastest - STRETCH_ALLOWANCE))
    dragged = worse(DRAGGED(haste), DRAGGED(haste + slowest + STRETCH_ALLOWANCE))
    widest = measures["exaggeration_peak"] / math.exp(STRETCH_ALLOWANCE)
    overacted = worse(EXAGGERATED(measures["exaggeration"] / room), EXAGGERATED(widest / room))
    monotone = 0.5  # a whisper has no melody, though it is not on one note
    if "pitch_range" in measures:
        monotone = worse(FLAT(measures["pitch_range"]), FLAT(measures["pitch_range_low"]))
        overacted = any_of(overacted, WIDE(measures["pitch_range"]))
    phrase = min(1.0, measures["spoken_seconds"] / PHRASE) ** 2
    gaps = max(
        LONG_PAUSE(measures["longest_pause"]),
        MUCH_PAUSE(measures["pause_share"]),
        MUCH_WAITING(measures["long_pause_share"]),
    )
    return Faults(
        rushed=rushed * max(phrase, float(measures["syllable_rate"] > 6)),
        dragged=dragged * phrase,
        monotone=monotone * phrase,
        overacted=overacted * phrase,
        broken=any_of(gaps, NOISE(measures["noise_share"])),
    )
