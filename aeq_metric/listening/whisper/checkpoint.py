"""The one download of whisper-base, which serves both the voice judge and transcription."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from aeq_bench_dataset import InputError

from ..acoustics.spectrum import Floats

REPO = "openai/whisper-base"
REVISION = "e37978b90ca9030d5170a5c07aadb050351a65bb"
WIDTH, HEADS, LAYERS = 512, 8, 6


def file(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    # Given a commit, the client answers from its cache without the network.
    try:
        return Path(hf_hub_download(REPO, name, revision=REVISION))
    except Exception as error:  # The Hub's client also raises the errors of its HTTP library.
        raise InputError(
            f"{name} of {REPO} is not in the Hugging Face cache and could not be downloaded ({type(error).__name__}); "
            "run this once with a network and without HF_HUB_OFFLINE"
        ) from error


class Weights:
    """By name, each read when it is asked for."""

    def __init__(self) -> None:
        from safetensors import safe_open

        self._file = safe_open(file("model.safetensors"), "numpy")
        self.names = [name.removeprefix("model.") for name in self._file.keys()]  # noqa: SIM118

    def __getitem__(self, name: str) -> Floats:
        return np.asarray(self._file.get_tensor(f"model.{name}"), np.float32)
