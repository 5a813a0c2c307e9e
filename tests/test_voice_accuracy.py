"""A seeded slice of the benchmark. Floors lie under the full figures by about two of the slice's errors."""

import numpy as np
import pytest

from benchmarks import accuracy_voice
from training.voice import corpora


@pytest.fixture(scope="module")
def everyone(shared):
    return [one for corpus in ("crema-d", "ravdess") for one in corpora.recordings(shared, corpus)]


@pytest.fixture(scope="module")
def voices(ffmpeg):
    return accuracy_voice.synthetic_takes({"piper/kristin": "female", "flite/rms": "male"}, limit=6)


def values(figures, words):
    found = [figure.value for figure in figures if words in figure.what]
    assert found
    return found


def test_tones_of_unseen_speakers_corpora_and_voices_are_recognised(shared, everyone, voices):
    figures = list(accuracy_voice.tone_figures(shared, everyone, voices, limit=80))
    assert values(figures, "CREMA-D")[0] >= 0.6
    assert values(figures, "RAVDESS")[0] >= 0.55
    assert values(figures, "TTS")[0] >= 0.8


def test_delivery_orders_controlled_pairs_and_ignores_the_recording(everyone, voices, pyworld):
    actors = [one for one in everyone if one.speaker in corpora.TEST_SPEAKERS]
    figures = list(accuracy_voice.delivery_figures(actors, voices, limit=3))
    assert np.mean(values(figures, "delivery, people")) >= 0.85
    assert np.mean(values(figures, "delivery, TTS")) >= 0.85
    assert np.mean(values(figures, "absolute change")) < 0.03
    assert values(figures, "score of calm TTS")[0] > 0.7
    assert values(figures, "score of always angry")[0] < 0.55


def test_no_speaker_is_used_both_to_choose_and_to_test():
    assert not corpora.TEST_SPEAKERS & corpora.DEV_SPEAKERS
