import io
import struct
import subprocess

import numpy as np
import pytest
import soundfile
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from aeq_bench_dataset import InputError, to_array
from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.files.decoding import TooLong


def sine(rate, seconds=0.5):
    return 0.5 * np.sin(2 * np.pi * 440 * np.arange(int(rate * seconds)) / rate)


def encoded(frames, rate, format="WAV", subtype=None):
    buffer = io.BytesIO()
    soundfile.write(buffer, frames, rate, format=format, subtype=subtype)
    return buffer.getvalue()


def assert_is_the_sine(samples):
    assert samples.dtype == np.float32
    assert len(samples) == pytest.approx(8000, abs=1500)
    assert np.abs(np.fft.rfft(samples, 16000)).argmax() == pytest.approx(440, abs=2)
    assert np.sqrt(np.mean(samples[2000:6000] ** 2)) == pytest.approx(0.354, abs=0.03)


@pytest.mark.parametrize(
    ("format", "subtype", "rate", "channels"),
    [
        ("WAV", "PCM_U8", 8000, 1),
        ("WAV", "PCM_16", 22050, 2),
        ("WAV", "PCM_24", 96000, 6),
        ("WAV", "PCM_32", 48000, 1),
        ("WAV", "FLOAT", 24000, 1),
        ("WAV", "DOUBLE", 44100, 1),
        ("FLAC", "PCM_16", 44100, 2),
        ("MP3", None, 44100, 2),
        ("OGG", "VORBIS", 32000, 1),
        ("OGG", "OPUS", 48000, 1),
    ],
)
def test_every_format_gives_the_same_sound(format, subtype, rate, channels):
    assert_is_the_sine(to_array(encoded(np.tile(sine(rate)[:, None], channels), rate, format, subtype)))


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF])
def test_a_streamed_wav_is_read_to_its_end(size):
    wav = bytearray(encoded(sine(24000), 24000))
    wav[4:8] = wav[40:44] = struct.pack("<I", size)
    assert_is_the_sine(to_array(bytes(wav)))


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x,
        lambda x: x.tolist(),
        lambda x: (x * 32767).astype(np.int16),
        lambda x: (x * 32767).astype(np.int16).tolist(),
        lambda x: (x * 2**31).astype(np.int32),
        lambda x: (x * 127 + 128).astype(np.uint8),
        lambda x: np.stack([x, x]),
        lambda x: np.stack([x, x], axis=1),
        lambda x: np.stack([x, -x]),
        lambda x: torch.tensor(x, requires_grad=True)[None, None],
        lambda x: torch.tensor(x).bfloat16(),
    ],
)
def test_every_array_gives_the_same_sound(convert):
    assert_is_the_sine(to_array({"array": convert(sine(24000)), "sampling_rate": np.int64(24000)}))


def test_equal_arrays_are_the_same_clip_whenever_they_are_made():
    assert b"PEAK" not in Clip.from_array(sine(16000), 16000).read()


@pytest.mark.parametrize("suffix", ["m4a", "webm", "aac", "flac", "mp3"])
def test_what_ffmpeg_streams_is_read_with_no_program_installed(suffix, ffmpeg, monkeypatch):
    muxers = {"m4a": ["ipod", "-movflags", "empty_moov"], "aac": ["adts"], "mp3": ["mp3", "-q:a", "4"]}
    muxer = muxers.get(suffix, [suffix])
    stereo = encoded(np.tile(sine(48000)[:, None], 2), 48000)
    command = [ffmpeg, "-v", "error", "-i", "-", "-f", *muxer, "-"]
    clip = Clip(subprocess.run(command, input=stereo, capture_output=True, check=True).stdout)
    monkeypatch.setenv("PATH", "")
    assert_is_the_sine(clip.samples())
    assert clip.suffix == f".{suffix}"


@pytest.mark.parametrize("format", ["WAV", "FLAC", "MP3", "OGG", "AIFF"])
def test_the_suffix_follows_the_content(format):
    assert Clip(encoded(sine(16000), 16000, format)).suffix == f".{format.lower()}"


def test_a_playlist_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private.wav").write_bytes(encoded(sine(16000), 16000))
    with pytest.raises(InputError, match="not readable"):
        to_array(b"ffconcat version 1.0\nfile private.wav\n")


def test_a_wav_with_no_samples_is_empty():
    assert len(to_array(encoded(np.zeros(0), 16000))) == 0


@pytest.mark.parametrize(
    ("audio", "cause"),
    [
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"<html>Not found</html>", "not readable"),
        ("nowhere.wav", "does not exist"),
        ({"array": [0.1]}, "sampling_rate"),
        ({"array": [0.1], "sampling_rate": 16}, "16 Hz"),
        ({"array": np.zeros((80, 3000)), "sampling_rate": 16000}, "not one recording"),
        ({"array": ["a"], "sampling_rate": 16000}, "not integers or floats"),
        (np.zeros(10), "cannot be read"),
    ],
)
def test_what_is_not_audio_is_named(audio, cause):
    with pytest.raises(InputError, match=cause):
        to_array(audio)


def test_audio_over_ten_minutes_is_refused_from_its_header(monkeypatch):
    flac = encoded(np.zeros(8000 * 601, np.int16), 8000, "FLAC")
    monkeypatch.setattr(soundfile.SoundFile, "read", lambda *_, **__: pytest.fail("it was decoded"))
    with pytest.raises(TooLong, match="10 minutes"):
        to_array(flac)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.dictionaries(st.integers(0, 60), st.integers(0, 255), max_size=4), st.integers(0, 400))
def test_a_damaged_wav_gives_samples_or_a_clear_error(changes, length):
    wav = bytearray(encoded(sine(8000, 0.02), 8000))
    for at, value in changes.items():
        wav[at] = value
    try:
        assert to_array(bytes(wav[:length])).ndim == 1
    except InputError as error:
        assert "cannot be used" in str(error)


@pytest.mark.parametrize("between", [b"", b"ID3\x04\0\0\0\0\0\x0a" + bytes(10)])
def test_an_mp3_that_was_joined_from_pieces_is_read_to_its_end(between):
    piece = between + encoded(sine(24000), 24000, "MP3")
    samples = to_array(piece * 3 + bytes(700))
    assert len(samples) == pytest.approx(3 * 8000, abs=4000)
    assert_is_the_sine(samples[-9000:])
