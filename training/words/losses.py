"""How far a batch's log-odds are from its lessons' labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import torch
from torch import Tensor
from torch.nn import functional

from aeq_bench_dataset.instance import EMOTIONS
from aeq_metric.judges.embedded.words.heads import Heads
from aeq_metric.judges.embedded.words.weights import CLASSES, FACTS, UNKNOWN_TONE
from aeq_metric.rubric import content_score

from .grades import FAMILY, suits
from .lessons import Lesson, Reply

TONES = (*FAMILY, UNKNOWN_TONE)
# Each loss is summed over a batch and weighed so. People's ratings are few and count most.
WEIGHTS = {"facts": 1.0, "toned": 0.3, "rating": 10.0, "pairs": 0.6, "ranks": 2.0, "fit": 0.6, "classes": 0.2}
_FACT_WEIGHTS = {"situation": 1.5, "harm": 1.5, "formulaic": 0.3, "analysis": 0.5, "plea": 0.5}
# Scores are compared as log-odds times this.
_SHARPNESS = 1.5


@dataclass
class Batch:
    """`hidden` has a row for each scene, followed by one for each of its replies."""

    lessons: Sequence[Lesson]
    heads: Heads
    hidden: Tensor
    tones: Tensor

    def __post_init__(self) -> None:
        self.scenes: dict[int, Lesson] = {}
        self.replies: dict[int, Reply] = {}
        for lesson in self.lessons:
            row = len(self.scenes) + len(self.replies)
            self.scenes[row] = lesson
            self.replies |= dict(enumerate(lesson.replies, row + 1))
        self.facts = self.heads("facts", self.hidden)
        self.toned = self.heads.toned(self.hidden, self.tones)
        fact = dict(zip(FACTS, self.facts.sigmoid().T[:, :, None], strict=True))
        emotion, strategy, _ = self.toned.sigmoid().unbind(2)
        harm = fact["harm"].detach()  # or a dull reply's low rating would teach that it is harmful
        scores = content_score(emotion, fact["situation"], fact["specificity"], strategy, harm)
        self.odds = torch.logit(scores, eps=1e-4)  # of the content score, by row and tone

    def losses(self) -> dict[str, Tensor]:
        return {name: weight * getattr(self, f"_{name}")() for name, weight in WEIGHTS.items()}

    def _facts(self) -> Tensor:
        labels = torch.tensor(
            [[reply.facts.get(name, -1.0) for name in FACTS] for reply in self.replies.values()]
        ).view(-1, len(FACTS))
        weights = torch.tensor([_FACT_WEIGHTS.get(name, 1.0) for name in FACTS]) * (labels >= 0)
        return (_divergence(self.facts[list(self.replies)], labels.clamp(min=0)) * weights).sum()

    def _toned(self) -> Tensor:
        """A reply's own tone counts as much as several others."""
        cells = [(row, tone, reply) for row, reply in self.replies.items() for tone in reply.toned]
        odds = self.toned[[row for row, _, _ in cells], [TONES.index(tone) for _, tone, _ in cells], :2]
        labels = torch.tensor([reply.toned[tone] for _, tone, reply in cells]).view(-1, 2)
        weights = torch.tensor([3.0 if tone == reply.tone else 0.6 for _, tone, reply in cells])
        return _divergence(odds, labels).sum(1) @ weights

    def _rating(self) -> Tensor:
        rated = {row: reply.rating for row, reply in self.replies.items() if reply.rating is not None}
        return _divergence(self.odds[list(rated), -1], torch.tensor(list(rated.values()))).sum()

    def _pairs(self) -> Tensor:
        """An apt reply above each faulty one and those for other tones, whatever the scene's own level."""
        pairs = [
            (better, worse, TONES.index(apt.tone), _worse(other, apt.tone))
            for row, lesson in self.scenes.items()
            for better, apt in enumerate(lesson.replies, row + 1)
            for worse, other in enumerate(lesson.replies, row + 1)
            if apt.apt and apt.tone
        ]
        better, worse, tone, weight = torch.tensor(pairs).view(-1, 4).T
        margins = self.odds[better.long(), tone.long()] - self.odds[worse.long(), tone.long()]
        return functional.softplus(-_SHARPNESS * margins) @ weight

    def _ranks(self) -> Tensor:
        """Rated replies of one corpus in people's order, by how far apart people put them."""
        rated = [
            (at, lesson.source, reply.rating)
            for row, lesson in self.scenes.items()
            for at, reply in enumerate(lesson.replies, row + 1)
            if reply.rating is not None
        ]
        pairs = [(a, b) for a, b in combinations(rated, 2) if a[1] == b[1]]
        gaps = torch.tensor([a[2] - b[2] for a, b in pairs])
        margins = self.odds[[a[0] for a, _ in pairs], -1] - self.odds[[b[0] for _, b in pairs], -1]
        return functional.softplus(-_SHARPNESS * margins * gaps.sign()) @ gaps.abs()

    def _fit(self) -> Tensor:
        """The tone that a reply was written for, among the six emotions and the scene's other tones."""
        told = {row: reply for row, reply in self.replies.items() if reply.answers}
        rivals = torch.tensor([[_rival(tone, reply) for tone in TONES] for reply in told.values()])
        odds = self.toned[list(told), :, 2].masked_fill(~rivals.view(-1, len(TONES)).bool(), -1e4)
        own = torch.tensor([TONES.index(reply.answers) for reply in told.values()], dtype=torch.long)
        return functional.cross_entropy(odds, own, reduction="sum")

    def _classes(self) -> Tensor:
        total = torch.zeros(())
        for name, labels in CLASSES.items():
            owners = self.scenes if name == "feeling" else self.replies
            told = {row: labels.index(label) for row, one in owners.items() if (label := getattr(one, name))}
            own = torch.tensor(list(told.values()), dtype=torch.long)
            total = total + functional.cross_entropy(
                self.heads(name, self.hidden[list(told)]), own, reduction="sum"
            )
        return total


def _worse(reply: Reply, tone: str) -> float:
    """How much it matters that the reply scores below the apt one for this tone."""
    if reply.apt:
        return 0.5 * (1 - suits(reply.tone or tone, tone))
    return float(reply.apt is False and reply.tone in (tone, None))


def _rival(tone: str, reply: Reply) -> bool:
    if tone == UNKNOWN_TONE or reply.answers is None:
        return False
    if tone == reply.answers or {tone, reply.answers} <= set(EMOTIONS):
        return True
    return FAMILY[tone] != FAMILY[reply.answers] and (tone in EMOTIONS or tone in reply.toned)


def _divergence(odds: Tensor, labels: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(odds, labels, reduction="none")
