"""Runs the fitted cross-encoder, once for each distinct scene and passage of a reply.

A pass holds one passage, so its result has the same bits whatever else is asked.
"""

from __future__ import annotations

import threading
from collections.abc import Mapping
from functools import cache, lru_cache

from safetensors.torch import load_file
from torch import Tensor

from aeq_metric.runtime import devices

from . import weights
from .encoder import Encoder, Layout, Memory, download
from .heads import Heads
from .passages import Passages, Scene

# A kilobyte each: the stages ask about the same replies one after the other.
KEPT_PASSAGES = 50_000
# Up to 25 MB each. A scene's replies mostly come together.
KEPT_SCENES = 4


class Reader:
    def __init__(self, fitted: Mapping[str, Tensor], device: str = "cpu") -> None:
        with devices.inference():
            self._encoder = Encoder(fitted, device)
            self._encoder.pack()
        self._heads = Heads({name: weight.float() for name, weight in fitted.items()})
        self.passages = Passages(download("tokenizer.json"))
        self._scene = lru_cache(KEPT_SCENES)(self._read_scene)
        self._reply = lru_cache(KEPT_PASSAGES)(self._read_reply)

    def facts(self, scene: Scene, passage: str) -> dict[str, float]:
        """The probability of each of `FACTS`."""
        with devices.inference():
            hidden, taste = self._reply(scene, passage)
            odds = self._heads("facts", hidden)
            odds[weights.FACTS.index("specificity")] += taste
        return dict(zip(weights.FACTS, odds.sigmoid().tolist(), strict=True))

    def toned(self, scene: Scene, passage: str, tone: str) -> dict[str, float]:
        """The log-odds of each of `TONED`."""
        tokens = self.passages.tokens(tone) or self.passages.tokens(weights.UNKNOWN_TONE)
        with devices.inference():
            vector = self._heads.tone(self._encoder.embed(tokens).cpu())
            hidden, taste = self._reply(scene, passage)
            odds = self._heads.toned(hidden[None], vector[None])[0, 0]
            odds[: weights.TONED.index("fit")] += taste
        return dict(zip(weights.TONED, odds.tolist(), strict=True))

    def chances(self, name: str, scene: Scene, passage: str | None = None) -> dict[str, float]:
        """The probability of each label of one of `CLASSES`, for a passage or else for the scene."""
        with devices.inference():
            hidden = (
                self._heads.hidden(self._scene(scene)[0])
                if passage is None
                else self._reply(scene, passage)[0]
            )
            odds = self._heads(name, hidden)
        return dict(zip(weights.CLASSES[name], odds.softmax(0).tolist(), strict=True))

    def forget(self) -> None:
        self._scene.cache_clear()
        self._reply.cache_clear()

    def _read_scene(self, scene: Scene) -> tuple[Tensor, list[Memory]]:
        vectors, memories = self._encoder.encode([Layout.of(self.passages.scene(scene), [])])
        return vectors[0].cpu(), memories

    def _read_reply(self, scene: Scene, passage: str) -> tuple[Tensor, Tensor]:
        layout = Layout.of(self.passages.scene(scene), [self.passages.reply(passage)], remembered=True)
        setting, memories = self._scene(scene)
        vector = self._encoder.encode([layout], memories)[0][0].cpu()
        return self._heads.hidden(vector), self._heads.taste(setting, vector)


_loading = threading.Lock()


@cache
def _loaded() -> Reader:
    return Reader(load_file(weights.FILE), devices.device())


def shipped_reader() -> Reader:
    """The process's one reader, loaded on first use."""
    with _loading:
        return _loaded()
