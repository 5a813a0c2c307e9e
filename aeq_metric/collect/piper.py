"""The cascade's voice. Piper is under the GPL, and so is an extra that the user installs."""

from __future__ import annotations

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import Clip, pcm_wav

REPOSITORY = "rhasspy/piper-voices"
REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
# A voice that the embedded judge was not fitted on.
DEFAULT_VOICE = "en_US-kristin-medium"
SENTENCE_PAUSE_SECONDS = 0.2
_NAME = re.compile(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)")


class Piper:
    def __init__(self, voice: str) -> None:
        if not _NAME.fullmatch(voice) and not Path(f"{voice}.json").is_file():
            raise InputError(
                f"{voice!r} is neither a Piper voice such as {DEFAULT_VOICE}, nor an .onnx file with its .onnx.json"
            )
        self._given = voice
        self.name = Path(voice).name

    def say(self, text: str) -> Clip | None:
        from piper import SynthesisConfig

        # Piper's noise cannot be seeded for one reply, and a resumed run must equal an unbroken one.
        steady = SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0)
        rate = self._voice.config.sample_rate
        pause = np.zeros(round(SENTENCE_PAUSE_SECONDS * rate), np.float32)
        # Asterisks are a chat model's Markdown, which Piper would read out.
        sentences = self._voice.synthesize(text.replace("*", " "), steady)
        parts = [part for sentence in sentences for part in (sentence.audio_float_array, pause)]
        return Clip(pcm_wav(np.concatenate(parts[:-1]), rate)) if parts else None

    @cached_property
    def _voice(self) -> Any:
        import onnxruntime
        import torch
        from piper import PiperConfig, PiperVoice

        model, config = self._file(""), self._file(".json")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        session = onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
        return PiperVoice(
            session=session, config=PiperConfig.from_dict(json.loads(config.read_text("utf-8")))
        )

    def _file(self, ending: str) -> Path:
        from huggingface_hub import hf_hub_download

        name = _NAME.fullmatch(self._given)
        if name is None:
            return Path(self._given + ending)
        locale, language, speaker, quality = name.groups()
        file = f"{language}/{locale}/{speaker}/{quality}/{self._given}.onnx{ending}"
        try:
            return Path(hf_hub_download(REPOSITORY, file, revision=REVISION))
        except Exception as error:  # the HTTP client's own errors come through unwrapped
            raise InputError(
                f"the Piper voice {self._given} cannot be fetched from {REPOSITORY}: {error}"
            ) from error
