"""What the app shows to every visitor: some results, and the data that they answer."""

from __future__ import annotations

import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from aeq_bench_dataset import InputError
from aeq_bench_dataset.files.writing import cache_folder
from aeq_bench_dataset.instance import Data
from aeq_bench_dataset.sources import open_data
from aeq_metric.comparison.differences import same_question
from aeq_metric.report.html.groups import Group, groups_of
from aeq_metric.results import Result, load_all
from aeq_metric.runtime.cache import key_of


@dataclass(frozen=True)
class Exhibit:
    results: tuple[Result, ...]
    data: Data  # what a visitor's replies are scored against
    groups: dict[str, Group]
    ratings: Path | None = None


def open_exhibit(
    folders: Sequence[Path], spec: str | None, data_dir: Path | None, ratings: Path | None
) -> Exhibit:
    if data_dir and not spec:
        raise InputError("--data-dir is a local copy of emov or crema; say which with --data")
    results = load_all(folders)
    data = open_data(spec, data_dir=data_dir) if spec else None
    if not results and spec in (None, "sample"):
        results = demo_results()
    for result in results:
        if data and not any(same_question(i, data.by_id.get(i.id)) for i in result.data.instances):
            raise InputError(
                f"{result.name} was scored on {result.data.name}, which shares no instance with "
                f"--data {spec}; leave --data out, or name the same data"
            )
    if ratings and not results:
        raise InputError("--ratings needs the result folders that were rated")
    data = data or max((result.data for result in results), key=lambda found: len(found.instances))
    instances = [*data.instances, *(i for result in results for i in result.data.instances)]
    return Exhibit(tuple(results), data, groups_of(instances), ratings)


def demo_results() -> list[Result]:
    """The demo's systems, scored once for each version of the package and of its judge."""
    from aeq_metric.demo import SYSTEMS, score_demo
    from aeq_metric.scoring import score

    # Empty replies get today's signature without loading a model.
    sample = open_data("sample")
    signature = score([""] * len(sample.instances), sample, stages=("validity",)).summary.signature
    folder = cache_folder() / "demo" / key_of(str(signature))[:16]
    if folder.is_dir():
        with suppress(InputError):
            return load_all([folder / name for name in SYSTEMS])
        shutil.rmtree(folder)
    print("Scoring the demo's systems, on this first start only…", file=sys.stderr, flush=True)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=folder.parent)
    except OSError as error:
        raise InputError(f"cannot write to {folder.parent}; set AEQ_CACHE to a folder of yours") from error
    with scratch:
        score_demo(Path(scratch.name) / "demo")
        with suppress(OSError):  # another app that started at the same time got there first
            (Path(scratch.name) / "demo").rename(folder)
    return load_all([folder / name for name in SYSTEMS])
