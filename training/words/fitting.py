"""Fits the adapters and the heads on a stream of examples, resuming from its checkpoint."""

from __future__ import annotations

import random
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from typing import Any

import peft
import torch
from torch import Tensor, nn

from aeq_metric.judges.embedded.words.model import GAIN, LAYERS, Model
from aeq_metric.judges.embedded.words.passages import Tokens, reply_passages, scene_tokens, tokens_of
from aeq_metric.runtime import devices
from aeq_metric.runtime.quantized import QuantizedLinear

from . import written
from .examples import Example
from .losses import TONES, Batch

RANK, ADAPTED_LAYERS = 16, range(3, LAYERS)
BATCH_TOKENS = 900
WARM_UP, SAVE_EVERY, CENTRED_ON = 40, 50, 24
# The share of tones that go by another word, so that the judge reads labels that it has not met.
RENAMED = 0.25


class FrozenLinear(nn.Module):
    """A frozen layer in 8 bits, forward and backward. It halves the time of a fit on a processor."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.ahead, self.back = QuantizedLinear(linear.weight, linear.bias), QuantizedLinear(linear.weight.T)

    def forward(self, states: Tensor) -> Tensor:
        return _Product.apply(states, self)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: Tensor, layer: FrozenLinear) -> Tensor:
        context.layer = layer
        return layer.ahead(states)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.layer.back(gradient), None


def with_adapters(backbone: nn.Module) -> Model:
    adapters = peft.LoraConfig(
        r=RANK,
        lora_alpha=GAIN * RANK,
        target_modules=["query_proj", "key_proj", "value_proj", "dense"],
        layers_to_transform=list(ADAPTED_LAYERS),
    )
    return Model(peft.LoraModel(backbone, adapters, "default"))


def fit(model: Model, examples: Iterable[Example], checkpoint: Path, steps: int, rate: float) -> None:
    """The learning rate warms up to `rate`, and falls to nothing over the steps."""
    batches = list(islice(_batches(examples), steps))
    on_processor = model.centre.device.type == "cpu"
    for name, layer in list(model.backbone.named_modules()) if on_processor else ():
        if isinstance(layer, nn.Linear) and not layer.weight.requires_grad:
            model.backbone.set_submodule(name, FrozenLinear(layer))
    model.eval()  # So few passes need no dropout.
    if not model.centre.any():  # Most of every token's vector is the same, which would swamp the heads.
        with torch.no_grad():
            first = islice(chain(*batches), CENTRED_ON)
            model.centre.copy_(torch.cat([model.states(_row(one)) for one in first]).mean(0))
    weights = model.fitted()
    optimiser = torch.optim.AdamW(weights.values(), rate, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        model.load_state_dict(saved["weights"], strict=False)
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["step"]
    totals: Counter[str] = Counter()
    with ThreadPoolExecutor(devices.workers() if on_processor else 1) as pool:
        for step, batch in enumerate(batches[done:], done + 1):
            optimiser.param_groups[0]["lr"] = rate * min(step / WARM_UP, 1 - (step - 1) / len(batches))
            totals.update(_backward(model, batch, random.Random(step), pool))
            nn.utils.clip_grad_norm_(weights.values(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            if step % SAVE_EVERY == 0 or step == len(batches):
                draft = checkpoint.with_suffix(".part")
                torch.save({"weights": weights, "optimiser": optimiser.state_dict(), "step": step}, draft)
                draft.replace(checkpoint)
                shown = ", ".join(f"{name} {total:.0f}" for name, total in totals.items())
                print(f"{time.strftime('%X')} {step}/{len(batches)}: {shown}", flush=True)
                totals.clear()


def _backward(
    model: Model, batch: Sequence[Example], rng: random.Random, pool: ThreadPoolExecutor
) -> dict[str, float]:
    """Sets the gradients and returns the losses. Each core takes a scene at a time, the longest first."""
    batch = sorted(batch, key=_size, reverse=True)
    outputs = list(pool.map(model, map(_row, batch)))
    vectors = [output.detach().requires_grad_() for output in outputs]
    tones = torch.stack([model.tone_vector(tokens_of(label)) for label in _labels(rng)])
    with model.centre.device:
        losses = Batch(batch, model, torch.cat(vectors), tones).losses()
    torch.stack(list(losses.values())).sum().backward()
    below = [weight for weight in model.fitted().values() if weight.grad is None]
    by_scene = pool.map(
        lambda output, vector: torch.autograd.grad(output, below, vector.grad), outputs, vectors
    )
    for weight, *gradients in zip(below, *by_scene, strict=True):
        weight.grad = torch.stack(gradients).sum(0)
    return {name: loss.item() for name, loss in losses.items()}


def _size(example: Example) -> int:
    return sum(map(len, _row(example)))


def _row(example: Example) -> list[Tokens]:
    return [
        scene_tokens(example.setting)[0],
        *(reply_passages(one.text)[0][0].tokens for one in example.replies),
    ]


def _batches(examples: Iterable[Example]) -> Iterator[list[Example]]:
    batch, size = [], 0
    for example in examples:
        batch.append(example)
        size += _size(example)
        if size >= BATCH_TOKENS:
            yield batch
            batch, size = [], 0


def _labels(rng: random.Random) -> Iterator[str]:
    phrases = written.phrases()
    for tone in TONES:
        others = phrases["adjectives"].get(tone, []) + phrases["tones"].get(tone, [])
        yield rng.choice(others) if others and rng.random() < RENAMED else tone
