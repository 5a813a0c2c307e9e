"""Instances as a `datasets.Dataset`.

It builds Arrow tables itself, because `datasets` needs torchcodec to encode an `Audio` value.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from typing import Any

import datasets
import pyarrow
from datasets.builder import Key

from .files.audio import Clip
from .files.writing import cache_folder, file_name
from .instance import Data, Instance

_ALWAYS = (
    "id",
    "group",
    "emotion",
    "text",
    "context",
    "explanation",
    "reference",
    "audio",
    "speaker",
    "source",
)
# Kept as JSON text, since a `DataLoader` cannot collate lists of several lengths.
_RULES = ("must", "must_not")
# Small, so that streaming starts at once and holds little audio in memory.
ROWS_A_TABLE = 32


def features_of(data: Data) -> datasets.Features:
    features: dict[str, Any] = {
        name: datasets.Audio(decode=False) if name == "audio" else datasets.Value("string")
        for name in _ALWAYS
    }
    if any(instance.role for instance in data.instances):
        features["role"] = datasets.Value("string")
    if any(instance.listener_share is not None for instance in data.instances):
        features["listener_share"] = datasets.Value("float64")
    if any(instance.history for instance in data.instances):
        turn = {"role": datasets.Value("string"), "content": datasets.Value("string")}
        if any(one.audio for instance in data.instances for one in instance.history):
            turn["audio"] = datasets.Audio(decode=False)
        features["history"] = datasets.List(turn)
    for name in _RULES:
        if any(getattr(instance, name) for instance in data.instances):
            features[name] = datasets.Value("string")
    for name in dict.fromkeys(name for instance in data.instances for name in instance.extra):
        features.setdefault(name, datasets.Value("string"))
    return datasets.Features(features)


def tables_of(data: Data) -> Iterator[pyarrow.Table]:
    schema = features_of(data).arrow_schema
    for start in range(0, len(data.instances), ROWS_A_TABLE):
        rows = [_row(instance) for instance in data.instances[start : start + ROWS_A_TABLE]]
        yield pyarrow.Table.from_pylist(rows, schema)


def _row(instance: Instance) -> dict[str, Any]:
    history = [
        {"role": turn.role, "content": turn.content, "audio": _cell(turn.audio, f"{instance.id}_{number}")}
        for number, turn in enumerate(instance.history, 1)
    ]
    audio = _cell(instance.audio, instance.id)
    rules = {name: json.dumps(getattr(instance, name), ensure_ascii=False) for name in _RULES}
    return {**instance.extra, **instance.without_audio(), **rules, "audio": audio, "history": history}


def _cell(clip: Clip | None, name: str) -> dict[str, Any] | None:
    return {"bytes": clip.read(), "path": file_name(name) + clip.suffix} if clip else None


class AeqBench(datasets.ArrowBasedBuilder):
    """One split, `test`. Its cache is keyed by the content, so a changed source is never served stale."""

    VERSION = datasets.Version("1.0.0")

    def __init__(self, data: Data) -> None:
        self._data = data
        content = [(one.without_audio(), *(c and c.digest for c in one.clips)) for one in data.instances]
        key = hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]
        super().__init__(cache_dir=str(cache_folder() / "datasets"), config_name=key)

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(
            description=f"aeq-bench: {self._data.name}", features=features_of(self._data)
        )

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [datasets.SplitGenerator(name=datasets.Split.TEST)]

    def _generate_tables(self) -> Iterator[tuple[Key, pyarrow.Table]]:
        for position, table in enumerate(tables_of(self._data)):
            yield Key(0, position), table
