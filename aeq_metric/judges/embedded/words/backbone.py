"""Where the pretrained encoder's files are."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from huggingface_hub import hf_hub_download

from aeq_bench_dataset import InputError

from .weights import BACKBONE, BACKBONE_REVISION


@cache
def backbone_folder() -> Path:
    # Given a commit, the client answers from its cache without the network.
    try:
        files = [
            hf_hub_download(BACKBONE, name, revision=BACKBONE_REVISION)
            for name in ("config.json", "tokenizer.json", "model.safetensors")
        ]
    except Exception as error:  # The Hub's client raises its HTTP library's errors as well as its own.
        raise InputError(
            f"the embedded judge needs {BACKBONE} (750 MB), which is not cached and could not be downloaded "
            f"({type(error).__name__}); run once with access to the Hub, or copy that machine's HF_HOME"
        ) from error
    return Path(files[0]).parent
