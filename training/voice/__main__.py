"""Rebuilds the shipped heads, and the refit without RAVDESS that the benchmark scores."""

from __future__ import annotations

import argparse
from pathlib import Path

import torch
from safetensors.torch import save_file

from aeq_metric.judges.embedded.voice import heads

from . import corpora, examples, fitting, synthetic


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.voice", description=__doc__)
    parser.add_argument(
        "--data-dir", type=Path, default=Path("../shared/data"), help="holds speech/ and text/"
    )
    parser.add_argument(
        "--work-dir",
        type=Path,
        default=Path("build/voice"),
        help="keeps 2 GB of encoded examples between runs; empty it after changing how they are made",
    )
    options = parser.parse_args()
    if not (options.data_dir / "speech").is_dir():
        parser.error(f"{options.data_dir} has no speech/ folder; name the data with --data-dir")
    torch.set_num_threads(1)  # the sums' order, and so the last digits, depend on it

    actors = [one for corpus in corpora.CORPORA for one in corpora.recordings(options.data_dir, corpus)]
    lines = sorted({one.text for one in actors if one.text})
    voices = synthetic.recordings(options.data_dir, options.work_dir / "synthetic", lines)
    allowed = [one for one in actors + voices if one.speaker not in corpora.TEST_SPEAKERS]
    encoded: list[examples.Example] = []
    for shard in examples.encode(allowed, options.work_dir / "examples"):
        encoded += examples.load(shard)
        print(f"{len(encoded)} examples", flush=True)

    save_file(fitting.fit(encoded), heads.FILE)
    print(f"wrote {heads.FILE}", flush=True)
    others = [
        one
        for one in encoded
        if one.labels.corpus != "ravdess" and one.labels.speaker not in corpora.DEV_SPEAKERS
    ]
    save_file(fitting.fit(others), corpora.HEADS_WITHOUT_RAVDESS)
    print(f"wrote {corpora.HEADS_WITHOUT_RAVDESS}")


if __name__ == "__main__":
    main()
