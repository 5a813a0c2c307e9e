"""Results as others may see them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from aeq_bench_dataset.errors import InputError

from ..runtime.private_paths import without_folders
from .files import Result, load


def shareable(result: Result) -> Result:
    """Models, judges and files are named without the folders that they are in."""
    parts = "items", "tones", "contexts", "summary"
    return replace(result, **{part: without_folders(getattr(result, part)) for part in parts})


def load_all(folders: Sequence[Path]) -> list[Result]:
    """Results to be set side by side, which needs their names to differ."""
    results = [shareable(load(folder)) for folder in folders]
    first_with: dict[str, int] = {}
    for at, result in enumerate(results):
        if (first := first_with.setdefault(result.name, at)) != at:
            raise InputError(
                f"{folders[first]} and {folders[at]} are both named {result.name!r}; "
                "rename a folder, or score one again with --name"
            )
    return results
