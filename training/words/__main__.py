"""Rebuilds the text judge's three weight files."""

from __future__ import annotations

import argparse
import logging
import random
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from aeq_metric.judges.embedded.words import weights
from aeq_metric.judges.embedded.words.encoder import Encoder
from aeq_metric.judges.embedded.words.reading import Reader

from . import corpora, fit_criteria, fit_links, fit_matcher, fit_reader
from .adapters import SharedLayers
from .cross_checks import report
from .lessons import lessons

SEED = 0


def build_reader(data_dir: Path, share: float) -> dict[str, weights.Array]:
    encoder = Encoder({})
    dialogues = corpora.rows(data_dir, "empathetic_dialogues")
    rarity = fit_reader.rarity(encoder, [turn["text"] for row in dialogues for turn in row["turns"][:2]])
    shuffled = lessons(data_dir, share, random.Random(SEED))
    return fit_reader.fit_reader(SharedLayers(encoder), shuffled, SEED) | {"rarity": rarity}


def build_matcher(data_dir: Path, share: float) -> dict[str, weights.Array]:
    plan = fit_matcher.steps(data_dir, share, random.Random(SEED))
    return fit_matcher.fit_matcher(SharedLayers(Encoder({})), plan, SEED)


def build_verdicts(folder: Path, data_dir: Path, share: float) -> dict[str, weights.Array]:
    # Each model reads the outputs of those before it, through the reader's own mapping.
    fitted = weights.load(folder / weights.READER_FILE, folder / weights.MATCHER_FILE)
    reader, given = Reader(fitted), set(fitted)
    real = fit_links.real_turns(data_dir, share)
    fitted |= fit_links.fit_related(reader, real, random.Random(SEED))
    fitted |= fit_links.fit_echo(reader, real, random.Random(SEED))
    fitted |= fit_criteria.fit_guides(reader)
    tables = fit_criteria.tables(reader, data_dir, share, random.Random(SEED))
    fitted |= fit_criteria.fit_criteria(tables)
    report(tables)
    return {name: np.ascontiguousarray(fitted[name], np.float32) for name in fitted if name not in given}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.words", description=__doc__)
    parser.add_argument("--data-dir", type=Path, default=Path("../shared/data"), help="holds text/")
    parser.add_argument("--out", type=Path, default=weights.FOLDER, help="default: the package's own folder")
    parser.add_argument("--share", type=float, default=1.0, help="the part of the data to use, for a trial")
    parser.add_argument("--keep", nargs="+", default=(), choices=("reader", "matcher"), help="not refitted")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("training").setLevel(logging.INFO)
    options.out.mkdir(parents=True, exist_ok=True)
    if "reader" not in options.keep:
        save_file(build_reader(options.data_dir, options.share), options.out / weights.READER_FILE)
    if "matcher" not in options.keep:
        save_file(build_matcher(options.data_dir, options.share), options.out / weights.MATCHER_FILE)
    save_file(
        build_verdicts(options.out, options.data_dir, options.share), options.out / weights.VERDICTS_FILE
    )


if __name__ == "__main__":
    main()
