"""The feeling in a user's words, and the mood of a reply's."""

from __future__ import annotations

from collections.abc import Sequence

from aeq_bench_dataset.instance import EMOTIONS, Instance
from aeq_metric.judges.protocol import Case

from . import language
from .reading import Reading, reader, scene_of
from .splitting import words_of
from .weights import MOODS

# The head saw about this many neutral examples for each one of another feeling.
NEUTRAL_EXCESS = 3


def moods(cases: Sequence[Case]) -> list[dict[str, float]]:
    """For each reply, the probability of each of `MOODS`. Words in another language read as plain."""
    return [
        {mood: float(mood == "plain") for mood in MOODS}
        if language.foreign(case.words) or not words_of(case.words)
        else _rounded(Reading(scene_of(case.instance), case.words).chances("mood"))
        for case in cases
    ]


def feelings(instances: Sequence[Instance]) -> list[dict[str, float]]:
    """The user's emotion: the label where it is one of `EMOTIONS`, else as the words show it."""
    return list(map(_feeling, instances))


def _feeling(instance: Instance) -> dict[str, float]:
    label = instance.emotion or ("neutral" if language.foreign(instance.text) else None)
    if label in EMOTIONS:
        return {emotion: float(emotion == label) for emotion in EMOTIONS}
    if label:
        return dict.fromkeys(EMOTIONS, 1 / len(EMOTIONS))
    chances = reader().chances("feeling", scene_of(instance))
    chances["neutral"] /= NEUTRAL_EXCESS
    return _rounded({name: chance / sum(chances.values()) for name, chance in chances.items()})


def _rounded(chances: dict[str, float]) -> dict[str, float]:
    return {name: round(chance, 4) for name, chance in chances.items()}
