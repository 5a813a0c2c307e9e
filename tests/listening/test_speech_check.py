"""Speech that is not its text is flagged, and then what was heard is judged."""

import numpy as np
import pyarrow.parquet
import pytest
from scripted_judge import ScriptedJudge

import aeq_metric
from aeq_bench_dataset import to_array
from aeq_metric.listening.hearing import Hearing
from aeq_metric.listening.mismatch import CUT, DIFFERS, mismatch, word_error_rate

TEXT = "I am sorry that the parcel is late again. Shall I ask the shop to send you a new one today?"


@pytest.mark.parametrize(
    ("text", "heard", "flag"),
    [
        (TEXT, TEXT.replace("parcel", "partial").replace("Shall I", "Shelly"), None),
        ("It is $25, due at 9:30.", "It is twenty-five dollars, due at nine thirty.", None),
        ("[sighs softly] That is a shame. (gently) *smiles*", "That is a shame.", None),
        ("Das tut mir wirklich leid für dich.", "Dass du mehr Werk lächelt, Verdi.", None),
        (TEXT, "I am sorry that the parcel is late again. Shall", CUT),
        (TEXT, "I am sorry that the parcel is late again. Thank you.", CUT),
        (TEXT, "Your table is booked for this evening, and the taxi will be at the door by then.", DIFFERS),
        ("Yes.", TEXT, DIFFERS),
    ],
)
def test_only_a_plain_difference_is_flagged(text, heard, flag):
    assert mismatch(text, Hearing(3.0, speech_seconds=3.0, transcript=heard)) == flag


def test_a_real_assistant_is_judged_by_what_it_said(shared):
    rows = pyarrow.parquet.read_table(shared / "speech/assistants.parquet").to_pylist()
    row = next(r for r in rows if r["system"] == "EchoMind reference" and 60 < len(r["reply_text"]) < 110)
    text, samples = row["reply_text"], to_array(row["audio"])
    given = [(text, samples), (text, samples[: len(samples) // 2]), (TEXT, samples), (text, samples[::-1])]
    judge = ScriptedJudge()
    result = aeq_metric.score(
        [
            {"text": words, "audio": {"array": np.array(sound), "sampling_rate": 16000}}
            for words, sound in given
        ],
        [{"id": at, "text": "Hello."} for at in range(4)],
        judge=judge,
    )
    whole, cut, other, backwards = result.items
    assert (whole.flags, cut.flags, other.flags) == ((), (CUT,), (DIFFERS,))
    assert (whole.reply, cut.raw_reply, other.raw_reply) == (text, text, TEXT)
    assert len(cut.reply) < 0.7 * len(text)
    assert word_error_rate(text, other.reply) < 0.2
    assert [case.words for case in judge.asked["content"]] == [item.reply for item in result.items]
    assert (backwards.delivery, backwards.overall(True)) == (None, pytest.approx(0.3))
    assert "counted as silence" in backwards.reasons["delivery"]
    assert result.summary.flags == {DIFFERS: 2, CUT: 1, "no speech in audio": 1}
