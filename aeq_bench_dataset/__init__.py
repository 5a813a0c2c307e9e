"""AEQ-Bench's data: what a voice model is asked. The names in `__all__` are the public interface."""

from __future__ import annotations

import os
from numbers import Integral
from typing import TYPE_CHECKING

from .errors import InputError
from .files.audio import to_array

if TYPE_CHECKING:
    import datasets

__all__ = ["InputError", "load", "to_array"]


def load(
    data: str | os.PathLike[str] = "emov",
    *,
    split: str | None = None,
    sample: int | None = None,
    sampling_rate: int | None = None,
    data_dir: str | os.PathLike[str] | None = None,
    revision: str | None = None,
    token: str | bool | None = None,
) -> datasets.Dataset:
    """Load the instances that a voice model is asked.

    Args:
        data: "emov", "crema", "sample", a folder, an archive, a Hub id, or a table of your own.
        split: "test", the default, or "train", which "crema" and its exports have.
        sample: At most this many instances, in whole groups spread over sentences and speakers. They are
            always the same, and those of `aeq run --sample`.
        sampling_rate: Decode `audio` to `{"array", "sampling_rate"}`, with float32 mono samples at this rate.
        data_dir: A local copy of "emov" or "crema", in place of the download.
        revision: The commit or branch of a dataset on the Hub; for "crema", its scenes: "1", or "2" (the default).
        token: For the Hub; by default that of `hf auth login` or `HF_TOKEN`.

    Returns:
        A row per instance, with `id`, `group`, `emotion`, `text`, `context`, `explanation`, `reference`,
        `audio`, `speaker` and `source`. Without `sampling_rate` the audio stays encoded: `to_array` decodes it.

    Raises:
        InputError: Where the data cannot be fetched, is incomplete or malformed, or lacks the split.
    """
    from .builder import AeqBench
    from .files.decoding import check_rate
    from .sampling import sampled
    from .sources import open_data

    for name, number in (("sample", sample), ("sampling_rate", sampling_rate)):
        if number is not None and (
            isinstance(number, bool) or not isinstance(number, Integral) or number < 1
        ):
            raise InputError(f"{name} is {number!r}; give a whole number above 0")
    if sampling_rate:
        check_rate(sampling_rate)
    found = open_data(data, split=split, data_dir=data_dir, revision=revision, token=token)
    builder = AeqBench(sampled(found, sample) if sample else found, str(split or "test"), sampling_rate)
    builder.download_and_prepare()
    rows = builder.as_dataset(split=split or "test")
    # Arrow would give the samples as a list of Python floats.
    return rows.with_format("numpy", ["audio"], output_all_columns=True) if sampling_rate else rows
