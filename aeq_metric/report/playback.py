"""Clips in forms that a browser plays. The level is never changed: loudness is part of what is heard."""

from __future__ import annotations

import base64
import io

import numpy as np
import soundfile

from aeq_bench_dataset import InputError
from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.files.decoding import float_wav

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


class Embedder:
    """Turns clips into data URLs until `budget` bytes are spent."""

    def __init__(self, budget: int) -> None:
        self._left = budget

    def __call__(self, clip: Clip) -> str | None:
        content, media_type = playable(clip) if clip.suffix in MEDIA_TYPES else (_flac(clip), "audio/flac")
        url = f"data:{media_type};base64,{base64.b64encode(content).decode()}"
        if len(url) > self._left:
            return None
        self._left -= len(url)
        return url


def _flac(clip: Clip) -> bytes:
    """Half the size of WAV. MP3 would be a third of that again, but takes twenty times as long to make."""
    samples, rate = clip.decode()
    whole = np.clip(np.round(np.nan_to_num(samples, posinf=0, neginf=0) * 2**15), -(2**15), 2**15 - 1)
    buffer = io.BytesIO()
    try:
        soundfile.write(buffer, whole.astype(np.int16), rate, "PCM_16", format="FLAC")
    except soundfile.SoundFileError as error:
        raise InputError(f"audio at {rate} Hz cannot be stored as FLAC") from error
    return buffer.getvalue()
