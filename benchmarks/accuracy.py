"""The docs' tables of the embedded judge, on dialogues and speakers that were left out of fitting."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from pathlib import Path

from aeq_metric.judges.embedded.words import weights

from . import accuracy_voice, accuracy_words
from .figures import Figure

PARTS = ("words", "voice")


def table(figures: Iterable[Figure]) -> str:
    rows = [("what", "figure [95% interval]", "n", "trivial judge", "people"), ("---",) * 5]
    for one in figures:
        bounds = "" if one.low is None else f" [{one.low:.3f}, {one.high:.3f}]"
        rows.append((one.what, f"{one.value:.3f}{bounds}", f"{one.n:,}", one.baseline, one.people))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data-dir", type=Path, default=Path("../shared/data"), help="see training/README.md"
    )
    parser.add_argument("--part", choices=PARTS, help="only this half of the table")
    parser.add_argument("--limit", type=int, help="a seeded slice of each check")
    parser.add_argument(
        "--checks", nargs="+", choices=accuracy_words.CHECKS, help="only these checks of words"
    )
    parser.add_argument("--dev", action="store_true", help="the development parts, for choosing a design")
    parser.add_argument("--judge", default="embedded", help="the judge of words")
    parser.add_argument("--weights", type=Path, help="text weights from training.words, for the shipped ones")
    given = parser.parse_args()
    if not given.data_dir.is_dir():
        parser.error(f"{given.data_dir} does not exist; training/README.md lists what it holds")
    weights.FILE = given.weights or weights.FILE
    if given.part != "voice":
        checks = given.checks or accuracy_words.CHECKS
        found = accuracy_words.figures(
            given.data_dir, given.limit, checks, given.judge, "dev" if given.dev else "test"
        )
        print(f"### Words\n\n{table(found)}\n", flush=True)
    if given.part != "words":
        print(f"### Voice\n\n{table(accuracy_voice.figures(given.data_dir, given.limit))}\n")


if __name__ == "__main__":
    main()
