"""Runs the fitted network, once for each distinct scene and passage of a reply."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from functools import cache, lru_cache

from safetensors.torch import load_file
from torch import Tensor

from aeq_metric.runtime import devices

from . import weights
from .model import Model
from .passages import Tokens, tokens_of

# Three kilobytes each: the stages ask about the same replies one after the other.
KEPT_PASSAGES = 20_000


class Reader:
    """Call it inside `devices.on_each_core`."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._vectors = lru_cache(KEPT_PASSAGES)(lambda *passages: model(passages))
        self._tone = lru_cache(KEPT_PASSAGES)(
            lambda label: model.tone_vector(tokens_of(label) or tokens_of(weights.UNKNOWN_TONE))
        )

    def facts(self, scene: Tokens, *passages: Tokens) -> list[dict[str, float]]:
        """For each passage, the probability of each of `FACTS`."""
        return _named(
            weights.FACTS, self._model.heads["facts"](self._vectors(scene, *passages)[1:]).sigmoid()
        )

    def toned(self, tone: str, scene: Tokens, *passages: Tokens) -> list[dict[str, float]]:
        """For each passage, the log-odds of each of `TONED`."""
        odds = self._model.toned(self._vectors(scene, *passages)[1:], self._tone(tone)[None])
        return _named(weights.TONED, odds[:, 0])

    def chances(self, name: str, *passages: Tokens) -> dict[str, float]:
        """For the last passage, the probability of each label of one of `CLASSES`."""
        return _named(weights.CLASSES[name], self._model.heads[name](self._vectors(*passages)).softmax(1))[-1]


def _named(names: Sequence[str], rows: Tensor) -> list[dict[str, float]]:
    return [dict(zip(names, row, strict=True)) for row in rows.tolist()]


_loading = threading.Lock()


@cache
def _loaded() -> Reader:
    device = devices.device()
    return Reader(Model.load(load_file(weights.FILE), device, quantized=device == "cpu"))


def shipped_reader() -> Reader:
    """The process's one reader, loaded on first use."""
    with _loading:
        return _loaded()
