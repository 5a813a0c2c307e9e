"""Fits low-rank adapters in the encoder's upper layers, and the heads on them, to all lessons at once."""

from __future__ import annotations

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from aeq_metric.judges.embedded.words.encoder import WIDTH, Encoder
from aeq_metric.judges.embedded.words.splitting import sentences_of
from aeq_metric.judges.embedded.words.weights import CLASSES, FLAGS, Array

from .adapters import Adapters, SharedLayers
from .lessons import Lesson

LINK_WIDTH = 64
LESSONS_PER_STEP = 48
ADAPTER_RATE, HEAD_RATE = 2e-3, 1e-3
# The tone that a reply answers matters most, and the fine labels only shape the adapters. Not tuned.
LOSS_WEIGHTS = {"answers": 2.0, "feels": 0.5, "feels finely": 0.4, "answers finely": 0.4, "mood": 0.7}

log = logging.getLogger(__name__)


class Model(nn.Module):
    def __init__(self, shared: SharedLayers, lessons: Sequence[Lesson]) -> None:
        super().__init__()
        self.shared, self.adapters = shared, Adapters(shared.encoder)

        texts = [*lessons, *(lesson.cue for lesson in lessons if lesson.cue)]
        fine = tuple(sorted({one.labels["feels finely"] for one in texts if "feels finely" in one.labels}))
        self.classes = {**CLASSES, "feels finely": fine, "answers finely": fine}
        widths = {name: len(classes) for name, classes in self.classes.items()}
        widths |= {"flags": len(FLAGS), "attention": 1, "cue": LINK_WIDTH, "response": LINK_WIDTH}
        self.heads = nn.ModuleDict({name: nn.Linear(2 * WIDTH, width) for name, width in widths.items()})
        self.priors = _log_priors(texts, self.classes)

        self.centre, self.scale = torch.zeros(2 * WIDTH), torch.ones(2 * WIDTH)
        with torch.no_grad():
            manners = self._manners([one for lesson in lessons[:300] for one in sentences_of(lesson.text)])
        # A third of unit variance keeps one step of the heads from overshooting.
        self.centre, self.scale = manners.mean(0), 3 * manners.std(0) + 0.02

    def _manners(self, sentences: Sequence[str]) -> torch.Tensor:
        packed, lengths, order = self.shared.packed(sentences)
        manners = self.shared.encoder.manner(packed, lengths, self.adapters.project)
        return (manners[order] - self.centre) / self.scale

    def losses(self, lessons: Sequence[Lesson]) -> dict[str, torch.Tensor]:
        answered = [(at, lesson.cue) for at, lesson in enumerate(lessons) if lesson.cue]
        texts = [*lessons, *(cue for _, cue in answered)]
        split = [sentences_of(text.text) or ["."] for text in texts]
        manners = functional.dropout(self._manners([one for many in split for one in many]), 0.15)
        counts = [len(many) for many in split]
        attention = self.heads["attention"](manners).split(counts)
        pooled = torch.stack(
            [(a.softmax(0) * m).sum(0) for a, m in zip(attention, manners.split(counts), strict=True)]
        )
        losses = self._class_losses(texts, pooled)
        losses["flags"] = _flag_loss(texts, self.heads["flags"](manners).split(counts))
        if len(answered) > 1:
            responses = self.heads["response"](pooled[[at for at, _ in answered]])
            scores = responses @ self.heads["cue"](pooled[len(lessons) :]).T / math.sqrt(LINK_WIDTH)
            truth = torch.arange(len(answered))
            losses["link"] = (
                functional.cross_entropy(scores, truth) + functional.cross_entropy(scores.T, truth)
            ) / 2
        return losses

    def _class_losses(self, texts: Sequence[Lesson], pooled: torch.Tensor) -> dict[str, torch.Tensor]:
        losses = {}
        for name, classes in self.classes.items():
            rows = [at for at, text in enumerate(texts) if text.labels.get(name)]
            if rows:
                priors = torch.stack([self.priors[name, texts[at].source] for at in rows])
                truth = torch.tensor([classes.index(texts[at].labels[name]) for at in rows])
                losses[name] = functional.cross_entropy(self.heads[name](pooled[rows]) + priors, truth)
        return losses

    def weights(self) -> dict[str, Array]:
        tensors = {"manner.centre": self.centre, "manner.scale": self.scale} | self.adapters.tensors()
        tensors |= {name: tensor for name, tensor in self.heads.state_dict().items() if "finely" not in name}
        return {name: tensor.detach().numpy().astype(np.float16) for name, tensor in tensors.items()}


def _log_priors(
    texts: Sequence[Lesson], classes: dict[str, tuple[str, ...]]
) -> dict[tuple[str, str], torch.Tensor]:
    """Each source's own mix of labels, added in training only, so that no head learns which corpus it reads.

    The yes-or-no heads get none: most of their sources hold only one of the two answers.
    """
    counts = Counter((name, text.source, text.labels.get(name)) for text in texts for name in classes)
    return {
        (name, source): torch.tensor(
            [math.log(counts[name, source, label] + 3) if len(labels) > 2 else 0.0 for label in labels]
        )
        for name, labels in classes.items()
        for source in {text.source for text in texts}
    }


def _flag_loss(texts: Sequence[Lesson], logits: Sequence[torch.Tensor]) -> torch.Tensor:
    """Texts are labelled, not sentences. A text is generic if all its sentences are; for the rest, if one is."""
    found, truth, weight = [], [], []
    for text, sentences in zip(texts, logits, strict=True):
        highest, lowest = sentences.max(0).values, sentences.min(0).values
        found.append(torch.cat([highest[:-1], lowest[-1:]]))
        truth.append([float(text.labels.get(flag, 0)) for flag in FLAGS])
        weight.append([(1 + 2 * text.labels[flag]) if flag in text.labels else 0.0 for flag in FLAGS])
    total = functional.binary_cross_entropy_with_logits(
        torch.stack(found), torch.tensor(truth), torch.tensor(weight), reduction="sum"
    )
    return 2 * total / len(texts)


def rarity(encoder: Encoder, texts: Sequence[str]) -> Array:
    """Each word piece's inverse document frequency, from 0 to 1; 0 for what is not a word."""
    counts = Counter(token for text in texts for token in set(encoder.tokens(text)))
    found = np.zeros(len(encoder.pieces), np.float16)
    for piece, token in encoder.tokenizer.get_vocab().items():
        if piece.isalnum() or piece.startswith("##"):
            # A word's later pieces count for less, or misspelt and rare words would count several times.
            part = 0.4 if piece.startswith("##") else 1.0
            found[token] = part * (1 - math.log(counts[token] + 1) / math.log(len(texts) + 1))
    return found


def fit_reader(shared: SharedLayers, lessons: Sequence[Lesson], seed: int) -> dict[str, Array]:
    torch.manual_seed(seed)
    model = Model(shared, lessons)
    optimiser = torch.optim.AdamW(
        [
            {"params": model.adapters.parameters(), "lr": ADAPTER_RATE, "weight_decay": 0.01},
            {"params": model.heads.parameters(), "lr": HEAD_RATE, "weight_decay": 0.1},
        ]
    )
    steps = math.ceil(len(lessons) / LESSONS_PER_STEP)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 15, 1.0, 1.6 * (1 - step / steps))
    )
    recent = defaultdict(list)
    for step in range(steps):
        losses = model.losses(lessons[step * LESSONS_PER_STEP : (step + 1) * LESSONS_PER_STEP])
        torch.stack([LOSS_WEIGHTS.get(name, 1.0) * loss for name, loss in losses.items()]).sum().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 5.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        for name, loss in losses.items():
            recent[name].append(loss.item())
        if step % 40 == 39:
            log.info("%d/%d %s", step + 1, steps, {k: round(float(np.mean(v)), 2) for k, v in recent.items()})
            recent.clear()
    return model.weights()
