"""One linear layer over the heads, fitted on the voices that assistants have. The heads know only actors.

It corrects each tone's logit, and gives the logits of two ratings by listeners.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from aeq_bench_dataset.instance import EMOTIONS

from ....listening.acoustics.spectrum import Floats
from .heads import INPUT_LIMIT

FILE = Path(__file__).with_name("top.safetensors")
RATINGS = ("liveliness", "naturalness")
# Of a window's summary, the mean and deviation of the three layers' states.
STATES = 2 * 3 * 512

Layer = Mapping[str, Floats]


@cache
def shipped() -> Layer:
    from safetensors.numpy import load_file

    return load_file(FILE)


def read(summaries: Floats, outputs: Mapping[str, Floats], layer: Layer) -> dict[str, Floats]:
    """The heads' `outputs` for each window, with the tones corrected and RATINGS added."""
    # Not a matrix product, whose last bit depends on how many threads BLAS has.
    added = np.einsum("wi,oi->ow", inputs(summaries, outputs, layer), layer["weight"].astype(np.float32))
    named = zip((*EMOTIONS, *RATINGS), added, strict=True)
    return {**outputs, **{name: outputs.get(name, 0) + values for name, values in named}}


def inputs(summaries: Floats, outputs: Mapping[str, Floats], layer: Layer) -> Floats:
    """By window: the standardised states, the tones' logits, the feeling's strength and a constant."""
    states = ((summaries[:, :STATES] - layer["mean"]) / layer["deviation"]).clip(-INPUT_LIMIT, INPUT_LIMIT)
    tones = np.column_stack([outputs[tone] for tone in EMOTIONS])
    # Assistants differ most where actors would all be called calm, and the root spreads that part out.
    strength = np.sqrt(outputs["strength"].clip(0, 1) + 0.02)
    columns = [states, tones - tones.mean(axis=1, keepdims=True), strength, np.ones(len(states))]
    return np.column_stack(columns).astype(np.float32)
