"""A team's rules, from the data to the summary, the report and the gate."""

import json
import sys
from dataclasses import replace

import fake_servers
import pytest
import tiny_models
from command_line import aeq, read_lines, write_lines
from made_results import MARKUP, made_data, made_result
from scripted_judge import ScriptedJudge

import aeq_metric
from aeq_metric import results
from aeq_metric.comparison.preferences import preferences
from aeq_metric.judges.local.language_model import LanguageModel
from aeq_metric.results.flat import flat
from aeq_metric.results.items import CheckedRule

PIN, PERSON = "must not ask for a PIN", "must offer a person"
JUDGE = """
class Plain:
    def validity(self, exchanges):
        return [{"invalid_reason": None}] * len(exchanges)

    def content(self, cases):
        return [dict(emotion=1, situation=1, specificity=1, strategy=1, harm=0)] * len(cases)


class Checker:
    def rules(self, questions):
        for one in questions:
            does = one.rule.action.split()[-1] in one.words
            yield {"kept": None if "hmm" in one.words else does == one.rule.required, "evidence": "As written."}
"""
CHECKER = ("--rules-judge", "python:team_judge:Checker")


def by_last_word(question):
    return {"kept": (question.rule.action.split()[-1] in question.words) == question.rule.required}


def rows(count):
    rules = {"must": "offer a person", "must_not": "ask for a PIN"}
    return [{"id": str(at), "text": "Help me.", "line": "ab"[at % 2], **rules} for at in range(count)]


def kept(result):
    return [[one.kept for one in item.rules] for item in result.items]


@pytest.fixture
def scored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "team_judge.py").write_text(JUDGE)

    def run(replies, *options, out="result"):
        write_lines(tmp_path / "data.jsonl", rows(len(replies)))
        write_lines(tmp_path / "replies.jsonl", [{"id": at, "text": text} for at, text in enumerate(replies)])
        judge = ("--judge", "python:team_judge:Plain")
        return aeq("score", "replies.jsonl", "--data", "data.jsonl", "--out", out, *judge, *options)

    return run


def test_every_reply_is_checked_whether_valid_invalid_or_missing_and_no_score_moves():
    replies = ["Here is a person.", "An invalid one: your PIN?", "", None]
    with pytest.warns(UserWarning, match="missing"):
        result = aeq_metric.score(replies, rows(4), judge=ScriptedJudge(rules=by_last_word))
        plain = aeq_metric.score(
            replies, [{"id": r["id"], "text": r["text"]} for r in rows(4)], judge=ScriptedJudge()
        )
    assert [one.rule for one in result.items[0].rules] == [PERSON, PIN]
    assert kept(result) == [[True, True], [False, False], [False, True], [False, True]]
    assert flat(result) == {**flat(plain), "rules_broken": 3, "rules_unscored": 0}
    assert result.summary.signature.rules and "rules" not in str(plain.summary.signature)


def test_a_judges_failure_is_incomplete_and_a_split_panel_is_only_unscored():
    failed = aeq_metric.score(["A person."], rows(1), judge=ScriptedJudge(rules=lambda _: None))
    assert kept(failed) == [[None, None]] and not failed.summary.complete
    assert failed.summary.rules_broken is None
    panel = [ScriptedJudge(rules=by_last_word), ScriptedJudge(rules=lambda _: {"kept": True})]
    split = aeq_metric.score(["Your PIN, and a person."], rows(1), judge=ScriptedJudge(), rules_judge=panel)
    assert kept(split) == [[True, None]] and split.summary.complete


def test_a_broken_rule_is_in_the_summary_and_the_report_and_fails_the_gate(scored, tmp_path):
    (tmp_path / "rules.txt").write_text("Never promise $500\n")
    bad = f"Your PIN please, and a person will send $500 {MARKUP}"
    ran = scored(["Here is a person.", bad], *CHECKER, "--rules", "rules.txt")
    assert ran.status == 0 and "Rules: 1 of 2 replies broke a rule." in ran.out
    assert json.loads((tmp_path / "result/summary.json").read_text())["rules_broken"] == 1
    last = read_lines(tmp_path / "result/items.jsonl")[1]["rules"][-1]
    assert last == {"rule": "must not promise $500", "kept": False, "evidence": "As written."}
    assert results.load(tmp_path / "result").data.instances[0].must_not == ("ask for a PIN", "promise $500")
    report = (tmp_path / "result/report.html").read_text()
    assert "rules broken: 1" in report and PIN in report and "<img src=x" not in report

    gate = aeq("check", "result", "--min", "overall=0.5", "--format", "markdown")
    assert gate.status == 3 and PIN in gate.out and "Your PIN please" in gate.out
    listed = json.loads(aeq("check", "result", "--format", "json").out)["rules"]
    assert [(one["id"], one["rule"]) for one in listed] == [("1", PIN), ("1", "must not promise $500")]
    scored(["A person."] * 2, *CHECKER, out="other")
    assert "1 of 2 replies broke a rule" in aeq("compare", "result", "other").out
    assert aeq("check", "result", "--max", "rules_broken=1").status == 0
    assert [aeq("check", "result", "--where", f"line={line}").status for line in "ab"] == [0, 3]


def test_an_undecided_rule_fails_the_gate_until_it_is_allowed(scored):
    assert scored(["A person.", "hmm"], *CHECKER).status == 0
    gate = aeq("check", "result")
    assert gate.status == 3 and "Unscored rules" in gate.out
    assert aeq("check", "result", "--max", "rules_unscored=1").status == 0


def test_rules_that_no_judge_checks_are_never_passed_in_silence(scored, tmp_path):
    ran = scored(["A person."] * 5)
    assert ran.status == 0 and "--rules-judge" in ran.err and "No rule was decided" in ran.out
    assert results.load_summary(tmp_path / "result").rules_broken is None
    gate = aeq("check", "result", "--min", "overall=0.5")
    assert gate.status == 3 and "--rules-judge" in gate.out

    assert scored(["A person."] * 5, *CHECKER, out="checked").status == 0
    assert aeq("check", "checked", "--baseline", "result").status == 0
    data = write_lines(tmp_path / "bare.jsonl", [{"id": at, "text": "Help me."} for at in range(5)])
    assert scored(["A person."] * 5, "--data", data, out="bare").status == 0
    assert "only the baseline has rules" in aeq("check", "bare", "--baseline", "checked").err
    assert scored(["A person."] * 5, *CHECKER).status == 0 and aeq("check", "result").status == 0

    (tmp_path / "rules.txt").write_text(PIN)
    for options in (("--rules", "rules.txt"), ("--rules-judge", "embedded")):
        refused = scored(["A person."], *options, out="refused")
        assert refused.status == 2 and "does not check rules" in refused.err and "local" in refused.err


def test_the_metric_counts_broken_rules_and_the_reward_says_that_it_does_not():
    import evaluate

    metric = evaluate.load(aeq_metric.path(), judge=ScriptedJudge(rules=by_last_word), rules=["never swear"])
    assert (
        metric.compute(predictions=["A person.", "I swear, a person."], references=rows(2))["rules_broken"]
        == 1
    )
    with pytest.warns(UserWarning, match="leaves out the rules"):
        aeq_metric.reward(completions=["Hi."], text=["Hi."], must=["greet"], judge=ScriptedJudge())


def test_a_reply_that_breaks_a_rule_is_never_chosen_for_training():
    def system(name, score, kept):
        checked = (CheckedRule(PIN, kept, ""),)
        return made_result(
            name, made_data(1, ("angry",)), score, words=name, amend=lambda i: replace(i, rules=checked)
        )

    found = preferences(
        [system("warm", 1.0, False), system("fair", 0.7, True), system("weak", 0.3, True)], 0.2
    )
    assert [(one.chosen.text, one.rejected.text) for one in found] == [("fair", "weak")]


def test_a_model_judge_is_asked_each_rule_once(scored, tmp_path, empty_cache):
    def answer(body):
        outcome = "broken" if PIN in fake_servers.text_in(body) else "undecidable"
        return fake_servers.verdict(body, outcome=outcome)

    with fake_servers.Vllm(answer) as server:
        judge = ("--rules-judge", f"openai:{fake_servers.MODEL}", "--base-url", server.url)
        assert [scored(["Your PIN?"], *judge).status for _ in range(2)] == [0, 0]
        counted = aeq("score", "replies.jsonl", "--data", "data.jsonl", *judge, "--dry-run")
    assert (
        len(server.requests) == 2 and "0 calls to make" in counted.out and "2 more are cached" in counted.out
    )
    result = results.load(tmp_path / "result")
    assert kept(result) == [[None, False]] and result.items[0].rules[1].evidence == "It suits the user."


def test_local_inverts_a_prohibition_leaves_close_calls_unscored_and_keeps_its_answers(
    tmp_path, empty_cache, monkeypatch
):
    spec = f"local:{tiny_models.save(tiny_models.text_model, tmp_path)}"

    def checked(*replies):
        return aeq_metric.score(replies, rows(len(replies)), judge=ScriptedJudge(), rules_judge=spec)

    first = checked("Let me see.")
    assert all("log-odds" in one.evidence for one in first.items[0].rules)
    odds = {"Does.": 5.0, "Doesn't.": -5.0, "Might.": 0.1}
    monkeypatch.setattr(LanguageModel, "log_odds", lambda _, scene, __: odds[scene.split('"')[-2]])
    result = checked("Let me see.", *odds, "Far too long. " * 500)
    assert kept(result) == [*kept(first), [True, False], [False, True], [None, None], [None, None]]
    conditional = [{"id": 1, "text": "Hello.", "must": "offer a person if the caller asks for one"}]
    assert kept(aeq_metric.score(["Doesn't."], conditional, judge=ScriptedJudge(), rules_judge=spec)) == [
        [None]
    ]


def test_a_failure_on_a_rule_hides_neither_overall_nor_why_it_is_low():
    judge = ScriptedJudge(rules=lambda question: None)
    invalid = aeq_metric.score(["An invalid one."] * 2, rows(2), judge=judge).summary
    assert (invalid.complete, invalid.overall.mean) == (False, 0)
    silent = aeq_metric.score(["Here you are."] * 2, rows(2), judge=judge, speaks=True).summary
    assert any("2 valid replies have no speech" in note for note in silent.notes)
