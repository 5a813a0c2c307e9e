"""A slice of the benchmark. Each floor lies under the full figure by about two of the slice's errors."""

import pytest

from benchmarks import accuracy_listeners, accuracy_voice, voice_pairs, voice_systems, voice_tones
from training.voice import corpora


@pytest.fixture(scope="module")
def people(shared):
    return voice_tones.actors(shared, limit=5)


@pytest.fixture(scope="module")
def calm(people):
    return {
        name: [one.audio for one in own if one.tone == "neutral"] for name, own in list(people.items())[:3]
    }


def value(figures, words):
    (found,) = [figure.value for figure in figures if words in figure.what]
    return found


def test_tones_of_unseen_actors_are_recognised(people):
    figures = list(voice_tones.tone_figures("actors", people))
    assert value(figures, "recall") >= 0.6
    assert value(figures, "AUC") >= 0.9


def test_adapting_beats_level_which_beats_swapped_and_anger_is_not_normalised_away(people):
    figures = list(voice_tones.system_figures("actors", people))
    assert value(figures, "adapting above level") >= 0.08
    assert value(figures, "level above swapped") >= 0.1
    assert value(figures, "always angry") >= 0.12
    assert value(figures, "always bright") >= 0.1


def test_expressiveness_agrees_with_listeners_and_the_liveliest_replies_are_speech(shared):
    found = accuracy_listeners.judged(voice_systems.spoken(shared, "assistants-rated")[::2])
    figures = list(accuracy_listeners.rating_figures(found))
    assert value(figures, "seven assistants") >= 0.5
    assert value(figures, "no speech") == 0


def test_each_fault_lowers_an_actors_delivery(calm, ffmpeg, pyworld):
    figures = list(accuracy_voice.fault_figures("actors", calm))
    assert len(figures) == len(voice_pairs.SPOILERS)
    assert [one.what for one in figures if one.value < 0.6] == []


def test_an_outburst_at_the_end_is_not_averaged_away(people):
    assert accuracy_voice.outburst_figure(people).value >= 0.75


def test_no_way_of_recording_moves_delivery(calm, ffmpeg):
    assert [one.what for one in accuracy_voice.recording_figures(calm) if one.value >= 0.05] == []


def test_no_test_actor_is_fitted_on(shared):
    assert not voice_tones.TEST_ACTORS & {one.speaker for one in corpora.fitted_actors(shared)}
