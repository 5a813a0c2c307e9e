"""Whisper on ONNX Runtime. Each call stays on the thread that makes it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import onnxruntime

from ..acoustics.spectrum import Floats
from ..acoustics.timing import Indices
from . import graphs
from .checkpoint import HEADS, WIDTH, Weights
from .window import Window

# Threads that start together would each build a session of their own.
_loading = threading.Lock()


def layer_outputs(mel: Floats, count: int) -> Floats:
    """From (frames, 80), the states after the encoder's first layers: (frames / 2, count, 512)."""
    with _loading:
        encoder = _session(graphs.layer_outputs, count)
    outputs = encoder.run(None, _inputs(mel, np.arange((len(mel) + 1) // 2)))
    return np.stack([output[0] for output in outputs], axis=1)


def start(window: Window, *, quantized: bool = False) -> Callable[..., Floats]:
    """A decoder for this audio. It is given the next tokens, and returns the logits that follow each."""
    with _loading:
        encoder, decoder = _session(graphs.audio_encoder, quantized), _session(graphs.decoder_step)
        tokens, places = _embeddings()
    bias = window.bias[None, None, None]
    audio = encoder.run(
        None, {**_inputs(window.mel, window.positions), "bias": bias.repeat(bias.size, axis=2)}
    )
    inputs = dict(zip(graphs.AUDIO, audio, strict=True))
    inputs.update(dict.fromkeys(graphs.PAST, np.zeros((1, HEADS, 0, WIDTH // HEADS), np.float32)))

    def step(*given: int) -> Floats:
        position = inputs[graphs.PAST[0]].shape[2]
        inputs["embedding"] = (tokens[list(given)] + places[position : position + len(given)])[None]
        inputs["bias"] = bias.repeat(len(given), axis=2)
        logits, *past = decoder.run(None, inputs)
        inputs.update(zip(graphs.PAST, past, strict=True))
        return np.asarray(logits[0])

    return step


@cache
def _embeddings() -> tuple[Any, Floats]:
    weights = Weights()
    return weights["decoder.embed_tokens.weight"].astype(np.float16), weights[
        "decoder.embed_positions.weight"
    ]


@cache
def _session(build: Callable[..., bytes], *arguments: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # Clips run side by side instead, which scales better and adds up numbers in one fixed order.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # A plan is kept for every length of input ever seen.
    options.enable_mem_pattern = False
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(build(*arguments), options, providers=["CPUExecutionProvider"])


def _inputs(mel: Floats, positions: Indices) -> dict[str, Any]:
    return {"mel": np.ascontiguousarray(mel.T[None], np.float32), "positions": positions.astype(np.int64)}
