"""Where models run, and at what precision. `AEQ_DEVICE` overrides the choice."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from aeq_bench_dataset.errors import InputError

if TYPE_CHECKING:
    import torch


def device() -> torch.device:
    """This process's GPU (under `accelerate launch`, its own), else Apple's, else the processor."""
    import torch

    if chosen := os.environ.get("AEQ_DEVICE"):
        try:
            return torch.device(chosen)
        except RuntimeError as error:
            raise InputError(f"AEQ_DEVICE is {chosen!r}; use cpu, mps, cuda or cuda:N") from error
    if os.environ.get("ACCELERATE_USE_CPU", "").lower() in ("1", "true"):
        return torch.device("cpu")
    if torch.cuda.is_available():
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")) % torch.cuda.device_count())
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def dtype() -> torch.dtype:
    """The fastest float that `device()` has in hardware. Emulated bfloat16 is many times slower."""
    import torch

    kind = device().type
    if kind == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if kind == "mps":
        return torch.float16
    has_bfloat16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return torch.bfloat16 if has_bfloat16() else torch.float32
