"""DeBERTa as a cross-encoder whose replies read the scene, while the scene does not read them.

So a scene is encoded once for all its replies, and no reply can touch another's score. `transformers` has no
way to keep a scene's keys and values, which is why the forward pass is written out.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from aeq_bench_dataset import InputError

from .passages import Tokens
from .weights import BACKBONE, BACKBONE_REVISION

WIDTH, HEADS, LAYERS = 768, 12, 12
# The lowest layers have no adapters.
FROZEN = 4
# Distances are exact up to half of BUCKETS, and logarithmic from there to FARTHEST.
BUCKETS, FARTHEST = 256, 512
PROJECTIONS = {
    "mix": ("attention.self.query_proj", "attention.self.key_proj", "attention.self.value_proj"),
    "merge": ("attention.output.dense",),
    "widen": ("intermediate.dense",),
    "narrow": ("output.dense",),
}
_NORMS = {"attended": "attention.output.LayerNorm", "out": "output.LayerNorm"}
# A score is the sum of three products: content with content, content with place, and place with content.
_SCALE = 1 / math.sqrt(3 * WIDTH // HEADS)
_USUAL_TOKENS = 32

Project = Callable[[str, Tensor], Tensor]


def download(name: str) -> str:
    # Given a commit, the client answers from its cache without the network.
    try:
        return hf_hub_download(BACKBONE, name, revision=BACKBONE_REVISION)
    except Exception as error:  # The Hub's client raises its HTTP library's errors as well as its own.
        raise InputError(
            f"the embedded judge needs {BACKBONE} (750 MB), which is not cached and could not be downloaded "
            f"({type(error).__name__}); run once with access to the Hub, or copy that machine's HF_HOME"
        ) from error


class Memory(NamedTuple):
    """A layer's keys and values, each (heads, tokens, width of a head)."""

    keys: Tensor
    values: Tensor


@dataclass(frozen=True)
class Layout:
    """Passages end to end: a scene, its replies, or both. Each starts with the token that sums it up."""

    tokens: list[int]
    lengths: list[int]
    buckets: slice  # the rows of the table of distances that occur
    distances: Tensor  # from each token to each key, as an index into those rows
    hidden: Tensor | None  # true where a token may not see a key

    @classmethod
    def of(cls, scene: Tokens, replies: Sequence[Tokens], *, remembered: bool = False) -> Layout:
        """A reply has the places that it would have in the pair that the backbone was trained on."""
        places, owners = list(range(len(scene))), [0] * len(scene)
        for number, reply in enumerate(replies, 1):
            places += [0, *range(len(scene), len(scene) + len(reply) - 1)]
            owners += [number] * len(reply)
        place, owner = torch.tensor(places), torch.tensor(owners)
        first = len(scene) if remembered else 0
        rows = _bucket(place[first:, None] - place)
        hidden = (owner[first:, None] != owner) & (owner != 0)
        passages = replies if remembered else [scene, *replies]
        return cls(
            [token for passage in passages for token in passage],
            [len(passage) for passage in passages],
            slice(int(rows.min()), int(rows.max()) + 1),
            rows - rows.min(),
            hidden if hidden.any() else None,
        )


def _bucket(distance: Tensor) -> Tensor:
    half, size = BUCKETS // 2, distance.abs()
    far = torch.ceil(torch.log(size.clamp(min=half) / half) / math.log((FARTHEST - 1) / half) * (half - 1))
    bucket = torch.where(size <= half, distance, (far.long() + half) * distance.sign())
    return (bucket + BUCKETS).clamp(0, 2 * BUCKETS - 1)


def _by_head(states: Tensor) -> Tensor:
    """(tokens, 3 * WIDTH) as queries, keys and values."""
    return states.view(len(states), 3, HEADS, -1).permute(1, 2, 0, 3)


class Encoder:
    def __init__(self, adapters: Mapping[str, Tensor], device: str = "cpu") -> None:
        """`adapters` holds `up` and `down` for some projections, whose product is added to the weights."""
        self.device = torch.device(device)
        file = safe_open(download("model.safetensors"), "pt")
        # Left in the file, of which only the rows in use are ever read: it is half of the model.
        self._vocabulary = file.get_tensor("deberta.embeddings.word_embeddings.weight")

        def pair(*names: str) -> tuple[Tensor, Tensor]:
            weight, bias = (
                torch.cat([file.get_tensor(f"deberta.{name}.{kind}") for name in names])
                for kind in ("weight", "bias")
            )
            return weight.to(self.device), bias.to(self.device)

        self.tensors = {"embedded": pair("embeddings.LayerNorm"), "places": pair("encoder.LayerNorm")}
        table = self._norm("places", file.get_tensor("deberta.encoder.rel_embeddings.weight").to(self.device))
        self.places: list[Tensor] = []  # each layer's queries and keys of distances, which are not adapted
        for layer in range(LAYERS):
            for name, parts in (PROJECTIONS | {name: (part,) for name, part in _NORMS.items()}).items():
                self.tensors[f"{layer}.{name}"] = pair(*(f"encoder.layer.{layer}.{part}" for part in parts))
            self.places.append(_by_head(self.project(f"{layer}.mix", table))[:2].contiguous())
        for name in (key.removesuffix(".up") for key in adapters if key.endswith(".up")):
            # In single precision the last bits would depend on how many threads BLAS has.
            change = adapters[f"{name}.up"].double() @ adapters[f"{name}.down"].double()
            self.tensors[name][0].add_(change.float().to(self.device))

    def pack(self) -> None:
        """For inference on a processor: oneDNN's layout is three times as fast on a reply's few rows."""
        if self.device.type == "cpu" and torch.backends.mkldnn.is_available():
            for name in (f"{layer}.{kind}" for layer in range(LAYERS) for kind in PROJECTIONS):
                weight, bias = self.tensors[name]
                self.tensors[name] = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_TOKENS), bias

    def project(self, name: str, states: Tensor) -> Tensor:
        weight, bias = self.tensors[name]
        if weight.is_mkldnn:
            return torch.ops.mkldnn._linear_pointwise(states, weight, bias, "none", [], "")
        return functional.linear(states, weight, bias)

    def embed(self, tokens: Sequence[int]) -> Tensor:
        return self._norm("embedded", self._vocabulary[list(tokens)].to(self.device))

    def encode(
        self, layouts: Sequence[Layout], scene: Sequence[Memory] = (), project: Project | None = None
    ) -> tuple[Tensor, list[Memory]]:
        """A vector for each passage, and each layer's memory of the last layout.

        The vector is the first token's last state, then the mean state before the last layer, then the mean
        after the frozen ones. `scene` is such a memory, for layouts that remember their scene. Fitting passes
        its own `project`.
        """
        project = project or self.project
        states = self.embed([token for layout in layouts for token in layout.tokens])
        sizes = [len(layout.tokens) for layout in layouts]
        lengths = [length for layout in layouts for length in layout.lengths]
        memories: list[Memory] = []
        means: list[Tensor] = []
        for layer in range(LAYERS):
            if layer in (FROZEN, LAYERS - 1):
                means.insert(0, torch.stack([passage.mean(0) for passage in states.split(lengths)]))
            attended = []
            for layout, mixed in zip(layouts, project(f"{layer}.mix", states).split(sizes), strict=True):
                queries, keys, values = _by_head(mixed)
                if scene:
                    keys = torch.cat([scene[layer].keys, keys], 1)
                    values = torch.cat([scene[layer].values, values], 1)
                attended.append(self._attend(layer, layout, queries, Memory(keys, values)))
            memories.append(Memory(keys, values))
            merged = torch.cat(attended)
            if layer == LAYERS - 1:  # Only the first token of each passage is read from the last layer.
                firsts = torch.tensor([0, *lengths[:-1]]).cumsum(0)
                states, merged = states[firsts], merged[firsts]
            states = self._norm(f"{layer}.attended", states + project(f"{layer}.merge", merged))
            widened = functional.gelu(project(f"{layer}.widen", states))
            states = self._norm(f"{layer}.out", states + project(f"{layer}.narrow", widened))
        return torch.cat([states, *means], 1), memories

    def _attend(self, layer: int, layout: Layout, queries: Tensor, memory: Memory) -> Tensor:
        place_queries, place_keys = self.places[layer][:, :, layout.buckets].to(queries.dtype)
        distances = layout.distances.to(self.device).expand(HEADS, -1, -1)
        to_place = (queries @ place_keys.mT).gather(2, distances)
        from_place = (memory.keys @ place_queries.mT).gather(2, distances.mT).mT
        scores = torch.baddbmm(to_place + from_place, queries, memory.keys.mT, beta=_SCALE, alpha=_SCALE)
        if layout.hidden is not None:
            scores = scores.masked_fill(layout.hidden.to(self.device), -math.inf)
        return (scores.softmax(2) @ memory.values).transpose(0, 1).flatten(1)

    def _norm(self, name: str, states: Tensor) -> Tensor:
        return functional.layer_norm(states, (WIDTH,), *self.tensors[name], eps=1e-7)
