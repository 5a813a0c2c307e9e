"""Which instances a command works on: those that its flags name, or else those that the run was asked."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.instance import Data
from aeq_bench_dataset.sampling import sampled
from aeq_bench_dataset.sources import NAMES, crema, open_data

from .. import migrations, results
from ..replies import run_record
from ..replies.run_record import Record, Source

DEFAULT_DATA = "emov"


@dataclass(frozen=True)
class Selection:
    data: str | None = None
    data_dir: Path | None = None
    revision: str | None = None
    role: str = ""
    limit: int | None = None
    sample: int | None = None
    split: str | None = None

    def part_of(self, data: Data) -> Data:
        if self.limit and self.sample:
            raise InputError(
                "--limit takes the first groups and --sample a spread of them; give one of the two"
            )
        if self.limit:
            return data.first_groups(self.limit)
        return sampled(data, self.sample) if self.sample else data

    def data_for(self, replies: Path, run: Record | None, audio: bool) -> Data:
        spec, data_dir, revision = self.data, self.data_dir, self.revision
        folder = replies if replies.is_dir() else replies.parent
        source = run.source if run else None
        split = self.split or (source.split if source and not (spec and Path(spec).is_file()) else None)
        if source and spec in (None, source.data) and not (data_dir and source.file):
            if source.file and not spec and (found := source.file.found_from(folder)):
                return open_data(found, split=split, audio=audio)
            if not source.file:
                spec, revision = source.data, revision or source.revision
                data_dir = data_dir or (source.data_dir and source.data_dir.found_from(folder)) or None
        spec = spec or _named(run, source)
        revision = revision or run_record.revision_of(run, spec) or _revision_scored(replies, spec)
        return open_data(spec, data_dir=data_dir, revision=revision, split=split, audio=audio)


def asked_in(run: Record | None, data: Data, answered: Collection[str]) -> Data:
    """The part of the data that the run put to its system. A reply that it failed to get stays missing."""
    if run is None:
        return data
    if run.ids is None:
        return migrations.asked_without_ids(data, answered, run.complete)
    asked = data.only({*run.ids, *answered})
    return asked if asked.instances else data


def _revision_scored(replies: Path, spec: str) -> str | None:
    """Where the replies are a result's own items, the revision of crema's scenes that they answered."""
    stored = replies.name == results.ITEMS and replies.with_name(results.SUMMARY).is_file()
    return crema.revision_of(results.load(replies.parent).data) if stored and spec == "crema" else None


def _named(run: Record | None, source: Source | None) -> str:
    name = run.data.split()[0] if run else DEFAULT_DATA
    if name not in NAMES:
        where = (
            f"{source.file.absolute}, which is no longer there" if source and source.file else "your own data"
        )
        raise InputError(f"these replies were collected on {where}; name the instances with --data")
    return name
