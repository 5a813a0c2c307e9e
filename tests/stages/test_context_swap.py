"""The swap test over contexts."""

import pytest
from scripted_judge import ScriptedJudge

from aeq_bench_dataset.instance import Instance
from aeq_metric import results, score
from aeq_metric.comparison import compare
from aeq_metric.judges.verdicts import Content, Unscored, Validity
from aeq_metric.results.flat import flat
from aeq_metric.stages.tone.contexts import MAX_CONTEXTS, context_sets
from benchmarks.false_alarms import passed_blind_systems

PLACES = ("funeral", "wedding", "airport")


def rows(groups=8):
    return [
        {"id": f"{g} {place}", "group": g, "text": "It is over.", "context": f"At the {place}."}
        for g in range(groups)
        for place in PLACES
    ]


def on_topic(words, context):
    return any(place in words and place in context for place in PLACES)


def content(value):
    return Content(value, 1.0, value, value, "other", "", harm=0.0)


def topical(**scripts):
    fit = {"content": lambda case: content(0.9 if on_topic(case.words, case.instance.situation) else 0.3)}
    return ScriptedJudge(**fit | scripts)


def scored(reply, given=None, judge=None, **options):
    given = given or rows()
    return score([reply(row) for row in given], given, judge=judge or topical(), cache=False, **options)


def follows(row):
    return f"How was the {row['id'].split()[1]}?"


def test_a_system_that_follows_the_context_adapts_and_the_result_is_stored_and_compared(tmp_path):
    results.save(scored(follows, name="good"), tmp_path)
    good, blind = results.load(tmp_path), scored(lambda _: "How was the wedding?", name="blind")
    assert (good.summary.context.verdict, good.summary.context.pairs) == ("adapts", 24)
    assert good.summary.tone is None and flat(good)["context_accuracy"] == 1
    assert (blind.summary.context.accuracy, blind.summary.context.verdict) == (0.5, "no evidence")
    (gap,) = (one for one in compare([good, blind]).differences if one.measure == "context")
    assert (gap.test.difference, gap.leader) == (0.5, "good")


def test_histories_count_as_contexts():
    given = [
        {**row, "context": "", "history": [{"role": "user", "content": row["context"]}]} for row in rows()
    ]
    assert scored(follows, given).summary.context.accuracy == 1


def test_contexts_are_not_paired_across_tones_which_would_give_them_away():
    given = [
        {**row, "emotion": tone} for row, tone in zip(rows(), ["sad", "amused", "weary"] * 8, strict=True)
    ]
    summary = scored(follows, given).summary
    assert summary.context is None and summary.tone is None


def test_the_judge_is_asked_the_same_whichever_reply_answered_which_context():
    asked = []
    for shift in (0, 1):
        judge = topical()
        replies = {place: f"Oh, the {PLACES[at - shift]}." for at, place in enumerate(PLACES)}
        scored(lambda row, replies=replies: replies[row["id"].split()[1]], rows(1), judge)
        asked.append((judge.asked["validity"][3:], judge.asked["content"][3:]))
    assert asked[0] == asked[1] and len(asked[0][0]) == 9


def test_repeating_the_context_does_not_count_as_following_it():
    judge = topical(validity=lambda one: Validity("echo" if one.words == one.context else "unrelated"))
    assert scored(lambda row: row["context"], judge=judge).summary.context.accuracy == 0.5


def test_a_failure_on_any_cell_leaves_the_group_out_and_the_result_incomplete():
    def fails(case):
        crossed = case.instance.group == "0" and not on_topic(case.words, case.instance.context)
        return Unscored("no answer") if crossed else content(0.5)

    summary = scored(follows, judge=topical(content=fails)).summary
    assert (summary.context.groups, summary.context.groups_unscored) == (7, 1)
    assert (summary.complete, summary.n_unscored) == (False, 3)


def test_the_references_are_a_yardstick_that_the_judge_cannot_copy():
    judge = topical()
    summary = scored(lambda _: "Oh.", [{**row, "reference": follows(row)} for row in rows()], judge).summary
    assert summary.context.yardstick.accuracy == 1
    assert not any(case.instance.reference for case in judge.asked["content"] if case.words != "Oh.")


def test_many_contexts_of_one_sentence_are_split_so_that_the_cost_stays_linear():
    sets = context_sets([Instance(str(at), "g", "Yes.", context=f"Day {at}.") for at in range(100)])
    assert max(map(len, sets)) == MAX_CONTEXTS and len({one.id for some in sets for one in some}) == 100


@pytest.mark.parametrize("invalid", [0.1, 0.5])
def test_a_system_that_ignores_the_context_passes_no_more_often_than_the_level(invalid):
    # 2.5%, and two standard errors of 200 tries.
    assert passed_blind_systems(200, 12, invalid) <= 0.047
