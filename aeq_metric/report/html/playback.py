"""Clips in forms that every browser plays. The level is never changed: loudness is part of what is heard.

Older iPhones play neither Ogg nor WebM, and Firefox needs the system's help for M4A.
"""

from __future__ import annotations

import base64
import io

import numpy as np
import soundfile

from aeq_bench_dataset import InputError
from aeq_bench_dataset.files.audio import Clip, pcm_wav

_LOSSY = (".ogg", ".webm", ".m4a", ".aac")
# One of the few rates that MP3 has, and wide enough for speech.
_MP3_RATE = 24_000
# A variable bit rate, at LAME's quality 4 in FFmpeg's units. At a constant one LAME takes 0.45 dB off.
_MP3_OPTIONS = {"flags": "+qscale", "global_quality": str(4 * 118), "compression_level": "7"}


def playable(clip: Clip) -> tuple[bytes, str]:
    """The clip and its media type: its own bytes if they are MP3 or plain WAV, or else its samples as WAV."""
    if clip.suffix == ".mp3":
        return clip.read(), "audio/mpeg"
    if _is_plain_wav(clip):
        return clip.read(), "audio/wav"
    samples, rate = clip.decode()
    return pcm_wav(np.nan_to_num(samples, posinf=0, neginf=0), rate), "audio/wav"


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
        content, media_type = _compact(clip)
        url = f"data:{media_type};base64,{base64.b64encode(content).decode()}"
        if len(url) > self._left:
            return None
        self._left -= len(url)
        return url


def _compact(clip: Clip) -> tuple[bytes, str]:
    """Lossless audio stays lossless, at half the size of WAV. Lossy audio stays small."""
    if clip.suffix == ".mp3":
        return playable(clip)
    return (_mp3(clip), "audio/mpeg") if clip.suffix in _LOSSY else (_flac(clip), "audio/flac")


def _mp3(clip: Clip) -> bytes:
    import av

    samples = np.clip(np.nan_to_num(clip.samples(_MP3_RATE)), -1, 1)
    frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
    frame.rate = _MP3_RATE
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="mp3") as container:
        stream = container.add_stream("libmp3lame", _MP3_RATE, _MP3_OPTIONS, layout="mono")
        container.mux([*stream.encode(frame), *stream.encode()])
    return buffer.getvalue()


def _flac(clip: Clip) -> bytes:
    samples, rate = clip.decode()
    whole = np.clip(np.round(np.nan_to_num(samples, posinf=0, neginf=0) * 2**15), -(2**15), 2**15 - 1)
    buffer = io.BytesIO()
    try:
        soundfile.write(buffer, whole.astype(np.int16), rate, "PCM_16", format="FLAC")
    except soundfile.SoundFileError as error:
        raise InputError(f"audio at {rate} Hz cannot be stored as FLAC") from error
    return buffer.getvalue()
