"""What a player shows of a clip: its length and its pitch contour."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from aeq_bench_dataset import InputError
from aeq_bench_dataset.files.audio import Clip

# In the drawing's own units, which the page stretches. The line breaks at a longer gap in the voicing.
WIDTH, HEIGHT, STEP, MAX_GAP = 200, 32, 2, 6
# The least that is drawn above and below the middle line, so that a flat voice looks flat: lively speech
# spans about an octave.
SEMITONES = 8.0
# Beyond this a contour is a scribble at a player's width.
MAX_CONTOUR_SECONDS = 60

# Where the page gets a clip from, or None to leave it out.
Source = Callable[[Clip], "str | None"]
_Points = tuple[tuple[int, float], ...]  # x and semitones, where there is a pitch
_traced: WeakKeyDictionary[Clip, _Points] = WeakKeyDictionary()


@dataclass(frozen=True)
class Player:
    url: str | None
    seconds: float = 0.0
    contour: str = ""  # an SVG path
    problem: str = ""  # why there is no `url`


def players(clips: Sequence[Clip | None], source: Source) -> list[Player | None]:
    """Players for one voice. Their contours share a scale, so that a higher or flatter reply looks it."""
    found = [_opened(clip, source) if clip else (None, ()) for clip in clips]
    pitches = [pitch for _, points in found for _, pitch in points]
    middle = float(np.median(pitches)) if pitches else 0.0
    reach = max([SEMITONES, *(abs(pitch - middle) for pitch in pitches)])
    return [player and replace(player, contour=_path(points, middle, reach)) for player, points in found]


def _opened(clip: Clip, source: Source) -> tuple[Player, _Points]:
    try:
        if not clip.seconds:
            return Player(None, problem="The audio is empty."), ()
        if (url := source(clip)) is None:
            return Player(None, problem="Audio left out to keep this file small; aeq space plays it."), ()
        if (points := _traced.get(clip)) is None:
            points = _traced[clip] = _trace(clip) if clip.seconds <= MAX_CONTOUR_SECONDS else ()
    except InputError:
        return Player(None, problem="The audio cannot be read."), ()
    return Player(url, clip.seconds), points


def _trace(clip: Clip) -> _Points:
    from ...listening.acoustics.pitch import pitch_contour, semitones

    times, hz = pitch_contour(clip.samples())
    voiced = ~np.isnan(hz)
    steps = (times[voiced] / clip.seconds * WIDTH).astype(int) // STEP * STEP
    pitches = semitones(hz[voiced])
    return tuple((int(x), float(np.median(pitches[steps == x]))) for x in np.unique(steps))


def _path(points: _Points, middle: float, reach: float) -> str:
    moves, last = [], -WIDTH
    for x, pitch in points:
        y = HEIGHT / 2 * (1 - (pitch - middle) / reach)
        moves.append(f"L{x} {y:.1f}" if x - last <= MAX_GAP else f"M{x} {y:.1f}")
        last = x
    return "".join(moves)
