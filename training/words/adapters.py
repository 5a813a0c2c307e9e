"""Low-rank changes to the encoder's upper layers, over lower layers that stay as they are."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import nn

from aeq_metric.judges.embedded.words.encoder import PROJECTIONS, UPPER, Encoder, batches

RANK = 16


class SharedLayers:
    """The frozen layers' output for each text, computed once."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.states: dict[str, torch.Tensor] = {}

    @torch.no_grad()
    def of(self, texts: Sequence[str]) -> list[torch.Tensor]:
        new = [text for text in dict.fromkeys(texts) if text not in self.states]
        tokens = [self.encoder.tokens(text) for text in new]
        for batch in batches(tokens):
            lengths = [len(tokens[at]) for at in batch]
            states = self.encoder.lower([tokens[at] for at in batch])[: sum(lengths)].half()
            self.states.update(zip((new[at] for at in batch), states.split(lengths), strict=True))
        return [self.states[text] for text in texts]

    def packed(self, texts: Sequence[str]) -> tuple[torch.Tensor, list[int], torch.Tensor]:
        """The states end to end, shortest text first; their lengths; and the order that undoes the sorting."""
        states = self.of(texts)
        order = sorted(range(len(states)), key=lambda at: len(states[at]))
        packed = torch.cat([states[at].float() for at in order])
        return packed, [len(states[at]) for at in order], torch.tensor(order).argsort()


class Adapters(nn.Module):
    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.names = [f"encoder.layer.{layer}.{name}" for layer in UPPER for name in PROJECTIONS]
        shapes = [encoder.tensors[f"{name}.weight"].shape for name in self.names]
        self.down = nn.ParameterList(torch.randn(RANK, wide) / math.sqrt(wide) for _, wide in shapes)
        self.up = nn.ParameterList(torch.zeros(high, RANK) for high, _ in shapes)

    def project(self, name: str, states: torch.Tensor) -> torch.Tensor:
        at = self.names.index(name)
        return torch.addmm(self.encoder.project(name, states), states @ self.down[at].T, self.up[at].T)

    def tensors(self, prefix: str = "") -> dict[str, torch.Tensor]:
        found: dict[str, torch.Tensor] = {}
        for name, down, up in zip(self.names, self.down, self.up, strict=True):
            found |= {f"{prefix}{name}.down": down, f"{prefix}{name}.up": up}
        return found
