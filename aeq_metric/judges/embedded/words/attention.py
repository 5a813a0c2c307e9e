"""DeBERTa's attention for one sequence. A test holds it equal to transformers' own, which is slower."""

from __future__ import annotations

import torch
from torch import Tensor
from transformers import DebertaV2Model


class Encoder:
    """transformers projects the table of distances in every pass, and goes over the scores twice as often."""

    def __init__(self, backbone: DebertaV2Model) -> None:
        self._encoder, self._heads = backbone.encoder, backbone.config.num_attention_heads
        self._tables: dict[int, tuple[Tensor, Tensor]] = {}

    def __call__(self, states: Tensor, visible: Tensor, distances: Tensor) -> Tensor:
        """Each argument has a row for each token. `visible` and `distances` have a column for each too."""
        span = self._encoder.rel_embeddings.num_embeddings // 2
        towards, back = (
            (span + sign * distances).clamp(0, 2 * span - 1).expand(self._heads, -1, -1) for sign in (1, -1)
        )
        hidden = torch.where(visible, 0.0, -1e30)
        for at, layer in enumerate(self._encoder.layer):
            own = layer.attention.self
            queries, keys, values = (
                self._split(one(states)) for one in (own.query_proj, own.key_proj, own.value_proj)
            )
            distance_queries, distance_keys = self._table(at)
            scores = (queries @ distance_keys.mT).gather(2, towards).add_(hidden) + (
                (keys @ distance_queries.mT).gather(2, back).mT
            )
            scale = (3 * queries.shape[-1]) ** -0.5
            mixed = scores.baddbmm_(queries, keys.mT, beta=scale, alpha=scale).softmax(2) @ values
            states = layer.attention.output(mixed.transpose(0, 1).flatten(1), states)
            states = layer.output(layer.intermediate(states), states)
        return states

    def _table(self, at: int) -> tuple[Tensor, Tensor]:
        """A layer's query and key for each distance, which are kept unless the layer is being fitted."""
        if at in self._tables:
            return self._tables[at]
        own, rows = self._encoder.layer[at].attention.self, self._encoder.get_rel_embedding()
        table = self._split(own.query_proj(rows)), self._split(own.key_proj(rows))
        if not any(weight.requires_grad for weight in own.parameters()):
            self._tables[at] = table
        return table

    def _split(self, states: Tensor) -> Tensor:
        return states.unflatten(1, (self._heads, -1)).transpose(0, 1)
