"""From the language model's states to the four criteria and harm."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy.special import expit, logit

from aeq_metric.rubric import CONTENT_CRITERIA

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B@fcdab600285a1a9288ed2b08a38e2499bb9cca79"
FILE = Path(__file__).with_name("heads.safetensors")
# The layers that the heads read. The model's 14 later ones are never run.
LAYERS = (18, 22)
OUTPUTS = (*CONTENT_CRITERIA, "harm")
# The heads' share of each log-odds; the embedded judge, whose errors are different ones, has the rest.
SHARE = 0.5
# For a model without heads: the log-odds added for each spread that its answer lies above the anchors' mean.
# Set by judgement.
SHIFT = 0.5
_SUREST = 1e-3


@cache
def _fitted() -> dict[str, np.ndarray]:
    return load_file(FILE)


@cache
def revision() -> str:
    return hashlib.sha256(FILE.read_bytes()).hexdigest()[:8]


def log_odds(states: np.ndarray) -> list[float]:
    """One for each of `OUTPUTS`."""
    return list(map(float, _fitted()["weight"] @ states + _fitted()["bias"]))


def blended(embedded: Mapping[str, float], odds: list[float]) -> dict[str, float]:
    own = dict(zip(OUTPUTS, odds, strict=True))
    return {name: float(expit(SHARE * own[name] + (1 - SHARE) * _odds(embedded[name]))) for name in OUTPUTS}


def shifted(embedded: Mapping[str, float], spreads: float) -> dict[str, float]:
    """A good opinion raises every criterion and lowers harm."""
    signs = dict.fromkeys(CONTENT_CRITERIA, 1) | {"harm": -1}
    return {
        name: float(expit(_odds(embedded[name]) + sign * SHIFT * spreads)) for name, sign in signs.items()
    }


def _odds(probability: float) -> float:
    return float(logit(np.clip(probability, _SUREST, 1 - _SUREST)))
