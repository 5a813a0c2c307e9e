"""A folder that stock `load_dataset` reads, and that the Hub takes as a dataset."""

from __future__ import annotations

import json
from pathlib import Path

from .errors import InputError
from .files.writing import claimed, staged, write_whole
from .instance import Data
from .sources import own

FORMAT = 1
PARQUET = "data/test-00000-of-00001.parquet"
CARD = Path(__file__).with_name("README.md")
_LICENCES = {"emov": "other", "crema": "odbl", "sample (synthetic)": "apache-2.0"}


def export(data: Data, folder: Path) -> None:
    """The one Parquet file comes last and whole, so a stopped export never loads as a smaller dataset."""
    import pyarrow.parquet

    from .builder import features_of, tables_of

    with claimed(folder, "export"):
        if (folder / PARQUET).exists():
            earlier = own.read([folder / PARQUET], audio=False)
            if earlier.fingerprint != data.fingerprint:
                raise InputError(
                    f"{folder} holds an export of other data ({earlier.name}); name another folder"
                )
        else:
            write_whole(folder / "README.md", _card(data))
        schema = features_of(data).arrow_schema
        schema = schema.with_metadata({**schema.metadata, b"aeq_format": str(FORMAT).encode()})
        with staged(folder / PARQUET) as partial, pyarrow.parquet.ParquetWriter(partial, schema) as writer:
            for table in tables_of(data):
                writer.write_table(table)


def _card(data: Data) -> str:
    """This export's own heading, then the sections of the package's card that concern it."""
    _, *sections = CARD.read_text(encoding="utf-8").split("\n## ")
    known = data.name in _LICENCES
    wanted = ("Columns", f"`{data.name.split()[0]}`") if known else ("Columns",)
    name = data.name if known else "your own instances"
    groups = len({instance.group for instance in data.instances})
    return "\n".join(
        [
            "---",
            f"pretty_name: {json.dumps(f'aeq-bench: {name}')}",
            f"license: {_LICENCES.get(data.name, 'unknown')}",
            "tags: [audio, speech, empathy, benchmark]",
            "configs:",
            "- config_name: default",
            "  data_files:",
            "  - split: test",
            f"    path: {PARQUET}",
            "---",
            "",
            f"# aeq-bench: {name}",
            "",
            f"{len(data.instances)} instances in {groups} groups, fingerprint `{data.fingerprint}`. "
            'Load it with `datasets.load_dataset(FOLDER_OR_HUB_ID, split="test")`.',
            "",
            *(f"## {section}" for section in sections if section.startswith(wanted)),
        ]
    )
