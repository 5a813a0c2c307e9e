"""Rebuilds the voice weights that the package ships."""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from aeq_metric.judges.embedded.voice import weights

from . import corpora, examples, fit_manner, fit_ratings, fit_tones, synthetic


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.voice", description=__doc__)
    parser.add_argument("--data-dir", type=Path, default=Path("../shared/data"), help="holds speech/")
    parser.add_argument(
        "--work-dir",
        type=Path,
        default=Path("build/voice"),
        help="keeps the encoded examples between runs; empty it after changing the data or how they are made",
    )
    options = parser.parse_args()
    data, work = options.data_dir, options.work_dir
    recorded = [*corpora.fitted_actors(data), *corpora.rated(data)]
    encoded = examples.encoded([*synthetic.recordings(work / "piper"), *recorded], work / "examples")
    for path, maps in (
        (weights.OPEN, fit_tones.fit(encoded) | fit_manner.fit(encoded)),
        (weights.RATED, fit_ratings.fit(encoded)),
    ):
        save_file({name: np.ascontiguousarray(one, np.float32) for name, one in maps.items()}, path)
        print(f"wrote {path}")


if __name__ == "__main__":
    main()
