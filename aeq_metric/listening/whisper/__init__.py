"""The whisper-base network on an input of any length, with 8-bit matrices on ONNX Runtime."""

from __future__ import annotations

import threading
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .runner import Engine

# For signatures and cache keys.
PRECISION = "int8"

_lock = threading.Lock()


def engine() -> Engine:
    """Made once per process."""
    with _lock:
        return _engine()


@cache
def _engine() -> Engine:
    from .runner import Engine

    return Engine()
