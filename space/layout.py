"""Putting a new layout of `aeq hub` in the place of the last, and of nothing else."""

from __future__ import annotations

import hashlib
import json
import shutil
from pathlib import Path

from aeq_bench_dataset.errors import listing
from aeq_bench_dataset.files.writing import write_whole

_KINDS = ("datasets", "spaces")
# The mark that `claimed` leaves. It holds the hashes of the files that were laid out.
_MANIFEST = ".aeq-hub"
# Left by a look at the folder, or by trying the app in it.
_TRACES = {".DS_Store", "Thumbs.db", "desktop.ini", "__pycache__"}


def require_untouched(folder: Path) -> None:
    written = set(_manifest(folder))
    if theirs := [name for name, digest in _digests(folder).items() if digest not in written]:
        raise listing(
            f"{folder} holds files that `aeq hub` is not known to have written, and is left alone",
            theirs,
            "Move them away, or give --overwrite to replace them.",
        )


def repositories_in(folder: Path) -> list[Path]:
    return sorted(path for kind in _KINDS for path in (folder / kind).iterdir())


def swap_in(draft: Path, folder: Path) -> None:
    new = list(_digests(draft).values())
    # Both for now, since a kill can leave a half of each.
    write_whole(folder / _MANIFEST, json.dumps([*_manifest(folder), *new]))
    for kind in _KINDS:
        if (folder / kind).exists():
            (folder / kind).rename(draft / f"earlier-{kind}")
        (draft / kind).rename(folder / kind)
    write_whole(folder / _MANIFEST, json.dumps(new))
    shutil.rmtree(draft)


def _manifest(folder: Path) -> list[str]:
    return list(json.loads((folder / _MANIFEST).read_bytes() or "[]"))


def _digests(folder: Path) -> dict[str, str]:
    paths = (path.relative_to(folder) for kind in _KINDS for path in sorted((folder / kind).rglob("*")))
    return {
        path.as_posix(): hashlib.sha256((folder / path).read_bytes()).hexdigest()
        for path in paths
        if (folder / path).is_file() and _TRACES.isdisjoint(path.parts) and not path.name.startswith(".aeq-")
    }
