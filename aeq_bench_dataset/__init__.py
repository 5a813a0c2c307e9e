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
    """Load the instances that a voice model is asked.

    Args:
        data: "emov", "crema", "sample", a folder, an archive, a Hub id, or a table of your own.
        data_dir: A local copy of "emov" or "crema", in place of the download.
        revision: The commit or branch of a dataset on the Hub; for "crema", its scenes: "1", or "2" (the default).
        token: For the Hub; by default that of `hf auth login` or `HF_TOKEN`.

    Returns:
        A row per instance, with `id`, `group`, `emotion`, `text`, `context`, `explanation`, `reference`,
        `audio`, `speaker` and `source`. The audio stays encoded: `to_array` decodes it.

    Raises:
        InputError: Where the data cannot be fetched, is incomplete or is malformed.
    """
    from .builder import AeqBench
    from .sources import open_data

    builder = AeqBench(open_data(data, data_dir=data_dir, revision=revision, token=token))
    builder.download_and_prepare()
    return builder.as_dataset(split="test")
