from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from ..report.terminal import show
from . import options


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    data: options.DataSpec = "emov",
    data_dir: options.DataDir = None,
    revision: options.Revision = None,
) -> None:
    """Write the data as a folder for `datasets.load_dataset` or the Hub."""
    from aeq_bench_dataset.export import export as write
    from aeq_bench_dataset.sources import open_data

    instances = open_data(data, data_dir=data_dir, revision=revision)
    write(instances, folder)
    show(f"Wrote {len(instances.instances)} instances of {instances.name} to {folder}. Load them with")
    show(f'  datasets.load_dataset({folder.as_posix()!r}, split="test")')
    if instances.name == "emov":
        show("It holds EmoV-DB's audio, which is for non-commercial use only.")
