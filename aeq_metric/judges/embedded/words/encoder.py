"""MiniLM with three tops. Its own gives a sentence's topic; adapted ones its manner, and a passage's gist.

The forward pass is written out because `transformers` cannot share the lower layers between tops, and
pads its batches. Here sentences lie end to end, and attention runs on those of one length together.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch.nn import functional

from aeq_bench_dataset import InputError

from .weights import ENCODER, ENCODER_REVISION, Array, Tokens

WIDTH = 384
HEADS = 12
LOWER, UPPER = range(3), range(3, 6)
PROJECTIONS = ("attention.self", "attention.output.dense", "intermediate.dense", "output.dense")
# Before the names of the third top's adapters.
MATCHER = "matcher."
MAX_TOKENS = 128
# Larger batches fall out of the processor's cache and run no faster.
BATCH_TOKENS = 1024
# BLAS sums a matrix's last few rows in another order; whole blocks keep a sentence's bits the same anywhere.
ROW_BLOCK = 16

Project = Callable[[str, torch.Tensor], torch.Tensor]


def _fetch(name: str) -> str:
    try:
        return hf_hub_download(ENCODER, name, revision=ENCODER_REVISION, local_files_only=True)
    except OSError:
        pass
    try:
        return hf_hub_download(ENCODER, name, revision=ENCODER_REVISION)
    except Exception as error:  # The Hub's client raises its HTTP library's errors as well as its own.
        raise InputError(
            f"the embedded judge needs {ENCODER} (90 MB), which is not cached and could not be downloaded "
            f"({type(error).__name__}); run once with access to the Hub, or copy that machine's HF_HOME"
        ) from error


def batches(sentences: Sequence[Tokens]) -> Iterator[list[int]]:
    """Positions in `sentences`, shortest first."""
    batch: list[int] = []
    size = 0
    for at in sorted(range(len(sentences)), key=lambda at: len(sentences[at])):
        if size + len(sentences[at]) > BATCH_TOKENS:
            yield batch
            batch, size = [], 0
        batch.append(at)
        size += len(sentences[at])
    if batch:
        yield batch


def _runs(states: torch.Tensor, lengths: Sequence[int]) -> list[torch.Tensor]:
    """Packed states as (sentences, length, width) blocks, without the rows that fill the last block."""
    shapes = [(len(list(run)), length) for length, run in groupby(lengths)]
    parts = states[: sum(lengths)].split([count * length for count, length in shapes])
    return [part.view(*shape, -1) for part, shape in zip(parts, shapes, strict=True)]


def means(states: torch.Tensor, lengths: Sequence[int]) -> torch.Tensor:
    return torch.cat([run.mean(1) for run in _runs(states, lengths)])


class Encoder:
    def __init__(self, adapters: Mapping[str, Array], device: str = "cpu") -> None:
        self.device = torch.device(device)
        self.tokenizer = Tokenizer.from_file(_fetch("tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)
        tensors = load_file(_fetch("model.safetensors"))
        self.pieces = tensors.pop("embeddings.word_embeddings.weight").numpy()
        self.adapted = {}
        for layer in (*LOWER, *UPPER):
            name = f"encoder.layer.{layer}.attention.self"
            for kind in ("weight", "bias"):
                parts = [tensors.pop(f"{name}.{part}.{kind}") for part in ("query", "key", "value")]
                tensors[f"{name}.{kind}"] = torch.cat(parts)
        for name in (key.removesuffix(".up") for key in adapters if key.endswith(".up")):
            # In single precision the last bits would depend on how many threads BLAS has.
            change = torch.from_numpy(adapters[f"{name}.up"].astype(np.float64) @ adapters[f"{name}.down"])
            base = tensors[f"{name.removeprefix(MATCHER)}.weight"]
            self.adapted[name] = (base + change.float().cpu()).to(self.device)
        self.tensors = {name: tensor.to(self.device) for name, tensor in tensors.items()}

    def tokens(self, sentence: str) -> Tokens:
        return self.tokenizer.encode(sentence).ids

    def encode(self, sentences: Sequence[Tokens]) -> tuple[Array, Array]:
        """Each sentence's topic, and its manner: the means of the adapted top and of the shared layers."""
        topics = np.empty((len(sentences), WIDTH), np.float32)
        manners = np.empty((len(sentences), 2 * WIDTH), np.float32)
        with self._inference():
            for batch in batches(sentences):
                lengths = [len(sentences[at]) for at in batch]
                shared = self.lower([sentences[at] for at in batch])
                topics[batch] = self.upper(shared, lengths, self.project).cpu().numpy()
                manners[batch] = self.manner(shared, lengths, self._top()).cpu().numpy()
        return topics, manners

    def gists(self, passages: Sequence[Tokens]) -> Array:
        """The mean of the matcher's top for each passage."""
        gists = np.empty((len(passages), WIDTH), np.float32)
        with self._inference():
            for batch in batches(passages):
                shared = self.lower([passages[at] for at in batch])
                lengths = [len(passages[at]) for at in batch]
                gists[batch] = self.upper(shared, lengths, self._top(MATCHER)).cpu().numpy()
        return gists

    @contextmanager
    def _inference(self) -> Iterator[None]:
        # A training loop may call us under autocast, which would change the scores.
        with torch.inference_mode(), torch.autocast(self.device.type, enabled=False):
            yield

    def lower(self, sentences: Sequence[Tokens]) -> torch.Tensor:
        lengths = [len(tokens) for tokens in sentences]
        filler = [0] * (-sum(lengths) % ROW_BLOCK)
        ids = [token for tokens in sentences for token in tokens] + filler
        places = [place for length in lengths for place in range(length)] + filler
        states = (
            torch.from_numpy(self.pieces[ids]).to(self.device)
            + self.tensors["embeddings.position_embeddings.weight"][places]
            + self.tensors["embeddings.token_type_embeddings.weight"][0]
        )
        return self._layers(self._normalise("embeddings", states), lengths, LOWER, self.project)

    def upper(self, states: torch.Tensor, lengths: Sequence[int], project: Project) -> torch.Tensor:
        return means(self._layers(states, lengths, UPPER, project), lengths)

    def manner(self, states: torch.Tensor, lengths: Sequence[int], project: Project) -> torch.Tensor:
        return torch.cat([self.upper(states, lengths, project), means(states, lengths)], 1)

    def project(self, name: str, states: torch.Tensor) -> torch.Tensor:
        return functional.linear(states, self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"])

    def _top(self, prefix: str = "") -> Project:
        def project(name: str, states: torch.Tensor) -> torch.Tensor:
            return functional.linear(states, self.adapted[prefix + name], self.tensors[f"{name}.bias"])

        return project

    def _normalise(self, name: str, states: torch.Tensor) -> torch.Tensor:
        weight, bias = self.tensors[f"{name}.LayerNorm.weight"], self.tensors[f"{name}.LayerNorm.bias"]
        return functional.layer_norm(states, (WIDTH,), weight, bias, 1e-12)

    def _layers(
        self, states: torch.Tensor, lengths: Sequence[int], layers: range, project: Project
    ) -> torch.Tensor:
        for layer in layers:
            name = f"encoder.layer.{layer}"
            attend, merge, widen, narrow = (f"{name}.{projection}" for projection in PROJECTIONS)
            attended = []
            for run in _runs(project(attend, states), lengths):
                query, key, value = run.view(*run.shape[:2], 3, HEADS, -1).permute(2, 0, 3, 1, 4)
                heads = functional.scaled_dot_product_attention(query, key, value)
                attended.append(heads.transpose(1, 2).reshape(-1, WIDTH))
            attended.append(states[sum(lengths) :])
            states = self._normalise(f"{name}.attention.output", states + project(merge, torch.cat(attended)))
            states = self._normalise(
                f"{name}.output", states + project(narrow, functional.gelu(project(widen, states)))
            )
        return states
