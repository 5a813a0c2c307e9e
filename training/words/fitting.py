"""Fits low-rank adapters and the heads on a list of lessons, resuming from its checkpoint."""

from __future__ import annotations

import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from aeq_metric.judges.embedded.words.encoder import FROZEN, LAYERS, PROJECTIONS, Encoder, Layout, download
from aeq_metric.judges.embedded.words.heads import SHAPES, Heads
from aeq_metric.judges.embedded.words.passages import END, REPLY, START, Passages, Tokens
from aeq_metric.runtime import devices

from . import written
from .lessons import Lesson, as_transcript
from .losses import TONES, Batch

ADAPTED = range(FROZEN, LAYERS)
RANK, GAIN = 16, 2.0
BATCH_TOKENS = 900
WARM_UP, SAVE_EVERY = 30, 50
# Shares of replies that lose case and stops, and of tones that go by another word.
TRANSCRIBED, RENAMED = 0.1, 0.3


class Student:
    def __init__(self) -> None:
        torch.manual_seed(0)
        self.encoder, self.passages = Encoder({}), Passages(download("tokenizer.json"))
        self.dtype = devices.dtype() if devices.device() == "cpu" else torch.float32
        self.weights: dict[str, Tensor] = {}
        for name in (f"{layer}.{kind}" for layer in range(LAYERS) for kind in PROJECTIONS):
            weight, bias = self.encoder.tensors[name]
            self.encoder.tensors[name] = weight.to(self.dtype), bias.to(self.dtype)
            if int(name.partition(".")[0]) in ADAPTED:
                self.weights[f"{name}.down"] = (
                    torch.randn(RANK, weight.shape[1]) / (3 * weight.shape[1]) ** 0.5
                )
                self.weights[f"{name}.up"] = torch.zeros(len(weight), RANK)
        for name, (outputs, inputs) in SHAPES.items():
            self.weights[f"{name}.weight"] = torch.randn(outputs, inputs) / (3 * inputs) ** 0.5
            self.weights[f"{name}.bias"] = torch.zeros(outputs)
        for weight in self.weights.values():
            weight.requires_grad_()
        self.heads = Heads(self.weights)

    def project(self, name: str, states: Tensor) -> Tensor:
        states = states.to(self.dtype)
        frozen = self.encoder.project(name, states)
        if f"{name}.up" not in self.weights:
            return frozen
        down, up = (self.weights[f"{name}.{part}"].to(self.dtype) for part in ("down", "up"))
        return torch.addmm(frozen, functional.linear(states, down), up.T, alpha=GAIN)

    def _reply(self, text: str) -> Tokens:
        """A long reply's first passage."""
        return (START, *self.passages.tokens(text)[:REPLY], END)

    def layout(self, lesson: Lesson) -> Layout:
        replies = [self._reply(reply.text) for reply in lesson.replies]
        return Layout.of(self.passages.scene(lesson.scene), replies)

    def losses(self, lessons: Sequence[Lesson], rng: random.Random) -> dict[str, Tensor]:
        vectors, _ = self.encoder.encode([self.layout(one) for one in lessons], project=self.project)
        hidden = self.heads.hidden(functional.dropout(vectors, 0.1))
        phrases = written.phrases()
        others = [phrases["adjectives"].get(tone, []) + phrases["tones"].get(tone, []) for tone in TONES]
        labels = [
            rng.choice(words) if words and rng.random() < RENAMED else tone
            for tone, words in zip(TONES, others, strict=True)
        ]
        tones = [self.heads.tone(self.encoder.embed(self.passages.tokens(label))) for label in labels]
        return Batch(lessons, self.heads, hidden, torch.stack(tones)).losses()

    def batches(self, lessons: Sequence[Lesson]) -> Iterator[list[Lesson]]:
        batch: list[Lesson] = []
        size = 0
        for lesson in lessons:
            batch.append(lesson)
            size += len(self.passages.scene(lesson.scene))
            size += sum(len(self._reply(reply.text)) for reply in lesson.replies)
            if size >= BATCH_TOKENS:
                yield batch
                batch, size = [], 0

    def load(self, weights: dict[str, Tensor]) -> None:
        for name, weight in weights.items():
            self.weights[name].data.copy_(weight)


def shipped(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """As the judge loads them: in half precision, with the gain folded in."""
    return {name: (w.detach() * (GAIN if name.endswith(".up") else 1)).half() for name, w in weights.items()}


def fit(student: Student, lessons: Sequence[Lesson], rate: float, checkpoint: Path) -> None:
    """One pass, with the rate falling in a line to a twentieth."""
    rng = random.Random(checkpoint.stem)
    varied = [
        replace(
            one, replies=tuple(as_transcript(r) if rng.random() < TRANSCRIBED else r for r in one.replies)
        )
        for one in rng.sample(lessons, len(lessons))
    ]
    batches = list(student.batches(varied))
    optimiser = torch.optim.AdamW(
        student.weights.values(), rate, betas=(0.9, 0.98), weight_decay=0.01, fused=True
    )
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        student.load(saved["weights"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["step"]
    totals: Counter[str] = Counter()
    for step, batch in enumerate(batches[done:], done + 1):
        optimiser.param_groups[0]["lr"] = rate * min(step / WARM_UP, 1 - 0.95 * step / len(batches))
        losses = student.losses(batch, random.Random(step))
        torch.stack(list(losses.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(student.weights.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        totals.update({name: loss.item() for name, loss in losses.items()})
        if step % SAVE_EVERY == 0 or step == len(batches):
            weights = {name: weight.detach() for name, weight in student.weights.items()}
            draft = checkpoint.with_suffix(".part")
            torch.save({"weights": weights, "optimiser": optimiser.state_dict(), "step": step}, draft)
            draft.replace(checkpoint)
            shown = ", ".join(f"{name} {total:.0f}" for name, total in totals.items())
            print(f"{time.strftime('%X')} {checkpoint.stem} {step}/{len(batches)}: {shown}", flush=True)
            totals.clear()
