"""Instances as a `datasets.Dataset`.

It builds Arrow tables itself, because `datasets` needs torchcodec to encode an `Audio` value.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict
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


def features_of(*splits: Data) -> datasets.Features:
    instances = [instance for data in splits for instance in data.instances]
    features: dict[str, Any] = {
        name: datasets.Audio(decode=False) if name == "audio" else datasets.Value("string")
        for name in _ALWAYS
    }
    if any(instance.role for instance in instances):
        features["role"] = datasets.Value("string")
    if any(instance.listener_share is not None for instance in instances):
        features["listener_share"] = datasets.Value("float64")
    if any(instance.history for instance in instances):
        turn = {"role": datasets.Value("string"), "content": datasets.Value("string")}
        if any(one.audio for instance in instances for one in instance.history):
            turn["audio"] = datasets.Audio(decode=False)
        features["history"] = datasets.List(turn)
    if any(instance.rejected for instance in instances):
        features["rejected"] = datasets.List({name: datasets.Value("string") for name in ("fault", "text")})
    for name in _RULES:
        if any(getattr(instance, name) for instance in instances):
            features[name] = datasets.Value("string")
    for name in dict.fromkeys(name for instance in instances for name in instance.extra):
        features.setdefault(name, datasets.Value("string"))
    return datasets.Features(features)


def tables_of(data: Data, schema: pyarrow.Schema, rate: int | None = None) -> Iterator[pyarrow.Table]:
    """With a `rate`, the utterances are decoded."""
    # A column that only another split has is left empty, since a `DataLoader` cannot collate None.
    own = features_of(data)
    empty = {one.name: [] if pyarrow.types.is_list(one.type) else "" for one in schema if one.name not in own}
    for start in range(0, len(data.instances), ROWS_A_TABLE):
        rows = [empty | _row(instance, rate) for instance in data.instances[start : start + ROWS_A_TABLE]]
        yield pyarrow.Table.from_pylist(rows, schema)


def _row(instance: Instance, rate: int | None) -> dict[str, Any]:
    history = [
        {"role": turn.role, "content": turn.content, "audio": _cell(turn.audio, f"{instance.id}_{number}")}
        for number, turn in enumerate(instance.history, 1)
    ]
    if rate and instance.audio:
        audio: dict[str, Any] | None = {"array": instance.audio.samples(rate), "sampling_rate": rate}
    else:
        audio = _cell(instance.audio, instance.id)
    rules = {name: json.dumps(getattr(instance, name), ensure_ascii=False) for name in _RULES}
    row = {**instance.extra, **instance.without_audio(), **rules, "audio": audio, "history": history}
    return {**row, "rejected": list(map(asdict, instance.rejected))} if instance.rejected else row


def _cell(clip: Clip | None, name: str) -> dict[str, Any] | None:
    return {"bytes": clip.read(), "path": file_name(name) + clip.suffix} if clip else None


class AeqBench(datasets.ArrowBasedBuilder):
    """One split. Its cache is keyed by the content, so a changed source is never served stale."""

    VERSION = datasets.Version("1.0.0")

    def __init__(self, data: Data, split: str, rate: int | None) -> None:
        self._data, self._split, self._rate = data, split, rate
        content = [(one.without_audio(), *(c and c.digest for c in one.clips)) for one in data.instances]
        rejected = [one.rejected for one in data.instances]
        key = hashlib.sha256(json.dumps([content, rejected, split, rate], default=str).encode()).hexdigest()
        super().__init__(cache_dir=str(cache_folder() / "datasets"), config_name=key[:16])

    def _info(self) -> datasets.DatasetInfo:
        features = features_of(self._data)
        if self._rate:
            samples = datasets.List(datasets.Value("float32"))
            features["audio"] = {"array": samples, "sampling_rate": datasets.Value("int64")}
        return datasets.DatasetInfo(description=f"aeq-bench: {self._data.name}", features=features)

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [datasets.SplitGenerator(name=datasets.Split(self._split))]

    def _generate_tables(self) -> Iterator[tuple[Key, pyarrow.Table]]:
        for position, table in enumerate(tables_of(self._data, self.info.features.arrow_schema, self._rate)):
            yield Key(0, position), table
