from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from ..report.terminal import show
from .options import DataDir, DataSpec, Revision, Split


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    data: DataSpec = "emov",
    data_dir: DataDir = None,
    revision: Revision = None,
    split: Split = None,
) -> None:
    """Write the data as a folder for `datasets.load_dataset` or the Hub: every split, or only --split."""
    from aeq_bench_dataset.export import export as write
    from aeq_bench_dataset.sources import open_data, open_splits

    where: dict[str, Any] = {"data_dir": data_dir, "revision": revision}
    splits = {split: open_data(data, split=split, **where)} if split else open_splits(data, **where)
    write(splits, folder)
    for name, instances in splits.items():
        show(f"Wrote {len(instances.instances)} instances of {instances.name} to {folder}. Load them with")
        show(f'  datasets.load_dataset({folder.as_posix()!r}, split="{name}")')
        if instances.name == "emov":
            show("It holds EmoV-DB's audio, which is for non-commercial use only.")
