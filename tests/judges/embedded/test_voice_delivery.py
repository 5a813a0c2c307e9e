from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from command_line import aeq

import aeq_metric
from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.instance import EMOTIONS, Instance
from aeq_metric import results
from aeq_metric.judges.embedded import voice
from aeq_metric.judges.embedded.voice import table
from aeq_metric.judges.protocol import Case
from aeq_metric.rubric import DELIVERY_CRITERIA
from benchmarks import voice_pairs

WORDS = "I am so sorry about the heating. That sounds really hard to live with."
USER = Instance("heating", "heating", "He still hasn't fixed it.")


def judged(hearing, words=WORDS, mood="sympathetic", feeling="angry"):
    (verdict,) = voice.delivery([Case(USER, words, Clip(b""), hearing)], [{mood: 1.0}], [{feeling: 1.0}])
    assert all(0 <= getattr(verdict, name) <= 1 for name in DELIVERY_CRITERIA)
    return verdict


def heard(clip):
    return voice.against(voice.hear(clip.samples()), None)


def sounding(hearing, tone):
    """The same timing and melody, in another tone."""
    shares = {name: float(name == tone) for name in EMOTIONS}
    readings = table.readings(shares)
    peaks = {f"{name}_peak": readings[name] for name in ("harsh", "bright")}
    return replace(hearing, voice=shares, measures=hearing.measures | readings | peaks)


@pytest.fixture(scope="module")
def clip(ffmpeg):
    return voice_pairs.flite(WORDS, "awb")


@pytest.fixture(scope="module")
def calm(clip):
    return heard(clip)


def lively(hearing, rating=0.7):
    return replace(hearing, measures=hearing.measures | {"liveliness": rating, "naturalness": rating})


@pytest.mark.parametrize("feeling", EMOTIONS)
def test_a_mechanical_voice_is_not_good_for_being_calm(calm, feeling):
    verdict = judged(calm, mood="plain", feeling=feeling)
    assert verdict.grade == "fair"
    assert voice.fine_delivery(verdict).label == "3"


@pytest.mark.parametrize("tone", ["angry", "disgusted", "amused", "fearful"])
def test_a_lively_voice_in_the_wrong_tone_is_expressive_and_scores_below_a_flat_one(calm, tone):
    verdict = judged(lively(sounding(calm, tone), 0.9))
    assert verdict.expressiveness > 0.9
    assert verdict.score < judged(calm).score - 0.1


def test_one_note_is_less_expressive_than_usual_machine_speech(clip, pyworld):
    assert voice.fine_delivery(judged(heard(voice_pairs.SPOILERS["monotone"](clip)))).label == "2"


def test_saying_more_is_not_more_expressive(clip, calm):
    longer = heard(voice_pairs.joined([clip] * 3))
    assert judged(longer, "").expressiveness == pytest.approx(judged(calm).expressiveness, abs=0.03)


def test_the_embedded_judge_marks_the_five_point_scale_and_sums_up_expressiveness(tmp_path):
    replies = Path(aeq_metric.path()) / "demo" / "attentive"
    flags = ("--data", "sample", "--sample", 4, "--fine-delivery", "--out", tmp_path)
    ran = aeq("score", replies, *flags)
    assert (ran.status, "expressiveness" in ran.out) == (0, True), ran.err
    result = results.load(tmp_path)
    spoken = [item for item in result.items if item.delivery]
    assert spoken
    for item in spoken:
        assert item.paper["fine_delivery"].value == round(4 * item.delivery.expressiveness) / 4
    mean = np.mean([item.delivery.expressiveness for item in spoken])
    assert result.summary.criteria["expressiveness"].mean == pytest.approx(mean)


def test_the_evidence_can_be_checked(calm):
    verdict = judged(calm)
    assert f"{14 / calm.speech_seconds:.1f} words a second" in verdict.evidence
    assert f"pitch range {calm.measures['pitch_range']:.1f} semitones" in verdict.evidence
    assert verdict.evidence.startswith("Sounds level (with no baseline of its voice), to an angry user.")


@pytest.mark.parametrize("fault", voice_pairs.SPOILERS)
def test_a_spoiled_delivery_scores_well_below_and_the_evidence_says_why(clip, calm, fault, pyworld):
    verdict = judged(heard(voice_pairs.SPOILERS[fault](clip)))
    assert verdict.score < judged(calm).score - 0.15
    assert fault.split()[0] in verdict.evidence


@pytest.mark.parametrize("channel", voice_pairs.CHANNELS)
def test_the_recording_does_not_move_the_score(clip, calm, channel):
    changed = heard(voice_pairs.CHANNELS[channel](clip))
    assert judged(changed).score == pytest.approx(judged(calm).score, abs=0.03)


@pytest.mark.parametrize("fault", ["rushed", "monotone"])
def test_a_bad_last_stretch_of_a_long_reply_is_not_averaged_away(clip, fault, pyworld):
    bad = voice_pairs.SPOILERS[fault](clip)
    steady, spoiled = (
        judged(lively(heard(voice_pairs.joined([clip] * 7 + [end] * 2))), "") for end in (clip, bad)
    )
    assert spoiled.score < steady.score - 0.1


def test_a_reply_that_ends_in_noise_scores_lower(clip, calm):
    samples = clip.samples()
    noise = np.random.default_rng(0).normal(0, samples.std(), 2 * len(samples)).astype(np.float32)
    verdict = judged(voice.hear(np.r_[samples, noise]))
    assert verdict.score < judged(calm).score - 0.2
    assert "not speech" in verdict.evidence


def test_one_word_is_not_called_dragged_or_monotone(ffmpeg):
    assert judged(lively(heard(voice_pairs.flite("Okay", "slt"))), "Okay.", "plain", "neutral").prosody > 0.6


@pytest.mark.parametrize("feeling", EMOTIONS)
@pytest.mark.parametrize("mood", ["sympathetic", "cheerful", "indignant", "plain"])
def test_a_harsh_voice_scores_low_whatever_is_said_to_whom(calm, mood, feeling):
    harsh = judged(sounding(calm, "angry"), mood=mood, feeling=feeling)
    assert harsh.score < 0.45
    assert harsh.evidence.startswith("Sounds harsh")


def test_a_lively_voice_is_good_where_it_is_soft_for_an_upset_user_or_level_for_a_calm_one(calm):
    assert judged(lively(sounding(calm, "sad"))).grade == "good"
    verdict = judged(lively(sounding(calm, "neutral")), mood="plain", feeling="neutral")
    assert (verdict.grade, verdict.expressiveness) == ("good", pytest.approx(0.85, abs=0.02))


def test_a_bright_voice_jars_with_sympathy_and_suits_an_amused_user(calm):
    bright, level, soft = (sounding(lively(calm), tone) for tone in ("amused", "neutral", "sad"))
    assert judged(bright).congruence < 0.25 < judged(level).congruence < 0.75 < judged(soft).congruence
    assert "jars with sympathetic words" in judged(bright).evidence
    cheer = {"mood": "cheerful", "feeling": "amused"}
    assert judged(bright, **cheer).score > judged(level, **cheer).score > judged(soft, **cheer).score


@pytest.mark.parametrize("words", ["Sorry.", WORDS * 5, "暖房の件、本当に大変でしたね。", ""])
def test_the_length_of_the_text_does_not_move_the_score(calm, words):
    assert judged(calm, words).score == judged(calm).score
