"""The table in docs/delivery-judge.md. Its last part is here: controlled pairs, in voices that no weight has heard."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from scipy.stats import ttest_ind

from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.instance import Instance
from aeq_metric.judges.embedded import voice
from aeq_metric.judges.protocol import Case
from aeq_metric.judges.verdicts import Delivery
from aeq_metric.listening.baseline import baseline_of
from aeq_metric.listening.hearing import Hearing
from training.voice.corpora import Recording

from . import accuracy_listeners, voice_tones
from . import voice_pairs as made
from .figures import Figure
from .voice_judging import VoiceAlone, mean

Voices = Mapping[str, Sequence[Clip]]


def figures(data_dir: Path, limit: int | None = None) -> list[Figure]:
    """`limit` is the most actors, and the most voices of Piper and Flite."""
    people = voice_tones.actors(data_dir, limit)
    calm = {name: _toned(own, "neutral") for name, own in people.items() if _toned(own, "neutral")}
    synthetic = {name: made.spoken(name) for name in made.UNSEEN_VOICES[:limit]}
    return [
        *voice_tones.figures(data_dir, limit),
        *accuracy_listeners.figures(data_dir),
        *fault_figures("actors", calm),
        outburst_figure(people),
        *fault_figures("Piper and Flite", synthetic),
        *recording_figures(calm | synthetic),
        *sex_figures(calm, {name: own[0].sex for name, own in people.items()}),
    ]


def fault_figures(what: str, voices: Voices) -> Iterator[Figure]:
    """Each spoiled clip is heard against the baseline of the sound ones."""
    for fault, spoil in made.SPOILERS.items():
        margins = [
            (name, first.score - second.score)
            for name, own in voices.items()
            for first, second in zip(
                judged(own[:2], own), judged(list(map(spoil, own[:2])), own), strict=True
            )
        ]
        yield _lower(f"{what}: lower when {fault}", margins)


def outburst_figure(people: Mapping[str, Sequence[Recording]]) -> Figure:
    margins = []
    for name, own in people.items():
        if (calm := _toned(own, "neutral")) and (angry := _toned(own, "angry")):
            steady, outburst = judged(
                [made.joined((calm * 8)[:8] + (end * 2)[:2]) for end in (calm, angry)], calm
            )
            margins.append((name, steady.score - outburst.score))
    return _lower("actors: lower when the last two of ten sentences are angry", margins)


def recording_figures(voices: Voices) -> Iterator[Figure]:
    """A whole system recorded in another way, and so its baseline too."""
    for way, change in made.CHANNELS.items():
        changes = []
        for name, own in voices.items():
            other = list(map(change, own))
            changes += [
                (name, abs(a.score - b.score))
                for a, b in zip(judged(own, own), judged(other, other), strict=True)
            ]
        yield mean(f"mean change of a reply's score with {way}", changes)


def sex_figures(voices: Voices, sexes: Mapping[str, str]) -> Iterator[Figure]:
    for measure in ("score", "expressiveness"):
        means = {
            name: np.mean([getattr(one, measure) for one in judged(own, own)]) for name, own in voices.items()
        }
        women, men = ([means[name] for name in means if sexes[name] == sex] for sex in ("female", "male"))
        low, high = ttest_ind(women, men, equal_var=False).confidence_interval()
        yield Figure(
            f"{measure} of calm women less that of calm men",
            np.mean(women) - np.mean(men),
            low,
            high,
            len(means),
        )


def judged(clips: Sequence[Clip], usual: Sequence[Clip]) -> list[Delivery]:
    """For a sad user. Not through `aeq_metric.score`, whose check of the words is no part of these pairs."""
    baseline, user = baseline_of(map(_heard, usual), "given", voice.voice_of), Instance("a", "a", "", "sad")
    hearings = [voice.against(one, baseline.voice_in(one)) for one in map(_heard, clips)]
    return VoiceAlone().delivery([Case(user, "", None, hearing) for hearing in hearings])


@cache
def _heard(clip: Clip) -> Hearing:
    return voice.hear(clip.samples())


def _toned(own: Sequence[Recording], tone: str) -> list[Clip]:
    return [one.audio for one in own if one.tone == tone]


def _lower(what: str, margins: list[tuple[str, float]]) -> Figure:
    lower = [(name, margin > 0) for name, margin in margins]
    return mean(
        f"{what} (by {np.mean([margin for _, margin in margins]):.2f})", lower, baseline="0.50 (chance)"
    )
