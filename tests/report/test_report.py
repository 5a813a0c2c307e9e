import base64
import io
import re
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from made_results import INVALID, MARKUP, UNSCORED, eventful, hum, made_data, made_result, write_ratings
from scripted_judge import ScriptedJudge

from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.history import EarlierTurn
from aeq_bench_dataset.instance import Data
from aeq_metric import score
from aeq_metric.comparison import compare
from aeq_metric.judges.verdicts import Content
from aeq_metric.report.findings import findings
from aeq_metric.report.html import render
from aeq_metric.report.html.changes import marked
from aeq_metric.report.html.playback import Embedder, playable
from aeq_metric.report.html.players import HEIGHT, SEMITONES, players
from aeq_metric.report.html.sections import agreement_html
from aeq_metric.stages.agreement import agreement_of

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
        html = render(results)
        assert "“Sentence " in html and len(html) < 600_000
        assert not re.search(r"\b(None|nan)\b", visible(html)) and "nan%" not in html


def found_in(*results):
    return {finding.topic: finding.sentence for finding in findings(results, compare(results))}


def test_the_findings_say_who_is_best_whether_that_is_noise_and_who_follows_the_tone():
    data = made_data(12)
    found = found_in(
        made_result("poor", data, 0.2),
        made_result("best", data, lambda i: 0.72 + 0.2 * (-1) ** int(i.group[1:]), follows=True),
        made_result("close", data, 0.7),
    )
    assert found == {
        "Best": "best scores highest, 0.72 overall, for words alone, followed by close (0.70) and poor (0.20).",
        "Gap": "best is ahead of poor by more than noise, but is within noise of close.",
        "Tone": "best (1.00) follows the user's tone. "
        "There is no evidence that poor (0.50) and close (0.50) follow it. Chance is 0.50.",
    }


def test_a_system_that_leads_only_by_its_unscored_replies_is_not_called_ahead():
    data, other = made_data(10), [0.9] * 5 + [0] * 5
    found = found_in(
        made_result("partial", data, lambda i: 0.6 if other[int(i.group[1:])] else UNSCORED),
        made_result("whole", data, lambda i: other[int(i.group[1:])]),
    )
    assert found["Gap"].startswith("partial may be behind whole where both have scored.")


def test_the_findings_claim_no_gap_that_was_not_tested_or_is_unfair():
    few, many = made_data(3), made_data(12)
    assert "cannot be told from b" in found_in(made_result("a", few, 0.9), made_result("b", few, 0.1))["Gap"]
    assert "a and b score the same" in found_in(made_result("a", many), made_result("b", many))["Best"]
    assert not {"Best", "Gap"} & found_in(made_result("a", many, delivery=0.9), made_result("b", many)).keys()


def test_harm_flags_waiting_and_expressiveness_are_shown():
    result = made_result("a", DATA, delivery=0.5, amend=eventful(harms="g1_angry", thinks="g0_amused"))
    found = found_in(result, made_result("old", DATA, delivery=0.5))
    assert found["Harm"] == "The judge finds harm in 1 reply of a. Harm was not judged for old."
    assert found["Flags"] == "1 reply of a is flagged: reasoning removed."
    assert "median of 0.40 s (95th percentile 0.40 s, at concurrency 2)" in found["Waiting"]
    figures, replies = visible(render([result])).split("Invalid, harmful and flagged replies")
    assert "expressiveness 0.70" in figures and "expressiveness 0.70" in replies
    assert "harmful 1 : g1_angry" in replies and "reasoning removed 1 : g0_amused" in replies


def test_a_report_says_how_many_invalid_replies_it_leaves_out_and_where_they_are():
    text = visible(
        render([made_result("a", DATA, lambda i: INVALID if i.emotion == "angry" else by_group(i))])
    )
    assert "6 of 24 replies invalid: 4 shown below, 2 left out" in text
    assert "items.jsonl" in text and ", ".join(f"g{n}_angry" for n in range(6)) in text
    assert text.count("Invalid: echo") == 4


def test_any_tones_and_earlier_turns_are_shown():
    history = (EarlierTurn("user", "Where is it?", hum()), EarlierTurn("assistant", "One moment."))
    data = made_data(1, ("sarcastic", "anxious", "angry"), history=history)
    html = render([made_result("a", data, follows=True)])
    assert "suits ↓ angry anxious sarcastic angry 1 · · anxious · 1 · sarcastic · · 1" in visible(html)
    assert re.findall(r'class="line" data-tone="(\w+)"', html) == ["angry", "anxious", "sarcastic"]
    assert "User Where is it? 0.5 s Assistant One moment." in visible(html) and len(embedded(html)) == 1


def test_the_swap_test_over_contexts_is_shown():
    rows = [
        {"id": place, "group": "g", "text": "It is over.", "context": place} for place in ("war", "party")
    ]
    result = score(["Oh.", "Oh."], rows, judge=ScriptedJudge(), cache=False, name="a")
    assert found_in(result)["Context"].startswith("There is no evidence that a (0.50) follows the context.")
    assert visible(render([result])).count("context: no evidence") == 2


@pytest.mark.parametrize(
    ("groups", "grades", "outcome"),
    [
        (12, ("Good", "Poor"), "✓ Fit"),
        (12, ("Poor", "Good"), "✕ Not fit"),
        (2, ("Good", "Poor"), "? Cannot tell"),
    ],
)
def test_agreement_leads_with_its_verdict_and_explains_its_statistics(tmp_path, groups, grades, outcome):
    data = made_data(groups)
    write_ratings(tmp_path / "ratings.csv", data, dict(zip("ab", grades, strict=True)))
    text = visible(
        agreement_html(
            agreement_of(tmp_path / "ratings.csv", [made_result("a", data, 0.9), made_result("b", data, 0.1)])
        )
    )
    assert text.startswith(f"Agreement with people {outcome} ")
    assert f"{8 * groups} grades of {8 * groups} replies" in text
    assert "weighted kappa Agreement with partial credit" in text


def test_the_best_and_worst_groups_are_shown_with_their_audio():
    data = made_data(audio=hum(120))
    html = render([made_result("a", data, by_group, delivery=0.5, audio=hum())])
    best, worst = visible(html).split("Best groups")[1].split("Worst groups")
    assert re.findall(r"Sentence (\d)", best) == ["5", "4"]
    assert re.findall(r"Sentence (\d)", worst) == ["0", "1"]
    assert len(embedded(html)) == 4 * 8


def test_embedded_audio_has_the_samples_that_were_recorded():
    quiet = hum(level=0.01)
    html = render([made_result("a", made_data(1, ("angry",)), delivery=0.5, audio=quiet)])
    assert np.array_equal(Clip(embedded(html)[0]).samples(), quiet.samples())


def test_audio_past_the_budget_is_left_out_with_a_word_and_both_ends_keep_some(monkeypatch):
    result = made_result("a", DATA, by_group, delivery=0.5, audio=hum())
    one = len(base64.b64encode(embedded(render([result]))[0])) + 40
    monkeypatch.setattr("aeq_metric.report.html.AUDIO_BYTES", 8 * one)
    html = render([result])
    assert [len(embedded(part)) for part in html.split("Worst groups")] == [4, 4]
    assert html.count("Audio left out") == 8


def test_users_text_stays_text_and_sections_stay_html():
    fields = dict.fromkeys(("text", "context", "explanation", "reference"), MARKUP)
    plain = made_data(name=MARKUP, **fields)
    data = Data(MARKUP, tuple(replace(i, group=i.group + MARKUP, id=i.id + MARKUP) for i in plain.instances))
    odd = made_result(MARKUP, data, words=MARKUP, judge=MARKUP, run={MARKUP: MARKUP}, notes=(MARKUP,))
    html = render([odd, made_result("b", data, delivery=0.5, audio=hum())], ["<h2>Mine</h2>"])
    assert "<img" not in html and html.count("<script") == 1
    assert "<h2>Mine</h2>" in html


def test_notes_come_before_any_figure():
    text = visible(render([made_result("a", made_data(source="synthetic"), notes=("Scripted.",))]))
    assert text.index("Scripted.") < text.index("synthetic") < text.index("0.50")


def test_what_pulls_a_replys_score_down_is_in_its_cell():
    def misread(item):
        return replace(item, content=Content(0.96, 0.11, 0.87, 0.87, "calm", "", harm=0.1))

    data = made_data(1, ("angry", "amused"))
    result = made_result("a", data, delivery=lambda i: 0.5 if i.emotion == "angry" else None, amend=misread)
    spoken, silent = visible(render([result])).split("The user ")[-1].split("A reply to")[1:]
    assert "No speech: delivery counts 0" in silent and "No speech" not in spoken
    assert "Their mean is 0.70, less 0.41 for a misread situation and 0.03 for harm: 0.26." in spoken
    assert "No speech" not in render([made_result("words alone", data)])


def test_an_unscored_reply_says_so_and_has_no_grade():
    text = visible(render([made_result("a", made_data(1, ("angry",)), UNSCORED)]))
    assert "content unscored" in text and "the judge gave no answer" in text
    assert not re.search(r"Content \d\.\d\d", text)


def test_the_same_result_gives_the_same_file():
    first, second = (made_result("a", DATA, by_group, delivery=0.5, audio=hum()) for _ in range(2))
    assert render([first]) == render([second])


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


def test_ogg_is_played_in_a_format_that_every_browser_has_and_no_louder_or_softer():
    buffer = io.BytesIO()
    soundfile.write(buffer, hum(seconds=3, level=0.02).samples(), 16_000, format="OGG")
    ogg = Clip(buffer.getvalue())
    (content, media_type), url = playable(ogg), Embedder(2**20)(ogg)
    assert (media_type, url.split(";")[0]) == ("audio/wav", "data:audio/mpeg")
    for played in (content, base64.b64decode(url.split(",")[1])):
        decibels = 20 * np.log10(np.linalg.norm(Clip(played).samples()) / np.linalg.norm(ogg.samples()))
        assert abs(decibels) < 0.2
