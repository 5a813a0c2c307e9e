"""Is the test audio fit to test with? Each clip must say its words, and each tone must sound unlike neutral."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aeq_bench_dataset.files.audio import Clip

from ...judges.embedded import voice
from ...listening.acoustics.analysis import analyse
from ...listening.acoustics.melody import melody
from ...listening.words import said
from ...replies import Reply
from ...runtime.cache import Cache
from ...runtime.progress import Progress, answers
from .script import NEUTRAL, Line

# The least change that counts, set by judgement a little above what a listener notices: pitch and its range in
# semitones, length as a log ratio (8%), and the balance of high and low frequencies, which rises with effort, in dB.
# Loudness is left out, since gain alone is no tone.
LEAST_CHANGE = np.array([1.0, 1.5, 0.08, 2.0])
# The mean changes, in standard errors, must also have this sum of squares: chi-squared's 99th percentile for four.
BEYOND_CHANCE = 13.3
# Until there are sentences enough to show the spread between them, it is taken to be the least change, with the
# weight of this many sentences.
PRIOR_SENTENCES = 2
# In least changes. A larger one counts as this, since an octave error of the tracker would swamp the spread.
MOST_CHANGE = 5
# Two clips within this share of the least change on every measure are the same reading.
SAME_READING = 0.1
# Mel bands of about 110 to 1,000 Hz, and from there to 3,500 Hz, which an 8 kHz recording keeps.
_LOW, _HIGH = slice(2, 26), slice(26, 59)

Measures = NDArray[np.float64]


def misspoken(lines: Sequence[Line], folder: Path, cache: Cache, progress: Progress) -> dict[str, str]:
    """What was heard instead, for each file that does not say its words."""
    replies = {line.file: Reply(line.instance.text, Clip(folder / line.file)) for line in lines}
    heard = answers(
        "listening", lambda some: said(some, cache, voice, speaks=True, transcribe=False), replies, progress
    )
    return {
        file: f"heard “{one.words}”" if one.hearing else one.no_speech
        for file, one in heard.items()
        if one.flags
    }


def flat(lines: Sequence[Line], folder: Path) -> set[str]:
    """The files whose tone cannot be heard. They are all of one voice."""
    takes: dict[str, dict[str, Measures]] = {}
    for line in lines:
        takes.setdefault(line.instance.text, {})[line.instance.emotion or ""] = measures(
            Clip(folder / line.file)
        )
    found = set(flat_takes(takes))
    return {line.file for line in lines if (line.instance.text, line.instance.emotion) in found}


def flat_takes(takes: Mapping[str, Mapping[str, Measures]]) -> Iterator[tuple[str, str]]:
    """From measures by sentence and tone. A tone is set against neutral, or without one against each other tone."""
    tones = {tone for of_sentence in takes.values() for tone in of_sentence}
    differ = {
        (one, other): _consistent([t[one] - t[other] for t in takes.values() if one in t and other in t])
        for one in tones
        for other in tones - {one}
    }
    for sentence, by_tone in takes.items():
        for tone in by_tone.keys() - {NEUTRAL}:
            others = {NEUTRAL} if NEUTRAL in by_tone else by_tone.keys() - {tone}
            if others and not any(
                differ[tone, other]
                and (abs(by_tone[tone] - by_tone[other]) > SAME_READING * LEAST_CHANGE).any()
                for other in others
            ):
                yield sentence, tone


def measures(clip: Clip) -> Measures:
    """As in `LEAST_CHANGE`, with NaN for what cannot be measured."""
    if (analysis := analyse(clip.samples())) is None:
        return np.full(len(LEAST_CHANGE), np.nan)
    pitch = melody(analysis, analysis.timing.windows())
    power = analysis.power[analysis.timing.sounding()]
    balance = 10 * math.log10((power[:, _HIGH].sum() + 1e-12) / (power[:, _LOW].sum() + 1e-12))
    level = 12 * math.log2(pitch.get("pitch_hz", math.nan))
    return np.array([level, pitch.get("pitch_range", math.nan), math.log(analysis.timing.seconds), balance])


def _consistent(changes: Sequence[Measures]) -> bool:
    """Whether the measures change in the same way from sentence to sentence, as sampling noise would not."""
    audible, evidence = False, 0.0
    for column in (np.reshape(changes, (-1, len(LEAST_CHANGE))) / LEAST_CHANGE).T:
        if len(known := column[np.isfinite(column)].clip(-MOST_CHANGE, MOST_CHANGE)):
            variance = (PRIOR_SENTENCES + len(known) * known.var()) / (PRIOR_SENTENCES + len(known) - 1)
            audible |= abs(known.mean()) >= 1
            evidence += len(known) * known.mean() ** 2 / variance
    return audible and evidence >= BEYOND_CHANCE
