"""Keeping a folder, archive or Hub copy to its own files, since it may come from anyone."""

from __future__ import annotations

import os
from pathlib import Path

from ..errors import InputError


def check_inside(path: Path, folder: Path) -> None:
    """Refuse a path that leaves `folder` by `..`, by being absolute or through a link."""
    root, target = Path(os.path.realpath(folder)), Path(os.path.realpath(path))
    listed = Path(os.path.realpath(path.parent)).is_relative_to(root)
    if not target.is_relative_to(root) and not (listed and _is_hub_blob(target, root)):
        raise InputError(
            f"{path} leads outside the folder, archive or dataset that it came in; copy the file into it, "
            "or if you trust a table that names it, give that table itself as the data"
        )


def _is_hub_blob(target: Path, root: Path) -> bool:
    """In the Hub's cache a snapshot's files are links to blobs: the repository's own, or the whole cache's."""
    return any(
        target.is_relative_to(store / "blobs")
        for snapshots in root.parents
        if snapshots.name == "snapshots" and snapshots.parent.name.startswith("datasets--")
        for store in snapshots.parents[:2]
    )
