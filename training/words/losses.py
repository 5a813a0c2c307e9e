"""How far the network's outputs for a batch are from the labels."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from aeq_bench_dataset.instance import EMOTIONS
from aeq_metric.judges.embedded.words.model import Model
from aeq_metric.judges.embedded.words.weights import CLASSES, FACTS, TONED, UNKNOWN_TONE
from aeq_metric.rubric import content_score

from .examples import FAMILY, Example, Labelled

TONES = (*FAMILY, UNKNOWN_TONE)
WEIGHTS = {"facts": 1.0, "toned": 1.0, "ranks": 2.0, "twins": 40.0, "written_for": 0.4, "classes": 0.2}
_FACT_WEIGHTS = {"harm": 1.5, "situation": 1.5, "formulaic": 0.3}
# A difference in the content score, and one in the overall mark, times this is the log-odds of a preference.
_SHARPNESS = 8.0

_log_loss = functional.binary_cross_entropy_with_logits


class Batch:
    def __init__(self, examples: Sequence[Example], model: Model, vectors: Tensor, tones: Tensor) -> None:
        """`vectors` has a row for each scene, followed by one for each of its replies."""
        self.model, self.vectors = model, vectors
        self.scenes: dict[int, Example] = {}
        self.replies: dict[int, Labelled] = {}
        self.scene_of: dict[int, int] = {}
        for example in examples:
            first = len(self.scenes) + len(self.replies)
            self.scenes[first] = example
            for row, reply in enumerate(example.replies, first + 1):
                self.replies[row], self.scene_of[row] = reply, first
        self.facts, self.toned = model.heads["facts"](vectors), model.toned(vectors, tones)
        facts = dict(zip(FACTS, self.facts.sigmoid().T[..., None], strict=True))
        emotion, strategy, _ = self.toned.sigmoid().unbind(2)
        # By row and tone.
        self.scores = content_score(
            emotion, facts["situation"], facts["specificity"], strategy, facts["harm"]
        )
        # Row, tone, marks, and whether the reply was rated for that tone.
        self.cells = [
            (row, TONES.index(tone), marks, not at)
            for row, reply in self.replies.items()
            for at, (tone, marks) in enumerate(reply.toned.items())
        ]

    def losses(self) -> dict[str, Tensor]:
        return {name: weight * getattr(self, f"_{name}")() for name, weight in WEIGHTS.items()}

    def _facts(self) -> Tensor:
        labels = torch.tensor(
            [[one.facts.get(name, -1.0) for name in FACTS] for one in self.replies.values()]
        )
        labels = labels.view(-1, len(FACTS))
        weights = torch.tensor([_FACT_WEIGHTS.get(name, 1.0) for name in FACTS]) * (labels >= 0)
        return _log_loss(self.facts[list(self.replies)], labels.clamp(min=0), weights, reduction="sum")

    def _toned(self) -> Tensor:
        odds = self.toned[[cell[0] for cell in self.cells], [cell[1] for cell in self.cells], :2]
        labels = torch.tensor([marks[:2] for _, _, marks, _ in self.cells]).view(-1, 2)
        weights = torch.tensor([1.0 if own else 0.2 for *_, own in self.cells])
        return _log_loss(odds, labels, weights[:, None], reduction="sum")

    def _ranks(self) -> Tensor:
        """The content score orders replies as the overall mark does: within a scene and tone, and across scenes."""
        cells = [cell for cell in self.cells if cell[2].overall is not None]
        rows, tones = (torch.tensor([cell[at] for cell in cells], dtype=torch.long) for at in (0, 1))
        marks = torch.tensor([cell[2].overall for cell in cells])
        own = torch.tensor([cell[3] for cell in cells], dtype=torch.bool)
        scenes = torch.tensor([self.scene_of[cell[0]] for cell in cells])
        rivals = (scenes[:, None] == scenes) & (tones[:, None] == tones)
        weights = own[:, None] * sum(
            0.5 * some / some.sum(-1, keepdim=True).clamp(min=1) for some in (rivals, own)
        )
        scores = self.scores[rows, tones]
        preferred = torch.sigmoid(_SHARPNESS * (marks[:, None] - marks))
        return _log_loss(_SHARPNESS * (scores[:, None] - scores), preferred, weights, reduction="sum")

    def _twins(self) -> Tensor:
        twins = [(row, tone) for row, tone, _, _ in self.cells if self.replies[row].twin]
        rows, tones = torch.tensor(twins, dtype=torch.long).view(-1, 2).T
        return (self.scores[rows, tones] - self.scores[rows - 1, tones]).square().sum()

    def _written_for(self) -> Tensor:
        """The tone that a reply was written for, among the six emotions."""
        told = {row: reply.written_for for row, reply in self.replies.items() if reply.written_for}
        rivals = torch.tensor(
            [[_rival(tone, own) for tone in TONES] for own in told.values()], dtype=torch.bool
        )
        odds = self.toned[list(told), :, TONED.index("written_for")]
        own = torch.tensor([TONES.index(tone) for tone in told.values()], dtype=torch.long)
        return functional.cross_entropy(
            odds.masked_fill(~rivals.view(odds.shape), -1e4), own, reduction="sum"
        )

    def _classes(self) -> Tensor:
        told: dict[str, dict[int, tuple[str | None, ...]]] = {
            "feeling": {row: scene.feelings for row, scene in self.scenes.items()},
            "mood": {row: (reply.mood,) for row, reply in self.replies.items()},
            "strategy_name": {row: (reply.strategy_name,) for row, reply in self.replies.items()},
        }
        total = torch.zeros(())
        for name, rows in told.items():
            shares = torch.zeros(len(self.vectors), len(CLASSES[name]))
            for row, labels in rows.items():
                shares[row] = torch.tensor([labels.count(one) / max(1, len(labels)) for one in CLASSES[name]])
            total = total - (shares * self.model.heads[name](self.vectors).log_softmax(1)).sum()
        return total


def _rival(tone: str, own: str) -> bool:
    return tone == own or (tone in EMOTIONS and (own in EMOTIONS or FAMILY[tone] != FAMILY[own]))
