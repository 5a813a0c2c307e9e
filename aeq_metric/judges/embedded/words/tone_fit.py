"""How well a reply's words suit a tone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from aeq_bench_dataset.instance import EMOTIONS, Instance
from aeq_metric.judges.protocol import ToneQuestion

from .affect import feeling_in, labelled
from .reading import Reader, Reading, Scene, shipped_reader, unit
from .splitting import words_of
from .substance import substance
from .weights import Array, sigmoid, softmax

# Log-odds are divided by this before they become a cell. The swap test adds cells, and log-odds are what
# may be added, so the curve stays nearly straight; it also keeps sure readings from rounding into ties.
CELL_SOFTNESS = 6.0


@dataclass(frozen=True, eq=False)
class Question:
    """An instance, read. `guides` are its reference and explanation, where it has them."""

    scene: Scene
    emotion: str | None
    guides: tuple[Reading, ...] = ()

    @property
    def feeling(self) -> Array:
        chances = labelled(self.emotion) if self.emotion else feeling_in(self.scene)
        return np.array([chances[emotion] for emotion in EMOTIONS])

    def likeness(self, reply: Reading) -> float:
        """How like the guides the reply is in topic and in manner, apart from what the scene gives both."""
        if not self.guides:
            return 0.0
        given = np.array([self.scene.utterance.topic, self.scene.context.topic]).T
        own = reply.topic - given @ np.linalg.lstsq(given, reply.topic, rcond=1e-3)[0]
        topic = np.mean([own @ guide.topic for guide in self.guides])
        manner = np.mean([unit(reply.manner) @ unit(guide.manner) for guide in self.guides])
        return float(topic + manner) / 2


def questions(reader: Reader, instances: Sequence[Instance]) -> Iterator[Question]:
    texts = list({text for one in instances for text in (one.reference, one.explanation) if words_of(text)})
    guides = dict(zip(texts, reader.read(texts), strict=True))
    for one, scene in zip(
        instances, reader.scenes([(one.situation, one.text) for one in instances]), strict=True
    ):
        known = tuple(guides[text] for text in (one.reference, one.explanation) if text in guides)
        yield Question(scene, one.emotion, known)


def tone(lineups: Sequence[ToneQuestion]) -> list[tuple[float, ...]]:
    reader = shipped_reader()
    texts = list({reply for lineup in lineups for reply in lineup.replies})
    replies = dict(zip(texts, reader.read(texts), strict=True))
    kept: dict[tuple[str, Scene], Reading] = {}
    found = []
    for lineup, question in zip(lineups, questions(reader, [one.instance for one in lineups]), strict=True):
        for text in lineup.replies:
            if (text, question.scene) not in kept:
                kept[text, question.scene] = substance(replies[text], question.scene).kept
        found.append(tuple(cell(kept[text, question.scene], question) for text in lineup.replies))
    return found


def answered(reply: Reading) -> Array:
    """The probability that the reply was written for each of `EMOTIONS`."""
    return softmax(reply.head("answers"))


def cell(reply: Reading, question: Question) -> float:
    # Against chance, so that 0.5 is a reply that says nothing of the tone.
    odds = question.feeling @ np.log(answered(reply) * len(EMOTIONS) + 1e-12)
    guided = reply.reader.weights["guides.weight"][0] * question.likeness(reply)
    return round(float(sigmoid((odds + guided) / CELL_SOFTNESS)), 4)
