"""Calm synthetic speech of words in every mood, so that the weights hear the voice and not what it says."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from aeq_bench_dataset.files.audio import Clip, pcm_wav

from .corpora import Recording

PIPER_REPO = "rhasspy/piper-voices"
PIPER_REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
# Piper's kristin and bryce are left to the demo and the benchmark.
VOICES = {"ljspeech": "female", "john": "male", "norman": "male"}
SENTENCES = Path(__file__).with_name("sentences.txt")  # model-written


def piper(name: str, seed: int) -> Callable[[str], Clip]:
    """A Piper voice. The same seed and order of calls give the same speech."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from piper import PiperConfig, PiperVoice

    stem = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    model, config = (hf_hub_download(PIPER_REPO, f, revision=PIPER_REVISION) for f in (stem, f"{stem}.json"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    onnxruntime.set_seed(seed)
    voice = PiperVoice(
        session=onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"]),
        config=PiperConfig.from_dict(json.loads(Path(config).read_text(encoding="utf-8"))),
    )

    def say(text: str) -> Clip:
        samples = np.concatenate([sentence.audio_float_array for sentence in voice.synthesize(text)])
        return Clip(pcm_wav(samples, voice.config.sample_rate))

    return say


def recordings(folder: Path) -> Iterator[Recording]:
    """Made once and kept in `folder`."""
    texts = SENTENCES.read_text(encoding="utf-8").splitlines()
    folder.mkdir(parents=True, exist_ok=True)
    for name, sex in VOICES.items():
        paths = [folder / f"{name}-{at}.wav" for at in range(len(texts))]
        if not paths[-1].exists():
            say = piper(name, seed=0)
            for text, path in zip(texts, paths, strict=True):
                path.write_bytes(say(text).read())
        for text, path in zip(texts, paths, strict=True):
            yield Recording("piper", path.stem, f"piper/{name}", sex, "neutral", Clip(path), text)
