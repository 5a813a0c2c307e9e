"""Whisper as ONNX graphs, mostly with 8-bit matrices, built in memory from the checkpoint."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from ..acoustics.spectrum import Floats
from .checkpoint import HEADS, LAYERS, WIDTH, Weights

# ONNX Runtime's own fused operators.
FUSED = "com.microsoft"
PARTS = [f"{part}{layer}" for layer in range(LAYERS) for part in "kv"]
# The keys and values of the audio, and of the tokens so far, each as (1, heads, positions, head width).
AUDIO, PAST = [f"audio_{part}" for part in PARTS], [f"past_{part}" for part in PARTS]


def layer_outputs(count: int) -> bytes:
    """`mel` and `positions` to the output of each of the encoder's first layers."""
    graph = _Graph(bits=7)
    return graph.serialised(_encoder(graph, count))


def audio_encoder(quantized: bool) -> bytes:
    """`mel`, `positions` and `bias` to `AUDIO`.

    In float32 unless `quantized`: 8 bits would save a sixth of a transcript's time, and change one in three.
    """
    graph = _Graph(bits=7 if quantized else 32)
    states = graph.norm(_encoder(graph, LAYERS, graph.input("bias", 4))[-1], "encoder.layer_norm")
    by_head = graph.constant(np.array([1, -1, HEADS, WIDTH // HEADS], np.int64))
    outputs = [
        graph.op("Transpose", graph.op("Reshape", part, by_head), perm=[0, 2, 1, 3])
        for layer in range(LAYERS)
        for part in graph.projections(states, f"decoder.layers.{layer}.encoder_attn", "kv")
    ]
    return graph.serialised(outputs)


def decoder_step() -> bytes:
    """Tokens' `embedding`, `bias`, `AUDIO` and `PAST`, to the logits after each token and the new `PAST`."""
    graph = _Graph()
    states = graph.input("embedding", 3)
    bias = graph.input("bias", 4)
    presents = []
    for layer in range(LAYERS):
        name, pair = f"decoder.layers.{layer}", slice(2 * layer, 2 * layer + 2)
        past, audio = ([graph.input(part, 4) for part in parts[pair]] for parts in (PAST, AUDIO))
        states, *present = _attention(graph, states, f"{name}.self_attn", past=past)
        presents += present
        (states,) = _attention(graph, states, f"{name}.encoder_attn", bias, audio=audio)
        states = _feed_forward(graph, states, name)
    logits = graph.linear(graph.norm(states, "decoder.layer_norm"), "decoder.embed_tokens")
    return graph.serialised([logits, *presents])


def _encoder(graph: _Graph, count: int, bias: str = "") -> list[str]:
    states = graph.input("mel", 3)
    for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
        states = graph.op("Conv", states, *graph.weight_and_bias(name), pads=[1, 1], strides=[stride])
        states = graph.op("Gelu", states, domain=FUSED)
    positions = graph.constant(graph.weights["encoder.embed_positions.weight"])
    positions = graph.op("Gather", positions, graph.input("positions", 1, TensorProto.INT64))
    states = graph.op("Add", graph.op("Transpose", states, perm=[0, 2, 1]), positions)
    outputs = []
    for name in (f"encoder.layers.{layer}" for layer in range(count)):
        (states,) = _attention(graph, states, f"{name}.self_attn", bias)
        states = _feed_forward(graph, states, name)
        outputs.append(states)
    return outputs


def _attention(
    graph: _Graph, states: str, name: str, bias: str = "", audio: Sequence[str] = (), past: Sequence[str] = ()
) -> list[str]:
    """The new states, from attending to themselves or to `audio`. With a `past`, also its new keys and values."""
    parts = graph.projections(graph.norm(states, f"{name}_layer_norm"), name, "q" if audio else "qkv")
    inputs = [*parts, *audio, "", "", bias, *past]
    attributes = {"domain": FUSED, "num_heads": HEADS, "unidirectional": int(bool(past))}
    attended, *present = graph.ops(1 + len(past), "MultiHeadAttention", *inputs, **attributes)
    return [graph.op("Add", states, graph.linear(attended, f"{name}.out_proj")), *present]


def _feed_forward(graph: _Graph, states: str, name: str) -> str:
    widened = graph.linear(graph.norm(states, f"{name}.final_layer_norm"), f"{name}.fc1")
    return graph.op("Add", states, graph.linear(graph.op("Gelu", widened, domain=FUSED), f"{name}.fc2"))


class _Graph:
    """Each method adds nodes, and returns the names of their outputs."""

    def __init__(self, *, bits: int = 8) -> None:
        self._bits = bits
        self.weights = Weights()
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        self._model = helper.make_model(
            helper.make_graph([], "whisper", [], []), ir_version=8, opset_imports=opsets
        )
        self._graph = self._model.graph

    def input(self, name: str, dimensions: int, kind: int = TensorProto.FLOAT) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, kind, [None] * dimensions))
        return name

    def constant(self, array: Any) -> str:
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def ops(self, count: int, kind: str, *inputs: str, **attributes: Any) -> list[str]:
        outputs = [f"node{len(self._graph.node)}_{index}" for index in range(count)]
        self._graph.node.append(helper.make_node(kind, inputs, outputs, **attributes))
        return outputs

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        return self.ops(1, kind, *inputs, **attributes)[0]

    def weight_and_bias(self, name: str) -> list[str]:
        return [self.constant(self.weights[f"{name}.{part}"]) for part in ("weight", "bias")]

    def norm(self, states: str, name: str) -> str:
        return self.op("LayerNormalization", states, *self.weight_and_bias(name))

    def projections(self, states: str, name: str, letters: str) -> list[str]:
        return [self.linear(states, f"{name}.{letter}_proj") for letter in letters]

    def linear(self, states: str, name: str) -> str:
        weight = self.weights[f"{name}.weight"]
        biases = [self.weights[f"{name}.bias"]] if f"{name}.bias" in self.weights.names else []
        if self._bits == 32:
            product = self.op("MatMul", states, self.constant(weight.T))
            return self.op("Add", product, self.constant(*biases)) if biases else product
        arrays = [*_quantised(weight, self._bits), *biases]
        return self.op("DynamicQuantizeMatMul", states, *map(self.constant, arrays), domain=FUSED)

    def serialised(self, outputs: list[str]) -> bytes:
        self._graph.output.extend(
            helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs
        )
        return bytes(self._model.SerializeToString())


def _quantised(weight: Floats, bits: int) -> tuple[Any, Floats, Any]:
    """The matrix, its scales and its zero points.

    Signed bytes multiply faster, but on processors that have AVX2 without VNNI their sums overflow beyond 7 bits.
    """
    top = np.float32(2 ** (bits - 1) - 1)
    scales = np.maximum(np.maximum(weight.max(axis=1), -weight.min(axis=1)), 1e-12) / top
    levels = weight / scales[:, None]
    if bits == 7:
        return np.rint(levels).astype(np.int8).T, scales, np.zeros(len(scales), np.int8)
    levels += np.float32(128.5)
    return levels.astype(np.uint8).T, scales, np.full(len(scales), 128, np.uint8)
