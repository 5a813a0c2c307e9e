"""An uploaded system's result, as a zip of the folder that `aeq score` would have written."""

from __future__ import annotations

import re
import shutil
import tempfile
import threading
from pathlib import Path
from weakref import WeakValueDictionary

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from aeq_metric import results
from aeq_metric.report.html import render

from .uploads import Upload

# Weak, so that a result stops being served when it is removed or expires.
_offered: WeakValueDictionary[str, Upload] = WeakValueDictionary()
_packing = threading.Lock()


def download_url(upload: Upload) -> str:
    """Relative to the page."""
    _offered[upload.key] = upload
    return f"downloads/{upload.key}"


def _download(request: Request) -> Response:
    if (upload := _offered.get(request.path_params["key"])) is None:
        return PlainTextResponse("This result is no longer on the server. Upload the replies again.", 404)
    name = re.sub(r"[^\w.]+", "-", upload.result.name).strip(".-") or "result"
    archive = upload.folder / f"{upload.key}.zip"
    with _packing:
        if not archive.exists():
            with tempfile.TemporaryDirectory(dir=upload.folder) as scratch:
                folder = Path(scratch) / "result" / name
                results.save(upload.result, folder, render([upload.result]))
                Path(shutil.make_archive(str(folder.parent), "zip", folder.parent)).rename(archive)
    return FileResponse(archive, filename=f"{name}.zip", headers={"Cache-Control": "private"})


ROUTE = Route("/downloads/{key}", _download)
