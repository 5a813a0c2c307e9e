"""Audio without a header, as streams and sockets carry it: 16-bit, mono, little-endian."""

from __future__ import annotations

import numpy as np

from aeq_bench_dataset.files.audio import Clip, Samples, pcm_wav

# Of the speech of OpenAI, DashScope and Gemini, and of what OpenAI's sockets hear.
PCM_RATE = 24_000


def pcm_of(clip: Clip, rate: int) -> bytes:
    return np.clip(np.nan_to_num(clip.samples(rate)) * 2**15, -(2**15), 2**15 - 1).astype("<i2").tobytes()


def samples_of(pcm: bytes) -> Samples:
    return np.frombuffer(pcm[: len(pcm) // 2 * 2], "<i2") / np.float32(2**15)


def clip_of(pcm: bytes, rate: int = PCM_RATE) -> Clip | None:
    return Clip(pcm_wav(samples_of(pcm), rate)) if len(pcm) > 1 else None


def pieces(pcm: bytes, rate: int, seconds: float) -> list[bytes]:
    size = 2 * round(rate * seconds)
    return [pcm[start : start + size] for start in range(0, len(pcm), size)]
