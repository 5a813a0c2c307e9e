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
from .mixture import first_round, second_round

# Each round's steps and learning rate.
FIRST, SECOND = (2835, 9e-4), (2600, 7e-4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data-dir", type=Path, default=Path("../shared/data"), help="see training/README.md"
    )
    parser.add_argument("--work", type=Path, required=True, help="a folder for the checkpoint")
    parser.add_argument("--out", type=Path, default=weights.FILE, help="by default, the shipped weights")
    parser.add_argument("--open", action="store_true", help="fit only on texts that anyone may use")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    sources = corpora.OPEN if given.open else corpora.OPEN + corpora.RESTRICTED
    torch.set_num_threads(1)
    torch.manual_seed(0)
    model = with_adapters(pretrained()).to(devices.device())
    fit(model, first_round(given.data_dir), given.work / "first.pt", *FIRST)
    fit(
        model,
        second_round(given.data_dir, sources),
        given.work / f"second-{len(sources)}-corpora.pt",
        *SECOND,
    )
    save_file({name: weight.detach().cpu().half() for name, weight in model.fitted().items()}, given.out)


if __name__ == "__main__":
    main()
