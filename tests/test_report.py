import base64
import io
import re
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from made_results import INVALID, MARKUP, UNSCORED, hum, made_data, made_result

from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.instance import Data
from aeq_metric import report
from aeq_metric.report.changes import marked
from aeq_metric.report.playback import playable
from aeq_metric.report.players import HEIGHT, SEMITONES, players

DATA = made_data()
NAN = Clip.from_array(np.full(8000, np.nan), 16_000)
ODD_RESULTS = {
    "text only": lambda: made_result("odd", DATA),
    "no emotions": lambda: made_result("odd", made_data(emotions=(None, None))),
    "some emotions": lambda: made_result("odd", made_data(emotions=("sad", None, "fearful"))),
    "one instance": lambda: made_result("odd", made_data(1, ("angry",))),
    "one huge group": lambda: made_result("odd", made_data(1, (None,) * 500)),
    "all invalid": lambda: made_result("odd", DATA, INVALID, delivery=0.5),
    "all missing": lambda: made_result("odd", DATA, INVALID, words=None),
    "all unscored": lambda: made_result("odd", DATA, UNSCORED),
    "validity alone": lambda: made_result("odd", DATA, delivery=0.5, stages=("validity",)),
    "delivery alone": lambda: made_result("odd", DATA, delivery=0.5, stages=("delivery",)),
    "longest replies": lambda: made_result("odd", DATA, words="word " * 10_000),
    "empty audio": lambda: made_result("odd", DATA, delivery=0.5, audio=Clip(b"")),
    "NaN audio": lambda: made_result("odd", DATA, delivery=0.5, audio=NAN),
    "unreadable audio": lambda: made_result("odd", DATA, delivery=0.5, audio=Clip(b"not audio")),
}


def visible(html):
    return " ".join(re.sub(r"(?s)<(style|script)>.*?</\1>|<[^>]*>", " ", html).split())


def by_group(instance):
    return int(instance.group[1:]) / 10


def embedded(html):
    return [base64.b64decode(found) for found in re.findall(r'src="data:audio/\w+;base64,([^"]+)"', html)]


@pytest.mark.parametrize("kind", ODD_RESULTS)
def test_any_result_has_a_report_alone_and_beside_another(kind):
    odd = ODD_RESULTS[kind]()
    for results in ([odd], [odd, made_result("usual", DATA, by_group, delivery=0.5)]):
        html = report.render(results)
        assert "“Sentence " in html and len(html) < 600_000
        assert not re.search(r"\b(None|nan)\b", visible(html)) and "nan%" not in html


def test_the_best_and_worst_groups_are_shown_with_their_audio():
    data = made_data(audio=hum(120))
    html = report.render([made_result("a", data, by_group, delivery=0.5, audio=hum())])
    best, worst = visible(html).split("Best groups")[1].split("Worst groups")
    assert re.findall(r"Sentence (\d)", best) == ["5", "4"]
    assert re.findall(r"Sentence (\d)", worst) == ["0", "1"]
    assert len(embedded(html)) == 4 * 8


def test_embedded_audio_has_the_samples_that_were_recorded():
    quiet = hum(level=0.01)
    html = report.render([made_result("a", made_data(1, ("angry",)), delivery=0.5, audio=quiet)])
    assert np.array_equal(Clip(embedded(html)[0]).samples(), quiet.samples())


def test_audio_past_the_budget_is_left_out_with_a_word_and_both_ends_keep_some(monkeypatch):
    result = made_result("a", DATA, by_group, delivery=0.5, audio=hum())
    one = len(base64.b64encode(embedded(report.render([result]))[0])) + 40
    monkeypatch.setattr(report, "AUDIO_BYTES", 8 * one)
    html = report.render([result])
    assert [len(embedded(part)) for part in html.split("Worst groups")] == [4, 4]
    assert html.count("Audio left out") == 8


def test_users_text_stays_text_and_sections_stay_html():
    fields = dict.fromkeys(("text", "context", "explanation", "reference"), MARKUP)
    plain = made_data(name=MARKUP, **fields)
    data = Data(MARKUP, tuple(replace(i, group=i.group + MARKUP, id=i.id + MARKUP) for i in plain.instances))
    odd = made_result(MARKUP, data, words=MARKUP, judge=MARKUP, run={MARKUP: MARKUP}, notes=(MARKUP,))
    html = report.render([odd, made_result("b", data, delivery=0.5, audio=hum())], ["<h2>Mine</h2>"])
    assert "<img" not in html and html.count("<script") == 1
    assert "<h2>Mine</h2>" in html


def test_notes_come_before_any_figure():
    text = visible(report.render([made_result("a", made_data(source="synthetic"), notes=("Scripted.",))]))
    assert text.index("Scripted.") < text.index("synthetic") < text.index("0.50")


def test_an_unscored_reply_says_so_and_has_no_grade():
    text = visible(report.render([made_result("a", made_data(1, ("angry",)), UNSCORED)]))
    assert "content unscored" in text and "the judge gave no answer" in text
    assert not re.search(r"Content \d\.\d\d", text)


def test_the_same_result_gives_the_same_file():
    first, second = (made_result("a", DATA, by_group, delivery=0.5, audio=hum()) for _ in range(2))
    assert report.render([first]) == report.render([second])


@pytest.mark.parametrize(
    ("replies", "changing"),
    [
        (
            ["You sound very angry.", "you sound amused!", "You sound calm"],
            [["very angry"], ["amused"], ["calm"]],
        ),
        (["I see.", "I see.", "I see.", "I see. Ha!"], [[], [], [], ["Ha"]]),
        (["So bad", "So bad", "So good", "So good"], [["bad"], ["bad"], ["good"], ["good"]]),
        (["It’s fine", "It's fine"], [[], []]),
        (["你很生气", "你很开心"], [["生气"], ["开心"]]),
        (["Alone.", ""], [["Alone"], []]),
    ],
)
def test_words_that_change_from_tone_to_tone_are_marked(replies, changing):
    found = marked(replies)
    assert [[text for text, changes in runs if changes] for runs in found] == changing
    assert ["".join(text for text, _ in runs) for runs in found] == replies


def test_a_higher_voice_is_drawn_higher():
    low, high = players([hum(150), hum(220)], lambda _: "somewhere")
    heights = [np.median([float(y) for y in re.findall(r" ([\d.]+)", one.contour)]) for one in (low, high)]
    assert heights[0] - heights[1] == pytest.approx(12 * np.log2(220 / 150) / SEMITONES * HEIGHT / 2, abs=0.5)


@pytest.mark.parametrize(("kind", "subtype"), [("WAV", "DOUBLE"), ("AIFF", "PCM_16"), ("WAV", "PCM_16")])
def test_audio_for_a_browser_keeps_its_level_and_rate(kind, subtype):
    samples, buffer = hum(level=0.02, rate=44_100).samples(44_100), io.BytesIO()
    soundfile.write(buffer, samples, 44_100, subtype, format=kind)
    content, media_type = playable(Clip(buffer.getvalue()))
    played = soundfile.SoundFile(io.BytesIO(content))
    assert (media_type, played.format, played.samplerate) == ("audio/wav", "WAV", 44_100)
    assert played.subtype in ("FLOAT", "PCM_16")
    assert played.read() == pytest.approx(samples, abs=1e-4)
