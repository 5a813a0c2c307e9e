"""Zips that the page offers: the instances to answer, and an uploaded system's result."""

from __future__ import annotations

import csv
import io
import re
import secrets
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from aeq_bench_dataset.files.writing import json_lines, write_whole
from aeq_bench_dataset.instance import Instance
from aeq_metric import results
from aeq_metric.report.html import render
from aeq_metric.results.files import INSTANCES, instance_json
from aeq_metric.runtime.escaping import spreadsheet_cell

from .uploads import Upload

# Of a name's end, which is where two checkpoints differ. At four bytes each, it fits any file system.
_NAME_CHARACTERS = 60
_HOW = """\
Each line of instances.jsonl is one instance. Give your system its context, any history and role, and its
audio. Keep the other columns from it, since they give the tone away. `aeq run --data instances.jsonl` does this.

Write the replies in replies.csv: the words under "text", and under "audio" the file of a spoken reply.
An empty row counts as an invalid reply, so delete the rows that you leave out.
Upload replies.csv, or a zip of it and its audio.
"""


@dataclass(frozen=True)
class _Offer:
    name: str
    write: Callable[[Path], None]  # fills the folder that is zipped
    store: Path


_offers: dict[str, _Offer] = {}
_packing = threading.Lock()


def result_url(upload: Upload) -> str:
    """Relative to the page. It stops being served when the upload is removed or expires."""
    if upload.key not in _offers:
        result = upload.result
        name = re.sub(r"[^\w.]+", "-", result.name)[-_NAME_CHARACTERS:].strip(".-") or "result"
        _offers[upload.key] = _Offer(
            name, lambda to: results.save(result, to, render([result])), upload.folder
        )
        weakref.finalize(upload, _offers.pop, upload.key, None)
    return f"downloads/{upload.key}"


def instances_url(instances: Sequence[Instance], store: Path) -> str:
    key = secrets.token_hex(16)
    _offers[key] = _Offer("instances", partial(_write_instances, instances), store)
    return f"downloads/{key}"


def _write_instances(instances: Sequence[Instance], folder: Path) -> None:
    table = io.StringIO()
    csv.writer(table).writerows(
        [("id", "text", "audio"), *((spreadsheet_cell(i.id), "", "") for i in instances)]
    )
    write_whole(folder / INSTANCES, json_lines(instance_json(one, folder) for one in instances))
    # Excel takes a CSV file for UTF-8 only if it has a BOM.
    write_whole(folder / "replies.csv", "\ufeff" + table.getvalue())
    write_whole(folder / "README.txt", _HOW)


def _download(request: Request) -> Response:
    if (offer := _offers.get(key := request.path_params["key"])) is None:
        return PlainTextResponse("This is no longer on the server. Reload the page.", 404)
    archive = offer.store / f"{key}.zip"
    with _packing:
        if not archive.exists():
            with tempfile.TemporaryDirectory(dir=offer.store) as scratch:
                root = Path(scratch) / "content"
                offer.write(root / offer.name)
                Path(shutil.make_archive(str(root), "zip", root)).rename(archive)
    return FileResponse(archive, filename=f"{offer.name}.zip", headers={"Cache-Control": "private"})


ROUTE = Route("/downloads/{key}", _download)
