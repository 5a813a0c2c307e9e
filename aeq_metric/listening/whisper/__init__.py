"""The whisper-base network on an input of any length, with 8-bit matrices on ONNX Runtime."""

from types import ModuleType

# For signatures and cache keys.
PRECISION = "int8"


def engine() -> ModuleType:
    """The module `runner`, imported on first use, since ONNX Runtime is slow to load."""
    from . import runner

    return runner
