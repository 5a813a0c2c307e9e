"""Where models run, and at what precision. `AEQ_DEVICE` overrides the choice."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from aeq_bench_dataset.errors import InputError

from .concurrency import workers

if TYPE_CHECKING:
    import torch

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


def device() -> str:
    """This process's GPU (under `accelerate launch`, its own), else Apple's, else the processor."""
    if chosen := os.environ.get("AEQ_DEVICE"):
        if not re.fullmatch(r"cpu|mps|cuda(:\d+)?", chosen):
            raise InputError(f"AEQ_DEVICE is {chosen!r}; use cpu, mps, cuda or cuda:N")
        return chosen
    if os.environ.get("ACCELERATE_USE_CPU", "").lower() in ("1", "true"):
        return "cpu"
    import torch

    if torch.cuda.is_available():
        return f"cuda:{int(os.environ.get('LOCAL_RANK', '0')) % torch.cuda.device_count()}"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def has_every_gpu() -> bool:
    """Whether a large model may be spread: not where `AEQ_DEVICE` or a launcher gave this process one GPU."""
    given_one = ":" in os.environ.get("AEQ_DEVICE", "") or "LOCAL_RANK" in os.environ
    return device().startswith("cuda") and not given_one


def dtype() -> torch.dtype:
    """The fastest float that `device()` has in hardware. Emulated bfloat16 is many times slower."""
    import torch

    kind = device().partition(":")[0]
    if kind == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if kind == "mps":  # every macOS on which this torch has MPS
        return torch.bfloat16
    has_bfloat16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return torch.bfloat16 if has_bfloat16() else torch.float32


@contextmanager
def inference() -> Iterator[None]:
    """A trainer that calls a judge may have gradients and mixed precision on."""
    import torch

    with torch.no_grad(), torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
        yield


def on_each_core(work: Callable[[Job], Outcome], jobs: Sequence[Job]) -> list[Outcome]:
    """Inference for one job on each core. On one thread, a result has the same bits whatever else runs."""
    import torch

    def alone(job: Job) -> Outcome:
        torch.set_num_threads(1)
        with inference():
            return work(job)

    usual, pool = torch.get_num_threads(), ThreadPoolExecutor(workers() if device() == "cpu" else 1)
    try:
        return list(pool.map(alone, jobs))
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(usual)
