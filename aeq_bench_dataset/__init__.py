"""AEQ-Bench's data: what a voice model is asked."""

from .audio import to_array
from .errors import InputError

__all__ = ["InputError", "to_array"]
