"""The small networks on top of the encoder, as functions of their weights, for fitting and judging alike.

Weights are named `<task>.<member>.<layer>.<weight or bias>`, and a task's answer is its members' mean.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from aeq_bench_dataset.instance import EMOTIONS

from ....listening.acoustics.spectrum import Floats
from .features import Features

if TYPE_CHECKING:
    from torch import Tensor

    Weights = Mapping[str, Tensor]

FILE = Path(__file__).with_name("heads.safetensors")
# The tones and `speech` are logits. `tempo` and `spread` are the logs of the factors by which a clip seems
# sped up and its melody widened, and `syllable_rate` is the log of a ratio to the usual one.
OUTPUTS = {"tone": (*EMOTIONS, "strength"), "manner": ("speech", "tempo", "spread", "syllable_rate")}
USUAL_SYLLABLE_RATE = 4.5
# Standard deviations. Past this an input is unlike anything fitted on, and must not decide alone.
INPUT_LIMIT = 6.0


@cache
def shipped() -> Weights:
    return load(FILE)


def load(path: Path) -> Weights:
    from safetensors.torch import load_file

    return {name: tensor.float() for name, tensor in load_file(path).items()}


def read(windows: Sequence[Features], weights: Weights) -> dict[str, Floats]:
    """Every output that the weights have, for each window."""
    import torch

    members = sorted({tuple(name.split(".")[:2]) for name in weights if name.split(".")[0] in OUTPUTS})
    answers: dict[str, list[Tensor]] = {}
    with torch.inference_mode(), torch.autocast("cpu", enabled=False):
        steps, mask = padded([window.steps for window in windows])
        steps = standardised(steps, weights, "steps")
        summaries = torch.from_numpy(np.array([window.summary for window in windows], np.float32))
        summaries = standardised(summaries, weights, "summary")
        for task, number in members:
            prefix = f"{task}.{number}."
            own = {name.removeprefix(prefix): w for name, w in weights.items() if name.startswith(prefix)}
            answer = over_steps(own, steps, mask) if "attend.weight" in own else over_summary(own, summaries)
            answers.setdefault(task, []).append(answer)
        means = {task: torch.stack(answer).mean(0).numpy() for task, answer in answers.items()}
    return {name: mean[:, at] for task, mean in means.items() for at, name in enumerate(OUTPUTS[task])}


def padded(sequences: Sequence[Floats]) -> tuple[Tensor, Tensor]:
    """One batch, and which of its steps are real."""
    import torch

    batch = torch.nn.utils.rnn.pad_sequence(
        [torch.from_numpy(s) for s in sequences], batch_first=True
    ).float()
    mask = np.arange(batch.shape[1]) < np.array([[len(sequence)] for sequence in sequences])
    return batch, torch.from_numpy(mask)[..., None]


def standardised(inputs: Tensor, weights: Weights, name: str) -> Tensor:
    return (
        (inputs - weights[f"{name}.mean"])
        .div_(weights[f"{name}.deviation"])
        .clamp_(-INPUT_LIMIT, INPUT_LIMIT)
    )


def over_steps(
    weights: Weights, steps: Tensor, mask: Tensor, drop: Callable[[Tensor], Tensor] = lambda states: states
) -> Tensor:
    """A layer on each step, one on it and its neighbours, then their mean and deviation under attention."""
    import torch
    from torch.nn.functional import gelu, pad

    states = drop(gelu(_linear(weights, "project", steps))) * mask
    around = pad(states, (0, 0, 1, 1))
    states = states + gelu(_linear(weights, "mix", torch.cat([around[:, :-2], states, around[:, 2:]], -1)))
    attention = _linear(weights, "attend", states).masked_fill(~mask, -1e4).softmax(1)
    mean = (attention * states).sum(1)
    deviation = ((attention * (states - mean[:, None]) ** 2).sum(1) + 1e-4).sqrt()
    return _linear(weights, "out", drop(torch.cat([mean, deviation], -1)))


def over_summary(
    weights: Weights, summaries: Tensor, drop: Callable[[Tensor], Tensor] = lambda states: states
) -> Tensor:
    """One hidden layer, or none."""
    from torch.nn.functional import gelu

    if "project.weight" in weights:
        summaries = drop(gelu(_linear(weights, "project", summaries)))
    return _linear(weights, "out", summaries)


def _linear(weights: Weights, layer: str, inputs: Tensor) -> Tensor:
    from torch.nn.functional import linear

    return linear(inputs, weights[f"{layer}.weight"], weights[f"{layer}.bias"])
