"""`aeq compare --paper`, and the paper's scales from `score`."""

import csv
import io
import json
from dataclasses import replace

import pytest
from command_line import aeq
from made_results import INVALID, MARKUP, made_data, made_result
from scripted_judge import ScriptedJudge

from aeq_metric import results, score
from aeq_metric.comparison.paper import paper_table
from aeq_metric.report import paper
from aeq_metric.results.flat import flat
from aeq_metric.stats.means import Estimate

DATA = made_data()
ROWS = [{"id": tone, "group": "g", "text": "It is late.", "emotion": tone} for tone in ("angry", "amused")]
LACKING = "did not mark modality_reliance, coherence, supportiveness and paper_delivery"
OMNI = "hf:Qwen/Qwen2.5-Omni-7B"


def marked(name="mine", data=DATA, scales=("naturalness",), **more):
    result = made_result(name, data, lambda i: INVALID if i.id == "g0_angry" else 0.5, delivery=0.5, **more)
    tone = replace(result.summary.tone, discrimination_estimate=Estimate(3.5, 3.0, 4.0, 6))
    means = dict.fromkeys(scales, Estimate(0.75, 0.7, 0.8, 23))
    return replace(result, summary=replace(result.summary, tone=tone, paper=means))


@pytest.fixture
def mine(tmp_path):
    results.save(marked(), tmp_path / "mine")
    return tmp_path / "mine"


@pytest.mark.parametrize("form", ["table", "markdown", "latex"])
def test_the_published_rows_stand_below_the_users_with_their_judge(mine, form):
    ran = aeq("compare", mine, "--paper", "--format", form)
    text = " ".join(ran.out.replace("|", " ").replace("&", " ").replace("--", "–").replace("\\", "").split())
    rows = (
        "mine embedded 23/24 – 0.75 [0.70, 0.80] 3.50 [3.00, 4.00]",
        "Baichuan (published) the paper's text judge – – – 3.08",
        "GPT-4o (published) people – – – 0.55",
        "LLaMA-Omni (published) Qwen2-Audio – – – 0.06",
    )
    assert sorted(rows, key=text.index) == list(rows)
    assert "cannot be compared with the published figures: the data is 24 instances of made" in text
    assert LACKING in text and "openai:MODEL" in text


def test_csv_json_and_the_report_hold_the_same_figures(mine, tmp_path):
    ran = aeq("compare", mine, "--paper", "--format", "csv", "--out", tmp_path / "out")
    rows = list(csv.DictReader(io.StringIO(ran.out)))
    figures = json.loads((tmp_path / "out/comparison.json").read_bytes())["figures"]
    assert [float(row["mean"]) for row in rows] == [figure["mean"] for figure in figures]
    assert [figure["published"] for figure in figures] == [False] * 2 + [True] * 30
    assert "cannot be compared" in ran.err
    for name in ("report.html", "comparison.tex", "comparison.md"):
        assert "Qwen-Audio (published)" in (tmp_path / "out" / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("groups", "judge", "line"),
    [
        (109, OMNI, "only with the published delivery that Qwen2.5-Omni judged"),
        (109, "embedded; delivery=openai:gpt-4o-audio-preview", "that GPT-4o-audio judged"),
        (109, f"{OMNI}; delivery=embedded", "published figures: the judge is embedded,"),
        (109, f"{OMNI} + embedded", "published figures: the judge is hf:"),
        (12, OMNI, "the data is 48 instances of emov, where the paper has 436 of emov."),
    ],
)
def test_only_the_papers_data_under_one_of_its_judges_can_be_compared(groups, judge, line):
    result = made_result("mine", made_data(groups, name="emov"), judge=judge, stages=("content",))
    assert line in paper_table([result]).warnings[0]


def test_a_caution_names_the_systems_that_it_is_about():
    every = ("modality_reliance", "naturalness", "coherence", "supportiveness", "paper_delivery")
    table = paper_table([marked("full", scales=every), marked("small"), made_result("mute", DATA)])
    assert [line.split(":")[0] for line in table.warnings if "did not mark" in line] == ["small", "mute"]
    assert any(line.startswith("mute: A text-only system has no score") for line in table.warnings)


def test_each_latex_table_says_in_its_caption_that_its_rows_cannot_be_compared():
    captions = [
        line for line in paper.texts(paper_table([marked()]))["latex"].splitlines() if "\\caption" in line
    ]
    assert [("cannot be compared" in line, "Luo et al." in line) for line in captions] == [(True, True)] * 2


def test_a_name_stays_text():
    table = paper_table([marked(f"={MARKUP}\\input{{x}}")])
    assert "\\input" not in paper.texts(table)["latex"] and " <img" not in paper.texts(table)["markdown"]
    assert list(csv.reader(io.StringIO(paper.texts(table)["csv"])))[1][0].startswith("'=")


def test_slices_are_refused_and_not_dropped(mine):
    ran = aeq("compare", mine, "--paper", "--by", "emotion")
    assert (ran.status, "without --by" in ran.err) == (2, True)


def test_score_names_the_scales_that_its_judge_cannot_mark():
    judge = ScriptedJudge()
    with pytest.warns(
        UserWarning, match="did not mark modality_reliance and naturalness. A model judge does"
    ):
        result = score(["Oh.", "Ha."], ROWS, judge=judge, paper=True, stages=("tone", "content"), cache=False)
    assert "did not mark" in result.summary.notes[0] and flat(result)["discrimination"] == 3
    assert not any("did not mark" in note for note in score(["Oh."] * 2, ROWS, judge=judge).summary.notes)
