"""Calm synthetic speech of all kinds of words, so that the heads hear the voice and not what it says."""

from __future__ import annotations

import gzip
import json
import random
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np

from aeq_bench_dataset.files.audio import Clip, pcm_wav

from .corpora import Recording

PIPER_REPO = "rhasspy/piper-voices"
PIPER_REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
PIPER_VOICES = {
    "ljspeech": ("en_US", "medium", "female"),
    "john": ("en_US", "medium", "male"),
    "norman": ("en_US", "medium", "male"),
    "cori": ("en_GB", "high", "female"),
    "kristin": ("en_US", "medium", "female"),
    "bryce": ("en_US", "medium", "male"),
}
# Clips a voice. kristin and bryce are kept for the benchmark; cori is five times slower to run.
FITTED_VOICES = {"ljspeech": 150, "john": 130, "norman": 110, "cori": 60}
ESPEAK_VOICES = ("en-us", "en-gb", "en-us+f2", "en-us+f4", "en-gb+f3", "en-us+m3", "en-us+klatt", "en-gb+f5")
ESPEAK_CLIPS = 12

_FEELING_LABELS = (
    "anger",
    "annoyance",
    "disgust",
    "amusement",
    "joy",
    "caring",
    "remorse",
    "sadness",
    "fear",
)
_PLAIN_PROSE = re.compile(r"[A-Z][A-Za-z ,.'?!]+")


def piper(name: str, seed: int) -> Callable[[str], Clip]:
    """A Piper voice. The same seed and order of calls give the same speech."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from piper import PiperConfig, PiperVoice

    locale, quality, _ = PIPER_VOICES[name]
    stem = f"en/{locale}/{name}/{quality}/{locale}-{name}-{quality}.onnx"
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


def recordings(data_dir: Path, folder: Path, actors_lines: list[str], share: float = 1.0) -> list[Recording]:
    """Made once and kept in `folder`. Some say the actors' lines, lest a new sentence mean a calm voice."""
    chance = random.Random(0)
    pools = (*_texts(data_dir), actors_lines)
    voices = {f"piper/{name}": count for name, count in FITTED_VOICES.items()}
    voices |= {f"espeak/{name}": ESPEAK_CLIPS for name in ESPEAK_VOICES}
    made = []
    for speaker, count in voices.items():
        engine, name = speaker.split("/")
        texts = [chance.choice(pool) for pool in chance.choices(pools, (4, 4, 1, 2), k=count)]
        texts = texts[: round(share * count)]
        paths = [folder / engine / name / f"{at}.wav" for at in range(len(texts))]
        if not paths[-1].exists():
            paths[0].parent.mkdir(parents=True, exist_ok=True)
            say = piper(name, seed=0) if engine == "piper" else _espeak(name)
            for text, path in zip(texts, paths, strict=True):
                path.write_bytes(say(text).read())
        sex = PIPER_VOICES[name][2] if engine == "piper" else "female" if "+f" in name else "male"
        made += [
            Recording(engine, f"{name}/{path.stem}", speaker, sex, "neutral", Clip(path), text)
            for text, path in zip(texts, paths, strict=True)
        ]
    return made


def _espeak(name: str) -> Callable[[str], Clip]:
    command = ["espeak-ng", "-v", name, "--stdout"]
    return lambda text: Clip(
        subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout
    )


def _texts(data_dir: Path) -> tuple[list[str], list[str], list[str]]:
    """Replies in conversation, remarks full of feeling, and remarks of up to three words."""

    def rows(name: str) -> list[dict]:
        with gzip.open(data_dir / "text" / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
            return [json.loads(line) for line in lines]

    def speakable(texts: list[str], fewest: int, most: int) -> list[str]:
        return [t for t in texts if _PLAIN_PROSE.fullmatch(t) and fewest <= len(t.split()) <= most]

    replies = [row["res_text"].strip() for row in rows("styletalk")]
    remarks = [row["text"].strip() for row in rows("goemotions") if set(row["labels"]) & set(_FEELING_LABELS)]
    return speakable(replies, 4, 16), speakable(remarks, 4, 16), speakable(remarks, 1, 3)
