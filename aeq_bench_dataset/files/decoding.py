"""Encoded audio to mono samples: libsndfile first, PyAV for what that cannot read."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO, Any

import numpy as np
import soundfile
from numpy.typing import NDArray

from ..errors import InputError
from .text import LFS_POINTER

MAX_SECONDS = 600
# Wider than the documented 8 to 96 kHz. Outside it the number is no rate in Hz, as with 16 for 16 kHz.
MIN_RATE, MAX_RATE = 4_000, 384_000
BLOCK_SAMPLES = 1 << 21
# A mix that keeps less than this share of its loudest channel's power has channels in opposite phase.
CANCELLED = 0.01
# A file of no bytes states no rate.
EMPTY_RATE = 48_000
# FFmpeg would otherwise follow a playlist to other files and addresses.
_RECORDINGS_ONLY = {"format_whitelist": "mov,matroska,flac,aac,wav", "protocol_whitelist": "none"}
# By libsndfile's name for a format, or the first of FFmpeg's.
_SUFFIXES = {
    "flac": ".flac",
    "ogg": ".ogg",
    "mp3": ".mp3",
    "aiff": ".aiff",
    "aac": ".aac",
    "mov": ".m4a",
    "matroska": ".webm",
}


class TooLong(InputError):
    """Audio over the limit: unlike a broken file, it may not be counted as silence."""


def check_length(seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise TooLong(f"it runs over the limit of {MAX_SECONDS // 60} minutes of audio; cut it shorter")


def check_rate(rate: float) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"a sampling rate of {rate:g} Hz is outside {MIN_RATE} to {MAX_RATE} Hz")


def suffix_of(stream: IO[bytes]) -> str:
    """The file ending that suits the content; `.wav` for whatever has no other."""
    try:
        name = soundfile.info(stream).format
    except soundfile.SoundFileError:
        try:
            with _container(stream) as container:
                name = container.format.name
        except InputError:
            name = "wav"
    return _SUFFIXES.get(name.lower().partition(",")[0], ".wav")


def channels_of(stream: IO[bytes]) -> int:
    """1 for what is no recording."""
    try:
        return int(soundfile.info(stream).channels)
    except soundfile.SoundFileError:
        try:
            with _container(stream) as container:
                return int(container.streams.audio[0].channels)
        except InputError:
            return 1


def decode(stream: IO[bytes], channel: int | None = None) -> tuple[NDArray[np.float32], int]:
    """That channel, or else the mix of all."""
    head = stream.read(len(LFS_POINTER))
    if not head:
        return np.zeros(0, np.float32), EMPTY_RATE
    if head == LFS_POINTER:
        raise InputError("it is a Git LFS pointer, not audio; fetch the real file with `git lfs pull`")
    try:
        samples, rate = _with_libsndfile(stream, channel)
    except soundfile.SoundFileError:
        return _with_pyav(stream, channel)
    # A streamed WAV states 0 for its size, since its writer could not go back. FFmpeg reads it to its end.
    return _with_pyav(stream, channel) if head.startswith(b"RIFF") and not len(samples) else (samples, rate)


def mix_down(frames: NDArray[np.float32], channel: int | None = None) -> NDArray[np.float32]:
    """Frames by channels, as one channel."""
    if channel is not None:
        return frames[:, channel].copy()
    if frames.shape[1] == 1:
        return frames[:, 0]
    with np.errstate(invalid="ignore", over="ignore"):
        mix = frames.mean(axis=1)
        power = np.square(frames).sum(axis=0)
        return frames[:, power.argmax()].copy() if np.square(mix).sum() < CANCELLED * power.max() else mix


def float_wav(samples: NDArray[np.float32], rate: int) -> bytes:
    """Float WAV. libsndfile would stamp the time into it, and equal audio must give equal bytes."""
    data = samples.astype("<f4").tobytes()
    channels = samples.shape[1] if samples.ndim > 1 else 1
    layout = struct.pack("<IHHIIHH", 16, 3, channels, rate, rate * 4 * channels, 4 * channels, 32)
    body = b"WAVEfmt " + layout + b"data" + struct.pack("<I", len(data))
    return b"RIFF" + struct.pack("<I", len(body) + len(data)) + body + data


def _with_libsndfile(stream: IO[bytes], channel: int | None) -> tuple[NDArray[np.float32], int]:
    stream.seek(0)
    with soundfile.SoundFile(stream) as file:
        rate = file.samplerate
        check_rate(rate)
        # Streamed FLAC and Ogg state no length, which shows as the largest integer.
        if file.frames < 1 << 62:
            check_length(file.frames / rate)
        # MP3 is read in one go: libsndfile's decoder loses its bit reservoir between reads.
        size = MAX_SECONDS * rate + 1 if file.format == "MP3" else BLOCK_SAMPLES // file.channels
        blocks, frames = [np.zeros(0, np.float32)], 0
        while len(block := file.read(size, dtype="float32", always_2d=True)):
            frames += len(block)
            check_length(frames / rate)
            blocks.append(mix_down(block, channel))
    return np.concatenate(blocks), rate


def _with_pyav(stream: IO[bytes], channel: int | None) -> tuple[NDArray[np.float32], int]:
    import av

    with _container(stream) as container:
        track = container.streams.audio[0]
        rate, blocks, frames = track.rate, [np.zeros(0, np.float32)], 0
        check_rate(rate)
        as_floats = av.AudioResampler("flt", rate=rate)
        for decoded in chain(container.decode(track), [None]):
            for block in as_floats.resample(decoded):
                frames += block.samples
                check_length(frames / rate)
                blocks.append(mix_down(block.to_ndarray().reshape(block.samples, -1), channel))
    return np.concatenate(blocks), rate


@contextmanager
def _container(stream: IO[bytes]) -> Iterator[Any]:
    import av

    stream.seek(0)
    try:
        with av.open(stream, "r", container_options=_RECORDINGS_ONLY, metadata_errors="ignore") as container:
            yield container
    except InputError:
        raise
    # The last two: a file with no audio track, and a track that FFmpeg has no decoder for.
    except (av.FFmpegError, OSError, ValueError, IndexError, AttributeError) as error:
        raise InputError("it is not readable WAV, FLAC, MP3, Ogg, M4A or WebM audio") from error
