"""Whisper on ONNX Runtime. Each call stays on the thread that makes it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import onnxruntime

from . import graphs
from .checkpoint import HEADS, WIDTH, Floats, Indices, Weights
from .window import Window


class Engine:
    """Safe across threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sessions: dict[tuple[Any, ...], onnxruntime.InferenceSession] = {}
        self._embeddings: tuple[Floats, Floats] | None = None

    def layer_outputs(self, mel: Floats, count: int) -> Floats:
        """From (frames, 80), the states after the encoder's first layers: (frames / 2, count, 512)."""
        inputs = _inputs(mel, np.arange((len(mel) + 1) // 2))
        outputs = self._session(graphs.layer_outputs, count).run(None, inputs)
        return np.stack([output[0] for output in outputs], axis=1)

    def start(self, window: Window, *, rough: bool = False) -> Callable[..., Floats]:
        """A decoder for this audio. It is given the next tokens, and returns the logits that follow each."""
        encoder, decoder = self._session(graphs.audio_encoder, rough), self._session(graphs.decoder_step)
        with self._lock:
            if self._embeddings is None:
                weights = Weights()
                self._embeddings = (
                    weights["decoder.embed_tokens.weight"].astype(np.float16),
                    weights["decoder.embed_positions.weight"],
                )
            tokens, places = self._embeddings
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

    def _session(self, build: Callable[..., bytes], *arguments: int) -> onnxruntime.InferenceSession:
        with self._lock:
            key = (build, *arguments)
            if key not in self._sessions:
                options = onnxruntime.SessionOptions()
                # Clips run side by side instead, which scales better and adds up numbers in one fixed order.
                options.intra_op_num_threads = options.inter_op_num_threads = 1
                # A plan is kept for every length of input ever seen.
                options.enable_mem_pattern = False
                options.log_severity_level = 3
                self._sessions[key] = onnxruntime.InferenceSession(
                    build(*arguments), options, providers=["CPUExecutionProvider"]
                )
            return self._sessions[key]


def _inputs(mel: Floats, positions: Indices) -> dict[str, Any]:
    return {"mel": np.ascontiguousarray(mel.T[None], np.float32), "positions": positions.astype(np.int64)}
