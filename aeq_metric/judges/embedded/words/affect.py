"""The feeling in a user's words, and the mood of a reply's."""

from __future__ import annotations

from collections.abc import Sequence

from aeq_bench_dataset.instance import EMOTIONS, Instance
from aeq_metric.judges.protocol import Case
from aeq_metric.runtime.devices import on_each_core

from . import language
from .passages import scene_tokens
from .reading import Reading, reader, setting_of
from .splitting import words_of
from .weights import MOODS


def moods(cases: Sequence[Case]) -> list[dict[str, float]]:
    """For each reply, the probability of each of `MOODS`. Words in another language read as plain."""
    return on_each_core(_mood, cases)


def feelings(instances: Sequence[Instance]) -> list[dict[str, float]]:
    """The user's emotion: the label where it is one of `EMOTIONS`, else as the words show it."""
    return on_each_core(_feeling, instances)


def _mood(case: Case) -> dict[str, float]:
    if language.foreign(case.words) or not words_of(case.words):
        return {mood: float(mood == "plain") for mood in MOODS}
    return _rounded(Reading.of(case.instance, case.words).chances("mood"))


def _feeling(instance: Instance) -> dict[str, float]:
    label = instance.emotion or ("neutral" if language.foreign(instance.text) else None)
    if label in EMOTIONS:
        return {emotion: float(emotion == label) for emotion in EMOTIONS}
    if label:
        return dict.fromkeys(EMOTIONS, 1 / len(EMOTIONS))
    return _rounded(reader().chances("feeling", scene_tokens(setting_of(instance))[0]))


def _rounded(chances: dict[str, float]) -> dict[str, float]:
    return {name: round(chance, 4) for name, chance in chances.items()}
