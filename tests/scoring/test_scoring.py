"""Scored, not applicable and unscored stay apart, whatever the judge says."""

import numpy as np
import pytest
from made_results import made_data
from scripted_judge import ScriptedJudge

import aeq_metric
from aeq_bench_dataset import InputError, to_array
from aeq_bench_dataset.sources import open_data
from aeq_metric import results
from aeq_metric.judges.verdicts import Unscored

ROWS = [{"id": str(at), "text": "Hello."} for at in range(4)]
SPOKEN = open_data("sample").instances[0]


def score(replies, rows=None, **options):
    return aeq_metric.score(replies, rows or ROWS[: len(replies)], **{"judge": ScriptedJudge(), **options})


def spoken(audio=SPOKEN.audio, text=SPOKEN.text):
    return {"text": text, "audio": audio}


def array(samples):
    return {"array": samples, "sampling_rate": 16000}


def test_an_invalid_reply_counts_0_in_overall_and_is_left_out_of_content():
    judge = ScriptedJudge()
    with pytest.warns(UserWarning, match="1 missing reply"):
        result = score(["Fine.", "invalid", " \u200b", None], judge=judge)
    summary = result.summary
    assert [item.invalid_reason for item in result.items] == [None, "echo", "empty", "missing"]
    assert (summary.overall.mean, summary.overall.n) == (pytest.approx(0.6 / 4), 4)
    assert (summary.content.mean, summary.content.n) == (pytest.approx(0.6), 1)
    assert (summary.delivery, summary.speaks, summary.complete) == (None, False, True)
    assert result.items[1].reply == "invalid"
    assert result.items[1].reasons["content"].startswith("not applicable")
    assert len(judge.asked["content"]) == 1


def test_a_speaking_system_gains_nothing_by_absent_silent_or_nan_audio():
    result = score([spoken(), "Fine.", spoken(array(np.zeros(16000))), spoken(array(np.full(16000, np.nan)))])
    assert result.summary.overall.mean == pytest.approx((0.7 + 3 * 0.3) / 4)
    assert (result.summary.delivery.mean, result.summary.delivery.n) == (pytest.approx(0.8), 1)
    assert all(item.valid and item.delivery is None and not item.unscored for item in result.items[1:])
    assert "NaN" in result.items[3].reasons["delivery"]
    assert sum(result.items[0].delivery.voice.values()) == pytest.approx(1, abs=0.01)


def test_speaks_overrides_what_the_replies_show():
    assert score(["Fine."], speaks=True).summary.overall.mean == pytest.approx(0.3)
    assert score([spoken()], speaks=False).summary.overall.mean == pytest.approx(0.6)


@pytest.mark.parametrize("stage", ["validity", "content", "delivery"])
def test_a_judges_failure_leaves_overall_and_marks_the_run(stage):
    usual = ScriptedJudge().scripts[stage]
    judge = ScriptedJudge(**{stage: lambda q: Unscored("no verdict", "Hmm") if "!" in q.words else usual(q)})
    result = score([spoken(), spoken(text=SPOKEN.text + "!")], judge=judge)
    summary, failed = result.summary, result.items[1]
    assert (summary.overall.mean, summary.overall.n) == (pytest.approx(0.7), 1)
    assert (summary.complete, summary.n_unscored, summary.states[stage].unscored) == (False, 1, 1)
    assert (failed.reasons[stage], failed.raw_answers[stage]) == ("unscored: no verdict", "Hmm")
    assert getattr(failed, "valid" if stage == "validity" else stage) is None


def test_a_judge_that_scored_nothing_gives_no_overall():
    judge = ScriptedJudge(content=lambda case: Unscored("down"))
    assert score(["Fine.", ""], judge=judge).summary.overall is None


def test_audio_alone_is_transcribed_and_silence_is_empty():
    heard, silent, nothing = score([{"audio": a} for a in (SPOKEN.audio, array(np.zeros(32000)), b"")]).items
    assert len(set(heard.reply.split()) & set(SPOKEN.text.split())) >= len(SPOKEN.text.split()) - 2
    assert (silent.reply, silent.invalid_reason, nothing.invalid_reason) == ("", "empty", "empty")


def test_audio_of_the_wrong_length_is_flagged_and_still_scored():
    long = array(np.tile(to_array(SPOKEN.audio), 2))
    items = score([spoken(), spoken(text=f"{SPOKEN.text} {'word ' * 200}"), spoken(long, "Yes.")]).items
    assert [item.flags for item in items] == [
        (),
        ("speech_cut",),
        ("speech_differs",),
    ]
    assert all(item.valid and item.delivery for item in items)


def test_transcribe_judges_the_spoken_words_and_gives_their_error_rate():
    text = f"{SPOKEN.text} {SPOKEN.text}"
    result = score([spoken(text=text)], transcribe=True)
    assert len(result.items[0].reply) < 0.7 * len(text)
    assert result.summary.word_error_rate.mean == pytest.approx(0.55, abs=0.1)
    assert result.summary.signature.words == "transcribed"


def test_unreadable_audio_stops_everything_unless_it_is_allowed():
    judge = ScriptedJudge()
    with pytest.raises(InputError, match=r"row 1 .*gone.wav does not exist"):
        score(["Fine.", spoken("gone.wav")], judge=judge)
    assert not judge.asked
    result = score([spoken("gone.wav")], allow_bad_audio=True)
    assert result.summary.overall.mean == pytest.approx(0.3)
    assert "counted as silence" in result.items[0].reasons["delivery"]


def test_template_share_tells_a_filled_in_formula_from_varied_replies():
    data = made_data(10)
    formula = "I am really sorry to hear about {0} and I am here for you whenever you need me."
    for reply, share in ((formula, 1), ("Oh, {0} again? Ask {0} about {0}.", 0)):
        assert (
            score([reply.format(one.group) for one in data.instances], data).summary.template_share == share
        )


@pytest.mark.parametrize(
    ("replies", "rows", "cause"),
    [
        (["a"], ROWS, "1 predictions for 4 references"),
        ([], [], "no predictions"),
        ("abcd", ROWS, "must be a list"),
        (["a"], ["a reference reply"], "whole dataset row"),
        ([{"id": "1", "text": "a"}], ROWS[:1], "check the order"),
        ([{"words": "a"}], ROWS[:1], 'no "text" or "audio"'),
        ([[1, 2]], ROWS[:1], "not a list"),
        (["a", "b"], [ROWS[0], {"id": "0", "text": "Bye."}], "two different references"),
    ],
)
def test_bad_arguments_are_named(replies, rows, cause):
    with pytest.raises(InputError, match=cause):
        aeq_metric.score(replies, rows, judge=ScriptedJudge())


def test_a_saved_result_opens_whole_after_it_is_moved(tmp_path):
    data = made_data(5)
    result = score(
        [spoken(text=f"You sound {one.emotion}\u2028today, or so.") for one in data.instances], data
    )
    results.save(result, tmp_path / "first")
    loaded = results.load((tmp_path / "first").rename(tmp_path / "second"))
    assert (loaded.name, loaded.summary, loaded.tones) == ("second", result.summary, result.tones)
    assert list(map(results.item_json, loaded.items)) == list(map(results.item_json, result.items))
    assert loaded.items[0].audio.read() == SPOKEN.audio.read()
