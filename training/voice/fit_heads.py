"""Fits the heads to encoded examples."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from aeq_bench_dataset.instance import EMOTIONS
from aeq_metric.judges.embedded.voice import heads
from aeq_metric.judges.embedded.voice.features import PITCH_STATISTICS

from .examples import Example, Labels

BATCH = 64
# CREMA-D has most of the clips and only one microphone, so each clip of a smaller corpus counts for more.
CORPUS_WEIGHT = {"crema-d": 1.0, "ravdess": 1.3, "berlin": 1.0, "piper": 0.4, "espeak": 0.4}


@dataclass(frozen=True)
class Design:
    reads: Literal["steps", "summary"]
    width: int  # 0 makes a linear head
    epochs: int
    rate: float = 1e-3
    decay: float = 0.1
    dropout: float = 0.2
    input_dropout: float = 0.0
    # Each example is moved by this much of a random speaker's offset from the rest, to teach that who
    # speaks, and into what microphone, says nothing of the tone.
    speaker_noise: float = 0.0


DESIGNS = {
    "tone": (
        Design("steps", 128, 10, rate=1.5e-3, decay=1.5, input_dropout=0.25, speaker_noise=0.7),
        Design("steps", 96, 7, rate=1.5e-3, decay=1.0, speaker_noise=0.4),
        Design("summary", 64, 10, rate=5e-4, decay=1.5, input_dropout=0.25, speaker_noise=0.7),
    ),
    "manner": (
        Design("summary", 48, 12, rate=5e-4, dropout=0.0),
        Design("steps", 32, 5, rate=2e-3, decay=1.0, dropout=0.0),
    ),
}


def fit(examples: Sequence[Example], designs: dict[str, tuple[Design, ...]] = DESIGNS) -> dict[str, Tensor]:
    """Weights as they are stored: in half precision."""
    weights = _scales(examples)
    for task, members in designs.items():
        usable = [example for example in examples if task == "manner" or example.labels.tone]
        for seed, design in enumerate(members):
            member = _member(task, design, usable, weights, seed)
            weights |= {f"{task}.{seed}.{name}": tensor for name, tensor in member.items()}
    return {name: tensor.detach().half() for name, tensor in weights.items()}


def _scales(examples: Sequence[Example]) -> dict[str, Tensor]:
    some = examples[:2000]
    inputs = {
        "steps": torch.from_numpy(np.concatenate([example.features.steps[::3] for example in some])).float(),
        "summary": torch.from_numpy(np.array([example.features.summary for example in some])).float(),
    }
    scales = {f"{name}.mean": values.mean(0) for name, values in inputs.items()}
    return scales | {f"{name}.deviation": values.std(0) + 1e-3 for name, values in inputs.items()}


def _member(
    task: str, design: Design, examples: Sequence[Example], scales: dict[str, Tensor], seed: int
) -> dict[str, Tensor]:
    torch.manual_seed(seed)
    labels = [example.labels for example in examples]
    loss_of = _tone_loss(labels) if task == "tone" else _manner_loss(labels)
    on_steps = design.reads == "steps"
    rows = [
        torch.from_numpy(e.features.steps).float().mean(0)
        if on_steps
        else torch.from_numpy(e.features.summary)
        for e in examples
    ]
    pooled = heads.standardised(torch.stack(rows).float(), scales, design.reads)
    sequences = [
        heads.standardised(torch.from_numpy(example.features.steps).float(), scales, "steps").half().numpy()
        for example in (examples if on_steps else ())
    ]
    offsets = _speaker_offsets(pooled, labels) * design.speaker_noise if design.speaker_noise else None
    # A dozen pitch statistics would be drowned by thousands of encoder ones, so they learn faster.
    emphasis = torch.ones(pooled.shape[1])
    emphasis[-PITCH_STATISTICS:] = 1 if on_steps else 8

    weights = _initial(design, pooled.shape[1], len(heads.OUTPUTS[task]))
    first = "project.weight" if design.width else "out.weight"
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=design.decay, fused=True)
    steps = design.epochs * -(-len(examples) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, design.rate, steps, pct_start=0.15)

    def drop(states: Tensor) -> Tensor:
        return functional.dropout(states, design.dropout)

    for batch in _batches([len(example.features.steps) * on_steps for example in examples], design.epochs):
        shift = torch.zeros(len(batch), 1)
        if offsets is not None:
            shift = offsets[torch.randint(len(offsets), (len(batch),))] * torch.randn(len(batch), 1)
        # One mask for the whole batch, laid on the weights, costs far less than one for each step.
        current = weights | {first: weights[first] * functional.dropout(emphasis, design.input_dropout)}
        if on_steps:
            inputs, mask = heads.padded([sequences[at] for at in batch])
            inputs += shift[:, None]
            hidden = torch.rand(mask.shape) < design.dropout
            hidden[:, 0] = False
            outputs = heads.over_steps(current, inputs, mask & ~hidden, drop)
        else:
            outputs = heads.over_summary(current, pooled[batch] + shift, drop)
        optimiser.zero_grad()
        loss_of(outputs, batch).backward()
        optimiser.step()
        schedule.step()
    return weights | {first: weights[first] * emphasis}


def _initial(design: Design, inputs: int, outputs: int) -> dict[str, Tensor]:
    width = design.width
    shapes = {"project": (inputs, width), "out": (width, outputs)} if width else {"out": (inputs, outputs)}
    if design.reads == "steps":
        shapes |= {"mix": (3 * width, width), "attend": (width, width), "out": (2 * width, outputs)}
    layers = torch.nn.ModuleDict({name: torch.nn.Linear(*shape) for name, shape in shapes.items()})
    with torch.no_grad():
        layers["out"].weight.mul_(0.1)
    return dict(layers.named_parameters())


def _batches(lengths: list[int], epochs: int) -> Iterator[list[int]]:
    """Of similar lengths, which spares padding."""
    for _ in range(epochs):
        batches = (
            (torch.tensor(lengths) * (1 + 0.15 * torch.randn(len(lengths))) + torch.rand(len(lengths)))
            .argsort()
            .split(BATCH)
        )
        yield from (batches[at].tolist() for at in torch.randperm(len(batches)))


def _speaker_offsets(pooled: Tensor, labels: list[Labels]) -> Tensor:
    """How each speaker's mean departs from what their mix of tones explains."""
    tones = torch.tensor([label.tone for label in labels], dtype=torch.float32)
    actors = torch.tensor([label.corpus not in ("piper", "espeak") for label in labels])
    known = tones[actors]
    residuals = pooled - tones @ torch.linalg.solve(known.T @ known, known.T @ pooled[actors])
    speakers = np.array([label.speaker for label in labels])
    return torch.stack([residuals[speakers == speaker].mean(0) for speaker in np.unique(speakers)])


def _column(labels: list[Labels], name: str) -> Tensor:
    return torch.from_numpy(np.array([getattr(label, name) for label in labels], np.float32))


def _error(outputs: Tensor, targets: Tensor, counts: Tensor | float = 1.0) -> Tensor:
    """Huber's loss, over the targets that are known."""
    errors = functional.smooth_l1_loss(outputs, targets.nan_to_num(), reduction="none", beta=0.3)
    return (errors * ~targets.isnan() * counts).mean()


def _tone_loss(labels: list[Labels]) -> Callable[[Tensor, list[int]], Tensor]:
    tones, strengths = _column(labels, "tone"), _column(labels, "strength")
    # Within a corpus of actors each tone counts alike, or the corpus itself would hint at the tone.
    cells = list(zip((label.corpus for label in labels), tones.argmax(1).tolist(), strict=True))
    in_cell, in_corpus = Counter(cells), Counter(corpus for corpus, _ in cells)
    balance = [
        1 if corpus in ("piper", "espeak") else in_corpus[corpus] / len(EMOTIONS) / in_cell[corpus, tone]
        for corpus, tone in cells
    ]
    counts = torch.tensor(balance) * torch.tensor([CORPUS_WEIGHT[corpus] for corpus, _ in cells])

    def loss(outputs: Tensor, batch: list[int]) -> Tensor:
        missed = functional.cross_entropy(
            outputs[:, :-1], tones[batch], reduction="none", label_smoothing=0.02
        )
        return (missed * counts[batch]).mean() + 3 * _error(outputs[:, -1], strengths[batch])

    return loss


def _manner_loss(labels: list[Labels]) -> Callable[[Tensor, list[int]], Tensor]:
    speech = _column(labels, "speech")
    rates = (_column(labels, "syllable_rate") / heads.USUAL_SYLLABLE_RATE).log()
    amounts = torch.stack([_column(labels, "tempo"), _column(labels, "spread"), rates], 1)
    # Most clips are unaltered. Unweighted, they would pull every reading towards "as usual".
    altered = torch.tensor(
        [[1 + 3 * (e.kind == "retimed"), 1 + 3 * (e.kind == "retuned"), 1] for e in labels]
    )

    def loss(outputs: Tensor, batch: list[int]) -> Tensor:
        missed = functional.binary_cross_entropy_with_logits(outputs[:, 0], speech[batch])
        return missed + 6 * _error(outputs[:, 1:], amounts[batch], altered[batch])

    return loss
