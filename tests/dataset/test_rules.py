import json

import pytest

from aeq_bench_dataset import InputError
from aeq_bench_dataset.export import export
from aeq_bench_dataset.rules import read_rules
from aeq_bench_dataset.sources import open_data

BOTH = ["must offer a transfer", "must not ask for a PIN"]


def instance_with(tmp_path, **cells):
    (tmp_path / "one.jsonl").write_text(json.dumps({"id": 1, "text": "Hello.", **cells}))
    return open_data(tmp_path / "one.jsonl").instances[0]


@pytest.mark.parametrize(
    "cell",
    [
        "ask for a PIN; swear",
        "- ask for a PIN.\r\n- swear\n",
        ["ask for a PIN", "swear", "swear"],
        '["ask for a PIN", "swear"]',
        "['ask for a PIN', 'swear']",
        "['ask for a PIN'\n 'swear']",
        '["ask for a PIN", null, "swear"]',
        "Never ask for a PIN; don’t swear; n/a",
    ],
)
def test_a_cell_holds_several_rules_as_people_write_them(tmp_path, cell):
    one = instance_with(tmp_path, **{"Must not": cell, "must": "-"})
    assert (one.must, one.must_not, one.extra) == ((), ("ask for a PIN", "swear"), {})


def test_a_prohibition_under_must_forbids_and_a_contradiction_is_refused(tmp_path):
    one = instance_with(tmp_path, must="not swear; notify the bank")
    assert (one.must, one.must_not) == (("notify the bank",), ("swear",))
    with pytest.raises(InputError, match="line 1: the reply to 1 both must and must not swear"):
        instance_with(tmp_path, must="Swear", must_not="swear")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rules.txt", "# Ours\nmust offer a transfer\n\nmust_not: ask for a PIN\n"),
        ("rules.md", "1. Always offer a transfer.\r\n2. The agent must never ask for a PIN.\r\n"),
        ("rules.yaml", "must:\n  - offer a transfer\nmust not:\n  - ask for a PIN\n"),
        ("rules.csv", "must,must_not\noffer a transfer,\n,ask for a PIN\n"),
        ("rules.json", '{"must": ["offer a transfer"], "must_not": ["ask for a PIN"]}'),
    ],
)
def test_a_file_of_rules_is_lines_or_a_table(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode("utf-8-sig"))
    assert list(map(str, read_rules(tmp_path / name))) == BOTH


def test_a_line_is_never_guessed_to_require_or_forbid_and_a_file_is_never_empty(tmp_path):
    (tmp_path / "rules.txt").write_text("must apologise\nask for a PIN\n")
    with pytest.raises(InputError, match=r"rules\.txt, line 2: 'ask for a PIN'"):
        read_rules(tmp_path / "rules.txt")
    (tmp_path / "rules.csv").write_text("\nrule\nask for a PIN\n")
    with pytest.raises(InputError, match="holds no rule"):
        read_rules(tmp_path / "rules.csv")


def test_an_export_keeps_the_rules(tmp_path):
    one = instance_with(tmp_path, must=["greet; then help 😀"], must_not="swear; shout")
    export({"test": open_data(tmp_path / "one.jsonl")}, tmp_path / "out")
    assert open_data(tmp_path / "out").instances == (one,)
