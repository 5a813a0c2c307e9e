"""`aeq compare`: from results' folders to a comparison, and a folder with it in every form."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.writing import claimed, write_whole

from .. import results
from ..comparison import compare
from ..comparison.cautions import scene_changes
from ..comparison.differences import shared_ids
from ..comparison.paper import paper_table
from ..report import comparison_files
from ..report import paper as paper_report
from ..report.comparison import blocks
from ..report.formats import ENDINGS
from ..report.html import render
from ..report.html.sections import agreement_html, paper_html, sections_of
from ..report.table import Table
from ..stages.agreement import agreement_of


@dataclass(frozen=True)
class Written:
    """A comparison, or the paper's table, in every form."""

    blocks: list[str | Table]  # for the terminal
    texts: dict[str, str]  # by the name that `--format` takes
    warnings: tuple[str, ...]


def compare_folders(
    folders: Sequence[Path],
    by: Sequence[str],
    *,
    ordered: bool,
    paper: bool,
    out: Path | None,
    ratings: Path | None,
    overwrite: bool = False,
) -> Written:
    if paper and (by or ordered):
        raise InputError(
            "the paper's table has no slices or checkpoints; use --paper without --by and --ordered"
        )
    if len(folders) < 2 and not paper:
        raise InputError("name two or more result folders; one system's figures are in its own report.html")
    if ratings and not out:
        raise InputError("--ratings adds to the report, which needs --out; `aeq agree` prints the agreement")
    systems = results.load_all(folders)
    if len(systems) > 1 and not any(shared_ids(first, second) for first, second in combinations(systems, 2)):
        sets = "; ".join(f"{system.name} is of {system.data.name}" for system in systems)
        why = "".join(f". {sentence}" for sentence in scene_changes(*systems[:2]))
        raise InputError(
            f"these results have no instance in common ({sets}); score them on the same data{why}"
        )
    found = compare(systems, list(dict.fromkeys(by)), ordered=ordered)
    if paper:
        table = paper_table(systems)
        written = Written(paper_report.blocks(table), paper_report.texts(table), table.warnings)
    else:
        written = Written(blocks(found), comparison_files.texts(found), found.warnings)
    if out:
        sections = [paper_html(table)] if paper else sections_of(found)
        if ratings:
            sections.append(agreement_html(agreement_of(ratings, systems)))
        files = {f"comparison{ending}": written.texts[name] for name, ending in ENDINGS.items()}
        files[results.REPORT] = render(systems, sections)
        with claimed(out, "compare"):
            _make_way(out, [system.name for system in systems], overwrite)
            for name, content in files.items():
                write_whole(out / name, content)
    return written


def _make_way(out: Path, names: Sequence[str], overwrite: bool) -> None:
    """Unasked, a comparison gives way only to one that has all its systems. The folder's mark names them."""
    mark = out / ".aeq-compare"
    lost = [name for name in json.loads(mark.read_bytes() or "[]") if name not in names]
    if lost and not overwrite and (out / results.REPORT).exists():
        raise InputError(
            f"{out} holds a comparison with {', '.join(lost)}, which is left alone; "
            "name another --out, or give --overwrite to replace it"
        )
    write_whole(mark, json.dumps(names))
