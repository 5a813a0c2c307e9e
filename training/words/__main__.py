"""Rebuilds the embedded judge's text weights."""

from __future__ import annotations

import argparse
from pathlib import Path

import torch
from safetensors.torch import save_file

from aeq_metric.judges.embedded.words import weights
from aeq_metric.judges.embedded.words.model import pretrained
from aeq_metric.runtime import devices

from . import corpora
from .fitting import fit, with_adapters
from .mixture import passes

# Nearly two passes.
STEPS = 2835


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data-dir", type=Path, default=Path("../shared/data"), help="see training/README.md"
    )
    parser.add_argument("--work", type=Path, required=True, help="a folder for the checkpoint")
    parser.add_argument("--out", type=Path, default=weights.FILE, help="by default, the shipped weights")
    parser.add_argument("--restricted", action="store_true", help="also fit on the non-commercial corpora")
    parser.add_argument("--steps", type=int, default=STEPS, help="how many batches are read")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    sources = corpora.OPEN + corpora.RESTRICTED if given.restricted else corpora.OPEN
    torch.set_num_threads(1)
    torch.manual_seed(0)
    model = with_adapters(pretrained()).to(devices.device())
    checkpoint = given.work / f"words-{len(sources)}-corpora-{given.steps}-steps.pt"
    fit(model, passes(given.data_dir, sources), checkpoint, given.steps)
    save_file({name: weight.detach().cpu().half() for name, weight in model.fitted().items()}, given.out)


if __name__ == "__main__":
    main()
