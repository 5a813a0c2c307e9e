"""Clips in forms that a browser plays. The level is never changed: loudness is part of what is heard."""

from __future__ import annotations

import numpy as np
import soundfile

from aeq_bench_dataset.audio import Clip
from aeq_bench_dataset.decoding import float_wav

MEDIA_TYPES = {
    ".mp3": "audio/mpeg",
    ".ogg": "audio/ogg",
    ".flac": "audio/flac",
    ".m4a": "audio/mp4",
    ".aac": "audio/aac",
    ".webm": "audio/webm",
}


def playable(clip: Clip) -> tuple[bytes, str]:
    """The clip and its media type: its own bytes, or for a kind that browsers refuse, its own samples."""
    if clip.suffix in MEDIA_TYPES:
        return clip.read(), MEDIA_TYPES[clip.suffix]
    if _is_plain_wav(clip):
        return clip.read(), "audio/wav"
    samples, rate = clip.decode()
    return float_wav(np.nan_to_num(samples, posinf=0, neginf=0), rate), "audio/wav"


def _is_plain_wav(clip: Clip) -> bool:
    try:
        with clip.open() as stream, soundfile.SoundFile(stream) as file:
            return file.format == "WAV" and file.subtype == "PCM_16" and file.frames > 0
    except soundfile.SoundFileError:
        return False
