"""A recorded call is never mixed down, and ordinary stereo needs no option."""

import numpy as np
import pytest
import soundfile
from command_line import aeq, read_lines, write_lines
from scripted_judge import ScriptedJudge

import aeq_metric
from aeq_bench_dataset import InputError
from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.sources import open_data
from aeq_metric.collect.pieces import Pieces
from aeq_metric.runtime.measures import Stopwatch

RATE = 16_000
USER, ASSISTANT = (open_data("sample").instances[at].audio.samples()[:RATE] for at in (0, 9))
SILENCE = np.zeros(RATE, np.float32)
CALL = np.stack([np.r_[USER, SILENCE], np.r_[SILENCE, ASSISTANT]], axis=1)


@pytest.mark.parametrize(
    ("right", "differs"),
    [
        (USER, True),
        (USER / 10, True),
        (ASSISTANT, False),
        (-0.3 * np.roll(ASSISTANT, 160), False),
        (SILENCE, False),
        (np.random.default_rng(0).normal(0, 0.02, RATE), False),
    ],
)
def test_only_different_speech_counts_as_several_voices(right, differs, tmp_path):
    soundfile.write(tmp_path / "a.flac", stereo := np.stack([ASSISTANT, right], axis=1), RATE)
    assert Clip(tmp_path / "a.flac").has_several_voices() == differs
    assert Clip.from_array(stereo.T, RATE).channels == 1 + differs


def test_a_call_is_refused_until_the_assistants_channel_is_named(tmp_path):
    soundfile.write(tmp_path / "call.wav", CALL, RATE)
    data = write_lines(tmp_path / "data.jsonl", [{"id": "a", "text": "Hi."}])
    replies = write_lines(tmp_path / "r.jsonl", [{"id": "a", "text": "Oh no.", "audio": "call.wav"}])
    judge, out = "python:scripted_judge:ScriptedJudge", tmp_path / "out"
    command = ("score", replies, "--data", data, "--judge", judge, "--text-only", "--out", out)
    for more, cause in (((), "--channel N"), (("--channel", 2), "no channel 2")):
        ran = aeq(*command, *more)
        assert (ran.status, cause in ran.err) == (2, True)
    assert aeq(*command, "--channel", 1).status == 0
    (item,) = read_lines(out / "items.jsonl")
    assert np.allclose(Clip(out / item["audio"]).samples(), CALL[:, 1], atol=1e-4)


def test_a_call_as_an_array_is_refused_too():
    with pytest.raises(InputError, match="different speech"):
        reply = {"audio": {"array": CALL, "sampling_rate": RATE}}
        aeq_metric.score([reply], [{"id": "a", "text": "Hi."}], judge=ScriptedJudge())


def test_a_call_whose_first_channel_holds_both_speakers_has_several_voices():
    both = np.stack([CALL[:, 0] / 3 + CALL[:, 1], CALL[:, 1]])
    assert Clip.from_array(both, RATE).has_several_voices()


@pytest.mark.parametrize(("sound", "channels"), [(CALL, 2), (np.stack([ASSISTANT] * 2, axis=1), 1)])
def test_a_call_that_is_streamed_in_pieces_keeps_its_voices_apart(sound, channels):
    pieces = Pieces(Stopwatch())
    for piece in np.split(sound, 4):
        pieces.add({"array": piece, "sampling_rate": RATE})
    audio = pieces.reply().audio
    assert audio.channels == channels
    np.testing.assert_allclose(audio.decode(channels - 1)[0], sound[:, 1], atol=1e-4)
