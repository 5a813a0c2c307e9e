"""AEQ-Bench's data: what a voice model is asked. The names in `__all__` are the public interface."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from .errors import InputError
from .files.audio import to_array

if TYPE_CHECKING:
    import datasets

__all__ = ["InputError", "load", "to_array"]


def load(
    data: str | os.PathLike[str] = "emov",
    *,
    data_dir: str | os.PathLike[str] | None = None,
    revision: str | None = None,
    token: str | bool | None = None,
) -> datasets.Dataset:
    """The instances of `emov`, `crema`, `sample`, a folder, an archive, a Hub id or a file of your own.

    `data_dir` is a local copy of `emov` or `crema`; `revision` and `token` go to the Hub. A row's `audio`
    stays encoded: `to_array` decodes it.
    """
    from .builder import AeqBench
    from .sources import open_data

    builder = AeqBench(open_data(data, data_dir=data_dir, revision=revision, token=token))
    builder.download_and_prepare()
    return builder.as_dataset(split="test")
