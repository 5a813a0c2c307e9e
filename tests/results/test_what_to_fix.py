"""What to fix: the summary's `faults`, and how the terminal and the report show them."""

import json
import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest
from aeq_space.fragments import fragment
from made_results import INVALID, MARKUP, UNSCORED, made_data, made_result
from markupsafe import escape
from paths import STORED

from aeq_metric import results
from aeq_metric.judges.verdicts import Content, Delivery
from aeq_metric.report.html import render
from aeq_metric.report.summary import show_result

DATA = made_data()
# emotion, situation, specificity, strategy, harm
GOOD, MISREAD, RUDE = (0.9, 0.9, 0.9, 0.9, 0), (0.6, 0.1, 0.7, 0.5, 0), (0.1, 0.1, 0.5, 0.1, 0.9)
COLD, CANNED = (0.1, 0.35, 0.6, 0.2, 0), (0.4, 0.8, 0.1, 0.5, 0)


def judged(marks, data=DATA, **more):
    """`marks` gives each item's criteria."""

    def amend(item):
        *criteria, harm = marks(item)
        return replace(item, content=item.content and Content(*criteria, "calm", "Why.", harm=harm))

    return made_result("mine", data, amend=amend, **more)


def mixed(**more):
    """It misreads 11 of 24, and has one reply each of three other faults."""
    odd = dict.fromkeys(list(DATA.by_id)[:11], MISREAD)
    odd |= {"g3_angry": RUDE, "g4_angry": COLD, "g5_angry": CANNED}
    return judged(lambda item: odd.get(item.id, GOOD), **more)


@pytest.mark.parametrize(
    ("marks", "kind"),
    [
        (GOOD, "other"),
        (MISREAD, "misread"),
        (RUDE, "harmful"),
        (COLD, "missed_tone"),
        (CANNED, "generic"),
        ((1, 1, 1, 0, 0), "missed_tone"),
        ((0, 1, 0, 0, 0), "generic"),
        ((1, 0.5, 1, 1, 0), "other"),
    ],
)
def test_a_reply_has_one_cause_the_gravest(marks, kind):
    (fault,) = judged(lambda _: marks).summary.faults
    assert (fault.kind, fault.count) == (kind, 24)


@pytest.mark.parametrize(
    ("marks", "kind"),
    [
        ((0.63, 0.6, 0.44, 0.42), "plain_voice"),
        ((0.5, 0.5, 0.5, 0.5), "plain_voice"),
        ((0.45, 0.45, 0.55, 0.5), "plain_voice"),
        ((0.4, 0.6, 0.9, 0.9), "wrong_voice"),
        ((0.6, 0.6, 0.6, 0.1), "wrong_voice"),
        ((0.9, 0.9, 0.6, 0.9), "other"),
    ],
)
def test_usual_machine_speech_is_plain_and_only_a_voice_that_jars_is_wrong(marks, kind, capsys):
    voice = Delivery(*marks, "It is slow.")
    result = made_result("a", DATA, 1.0, delivery=0.5, amend=lambda item: replace(item, delivery=voice))
    assert [fault.kind for fault in result.summary.faults] == [kind]
    show_result(result)
    assert ("voice: It is slow." in capsys.readouterr().out) == (kind != "other")


def test_faults_are_ranked_by_cost_with_the_worst_reply_first():
    faults = mixed().summary.faults
    assert [(one.kind, one.count) for one in faults[:2]] == [("misread", 11), ("other", 10)]
    assert [one.cost for one in faults] == sorted((one.cost for one in faults), reverse=True)
    (fault,) = made_result("a", DATA, lambda i: 0.1 if i.id == "g4_amused" else 0.2).summary.faults
    assert (fault.ids[0], fault.cost) == ("g4_amused", pytest.approx((23 * 0.8 + 0.9) / 24))


@pytest.mark.parametrize("speaks", [False, True])
def test_costs_add_up_to_what_overall_lacks(speaks):
    content = {"g0_amused": INVALID, "g1_amused": UNSCORED}
    voice = {"g5_amused": None, "g5_neutral": 0.2, "g1_amused": 0.2}
    summary = mixed(
        content=lambda i: content.get(i.id, 0.5),
        delivery=(lambda i: voice.get(i.id, 0.9)) if speaks else None,
    ).summary
    costs = {one.kind: one.cost for one in summary.faults}
    assert sum(costs.values()) == pytest.approx(1 - summary.overall.mean)
    assert costs["echo"] == pytest.approx(1 / 23)
    heard = [costs.get(kind, 0) for kind in ("no_audio", "wrong_voice")]
    assert heard == pytest.approx([0.5 / 23, 0.4 / 23] if speaks else [0, 0])


def test_a_perfect_system_and_one_without_an_overall_have_no_faults():
    perfect, partial = made_result("a", DATA, 1.0), made_result("b", DATA, INVALID, stages=("validity",))
    assert perfect.summary.faults == partial.summary.faults == ()
    assert "No reply has a clear fault" in render([perfect]) and "What to fix" not in render([partial])


def test_faults_are_stored_and_a_result_from_before_them_gets_them_too(tmp_path):
    result = mixed()
    results.save(result, tmp_path / "new")
    stored = json.loads((tmp_path / "new/summary.json").read_bytes())["faults"]
    assert list(stored[0]) == ["kind", "count", "cost", "ids"]
    assert results.load(tmp_path / "new").summary.faults == result.summary.faults
    old = results.load(shutil.copytree(STORED / "format-1/result", tmp_path / "old")).summary
    assert sum(one.cost for one in old.faults) == pytest.approx(1 - old.overall.mean)


def test_the_terminal_and_the_report_lead_with_three_faults_and_their_worst_replies(capsys):
    result = mixed()
    show_result(result)
    for page in (capsys.readouterr().out.split("95% interval")[0], render([result]).split("<h2>Scores")[0]):
        places = [page.index(title) for title in ("1. Misread", "2. Harmful", "3. Missed the tone")]
        assert places == sorted(places) and "Generic" not in page
        assert "in 11 of 24 replies" in page and "0.023 to lesser faults" in page
        assert all(f"A reply to {id_}." in page for id_ in ("g0_amused", "g3_angry", "g4_angry"))


def test_a_canned_phrase_is_quoted_once_on_one_safe_line(capsys):
    show_result(judged(lambda _: CANNED, words="I hear\nyou.\x1b[2J" + " Yes." * 999))
    out = capsys.readouterr().out
    assert out.count("I hear you.") == 1 and "\x1b" not in out and out.count("Yes.") < 40


@pytest.mark.parametrize("stages", [("content", "delivery"), ("content",)])
def test_every_harmful_reply_can_be_read_whole_in_the_report(stages):
    data = made_data(10)
    result = judged(
        lambda _: RUDE, data, words=lambda i: f"{'Well. ' * 900}{MARKUP} {i.id}!", delivery=0.9, stages=stages
    )
    html = render([result])
    assert all(f"{escape(MARKUP)} {id_}!" in html for id_ in data.by_id) and "<img" not in html


def test_the_app_shows_an_uploads_faults_on_its_card():
    card = fragment("uploaded", uploads=[SimpleNamespace(result=mixed(), key="k")], url=lambda _: "")
    assert "1. Misread the situation" in card and "A reply to g3_angry." in card
