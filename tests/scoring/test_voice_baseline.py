import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from command_line import aeq

import aeq_metric
from aeq_bench_dataset import InputError
from aeq_bench_dataset.files.audio import pcm_wav
from aeq_metric import results
from aeq_metric.judges.embedded import voice, words
from aeq_metric.judges.verdicts import Content, Validity
from aeq_metric.listening.baseline import baseline_of
from aeq_metric.listening.hearing import Hearing
from benchmarks import voice_pairs

DEMO = Path(aeq_metric.path()) / "demo" / "attentive"
REPLIES = {
    row["id"]: {"text": row["text"], "audio": str(DEMO / row["audio"])}
    for row in map(json.loads, (DEMO / "replies.jsonl").read_text().splitlines()[:12])
}
BRIGHT = REPLIES["parcel_amused"]
EVERYDAY = [reply["audio"] for id_, reply in REPLIES.items() if not id_.endswith("amused")]


@pytest.fixture(autouse=True)
def _words_unread(monkeypatch):
    """The embedded judge, without its text model."""
    monkeypatch.setattr(words, "validity", lambda asked: [Validity(None)] * len(asked))
    monkeypatch.setattr(
        words, "content", lambda cases: [Content(1, 1, 1, 1, "calm", "", harm=0.0)] * len(cases)
    )
    monkeypatch.setattr(words, "moods", lambda cases: [{"sympathetic": 1.0}] * len(cases))
    monkeypatch.setattr(words, "feelings", lambda asked: [{"angry": 1.0}] * len(asked))
    monkeypatch.setattr(words, "revision", lambda: "unread")  # so that no other test meets these verdicts


def score(replies, **options):
    rows = [{"id": at, "text": "It is late again."} for at in range(len(replies))]
    return aeq_metric.score(list(replies), rows, stages=("delivery",), **options)


def notes(result):
    return " ".join(note for note in result.summary.notes if "baseline" in note)


def test_the_replies_are_the_baseline_whatever_their_order_and_it_is_stored(tmp_path):
    result, backwards = score(REPLIES.values()), score(list(REPLIES.values())[::-1])
    baseline = result.summary.voice_baseline
    assert (baseline.source, [one.clips for one in baseline.voices], notes(result)) == ("replies", [12], "")
    assert [item.delivery for item in result.items] == [item.delivery for item in backwards.items][::-1]
    results.save(result, tmp_path, "")
    assert results.load(tmp_path).summary.voice_baseline == baseline


def test_one_clip_is_scored_by_itself_and_says_so():
    result = score([BRIGHT])
    assert "1 reply with no baseline" in notes(result)
    assert "no baseline" in result.items[0].delivery.evidence
    assert result.items[0].delivery == score(REPLIES.values(), voice_baseline=False).items[2].delivery


def test_given_clips_let_one_clip_be_heard_as_a_change_and_are_in_the_signature():
    alone, result = score([BRIGHT]), score([BRIGHT], voice_baseline=EVERYDAY)
    delivery = result.items[0].delivery
    assert " than its usual voice, to an angry user" in delivery.evidence
    assert delivery.measures["pitch_shift"] > 3
    assert delivery.fit < alone.items[0].delivery.fit - 0.1
    assert delivery == score(REPLIES.values(), voice_baseline=EVERYDAY).items[2].delivery
    assert result.summary.signature != alone.summary.signature
    assert "rests on 9 clips" in notes(result)


def test_each_of_two_voices_gets_its_own_baseline_and_a_stranger_none(ffmpeg):
    other = [{"text": text, "audio": voice_pairs.flite(text, "rms")} for text in voice_pairs.REPLIES]
    result = score([*REPLIES.values(), *other])
    assert "2 voices (12, 4 clips)" in notes(result)
    assert [item.delivery for item in result.items[:12]] == [
        item.delivery for item in score(REPLIES.values()).items
    ]
    assert "in another voice" in notes(score(other[:1], voice_baseline=EVERYDAY))


@pytest.mark.parametrize(
    ("tone", "reading"), [("angry", "harsh"), ("amused", "bright"), ("neutral", "level")]
)
def test_a_tone_that_is_kept_up_throughout_is_not_normalised_away(tone, reading):
    acted = voice.weights.shipped()["acted"][list(voice.tones.EMOTIONS).index(tone)]
    noise = np.random.default_rng(0).normal(0, 0.5, (30, 1, 6))
    hearings = [Hearing(3.0, tone_scores=(acted + one).tolist(), timbre=[0.0]) for one in noise]
    (usual,) = baseline_of(hearings, "replies", voice.voice_of).voices
    assert usual.tones[tone] > 0.8
    assert np.mean([voice.against(one, usual).measures[reading] for one in hearings]) > 0.6


def test_thousands_of_replies_in_one_voice_make_one_baseline():
    timbres = np.random.default_rng(0).normal(0, 0.65, (5000, 16))
    level = Hearing(3.0, tone_scores=[[0.0] * 6])
    baseline = baseline_of(
        [replace(level, timbre=one.tolist()) for one in timbres], "replies", voice.voice_of
    )
    assert len(baseline.voices) == 1


@pytest.mark.parametrize("baseline", [{}, {"voice_baseline": EVERYDAY}])
def test_a_reward_does_not_depend_on_its_batch(baseline):
    def reward(replies):
        return aeq_metric.reward(
            completions=replies, text=["Late."] * len(replies), speaks=True, cache=True, **baseline
        )

    assert reward(list(REPLIES.values())[:4])[2] == reward([BRIGHT])[0]


def test_the_command_takes_a_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(aeq_metric.scoring.judging, "judge_tone", lambda *_: [])
    monkeypatch.setattr(aeq_metric.scoring.judging, "scales_for", lambda *_: ())
    (tmp_path / "usual").mkdir()
    for clip in EVERYDAY[:3]:
        shutil.copy(clip, tmp_path / "usual")
    (tmp_path / "usual" / "._first.wav").write_text("macOS")
    flags = (
        "--data",
        "sample",
        "--sample",
        1,
        "--voice-baseline",
        tmp_path / "usual",
        "--out",
        tmp_path / "out",
    )
    ran = aeq("score", DEMO, *flags)
    assert ran.status == 0, ran.err
    baseline = results.load(tmp_path / "out").summary.voice_baseline
    assert (baseline.source, baseline.voices[0].clips) == ("given", 3)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (None, "does not exist"),
        ({"notes.txt": b"mine"}, "holds no audio"),
        ({"broken.wav": b"RIFF"}, "broken.wav"),
        ({"quiet.wav": pcm_wav(np.zeros(16_000, np.float32), 16_000)}, "holds speech"),
    ],
)
def test_a_baseline_that_cannot_be_used_is_an_error_that_says_why(tmp_path, files, cause):
    for name, content in (files or {}).items():
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"(?s)voice baseline.*{cause}"):
        score([BRIGHT], voice_baseline=tmp_path if files else tmp_path / "gone")
