"""The blind sample as a spreadsheet with audio files, for rating away from the app."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.files.writing import claimed, staged, write_whole

from ..runtime.escaping import spreadsheet_cell, terminal
from .files import NOT_ASKED
from .sample import Sample, blind_wav, points_of

WORKBOOK, CSV, INSTRUCTIONS = "sheet.xlsx", "sheet.csv", "instructions.txt"
_WIDTHS = {"context": 40, "user_says": 30, "reply": 56}
_HOW = """\
Fill in sheet.xlsx or sheet.csv, and send that one file back.

Write your name once, under "rater". Then work from the top: read the context, listen to the user and to
the reply, and answer each question below. An invalid reply needs no further grades. You may stop at any
row, but try to leave no gaps. Leave "item" and "draw" as they are.
"""


def write_sheet(sample: Sample, folder: Path) -> None:
    with claimed(folder, "sheet"):
        if (folder / WORKBOOK).exists() or (folder / CSV).exists():
            raise InputError(f"{folder} holds a sheet, which may have ratings in it; name an empty folder")
        rows = list(_rows(sample, folder))
        write_whole(folder / INSTRUCTIONS, "\n".join(_instructions(sample)) + "\n")
        text = io.StringIO()
        csv.writer(text).writerows([rows[0], *(map(spreadsheet_cell, row.values()) for row in rows)])
        with staged(folder / WORKBOOK) as workbook, staged(folder / CSV) as plain:
            _workbook(sample, rows).save(workbook)
            # Excel takes a CSV file for UTF-8 only if it has a BOM.
            plain.write_bytes(text.getvalue().encode("utf-8-sig"))


def _rows(sample: Sample, folder: Path) -> Iterator[dict[str, str]]:
    def kept(clip: Clip | None, name: str) -> str:
        if (wav := blind_wav(clip)) is None:
            return ""
        write_whole(folder / "audio" / f"{name}.wav", wav)
        return f"audio/{name}.wav"

    users: dict[str, str] = {}
    for task in sample.tasks():
        instance = task.instance
        if instance.id not in users:
            users[instance.id] = kept(instance.audio, f"user-{len(users) + 1:03}")
        role = f" (The assistant's role: {instance.role})" if instance.role else ""
        yield {
            "rater": "",
            "context": instance.situation + role,
            "user_says": instance.text + (f" (tone: {task.tone_in_words})" if task.tone_in_words else ""),
            "user_audio": users[instance.id],
            "reply": task.item.reply or "(no words)",
            "reply_audio": kept(task.item.audio, task.name),
            **{scale.name: "" if scale in task.scales else NOT_ASKED for scale in sample.scales},
            "item": task.name,
            "draw": sample.draw.code,
        }


def _instructions(sample: Sample) -> Iterator[str]:
    yield from _HOW.splitlines()
    for scale in sample.scales:
        yield from ("", f"{scale.name}: {scale.question}")
        yield from (f"  {level.label}: {level.meaning}" for level in scale.levels)
        yield from (f"  Ask yourself: {point.question}" for point in points_of(scale))


def _workbook(sample: Sample, rows: list[dict[str, str]]) -> Any:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    sheet = book.active
    sheet.title, sheet.freeze_panes = "ratings", "A2"
    choices = {scale.name: ",".join(level.label for level in scale.levels) for scale in sample.scales}
    for column, name in enumerate(rows[0], 1):
        letter = get_column_letter(column)
        sheet.column_dimensions[letter].width = _WIDTHS.get(name, 14)
        sheet.cell(1, column, name).font = Font(bold=True)
        for number, row in enumerate(rows, 2):
            cell = sheet.cell(number, column, terminal(row[name]) or None)
            # Otherwise a reply that starts with "=" becomes a formula.
            cell.data_type = "s"
            cell.alignment = Alignment(wrap_text=name in _WIDTHS, vertical="top")
            if name.endswith("_audio") and row[name]:
                cell.hyperlink, cell.value, cell.font = row[name], "listen", Font(color="0563C1", u="single")
        if name in choices:
            menu = DataValidation(type="list", formula1=f'"{choices[name]}"', allow_blank=True)
            menu.add(f"{letter}2:{letter}{len(rows) + 1}")
            sheet.add_data_validation(menu)
    rubric = book.create_sheet("instructions")
    for line in _instructions(sample):
        rubric.append([line])
    return book
