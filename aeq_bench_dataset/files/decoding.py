"""Encoded audio to mono samples: libsndfile for the files that it reads whole, PyAV for the rest."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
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
# Left to itself, FFmpeg would follow a playlist to other files and addresses, and take noise for MP3.
_CONTAINERS = "mov,matroska,flac,aac,wav"
# Streamed FLAC and Ogg state no length, which libsndfile gives as the largest integer.
_NO_LENGTH = 1 << 62
# By libsndfile's name for a format, or the first of FFmpeg's.
_SUFFIXES = {name: f".{name}" for name in ("flac", "ogg", "mp3", "aiff", "aac")}
_SUFFIXES |= {"mov": ".m4a", "matroska": ".webm"}
_UNREADABLE = "it is not readable WAV, FLAC, MP3, Ogg, M4A or WebM audio"


@dataclass(frozen=True)
class _Track:
    format: str
    channels: int
    rate: int
    stated_frames: int  # 0 where the header cannot be trusted
    blocks: Iterator[NDArray[np.float32]]  # of frames by channels


class TooLong(InputError):
    """Audio over the limit: unlike a broken file, it may not be counted as silence."""


def check_length(seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise TooLong(f"it runs over the limit of {MAX_SECONDS // 60} minutes of audio; cut it shorter")


def check_rate(rate: float) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"a sampling rate of {rate:g} Hz is outside {MIN_RATE} to {MAX_RATE} Hz")


def suffix_and_channels(stream: IO[bytes]) -> tuple[str, int]:
    """From the header alone. What is no recording passes for mono WAV, until it is decoded."""
    with suppress(InputError), _opened(stream) as track:
        return _SUFFIXES.get(track.format, ".wav"), track.channels
    return ".wav", 1


def decode(stream: IO[bytes], channel: int | None = None) -> tuple[NDArray[np.float32], int]:
    """That channel, or else the mix of all."""
    head = stream.read(len(LFS_POINTER))
    if not head:
        return np.zeros(0, np.float32), EMPTY_RATE
    if head == LFS_POINTER:
        raise InputError("it is a Git LFS pointer, not audio; fetch the real file with `git lfs pull`")
    with _opened(stream) as track:
        check_rate(track.rate)
        check_length(track.stated_frames / track.rate)
        blocks, frames = [np.zeros(0, np.float32)], 0
        for block in track.blocks:
            frames += len(block)
            check_length(frames / track.rate)
            blocks.append(mix_down(block, channel))
    return np.concatenate(blocks), track.rate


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


def _opened(stream: IO[bytes]) -> AbstractContextManager[_Track]:
    stream.seek(0)
    try:
        header = soundfile.info(stream)
    except soundfile.SoundFileError:
        return _with_pyav(stream, _CONTAINERS)
    # libsndfile stops at the stated length: 0 in a streamed WAV, and the first piece's in a joined MP3.
    if header.format == "MP3" or not 0 < header.frames < _NO_LENGTH:
        return _with_pyav(stream, f"{_CONTAINERS},{header.format.lower()}")
    return _with_libsndfile(stream)


@contextmanager
def _with_libsndfile(stream: IO[bytes]) -> Iterator[_Track]:
    def blocks() -> Iterator[NDArray[np.float32]]:
        while len(block := file.read(BLOCK_SAMPLES // file.channels, dtype="float32", always_2d=True)):
            yield block

    stream.seek(0)
    try:
        with soundfile.SoundFile(stream) as file:
            yield _Track(file.format.lower(), file.channels, file.samplerate, file.frames, blocks())
    except soundfile.SoundFileError as error:
        raise InputError(_UNREADABLE) from error


@contextmanager
def _with_pyav(stream: IO[bytes], formats: str) -> Iterator[_Track]:
    import av

    def blocks() -> Iterator[NDArray[np.float32]]:
        as_floats = av.AudioResampler("flt", rate=track.rate, frame_size=BLOCK_SAMPLES // track.channels)
        for frame in chain(frames(), [None]):
            yield from (one.to_ndarray().reshape(one.samples, -1) for one in as_floats.resample(frame))

    def frames() -> Iterator[Any]:
        for packet in container.demux(track):
            try:
                yield from packet.decode()
            except av.InvalidDataError:
                # In an MP3, tags and padding may lie between the frames.
                if name != "mp3":
                    raise

    stream.seek(0)
    allowed = {"format_whitelist": formats, "protocol_whitelist": "none"}
    try:
        with av.open(stream, "r", container_options=allowed, metadata_errors="ignore") as container:
            name, track = container.format.name.partition(",")[0], container.streams.audio[0]
            yield _Track(name, track.channels, track.rate, 0, blocks())
    except InputError:
        raise
    # The last two: a file with no audio track, and a track that FFmpeg has no decoder for.
    except (av.FFmpegError, OSError, ValueError, IndexError, AttributeError) as error:
        raise InputError(_UNREADABLE) from error
