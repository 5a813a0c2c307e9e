import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scripted_judge import ScriptedJudge

import aeq_metric
from aeq_bench_dataset.files.audio import Clip
from aeq_metric import listening
from aeq_metric.judges.embedded import voice
from aeq_metric.judges.verdicts import Validity
from aeq_metric.listening import transcription
from aeq_metric.listening.mismatch import tokens, word_error_rate
from aeq_metric.listening.passages import LONGEST_SECONDS, passages
from aeq_metric.listening.whisper.decoding import ENGLISH, Attempt

DEMO = Path(aeq_metric.path()) / "demo" / "attentive"
TEXTS = {row["id"]: row["text"] for row in map(json.loads, (DEMO / "replies.jsonl").read_text().splitlines())}
RATE = 16_000
NEUTRAL = [id_ for id_ in TEXTS if id_.endswith("neutral")]


def speech(id_):
    return Clip(DEMO / "audio" / f"{id_}.ogg").samples()


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def hiss(seconds, level):
    return np.random.default_rng(0).normal(0, level, round(seconds * RATE)).astype(np.float32)


def beeps(seconds):
    time = np.arange(seconds * RATE) / RATE
    return 0.1 * np.sin(2 * np.pi * 800 * time) * (time % 1 < 0.3)


def heard(*parts):
    return listening.transcribe(Clip.from_array(np.concatenate(parts), RATE), voice)


def errors(transcript, *ids):
    return word_error_rate(" ".join(TEXTS[id_] for id_ in ids), transcript)


@pytest.mark.parametrize(
    "samples",
    [silence(0), silence(0.01), silence(40), hiss(8, 0.05), beeps(6), np.full(RATE, np.nan)],
    ids=["empty", "an instant", "silence", "hiss", "beeps", "NaN"],
)
def test_audio_without_speech_gets_no_words(samples):
    assert heard(samples) == ""


@pytest.mark.parametrize("gap", [silence(40), hiss(40, 0.005)], ids=["silence", "hiss"])
def test_long_silence_before_inside_and_after_speech_adds_and_hides_nothing(gap):
    transcript = heard(gap, speech("hotel_neutral"), gap, speech("train_angry"), gap)
    assert errors(transcript, "hotel_neutral", "train_angry") < 0.07


def test_beeps_after_speech_get_no_words():
    assert errors(heard(speech("hotel_neutral"), beeps(25)), "hotel_neutral") == 0


def test_speech_past_thirty_seconds_is_all_there():
    parts = [speech(id_) for id_ in NEUTRAL]
    assert sum(map(len, parts)) > 40 * RATE
    transcript = heard(*parts)
    assert errors(transcript, *NEUTRAL) < 0.08
    assert tokens(transcript)[-3:] == tokens(TEXTS[NEUTRAL[-1]])[-3:]


def test_ten_minutes_are_cut_in_pauses_and_no_sound_is_lost():
    samples = np.concatenate([speech(id_) for id_ in NEUTRAL] * 14)[: 600 * RATE]
    pieces = passages(samples)
    assert max(piece.seconds for piece in pieces) <= LONGEST_SECONDS
    assert sum(np.square(piece.samples).sum() for piece in pieces) > 0.9999 * np.square(samples).sum()
    assert max(np.abs(piece.samples[:3]).max() for piece in pieces[1:]) < 0.02 * np.abs(samples).max()


def test_gain_does_not_matter():
    samples = speech("hotel_neutral")
    assert heard(samples * 1e-4) == heard(samples) == heard(samples * 3e4)


def test_a_sentence_much_softer_than_the_last_is_kept():
    transcript = heard(speech("train_angry"), 0.03 * speech("hotel_neutral"))
    assert errors(transcript, "train_angry", "hotel_neutral") < 0.07


def test_a_loop_that_was_spoken_shows():
    assert heard(*[speech("hotel_neutral")] * 4).lower().count("back of the hotel") == 4


def test_a_loop_of_whispers_own_is_read_again(monkeypatch):
    real, lengths = transcription.attempt, []

    def loops_at_first(window, seconds, language):
        lengths.append(seconds)
        found = real(window, seconds, language)
        return found if len(lengths) > 1 else Attempt(found.tokens * 3, False, found.language, 0.0)

    monkeypatch.setattr(transcription, "attempt", loops_at_first)
    assert errors(heard(speech("hotel_neutral")), "hotel_neutral") < 0.07


@pytest.mark.parametrize(
    ("loop", "kept"), [((1, 2, 3, 4, 5, 6), (9, 1, 2, 3, 4, 5, 6)), ((1, 2), (9, 1, 2, 1, 2, 1, 2))]
)
def test_an_endless_loop_is_cut_to_what_there_was_time_to_say(monkeypatch, loop, kept):
    monkeypatch.setattr(
        transcription, "attempt", lambda *_: Attempt((9, *loop * 15)[:30], False, ENGLISH, 0.0)
    )
    monkeypatch.setattr(transcription, "text_of", str)
    assert transcription.words_of(speech("hotel_neutral")[: 2 * RATE], voice) == str(kept)


def test_expressive_speech_that_whisper_is_less_sure_of_keeps_its_words(monkeypatch):
    real = transcription.attempt
    sobbed = {"certainty": 0.6, "confidence": -0.8}
    monkeypatch.setattr(transcription, "attempt", lambda *given: replace(real(*given), **sobbed))
    assert errors(heard(speech("hotel_neutral")), "hotel_neutral") < 0.07


def test_words_beside_a_laugh_that_whisper_loops_on_are_kept(monkeypatch):
    real, laughs = transcription.attempt, [Attempt((7, 7) * 30, False, ENGLISH, 0.0, -0.1, 0.5)]
    monkeypatch.setattr(transcription, "attempt", lambda *given: laughs.pop() if laughs else real(*given))
    assert errors(heard(speech("hotel_neutral")), "hotel_neutral") < 0.07


def test_a_reply_that_is_invalid_as_transcribed_says_so():
    question, clip = {"text": TEXTS["hotel_neutral"]}, str(DEMO / "audio" / "hotel_neutral.ogg")
    judge = ScriptedJudge()
    judge.validity = lambda exchanges: [Validity("echo", "It repeats the user.")] * len(exchanges)
    replies = [{"audio": clip}, {"audio": clip, **question}]
    result = aeq_metric.score(replies, [{"id": at, **question} for at in range(2)], judge=judge)
    assert ["transcribed" in item.validity_evidence for item in result.items] == [True, False]


def test_short_clips_of_people_neither_loop_nor_change_language(shared):
    import pyarrow.parquet

    rows = pyarrow.parquet.read_table(shared / "speech" / "ravdess.parquet").to_pylist()[::61]
    transcripts = [listening.transcribe(Clip.of(row["audio"]), voice) for row in rows]
    sentences = ("Kids are talking by the door.", "Dogs are sitting by the door.")
    assert np.mean([min(word_error_rate(text, found) for text in sentences) for found in transcripts]) < 0.1
    assert max(len(tokens(found)) for found in transcripts) <= 7


def test_german_comes_out_in_german(shared):
    import pyarrow.parquet

    rows = pyarrow.parquet.read_table(shared / "speech" / "berlin-emodb.parquet").to_pylist()[::67]
    found = [set(tokens(listening.transcribe(Clip.of(row["audio"]), voice))) for row in rows]
    german = {"das", "der", "die", "den", "es", "ich", "sie", "ist", "wird", "auf"}
    # Two seconds can pass for a neighbouring language, which is just as plainly not English.
    assert sum(bool(words & german) for words in found) >= 0.75 * len(found)
    assert not any(words & {"the", "is", "it", "you", "they", "and"} for words in found)
