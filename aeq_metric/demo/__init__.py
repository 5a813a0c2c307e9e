"""Three scripted systems that show what each stage catches. They are scored afresh, like any other."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.writing import claimed, write_whole
from aeq_bench_dataset.sources import open_data

from .. import results
from ..replies import read_replies
from ..report.html import render
from ..runtime.progress import Progress
from ..scoring import score

NOTE = "These systems are scripted examples, not real models: model-written replies in a synthetic voice."
SYSTEMS = {
    "attentive": "fits its words and its voice to the user's tone",
    "tone-deaf": "ignores the tone, yet words each reply differently",
    "careless": "is empty, echoes or strays off topic, and says its sympathy in a bright voice",
}


def score_demo(
    folder: Path, progress: Progress | None = None, *, overwrite: bool = False
) -> list[results.Result]:
    """Score each system into `folder/<name>`, with a report of all three beside them."""
    data = open_data("sample")
    scored = []
    with claimed(folder, "demo"):
        for own in () if overwrite else (folder / name for name in SYSTEMS):
            if (own / results.SUMMARY).exists() and NOTE not in results.load_summary(own).notes:
                raise InputError(
                    f"{own} holds a result of your own, which is left alone; --overwrite replaces it"
                )
        for name in SYSTEMS:
            replies = replace(read_replies(Path(__file__).parent / name, data), notes=(NOTE,))
            with claimed(folder / name, "result"):
                result = replace(score(replies, data, progress=progress), name=name)
                results.save(result, folder / name, render([result]))
            scored.append(result)
        write_whole(folder / results.REPORT, render(scored))
    return scored
