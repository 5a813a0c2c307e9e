"""Audio as users hand it over (path, bytes, array), kept encoded until its samples are needed."""

from __future__ import annotations

import hashlib
import io
import numbers
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from ..errors import InputError
from . import channels, decoding
from .columns import as_path, is_blank

Samples = NDArray[np.float32]
SPEECH_RATE = 16_000
# More "channels" than any recording has: such an array is a batch of clips, or features.
MAX_CHANNELS = 64
# Those of 7.1 sound. Each is decoded by itself, to bound the memory.
CHANNELS_COMPARED = 8
# Few, because each may hold ten minutes of samples.
DECODING_THREADS = 2


@dataclass(frozen=True)
class Clip:
    """An encoded recording, in a file or in memory. Reading one that is not audio raises `InputError`."""

    source: Path | bytes = field(repr=False)

    @classmethod
    def of(cls, audio: Any) -> Clip:
        """From a path, bytes, `{"bytes", "path"}`, `{"array", "sampling_rate"}` or a datasets decoder."""
        if isinstance(audio, Clip):
            return audio
        if isinstance(audio, (str, os.PathLike)):
            return cls(Path(audio).absolute())
        if isinstance(audio, (bytes, bytearray, memoryview)):
            return cls(bytes(audio))
        if hasattr(audio, "get_all_samples"):
            decoded = audio.get_all_samples()
            return cls.from_array(decoded.data, decoded.sample_rate)
        if isinstance(audio, Mapping):
            if audio.get("array") is not None:
                return cls.from_array(audio["array"], audio.get("sampling_rate"))
            for key in ("bytes", "path"):
                if audio.get(key) is not None:
                    return cls.of(audio[key])
        raise InputError(
            f"audio of type {type(audio).__name__} cannot be read; give a path, bytes, "
            '{"bytes", "path"} or {"array", "sampling_rate"}'
        )

    @classmethod
    def in_cell(cls, cell: Any, folder: Path, *, confined: bool = False) -> Clip | None:
        """From a table's cell, where a path is relative to the table's `folder`. Blank is None."""
        if isinstance(cell, Mapping) and cell.get("array") is None and cell.keys() & {"bytes", "path"}:
            cell = cell.get("path") if cell.get("bytes") is None else cell["bytes"]
        if is_blank(cell):
            return None
        return cls.of(as_path(cell.strip(), folder, confined=confined) if isinstance(cell, str) else cell)

    @classmethod
    def from_array(cls, array: Any, sampling_rate: Any, *, keep_channels: bool = False) -> Clip:
        """From an array or tensor of integers or floats, with channels first or last. NaN is kept."""
        if hasattr(sampling_rate, "item"):
            sampling_rate = sampling_rate.item()
        if not isinstance(sampling_rate, numbers.Real):
            raise InputError(f"an audio array needs its sampling_rate in Hz; found {sampling_rate!r}")
        decoding.check_rate(float(sampling_rate))
        rate = round(float(sampling_rate))
        frames = _frames_by_channels(array)
        decoding.check_length(len(frames) / rate)
        frames = _full_scale(frames)
        # Different voices stay apart, so that one of them can be chosen.
        apart = frames.shape[1] > 1 and (
            keep_channels or channels.differ((one.copy(), rate) for one in frames.T)
        )
        return cls(decoding.float_wav(frames if apart else decoding.mix_down(frames), rate))

    def open(self) -> IO[bytes]:
        if isinstance(self.source, bytes):
            return io.BytesIO(self.source)
        if not os.path.isfile(self.source):
            raise InputError(f"the audio file {self.source} does not exist")
        try:
            return self.source.open("rb")
        except OSError as error:
            raise InputError(f"the audio file {self.source} cannot be opened: {error.strerror}") from error

    def read(self) -> bytes:
        """The recording as it was given, still encoded."""
        with self.open() as stream:
            return stream.read()

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the encoded recording."""
        return hashlib.sha256(self.read()).hexdigest()

    @cached_property
    def suffix(self) -> str:
        """The file ending that suits the content, whatever the file is called."""
        with self.open() as stream:
            return decoding.suffix_and_channels(stream)[0]

    @cached_property
    def seconds(self) -> float:
        """The length. It decodes the whole clip, so it also proves that the clip can be read."""
        samples, rate = self.decode()
        return len(samples) / rate

    @cached_property
    def channels(self) -> int:
        with self.open() as stream:
            return decoding.suffix_and_channels(stream)[1]

    def has_several_voices(self) -> bool:
        """Whether its channels hold different speech."""
        return channels.differ(map(self.decode, range(min(self.channels, CHANNELS_COMPARED))))

    def decode(self, channel: int | None = None) -> tuple[Samples, int]:
        """One channel or the mix of all, at the recording's own rate, and that rate."""
        with self.open() as stream:
            try:
                return decoding.decode(stream, channel)
            except InputError as error:
                name = "the audio" if isinstance(self.source, bytes) else f"the audio file {self.source}"
                raise type(error)(f"{name} cannot be used: {error}") from error

    def samples(self, sampling_rate: int = SPEECH_RATE, channel: int | None = None) -> Samples:
        samples, rate = self.decode(channel)
        if rate == sampling_rate or not len(samples):
            return samples
        return soxr.resample(samples, rate, sampling_rate)


def to_array(audio: Any, sampling_rate: int = SPEECH_RATE) -> Samples:
    """Decode a row's `audio`.

    Args:
        audio: A path, bytes, `{"bytes", "path"}` or `{"array", "sampling_rate"}`.
        sampling_rate: The rate to resample to, in Hz.

    Returns:
        A float32 mono array.

    Raises:
        InputError: Where it is not readable audio, or runs over 10 minutes.
    """
    decoding.check_rate(sampling_rate)
    return Clip.of(audio).samples(sampling_rate)


def faults_of(clips: Sequence[Clip | None]) -> list[InputError | None]:
    """Why each clip cannot be read, or None. Decoding frees the interpreter, so threads help."""

    def fault(clip: Clip | None) -> InputError | None:
        try:
            _ = clip and clip.seconds
        except InputError as error:
            return error
        return None

    with ThreadPoolExecutor(DECODING_THREADS) as pool:
        return list(pool.map(fault, clips))


def pcm_wav(samples: Samples, sampling_rate: int) -> bytes:
    """16-bit WAV, which every server and browser reads. It carries no name or tag."""
    buffer = io.BytesIO()
    soundfile.write(buffer, np.clip(np.nan_to_num(samples), -1, 1), sampling_rate, "PCM_16", format="WAV")
    return buffer.getvalue()


def _frames_by_channels(array: Any) -> NDArray[Any]:
    if hasattr(array, "detach"):
        array = array.detach().cpu()
        array = (array.float() if array.is_floating_point() else array).numpy()
    try:
        frames = np.atleast_1d(np.squeeze(np.asarray(array)))
    except ValueError as error:
        raise InputError("the audio array's channels differ in length") from error
    if frames.dtype.kind not in "iuf":
        raise InputError(f"the audio array holds {frames.dtype} values, not integers or floats")
    if frames.ndim == 1 or not frames.size:
        return frames.reshape(-1, 1)
    if frames.ndim > 2 or min(frames.shape) > MAX_CHANNELS:
        raise InputError(f"an array of shape {frames.shape} is not one recording; give one clip per reply")
    return frames if frames.shape[0] >= frames.shape[1] else frames.T


def _full_scale(frames: NDArray[Any]) -> Samples:
    if frames.dtype.kind == "f" or not frames.size:
        return frames.astype(np.float32)
    bits = frames.dtype.itemsize * 8
    if frames.dtype.kind == "u":
        return (frames / 2.0 ** (bits - 1) - 1).astype(np.float32)
    # Wide integers are often narrower samples in disguise: a Python list of 16-bit values becomes int64.
    peak = max(int(frames.max()), -int(frames.min()))
    bits = next(width for width in (min(bits, 16), 24, 32, 64) if peak <= 2 ** (width - 1))
    return (frames / 2.0 ** (bits - 1)).astype(np.float32)
