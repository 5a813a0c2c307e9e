import csv
import io
import json
import sys
from pathlib import Path

import pytest
from made_results import made_data, made_result, write_ratings
from markdown_it import MarkdownIt

from aeq_metric import results
from aeq_metric.commands import main
from aeq_metric.comparison import compare
from aeq_metric.report.comparison_files import texts
from aeq_metric.report.html.sections import agreement_html
from aeq_metric.stages.agreement import agreement_of

DATA = made_data(12)


@pytest.fixture
def aeq(monkeypatch, capsys, tmp_path):
    """Runs `aeq compare` beside the result folders `good` and `bad`; gives the status and both streams."""
    monkeypatch.chdir(tmp_path)
    results.save(made_result("good", DATA, 0.8, follows=True, notes=("A note.",)), tmp_path / "good")
    results.save(made_result("bad", DATA, 0.3), tmp_path / "bad")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["aeq", "compare", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return (stop.value.code, *capsys.readouterr())

    return run


def against_plain(name):
    return texts(compare([made_result(name, DATA, 0.3, notes=(name,)), made_result("plain", DATA, 0.8)]))


def test_it_prints_each_difference_on_a_line_with_its_interval_and_p_values(aeq):
    status, out, _ = aeq("good", "bad")
    rows = [" ".join(line.split()) for line in out.splitlines()]
    assert status == 0
    assert "content +0.500 [+0.500, +0.500] <0.001 0.002 48 in 12 groups good is higher" in rows
    assert "validity +0.000 [+0.000, +0.000] 1.000 1.000 48 in 12 groups within noise" in rows
    assert "Note: good: A note." in rows


def test_out_holds_the_report_and_what_each_format_prints(aeq, tmp_path):
    assert aeq("good", "bad", "--out", "out")[0] == 0
    assert "good is higher" in (tmp_path / "out" / "report.html").read_text()
    for name, ending in {"markdown": "md", "latex": "tex", "csv": "csv", "json": "json"}.items():
        _, out, errors = aeq("good", "bad", "--format", name)
        assert out == (tmp_path / "out" / f"comparison.{ending}").read_text()
        assert "A note." in out + errors
    written = json.loads((tmp_path / "out" / "comparison.json").read_text())
    assert [(system["rank"], system["name"]) for system in written["systems"]] == [
        ("1", "good"),
        ("2", "bad"),
    ]
    assert written["differences"][0]["difference"] == pytest.approx(0.5)


def test_ratings_add_peoples_agreement_to_the_report(aeq, tmp_path):
    write_ratings(tmp_path / "ratings.csv", DATA, {"good": "Poor", "bad": "Good"})
    assert aeq("good", "bad", "--out", "out", "--ratings", "ratings.csv")[0] == 0
    section = agreement_html(
        agreement_of(tmp_path / "ratings.csv", results.load_all([tmp_path / "good", tmp_path / "bad"]))
    )
    assert section in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["good"], "two or more"),
        (["good", "good"], "both named"),
        (["good", "absent"], "not a finished result"),
        (["good", "other"], "no instance in common"),
        (["good", "bad", "--out", "bad"], "holds something else"),
        (["good", "bad", "--ratings", "ratings.csv"], "needs --out"),
    ],
)
def test_bad_input_ends_with_status_two_and_its_cause(aeq, tmp_path, arguments, cause):
    results.save(made_result("other", made_data(text="Other words.")), tmp_path / "other")
    status, out, errors = aeq(*arguments)
    assert (status, out) == (2, "")
    assert cause in " ".join(errors.split())


def test_a_name_stays_text_in_the_terminal(aeq, tmp_path):
    results.save(made_result("[red]x[/oops] :smile: \x1b[2J", DATA), tmp_path / "odd")
    status, out, _ = aeq("good", "odd")
    assert status == 0 and "[red]x[/oops] :smile:" in out and "\x1b" not in out


def test_a_name_stays_text_in_markdown():
    name = r"a|b <i>c</i> *d* _e_ `f` [g](h) ![i](j) ~~k~~ &amp; \ #"
    tokens = (
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(against_plain(name)["markdown"])
    )
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inline for child in children} == {"text"}
    assert name in ["".join(child.content for child in children) for children in inline]


def test_a_name_stays_text_in_latex():
    text = against_plain("\\input{x} 5% a_b & $^~\n#")["latex"]
    escaped = r"\textbackslash{}input\{x\} 5\% a\_b \& \$\^{}\textasciitilde{} \#"
    assert f"2 & {escaped} & 0.30" in " ".join(text.split())
    assert r"\input" not in text and text.isascii()


def test_a_name_is_no_formula_in_csv_and_a_negative_difference_is_still_a_number():
    row = next(csv.DictReader(io.StringIO(against_plain('=SUM(1,"2")')["csv"])))
    assert row["first"] == '\'=SUM(1,"2")'
    assert float(row["difference"]) == pytest.approx(-0.5)


def test_no_file_or_format_carries_a_terminal_escape(aeq, tmp_path):
    results.save(made_result("x\x1b[2J\x9b\r", DATA, notes=("\x1b]0;title\x07",)), tmp_path / "odd")
    printed = "".join(aeq("good", "odd", "--format", "csv", "--out", "out")[1:])
    for text in (printed, *(path.read_text("utf-8") for path in (tmp_path / "out").glob("comparison.*"))):
        assert not set(text) & set("\x1b\x9b\x07")


def test_what_overall_hides_stands_next_to_it(aeq):
    rows = [" ".join(line.split()) for line in aeq("good", "bad")[1].splitlines()]
    assert rows[1] == "rank system overall tone verdict harm share template share"
    assert rows[3].startswith("1 good 0.80 [0.80, 0.80] adapts ")
    assert f"Signature: {results.load_summary(Path('good')).signature.short}" in rows


def test_checkpoints_are_plotted_in_the_order_given_and_each_is_set_against_the_one_before(aeq, tmp_path):
    results.save(made_result("<mid>", DATA, lambda one: 0.4 + int(one.group[1:]) % 2 / 5), tmp_path / "mid")
    _, out, _ = aeq("bad", "good", "mid", "--ordered", "--out", "out")
    axis, *plot = out.splitlines()[:4]
    assert axis.split() == ["overall", "0.3", "0.8"]
    bars = {line.split()[0]: line.split("|")[1] for line in plot}
    assert [(name, bar.index("o")) for name, bar in bars.items()] == [("bad", 0), ("good", 40), ("<mid>", 16)]
    assert bars["<mid>"].strip() == "-----o-----"
    pairs = [line for line in out.splitlines() if " minus " in line]
    assert pairs == ["good minus bad", "<mid> minus good", "<mid> minus bad"]
    report = (tmp_path / "out" / "report.html").read_text()
    assert 'aria-label="overall by checkpoint"' in report and "<mid>" not in report
