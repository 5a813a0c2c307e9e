"""`aeq compare`: from results' folders to a comparison, and a folder with it in every form."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.writing import claimed, write_whole

from .. import results
from ..comparison import Comparison, compare
from ..comparison.cautions import scene_changes
from ..comparison.differences import shared_ids
from ..report.comparison_files import FORMATS
from ..report.html import render
from ..report.html.sections import agreement_html, sections_of
from ..stages.agreement import agreement_of


def compare_folders(
    folders: Sequence[Path], by: Sequence[str], *, ordered: bool, out: Path | None, ratings: Path | None
) -> Comparison:
    if len(folders) < 2:
        raise InputError("name two or more result folders; one system's figures are in its own report.html")
    if ratings and not out:
        raise InputError("--ratings adds to the report, which needs --out; `aeq agree` prints the agreement")
    systems = results.load_all(folders)
    if not any(shared_ids(first, second) for first, second in combinations(systems, 2)):
        sets = "; ".join(f"{system.name} is of {system.data.name}" for system in systems)
        why = "".join(f". {sentence}" for sentence in scene_changes(*systems[:2]))
        raise InputError(
            f"these results have no instance in common ({sets}); score them on the same data{why}"
        )
    found = compare(systems, list(dict.fromkeys(by)), ordered=ordered)
    if out:
        sections = sections_of(found)
        if ratings:
            sections.append(agreement_html(agreement_of(ratings, systems)))
        files = {f"comparison{ending}": write(found) for ending, write in FORMATS.values()}
        files[results.REPORT] = render(systems, sections)
        with claimed(out, "compare"):
            for name, content in files.items():
                write_whole(out / name, content)
    return found
