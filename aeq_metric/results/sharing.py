"""Results as others may see them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..runtime.private_paths import without_folders
from . import files
from .files import Result


def shareable(result: Result) -> Result:
    """Models, judges and files are named without the folders that they are in."""
    parts = "items", "tones", "contexts", "summary"
    return replace(result, **{part: without_folders(getattr(result, part)) for part in parts})


def load_all(folders: Sequence[Path]) -> list[Result]:
    return [shareable(result) for result in files.load_all(folders)]
