"""The feeling in a user's words, and the mood of a reply's."""

from __future__ import annotations

from collections.abc import Sequence

from aeq_bench_dataset.instance import EMOTIONS, Instance

from . import language
from .reading import Scene, shipped_reader
from .weights import MOODS, softmax

# The utterance says how the user feels now; the context only leans that way.
CONTEXT_PART = 0.3


def moods(texts: Sequence[str]) -> list[dict[str, float]]:
    """For each reply, the probability of each of `MOODS`. Words in another language read as plain."""
    plain = {mood: float(mood == "plain") for mood in MOODS}
    return [
        dict(plain) if language.foreign(text) or not reading.words else _rounded(reading.chances("mood"))
        for text, reading in zip(texts, shipped_reader().read(texts), strict=True)
    ]


def feelings(instances: Sequence[Instance]) -> list[dict[str, float]]:
    """The user's emotion: the label where there is one, else as the words show it (neutral if not English)."""
    labels = [one.emotion or ("neutral" if language.foreign(one.text) else None) for one in instances]
    unknown = [(one.situation, one.text) for one, label in zip(instances, labels, strict=True) if not label]
    scenes = iter(shipped_reader().scenes(unknown) if unknown else ())
    return [labelled(label) if label else _rounded(feeling_in(next(scenes))) for label in labels]


def labelled(emotion: str) -> dict[str, float]:
    if emotion not in EMOTIONS:
        return dict.fromkeys(EMOTIONS, 1 / len(EMOTIONS))
    return {other: float(other == emotion) for other in EMOTIONS}


def feeling_in(scene: Scene) -> dict[str, float]:
    logits = (1 - CONTEXT_PART) * scene.utterance.head("feels") + CONTEXT_PART * scene.context.head("feels")
    return dict(zip(EMOTIONS, softmax(logits).tolist(), strict=True))


def _rounded(chances: dict[str, float]) -> dict[str, float]:
    return {name: round(chance, 4) for name, chance in chances.items()}
