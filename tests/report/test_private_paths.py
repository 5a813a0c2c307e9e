import pytest
from command_line import aeq, files_of
from made_results import made_data, made_result

from aeq_metric import results
from aeq_metric.report.html import render
from aeq_metric.runtime.private_paths import without_folders


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("hf:/home/jo/models/final/", "hf:final/"),
        ("python:/Users/Jo Smith/bot.py:reply", "python:bot.py:reply"),
        (r"hf:C:\Users\jo\final", "hf:final"),
        ("local:~/jo/a + hf:../../jo/b", "local:a + hf:b"),
        (r"no such file: '\\server\jo\a.wav'", "no such file: 'a.wav'"),
        *((text, text) for text in ("hf:Qwen/Qwen3", "http://localhost:8000/v1/x", "1 / 2, and/or 3/4")),
    ],
)
def test_a_path_is_cut_to_its_last_part(text, shown):
    assert without_folders(text) == shown


def test_no_report_comparison_or_gate_names_a_folder_and_replies_stay_whole(tmp_path):
    for name in "ab":
        run = {"model": f"hf:/home/jo/{name}", "chat": f"hf:/home/jo/{name}"}
        made = {"judge": "local:/home/jo/judge", "notes": ("See /home/jo/x.",), "words": "Open /etc/hosts."}
        results.save(result := made_result(None, made_data(), run=run, **made), tmp_path / name)
    assert aeq("compare", tmp_path / "a", tmp_path / "b", "--out", tmp_path / "out").status == 0
    checked = aeq("check", tmp_path / "a", "--baseline", tmp_path / "b", "--format", "markdown").out
    texts = [
        render([result]),
        checked,
        *(content.decode() for content in files_of(tmp_path / "out").values()),
    ]
    assert "hf:a" in checked and not any("/home" in text for text in texts)
    assert results.shareable(result).items[0].reply == "Open /etc/hosts."
    assert results.shareable(result).summary.signature.short == result.summary.signature.short
