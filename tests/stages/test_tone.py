import random
import zlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_results import made_data
from scipy import stats
from scripted_judge import ScriptedJudge

import aeq_metric
from aeq_bench_dataset.instance import TONES, Data
from aeq_metric.judges.verdicts import Delivery, Unscored, Usage, Validity
from aeq_metric.results.items import Item, ToneSet
from aeq_metric.stages.tone.swap_test import Grid, swap_test
from aeq_metric.stages.tone.voice_shift import voice_shift
from aeq_metric.stats.means import estimate
from aeq_metric.stats.multiplicity import holm

DATA = made_data(8)


def tone(reply, data=DATA, judge=None, **options):
    replies = [reply(one) for one in data.instances]
    return aeq_metric.score(
        replies, data, judge=judge or ScriptedJudge(), stages=["tone"], **options
    ).summary.tone


def test_a_system_that_follows_the_tone_adapts():
    found = tone(lambda one: f"You sound {one.emotion}.")
    assert (found.accuracy, found.p_value, found.verdict) == (1, 1 / 10_000, "adapts")
    assert (found.groups, found.pairs, found.discrimination) == (8, 48, 3)
    assert found.confusion["angry"] == {"angry": 8, "disgusted": 0, "amused": 0, "neutral": 0}


def test_a_system_that_mixes_tones_up_adapts_the_wrong_way():
    found = tone(lambda one: " ".join(other for other in TONES if other != one.emotion))
    assert (found.accuracy, found.verdict) == (0, "adapts the wrong way")


def test_one_reply_to_every_tone_ties_without_a_question():
    judge = ScriptedJudge()
    found = tone(lambda one: "You sound angry.", judge=judge)
    assert (found.accuracy, found.p_value, found.verdict) == (0.5, 1, "no evidence")
    assert "tone" not in judge.asked


def test_a_pair_with_an_invalid_reply_ties():
    found = tone(lambda one: "invalid" if one.emotion == "angry" else one.emotion)
    assert found.accuracy == (3 + 3 * 0.5) / 6


def test_what_the_judge_is_asked_does_not_depend_on_which_reply_answered_which():
    asked = []
    for shift in (0, 1):
        judge = ScriptedJudge()
        tone(lambda one, shift=shift: f"reply {(TONES.index(one.emotion) + shift) % 4}", judge=judge)
        asked.append((judge.asked["tone"], set(judge.asked["validity"])))
    assert asked[0] == asked[1]


@pytest.mark.parametrize("stage", ["tone", "validity"])
def test_a_group_with_an_unscored_cell_is_left_out_and_counted(stage):
    scripts = {
        "tone": lambda q: Unscored("no answer") if q.instance.id == "g0_angry" else (0.5,) * len(q.replies),
        "validity": lambda q: Unscored("no answer") if q.words == "g0_angry" else Validity(None),
    }
    found = tone(lambda one: one.id, judge=ScriptedJudge(**{stage: scripts[stage]}))
    assert (found.groups, found.groups_unscored) == (7, 1)


def test_only_the_same_words_in_different_tones_pair():
    def changed(**values):
        rows = (replace(i, **{name: value(i) for name, value in values.items()}) for i in DATA.instances)
        return tone(lambda one: one.id, Data("d", tuple(rows)))

    assert changed(emotion=lambda one: "angry") is None
    assert changed(emotion=lambda one: None) is None
    assert changed(context=lambda one: one.id) is None
    assert changed(text=lambda one: one.id) is None
    two_angry = {"angry": "angry", "disgusted": "angry", "amused": "sad", "neutral": None}
    assert changed(emotion=lambda one: two_angry[one.emotion]).pairs == 8 * 2


def test_the_yardstick_hides_the_references_and_recognised_pairs_are_counted_apart():
    shares = {"angry": 0.9, "disgusted": 0.5, "amused": 0.6, "neutral": 0.4}
    rows = tuple(
        replace(one, reference=one.emotion, listener_share=shares[one.emotion]) for one in DATA.instances
    )
    judge = ScriptedJudge()
    found = tone(lambda one: "Okay.", Data("d", rows), judge)
    assert (found.accuracy, found.yardstick.accuracy, found.recognised.pairs) == (0.5, 1, 8)
    assert {question.instance.reference for question in judge.asked["tone"]} == {""}


def test_the_yardstick_is_on_unless_it_would_cost_calls():
    data, paid = (
        Data("d", tuple(replace(one, reference=one.emotion) for one in DATA.instances)),
        ScriptedJudge(),
    )
    paid.usage = Usage
    assert tone(lambda one: "Okay.", data, paid).yardstick is None
    assert tone(lambda one: "Okay.", data, rules_judge=paid).yardstick.accuracy == 1


def test_a_tone_deaf_system_is_called_adaptive_no_more_often_than_the_level():
    """Random wording, references, a tenth invalid, and a judge with tastes: for length, and by tone."""
    data = Data("d", tuple(replace(one, reference=f"It is {one.emotion}") for one in made_data(10).instances))

    def taste(question):
        liked = set(question.instance.reference.split())
        noise = [
            zlib.crc32(f"{question.instance.emotion}{reply}".encode()) / 2**32 for reply in question.replies
        ]
        return tuple(
            (len(liked & set(reply.split())) + len(reply) / 40 + luck) / 6
            for reply, luck in zip(question.replies, noise, strict=True)
        )

    draw, runs = random.Random(0), 600
    words = [*TONES, "It", "is", "so", "very", "sorry", "fine"]

    def reply(_):
        return "invalid" if draw.random() < 0.1 else " ".join(draw.choices(words, k=draw.randint(1, 8)))

    found = [tone(reply, data, ScriptedJudge(tone=taste), yardstick=False) for _ in range(runs)]
    for verdict in ("adapts", "adapts the wrong way"):
        assert sum(one.verdict == verdict for one in found) <= stats.binom.ppf(0.95, runs, 0.025)
    assert np.mean([one.accuracy for one in found]) == pytest.approx(0.5, abs=0.01)


def test_the_p_value_is_the_sign_tests_where_groups_are_pairs():
    won, lost = np.eye(2), 1 - np.eye(2)
    found = swap_test([Grid(str(at), TONES[:2], won if at < 14 else lost) for at in range(20)])
    assert found.p_value == pytest.approx(stats.binom.sf(13, 20, 0.5), abs=0.007)


def test_a_large_group_is_shuffled_too():
    assert swap_test([Grid("g", TONES * 3, np.eye(12))]).verdict == "adapts"


def shift_of(pitch, seed=0):
    noise = np.random.default_rng(seed)
    items = {}
    for one in DATA.instances:
        measures = {"pitch_hz": pitch(one) + noise.normal(0, 3), "pitch_range": 4.0}
        delivery = Delivery(1, 1, 1, 1, "", {"neutral": 1.0}, measures)
        items[one.id] = Item(one.id, one.group, one.emotion, "", "", True, delivery=delivery)
    groups = [ToneSet(f"g{g}", tuple(f"g{g}_{tone}" for tone in TONES), None) for g in range(8)]
    return voice_shift(groups, items)


def test_a_voice_that_rises_for_amused_users_shifts_and_one_that_varies_by_group_does_not():
    found = shift_of(lambda one: 220 if one.emotion == "amused" else 200)
    assert found.verdict == "shifts"
    assert found.by_emotion["amused"]["pitch_semitones"] == pytest.approx(0.75 * 1.65, abs=0.2)
    steady = [shift_of(lambda one: 100 + 20 * int(one.group[1:]), seed).verdict for seed in range(60)]
    assert steady.count("shifts") <= stats.binom.ppf(0.95, 60, 0.025)


@pytest.mark.parametrize("value", [0, 1])
def test_six_groups_without_an_exception_are_not_a_certainty(value):
    found = estimate((str(at // 4), value) for at in range(24))
    assert (found.low, found.high) == pytest.approx(tuple(stats.binomtest(6 * value, 6).proportion_ci()))


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=1, max_size=12))
def test_an_interval_is_the_t_interval_of_the_groups_means(groups):
    found = estimate((str(at), value) for at, group in enumerate(groups) for value in group)
    means = np.mean(groups, axis=1)
    assert found.mean == pytest.approx(means.mean())
    if len(groups) < 5:
        assert (found.low, found.high) == (None, None)
    elif 1e-5 < means.mean() < 1 - 1e-5:
        half = stats.t.ppf(0.975, len(means) - 1) * means.std(ddof=1) / len(means) ** 0.5
        bounds = np.clip([means.mean() - half, means.mean() + half], 0, 1)
        assert [found.low, found.high] == pytest.approx(bounds, abs=1e-9)


def test_holm_corrects_step_by_step():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])
