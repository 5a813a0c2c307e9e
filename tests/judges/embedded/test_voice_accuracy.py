"""A seeded slice of the benchmark. Each floor lies under the full figure by about two of the slice's errors."""

import numpy as np
import pytest

from benchmarks import accuracy_listeners, accuracy_voice
from benchmarks.accuracy_voice import ANGRY, BRIGHT, OUTBURST, SYMPATHY
from training.voice import assistants, corpora

PAIRS = 8
# The least mean margin of the better take, for each fault on its own: about half of the full benchmark's.
MARGINS = {
    "people: lower when rushed": 0.17,
    "people: lower when dragged": 0.14,
    "people: lower when monotone": 0.19,
    "people: lower when broken by gaps": 0.09,
    "people: lower when overacted": 0.18,
    f"people: {ANGRY}": 0.17,
    f"people: {SYMPATHY}": 0.09,
    f"people: {BRIGHT}": 0.10,
    f"people: {OUTBURST}": 0.06,
    "TTS: lower when rushed": 0.10,
    "TTS: lower when dragged": 0.14,
    "TTS: lower when monotone": 0.15,
    "TTS: lower when broken by gaps": 0.10,
    "TTS: lower when overacted": 0.11,
    f"TTS: {ANGRY}": 0.02,
    f"TTS: {SYMPATHY}": 0.03,
    f"TTS: {BRIGHT}": 0.01,  # the slice has the two voices in which brightness is heard least
}


@pytest.fixture(scope="module")
def everyone(shared):
    return [one for corpus in ("crema-d", "ravdess") for one in corpora.recordings(shared, corpus)]


@pytest.fixture(scope="module")
def actors(everyone):
    return [one for one in everyone if one.speaker in corpora.TEST_SPEAKERS]


@pytest.fixture(scope="module")
def voices(ffmpeg):
    return accuracy_voice.synthetic_takes({"piper/kristin": "female", "flite/rms": "male"}, limit=6)


@pytest.fixture(scope="module")
def margins(actors, voices, pyworld):
    return accuracy_voice.margins(accuracy_voice.controlled_pairs(actors, voices, PAIRS))


def value(figures, words):
    (found,) = [figure.value for figure in figures if words in figure.what]
    return found


def test_tones_of_unseen_speakers_corpora_and_voices_are_recognised(shared, everyone, voices):
    figures = list(accuracy_voice.tone_figures(shared, everyone, voices, limit=80))
    assert value(figures, "CREMA-D") >= 0.6
    assert value(figures, "RAVDESS") >= 0.66
    assert value(figures, "TTS") >= 0.8


def test_expressiveness_and_delivery_agree_with_listeners_on_assistants_left_out(shared):
    found = accuracy_listeners.judged(assistants.rated_assistants(shared))
    figures = list(accuracy_listeners.rating_figures(found))
    assert value(figures, "against listeners, by clip") >= 0.75
    assert value(figures, "by system") >= 0.85
    assert value(figures, "held equal") >= 0.7
    assert value(figures, "delivery score") >= 0.45
    assert value(figures, "flat, graded Good") <= 0.05
    assert value(figures, "lively, graded Good") >= 0.25


@pytest.mark.parametrize("kind", MARGINS)
def test_each_fault_lowers_delivery(margins, kind):
    assert margins.keys() == MARGINS.keys()
    found = [margin for _, margin in margins[kind]]
    assert np.mean(found) >= MARGINS[kind]
    assert np.mean(np.greater(found, 0)) >= 0.75


def test_no_way_of_recording_moves_delivery_or_expressiveness(actors, voices):
    pairs = accuracy_voice.recording_pairs(actors, voices, PAIRS)
    for measure in ("score", "expressiveness"):
        for kind, found in accuracy_voice.margins(pairs, measure).items():
            assert np.mean([abs(change) for _, change in found]) < 0.03, (measure, kind)


def test_no_speaker_is_used_both_to_choose_and_to_test():
    assert not corpora.TEST_SPEAKERS & corpora.DEV_SPEAKERS


def test_every_system_is_left_out_of_exactly_one_refit(shared):
    sources = (
        assistants.rated_assistants,
        assistants.best_worst,
        assistants.emotional,
        assistants.supportive,
    )
    families = {one.family for source in sources for one in source(shared)}
    assert sorted(families) == sorted(family for fold in assistants.FOLDS for family in fold)
