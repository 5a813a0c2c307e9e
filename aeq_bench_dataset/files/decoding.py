"""Encoded audio to mono samples: libsndfile first, FFmpeg for what that cannot read."""

from __future__ import annotations

import io
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path
from typing import IO

import numpy as np
import soundfile
from numpy.typing import NDArray

from ..errors import InputError

MAX_SECONDS = 600
# Wider than the documented 8 to 96 kHz. Outside it the number is no rate in Hz, as with 16 for 16 kHz.
MIN_RATE, MAX_RATE = 4_000, 384_000
HEAD_BYTES = 4096
BLOCK_SAMPLES = 1 << 21
# A mix that keeps less than this share of its loudest channel's power has channels in opposite phase.
CANCELLED = 0.01
FFMPEG_RATE = 48_000
FFMPEG_TIMEOUT = 120
# The demuxer is named, never guessed: FFmpeg would follow a playlist to other files and addresses.
_DEMUXERS = {".m4a": "mov", ".webm": "matroska", ".flac": "flac", ".aac": "aac"}


class TooLong(InputError):
    """Audio over the limit: unlike a broken file, it may not be counted as silence."""


def check_length(seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise TooLong(f"it runs over the limit of {MAX_SECONDS // 60} minutes of audio; cut it shorter")


def check_rate(rate: float) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"a sampling rate of {rate:g} Hz is outside {MIN_RATE} to {MAX_RATE} Hz")


def suffix_of(head: bytes) -> str:
    starts = {b"fLaC": ".flac", b"OggS": ".ogg", b"\x1aE\xdf\xa3": ".webm", b"FORM": ".aiff", b"ID3": ".mp3"}
    for start, suffix in starts.items():
        if head.startswith(start):
            return suffix
    if head[4:8] == b"ftyp":
        return ".m4a"
    if len(head) > 1 and head[0] == 0xFF and head[1] >= 0xE0:
        return ".mp3" if head[1] & 0x06 else ".aac"
    return ".wav"


def decode(stream: IO[bytes]) -> tuple[NDArray[np.float32], int]:
    head = stream.read(HEAD_BYTES)
    if not head:
        return np.zeros(0, np.float32), FFMPEG_RATE
    if head.startswith(b"version https://git-lfs"):
        raise InputError("it is a Git LFS pointer, not audio; fetch the real file with `git lfs pull`")
    suffix = suffix_of(head)
    try:
        return _with_libsndfile(_with_true_size(stream, head))
    except soundfile.SoundFileError as error:
        if suffix in _DEMUXERS:
            return _with_ffmpeg(stream, suffix)
        reason = getattr(error, "error_string", "damaged").rstrip(".")
        raise InputError(f"it is not readable WAV, FLAC, MP3, Ogg, M4A or WebM audio ({reason})") from error


def mix_down(frames: NDArray[np.float32]) -> NDArray[np.float32]:
    """Frames by channels, as one channel."""
    if frames.shape[1] == 1:
        return frames[:, 0]
    with np.errstate(invalid="ignore", over="ignore"):
        mix = frames.mean(axis=1)
        power = np.square(frames).sum(axis=0)
        return frames[:, power.argmax()].copy() if np.square(mix).sum() < CANCELLED * power.max() else mix


def float_wav(samples: NDArray[np.float32], rate: int) -> bytes:
    """Mono float WAV. libsndfile would stamp the time into it, and equal audio must give equal bytes."""
    data = samples.astype("<f4").tobytes()
    layout = struct.pack("<IHHIIHH", 16, 3, 1, rate, rate * 4, 4, 32)
    body = b"WAVEfmt " + layout + b"data" + struct.pack("<I", len(data))
    return b"RIFF" + struct.pack("<I", len(body) + len(data)) + body + data


def _with_libsndfile(stream: IO[bytes]) -> tuple[NDArray[np.float32], int]:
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
            blocks.append(mix_down(block))
    return np.concatenate(blocks), rate


def _with_true_size(stream: IO[bytes], head: bytes) -> IO[bytes]:
    """A streamed WAV states 0 for its size, since its writer could not go back; this fills it in."""
    if head[:4] != b"RIFF" or head[8:12] != b"WAVE":
        return stream
    at, bytes_a_second = 12, 0
    while at + 8 <= len(head):
        name, size = struct.unpack_from("<4sI", head, at)
        at += 8
        if name == b"fmt " and at + 16 <= len(head):
            _, _, rate, _, frame_bytes = struct.unpack_from("<HHIIH", head, at)
            bytes_a_second = rate * frame_bytes
        if name == b"data":
            if size or not bytes_a_second or head[at : at + 4] in (b"LIST", b"id3 "):
                break
            size = stream.seek(0, io.SEEK_END) - at
            check_length(size / bytes_a_second)
            stream.seek(at)
            unknown = b"\xff" * 4
            return io.BytesIO(b"RIFF" + unknown + head[8 : at - 4] + unknown + stream.read())
        at += size + size % 2
    return stream


def _with_ffmpeg(stream: IO[bytes], suffix: str) -> tuple[NDArray[np.float32], int]:
    kind = suffix[1:].upper()
    ffmpeg = shutil.which("ffmpeg")
    if ffmpeg is None:
        raise InputError(f"this {kind} file needs FFmpeg, which is not installed; install it, or use WAV")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / f"clip{suffix}"
        stream.seek(0)
        with copy.open("wb") as file:
            shutil.copyfileobj(stream, file)
        source = ["-protocol_whitelist", "file", "-f", _DEMUXERS[suffix], "-i", str(copy)]
        target = ["-t", str(MAX_SECONDS + 1), "-vn", "-ac", "1", "-ar", str(FFMPEG_RATE), "-f", "f32le", "-"]
        command = [ffmpeg, "-nostdin", "-v", "error", *source, *target]
        try:
            done = subprocess.run(command, capture_output=True, timeout=FFMPEG_TIMEOUT, check=False)
        except subprocess.TimeoutExpired as error:
            raise InputError(f"FFmpeg did not decode it in {FFMPEG_TIMEOUT} seconds") from error
    if done.returncode:
        raise InputError(f"FFmpeg could not read it as {kind}; the file is damaged or holds no audio")
    samples = np.frombuffer(done.stdout, "<f4").copy()
    check_length(len(samples) / FFMPEG_RATE)
    return samples, FFMPEG_RATE
