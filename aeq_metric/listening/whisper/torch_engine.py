"""Whisper in float32 on torch: for GPUs, and as the reference that the 8-bit engine is measured against."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .checkpoint import HEADS, LAYERS, WIDTH, Checkpoint, Floats, Indices
from .window import Window


class TorchEngine:
    def __init__(self, device: str) -> None:
        self._device = torch.device(device)
        self._checkpoint = Checkpoint()
        self._weights: dict[str, Tensor] = {}
        # Apple's GPUs fail when two threads use them at once.
        self._lock = threading.Lock()

    def layer_outputs(self, mel: Floats, count: int) -> Floats:
        with self._inference():
            outputs = self._encode(mel, np.arange((len(mel) + 1) // 2), count)
            return np.asarray(torch.stack(outputs, dim=1).cpu().numpy())

    def start(self, window: Window) -> Callable[[int], Floats]:
        layers = [f"decoder.layers.{layer}" for layer in range(LAYERS)]
        with self._inference():
            bias = torch.tensor(window.bias[None], device=self._device)
            encoded = self._norm(
                self._encode(window.mel, window.positions, LAYERS, bias)[-1], "encoder.layer_norm"
            )
            audio = {name: self._projections(encoded, f"{name}.encoder_attn", "kv") for name in layers}
            past = {name: [part[:, :, :0] for part in audio[name]] for name in layers}

        def step(token: int) -> Floats:
            with self._inference():
                tokens = self._weight("decoder.embed_tokens.weight")
                position = self._weight("decoder.embed_positions.weight")[past[layers[0]][0].shape[2]]
                states = (tokens[token] + position)[None]
                for name in layers:
                    normed = self._norm(states, f"{name}.self_attn_layer_norm")
                    query, *new = self._projections(normed, f"{name}.self_attn", "qkv")
                    past[name] = [torch.cat(parts, dim=2) for parts in zip(past[name], new, strict=True)]
                    states = states + self._attend([query, *past[name]], f"{name}.self_attn")
                    normed = self._norm(states, f"{name}.encoder_attn_layer_norm")
                    (query,) = self._projections(normed, f"{name}.encoder_attn", "q")
                    states = states + self._attend([query, *audio[name]], f"{name}.encoder_attn", bias)
                    states = self._feed_forward(states, name)
                return np.asarray((tokens @ self._norm(states, "decoder.layer_norm")[0]).cpu().numpy())

        return step

    @contextmanager
    def _inference(self) -> Iterator[None]:
        # A caller's mixed precision would make a verdict depend on where it was asked for.
        with self._lock, torch.inference_mode(), torch.autocast(self._device.type, enabled=False):
            yield

    def _encode(
        self, mel: Floats, positions: Indices, count: int, bias: Tensor | None = None
    ) -> list[Tensor]:
        states = torch.tensor(mel.T, dtype=torch.float32, device=self._device)
        for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
            states = functional.gelu(functional.conv1d(states, *self._pair(name), stride=stride, padding=1))
        states = states.T.contiguous() + self._weight("encoder.embed_positions.weight")[positions.tolist()]
        outputs = []
        for name in (f"encoder.layers.{layer}" for layer in range(count)):
            parts = self._projections(
                self._norm(states, f"{name}.self_attn_layer_norm"), f"{name}.self_attn", "qkv"
            )
            states = self._feed_forward(states + self._attend(parts, f"{name}.self_attn", bias), name)
            outputs.append(states)
        return outputs

    def _projections(self, states: Tensor, name: str, letters: str) -> list[Tensor]:
        parts = (self._linear(states, f"{name}.{letter}_proj") for letter in letters)
        return [part.view(1, len(states), HEADS, -1).transpose(1, 2) for part in parts]

    def _attend(self, parts: list[Tensor], name: str, bias: Tensor | None = None) -> Tensor:
        attended = functional.scaled_dot_product_attention(*parts, attn_mask=bias)
        return self._linear(attended.transpose(1, 2).reshape(-1, WIDTH), f"{name}.out_proj")

    def _feed_forward(self, states: Tensor, name: str) -> Tensor:
        widened = self._linear(self._norm(states, f"{name}.final_layer_norm"), f"{name}.fc1")
        return states + self._linear(functional.gelu(widened), f"{name}.fc2")

    def _norm(self, states: Tensor, name: str) -> Tensor:
        return functional.layer_norm(states, (WIDTH,), *self._pair(name))

    def _linear(self, states: Tensor, name: str) -> Tensor:
        return functional.linear(states, *self._pair(name))

    def _pair(self, name: str) -> tuple[Tensor, Tensor | None]:
        """The weight and the bias. Keys have no bias."""
        return self._weight(f"{name}.weight"), None if name.endswith("k_proj") else self._weight(
            f"{name}.bias"
        )

    def _weight(self, name: str) -> Tensor:
        if name not in self._weights:
            self._weights[name] = torch.tensor(self._checkpoint[name], device=self._device)
        return self._weights[name]
