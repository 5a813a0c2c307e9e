"""From the encoder's vector for a passage to log-odds. The tone joins here, read as words."""

from __future__ import annotations

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional

from .encoder import WIDTH
from .weights import CLASSES, FACTS, TASTES, TONED

HIDDEN, TONE = 256, 64
# The (outputs, inputs) of each linear map that is fitted with the adapters.
SHAPES = {
    "hidden": (HIDDEN, 2 * WIDTH),
    "tone": (TONE, WIDTH),
    "facts": (len(FACTS), HIDDEN),
    "toned": (len(TONED) * (TONE + 1), HIDDEN),
    **{name: (len(labels), HIDDEN) for name, labels in CLASSES.items()},
}


class Heads:
    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        self._weights = weights

    def __call__(self, name: str, inputs: Tensor) -> Tensor:
        return functional.linear(inputs, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])

    def hidden(self, vectors: Tensor) -> Tensor:
        halves = functional.layer_norm(vectors[..., : 2 * WIDTH].unflatten(-1, (2, WIDTH)), (WIDTH,))
        return functional.gelu(self("hidden", halves.flatten(-2)))

    def taste(self, scene: Tensor, reply: Tensor) -> Tensor:
        """What people's ratings add to a reply's log-odds, as far as its scene is of a kind that they rated."""
        return self("kind", scene[-WIDTH:]).softmax(0)[: len(TASTES)] @ self("taste", reply[-WIDTH:])

    def tone(self, words: Tensor) -> Tensor:
        """A tone's vector from the embeddings of its label's tokens, so that like words read alike."""
        vector = torch.tanh(self("tone", functional.layer_norm(words.mean(0), (WIDTH,))))
        return functional.pad(vector / TONE**0.5, (0, 1), value=1.0)

    def toned(self, hidden: Tensor, tones: Tensor) -> Tensor:
        """(passages, tones, `TONED`)"""
        return (self("toned", hidden).unflatten(-1, (len(TONED), TONE + 1)) @ tones.T).mT
