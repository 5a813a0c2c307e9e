"""Rebuilds the shipped heads and top layer, and the refits that the benchmark scores on what they left out."""

from __future__ import annotations

import argparse
import hashlib
from pathlib import Path

import safetensors.numpy
import safetensors.torch
import torch

from aeq_metric.judges.embedded.voice import heads, top

from . import assistants, corpora, examples, fit_heads, fit_top, synthetic
from .readings import readings

HEADS = {"shipped": heads.FILE, "without-ravdess": corpora.HEADS_WITHOUT_RAVDESS}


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
    parser.add_argument("--top-only", action="store_true", help="keep the heads, and refit the layer on them")
    options = parser.parse_args()
    if not (options.data_dir / "speech").is_dir():
        parser.error(f"{options.data_dir} has no speech/ folder; name the data with --data-dir")
    torch.set_num_threads(1)  # the sums' order, and so the last digits, depend on it
    if not options.top_only:
        _rebuild_heads(options.data_dir, options.work_dir)
    _rebuild_top(options.data_dir, options.work_dir)


def _rebuild_heads(data_dir: Path, work_dir: Path) -> None:
    actors = [one for corpus in corpora.CORPORA for one in corpora.recordings(data_dir, corpus)]
    lines = sorted({one.text for one in actors if one.text})
    voices = synthetic.recordings(data_dir, work_dir / "synthetic", lines)
    allowed = [one for one in actors + voices if one.speaker not in corpora.TEST_SPEAKERS]
    encoded: list[examples.Example] = []
    for shard in examples.encode(allowed, work_dir / "examples"):
        encoded += examples.load(shard)
        print(f"{len(encoded)} examples", flush=True)

    safetensors.torch.save_file(fit_heads.fit(encoded), heads.FILE)
    print(f"wrote {heads.FILE}", flush=True)
    others = [
        one
        for one in encoded
        if one.labels.corpus != "ravdess" and one.labels.speaker not in corpora.DEV_SPEAKERS
    ]
    safetensors.torch.save_file(fit_heads.fit(others), corpora.HEADS_WITHOUT_RAVDESS)
    print(f"wrote {corpora.HEADS_WITHOUT_RAVDESS}", flush=True)


def _rebuild_top(data_dir: Path, work_dir: Path) -> None:
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in HEADS.values())).hexdigest()
    weights = {name: heads.load(path) for name, path in HEADS.items()}
    refits = fit_top.fit(readings(data_dir, work_dir / f"readings-{digest[:8]}", weights))
    safetensors.numpy.save_file(dict(refits.pop("shipped")), top.FILE)
    arrays = {f"{fold}/{name}": array for fold, layer in refits.items() for name, array in layer.items()}
    safetensors.numpy.save_file(arrays, assistants.LEFT_OUT)
    print(f"wrote {top.FILE} and {assistants.LEFT_OUT}")


if __name__ == "__main__":
    main()
