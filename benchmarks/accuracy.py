"""The table in docs/embedded-judge.md: the embedded judge on dialogues and speakers that were left out of fitting."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from pathlib import Path

from . import accuracy_voice, accuracy_words
from .figures import Figure

PARTS = {"words": accuracy_words.figures, "voice": accuracy_voice.figures}


def table(figures: Iterable[Figure]) -> str:
    rows = [("what", "figure [95% interval]", "n", "target", "trivial judge", "people"), ("---",) * 6]
    for one in figures:
        bounds = "" if one.low is None else f" [{one.low:.3f}, {one.high:.3f}]"
        rows.append(
            (one.what, f"{one.value:.3f}{bounds}", f"{one.n:,}", one.target, one.baseline, one.people)
        )
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data-dir", type=Path, default=Path("../shared/data"), help="see training/README.md"
    )
    parser.add_argument("--part", choices=PARTS, help="only this half of the table")
    parser.add_argument("--limit", type=int, help="a seeded slice of each check")
    given = parser.parse_args()
    if not given.data_dir.is_dir():
        parser.error(f"{given.data_dir} does not exist; training/README.md lists what it holds")
    for part in [given.part] if given.part else PARTS:
        print(f"### {part.title()}\n\n{table(PARTS[part](given.data_dir, given.limit))}\n", flush=True)


if __name__ == "__main__":
    main()
