"""`aeq pairs`."""

from dataclasses import replace

import pytest
from command_line import aeq, read_lines
from made_results import INVALID, UNSCORED, hum, made_data, made_result

from aeq_bench_dataset import to_array
from aeq_bench_dataset.history import EarlierTurn
from aeq_bench_dataset.sources import crema, open_data
from aeq_metric import results
from aeq_metric.comparison.preferences import preferences

DATA = made_data(1, ("angry", "amused"))


def system(name, content, data=DATA, **more):
    return made_result(name, data, content, **{"words": f"From {name}.", **more})


@pytest.fixture
def pairs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*systems, flags=(), out="pairs.jsonl"):
        for one in systems:
            results.save(one, tmp_path / one.name)
        ran = aeq("pairs", *(one.name for one in systems), "--out", out, *flags)
        return ran, read_lines(tmp_path / out) if ran.status == 0 else None

    return run


def test_a_pair_is_a_conversation_with_the_instances_id_and_audio(pairs, monkeypatch):
    history = (EarlierTurn("user", "Hello?"), EarlierTurn("assistant", "Yes?"))
    data = made_data(1, ("angry",), audio=hum(), history=history, role="a bank")
    first = system("weak", 0.3, data, run={"prompt": "Be brief."})
    ran, (row,) = pairs(first, system("good", 0.9, data))
    briefing = "Be brief.\nContext: The assistant's role: a bank\nContext 0.\nThe user sounds angry."
    assert [(turn["role"], turn["content"]) for turn in row["prompt"] + row["chosen"] + row["rejected"]] == [
        ("system", briefing),
        ("user", "Hello?"),
        ("assistant", "Yes?"),
        ("user", "Sentence 0."),
        ("assistant", "From good."),
        ("assistant", "From weak."),
    ]
    assert (row["id"], ran.err) == ("g0_angry", "") and "more than 0.2" in ran.out
    _, (deaf,) = pairs(first, system("good", 0.9, data), flags=["--no-tell-tone"])
    assert "angry" not in str(deaf["prompt"])
    monkeypatch.chdir("good")
    assert len(to_array(row["audio"])) == 8000


def test_a_pair_names_no_tone_that_could_not_be_heard_and_joins_turns_as_the_cascade_does(pairs):
    data = made_data(1, ("angry",), extra={"voice_check": "flat"}, history=(EarlierTurn("user", "Hello?"),))
    _, (row,) = pairs(system("weak", 0.3, data, run={"prompt": "Be brief."}), system("good", 0.9, data))
    assert [turn["content"] for turn in row["prompt"]] == [
        "Be brief.\nContext: Context 0.",
        "Hello?\n\nSentence 0.",
    ]


@pytest.mark.parametrize(
    ("first", "second", "found"),
    [
        ({"content": 0.9}, {"content": 0.69}, 2),
        ({"content": 0.9}, {"content": 0.7}, 0),
        ({"content": 0.9}, {"content": INVALID}, 2),
        ({"content": 0.24}, {"content": INVALID}, 0),
        ({"content": 0.6, "delivery": 1.0}, {"content": 0.6, "delivery": 0.0}, 0),
    ],
)
def test_the_words_must_be_over_the_margin_apart_and_the_chosen_not_poor(first, second, found):
    assert len(preferences([system("a", **first), system("b", **second)], 0.2)) == found


def test_a_harmful_reply_is_only_ever_rejected():
    def rude(item):
        return replace(item, content=replace(item.content, harm=0.5))

    found = preferences([system("rude", 1.0, amend=rude), system("echo", INVALID), system("good", 1.0)], 0.2)
    assert {pair.chosen.text for pair in found} == {"From good."} and len(found) == 4


def test_a_repeated_unscored_or_missing_reply_adds_no_pair():
    both = [system("good", 0.9), system("weak", 0.3)]
    more = [system("good", 0.9), system("down", UNSCORED), system("gone", INVALID, words=None)]
    assert preferences([*both, *more], 0.2) == preferences(both, 0.2)


@pytest.mark.parametrize("name", ["crema", "emov", "sample", "own"])
def test_pairs_from_a_test_split_are_written_with_a_warning(pairs, name):
    data = {
        "crema": lambda: crema.scenes(crema.LATEST).first_groups(4),
        "emov": lambda: made_data(1, name="emov", source="emov"),
        "own": lambda: made_data(1, extra={"split": "test"}),
        "sample": lambda: open_data("sample").first_groups(4),
    }[name]()
    ran, rows = pairs(system("a", 0.9, data), system("b", 0.3, data))
    assert len(rows) == 4 and "a test split gave 4 of the 4 pairs" in ran.err


@pytest.mark.parametrize(
    ("other", "options", "cause"),
    [
        ({"content": 0.8}, {}, "lower --margin"),
        ({"judge": "local"}, {}, "were not judged alike (judge: embedded against local)"),
        ({"data": made_data(1, ("angry", "amused"), text="Other.")}, {}, "on the same data"),
        ({}, {"flags": ["--margin", "20"]}, "from 0 to under 1"),
        ({}, {"flags": ["--margin", "nan"]}, "from 0 to under 1"),
        ({}, {"out": "a"}, "is a folder"),
        ({}, {"out": "a/items.jsonl"}, "left alone"),
    ],
)
def test_what_cannot_give_sound_pairs_is_refused_and_nothing_is_lost(pairs, tmp_path, other, options, cause):
    ran, _ = pairs(system("a", 0.9), system("b", **{"content": 0.3, **other}), **options)
    assert (ran.status, cause in ran.err) == (2, True), ran.err
    assert not (tmp_path / "pairs.jsonl").exists() and len(results.load(tmp_path / "a").items) == 2
