"""The whisper-base network on an input of any length, with the engine that suits the machine."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from typing import Protocol

from aeq_bench_dataset import InputError

from .checkpoint import Floats
from .window import Window

_lock = threading.Lock()
_engines: dict[tuple[str, str], Engine] = {}


class Engine(Protocol):
    """Safe across threads."""

    def layer_outputs(self, mel: Floats, count: int) -> Floats:
        """From (frames, 80), the states after the encoder's first layers: (frames / 2, count, 512)."""

    def start(self, window: Window) -> Callable[[int], Floats]:
        """A decoder for this audio. It is given one token a call, and returns the logits of the next."""


def precision() -> str:
    """`int8` on a processor and `float32` on a GPU, unless `AEQ_PRECISION` names one."""
    chosen = os.environ.get("AEQ_PRECISION") or ("int8" if _device() == "cpu" else "float32")
    if chosen not in ("int8", "float32"):
        raise InputError(f"AEQ_PRECISION is {chosen!r}; set it to int8 or float32, or unset it")
    return chosen


def engine() -> Engine:
    """Made once per process."""
    key = (precision(), _device())
    with _lock:
        if key not in _engines:
            if key[0] == "int8":
                from .onnx_engine import OnnxEngine

                _engines[key] = OnnxEngine()
            else:
                from .torch_engine import TorchEngine

                _engines[key] = TorchEngine(key[1])
        return _engines[key]


def _device() -> str:
    from ...runtime.devices import device

    return str(device())
