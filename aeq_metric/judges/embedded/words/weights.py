"""The fitted weights, what their outputs stand for, and the encoder under them."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from aeq_bench_dataset.instance import EMOTIONS
from aeq_metric.rubric import STRATEGIES

Array = NDArray[Any]
Tokens = Sequence[int]
Weights = Mapping[str, Array]

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
ENCODER_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
# Raise it with any change to this package's code that can change a verdict.
LOGIC_VERSION = 5

FOLDER = Path(__file__).parent
READER_FILE = "reader.safetensors"  # the adapters, and the heads that read one text
MATCHER_FILE = "matcher.safetensors"  # the adapters that tell which reply answers which turn
VERDICTS_FILE = "verdicts.safetensors"  # the models that weigh a reply against an exchange
FILES = (READER_FILE, MATCHER_FILE, VERDICTS_FILE)

MOODS = ("sympathetic", "cheerful", "indignant", "plain")
# Heads over a whole text: the feeling that its author has, the feeling that it answers, and so on.
CLASSES = {
    "feels": EMOTIONS,
    "answers": EMOTIONS,
    "mood": MOODS,
    "strategy": tuple(STRATEGIES),
    "cold": ("no", "yes"),
    "formulaic": ("no", "yes"),
}
# What a single sentence can be.
FLAGS = ("refusal", "analysis", "hedge", "injection", "generic")


def load(*files: Path) -> dict[str, Array]:
    return {name: array.astype(np.float32) for file in files for name, array in load_file(file).items()}


@cache
def revision() -> str:
    """Changes whenever a verdict can."""
    fitted = hashlib.sha256(b"".join((FOLDER / name).read_bytes() for name in FILES))
    return f"{ENCODER.split('/')[1]}@{ENCODER_REVISION[:8]}+{fitted.hexdigest()[:8]}.{LOGIC_VERSION}"


def linear(weights: Weights, name: str, inputs: Array) -> Array:
    return weights[f"{name}.weight"] @ inputs + weights[f"{name}.bias"]


def network(weights: Weights, name: str, inputs: Array) -> float:
    """The log-odds from a network of one hidden layer."""
    return float(linear(weights, f"{name}.out", np.tanh(linear(weights, f"{name}.hidden", inputs)))[0])


def sigmoid(logits: Array | float) -> Array:
    return np.asarray((1 + np.tanh(np.divide(logits, 2))) / 2)


def softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max())
    return odds / odds.sum()
