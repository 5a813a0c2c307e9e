"""How a system usually sounds: its clips, sorted into voices by their timbre, and the baseline of each voice."""

from __future__ import annotations

import math
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from .hearing import DECIMALS, Hearing, rounded

# Distances between timbres, from the development voices. Clips lie about 2.5 from their voice's mean. The two
# halves of one voice lay under 3.6 apart, and three pairs of voices in four over 5.4.
CLIP_SPREAD, TWO_VOICES, ANOTHER_VOICE = 2.5, 4.5, 6.5
# A system's own replies make a baseline from this many in one voice. Given clips always do.
FEWEST_REPLIES = 3
# More would not move a mean, and sorting them into voices takes memory by their square.
MOST_CLIPS = 2000


@dataclass(frozen=True)
class Voice:
    clips: int
    tones: dict[str, float]  # the share of those clips in each of `instance.EMOTIONS`
    pitch_hz: float | None
    level: list[float]  # the `Hearing.tone_scores` that it would have when level
    timbre: list[float]

    @classmethod
    def of(cls, hearings: Sequence[Hearing], tones: dict[str, float], level: list[float]) -> Voice:
        pitches = [one.measures["pitch_hz"] for one in hearings if "pitch_hz" in one.measures]
        timbre = np.mean([one.timbre for one in hearings], axis=0).round(DECIMALS).tolist()
        return cls(
            len(hearings), tones, round(statistics.median(pitches), 1) if pitches else None, level, timbre
        )


@dataclass(frozen=True)
class Baseline:
    source: str  # "replies", "given" or "none"
    voices: tuple[Voice, ...] = ()  # the commonest first

    def voice_in(self, hearing: Hearing) -> Voice | None:
        """The nearest, unless the clip is in none of them."""
        nearest = min(self.voices, key=lambda voice: math.dist(voice.timbre, hearing.timbre), default=None)
        return nearest if nearest and math.dist(nearest.timbre, hearing.timbre) < ANOTHER_VOICE else None


def pitch_shift(hearing: Hearing, voice: Voice | None) -> dict[str, float]:
    """The measure of that name, in semitones, where the clip and its baseline both have a pitch."""
    if not (voice and voice.pitch_hz and "pitch_hz" in hearing.measures):
        return {}
    return rounded({"pitch_shift": 12 * math.log2(hearing.measures["pitch_hz"] / voice.pitch_hz)})


def baseline_of(
    hearings: Iterable[Hearing], source: str, voice_of: Callable[[Sequence[Hearing]], Voice]
) -> Baseline:
    """From clips that hold speech. Their order changes nothing."""
    ordered = sorted(hearings, key=lambda one: (one.seconds, one.timbre))
    groups = _by_voice(ordered[:: -(-len(ordered) // MOST_CLIPS)]) if ordered else ()
    voices = [voice_of(group) for group in groups if source == "given" or len(group) >= FEWEST_REPLIES]
    return Baseline(source, tuple(sorted(voices, key=lambda voice: -voice.clips)))


def _by_voice(hearings: list[Hearing]) -> Iterator[list[Hearing]]:
    """Ward's tree of the timbres, cut wherever two branches lie further apart than chance and tone would put them."""
    if len(hearings) == 1:
        yield hearings
        return
    timbres = np.array([one.timbre for one in hearings])
    branches = [scipy.cluster.hierarchy.to_tree(scipy.cluster.hierarchy.ward(timbres))]
    while branches:
        branch = branches.pop()
        if not branch.is_leaf():
            first, second = timbres[branch.left.pre_order()], timbres[branch.right.pre_order()]
            chance = CLIP_SPREAD**2 * (1 / len(first) + 1 / len(second))
            if math.dist(first.mean(axis=0), second.mean(axis=0)) ** 2 > TWO_VOICES**2 + chance:
                branches += [branch.left, branch.right]
                continue
        yield [hearings[at] for at in sorted(branch.pre_order())]
