"""The text judge's network: transformers' DeBERTa with LoRA adapters, and a head for each finding."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import DebertaV2Model
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

from aeq_metric.runtime.quantized import quantize
from aeq_metric.runtime.quiet import quiet

from .attention import Encoder
from .backbone import backbone_folder
from .passages import Tokens
from .weights import CLASSES, FACTS, TONED

HIDDEN, TONE = 384, 64
# Of the backbone's twelve. Its last layers keep little but what its own task, entailment, needs.
LAYERS = 10
# LoRA's alpha over its rank.
GAIN = 2
# DeBERTa projects its whole table of distances in every layer of every pass. A quarter of its rows are kept:
# exact up to half of this many tokens, and logarithmic from there.
DISTANCES = 64


class Model(nn.Module):
    def __init__(self, backbone: DebertaV2Model) -> None:
        super().__init__()
        self.backbone, self.encode = backbone, Encoder(backbone)
        width = backbone.config.hidden_size
        self.attention = nn.Parameter(torch.zeros(width))
        self.centre = nn.Parameter(torch.zeros(width))
        self.hidden = nn.Linear(2 * width, HIDDEN)
        self.tone = nn.Linear(width, TONE)
        sizes = {"facts": len(FACTS), "toned": len(TONED) * (TONE + 1)}
        sizes |= {name: len(labels) for name, labels in CLASSES.items()}
        self.heads = nn.ModuleDict({name: nn.Linear(HIDDEN, size) for name, size in sizes.items()})

    @classmethod
    def load(cls, fitted: Mapping[str, Tensor], device: str = "cpu", *, quantized: bool = False) -> Model:
        """For inference. The adapters are merged here, since importing PEFT would add seconds to every command."""
        with torch.random.fork_rng(devices=[]):  # New layers draw from the generator of whoever is training.
            model = cls(pretrained().requires_grad_(False))
        model.load_state_dict({name: fitted[name] for name in model.fitted()}, strict=False)
        for name, down in fitted.items():
            if ".lora_A." in name:
                layer = model.backbone.get_submodule(name.removeprefix("backbone.model.").split(".lora_")[0])
                layer.weight += GAIN * fitted[name.replace("lora_A", "lora_B")].float() @ down.float()
        if quantized:
            quantize(model.backbone.encoder.layer)
        return model.to(device).eval()

    def fitted(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def forward(self, passages: Sequence[Tokens]) -> Tensor:
        """A vector for each passage, from the mean of its tokens and from the tokens that stand out."""
        pooled = [
            torch.stack([one.mean(0), (one @ self.attention).softmax(0) @ one])
            for one in (self.states(passages) - self.centre).split(list(map(len, passages)))
        ]
        return functional.gelu(self.hidden(torch.stack(pooled).flatten(1)))

    def states(self, passages: Sequence[Tokens]) -> Tensor:
        """A vector for each token of the passages: a scene, then any number of replies to it.

        A reply attends to the scene and to itself, at the positions that it would have alone, and the scene
        attends only to itself. So replies can share their scene in fitting without affecting each other.
        """
        tokens, positions, owners = (one.to(self.hidden.weight.device) for one in _laid_out(passages))
        states = self.encode(
            self.backbone.embeddings(tokens[None])[0],
            (owners[:, None] == owners) | (owners == 0),
            _bucket(positions[:, None] - positions, DISTANCES),
        )
        return functional.layer_norm(states, states.shape[-1:])

    def tone_vector(self, label: Tokens) -> Tensor:
        """From the embeddings of the label's words, so that labels of like meaning are read alike."""
        table = self.backbone.embeddings.word_embeddings.weight
        words = functional.layer_norm(table[list(label)].mean(0), table.shape[-1:])
        return functional.pad(torch.tanh(self.tone(words)) / TONE**0.5, (0, 1), value=1.0)

    def toned(self, vectors: Tensor, tones: Tensor) -> Tensor:
        """Log-odds as (passages, tones, `TONED`). The tone joins only here, so one pass serves every tone."""
        return (self.heads["toned"](vectors).unflatten(-1, (len(TONED), TONE + 1)) @ tones.T).mT


def pretrained() -> DebertaV2Model:
    with quiet():
        backbone = DebertaV2Model.from_pretrained(
            backbone_folder(), num_hidden_layers=LAYERS, dtype=torch.float32
        )
    encoder, config = backbone.encoder, backbone.config
    distances = torch.arange(-config.max_position_embeddings, config.max_position_embeddings)
    kept = _bucket(distances, DISTANCES).clamp(-DISTANCES, DISTANCES - 1)
    rows = _bucket(distances, config.position_buckets).clamp(min=-config.position_buckets)
    middles = torch.stack([rows[kept == bucket].median() for bucket in range(-DISTANCES, DISTANCES)])
    table = encoder.rel_embeddings.weight.detach()[(middles + config.position_buckets).clamp(max=511)]
    encoder.rel_embeddings = nn.Embedding.from_pretrained(table)
    for layer in encoder.layer:
        layer.attention.self.pos_ebd_size = DISTANCES
    return backbone


def _bucket(distances: Tensor, buckets: int) -> Tensor:
    return make_log_bucket_position(distances, buckets, 512).long()


def _laid_out(passages: Sequence[Tokens]) -> tuple[Tensor, Tensor, Tensor]:
    """Tokens, their positions, and the passage that owns each. Every passage's first token is at 0."""
    scene, *replies = passages
    positions = list(range(len(scene)))
    for reply in replies:
        positions += [0, *range(len(scene), len(scene) + len(reply) - 1)]
    owners = [at for at, passage in enumerate(passages) for _ in passage]
    return (
        torch.tensor([token for one in passages for token in one]),
        torch.tensor(positions),
        torch.tensor(owners),
    )
