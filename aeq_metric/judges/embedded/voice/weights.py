"""The fitted weights: for each reading, one linear map of a window's features."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import numpy as np

from ....listening.acoustics.spectrum import Floats

# Apart, since their terms differ. See README.md.
OPEN, RATED = (Path(__file__).with_name(f"{name}.safetensors") for name in ("voice", "ratings"))


@cache
def shipped() -> dict[str, Floats]:
    from safetensors.numpy import load_file

    return load_file(OPEN) | load_file(RATED)


def read(windows: Floats, name: str) -> Floats:
    """By window and output."""
    weights = shipped()[name].astype(np.float64)
    # Not a matrix product, whose last bit depends on how many threads BLAS has.
    return np.asarray(np.einsum("wi,oi->wo", windows, weights[:, :-1]) + weights[:, -1])
