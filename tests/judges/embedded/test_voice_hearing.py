import math
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soxr
from scipy import signal

from aeq_bench_dataset.instance import EMOTIONS
from aeq_metric.judges.embedded import voice
from aeq_metric.listening.acoustics.pitch import pitch_contour
from benchmarks import voice_pairs

RATE = 16_000
TIMES = np.arange(3 * RATE) / RATE
NOISE = np.random.default_rng(0).standard_normal(len(TIMES))


def hear(samples):
    return voice.hear(np.asarray(samples, np.float32))


def tone(hertz):
    return np.sin(2 * np.pi * hertz * TIMES)


@pytest.fixture(scope="module")
def speech(ffmpeg):
    return voice_pairs.flite(
        "I am sorry the train was late again and you missed your meeting", "slt"
    ).samples()


@pytest.mark.parametrize(
    ("samples", "reason"),
    [
        ([], "empty"),
        (np.zeros(RATE), "silent"),
        (np.full(RATE, 0.3), "silent"),
        (np.r_[tone(200), np.nan], "NaN"),
        (np.r_[tone(200), np.inf], "infinite"),
        ([0.1, -0.1], "not speech"),
        (NOISE, "not speech"),
        (NOISE * 1e-6, "not speech"),
        (np.cumsum(NOISE), "not speech"),
        (NOISE * (1 + tone(4)), "not speech"),
        (tone(440), "not speech"),
        (tone(50) + tone(100) / 2 + tone(150) / 3, "not speech"),
        ((tone(697) + tone(1209)) * (tone(3) > 0), "not speech"),
        (signal.sawtooth(2 * np.pi * 140 * TIMES), "not speech"),
        (signal.chirp(TIMES, 100, 3, 3000), "not speech"),
        (np.arange(len(TIMES)) % 4000 == 0, "not speech"),
        (np.arange(len(TIMES)) == 9000, "not speech"),
    ],
)
def test_sound_without_speech_gets_a_reason_and_no_tone(samples, reason):
    hearing = hear(samples)
    assert reason in hearing.no_speech
    assert hearing.voice == hearing.measures == {}


def test_speech_gets_a_tone_and_finite_measures(speech):
    hearing = hear(speech)
    assert hearing.no_speech is None and hearing.transcript is None
    assert tuple(hearing.voice) == EMOTIONS
    assert sum(hearing.voice.values()) == pytest.approx(1, abs=1e-3)
    assert max(hearing.voice, key=hearing.voice.get) == "neutral"
    assert all(math.isfinite(value) for value in hearing.measures.values())
    assert 150 < hearing.measures["pitch_hz"] < 200


@pytest.mark.parametrize("gain", [1e-30, 1e-4, 32768, 1e30])
def test_gain_does_not_change_the_tone(speech, gain):
    assert hear(speech * gain).voice == pytest.approx(hear(speech).voice, abs=0.02)


def test_silence_at_the_ends_changes_nothing_but_the_length(speech):
    plain, padded = hear(speech), hear(np.pad(speech, (12_345, 6_789)))
    assert (padded.voice, padded.measures) == (plain.voice, plain.measures)


def test_noisy_clipped_offset_and_telephone_speech_is_still_speech(speech):
    hiss = np.resize(NOISE, len(speech)) * speech.std() / 2
    telephone = soxr.resample(soxr.resample(speech, RATE, 8000), 8000, RATE)
    for samples in (speech + hiss, (speech * 20).clip(-1, 1), speech / 100 + 0.5, telephone):
        assert hear(samples).no_speech is None


def test_a_whisper_is_speech(speech):
    # Linear prediction of each frame, driven by noise in place of the voice.
    from scipy.linalg import solve_toeplitz

    whisper, window = np.zeros(len(speech)), np.hanning(400)
    for at in range(0, len(speech) - 400, 200):
        frame = np.diff(speech[at : at + 401]) * window
        lags = np.correlate(frame, frame, "full")[399:416] + np.eye(17)[0] * 1e-9
        weights = solve_toeplitz(lags[:-1], lags[1:])
        breath = signal.lfilter([1], np.r_[1, -weights], NOISE[at % RATE :][:400]) * window
        whisper[at : at + 400] += breath * frame.std() / breath.std()
    assert hear(whisper).no_speech is None


def test_a_shrill_voice_that_shakes_as_in_a_sob_is_all_speech(speech):
    shaking = speech * (1 + 0.9 * np.sin(2 * np.pi * 6 * np.arange(len(speech)) / RATE))
    assert hear(soxr.resample(shaking, 1.4 * RATE, RATE)).measures["noise_share"] == 0


@pytest.mark.parametrize("word", ["Yes", "Oh", "Okay"])
def test_one_word_is_speech(ffmpeg, word):
    assert hear(voice_pairs.flite(word, "rms").samples()).no_speech is None


def test_real_laughter_and_sleepy_speech_are_speech(shared):
    from aeq_bench_dataset.files.audio import Clip

    clips = sorted((shared / "speech" / "emov-db").glob("*.wav"))
    assert clips
    assert [path.name for path in clips if hear(Clip(path).samples()).no_speech] == []


def test_pauses_are_measured_between_sounds_and_not_at_the_ends(speech):
    once = hear(speech)
    silence = np.zeros(2 * RATE)
    twice = hear(np.r_[silence, silence, speech, silence, speech, silence])
    edges = once.seconds - once.speech_seconds
    assert twice.measures["longest_pause"] == pytest.approx(2 + edges, abs=0.1)
    assert twice.speech_seconds == pytest.approx(2 * once.speech_seconds + 2 + edges, abs=0.1)


def test_the_end_of_a_ten_minute_clip_is_heard_in_bounded_memory(speech):
    samples = np.r_[np.zeros(595 * RATE, np.float32), speech]
    expected = hear(speech).voice
    tracemalloc.start()
    try:
        hearing = hear(samples)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert hearing.voice == pytest.approx(expected, abs=0.05)
    assert peak < 5 * samples.nbytes


def test_threads_change_nothing(speech):
    clips = [speech, speech[: 2 * RATE], speech[RATE:]] * 2
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(hear, clips)) == [hear(clip) for clip in clips]


@pytest.mark.parametrize("hertz", [65, 110, 220, 500])
def test_pitch_contour_finds_the_pitch_and_leaves_silence_unvoiced(hertz):
    buzz = sum(tone(hertz * partial) / partial for partial in range(1, 6))
    times, found = pitch_contour(np.r_[buzz, np.zeros(RATE)].astype(np.float32))
    assert found[(times > 0.1) & (times < 2.9)] == pytest.approx(hertz, rel=0.01)
    assert np.isnan(found[times > 3.1]).all()


@pytest.mark.parametrize("samples", [[], [0.5], np.zeros(RATE), np.full(RATE, np.nan)])
def test_pitch_contour_of_nothing_has_no_pitch(samples):
    times, found = pitch_contour(np.asarray(samples, np.float32))
    assert len(times) == len(found) and np.isnan(found).all()


def test_hearing_needs_no_torch():
    program = (
        "import sys, numpy; from aeq_metric.judges.embedded import voice;"
        "voice.revision(); voice.hear(numpy.arange(8000, dtype='float32')); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
