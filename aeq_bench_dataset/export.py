"""A folder that stock `load_dataset` reads, and that the Hub takes as a dataset."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path

from .errors import InputError
from .files.writing import claimed, staged, write_whole
from .instance import SPLITS, Data
from .sources import own

FORMAT = 1
PARQUET = "data/{}-00000-of-00001.parquet"
CARD = Path(__file__).with_name("README.md")
_LICENCES = {"emov": "other", "crema": "odbl", "crema (train)": "odbl", "sample (synthetic)": "apache-2.0"}


def export(splits: Mapping[str, Data], folder: Path) -> None:
    """Each split is one Parquet file, written whole, so a stopped export never loads as a smaller dataset."""
    import pyarrow.parquet

    from .builder import features_of, tables_of

    paths = {split: folder / PARQUET.format(split) for split in SPLITS}
    with claimed(folder, "export"):
        earlier = {split: own.read([path], audio=False) for split, path in paths.items() if path.exists()}
        for split, data in earlier.items():
            replaced = split in splits and splits[split].fingerprint != data.fingerprint
            if replaced or _family(data) not in map(_family, splits.values()):
                raise InputError(f"{folder} holds an export of other data ({data.name}); name another folder")
        every = {**earlier, **splits}
        card = folder / "README.md"
        if every.keys() != earlier.keys():
            write_whole(card, _card(every, card if earlier and card.exists() else None))
        # `load_dataset` wants the same columns in every split.
        schema = features_of(*every.values()).arrow_schema
        schema = schema.with_metadata({**schema.metadata, b"aeq_format": str(FORMAT).encode()})
        for split, data in every.items():
            with staged(paths[split]) as partial, pyarrow.parquet.ParquetWriter(partial, schema) as writer:
                for table in tables_of(data, schema):
                    writer.write_table(table)


def _family(data: Data) -> str:
    """The name that the splits of one dataset share."""
    return data.name.removesuffix(" (train)")


def _card(splits: Mapping[str, Data], earlier: Path | None) -> str:
    """An earlier card may have been edited, so it is only added to."""
    from huggingface_hub import DatasetCard

    first, *_ = splits.values()
    card = DatasetCard(earlier.read_text(encoding="utf-8") if earlier else _heading(first))
    files = [{"split": split, "path": PARQUET.format(split)} for split in splits]
    card.data["configs"] = [{"config_name": "default", "data_files": files}]
    for split, data in splits.items():
        if f"`{data.fingerprint}`" not in card.text:
            card.text += (
                f"\n{len(data.instances)} instances in {len(data.groups)} groups, fingerprint "
                f'`{data.fingerprint}`. Load them with `datasets.load_dataset(FOLDER_OR_HUB_ID, split="{split}")`.\n'
            )
    _, *sections = CARD.read_text(encoding="utf-8").split("\n## ")
    known = [f"`{data.name.split()[0]}`" for data in splits.values() if data.name in _LICENCES]
    for section in sections:
        if section.startswith(("Columns", *known)) and f"## {section.splitlines()[0]}" not in card.text:
            card.text += f"\n## {section}"
    return card.content


def _heading(data: Data) -> str:
    name = _family(data) if data.name in _LICENCES else "your own instances"
    return (
        "---\n"
        f"pretty_name: {json.dumps(f'aeq-bench: {name}')}\n"
        f"license: {_LICENCES.get(data.name, 'unknown')}\n"
        "tags: [audio, speech, empathy, benchmark]\n"
        "---\n\n"
        f"# aeq-bench: {name}\n"
    )
