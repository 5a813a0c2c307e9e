"""Files of ratings, as rows of text: a rating per row, or a reply per row and a column per criterion."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.columns import Columns, as_text
from aeq_bench_dataset.files.tables import InputTable, Row, read_table

from ..migrations import require_known
from ..rubric import CRITERIA
from .scales import SCALES, is_grade

# Of the rows that `aeq rate` writes. Columns may be added; none is renamed or removed.
FORMAT = 1
NOT_ASKED = "(no audio)"  # in a sheet's cell that the rater is to leave alone
_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx", ".parquet")

# Beside any of these, `id` is a rating tool's own number for the task.
_INSTANCE = ("instance", "instance_id", "item_id", "sample_id")
_WHO_AND_WHAT = {
    "rater": ("annotator", "rater_id", "rater_name", "listener", "reviewer", "worker"),
    "system": ("model", "system_name", "model_name"),
    "id": _INSTANCE,
    "item": (),
    "reply_hash": ("hash",),
    "draw": (),
    "format": (),
}
_LONG = {
    **_WHO_AND_WHAT,
    "criterion": ("criteria", "metric", "scale", "dimension", "question"),
    "rating": ("grade", "score", "label", "value", "answer"),
}
_WIDE = {**_WHO_AND_WHAT, **dict.fromkeys(SCALES, ())}
_LAYOUTS = tuple(
    Columns(names, required, preferred=_INSTANCE)
    for names, required in (
        (_LONG, ("rater", "system", "id", "criterion", "rating")),
        (_LONG, ("rater", "item", "draw", "criterion", "rating")),
        (_WIDE, ("item", "validity")),
        (_WIDE, ("rater", "system", "id")),
    )
)


@dataclass(frozen=True)
class Written:
    """One rating as it stands in a file. What the file does not have is the empty string."""

    path: Path
    where: str
    criterion: str
    rating: str
    rater: str
    system: str
    id: str
    item: str
    reply_hash: str
    draw: str


def rating_files(paths: Sequence[Path]) -> list[Path]:
    """The files themselves, and the tables in each folder."""
    files = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        # Excel keeps a "~$" file beside a workbook that is open.
        inside = [file for file in sorted(path.iterdir()) if not file.name.startswith((".", "~$"))]
        if not (tables := [file for file in inside if file.suffix.lower() in _SUFFIXES]):
            raise InputError(f"{path} holds no ratings file ({', '.join(_SUFFIXES)})")
        files += tables
    return files


def read_written(path: Path) -> tuple[list[Written], list[str]]:
    """A file's ratings, and the problems with the rows that could not be read."""
    table = _read(path)
    written: list[Written] = []
    problems = list(table.problems)
    # A column such as `emotion` or `situation` may describe the instance, and then holds no grade.
    asked = [n for n in SCALES if n not in CRITERIA or any(is_grade(n, r.values.get(n)) for r in table.rows)]
    for row in table.rows:
        try:
            written += _written(path, row, asked)
        except InputError as error:
            problems.append(f"{row.where}: {error}")
    if "validity" in table.columns.required:
        # One person fills in a sheet, and writes their name once or names the file.
        names = {entry.rater for entry in written} - {""} or {path.stem}
        if len(names) == 1:
            written = [replace(entry, rater=min(names)) for entry in written]
    return written, problems


def _read(path: Path) -> InputTable:
    errors = []
    for columns in _LAYOUTS:
        try:
            table = read_table(path, columns)
        except InputError as error:
            errors.append(error)
            continue
        found = columns.among(table.headers)
        if not table.rows or (set(columns.required) <= found and found & {"criterion", *SCALES}):
            return table
        if columns is _LAYOUTS[0]:
            errors.append(InputError("\n".join(table.problems)))
    raise errors[0]


def _written(path: Path, row: Row, asked: Sequence[str]) -> Iterator[Written]:
    cells = {name: as_text(value, name) for name, value in row.values.items() if name in (*_LONG, *asked)}
    if cells.get("format", "").isdecimal():
        require_known(float(cells["format"]), FORMAT, "it")
    about = {name: cells.get(name, "") for name in _WHO_AND_WHAT if name != "format"}
    answers = [(name, cells[name]) for name in SCALES if name in cells]
    if not answers and "rating" not in cells:
        raise InputError("it has no rating")
    for criterion, rating in answers or [(cells.get("criterion", ""), cells["rating"])]:
        if rating != NOT_ASKED:
            yield Written(path, row.where, criterion, rating, **about)
