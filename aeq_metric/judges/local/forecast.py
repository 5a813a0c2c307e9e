"""What the local judge is about to download, and how long it will take."""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path

import torch
import transformers
from huggingface_hub import try_to_load_from_cache

from aeq_metric.backends.checkpoint import Checkpoint
from aeq_metric.runtime import devices

# Of a prompt in English, with the chat template's own tokens counted in.
CHARACTERS_A_TOKEN = 3.5
# A whole pass takes about this much longer than its matrix products; measured with the default model.
OVERHEAD = 1.5
# How much faster 8-bit layers are than float32; measured on a processor with VNNI.
QUANTIZED_GAIN = 3


def forecast(
    checkpoint: Checkpoint, texts: Sequence[str], replies: int, depth: int | None, trust_remote_code: bool
) -> str:
    """`texts` is all that the model has to read, and `depth` how many of its layers are run, if not all."""
    where = {"revision": checkpoint.commit, "trust_remote_code": trust_remote_code}
    config = transformers.AutoConfig.from_pretrained(checkpoint.source, **where)
    with torch.device("meta"):
        empty = transformers.AutoModelForCausalLM.from_config(config, trust_remote_code=trust_remote_code)
    size = empty.num_parameters()
    tokens = sum(map(len, texts)) / CHARACTERS_A_TOKEN
    used = size * depth / config.num_hidden_layers if depth else size
    minutes = OVERHEAD * 2 * used * tokens / _operations_a_second() / 60
    fetch = "is already here" if _here(checkpoint) else "will be downloaded first"
    return (
        f"local judge: {checkpoint.source} ({2 * size / 1e9:.1f} GB, and as much memory) {fetch}; "
        f"judging {replies:,} on {devices.device()} will take about {max(1, round(minutes))} min"
    )


def _here(checkpoint: Checkpoint) -> bool:
    config = checkpoint.commit and try_to_load_from_cache(
        checkpoint.source, "config.json", revision=checkpoint.commit
    )
    return not checkpoint.commit or any(Path(str(config)).parent.glob("*.safetensors"))


def _operations_a_second() -> float:
    """From a product of the size that the model will do."""
    states, weight = (
        torch.ones(rows, 2048, dtype=devices.dtype(), device=devices.device()) for rows in (64, 8192)
    )
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        torch.nn.functional.linear(states, weight)[0, 0].item()
        seconds.append(time.perf_counter() - start)
    gain = QUANTIZED_GAIN if devices.dtype() == torch.float32 else 1
    return gain * 2 * len(states) * weight.numel() / min(seconds)
